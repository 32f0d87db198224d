"""The inside of strings, heredocs and template files.

Neither parser gives it faithfully (one drops edge spaces and sees comments in text, the other leaves heredocs
opaque), so both front ends hand the source of a string to this module, which hands back each interpolation.
"""

from __future__ import annotations

import re
import sys
import unicodedata
from collections.abc import Iterator
from typing import TypeAlias

from msgspec import Struct

from bot.hcl.syntax import Conditional, Expression, For, HclSyntaxError, Literal, Template, TemplateJoin
from bot.hcl.syntax.building import DOTTED_NAME, ExpressionReader, dotted_name
from bot.hcl.syntax.scanner import Scanner
from bot.patterns import deferred

_OPENING = deferred(r"\$\$\{|%%\{|[$%]\{")
_ESCAPE = deferred(r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.?)", re.DOTALL)
_SIMPLE_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}
_LINE = deferred(r"[^\n]*\n|[^\n]+")
# Most interpolations are a dotted name, which needs no parser.
_DOTTED_NAME = deferred(rf"\$\{{({DOTTED_NAME})\}}")
_GAP = r"(?:\s|(?:#|//)[^\n]*|/\*.*?\*/)*+"
_DIRECTIVE = deferred(
    rf"{_GAP}(?:(?P<end>else|endif|endfor){_GAP}\Z|if(?![\w-])"
    rf"|for(?![\w-]){_GAP}(?:(?P<key>[\w-]++){_GAP},{_GAP})?(?P<value>[\w-]++){_GAP}in(?![\w-]))",
    re.DOTALL,
)
_EMPTY = Literal("")


class _Tag(Struct):
    """An interpolation (`keyword` is empty) or a directive."""

    keyword: str
    line: int
    expression: Expression = _EMPTY
    key_name: str | None = None
    value_name: str = ""
    strips_before: bool = False
    strips_after: bool = False


# Text comes line by line, because a strip marker reaches no further than one line.
_Token: TypeAlias = str | _Tag


def string(source: str, line: int, read: ExpressionReader) -> Expression:
    """A quoted string or a heredoc, given with its delimiters."""
    if source[0] == '"':
        if "{" not in source and "\\" not in source and "\n" not in source:
            return _text(source[1:-1])
        return _assemble(_tokens(source[1:-1], line, read, quoted=True))
    tokens = _tokens(source[source.index("\n") + 1 : source.rindex("\n") + 1], line + 1, read, quoted=False)
    if source.startswith("<<-"):
        _dedent(tokens)
    return _assemble(tokens)


def template(text: str, line: int, read: ExpressionReader) -> Expression:
    """A template with no delimiters, in which a backslash is plain text."""
    return _assemble(_tokens(text, line, read, quoted=False))


def label(source: str, line: int, read: ExpressionReader) -> str:
    if source[0] != '"':
        return source
    if "{" not in source and "\\" not in source:
        return source[1:-1]
    tokens = _tokens(source[1:-1], line, read, quoted=True)
    if any(isinstance(token, _Tag) for token in tokens):
        raise HclSyntaxError("a block label cannot hold an interpolation", line)
    return "".join(map(str, tokens))


def _text(value: str) -> Literal:
    return Literal(value if value.isascii() else unicodedata.normalize("NFC", value))


def _tokens(text: str, line: int, read: ExpressionReader, *, quoted: bool) -> list[_Token]:
    tokens: list[_Token] = []
    scanner = Scanner(text, line)
    position = 0

    def add_text(raw: str) -> None:
        raw = raw.replace("$${", "${").replace("%%{", "%{")
        if not quoted:
            tokens.extend(_LINE.findall(raw))
        elif "\n" in raw:
            raise HclSyntaxError("this string is not closed on its line", line)
        elif raw:
            tokens.append(_ESCAPE.sub(lambda match: _unescape(match[1], line), raw))

    search_from = 0
    while match := _OPENING.search(text, search_from):
        start, search_from = match.span()
        if len(match[0]) == 3:
            continue
        add_text(text[position:start])
        line += text.count("\n", position, start)
        if dotted := _DOTTED_NAME.match(text, start):
            tokens.append(_Tag("", line, dotted_name(dotted[1], line)))
            position = search_from = dotted.end()
        else:
            position = search_from = scanner.interpolation_end(start)
            tokens.append(_tag(text[start:position], line, read))
            line += text.count("\n", start, position)
    add_text(text[position:])
    _strip(tokens)
    return tokens


def _unescape(escape: str, line: int) -> str:
    if escape in _SIMPLE_ESCAPES:
        return _SIMPLE_ESCAPES[escape]
    if len(escape) > 1 and (point := int(escape[1:], 16)) <= sys.maxunicode and not 0xD800 <= point <= 0xDFFF:
        return chr(point)
    raise HclSyntaxError("this is not an escape sequence; a backslash is written \\\\", line)


def _tag(source: str, line: int, read: ExpressionReader) -> _Tag:
    inner = source[2:-1]
    tag = _Tag("", line, strips_before=inner.startswith("~"), strips_after=inner.endswith("~"))
    inner = inner.removeprefix("~").removesuffix("~")
    if source[0] == "$":
        is_string = inner.startswith('"') and next(Scanner(inner, line).spans()).end == len(inner)
        tag.expression = string(inner, line, read) if is_string else read(inner, line)
    elif directive := _DIRECTIVE.match(inner):
        tag.keyword = directive["end"] or ("for" if directive["value"] else "if")
        tag.key_name, tag.value_name = directive["key"], directive["value"]
        if not directive["end"]:
            tag.expression = read(inner[directive.end() :], line + directive[0].count("\n"))
    else:
        raise HclSyntaxError("%{ must start if, else, endif, for or endfor; as text it is written %%{", line)
    return tag


def _strip(tokens: list[_Token]) -> None:
    for position, tag in enumerate(tokens):
        if isinstance(tag, _Tag):
            if tag.strips_before and position and isinstance(before := tokens[position - 1], str):
                tokens[position - 1] = before.rstrip()
            if tag.strips_after and position + 1 < len(tokens) and isinstance(after := tokens[position + 1], str):
                tokens[position + 1] = after.lstrip()


def _dedent(tokens: list[_Token]) -> None:
    """Removes the indent that all lines share. Blank lines neither count nor change."""
    indented: dict[int, str] = {}
    starts_line = True
    for position, token in enumerate(tokens):
        if isinstance(token, _Tag):
            if starts_line:
                return
            continue
        if starts_line and (token.strip() or not token.endswith("\n")):
            indented[position] = token
        starts_line = token.endswith("\n")
    indent = min((len(text) - len(text.lstrip()) for text in indented.values()), default=0)
    for position, text in indented.items():
        tokens[position] = text[indent:]


def _assemble(tokens: list[_Token]) -> Expression:
    if len(tokens) == 1 and isinstance(tokens[0], _Tag) and not tokens[0].keyword:
        return tokens[0].expression
    expression, stray = _sequence(iter(tokens))
    if stray:
        raise HclSyntaxError(f"this %{{{stray.keyword}}} belongs to no directive", stray.line)
    return expression


def _sequence(tokens: Iterator[_Token]) -> tuple[Expression, _Tag | None]:
    """Reads up to the end or to a closing directive, which it also returns."""
    parts: list[Expression] = []
    texts: list[str] = []
    closing = None
    for token in tokens:
        if isinstance(token, str):
            texts.append(token)
            continue
        if token.keyword in ("else", "endif", "endfor"):
            closing = token
            break
        if any(texts):
            parts.append(_text("".join(texts)))
        texts.clear()
        parts.append(_directive(token, tokens) if token.keyword else token.expression)
    rest = _text("".join(texts))
    if not parts:
        return rest, closing
    return Template((*parts, rest) if rest.value else tuple(parts)), closing


def _directive(opening: _Tag, tokens: Iterator[_Token]) -> Expression:
    body, closing = _sequence(tokens)
    otherwise: Expression = _EMPTY
    if opening.keyword == "if" and closing and closing.keyword == "else":
        otherwise, closing = _sequence(tokens)
    if closing is None or closing.keyword != f"end{opening.keyword}":
        raise HclSyntaxError(f"this %{{{opening.keyword}}} has no %{{end{opening.keyword}}}", opening.line)
    if opening.keyword == "if":
        return Conditional(opening.expression, body, otherwise)
    return TemplateJoin(For(opening.key_name, opening.value_name, opening.expression, None, body))
