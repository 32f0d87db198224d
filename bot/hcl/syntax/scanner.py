"""Tells code from strings, heredocs and comments, and matches brackets. It knows no grammar beyond that."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from bot.hcl.syntax import HclSyntaxError
from bot.hcl.syntax.building import MAX_NESTING, too_deep
from bot.patterns import deferred

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_COMMENT = r"(?:#|//)[^\n]*+|/\*.*?\*/"
_CODE_TOKEN = deferred(rf"""{_COMMENT}|/\*|<<-?[^\W\d][\w-]*\r?\n|["()\[\]{{}}\n]""", re.DOTALL)
_FOR_KEYWORD = deferred(rf"(?:\s|{_COMMENT})*+for(?![\w-])", re.DOTALL)
_QUOTED_TOKEN = deferred(r"""\\[^\n]|\$\$\{|%%\{|[$%]\{|["\n]""")
_HEREDOC_TOKEN = deferred(r"\$\$\{|%%\{|[$%]\{|\n")


class SpanKind(Enum):
    COMMENT = auto()
    # A quoted string or a heredoc, with its delimiters.
    STRING = auto()
    # A line break inside brackets, where it ends nothing.
    SOFT_BREAK = auto()


class Span(NamedTuple):
    kind: SpanKind
    start: int
    end: int


class Scanner:
    def __init__(self, text: str, first_line: int = 1) -> None:
        self.text = text
        self.first_line = first_line
        # Also those inside interpolations.
        self.comments: list[Span] = []

    def error(self, reason: str, position: int) -> HclSyntaxError:
        return HclSyntaxError(reason, self.first_line + self.text.count("\n", 0, position))

    def spans(self) -> Iterator[Span]:
        """The outermost spans of a whole file, in order."""
        return self._code(0, 0)

    def check(self) -> None:
        """Reads the whole text, for its errors and its comments."""
        for _ in self.spans():
            pass

    def interpolation_end(self, start: int, depth: int = 0) -> int:
        """The position after the brace that closes the `${` or `%{` at `start`."""
        *_, closing = self._code(start + 2, depth + 1)
        return closing.end

    def _code(self, start: int, depth: int) -> Iterator[Span]:
        """Inside an interpolation (`depth` > 0), the last span is its closing brace."""
        if depth > MAX_NESTING:
            raise too_deep()
        text, position = self.text, start
        # Each open bracket, with whether line breaks mean nothing inside it.
        opened: list[tuple[int, bool]] = []
        while match := _CODE_TOKEN.search(text, position):
            token, (at, position) = match[0], match.span()
            if token == "\n":
                if opened and opened[-1][1]:
                    yield Span(SpanKind.SOFT_BREAK, at, position)
            elif token in _CLOSERS:
                opened.append((at, token != "{" or self._opens_for_object(at)))
            elif token in ")]}":
                if depth and not opened and token == "}":
                    yield Span(SpanKind.STRING, at, position)
                    return
                self._close(opened, at)
            elif token == '"' or token[0] == "<":
                position = self._quoted_end(at, depth) if token == '"' else self._heredoc_end(match, depth)
                yield Span(SpanKind.STRING, at, position)
            elif token == "/*":
                raise self.error("this comment is never closed with */", at)
            else:
                self.comments.append(Span(SpanKind.COMMENT, at, position))
                yield self.comments[-1]
        if opened:
            raise self.error(f"this {text[opened[-1][0]]} is never closed", opened[-1][0])
        if depth:
            raise self.error(f"this {text[start - 2 : start]} is never closed", start)

    def _opens_for_object(self, brace: int) -> bool:
        """A block's body may also start with `for`, as the name of an attribute or a block."""
        keyword = _FOR_KEYWORD.match(self.text, brace + 1)
        return keyword is not None and self.text[keyword.end() : keyword.end() + 200].lstrip()[:1] not in '={"'

    def _close(self, opened: list[tuple[int, bool]], at: int) -> None:
        if not opened:
            raise self.error(f"this {self.text[at]} closes nothing", at)
        start, _ = opened.pop()
        if _CLOSERS[self.text[start]] != self.text[at]:
            line = self.error("", at).line
            raise self.error(f"this {self.text[start]} is not closed before the {self.text[at]} on line {line}", start)

    def _quoted_end(self, start: int, depth: int) -> int:
        position = start + 1
        while (match := _QUOTED_TOKEN.search(self.text, position)) and match[0] != "\n":
            if match[0] == '"':
                return match.end()
            position = self.interpolation_end(match.start(), depth) if match[0] in ("${", "%{") else match.end()
        raise self.error("this string is not closed on its line", start)

    def _heredoc_end(self, opening: re.Match[str], depth: int) -> int:
        marker = opening[0].removeprefix("<<").removeprefix("-").rstrip()
        position = line_start = opening.end()
        while match := _HEREDOC_TOKEN.search(self.text, position):
            position = self.interpolation_end(match.start(), depth) if match[0] in ("${", "%{") else match.end()
            if match[0] == "\n":
                if self.text[line_start:position].strip() == marker:
                    return match.start()
                line_start = position
        raise self.error("this heredoc is never closed by a line with only its marker", opening.start())
