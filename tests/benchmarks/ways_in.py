"""Every way in, on small and large changes, beside an earlier foreshock.

python -m tests.benchmarks.ways_in --baseline CHECKOUT [--modules DIRECTORY] [--large CLONE]

Each time is a median with a warm cache. The forge is a stand-in on loopback. The CI jobs' cold start has a command of
its own, tests.benchmarks.cold_start.
"""

import json
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from tests.benchmarks import local_modules, shapes
from tests.benchmarks.measure import (
    CURRENT,
    argument_parser,
    borrow,
    check_out,
    commit,
    environment,
    git,
    medians,
    prepare,
    timed,
)
from tests.server.harness import eventually, free_port
from tests.standins import GitHubStandIn

CHANGES = {
    "small": partial(shapes.renames, 1),
    "shared-module": partial(shapes.roots, 100),
    "workspaces": partial(shapes.deployments, 20),
    "terragrunt": partial(shapes.units, 300),
    "cascade": partial(shapes.cascade, 300),
    "eks": shapes.eks_upgrade,
}


class Ways:
    """One program on one repository, whose last commit is the change. Each way gives a function that times a run."""

    def __init__(self, program, repository, scratch, variables, stack):
        self.program, self.repository, self.variables, self.stack = program, repository, variables, stack
        self.home = Path(tempfile.mkdtemp(dir=scratch))
        self.base, self.head = git(repository, "rev-parse", "HEAD~1", "HEAD").split()

    def run(self, *words, variables=None):
        return timed(self.program.command(*words), self.home / "cache", variables=self.variables | (variables or {}))

    def commits(self):
        return lambda: self.run("check", self.repository, "--base", self.base, "--head", self.head)[0]

    def worktree(self):
        return partial(self._uncommitted, "check")

    def fix(self):
        return partial(self._uncommitted, "fix")

    def replay(self):
        return lambda: self.run("replay", self.repository, "--branch", self.head, "--last", 1)[0]

    def why(self):
        sides = self.repository, "--base", self.base, "--head", self.head
        roots = json.loads(self.run("check", *sides, "--format", "json")[1])["roots"]
        address = next(root["changes"][-1]["address"] for root in roots if root["changes"])
        return lambda: self.run("why", address, *sides)[0]

    def init(self):
        return lambda: self.run("init", self.repository, "--dry-run", "--last", 1)[0]

    def review(self):
        forge, pull = self._pull()
        settings = forge.environment() | _settings(self.home)
        return lambda: self.run("review", forge.pull_url(pull), "--post", variables=settings)[0]

    def webhook(self):
        """From the delivery to the final status, each time for a new commit of the same files."""
        forge, pull = self._pull()
        url = self.stack.enter_context(serving(self.program, self.home, self.variables | forge.environment(app=True)))

        def deliver():
            pull.push({})
            delivery, began = forge.pull_event(pull, "pushed"), time.perf_counter()
            delivery.send(url).raise_for_status()
            eventually(lambda: pull.status and pull.status.state != "pending", 600)
            assert not pull.status.description.startswith("Could not review"), pull.status
            return time.perf_counter() - began

        return deliver

    def _uncommitted(self, command):
        git(self.repository, "reset", "--quiet", "--hard", self.head)
        git(self.repository, "reset", "--quiet", self.base)
        try:
            return self.run(command, self.repository, "--base", self.base)[0]
        finally:
            git(self.repository, "reset", "--quiet", "--hard", self.head)

    def _pull(self):
        forge = self.stack.enter_context(GitHubStandIn(tempfile.mkdtemp(dir=self.home)))
        return forge, forge.add_repo(source=self.repository / ".git", commit=self.base).open_pull(head=self.head)


def _settings(home):
    return {"FORESHOCK_GITHUB_PAUSES": "no", "FORESHOCK_DATA_DIR": str(home / "data")}


@contextmanager
def serving(program, home, settings):
    port, log = free_port(), home / "log"
    variables = environment(home / "cache", settings | _settings(home) | {"FORESHOCK_SWEEP_SECONDS": "0"})
    with log.open("w") as errors:
        server = subprocess.Popen(program.command("serve", "--port", port), env=variables, stderr=errors)
    try:
        eventually(lambda: '"started"' in log.read_text(), explain=log.read_text)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()


WAYS = ("commits", "worktree", "fix", "replay", "why", "init", "review", "webhook")
# The baseline lacks these.
NEW = ("why", "init")
# A forge's pull request may take modules only from listed hosts over HTTP, which the local clones are not.
ON_A_FORGE = ("review", "webhook")


def large_change(source, scratch):
    """A queue is added to one root of a real repository, whose history is left behind."""
    clone = borrow(source, scratch / "large")
    check_out(clone)
    git(clone, "checkout", "--quiet", "--orphan", "benchmark")
    git(clone, "read-tree", "--empty")
    commit(clone)
    files = git(clone, "ls-files", "*/main.tf").splitlines()
    with (clone / files[len(files) // 2]).open("a") as file:
        file.write(f"\n{shapes.queue('benchmark', 1)}")
    commit(clone)
    return clone


def time_change(name, repository, shape, arguments, scratch, variables):
    for way in (way for way in arguments.ways if name != "eks" or way not in ON_A_FORGE):
        with ExitStack() as stack:
            programs = [CURRENT] if way in NEW else [CURRENT, arguments.baseline]
            ways = [Ways(each, repository, scratch, variables, stack) for each in programs]
            if shape and way == "commits":
                report = json.loads(timed(CURRENT.check(repository), scratch / "verified", variables=variables)[1])
                shape.verify(report)
            contenders = {each.program.name: getattr(each, way)() for each in ways}
            medians(contenders, 1)
            ours, *others = medians(contenders, arguments.runs).values()
        beside = "".join(f", baseline {theirs:6.2f} s, ratio {theirs / ours:.1f}" for theirs in others)
        print(f"{name:14} {way:9} {ours:6.2f} s{beside}", flush=True)


def main():
    parser = argument_parser(__doc__, baseline=True)
    parser.add_argument("--modules", help=f"{local_modules.HELP}; the change eks needs it")
    parser.add_argument("--large", type=Path, help="a clone with many files, for the change large")
    parser.add_argument("--changes", nargs="+", choices=[*CHANGES, "large"], default=[*CHANGES, "large"])
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    prepare(arguments.baseline)
    with tempfile.TemporaryDirectory() as scratch, local_modules.local_modules(arguments.modules, scratch) as variables:
        for name in arguments.changes:
            if (option := {"eks": "modules", "large": "large"}.get(name)) and not getattr(arguments, option):
                print(f"{name:14} left out, for want of --{option}")
                continue
            shape = CHANGES[name]() if name in CHANGES else None
            repository = shape.build(scratch) if shape else large_change(arguments.large, Path(scratch))
            time_change(name, repository, shape, arguments, Path(scratch), variables)


if __name__ == "__main__":
    main()
