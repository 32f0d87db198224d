"""Where in a pull request's diff a comment, and a suggestion, can stand."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from bot.analyzers.fixes.applying import edited
from bot.analyzers.fixes.source import source_of
from bot.analyzers.secrecy.masking import masked_lines
from bot.diff.lines import lines_of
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
        return Diff("", {})
    compare = ("-c", "core.quotePath=false", "--literal-pathspecs", "diff-tree", "-r", "-M", merge_base, head)
    fields = iter(repository.objects.run(*compare, "--name-status", "-z").checked().output.split(b"\0")[:-1])
    # A renamed file is asked for under both its names, or it would seem new.
    files = [[next(fields) for _ in range(2 if status.startswith(b"R") else 1)] for status in fields]
    wanted = [os.fsdecode(name) for names in files if any(decode(each) in paths for each in names) for name in names]
    unified = decode(repository.objects.run(*compare, "-p", "-U3", "--", *wanted).checked().output) if wanted else ""
    tree = repository.tree(head)
    return Diff(unified, {path: lines_of(tree, path) for path in map(decode, map(os.fsencode, wanted))})


class Diff:
    """A pull request's diff, as far as comments must be placed in it."""

    def __init__(self, unified: str, head_lines: Mapping[str, Sequence[bytes]]) -> None:
        self._head_lines = head_lines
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
        """The whole fix as one replacement of head lines around the finding, if it is sure and all in that hunk."""
        found = self._find(finding.place)
        if not found or not finding.edits or finding.has_masked_edits or finding.fix_is_guess:
            return None
        hunk, cause = found
        head = {line.new: line for line in hunk.lines if line.new}
        within = [
            edit
            for edit in finding.shown_edits
            if head and edit.path == hunk.new_path and min(head) <= edit.line <= max(head) + 1 - edit.count
        ]
        if not within or any(edit not in within and not edit.only_aligns for edit in finding.edits):
            return None
        start, end = min(edit.line for edit in within), max(edit.line + edit.count - 1 for edit in within)
        kept = set(head).difference(*(range(edit.line, edit.line + edit.count) for edit in within))
        # The comment leaves the finding's line if that is deleted, or if a line on the way there cannot be repeated.
        for at in (line for line in (cause.new, start, start - 1) if line and line in head):
            span = range(min(at, start), max(at, end) + 1)
            # Neither forge keeps a carriage return in a comment, so the file would be left with mixed line ends.
            is_crlf = any(head[number].ends_in_crlf for number in span)
            if len(span) > MAX_SUGGESTION_SPAN or is_crlf or not self._may_repeat(hunk, span, kept):
                continue
            before = tuple(head[number].text for number in span)
            if not any(map(_UNDECODED.search, before)):
                anchor = Anchor(hunk.old_path, hunk.new_path, head[at].old, at, at - span[0], span[-1] - at)
                return Suggestion(anchor, before, tuple(edited(before, within, span[0])))
        return None

    def _may_repeat(self, hunk: Hunk, span: range, kept: Collection[int]) -> bool:
        source = source_of(self._head_lines.get(hunk.new_path, ()))
        shown = masked_lines(hunk.new_path, source, span[0], len(span)) or []
        harmless = {number for number, text in zip(span, shown, strict=False) if text == source.lines[number - 1]}
        return all(number in harmless for number in span if number in kept)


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
