"""The bot's memory of a pull request, kept in a hidden first line of its own comments so that it needs no server.

A marker is `<!-- foreshock:VERSION:KIND:DATA -->`, where DATA is compressed JSON in base64.
"""

from __future__ import annotations

import hashlib
import json
import re
import zlib
from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel

from bot.forges.base import Comment

VERSION = 1
SINCE_CREATION = -1
MAX_MARKER_BYTES = 8 * 2**20

_MARKER = re.compile(r"<!-- foreshock:(\d+):(\w+):([A-Za-z0-9+/=]*) -->")


class _Marker(BaseModel):
    kind: ClassVar[str]

    def written(self) -> str:
        data = zlib.compress(json.dumps(self.model_dump(mode="json"), separators=(",", ":")).encode(), 9)
        return f"<!-- foreshock:{VERSION}:{self.kind}:{b64encode(data).decode()} -->"

    @classmethod
    def read(cls, comment: Comment) -> Self | None:
        """None unless the bot wrote it, whatever others paste. Damaged data reads as an empty marker."""
        found = _MARKER.match(comment.body)
        if not (found and comment.own and found[2] == cls.kind):
            return None
        try:
            data = zlib.decompressobj().decompress(b64decode(found[3]), MAX_MARKER_BYTES)
            return cls.model_validate(json.loads(data)) if int(found[1]) == VERSION else cls()
        except (ValueError, zlib.error):
            return cls()


class ThreadMarker(_Marker):
    kind: ClassVar[str] = "thread"

    finding: str = ""
    state: Literal["open", "closed"] = "open"
    # Digests of what the comment says, and of the lines that a suggestion in it would replace.
    says: str = ""
    replaces: str = ""
    # The finding's roots, and digests of the gaps that stood when it was last seen.
    roots: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()


class ReplyMarker(_Marker):
    kind: ClassVar[str] = "reply"

    # The id of the comment that it answers, or the commit of the merge train that it tells of.
    to: int | str = ""
    # A digest of what it was written for.
    says: str = ""


class Shown(BaseModel):
    # A digest of the finding's addresses and roots.
    scope: str
    # When the summary first showed that scope: a timestamp, SINCE_CREATION, or None for its last edit.
    since: float | None = None


class Granted(BaseModel):
    """An acceptance, as it was given."""

    comment: int
    # A digest of the command's text.
    text: str
    # The id in the command. It is empty in the records of 0.2, whose commands got no reply.
    named: str = ""
    finding: str
    addresses: tuple[str, ...]
    roots: tuple[str, ...]


class Ledger(_Marker):
    kind: ClassVar[str] = "summary"

    says: str = ""
    shown: dict[str, Shown] = {}
    # The ids that stand for several findings, each with those findings' ids.
    groups: dict[str, tuple[str, ...]] = {}
    granted: list[Granted] = []
    # The findings whose thread the forge refused, each with a digest of that thread's place.
    unplaced: dict[str, str] = {}
    # The repositories that the author cannot read, by a digest of their name.
    wanted: dict[str, Shown] = {}


@dataclass(frozen=True)
class Memory:
    """What the bot has on a pull request."""

    comments: Sequence[Comment]
    summaries: list[Comment]
    ledger: Ledger
    threads: list[tuple[Comment, ThreadMarker]]
    replies: list[tuple[Comment, ReplyMarker]]


def recall(comments: Sequence[Comment]) -> Memory:
    summaries = [(comment, ledger) for comment in comments if (ledger := Ledger.read(comment))]
    threads = [(comment, marker) for comment in comments if comment.thread and (marker := ThreadMarker.read(comment))]
    ledger = summaries[0][1] if summaries else Ledger()
    for shown in (*ledger.shown.values(), *ledger.wanted.values()):
        if shown.since in (None, SINCE_CREATION):
            summary = summaries[0][0]
            shown.since = (summary.created if shown.since else summary.updated).timestamp()
    replies = [(comment, reply) for comment in comments if (reply := ReplyMarker.read(comment))]
    return Memory(comments, [comment for comment, _ in summaries], ledger, threads, replies)


def is_marked(body: str) -> bool:
    return _MARKER.match(body) is not None


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]
