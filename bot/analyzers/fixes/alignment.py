"""Lining up equals signs and trailing comments as `terraform fmt` does."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import groupby

from bot.analyzers.fixes.source import Source
from bot.analyzers.fixes.tokens import Token, TokenKind


def aligned(lines: Sequence[str], touched: Collection[int]) -> list[str]:
    """Only the runs of lines that hold a touched line change, and only in the blanks between two tokens."""
    return _lined_up(Source(_lined_up(Source(lines), touched, _equals_sign)), touched, _trailing_comment)


def _lined_up(source: Source, touched: Collection[int], mark_of: Callable[[list[Token]], Token | None]) -> list[str]:
    lines = list(source.lines)
    for _, run in groupby(map(mark_of, _rows(source.tokens)), bool):
        columns = {(line := source.line_at(mark.start)): mark.start - source.start_of(line) for mark in run if mark}
        if any(line in touched for line in columns):
            leads = {line: lines[line - 1][:column].rstrip(" \t") for line, column in columns.items()}
            width = max(map(len, leads.values()))
            for line, column in columns.items():
                lines[line - 1] = f"{leads[line]:<{width}} {lines[line - 1][column:]}"
    return lines


def _rows(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    """A template or a heredoc counts as part of the row that it starts on, and what it holds is left alone."""
    row: list[Token] = []
    opened: list[bool] = []
    for token in tokens:
        in_template = bool(opened and opened[-1])
        if token.kind is TokenKind.OPEN:
            opened.append(in_template or token.text[0] in '"<')
        elif token.kind is TokenKind.CLOSE:
            opened.pop()
        if in_template and opened and opened[-1]:
            continue
        if token.kind is TokenKind.NEWLINE:
            yield row
            row = []
        else:
            row.append(token)


def _equals_sign(row: list[Token]) -> Token | None:
    """A row whose value opens a bracket stands apart."""
    at = next((position for position, token in enumerate(row) if position and token.text == "="), None)
    if at is None or sum(token.nesting for token in row[at:]) != 0 or any("\n" in token.text for token in row[:at]):
        return None
    return row[at]


def _trailing_comment(row: list[Token]) -> Token | None:
    return row[-1] if len(row) > 1 and row[-1].kind is TokenKind.COMMENT else None
