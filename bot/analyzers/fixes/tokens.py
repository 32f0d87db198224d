"""HCL text as tokens with exact ranges. The syntax nodes have only lines, and no comments."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from msgspec import Struct

from bot.hcl.syntax import scanner
from bot.patterns import deferred

_CODE = deferred(
    r"""(?P<NEWLINE>\n) | (?P<WORD>[^\W\d][\w-]*) | (?P<NUMBER>\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)
    | (?P<OPEN>[(\[{]) | (?P<CLOSE>[)\]}]) | (?P<OPERATOR>[=!<>]=|=>|::|\S)""",
    re.VERBOSE,
)
_INTERPOLATION = deferred(r"\$\$\{|%%\{|([$%]\{)")


class TokenKind(Enum):
    WORD = auto()
    NUMBER = auto()
    OPERATOR = auto()
    NEWLINE = auto()
    COMMENT = auto()
    # A quoted string without interpolation, with its quotes.
    STRING = auto()
    # What stands between the delimiters and the interpolations of a template or a heredoc.
    TEXT = auto()
    # A bracket, or a delimiter of a template, a heredoc or an interpolation.
    OPEN = auto()
    CLOSE = auto()


class Token(Struct, frozen=True):
    kind: TokenKind
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def nesting(self) -> int:
        return (self.kind is TokenKind.OPEN) - (self.kind is TokenKind.CLOSE)


class Entry(NamedTuple):
    """A block, an argument or an item of an object. Its tokens include no comment."""

    # The type and labels of a block, or the key of the others.
    head: Sequence[Token]
    # A block's body with its braces, or the expression.
    value: Sequence[Token]
    is_block: bool

    @property
    def name(self) -> str:
        return self.head[0].text.strip('"')

    @property
    def entries(self) -> list[Entry]:
        """What a block or a written-out object holds."""
        return entries_of(self.value[1:-1]) if is_braced(self.value) else []


def tokenize(text: str, offset: int = 0) -> Iterator[Token]:
    """Raises HclSyntaxError or LimitExceeded."""
    position = 0
    for kind, start, end in scanner.Scanner(text).spans():
        if kind is scanner.SpanKind.SOFT_BREAK:
            continue
        yield from _code(text, position, start, offset)
        if kind is scanner.SpanKind.COMMENT:
            yield Token(TokenKind.COMMENT, offset + start, text[start:end])
        else:
            yield from _string(text[start:end], offset + start)
        position = end
    yield from _code(text, position, len(text), offset)


def _code(text: str, start: int, end: int, offset: int) -> Iterator[Token]:
    for match in _CODE.finditer(text, start, end):
        yield Token(TokenKind[str(match.lastgroup)], offset + match.start(), match[0])


def _string(text: str, offset: int) -> Iterator[Token]:
    is_quoted = text.startswith('"')
    if is_quoted and not any(match[1] for match in _INTERPOLATION.finditer(text)):
        yield Token(TokenKind.STRING, offset, text)
        return
    start, end = (1, len(text) - 1) if is_quoted else (text.index("\n") + 1, text.rindex("\n") + 1)
    yield Token(TokenKind.OPEN, offset, text[:start])
    position = start
    while match := _INTERPOLATION.search(text, position, end):
        position = match.end()
        if match[1]:
            position = scanner.Scanner(text).interpolation_end(match.start())
            yield Token(TokenKind.TEXT, offset + start, text[start : match.start()])
            yield Token(TokenKind.OPEN, offset + match.start(), match[1])
            yield from tokenize(text[match.end() : position - 1], offset + match.end())
            yield Token(TokenKind.CLOSE, offset + position - 1, "}")
            start = position
    yield Token(TokenKind.TEXT, offset + start, text[start:end])
    yield Token(TokenKind.CLOSE, offset + end, text[end:])


def entries_of(tokens: Sequence[Token]) -> list[Entry]:
    """The entries of a body, or of what stands between the braces of an object."""
    statements: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        if not depth and (token.kind is TokenKind.NEWLINE or token.text == ","):
            statements.append([])
        elif token.kind is not TokenKind.COMMENT:
            statements[-1].append(token)
        depth += token.nesting
    return [entry for statement in statements if (entry := _entry(statement))]


def _entry(statement: Sequence[Token]) -> Entry | None:
    for position, token in enumerate(statement):
        if position == 1 and token.text in ("=", ":") and statement[2:]:
            return Entry(statement[:1], statement[2:], is_block=False)
        if position and token.text == "{":
            return Entry(statement[:position], statement[position:], is_block=True)
        if token.kind not in (TokenKind.WORD, TokenKind.STRING):
            break
    return None


def is_braced(tokens: Sequence[Token]) -> bool:
    """Whether the first token is a brace that the last one closes."""
    depth = 0
    for token in tokens:
        depth += token.nesting
        if not depth:
            return tokens[0].text == "{" and token is tokens[-1]
    return False
