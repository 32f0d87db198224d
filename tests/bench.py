"""A stand-in, a repository on it and the bot, for tests that review pull requests."""

from contextlib import contextmanager

from msgspec.structs import replace

from bot.findings import Finding, Place, Report, Severity
from bot.forecasts import RootForecast
from bot.forges.base import MergeGroupRef, PullRef
from bot.review import Options, Traced, review, trace
from tests.standins import GitHubStandIn, GitLabStandIn

KINDS = ("github", "github-app", "gitlab")

TWENTY_LINES = "".join(f"line {number}\n" for number in range(1, 21))
# Its hunk runs from line 7 to line 13.
TENTH_CHANGED = TWENTY_LINES.replace("line 10\n", "changed\n")


class Bench:
    def __init__(self, forge, kind, directory):
        self.forge, self.kind = forge, kind
        self.connection = forge.connection(app=True) if kind == "github-app" else forge.connection()
        self.options = Options(directory / "mirrors", directory / "cache")
        self.bot_login = "foreshock[bot]" if kind == "github-app" else forge.bot_login

    def small_pull(self, **options):
        repo = self.forge.repos.get("acme/infra") or self.forge.add_repo(files={"main.tf": TWENTY_LINES})
        return repo.open_pull({"main.tf": TENTH_CHANGED}, **options)

    def review(self, pull, analyse=trace, **options):
        """`analyse` may be the report itself. Afterwards the stand-in's calls are those of this review."""
        self.forge.calls.clear()
        if hasattr(pull, "number"):
            ref = PullRef(pull.repo.name, pull.number)
        else:
            ref = MergeGroupRef(pull.repo.name, pull.head_ref, pull.head_sha, pull.base_sha)

        def traced(request):
            result = analyse(request) if callable(analyse) else analyse
            return result if isinstance(result, Traced) else Traced(result)

        return review(self.connection, ref, self.options, traced, **options)

    @property
    def comment_writes(self):
        others = ("/statuses/", "/check-runs", "/access_tokens")
        return [call for call in self.forge.writes if not any(part in call.path for part in others)]

    def shown_as(self, state):
        """Not every kind of status has every state."""
        lacking = {"github": {"neutral": "success"}, "github-app": {"error": "failure"}}
        return lacking.get(self.kind, {"neutral": "success", "error": "failure"}).get(state, state)


@contextmanager
def bench_of(kind, directory):
    with (GitLabStandIn if kind == "gitlab" else GitHubStandIn)(directory) as forge:
        yield Bench(forge, kind, directory)


def finding(subject="a", line=10, severity=Severity.ERROR, **fields):
    place = Place("main.tf", line)
    plain = Finding("missing-moved", subject, severity, place, f"It destroys `{subject}`.", "Evidence.", "Cure.")
    return replace(plain, **{"roots": (".",), "addresses": (subject,), **fields})


def report(*findings, **fields):
    return Report(findings, **{"roots": (RootForecast("."),), **fields})
