"""Changing a file by the ranges of its tokens, so that all else stays as it is, alignment aside."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from bot.analyzers.fixes.alignment import aligned
from bot.analyzers.fixes.source import Source, source_of
from bot.analyzers.fixes.tokens import Entry, Token, TokenKind, is_braced, tokenize
from bot.diff.change import Change
from bot.findings import Edit
from bot.terraform.config.files import Site

_INDENT = "  "


class _Splice(NamedTuple):
    start: int
    end: int
    text: str


def is_editable(site: Site) -> bool:
    return site.local and site.path.endswith((".tf", ".tofu", ".lock.hcl"))


class Editor:
    """Gathers changes to one file of the head. If one of them cannot be made, `edits` gives none.

    A block, an argument or an item of an object is known by the line that it starts on. Texts are HCL.
    """

    def __init__(self, change: Change, site: Site) -> None:
        self._path = site.path
        self._source = source_of(change.head_file(site.path).new if site.local else [])
        self._splices: set[_Splice] = set()
        self._failed = not site.local

    def value(self, line: int, name: str) -> str:
        """An argument's expression as it is written, or nothing if there is no such argument."""
        entry = self._source.entry_at(line, name)
        return self._source.text[entry.value[0].start : entry.value[-1].end] if entry else ""

    def set_value(self, line: int, name: str, text: str) -> Editor:
        if entry := self._entry(line, name):
            self._splices.add(_Splice(entry.value[0].start, entry.value[-1].end, text))
        return self

    def rename(self, line: int, name: str, new_name: str) -> Editor:
        if entry := self._entry(line, name):
            self._splices.add(_Splice(entry.head[0].start, entry.head[0].end, new_name))
        return self

    def remove(self, line: int, name: str) -> Editor:
        """A comment after the argument stays."""
        if entry := self._entry(line, name):
            source, start, end = self._source, entry.head[0].start, entry.value[-1].end
            next_line = source.start_of(source.line_at(end - 1) + 1)
            rest = source.text[end:next_line].lstrip(" \t").removeprefix(",").lstrip(" \t")
            is_alone = rest == "\n" and not source.text[source.start_of(line) : start].strip()
            span = (source.start_of(line), next_line) if is_alone else (start, next_line - len(rest))
            self._splices.add(_Splice(*span, ""))
        return self

    def add(self, line: int, name: str, text: str, *, to: str = "", after: str = "") -> Editor:
        """Adds an argument to the block or object (named `to`) on that line: after the argument `after`, or first."""
        entry = self._entry(line, to)
        if not entry or not is_braced(entry.value):
            self._failed = True
            return self
        source, opening, closing, inside = self._source, entry.value[0], entry.value[-1], entry.entries
        indent, new = source.indent_at(opening.start), f"{name} = {text}"
        above = next((each.value[-1] for each in inside if each.name == after), opening)
        if source.line_at(above.start) < source.line_at(closing.start):
            at = source.start_of(source.line_at(above.start) + 1)
            inner = source.indent_at(inside[0].head[0].start) if inside else indent + _INDENT
            self._splices.add(_Splice(at, at, f"{inner}{new}\n"))
        elif entry.is_block:
            # A block on one line may hold only one argument.
            held = source.text[opening.end : closing.start].strip()
            rows = filter(None, (new, held) if above is opening else (held, new))
            body = "".join(f"\n{indent}{_INDENT}{row}" for row in rows)
            self._splices.add(_Splice(opening.end, closing.start, f"{body}\n{indent}"))
        else:
            words = f", {new}" if above is not opening else f" {new}," if inside else f" {new} "
            self._splices.add(_Splice(above.end, above.end, words))
        return self

    def substitute(self, site: Site, old: str, new: str) -> Editor:
        """Replaces each `old` in the site's code, such as `aws_instance.a`. Comments and literal text are no code."""
        wanted = [token.text for token in tokenize(old)]
        tokens = [
            token for token in self._source.tokens_in(site.line, site.end_line) if token.kind is not TokenKind.NEWLINE
        ]
        found = [
            _Splice(token.start, tokens[position + len(wanted) - 1].end, new)
            for position, token in enumerate(tokens)
            if token.kind is not TokenKind.TEXT
            and [each.text for each in tokens[position : position + len(wanted)]] == wanted
            and not (position and tokens[position - 1].text == ".")
        ]
        self._splices.update(found)
        self._failed |= not found
        return self

    def replace_text(self, site: Site, pattern: re.Pattern[str], new: str) -> Editor:
        """For HCL that stands in a heredoc, as a wrapper generates it. The pattern must match just once."""
        source = self._source
        found = list(pattern.finditer(source.text, source.start_of(site.line), source.start_of(site.end_line + 1)))
        self._splices.update(_Splice(*match.span(), new) for match in found)
        self._failed |= len(found) != 1
        return self

    def edits(self) -> tuple[Edit, ...]:
        splices = sorted(self._splices)
        overlap = any(one.end > other.start for one, other in pairwise(splices))
        loses_comment = any(token.kind is TokenKind.COMMENT for each in splices for token in self._lost(each))
        if self._failed or overlap or loses_comment or not splices:
            return ()
        cures = [self._edit(group) for group in self._by_lines(splices)]
        return tuple(cures if self._path.endswith(".json") else _with_alignment(self._source, cures))

    def _entry(self, line: int, name: str) -> Entry | None:
        entry = self._source.entry_at(line, name)
        self._failed |= entry is None
        return entry

    def _lost(self, splice: _Splice) -> list[Token]:
        return [token for token in self._source.tokens_over(splice.start, splice.end) if token.text not in splice.text]

    def _by_lines(self, splices: Sequence[_Splice]) -> list[list[_Splice]]:
        groups: list[list[_Splice]] = []
        for splice in splices:
            if groups and self._source.line_at(groups[-1][-1].end) == self._source.line_at(splice.start):
                groups[-1].append(splice)
            else:
                groups.append([splice])
        return groups

    def _edit(self, splices: Sequence[_Splice]) -> Edit:
        source = self._source
        first, last = source.line_at(splices[0].start), source.line_at(splices[-1].end)
        text, position = "", source.start_of(first)
        for start, end, new in splices:
            text += source.text[position:start] + new
            position = end
        old, lines = source.lines[first - 1 : last], (text + source.text[position : source.start_of(last + 1)])
        new_lines = lines.split("\n")[:-1]
        while old and new_lines and old[-1] == new_lines[-1]:
            del old[-1], new_lines[-1]
        spliced = (token.text for splice in splices for token in source.tokens_over(splice.start, splice.end))
        return Edit(self._path, first, len(old), tuple(new_lines), removes=tuple(spliced))


def _with_alignment(source: Source, cures: Sequence[Edit]) -> Iterator[Edit]:
    """The lines that only move sideways are edits of their own, so that a report can leave them out."""
    window = source.around(cures[0].line, cures[-1].line + cures[-1].count - cures[0].line)
    # Each line of the result, with the cure that wrote it or else its old number.
    rows: list[tuple[Edit | int, str]] = []
    touched, line = set(), window.start
    for cure in cures:
        rows += ((number, source.lines[number - 1]) for number in range(line, cure.line))
        start = len(rows)
        rows += ((cure, text) for text in cure.lines)
        touched |= set(range(start + 1, len(rows) + 1)) or {start, start + 1}
        line = cure.line + cure.count
    rows += ((number, source.lines[number - 1]) for number in range(line, window.stop))
    result = list(zip(rows, aligned([text for _, text in rows], touched), strict=True))
    for cure in cures:
        lines = tuple(text for (origin, _), text in result if origin is cure)
        yield Edit(cure.path, cure.line, cure.count, lines, removes=cure.removes)
    for (origin, before), text in result:
        if isinstance(origin, int) and text != before:
            yield Edit(cures[0].path, origin, 1, (text,), only_aligns=True)
