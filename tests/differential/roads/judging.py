"""How foreshock's report on a road stands to the real tool's plan."""

from __future__ import annotations

from pathlib import Path

from bot.findings import Report, Severity
from bot.forecasts import RootForecast
from tests.oracle import subject, tool
from tests.oracle.casefile import Case, Verdict

AGREEING = {"failure blocked", "failure told", "loss forecast", "loss hedged", "nothing lost"}


def judged(case: Case, cache: Path) -> tuple[str, Verdict]:
    verdict = tool.judge_once(case, case.head_tree, quickly=True)["."]
    return _standing(subject.report(case, case.head_tree, cache), verdict), verdict


def _standing(report: Report, verdict: Verdict) -> str:
    blocks = any(finding.breaks_plan for finding in report.findings)
    if "errors" in verdict:
        is_told = report.unchecked or any(finding.severity is not Severity.NOTE for finding in report.findings)
        return "failure blocked" if blocks else "failure told" if is_told else "SILENT FAILURE"
    root = next(iter(report.roots), RootForecast("."))
    lost, sure = {*verdict.get("destroyed", ()), *verdict.get("replaced", ())}, {*root.destroyed, *root.replaced}
    if blocks or sure - lost:
        return "FALSE BLOCK" if blocks else "FALSE LOSS"
    hedged = {address.partition("[*]")[0] for address in (*root.undecided, *root.maybe_replaced)}
    if not all(address.startswith(tuple(hedged)) for address in lost - sure):
        return "SILENT LOSS"
    return "loss hedged" if lost - sure else "loss forecast" if lost else "nothing lost"
