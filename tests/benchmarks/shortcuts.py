"""Whether the shortcuts change any report, on real merged changes that are sampled by a seed.

python -m tests.benchmarks.shortcuts [--changes 50] CLONE...
"""

import json
import tempfile
from pathlib import Path

from tests.benchmarks.changes import sample
from tests.benchmarks.measure import CURRENT, argument_parser, prepare, timed, verdict


def compare(clone, changes, cache):
    differing, seconds = [], {"on": 0, "off": 0}
    for change in changes:
        command, reports = CURRENT.check(clone, "--offline", base=f"{change}~1", head=change), []
        for setting in seconds:
            taken, output = timed(command, cache, variables={"FORESHOCK_SHORTCUTS": setting})
            seconds[setting] += taken
            reports.append(json.loads(output))
        if reports[0] != reports[1]:
            differing.append(change[:10])
    times = f"{seconds['on']:.0f} s with them and {seconds['off']:.0f} s without"
    return verdict(f"{clone}: {len(differing)} of {len(changes)} differ {differing}; {times}", not differing)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--changes", type=int, default=50, help="from each repository")
    arguments = parser.parse_args()
    prepare()
    with tempfile.TemporaryDirectory() as cache:
        same = [compare(at, sample(at, arguments.changes, 1000, arguments.seed), cache) for at in arguments.clones]
    return int(not all(same))


if __name__ == "__main__":
    raise SystemExit(main())
