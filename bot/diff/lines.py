"""Which lines of a file two trees share."""

from __future__ import annotations

import codecs
from bisect import bisect_right
from functools import cached_property
from itertools import takewhile
from operator import eq

from bot.sources.trees.tree import Tree, text_of


class FileDiff:
    """Two versions of a file, and the lines that they share."""

    def __init__(self, old: list[bytes], new: list[bytes]) -> None:
        self.old, self.new = old, new

    @cached_property
    def new_by_old(self) -> dict[int, int]:
        """Line numbers of the lines that are kept."""
        start = _common_length(self.old, self.new)
        end = _common_length(self.old[start:][::-1], self.new[start:][::-1])
        old, new = self.old[start : len(self.old) - end], self.new[start : len(self.new) - end]
        between = [(start + a, start + b, size) for a, b, size in _shared_runs(old, new)]
        runs = [(0, 0, start), *between, (len(self.old) - end, len(self.new) - end, end)]
        return {a + step: b + step for a, b, size in runs for step in range(1, size + 1)}

    @cached_property
    def new_text(self) -> list[str]:
        return [line.decode(errors="replace") for line in self.new]

    @cached_property
    def _kept_new(self) -> frozenset[int]:
        return frozenset(self.new_by_old.values())

    @cached_property
    def _kept_old(self) -> list[int]:
        return list(self.new_by_old)

    def first_added(self, line: int, end_line: int) -> int | None:
        return next((n for n in range(line, min(end_line, len(self.new)) + 1) if n not in self._kept_new), None)

    def first_deleted(self, line: int, end_line: int) -> int | None:
        return next((n for n in range(line, min(end_line, len(self.old)) + 1) if n not in self.new_by_old), None)

    def nearest_new(self, old_line: int) -> int:
        """Where a line stands now, or would."""
        kept_above = bisect_right(self._kept_old, old_line)
        above = self._kept_old[kept_above - 1] if kept_above else 0
        return max(1, min(self.new_by_old.get(above, 0) + old_line - above, len(self.new)))


def _common_length(old: list[bytes], new: list[bytes]) -> int:
    return sum(takewhile(bool, map(eq, old, new)))


def _shared_runs(old: list[bytes], new: list[bytes]) -> list[tuple[int, int, int]]:
    """Where each run of shared lines starts on either side, and its length."""
    if set(old).isdisjoint(new):
        return []
    # Imported late, as an edit in one place needs no alignment.
    from rapidfuzz.distance import Levenshtein

    numbers: dict[bytes, int] = {}
    sides = [[numbers.setdefault(line, len(numbers)) for line in side] for side in (old, new)]
    runs = Levenshtein.editops(sides[0], sides[1], score_hint=32).as_matching_blocks()
    return [(run.a, run.b, run.size) for run in runs]


class TreeDiff:
    def __init__(self, old: Tree, new: Tree) -> None:
        self.old, self.new = old, new
        self._files: dict[tuple[str, str], FileDiff] = {}

    def file(self, old_path: str, new_path: str | None = None) -> FileDiff:
        paths = old_path, new_path or old_path
        if paths not in self._files:
            self._files[paths] = FileDiff(lines_of(self.old, paths[0]), lines_of(self.new, paths[1]))
        return self._files[paths]


def lines_of(tree: Tree, path: str) -> list[bytes]:
    """The file's lines, without line ends or a byte order mark."""
    data = text_of(tree, path).removeprefix(codecs.BOM_UTF8)
    return [line.removesuffix(b"\r") for line in data.removesuffix(b"\n").split(b"\n")] if data else []
