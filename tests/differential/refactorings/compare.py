"""Where foreshock and the real tool differ on one scenario."""

from __future__ import annotations

import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bot.findings import Report
from tests.differential.refactorings.reference_edits import GATE
from tests.differential.refactorings.scenario import Scenario, build
from tests.oracle import subject, tool
from tests.oracle.casefile import Tree, Verdict

MAX_SHRINK_TRIALS = 25
_EXPLAINED_BY = {
    **{
        f"Reference to undeclared {what}": {"broken-reference"}
        for what in ("input variable", "local value", "module", "resource")
    },
    **{f"{what} resource instance key": {"broken-reference"} for what in ("Missing", "Unexpected")},
    **{f"Invalid {keyword} argument": {"unknown-instances", "invalid-expression"} for keyword in ("count", "for_each")},
    **{
        title: {"module-interface"}
        for title in (
            "Invalid value for input variable",
            "Invalid value for variable",
            "Missing required argument",
            "Unsupported argument",
        )
    },
    "Self-referential block": {"dependency-cycle"},
    # A reference to an output that is gone waits for all of its module, which may close a loop.
    "Cycle": {"dependency-cycle", "module-interface"},
    **{
        title: {"broken-reference", "module-interface", "invalid-expression"}
        for title in ("Invalid index", "Unsupported attribute", "Invalid function argument")
    },
}


class Fault(NamedTuple):
    kind: str
    detail: str


@dataclass
class Outcome:
    faults: list[Fault] = field(default_factory=list)
    cured: bool = False
    # What foreshock lists only as `maybe_replaced`, since the state alone shows whether an id equals another value.
    undecided: list[str] = field(default_factory=list)
    # Instances that the head still has under another address, and that are destroyed even after `fix`.
    uncured: list[str] = field(default_factory=list)


def verdict_on(scenario: Scenario, head: Tree) -> Verdict:
    return tool.judge_once(scenario.case, head, quickly=True)["."]


def forecast_faults(report: Report, verdict: Verdict) -> Iterator[Fault]:
    alarms = [f"{finding.rule}: {finding.consequence}" for finding in report.findings if finding.breaks_plan]
    if "errors" in verdict:
        if not alarms:
            yield Fault("missed failure", "; ".join(verdict["errors"]))
        # One fault must not hide that another is missed.
        found = {finding.rule for finding in report.findings if finding.breaks_plan}
        titles = {error.partition(":")[0] for error in verdict["errors"]}
        if alarms and not any(_EXPLAINED_BY.get(title, found) & found for title in titles):
            yield Fault("other reason", f"{'; '.join(verdict['errors'])}, and foreshock says {'; '.join(alarms)}")
        return
    if alarms:
        yield Fault("false failure", "; ".join(alarms))
        return
    root = next((root for root in report.roots if root.path == "."), None)
    for action in ("destroyed", "created", "forgotten", "undecided"):
        # A gate's count is always 0, which only the state shows.
        ours = {address for address in (getattr(root, action) if root else ()) if GATE not in address}
        theirs = set(verdict.get(action, ()))
        if ours != theirs:
            yield Fault(action, f"foreshock alone: {sorted(ours - theirs)}; the tool alone: {sorted(theirs - ours)}")
    sure, maybe = (set(root.replaced), set(root.maybe_replaced)) if root else (set(), set())
    if not sure <= (real := set(verdict.get("replaced", ()))) <= sure | maybe:
        yield Fault(
            "replaced", f"foreshock alone: {sorted(sure - real)}; the tool alone: {sorted(real - sure - maybe)}"
        )
    sure, maybe = (set(root.updated), maybe | set(root.maybe_updated)) if root else (set(), set())
    if not sure <= (real := set(verdict.get("updated", ()))) <= sure | maybe:
        yield Fault("updated", f"foreshock alone: {sorted(sure - real)}; the tool alone: {sorted(real - sure - maybe)}")
    if report.unchecked:
        yield Fault("unchecked", "; ".join(f"{gap.path}: {gap.reason}" for gap in report.unchecked))


def _origins(verdict: Verdict, action: str) -> set[str]:
    """The base's addresses of the instances that the plan does this to."""
    came_from = {target: source for source, target in verdict.get("moved", {}).items()}
    return {came_from.get(address, address) for address in verdict.get(action, ())}


def lost_by_renaming(scenario: Scenario, verdict: Verdict) -> list[str]:
    staying = set(scenario.after.values())
    return sorted(address for address in _origins(verdict, "destroyed") if scenario.before[address] in staying)


def cure_faults(scenario: Scenario, uncured: Verdict, cured: Verdict, foresees_failure: bool) -> Iterator[Fault]:
    """What the cure made worse. `foresees_failure` is foreshock's word on the cured tree."""
    if "errors" in cured:
        # The tool stops at the first stage that fails, so curing one error can show the next.
        if "errors" not in uncured or not foresees_failure:
            yield Fault("wrong cure", f"the cured head fails: {'; '.join(cured['errors'])}")
        return
    if "errors" in uncured and scenario.misdirects:
        return
    for source, target in cured.get("moved", {}).items():
        if uncured.get("moved", {}).get(source) == target:
            continue
        if target in scenario.after and scenario.after[target] != scenario.before[source]:
            yield Fault("wrong cure", f"{source} is moved to {target}, which is something else")
        elif target in cured.get("replaced", ()) and target not in scenario.linked:
            yield Fault("wrong cure", f"{source} is moved to {target} and replaced")
    if "errors" not in uncured:
        for action in ("destroyed", "forgotten"):
            if more := sorted(_origins(cured, action) - _origins(uncured, action)):
                yield Fault("wrong cure", f"only the cured head has {more} {action}")


def compare(scenario: Scenario, cache: Path, prove_cures: bool) -> Outcome:
    case, head = scenario.case, scenario.case.head_tree
    verdict = verdict_on(scenario, head)
    try:
        report = subject.report(case, head, cache)
        outcome = Outcome(list(forecast_faults(report, verdict)))
        if "errors" not in verdict:
            outcome.undecided = [address for root in report.roots for address in root.maybe_replaced]
        if not prove_cures:
            return outcome
        cured_head = subject.cured(case, cache)
        after = subject.report(case, cured_head, cache) if cured_head != head else None
    except Exception:
        return Outcome([Fault("crash", "".join(traceback.format_exc(limit=-2).splitlines(keepends=True)[1:]))])
    final = verdict
    if after:
        outcome.cured, final = True, verdict_on(scenario, cured_head)
        outcome.faults += cure_faults(scenario, verdict, final, any(f.breaks_plan for f in after.findings))
    outcome.uncured = lost_by_renaming(scenario, final)
    return outcome


def shrink(scenario: Scenario, kind: str, cache: Path) -> Scenario:
    """Leave out steps and blocks for as long as a fault of this kind stays."""
    tried = set()
    errors = verdict_on(scenario, scenario.case.head_tree).get("errors")
    for _ in range(MAX_SHRINK_TRIALS):
        left_out = {
            (r.skipped_steps - scenario.recipe.skipped_steps, r.dropped_blocks - scenario.recipe.dropped_blocks): r
            for r in scenario.smaller()
        }
        if not (cut := next((cut for cut in left_out if cut not in tried), None)):
            break
        tried.add(cut)
        smaller = build(left_out[cut])
        try:
            faults = compare(smaller, cache, prove_cures=kind in ("wrong cure", "crash")).faults
        except tool.BrokenCase:
            continue
        same_errors = verdict_on(smaller, smaller.case.head_tree).get("errors") == errors
        if same_errors and any(fault.kind == kind for fault in faults):
            scenario = smaller
    return scenario
