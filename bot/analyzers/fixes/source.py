"""A file's text, with the lines of its tokens."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from operator import attrgetter

from bot.analyzers.fixes.tokens import Entry, Token, TokenKind, entries_of, tokenize
from bot.hcl.syntax import HclSyntaxError
from bot.limits import LimitExceeded

_SOURCES_KEPT = 16


class Source:
    """Lines count from 1 and have no line ends. Offsets count in the lines joined by line feeds."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.lines = list(lines)
        self.text = "".join(f"{line}\n" for line in self.lines)
        self._starts = [0, *accumulate(len(line) + 1 for line in self.lines)]

    @cached_property
    def tokens(self) -> list[Token]:
        """There are none if the text is no HCL."""
        try:
            return list(tokenize(self.text))
        except (HclSyntaxError, LimitExceeded):
            return []

    def start_of(self, line: int) -> int:
        return self._starts[min(line - 1, len(self.lines))]

    def line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def indent_at(self, offset: int) -> str:
        line = self.lines[self.line_at(offset) - 1]
        return line[: len(line) - len(line.lstrip())]

    def tokens_in(self, line: int, end_line: int) -> list[Token]:
        first, last = (
            bisect_left(self.tokens, self.start_of(number), key=attrgetter("start")) for number in (line, end_line + 1)
        )
        return self.tokens[first:last]

    def tokens_over(self, start: int, end: int) -> list[Token]:
        """Those that share a character with the range."""
        first = bisect_right(self.tokens, start, key=attrgetter("end"))
        return self.tokens[first : bisect_left(self.tokens, end, key=attrgetter("start"))] if start < end else []

    @cached_property
    def _top_level_lines(self) -> list[int]:
        depths = accumulate(token.nesting for token in self.tokens)
        ends = (token.end for token, depth in zip(self.tokens, depths, strict=True) if not depth and _is_break(token))
        return sorted({1, *map(self.line_at, ends), len(self.lines) + 1})

    def around(self, line: int, count: int) -> range:
        """The lines of the top-level blocks that these lines are part of, which can be read without the rest."""
        starts = self._top_level_lines
        last = min(bisect_left(starts, line + count), len(starts) - 1)
        return range(starts[bisect_right(starts, line) - 1], starts[last])

    def entry_at(self, line: int, name: str = "") -> Entry | None:
        """The outermost entry that starts on the line, and has the name if one is given."""
        lines = self.around(line, 1)
        pending = entries_of(self.tokens_in(lines.start, lines.stop - 1))
        for entry in pending:
            first, last = self.line_at(entry.head[0].start), self.line_at(entry.value[-1].start)
            if first == line and name in ("", entry.name):
                return entry
            if first <= line <= last:
                pending += entry.entries
        return None


def _is_break(token: Token) -> bool:
    return token.kind is TokenKind.NEWLINE


def source_of(lines: Sequence[bytes]) -> Source:
    """Bytes that are not UTF-8, which a comment may hold, survive as surrogates."""
    return _source(tuple(lines))


@lru_cache(maxsize=_SOURCES_KEPT)
def _source(lines: tuple[bytes, ...]) -> Source:
    return Source(line.decode(errors="surrogateescape") for line in lines)
