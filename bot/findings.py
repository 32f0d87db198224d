"""A finding, its place and its proposed edits, and the report that holds them, as plain data.

Prose fields are plain sentences. Whatever comes from a repository enters them through `code`.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Hashable, Iterable, Sized
from enum import StrEnum
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import force_setattr, replace

from bot.forecasts import Place as Place
from bot.forecasts import RootForecast
from bot.forecasts.release import Release
from bot.records import Identified
from bot.redaction import redact

MAX_QUOTED_CHARACTERS = 300
# What is inside a private module has an address such as `module.m.<private 1>`.
PRIVATE = "private"


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"

    @property
    def rank(self) -> int:
        return {Severity.NOTE: 0, Severity.WARNING: 1, Severity.ERROR: 2}[self]


class Rule(Struct, frozen=True):
    """What a rule declares of itself. A finding may depart from the severity, and the policy from both."""

    name: str
    severity: Severity
    summary: str
    # For a rule that tells of lost data and evaluates little: others must not use up the budget before it.
    goes_first: bool = False


class Edit(Struct, frozen=True):
    """Replaces `count` lines of a head file, from `line` on, with `lines` (given without line ends).

    With a count of 0 it inserts before `line`, which may be one past the end, or 1 in a file that does not exist.
    """

    path: str
    line: int
    count: int
    lines: tuple[str, ...]
    # The tokens that it is meant to take away. A cure that loses any other is not offered.
    removes: tuple[str, ...] = ()
    only_aligns: bool = False
    # The lines as they may be shown, where they hold something that is not known to be harmless.
    masked: tuple[str, ...] | None = None

    @property
    def shown(self) -> tuple[str, ...]:
        return self.masked or self.lines


class Move(Struct, frozen=True):
    """A moved block that belongs in the directory `module`, with addresses relative to it."""

    module: str
    source: str
    target: str


class Link(NamedTuple):
    """One arrow of a small diagram. All three texts are raw."""

    source: str
    target: str
    label: str = ""


class Finding(Struct, frozen=True):
    """One thing that a change will break or destroy, with its cause and its cure."""

    rule: str
    # What the finding is about, free of lines and commits, so that its id survives a push or a rebase.
    subject: str
    severity: Severity
    place: Place
    # What will happen (one sentence), why we think so, and what to do. A line that starts with "- " is a list item.
    consequence: str
    evidence: str
    cure: str
    roots: tuple[str, ...] = ()
    addresses: tuple[str, ...] = ()
    moves: tuple[Move, ...] = ()
    # In a report, these are present only if analysing the edited tree showed that they cure the finding.
    edits: tuple[Edit, ...] = ()
    diagram: tuple[Link, ...] = ()
    # Whether init or plan fails. An error without this is a plan that succeeds and loses data.
    breaks_plan: bool = False
    # Whether an object that holds data is destroyed or replaced.
    loses_data: bool = False
    # False if it rests on a guess or on a value that is not known. The policy changes the severity, and never this.
    is_sure: bool = True
    # Whether the files do not prove that the fix keeps what the author had and meant.
    fix_is_guess: bool = False
    # Whether the fix changes where values come from. It is then safe only if they all stay what they were.
    fix_rewires: bool = False
    # Whether another finding's fix may bring this one about, and still be right.
    may_follow_fix: bool = False
    # The roots again, once for each deployment that is hit: "envs/app (prod)".
    deployments: tuple[str, ...] = ()
    # What the consequence is about: each address, with a noun such as "bucket".
    objects: tuple[tuple[str, str], ...] = ()
    # The old and the new workspace, where the finding is void if any root renames the one to the other.
    workspaces: tuple[str, str] | None = None
    # Findings of one rule that share this are one fact in several places, and the first speaks for them all.
    folds_with: str = ""
    # In a draft, the type and the name in the cloud of each object that goes. They are never shown.
    real_names: tuple[tuple[str, str], ...] = ()
    # The subject that release 0.2.0 gave it, where that held prose. Comments of that release know it by this.
    former: str = ""

    @property
    def id(self) -> str:
        return hashlib.sha256(f"{self.rule}\0{self.subject}".encode(errors="replace")).hexdigest()[:12]

    @property
    def former_id(self) -> str:
        return replace(self, subject=self.former).id if self.former else self.id

    @property
    def reading_order(self) -> tuple[object, ...]:
        """The worst comes first. Lines play no part, since a push changes them."""
        return -self.severity.rank, not self.breaks_plan, self.place.path, self.rule, self.id

    @property
    def shown_edits(self) -> tuple[Edit, ...]:
        """A line that only moves sideways is left out rather than masked. `foreshock fix` still aligns it."""
        return tuple(edit for edit in self.edits if not (edit.only_aligns and edit.masked))

    @property
    def has_masked_edits(self) -> bool:
        return any(edit.masked for edit in self.shown_edits)

    @property
    def message(self) -> str:
        return "\n\n".join(part for part in (self.consequence, self.evidence, self.cure) if part)


class Waived(Struct, frozen=True):
    finding: Finding
    reason: str
    # The login of whoever accepted it, or None for an ignore comment in the code.
    by: str | None = None


class GapKind(StrEnum):
    # A file could not be read.
    FILE = "file"
    # A module could not be loaded.
    MODULE = "module"
    # How a root is run could not be worked out.
    SETUP = "setup"
    # A value that matters changes and cannot be computed.
    VALUE = "value"
    # Whether an object stays cannot be computed.
    FATE = "fate"
    # A registry did not say which releases there are.
    RELEASES = "releases"
    # There is no data on the selected release of a provider.
    PROVIDER = "provider"
    # The analysis stopped at one of its limits.
    LIMIT = "limit"


class Unchecked(Identified, frozen=True):
    """Something that the change could affect and that could not be analysed. Its texts are raw."""

    path: str
    cause: str
    # An outage that a retry may get past.
    temporary: bool = False
    kind: GapKind = GapKind.FILE
    # The module call that it is about, if it is about one.
    module: str = ""
    # The roots in which it may hide a finding. With none, it may in any.
    roots: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # The cause often quotes git or a server, which may repeat an address with its password.
        force_setattr(self, "cause", redact(self.cause, ()))

    @property
    def identity(self) -> Hashable:
        """One gap is the same in any roots."""
        return self.path, self.cause, self.temporary, self.kind, self.module

    @property
    def reason(self) -> str:
        return f"{self.module}: {self.cause}" if self.module else self.cause


class Gate(Struct, frozen=True):
    """What makes a report fail."""

    # None never fails on a finding.
    fail_on: Severity | None = Severity.ERROR
    fail_on_unchecked: bool = False
    advisory: bool = False
    author_may_waive: bool = True


class Report(Struct, frozen=True):
    findings: tuple[Finding, ...] = ()
    roots: tuple[RootForecast, ...] = ()
    unchecked: tuple[Unchecked, ...] = ()
    waived: tuple[Waived, ...] = ()
    gate: Gate = Gate()
    # The severities that get a comment on their line; the rest stand in the summary alone.
    inline: frozenset[Severity] = frozenset({Severity.ERROR, Severity.WARNING})
    # Prose that a reviewer should know and that is neither a finding nor a gap. It has no part in the verdict.
    notes: tuple[str, ...] = ()
    # Whether a pull request gets a summary even if it only adds and updates.
    always_comment: bool = False
    # What to call the next release, if the change reaches a published module.
    release: Release | None = None

    def __post_init__(self) -> None:
        ordered = sorted(self.findings, key=attrgetter("reading_order"))
        force_setattr(self, "findings", tuple(ordered))

    @property
    def would_fail(self) -> bool:
        level = self.gate.fail_on
        blocking = level is not None and any(finding.severity.rank >= level.rank for finding in self.findings)
        return blocking or (self.gate.fail_on_unchecked and bool(self.unchecked))

    @property
    def fails(self) -> bool:
        return self.would_fail and not self.gate.advisory


def code(raw: object) -> str:
    """Repository text as one Markdown code span, which it cannot close or break out of."""
    text = "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in str(raw))
    if len(text) > MAX_QUOTED_CHARACTERS:
        text = f"{text[:MAX_QUOTED_CHARACTERS]}…"
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if text.startswith("`") or text.endswith("`") else ""
    return f"{fence}{padding}{text or ' '}{padding}{fence}"


def listing(items: Iterable[object], most: int = 4, quote: Callable[[object], str] = code) -> str:
    """ "`a`, `b` and 3 more"."""
    names = list(dict.fromkeys(map(str, items)))
    quoted = [quote(name) for name in names[:most]]
    if len(names) > most:
        quoted[most - 1 :] = [f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def agreeing(items: Sized, one: str, several: str) -> str:
    """Words that agree in number with a list, such as "It has" and "They have"."""
    return one if len(items) == 1 else several


def counted(number: int, noun: str, plural: str = "") -> str:
    plural = plural or (f"{noun[:-1]}ies" if noun.endswith("ry") else f"{noun}s")
    return f"{number} {noun if number == 1 else plural}"
