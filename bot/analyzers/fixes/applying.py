"""Applying edits to lines and to files."""

from __future__ import annotations

import codecs
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import dropwhile
from typing import AnyStr

from bot.findings import Edit
from bot.sources.trees.tree import Tree


def joined(edits: Iterable[Edit]) -> tuple[Edit, ...]:
    """Insertions at one place become one edit. Findings keep theirs apart, so that one that two share is made once."""
    by_place: dict[tuple[str, int, int], list[str]] = {}
    for edit in dict.fromkeys(edits):
        lines = by_place.setdefault((edit.path, edit.line, edit.count), [])
        if not edit.count or not lines:
            lines += edit.lines
    return tuple(Edit(*place, tuple(lines)) for place, lines in sorted(by_place.items()))


def edited(
    lines: Sequence[AnyStr], edits: Iterable[Edit], encode: Callable[[str], AnyStr], first: int = 1
) -> Iterator[AnyStr]:
    """`lines` start at line `first` of their file. An edit that overlaps an earlier one is skipped."""
    done = 0
    for edit in joined(edits):
        if (start := edit.line - first) >= done:
            yield from lines[done:start]
            # The blank line that parts a new block from the one above is not needed at the top.
            yield from map(encode, edit.lines if edit.line > 1 else dropwhile(lambda line: not line, edit.lines))
            done = start + edit.count
    yield from lines[done:]


def apply_edits(tree: Tree, edits: Iterable[Edit]) -> dict[str, bytes]:
    by_path: dict[str, list[Edit]] = {}
    for edit in edits:
        by_path.setdefault(edit.path, []).append(edit)
    return {path: _rewritten(tree.read(path) if tree.entry(path) else b"", edits) for path, edits in by_path.items()}


def _rewritten(data: bytes, edits: Sequence[Edit]) -> bytes:
    """Keeps the file's byte order mark and line ends."""
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    lines = io.BytesIO(data.removeprefix(mark)).readlines()
    ending = b"\r\n" if lines and lines[0].endswith(b"\r\n") else b"\n"
    result = list(edited(lines, edits, lambda line: line.encode() + ending))
    ended = (line if line.endswith(b"\n") else line + ending for line in result[:-1])
    return mark + b"".join((*ended, *result[-1:]))
