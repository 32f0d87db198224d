"""Record what real Terraform or OpenTofu does with each case, in FILE.verdicts.json.

TF_TOOLS=PREFIX python -m tests.oracle.record FILE.yaml... [-k NAME] [--new]
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from tests.oracle import casefile, tool


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("-k", default="", help="only cases whose name contains this")
    parser.add_argument("--new", action="store_true", help="only cases without a verdict")
    arguments = parser.parse_args()
    broken = 0
    for source in arguments.files:
        cases = casefile.load(source)
        for case in cases:
            if not case.judged or arguments.k not in case.name or (arguments.new and case.verdict):
                continue
            if reason := tool.why_unavailable(case.tool):
                parser.error(reason)
            try:
                case.verdict = tool.judge(case, case.head_tree)
                print(f"{case.name} {case.expect}: {json.dumps(case.verdict)}", flush=True)
            except tool.BrokenCase as error:
                broken += 1
                print(f"{case.name}: BROKEN CASE: {error}", flush=True)
            casefile.save_verdicts(source, cases)
    return 1 if broken else 0


if __name__ == "__main__":
    raise SystemExit(main())
