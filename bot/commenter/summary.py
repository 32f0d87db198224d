"""The one summary comment, which is written only when what it says has changed."""

from __future__ import annotations

from collections.abc import Collection

from msgspec.structs import replace

from bot.commenter.commands import Decisions, scope
from bot.commenter.markers import SINCE_CREATION, Ledger, Memory, Shown, digest
from bot.commenter.threads import Anchored, unmoved
from bot.findings import Report
from bot.forecasts.release import Bump
from bot.forges.base import Comment, Forge, Pull
from bot.report.groups import grouped, worst_first
from bot.report.markdown import render_summary
from bot.report.markdown_finding import Linker

# GitHub's limit for a check run, and one short of its limit for a comment. GitLab's is far higher.
MAX_SUMMARY_BYTES = 65_535
MAX_ACCEPTABLE_FINDINGS = 500
MAX_WANTED = 100


def deserves_summary(report: Report) -> bool:
    """A change that only adds and updates gets none, unless the policy asks."""
    if report.findings or report.waived or report.unchecked or report.notes:
        return True
    if report.release and report.release.bump is Bump.MAJOR:
        return True
    return any(
        report.always_comment
        or root.destroyed
        or root.replaced
        or any(each.upgrades for each in (root, *root.deployments))
        # Nearly everything is unsure in a published module.
        or (not root.published and (root.undecided or root.maybe_replaced))
        for root in report.roots
    )


def update_summary(
    forge: Forge,
    pull: Pull,
    memory: Memory,
    report: Report,
    decisions: Decisions,
    placed: Anchored,
    link: Linker,
    wanted: Collection[str],
) -> Comment:
    # Links are to a commit and so stay true, which lets a push that only shifts lines go by without a write.
    steady = replace(report, findings=tuple(map(unmoved, report.findings)))
    # Waived findings are kept too, so that a second person can accept what the first could not.
    findings = [*worst_first(report.findings), *(each.finding for each in report.waived)][:MAX_ACCEPTABLE_FINDINGS]
    scopes = {finding.id: scope(finding) for finding in findings}
    groups = (group for group in grouped(report.findings) if group.findings[1:] and group.first.id in scopes)
    since = None if memory.summaries else SINCE_CREATION
    ledger = Ledger(
        says=digest(render_summary(steady, lambda _: "", placed.on_lines, MAX_SUMMARY_BYTES)),
        shown=_shown(scopes, memory.ledger.shown, since),
        groups={group.id: tuple(id for id in group.ids if id in scopes) for group in groups},
        granted=decisions.granted,
        unplaced=placed.unplaced,
        wanted=_shown(dict.fromkeys(map(digest, sorted(wanted)[:MAX_WANTED]), ""), memory.ledger.wanted, since),
    )
    marker = f"{ledger.written()}\n"
    body = marker + render_summary(report, link, placed.on_lines, MAX_SUMMARY_BYTES - len(marker))
    if not memory.summaries:
        return forge.add_comment(pull, body)
    summary, *duplicates = memory.summaries
    if ledger != memory.ledger:
        forge.edit_comment(pull, summary, body)
    for duplicate in duplicates:
        if not duplicate.thread:
            forge.delete_comment(pull, duplicate)
    return summary


def _shown(scopes: dict[str, str], before: dict[str, Shown], since: float | None) -> dict[str, Shown]:
    return {
        key: before[key] if key in before and before[key].scope == scope else Shown(scope=scope, since=since)
        for key, scope in scopes.items()
    }
