"""The one summary comment, which is written only when what it says has changed."""

from __future__ import annotations

from collections.abc import Collection

from msgspec.structs import replace

from bot.commenter.commands import Decisions, scope
from bot.commenter.markers import SINCE_CREATION, Ledger, Memory, Shown, digest
from bot.commenter.threads import Anchored, without_lines
from bot.findings import Report
from bot.forges.base import Forge, Pull
from bot.report.markdown import render_summary
from bot.report.markdown_finding import Linker

# GitHub's limit for a check run, and one short of its limit for a comment. GitLab's is far higher.
MAX_SUMMARY_BYTES = 65_535
MAX_ACCEPTABLE_FINDINGS = 500
MAX_WANTED = 100


def update_summary(
    forge: Forge,
    pull: Pull,
    memory: Memory,
    report: Report,
    decisions: Decisions,
    placed: Anchored,
    link: Linker,
    wanted: Collection[str],
) -> str:
    """Returns the comment's address, or nothing if the pull request has never had anything to tell."""
    if not (memory.summaries or report.findings or report.waived or report.unchecked or report.notes):
        return ""
    # Links are to a commit and so stay true, which lets a push that only shifts lines go by without a write.
    steady = replace(report, findings=tuple(map(without_lines, report.findings)))
    says = digest(render_summary(steady, lambda _: "", placed.on_lines, MAX_SUMMARY_BYTES))
    # Waived findings are kept too, so that a second person can accept what the first could not.
    findings = [*report.findings, *(each.finding for each in report.waived)][:MAX_ACCEPTABLE_FINDINGS]
    since = None if memory.summaries else SINCE_CREATION
    ledger = Ledger(
        says=says,
        shown=_shown({finding.id: scope(finding) for finding in findings}, memory.ledger.shown, since),
        granted=decisions.granted,
        unplaced=placed.unplaced,
        wanted=_shown(dict.fromkeys(map(digest, sorted(wanted)[:MAX_WANTED]), ""), memory.ledger.wanted, since),
    )
    marker = ledger.written()
    room = MAX_SUMMARY_BYTES - len(f"{marker}\n".encode())
    body = f"{marker}\n{render_summary(report, link, placed.on_lines, room)}"
    if not memory.summaries:
        return forge.add_comment(pull, body).url
    summary, *duplicates = memory.summaries
    if ledger != memory.ledger:
        forge.edit_comment(pull, summary, body)
    for duplicate in duplicates:
        if not duplicate.thread:
            forge.delete_comment(pull, duplicate)
    return summary.url


def _shown(scopes: dict[str, str], before: dict[str, Shown], since: float | None) -> dict[str, Shown]:
    return {
        key: before[key] if key in before and before[key].scope == scope else Shown(scope=scope, since=since)
        for key, scope in scopes.items()
    }
