"""A report, or a failure, as the commit's status."""

from __future__ import annotations

from typing import Literal

from bot.commenter.summary import MAX_SUMMARY_BYTES
from bot.findings import Finding, Report, Severity
from bot.forges.base import Annotation, State, Status
from bot.report.groups import worst_first
from bot.report.headline import headline
from bot.report.markdown import render_summary
from bot.report.markdown_finding import Linker
from bot.report.markdown_text import inline

_LEVELS: dict[Severity, Literal["notice", "warning", "failure"]] = {
    Severity.ERROR: "failure",
    Severity.WARNING: "warning",
    Severity.NOTE: "notice",
}


def status_of(report: Report, link: Linker) -> Status:
    title = headline(report)
    outage = next((gap for gap in report.unchecked if gap.temporary), None)
    if report.fails:
        state = State.FAILURE
    elif outage and not report.gate.advisory:
        state, title = State.ERROR, f"Could not finish: {outage.reason}"
    elif report.would_fail:
        state, title = State.NEUTRAL, f"Advisory: {title}"
    else:
        state = State.NEUTRAL if report.unchecked else State.SUCCESS
    if not (report.roots or report.findings or report.waived or report.unchecked):
        title = "No Terraform root is affected"
    # A deleted line cannot be annotated.
    annotations = tuple(_annotation(each) for each in worst_first(report.findings) if each.place.side == "head")
    return Status(state, title, render_summary(report, link, (), MAX_SUMMARY_BYTES), annotations)


def failure(reason: str) -> Status:
    details = f"The review could not be made: {inline(reason)}\n\nComment `/foreshock recheck` to try again."
    return Status(State.ERROR, f"Could not review: {reason}", details)


def _annotation(finding: Finding) -> Annotation:
    place, title = finding.place, f"{finding.rule} ({finding.id})"
    return Annotation(place.path, place.line, _LEVELS[finding.severity], title, finding.message)
