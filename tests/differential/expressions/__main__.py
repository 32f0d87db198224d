"""Compare random expressions with `terraform console`, and check that unknowns never lead to a wrong value.

TF_TOOLS=PREFIX python -m tests.differential.expressions --count 5000 --seed 1 [--tool tofu]
"""

import argparse
from collections import Counter

from bot.hcl.values import Unknown
from tests.differential.expressions import console, grammar, soundness
from tests.oracle.tool import why_unavailable

# The share that the departures listed in docs/contributing/expressions.md can account for.
TOLERATED = 0.002


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tool", choices=("terraform", "tofu"), default="terraform")
    arguments = parser.parse_args()
    if reason := why_unavailable(arguments.tool):
        parser.error(reason)

    tally = Counter({"differ": 0, "unsound": 0})
    texts = grammar.expressions(arguments.seed, arguments.count)
    for text, expected in zip(texts, console.theirs(arguments.tool, texts), strict=True):
        answer = console.ours(text)
        if answer == expected:
            tally["same error" if answer == console.ERROR else "same value"] += 1
        elif answer == console.UNKNOWN:
            tally["left unknown"] += 1
        else:
            verdict = "accepted though refused" if expected == console.ERROR else "differ"
            tally[verdict] += 1
            print(f"{verdict}: {text}\n  {arguments.tool}: {expected}\n  foreshock: {answer}")
        if expected == console.ERROR:
            continue
        for part, claim, actual in soundness.trials(text, arguments.seed):
            if soundness.is_sound(claim, actual):
                tally["sound, unknown" if isinstance(claim, Unknown) else "sound, still known in part"] += 1
            else:
                tally["unsound"] += 1
                print(f"unsound: {text}\n  hidden: {part}\n  claimed: {claim!r}\n  actual: {actual!r}")
    for verdict, count in sorted(tally.items()):
        print(f"{count:7} {verdict}")
    return 1 if tally["differ"] + tally["unsound"] > TOLERATED * arguments.count else 0


if __name__ == "__main__":
    raise SystemExit(main())
