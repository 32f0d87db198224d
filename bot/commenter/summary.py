"""The one summary comment, which is written only when what it says has changed."""

from __future__ import annotations

from dataclasses import replace

from bot.commenter.commands import Decisions, scope
from bot.commenter.markers import Ledger, Memory, Shown, digest
from bot.commenter.threads import Placed, without_lines
from bot.findings import Report, code
from bot.forges.base import Forge, Pull
from bot.report.markdown import render_summary
from bot.report.markdown_finding import Linker

# GitHub's limit for a check run, and one short of its limit for a comment. GitLab's is far higher.
MAX_SUMMARY_BYTES = 65_535
MAX_ACCEPTABLE_FINDINGS = 500
MAX_DECLINED_SHOWN = 5


def update_summary(
    forge: Forge, pull: Pull, memory: Memory, report: Report, decisions: Decisions, placed: Placed, link: Linker
) -> str:
    """Returns the comment's address, or nothing if the pull request has never had anything to tell."""
    if not (memory.summaries or report.findings or report.waived or report.unchecked):
        return ""
    declined = _declined(memory, decisions, report)
    # Links are to a commit and so stay true, which lets a push that only shifts lines go by without a write.
    steady = replace(report, findings=tuple(map(without_lines, report.findings)))
    says = digest(render_summary(steady, lambda _: "", placed.on_lines, MAX_SUMMARY_BYTES), declined)
    shown = _shown(report, memory.ledger)
    ledger = Ledger(says=says, shown=shown, granted=decisions.granted, unplaced=placed.unplaced)
    marker = ledger.written()
    room = MAX_SUMMARY_BYTES - len(f"{marker}\n{declined}".encode())
    body = f"{marker}\n{render_summary(report, link, placed.on_lines, room)}{declined}"
    if not memory.summaries:
        return forge.add_comment(pull, body).url
    summary, *duplicates = memory.summaries
    if ledger != memory.ledger:
        forge.edit_comment(pull, summary, body)
    for duplicate in duplicates:
        if not duplicate.thread:
            forge.delete_comment(pull, duplicate)
    return summary.url


def _shown(report: Report, before: Ledger) -> dict[str, Shown]:
    """Waived findings are kept too, so that a second person can accept what the first could not."""
    findings = [*report.findings, *(each.finding for each in report.waived)]
    shown = {}
    for finding in findings[:MAX_ACCEPTABLE_FINDINGS]:
        earlier = before.shown.get(finding.id)
        shown[finding.id] = earlier if earlier and earlier.scope == scope(finding) else Shown(scope=scope(finding))
    return shown


def _declined(memory: Memory, decisions: Decisions, report: Report) -> str:
    still_open = {finding.id: finding for finding in report.findings}
    comments = {comment.id: comment for comment in memory.comments}
    declined = list(decisions.declined)
    for granted in decisions.granted:
        if finding := still_open.get(granted.finding):
            covers = set(finding.addresses) <= set(granted.addresses) and set(finding.roots) <= set(granted.roots)
            why = "the policy wants someone other than the author." if covers else "the finding has grown since."
            declined.append((comments[granted.comment], why))
    declined.sort(key=lambda each: each[0].id)
    lines = [
        f"- A [command]({comment.url}) from {code(comment.author.login)}: {why}"
        for comment, why in declined[-MAX_DECLINED_SHOWN:]
    ]
    return "\n\n#### Not accepted\n\n" + "\n".join(lines) if lines and report.findings else ""
