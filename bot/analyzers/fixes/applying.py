"""Applying edits to lines and to files."""

from __future__ import annotations

import codecs
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile
from operator import attrgetter

from msgspec.structs import replace

from bot.findings import Edit
from bot.sources.trees.tree import Tree


def joined(edits: Iterable[Edit]) -> tuple[Edit, ...]:
    """Insertions at one place become one edit. Findings keep theirs apart, so that one that two share is made once.

    Of edits that overlap, the first is kept, and one that only aligns gives way.
    """
    by_place: dict[tuple[str, int, int], Edit] = {}
    taken: set[tuple[str, int]] = set()
    for edit in sorted(dict.fromkeys(edits), key=attrgetter("only_aligns")):
        place = edit.path, edit.line, edit.count
        lines = {(edit.path, line) for line in range(edit.line, edit.line + edit.count)}
        if not edit.count and (earlier := by_place.get(place)):
            masked = (earlier.masked or edit.masked) and earlier.shown + edit.shown
            by_place[place] = replace(earlier, lines=earlier.lines + edit.lines, masked=masked)
        elif taken.isdisjoint(lines):
            by_place[place] = edit
            taken |= lines
    return tuple(by_place[place] for place in sorted(by_place))


def edited(lines: Sequence[str], edits: Iterable[Edit], first: int = 1) -> list[str]:
    """`lines` start at line `first` of their file."""
    return [lines[index] if text is None else text for index, text in _result(len(lines), edits, first)]


def _result(length: int, edits: Iterable[Edit], first: int) -> Iterator[tuple[int, str | None]]:
    """For each line of the result: the old line that it is or stands beside, and its text if that is new."""
    done = 0
    for edit in joined(edits):
        if (start := edit.line - first) >= done:
            yield from ((index, None) for index in range(done, min(start, length)))
            # The blank line that parts a new block from the one above is not needed at the top.
            texts = edit.lines if edit.line > 1 else dropwhile(lambda line: not line, edit.lines)
            yield from ((start + min(step, max(edit.count - 1, 0)), text) for step, text in enumerate(texts))
            done = start + edit.count
    yield from ((index, None) for index in range(done, length))


def apply_edits(tree: Tree, edits: Iterable[Edit]) -> dict[str, bytes]:
    by_path: dict[str, list[Edit]] = {}
    for edit in edits:
        by_path.setdefault(edit.path, []).append(edit)
    return {path: _rewritten(tree.read(path) if tree.entry(path) else b"", edits) for path, edits in by_path.items()}


def _rewritten(data: bytes, edits: Sequence[Edit]) -> bytes:
    """Keeps the byte order mark and each line's own end. A new line ends as the one that it stands beside."""
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    lines = io.BytesIO(data.removeprefix(mark)).readlines()
    ends = [b"\r\n" if line.endswith(b"\r\n") else b"\n" for line in lines if line.endswith(b"\n")] or [b"\n"]
    result, is_open = [], False
    for index, text in _result(len(lines), edits, 1):
        end = ends[min(index, len(ends) - 1)]
        content = lines[index].removesuffix(end) if text is None else text.encode(errors="surrogateescape")
        result += [content, end]
        is_open = index < len(lines) and not lines[index].endswith(b"\n")
    return mark + b"".join(result[:-1] if is_open else result)
