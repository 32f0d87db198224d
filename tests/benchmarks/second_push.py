"""From the webhook of a pull request's second push to its status, beside an earlier foreshock.

python -m tests.benchmarks.second_push --baseline CHECKOUT CLONE

The pull requests are real merged ones with several commits, sampled by a seed. Each is opened at the commit before its
last, against the target branch of its day, and reviewed. Then its last commit is pushed. Both servers run offline, with
a stand-in for GitHub on loopback, and the history between the pull requests is left out.
"""

import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tests.benchmarks.changes import TERRAFORM_FILES, sample
from tests.benchmarks.measure import CURRENT, argument_parser, borrow, git, prepare, verdict
from tests.benchmarks.ways_in import serving
from tests.server.harness import eventually
from tests.standins import GitHubStandIn

AT_LEAST = 2


def pushes(clone, merge):
    """The target's tip and the two heads, if both of those change Terraform files."""
    target, *heads = git(clone, "rev-parse", f"{merge}^@").split()
    parents = git(clone, "rev-parse", f"{heads[0]}^@").split() if heads else []
    if len(parents) != 1:
        return None
    steps = (f"{target}...{parents[0]}", f"{parents[0]}..{heads[0]}")
    is_fit = all(git(clone, "diff", "--name-only", step, "--", *TERRAFORM_FILES) for step in steps)
    return (target, parents[0], heads[0]) if is_fit else None


def copied(clone, commit, *parents):
    """The commit on other parents, without the large files that a clone may lack and so could not serve."""
    listing = git(clone, "rev-list", "--objects", "--missing=print", f"{commit}^{{tree}}").splitlines()
    missing = {line[1:] for line in listing if line.startswith("?")}
    entries = (entry.split(None, 3) for entry in git(clone, "ls-tree", "-rz", commit).split("\0") if entry)
    git(clone, "read-tree", commit)
    git(clone, "update-index", "--force-remove", "--", *(path for *_, id, path in entries if id in missing))
    options = (word for parent in parents for word in ("-p", parent))
    return git(clone, "commit-tree", git(clone, "write-tree").strip(), "-m", commit, *options).strip()


def without_history(clone, pulls):
    earlier = []
    for target, first, second in pulls:
        fork = copied(clone, git(clone, "merge-base", target, first).strip(), *earlier)
        earlier, opened = [copied(clone, target, fork)], copied(clone, first, fork)
        yield earlier[0], opened, copied(clone, second, opened)


class Server:
    def __init__(self, program, clone, start, scratch, stack):
        home = Path(tempfile.mkdtemp(dir=scratch))
        self.forge = stack.enter_context(GitHubStandIn(tempfile.mkdtemp(dir=home)))
        self.repo = self.forge.add_repo(source=clone / ".git", commit=start)
        self.url = stack.enter_context(
            serving(program, home, self.forge.environment(app=True) | {"FORESHOCK_OFFLINE": "1"})
        )

    def reviewed(self, pull, action):
        delivery, began = self.forge.pull_event(pull, action), time.perf_counter()
        delivery.send(self.url).raise_for_status()
        eventually(lambda: pull.status and pull.status.state != "pending", 120)
        assert not pull.status.description.startswith("Could not review"), pull.status
        return time.perf_counter() - began

    def both_pushes(self, target, first, second):
        self.repo.set_ref("refs/heads/main", target)
        pull = self.repo.open_pull(head=first)
        opening = self.reviewed(pull, "opened")
        pull.set_head(second)
        return opening, self.reviewed(pull, "pushed")


def main():
    parser = argument_parser(__doc__, baseline=True)
    parser.add_argument("clone", type=Path, help="a clone with many roots")
    parser.add_argument("--pulls", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    prepare(arguments.baseline)
    clone, programs = arguments.clone, [CURRENT, arguments.baseline]
    merges = sample(clone, 5 * arguments.pulls, 1000, arguments.seed)
    pulls = [*filter(None, (pushes(clone, merge) for merge in merges))][: arguments.pulls]
    seconds = {program: [] for program in programs}
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        clone = borrow(clone, Path(scratch) / "clone")
        pulls = list(without_history(clone, pulls))
        servers = {program: Server(program, clone, pulls[0][0], scratch, stack) for program in programs}
        for pull in pulls:
            programs.reverse()
            for program in programs:
                opening, second = servers[program].both_pushes(*pull)
                seconds[program].append(second)
                print(f"{pull[2][:10]} {program.name:8} first {opening:5.2f} s, second {second:5.2f} s", flush=True)
    ours, theirs = seconds[CURRENT], seconds[arguments.baseline]
    print(
        f"{len(ours)} second pushes: median {statistics.median(ours):.2f} s, baseline {statistics.median(theirs):.2f} s"
    )
    ratio = sum(theirs) / sum(ours)
    raise SystemExit(
        not verdict(f"{sum(ours):.1f} s in all, baseline {sum(theirs):.1f} s: {ratio:.2f}", ratio >= AT_LEAST)
    )


if __name__ == "__main__":
    main()
