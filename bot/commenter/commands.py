"""`/foreshock accept` and `/foreshock recheck` in comments."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from bot.commenter.markers import Granted, Ledger, Memory, digest, is_marked
from bot.findings import Finding, Report, code
from bot.forges.base import Comment, User
from bot.policy import Acceptance

# Anyone who can comment can make the bot ask about their access, once for each review.
MAX_NEW_COMMANDS = 50
MAX_GRANTED_CHARACTERS = 24_000

# A quoted, indented or fenced line is someone talking about a command.
_COMMAND = re.compile(r" {0,3}`?/foreshock(?![^\s`])\s*(\w*)\s*(\S*)\s*(.*)", re.IGNORECASE)
_FENCE = re.compile(r" {0,3}(```|~~~)")


@dataclass(frozen=True)
class Command:
    verb: str
    finding: str
    reason: str


@dataclass
class Decisions:
    acceptances: list[Acceptance] = field(default_factory=list)
    granted: list[Granted] = field(default_factory=list)
    # Commands that did not count, each with a sentence that says why.
    declined: list[tuple[Comment, str]] = field(default_factory=list)


def parse(body: str) -> Iterator[Command]:
    if is_marked(body):
        return
    fenced = False
    for line in body.lstrip("\ufeff").splitlines():
        fenced ^= bool(_FENCE.match(line))
        if not fenced and (found := _COMMAND.match(line)):
            reason = found[3].strip()
            in_span = line.lstrip().startswith("`")
            yield Command(
                found[1].lower(), found[2].strip("`:,").lower(), reason.removesuffix("`") if in_span else reason
            )


def is_command(body: str) -> bool:
    return next(parse(body), None) is not None


def scope(finding: Finding) -> str:
    return digest(sorted(finding.addresses), sorted(finding.roots))


def commands_digest(memory: Memory) -> str:
    """It changes with whatever people can do to the commands, and with the loss of the summary that records them."""
    commands = [(comment.id, comment.body) for comment in memory.comments if is_command(comment.body)]
    return digest(commands, bool(commands and memory.summaries))


def lenders(memory: Memory, repository: str | None) -> list[Comment]:
    """The recheck commands that were written once the summary had shown that the repository could not be read.

    So a later push cannot turn a maintainer's access to something that they never saw. None stands for any of them.
    """
    wanted = memory.ledger.wanted
    shown = [each for key, each in wanted.items() if repository is None or key == digest(repository.lower())]
    rechecks = [
        comment
        for comment in memory.comments
        if any((each.since or 0) <= comment.created.timestamp() for each in shown)
        and any(command.verb == "recheck" for command in parse(comment.body))
    ]
    return rechecks[-MAX_NEW_COMMANDS:]


def decide(
    memory: Memory, report: Report, can_write: Callable[[User], bool], was_edited: Callable[[Comment], bool]
) -> Decisions:
    """`report` was made with no acceptance. One that was granted holds for as long as its comment keeps its text."""
    decisions = Decisions()
    recorded = {(each.comment, each.text, each.finding): each for each in memory.ledger.granted}
    new = []
    for comment in memory.comments:
        for command in parse(comment.body):
            if granted := recorded.pop((comment.id, digest(comment.body), command.finding), None):
                _grant(decisions, granted, comment, command)
            elif command.verb != "recheck":
                new.append((comment, command))
    findings = {finding.id: finding for finding in report.findings}
    for comment, command in new[-MAX_NEW_COMMANDS:]:
        finding = findings.get(command.finding)
        objection = _objection(comment, command, finding, memory.ledger, can_write, was_edited)
        if finding and not objection:
            granted = Granted(
                comment=comment.id,
                text=digest(comment.body),
                finding=finding.id,
                addresses=finding.addresses,
                roots=finding.roots,
            )
            if len(Ledger(granted=[*decisions.granted, granted]).written()) <= MAX_GRANTED_CHARACTERS:
                _grant(decisions, granted, comment, command)
                continue
            objection = "the summary has no room to record it. Use an ignore comment or the policy."
        decisions.declined.append((comment, objection))
    decisions.granted.sort(key=lambda each: (each.comment, each.finding))
    return decisions


def _grant(decisions: Decisions, granted: Granted, comment: Comment, command: Command) -> None:
    decisions.granted.append(granted)
    decisions.acceptances.append(
        Acceptance(granted.finding, command.reason, comment.author.login, granted.addresses, granted.roots)
    )


def _objection(
    comment: Comment,
    command: Command,
    finding: Finding | None,
    ledger: Ledger,
    can_write: Callable[[User], bool],
    was_edited: Callable[[Comment], bool],
) -> str:
    if command.verb != "accept":
        return "the commands are `/foreshock accept ID REASON` and `/foreshock recheck`."
    if finding is None:
        return f"no open finding has the id {code(command.finding)}."
    if command.reason in ("", "REASON"):
        return "it gives no reason."
    if was_edited(comment):
        return "it was edited. Post it again as a new comment."
    if not can_write(comment.author):
        return "accepting takes write access."
    # The first review to see a command may be that of a later push, which its writer never saw.
    shown = ledger.shown.get(finding.id)
    if shown is None or shown.scope != scope(finding) or (shown.since or 0) > comment.created.timestamp():
        return "the finding had not yet been shown as it is now. Read it, and post the command again."
    return ""
