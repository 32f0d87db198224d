"""`/foreshock accept` and `/foreshock recheck` in comments."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, islice, takewhile

from bot.commenter.markers import Granted, Ledger, Memory, digest, is_marked
from bot.findings import Finding, Report, code
from bot.forges.base import Comment, User
from bot.policy import Acceptance

# Anyone who can comment can make the bot ask about their access, once for each review.
MAX_NEW_COMMANDS = 50
MAX_GRANTED_CHARACTERS = 24_000

NO_COMMANDS = digest([], False)

# A quoted, indented or fenced line is someone talking about a command, and so is a code span in a sentence.
_COMMAND = re.compile(r" {0,3}`?/foreshock(?![^\s`])\s*(\w*)\s*(\S*)\s*(.*)", re.IGNORECASE)
_IN_MID_LINE = re.compile(r"(?<![\w/.~-])/foreshock\s+(accept|recheck)\b", re.IGNORECASE)
_QUOTED = re.compile(r" {0,3}>| {4}|\t")
_SPAN = re.compile(r"`[^`]*`")
_FENCE = re.compile(r" {0,3}(```|~~~)")


@dataclass(frozen=True)
class Command:
    verb: str
    # The id of a finding, or of several that have one cause.
    finding: str = ""
    reason: str = ""
    # It is answered and not carried out, since "do not /foreshock accept this" must not accept.
    in_mid_line: bool = False


@dataclass(frozen=True)
class Ruling:
    comment: Comment
    command: Command
    # Why it did not count, if it did not.
    objection: str = ""
    granted: tuple[Granted, ...] = ()


@dataclass
class Decisions:
    rulings: list[Ruling] = field(default_factory=list)

    @property
    def granted(self) -> list[Granted]:
        granted = (each for ruling in self.rulings for each in ruling.granted)
        return sorted(granted, key=lambda each: (each.comment, each.finding))

    @property
    def acceptances(self) -> list[Acceptance]:
        return [
            Acceptance(each.finding, ruling.command.reason, ruling.comment.author.login, each.addresses, each.roots)
            for ruling in self.rulings
            for each in ruling.granted
        ]


@dataclass(frozen=True)
class People:
    """What the forge tells of those who write commands."""

    # None where it will not tell.
    can_write: Callable[[User], bool | None]
    was_edited: Callable[[Comment], bool]
    # What to change so that it tells.
    remedy: str


def parse(body: str) -> Iterator[Command]:
    if is_marked(body):
        return
    lines, fenced = body.lstrip("\ufeff").splitlines(), False
    for number, line in enumerate(lines):
        fenced ^= bool(_FENCE.match(line))
        if fenced or _QUOTED.match(line):
            continue
        if found := _COMMAND.match(line):
            verb, reason = found[1].lower(), found[3].strip()
            reason = reason.removesuffix("`") if line.lstrip().startswith("`") else reason
            if verb == "accept" and reason in ("", "REASON"):
                reason = _paragraph(islice(lines, number + 1, None))
            yield Command(verb, found[2].strip("`:,").lower(), reason)
        elif found := _IN_MID_LINE.search(_SPAN.sub("", line)):
            yield Command(found[1].lower(), in_mid_line=True)


def _paragraph(lines: Iterable[str]) -> str:
    def is_prose(line: str) -> bool:
        return bool(line.strip()) and not (_COMMAND.match(line) or _FENCE.match(line) or line.lstrip().startswith(">"))

    return " ".join(map(str.strip, takewhile(is_prose, dropwhile(lambda line: not line.strip(), lines))))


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
        and any(command.verb == "recheck" and not command.in_mid_line for command in parse(comment.body))
    ]
    return rechecks[-MAX_NEW_COMMANDS:]


def decide(memory: Memory, report: Report, people: People) -> Decisions:
    """`report` was made with no acceptance. One that was granted holds for as long as its comment keeps its text."""
    recorded: dict[tuple[int, str, str], list[Granted]] = {}
    for each in memory.ledger.granted:
        recorded.setdefault((each.comment, each.text, each.named or each.finding), []).append(each)
    decisions, new = Decisions(), []
    for comment in memory.comments:
        for command in {(each.verb, each.finding): each for each in parse(comment.body)}.values():
            if granted := recorded.pop((comment.id, digest(comment.body), command.finding), None):
                decisions.rulings.append(Ruling(comment, command, granted=tuple(granted)))
            else:
                new.append((comment, command))
    findings = {finding.id: finding for finding in report.findings}
    rechecks = [each for each in new if each[1].verb == "recheck"]
    others = [each for each in new if each[1].verb != "recheck"]
    for comment, command in (*others[-MAX_NEW_COMMANDS:], *rechecks[-MAX_NEW_COMMANDS:]):
        ids = memory.ledger.groups.get(command.finding, (command.finding,))
        named = [findings[id] for id in ids if id in findings]
        ruling = Ruling(comment, command, _objection(comment, command, named, memory.ledger, people))
        if command.verb == "accept" and not ruling.objection:
            ruling = _granting(ruling, named, decisions)
        decisions.rulings.append(ruling)
    return decisions


def _granting(ruling: Ruling, findings: Sequence[Finding], earlier: Decisions) -> Ruling:
    comment, command = ruling.comment, ruling.command
    granted = tuple(
        Granted(
            comment=comment.id,
            text=digest(comment.body),
            named=command.finding,
            finding=finding.id,
            addresses=finding.addresses,
            roots=finding.roots,
        )
        for finding in findings
    )
    if len(Ledger(granted=[*earlier.granted, *granted]).written()) > MAX_GRANTED_CHARACTERS:
        return Ruling(comment, command, "the summary has no room to record it. Use an ignore comment or the policy.")
    return Ruling(comment, command, granted=granted)


def _objection(comment: Comment, command: Command, findings: Sequence[Finding], ledger: Ledger, people: People) -> str:
    if command.in_mid_line:
        return "a command counts only at the start of a line. If you meant it, post it on a line of its own."
    if command.verb == "recheck":
        return ""
    if command.verb != "accept":
        return "the commands are `/foreshock accept ID REASON` and `/foreshock recheck`."
    if not findings:
        return f"no open finding has the id {code(command.finding)}." if command.finding else "it gives no id."
    if not command.reason:
        return "it gives no reason. Post it again, with the reason after the id."
    if people.was_edited(comment):
        return "it was edited. Post it again as a new comment."
    can_write = people.can_write(comment.author)
    if can_write is None:
        return f"foreshock cannot see whether you have write access. {people.remedy} Then comment `/foreshock recheck`."
    if not can_write:
        return "accepting takes write access."
    # The first review to see a command may be that of a later push, which its writer never saw.
    for finding in findings:
        shown = ledger.shown.get(finding.id)
        if shown is None or shown.scope != scope(finding) or (shown.since or 0) > comment.created.timestamp():
            return "the finding had not yet been shown as it is now. Read it, and post the command again."
    return ""
