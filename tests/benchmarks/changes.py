"""Real merged changes, sampled by a seed, beside an earlier foreshock, tflint and Terraform.

python -m tests.benchmarks.changes --baseline CHECKOUT [--modules DIRECTORY] [--beside tflint|terraform] CLONE...

The changes are checked oldest first, and each foreshock keeps its cache from one to the next, as on a developer's
machine. So a time includes fetching the modules that no earlier change needed. A yardstick runs in each root that
foreshock reports, and is compared only on the changes where it could run in all of them.
"""

import json
import random
import statistics
import tempfile
from pathlib import Path

from tests.benchmarks import local_modules
from tests.benchmarks.measure import CURRENT, argument_parser, borrow, check_out, git, prepare, timed, verdict
from tests.benchmarks.yardsticks import YARDSTICKS

TERRAFORM_FILES = ("*.tf", "*.tofu", "*.tfvars", "*.hcl")


def sample(clone, count, window, seed):
    """From the newest `window` changes to Terraform files along the default branch, oldest first."""
    listing = ["rev-list", "--first-parent", "--min-parents=1", f"--max-count={window}", "HEAD", "--", *TERRAFORM_FILES]
    newest_first = git(clone, *listing).split()
    chosen = set(random.Random(seed).sample(newest_first, min(count, len(newest_first))))
    return [change for change in reversed(newest_first) if change in chosen]


def time_change(clone, change, programs, scratch, variables):
    """Each program's seconds, and the roots that the current one reports."""
    seconds, roots = {}, []
    for program in programs:
        command = program.check(clone, base=f"{change}~1", head=change)
        # A change whose modules are on a host that is down, as all but the local ones are, may end in 2.
        seconds[program.name], output = timed(command, scratch / program.name, statuses=(0, 1, 2), variables=variables)
        if not output:
            raise SystemExit(f"{program.name} gave no report on {change} of {clone.name}")
        if program is CURRENT:
            roots = [root["path"] for root in json.loads(output)["roots"]]
    return seconds, roots


def time_yardstick(yardstick, clone, roots, variables):
    total = 0
    for root in roots:
        seconds = any((clone / root).glob("*.tf")) and yardstick(clone / root, variables)
        if not seconds:
            return None
        total += seconds
    return total or None


def time_repository(source, arguments, scratch, variables):
    clone, rows = borrow(source, scratch / source.name), []
    programs = [CURRENT, arguments.baseline]
    for change in sample(clone, arguments.changes, arguments.window, arguments.seed):
        # Whoever runs second finds git's objects in memory.
        programs.reverse()
        row, roots = time_change(clone, change, programs, scratch, variables)
        if arguments.beside and len(roots) <= arguments.most_roots:
            check_out(clone, change)
            row |= {name: time_yardstick(YARDSTICKS[name], clone, roots, variables) for name in arguments.beside}
        rows.append(row)
        times = ", ".join(f"{name} {row[name]:.2f} s" for name in sorted(row) if row[name])
        print(f"  {change[:10]}, {len(roots)} root(s): {times}", flush=True)
    return rows


def compare(rows, name):
    """How many times as long the other took in all, and a sentence that says so."""
    both = [row for row in rows if row.get(name)]
    if not both:
        return 0, f"{name} ran on no change"
    ours, theirs = (sum(row[each] for row in both) for each in (CURRENT.name, name))
    return theirs / ours, f"{ours:.1f} s for {len(both)} changes, {name} {theirs:.1f} s, ratio {theirs / ours:.1f}"


def main():
    parser = argument_parser(__doc__, baseline=True)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--modules", help=local_modules.HELP)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--changes", type=int, default=40, help="from each repository")
    parser.add_argument("--window", type=int, default=1000, help="how many of the newest changes to draw from")
    parser.add_argument("--beside", action="append", choices=YARDSTICKS, default=[])
    parser.add_argument("--most-roots", type=int, default=20, help="for a change that the yardsticks run on")
    parser.add_argument("--at-least", type=float, default=1, help="the ratio to the baseline in each repository")
    arguments = parser.parse_args()
    prepare(arguments.baseline)
    results = []
    for source in arguments.clones:
        print(f"{source.name} at {git(source, 'rev-parse', '--short', 'HEAD').strip()}, seed {arguments.seed}")
        with (
            tempfile.TemporaryDirectory() as scratch,
            local_modules.local_modules(arguments.modules, scratch) as variables,
        ):
            rows = time_repository(source, arguments, Path(scratch), variables)
        for name in (CURRENT.name, arguments.baseline.name):
            times = [row[name] for row in rows] or [0]
            print(f"       {name}: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s")
        for name in arguments.beside:
            print(f"       {compare(rows, name)[1]}")
        slowest = sorted(rows, key=lambda row: -max(row[CURRENT.name], row[arguments.baseline.name]))
        print(f"       the slowest tenth: {compare(slowest[: -(-len(rows) // 10)], arguments.baseline.name)[1]}")
        ratio, text = compare(rows, arguments.baseline.name)
        results.append(verdict(f"{source.name}: {text}", ratio >= arguments.at_least))
    return int(not all(results))


if __name__ == "__main__":
    raise SystemExit(main())
