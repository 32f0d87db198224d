"""Where in a pull request's diff a comment, and a suggestion, can stand."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from bot.analyzers.fixes.applying import edited
from bot.findings import Finding, Place
from bot.forges.base import Anchor
from bot.sources.git.repository import Repository
from bot.sources.trees.base import decode

# GitLab's own limit is 100 on either side of the comment.
MAX_SUGGESTION_SPAN = 100

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
# How a byte that is not UTF-8 reads in the diff.
_UNDECODED = re.compile(r"\\x[89a-f][0-9a-f]")


@dataclass(frozen=True)
class Line:
    old: int | None
    new: int | None
    text: str
    ends_in_crlf: bool = False


@dataclass(frozen=True)
class Hunk:
    old_path: str
    new_path: str
    lines: list[Line] = field(default_factory=list)


@dataclass(frozen=True)
class Suggestion:
    """The head lines at `anchor`, and what takes their place."""

    anchor: Anchor
    before: tuple[str, ...]
    after: tuple[str, ...]


def diff_of(repository: Repository, merge_base: str, head: str, paths: Collection[str]) -> Diff:
    """The diff as the forges show it, but only for `paths`, since the rest can be of any size."""
    if not paths:
        return Diff("")
    compare = ("-c", "core.quotePath=false", "--literal-pathspecs", "diff-tree", "-r", "-M", merge_base, head)
    fields = iter(repository.objects.run(*compare, "--name-status", "-z").checked().output.split(b"\0")[:-1])
    # A renamed file is asked for under both its names, or it would seem new.
    files = [[next(fields) for _ in range(2 if status.startswith(b"R") else 1)] for status in fields]
    wanted = [os.fsdecode(name) for names in files if any(decode(each) in paths for each in names) for name in names]
    return Diff(decode(repository.objects.run(*compare, "-p", "-U3", "--", *wanted).checked().output) if wanted else "")


class Diff:
    """A pull request's diff, as far as comments must be placed in it."""

    def __init__(self, unified: str) -> None:
        self._hunks = list(_hunks(unified))

    def _find(self, place: Place) -> tuple[Hunk, Line] | None:
        in_head = place.side == "head"
        for hunk in self._hunks:
            if place.path == (hunk.new_path if in_head else hunk.old_path):
                for line in hunk.lines:
                    if place.line == (line.new if in_head else line.old):
                        return hunk, line
        return None

    def anchor(self, place: Place) -> Anchor | None:
        found = self._find(place)
        return found and Anchor(found[0].old_path, found[0].new_path, found[1].old, found[1].new)

    def suggestion(self, finding: Finding) -> Suggestion | None:
        """The whole cure as one replacement of head lines around the finding, if all of it is in the finding's hunk."""
        found = self._find(finding.place)
        if not found or not finding.edits:
            return None
        hunk, cause = found
        head = {line.new: line for line in hunk.lines if line.new}
        if not head or any(edit.path != hunk.new_path for edit in finding.edits):
            return None
        if any(edit.line < min(head) or edit.line + edit.count > max(head) + 1 for edit in finding.edits):
            return None
        # A deleted line takes no suggestion, so the comment goes to the head line where the cure begins.
        at = cause.new or min(max(head), *(edit.line for edit in finding.edits))
        first = min(at, *(edit.line for edit in finding.edits))
        last = max(at, *(edit.line + edit.count - 1 for edit in finding.edits))
        if last - first >= MAX_SUGGESTION_SPAN:
            return None
        before = tuple(head[number].text for number in range(first, last + 1))
        if any(map(_UNDECODED.search, before)):
            return None
        anchor = Anchor(hunk.old_path, hunk.new_path, head[at].old, at, above=at - first, below=last - at)
        return Suggestion(anchor, before, tuple(edited(before, finding.edits, first)))


def _hunks(unified: str) -> Iterator[Hunk]:
    # Only "\n" ends a line for git. Hunks are read by their counts, since a changed line can look like a header.
    rows = iter(unified.split("\n"))
    old_path = new_path = ""
    for row in rows:
        if row.startswith("--- "):
            old_path = _path(row[4:])
        elif row.startswith("+++ "):
            new_path = _path(row[4:])
        elif header := _HUNK.match(row):
            old, old_count, new, new_count = (int(number or 1) for number in header.groups())
            old_end, new_end = old + old_count, new + new_count
            hunk = Hunk(old_path or new_path, new_path or old_path)
            while old < old_end or new < new_end:
                row = next(rows)
                if not row.startswith("\\"):
                    in_old, in_new = not row.startswith("+"), not row.startswith("-")
                    text = row[1:].removesuffix("\r")
                    hunk.lines.append(Line(old if in_old else None, new if in_new else None, text, text != row[1:]))
                    old, new = old + in_old, new + in_new
            yield hunk


def _path(written: str) -> str:
    """The path is empty for the side on which the file does not exist."""
    name = written.removesuffix("\t")
    if name.startswith('"'):
        name = decode(name[1:-1].encode().decode("unicode_escape").encode("latin-1"))
    return "" if name == "/dev/null" else name[2:]
