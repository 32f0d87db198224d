"""Change generated modules, and compare what is said of each caller with the real tool's plan of it.

TF_TOOLS=PREFIX python -m tests.differential.callers --count 10 --seed 1
"""

from __future__ import annotations

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from tests.differential.callers.estate import build, fate, forecast
from tests.oracle import tool


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if reason := tool.why_unavailable("terraform"):
        parser.error(reason)
    tally: Counter[tuple[str, str]] = Counter()
    for case in map(build, range(arguments.seed, arguments.seed + arguments.count)):
        with tempfile.TemporaryDirectory() as scratch:
            told = forecast(case, Path(scratch))
        for root, verdict in tool.judge_once(case, case.head_tree).items():
            tally[fate(verdict), told[root]] += 1
            if fate(verdict) != told[root]:
                print(f"{case.name} {root}: told {told[root]}, and the plan has {verdict}. {case.why}", flush=True)
    for (real, said), count in tally.most_common():
        print(f"{count:6} {real}, told {said}")
    return int(any(real != said for real, said in tally))


if __name__ == "__main__":
    raise SystemExit(main())
