"""Compare foreshock with the real tool on seeded random refactorings.

    TF_TOOLS=PREFIX python -m tests.differential.refactorings --count 1000 --seed 1 --prove-cures

Scenario n has the seed SEED + n, so `--count 1 --seed S` repeats one. The tool's verdicts are kept in .tools/verdicts.
"""

from __future__ import annotations

import argparse
import functools
import os
import re
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from tests.differential.refactorings.scenario import Recipe, build
from tests.oracle import casefile, tool


def _outcome_of_tool(recipe: Recipe) -> list[str]:
    case = build(recipe).case
    try:
        verdict = tool.judge_once(case, case.head_tree, quickly=True)["."]
    except tool.BrokenCase as error:
        print(f"{case.name}: {error}", flush=True)
        return ["no verdict"]
    if "errors" in verdict:
        return [
            "fails",
            *(f"fails: {re.split(r':| module[.]| provider[^a-z ]', error)[0]}" for error in verdict["errors"]),
        ]
    return ["plans", *(f"plans: something {action}" for action in verdict)]


def _record(recipes: list[Recipe], pool: ProcessPoolExecutor) -> bool:
    spread = Counter(word for words in pool.map(_outcome_of_tool, recipes) for word in set(words))
    for word, count in sorted(spread.items()):
        print(f"{count:6} {word}")
    return "no verdict" not in spread


def _compare(recipes: list[Recipe], pool: ProcessPoolExecutor, arguments: argparse.Namespace) -> bool:
    # Imported here so that verdicts can be recorded whatever state foreshock is in.
    from tests.differential.refactorings import compare

    scenarios = [build(recipe) for recipe in recipes]
    tally = Counter(agree=0)
    with tempfile.TemporaryDirectory() as scratch:
        judge = functools.partial(compare.compare, cache=Path(scratch), prove_cures=arguments.prove_cures)
        for scenario, outcome in zip(scenarios, pool.map(judge, scenarios), strict=True):
            kinds = {fault.kind for fault in outcome.faults}
            tally.update(
                agree=kinds <= {"wrong cure"},
                on_failure=kinds.isdisjoint({"missed failure", "false failure", "crash"}),
                undecided=bool(outcome.undecided),
                cured=outcome.cured,
                wrong="wrong cure" in kinds,
                uncured=bool(outcome.uncured),
                faulty=bool(kinds),
            )
            if outcome.undecided:
                print(f"{scenario.case.name}: only a maybe: {outcome.undecided}. {scenario.case.why}")
            if outcome.uncured:
                print(f"{scenario.case.name}: left uncured: {outcome.uncured}. {scenario.case.why}")
            for fault in outcome.faults:
                print(f"{scenario.case.name}: {fault.kind}: {fault.detail}", flush=True)
            if outcome.faults:
                if tally["faulty"] <= arguments.shrink:
                    scenario = compare.shrink(scenario, outcome.faults[0].kind, Path(scratch))
                verdict = {".": compare.verdict_on(scenario, scenario.case.head_tree)}
                target = arguments.out / f"{scenario.case.name}.yaml"
                arguments.out.mkdir(parents=True, exist_ok=True)
                casefile.save(target, replace(scenario.case, verdict=verdict))
                print(f"    {scenario.case.why} See {target}")
    print(
        f"{tally['on_failure']} of {len(recipes)} agree with {tool.version(recipes[0].tool)} on whether the plan fails"
    )
    print(f"{tally['agree']} agree in all respects; in {tally['undecided']}, a replacement is only a maybe")
    if arguments.prove_cures:
        print(f"{tally['cured']} got a cure, {tally['wrong']} a wrong one; {tally['uncured']} keep an uncured rename")
    return not tally["faulty"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=100, help="scenarios for each tool")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tool", choices=["terraform", "tofu", "both"], default="terraform")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--record-only", action="store_true", help="ask the tool, and not foreshock")
    parser.add_argument("--prove-cures", action="store_true", help="have the tool plan what `fix` writes")
    parser.add_argument("--shrink", type=int, default=3, metavar="N", help="shrink the first N disagreements")
    parser.add_argument("--out", type=Path, default=tool.VERDICT_CACHE.with_name("disagreements"))
    arguments = parser.parse_args()
    if arguments.count < 1 or arguments.jobs < 1:
        parser.error("--count and --jobs must be at least 1")
    passed = True
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for name in ("terraform", "tofu") if arguments.tool == "both" else (arguments.tool,):
            if reason := tool.why_unavailable(name):
                parser.error(reason)
            print(f"{tool.version(name)}, seeds {arguments.seed} to {arguments.seed + arguments.count - 1}")
            recipes = [Recipe(name, arguments.seed + n) for n in range(arguments.count)]
            passed &= _record(recipes, pool) and (arguments.record_only or _compare(recipes, pool, arguments))
    return 0 if passed else 1


if __name__ == "__main__":
    raise SystemExit(main())
