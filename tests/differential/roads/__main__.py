"""Send a change down random roads, and see that nothing which the real tool fails, destroys or replaces is missed.

TF_TOOLS=PREFIX python -m tests.differential.roads --count 1000 --seed 1
"""

from __future__ import annotations

import argparse
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from tests.differential.roads.judging import AGREEING, judged
from tests.differential.roads.road import build
from tests.oracle import casefile, tool


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tool", choices=["terraform", "tofu"], default="terraform")
    parser.add_argument("--out", type=Path, default=tool.VERDICT_CACHE.with_name("disagreements"))
    arguments = parser.parse_args()
    if reason := tool.why_unavailable(arguments.tool):
        parser.error(reason)
    tally: Counter[str] = Counter()
    left_out = 0
    with tempfile.TemporaryDirectory() as cache:
        for seed in range(arguments.seed, arguments.seed + arguments.count):
            case = build(seed, arguments.tool)
            try:
                word, verdict = judged(case, Path(cache))
            except tool.BrokenCase:
                # The roads are built for Terraform, and OpenTofu cannot apply a few of them.
                if arguments.tool == "terraform":
                    raise
                left_out += 1
                continue
            tally[word] += 1
            if word not in AGREEING:
                arguments.out.mkdir(parents=True, exist_ok=True)
                casefile.save(arguments.out / f"{case.name}.yaml", replace(case, verdict={".": verdict}))
                print(f"{case.name}: {word}: {verdict}. {case.why}", flush=True)
    for word, count in tally.most_common():
        print(f"{count:6} {word}")
    print(f"{left_out:6} left out, as the base does not apply")
    return int(not tally.keys() <= AGREEING)


if __name__ == "__main__":
    raise SystemExit(main())
