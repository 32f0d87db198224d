"""The CI job that `foreshock review` runs in: what it is about, and how it shows a review."""

from __future__ import annotations

import importlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from bot.findings import Report
from bot.forges.base import CloneAccess, Connection, ForgeError, Ref

# By the variable that a runner sets to "true". A job has only its own forge's library installed.
_RUNNERS = {"GITHUB_ACTIONS": "bot.forges.github.job", "GITLAB_CI": "bot.forges.gitlab.job"}


class NoSubject(ForgeError):
    """The job does not say what to review. The text says what to change."""


@dataclass(frozen=True)
class Commits:
    """A change that is read through git alone, so nothing is posted and no acceptance is known."""

    forge_url: str
    remote: CloneAccess
    # Each is a full ref name or a commit.
    base: str
    head: str
    author: str
    author_can_write: bool
    # Why it is not reviewed as a pull request.
    notice: str
    # No pull request names the base yet.
    base_is_guessed: bool = False


@dataclass(frozen=True)
class MovedBranch:
    """A push to a branch that pull requests target, which can outdate their verdicts."""

    repository: str
    ref: str
    # The tip before the push. Empty or all zeros if the job was started otherwise, as by a schedule.
    before: str


Subject = Ref | Commits | MovedBranch


class Job:
    """Outside CI there is this one, which is about nothing and adds nothing to the output."""

    # Whether the job itself keeps the pull request from merging while it runs.
    holds_the_gate = False

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = environment

    @property
    def is_public(self) -> bool:
        """Whether the job's log has readers beyond the members of its repository."""
        return False

    def connection(self, known: Sequence[Connection]) -> Connection:
        raise NoSubject("give the address of a pull request; only in GitHub Actions and GitLab CI can it be left out")

    def subjects(self, connection: Connection) -> list[Subject]:
        return []

    def inert(self, text: str) -> str:
        """The text in a form that the runner takes no command from."""
        return text

    def annotations(self, report: Report) -> Iterator[str]:
        """Lines that, once printed, the forge shows on the pull request's files."""
        return iter(())

    def summarise(self, markdown: str) -> None:
        pass

    def _variable(self, name: str) -> str:
        if not (value := self.environment.get(name)):
            raise NoSubject(f"the job lacks the variable {name}")
        return value


def current_job(environment: Mapping[str, str]) -> Job:
    for variable, module in _RUNNERS.items():
        if environment.get(variable) == "true":
            job: Job = importlib.import_module(module).RunnerJob(environment)
            return job
    return Job(environment)
