"""Where a report, or the plan of a fixed head, differs from what a case calls for."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from bot.findings import Finding, Report, Severity
from bot.forecasts import ADDRESS_LISTS, RootForecast
from tests.oracle.casefile import Case, Verdict


def _finding_faults(case: Case, loud: list[Finding]) -> Iterator[str]:
    rules = {finding.rule for finding in loud}
    if missed := set(case.expect) - rules:
        yield f"missed {sorted(missed)}"
    if extra := rules - set(case.expect) - set(case.allow):
        yield f"false alarm {sorted(extra)}"
    for rule, place in case.at.items():
        places = {f"{finding.place.path}:{finding.place.line}" for finding in loud if finding.rule == rule}
        if places and not any(found == place or found.startswith(f"{place}:") for found in places):
            yield f"{rule} is at {sorted(places)}, not at {place}"
    said = " ".join(text for finding in loud for text in (finding.message, *finding.addresses, *finding.roots))
    if unnamed := [text for text in case.mentions if text not in said]:
        yield f"does not name {unnamed}"


def _failure_faults(case: Case, report: Report) -> Iterator[str]:
    errors = [finding for finding in report.findings if finding.severity == Severity.ERROR]
    if report.fails != bool(errors):
        yield "whether the check fails does not match the findings"
    if case.blocks not in (None, report.fails):
        yield "must fail the check" if case.blocks else "must pass the check"
    if case.told and not report.unchecked and all(finding.severity == Severity.NOTE for finding in report.findings):
        yield "passes in silence: no finding, and nothing unchecked"
    hedges = [address for root in report.roots for address in (*root.undecided, *root.maybe_replaced)]
    if case.exact and (hedges or report.unchecked):
        yield f"is not exact: {[*hedges, *(gap.reason for gap in report.unchecked)]}"
    if not case.judged:
        return
    if not any("errors" in verdict for verdict in case.verdict.values()):
        if breaking := [finding.rule for finding in report.findings if finding.breaks_plan]:
            yield f"the plan succeeds, but {breaking} says that it fails"
    elif case.expect and not any(finding.breaks_plan for finding in errors):
        yield "the plan fails, but no error says so"


def _update_faults(case: Case, forecast: RootForecast, theirs: set[str]) -> Iterator[str]:
    ours, doubted = set(forecast.updated), set(forecast.maybe_updated)
    if ours - theirs or theirs - ours - (set() if case.static else doubted):
        yield f"forecasts {sorted(ours)} updated, the plan has {sorted(theirs)}"
    elif case.exact and doubted:
        yield f"doubts whether {sorted(doubted)} are updated"


def _cause_faults(report: Report) -> Iterator[str]:
    for root in (each for whole in report.roots for each in (whole, *whole.deployments)):
        listed = {address for name in ADDRESS_LISTS for address in getattr(root, name)}
        causes = {change.address: change.cause for change in root.changes}
        if unexplained := listed.union(target for _, target in root.moved) - causes.keys():
            yield f"{root.path}: gives no cause for {sorted(unexplained)}"
        if loose := {link for cause in causes.values() for link in (cause.follows, cause.origin)} - {"", *causes}:
            yield f"{root.path}: a cascade leads to {sorted(loose)}, which have no line"


def _forecast_faults(case: Case, report: Report) -> Iterator[str]:
    forecasts = {root.path: root for root in report.roots}
    for root, verdict in (case.verdict or case.forecast).items():
        if "errors" in verdict:
            continue
        forecast = forecasts.get(root, RootForecast(root))
        ours, theirs = set(forecast.destroyed), set(verdict.get("destroyed", []))
        if ours - theirs or (case.static and theirs - ours):
            yield f"{root}: forecasts {sorted(ours)} destroyed, the plan has {sorted(theirs)}"
        elif theirs - ours and not forecast.undecided:
            yield f"{root}: the plan destroys {sorted(theirs - ours)}, and nothing is listed as undecided"
        ours, theirs = set(forecast.replaced), set(verdict.get("replaced", []))
        missed = theirs - ours - set(() if case.static else forecast.maybe_replaced)
        if ours - theirs or missed:
            yield f"{root}: forecasts {sorted(ours)} replaced, the plan has {sorted(theirs)}"
        elif case.static and (doubted := set(forecast.maybe_replaced) - theirs):
            yield f"{root}: doubts {sorted(doubted)}, which the plan does not replace"
        if "updated" in verdict:
            yield from (f"{root}: {fault}" for fault in _update_faults(case, forecast, set(verdict["updated"])))


def report_faults(case: Case, report: Report) -> list[str]:
    loud = [finding for finding in report.findings if finding.severity != Severity.NOTE]
    faults = _finding_faults(case, loud), _failure_faults(case, report), _forecast_faults(case, report)
    return [*chain(*faults, _cause_faults(report))]


def fix_faults(case: Case, verdicts: dict[str, Verdict]) -> list[str]:
    def all_of(*kinds: str) -> list[str]:
        return sorted(item for verdict in verdicts.values() for kind in kinds for item in verdict.get(kind, []))

    if errors := all_of("errors"):
        return [f"after fix the plan fails: {errors}"]
    if (gone := all_of("destroyed")) != sorted(case.fix or []):
        return [f"after fix the plan destroys {gone}, not {sorted(case.fix or [])}"]
    if swapped := all_of("replaced", "forgotten"):
        return [f"after fix the plan replaces or forgets {swapped}"]
    return []
