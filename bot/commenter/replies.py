"""The answer to each command, where the command was written."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from bot.commenter.commands import MAX_NEW_COMMANDS, Decisions, Ruling, is_command
from bot.commenter.markers import Memory, ReplyMarker, digest
from bot.findings import Finding, Report, code, counted
from bot.forges.base import Comment, Forge, Pull, Status
from bot.report.markdown_text import inline

# Anyone who can comment can make the bot answer, and so can another bot that quotes it.
MAX_REPLIES = MAX_NEW_COMMANDS
MAX_LINES = 20


def answer_commands(
    forge: Forge, pull: Pull, memory: Memory, decisions: Decisions, report: Report, status: Status
) -> None:
    """A reply is edited when its command comes to count or ceases to, and goes when its command does."""
    replies, commands = _replies(forge, pull, memory), _commands(memory)
    still_open = {finding.id: finding for finding in report.findings}
    for comment in commands:
        rulings = [ruling for ruling in decisions.rulings if ruling.comment is comment]
        objections = [ruling.objection or _lapse(ruling, still_open) for ruling in rulings]
        # With no ruling, the command is older than those that are still read.
        if not any(objections) and all(ruling.granted and not ruling.granted[0].named for ruling in rulings):
            continue
        lines = [_answer(*pair, status) for pair in zip(rulings, objections, strict=True)]
        _write(forge, pull, replies, comment, lines, digest(comment.body, list(map(bool, objections))))


def answer_without_review(forge: Forge, pull: Pull, memory: Memory, status: Status) -> None:
    replies = _replies(forge, pull, memory)
    for comment in _commands(memory):
        if comment.id not in replies:
            _write(forge, pull, replies, comment, [f"⚠️ {inline(status.title)}"], says="")


def tell_once(forge: Forge, pull: Pull, memory: Memory, commit: str, text: str) -> None:
    if all(marker.to != commit for _, marker in memory.replies):
        forge.add_comment(pull, f"{ReplyMarker(to=commit).written()}\n{text}")


def _commands(memory: Memory) -> list[Comment]:
    return [comment for comment in memory.comments if is_command(comment.body)]


def _replies(forge: Forge, pull: Pull, memory: Memory) -> dict[int, tuple[Comment, str]]:
    """By the id of their command. Those that two runs both wrote, or whose command is gone, are deleted."""
    commands = {comment.id for comment in _commands(memory)}
    replies: dict[int, tuple[Comment, str]] = {}
    for reply, marker in memory.replies:
        if isinstance(marker.to, int):
            if marker.to in commands and marker.to not in replies:
                replies[marker.to] = reply, marker.says
            else:
                forge.delete_comment(pull, reply)
    return replies


def _write(
    forge: Forge, pull: Pull, replies: dict[int, tuple[Comment, str]], comment: Comment, lines: Sequence[str], says: str
) -> None:
    lead = [] if comment.thread else [f"On [the command]({comment.url}) from {code(comment.author.login)}:"]
    body = f"{ReplyMarker(to=comment.id, says=says).written()}\n" + "\n\n".join([*lead, *lines[:MAX_LINES]])
    if comment.id in replies:
        reply, said = replies[comment.id]
        if said != says:
            forge.edit_comment(pull, reply, body)
    elif len(replies) < MAX_REPLIES:
        replies[comment.id] = comment, says
        if comment.thread:
            forge.reply(pull, comment, body)
        else:
            forge.add_comment(pull, body)


def _lapse(ruling: Ruling, still_open: Mapping[str, Finding]) -> str:
    """Why a finding is open although its acceptance is on record."""
    for granted in ruling.granted:
        if finding := still_open.get(granted.finding):
            if set(finding.addresses) <= set(granted.addresses) and set(finding.roots) <= set(granted.roots):
                return "the policy wants someone other than the author."
            return "the finding has grown since, to more resources or roots. Read it, and accept it again."
    return ""


def _answer(ruling: Ruling, objection: str, status: Status) -> str:
    if objection:
        return f"❌ **{'Not accepted' if ruling.command.verb == 'accept' else 'Not done'}:** {objection}"
    if not ruling.granted:
        return f"🔁 **Reviewed again:** {inline(status.title)}"
    extent = f", which stands for {counted(len(ruling.granted), 'finding')}" if ruling.granted[1:] else ""
    return f"☑️ **Accepted** {code(ruling.command.finding)}{extent}. To withdraw this, delete the command."
