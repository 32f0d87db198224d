"""From text to syntax. Every function here may raise HclSyntaxError or LimitExceeded.

Neither Python parser reads all valid HCL, and a false syntax error would block a merge. So tree-sitter-hcl reads
first, being many times faster, and python-hcl2 gets whatever it balks at. Text is invalid only if both refuse it.
"""

from __future__ import annotations

import codecs
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from bot.encryption import encrypting_tool
from bot.hcl.syntax import (
    BlockShape,
    Body,
    Expression,
    HclSyntaxError,
    json_syntax,
    sitter,
    sitter_expressions,
    templates,
)
from bot.hcl.syntax.building import within_nesting_limit
from bot.hcl.syntax.scanner import Scanner
from bot.limits import LimitExceeded

MAX_FILE_BYTES = 8 * 1024 * 1024


class Comment(NamedTuple):
    line: int
    # As written, with its `#`, `//` or `/* */`.
    text: str


def parse(data: bytes, store: sitter.Store | None = None) -> Body:
    text = _decode(data)
    with suppress(UnicodeEncodeError, HclSyntaxError):
        if (body := sitter.read(text.encode(), _read_expression, store)) is not None:
            return body
    return _read_slowly(text, 1)


def parse_json(data: bytes, shape: BlockShape) -> Body:
    """A `.tf.json` file. The names in `shape.blocks` are blocks, and all others are attributes."""
    return json_syntax.read(_decode_strictly(data), shape, _json_template, _json_expression)


def parse_json_values(data: bytes) -> Body:
    """A `.tfvars.json` file, whose strings are no templates."""
    return parse_json(data, BlockShape(literal_strings=True))


def parse_expression(text: str) -> Expression:
    _require_size(len(text))
    return _standalone_expression(text, 1)


def parse_template(text: str) -> Expression:
    _require_size(len(text))
    return within_nesting_limit(partial(templates.template, text, 1, _read_expression), len(text))


def comments(data: bytes) -> list[Comment]:
    """The comments, in order. What only looks like one, in a string or a heredoc, is left out."""
    text = _decode(data)
    scanner = Scanner(text)
    scanner.check()
    found, line, position = [], 1, 0
    for _, start, end in scanner.comments:
        line += text.count("\n", position, start)
        position = start
        found.append(Comment(line, text[start:end].rstrip().encode(errors="surrogateescape").decode(errors="replace")))
    return found


def warm_up() -> None:
    """Has python-hcl2 write its grammar cache, which a read-only installation cannot do later."""
    _read_slowly("", 1)


def _require_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise LimitExceeded(f"the file is larger than {MAX_FILE_BYTES // 2**20} MiB")


def _decode(data: bytes) -> str:
    """Terraform accepts any bytes in a comment, so those that are not UTF-8 are kept, as surrogates."""
    _require_size(len(data))
    if tool := encrypting_tool(data):
        raise HclSyntaxError(f"the file is encrypted with {tool}", 1)
    return data.removeprefix(codecs.BOM_UTF8).decode(errors="surrogateescape")


def _decode_strictly(data: bytes) -> str:
    _require_size(len(data))
    if data.startswith(codecs.BOM_UTF8):
        raise HclSyntaxError("a JSON file must not start with a byte order mark", 1)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise HclSyntaxError("the file is not UTF-8 text", data.count(b"\n", 0, error.start) + 1) from None


def _read_slowly(text: str, line: int) -> Body:
    from bot.hcl.syntax import fallback

    return fallback.read(text, _read_expression, line)


def _read_expression(text: str, line: int) -> Expression:
    """The brackets in `text` are known to match, so it cannot break out of those that the front ends put round it."""
    return sitter_expressions.read(text, line, _read_expression, _read_expression_slowly)


def _read_expression_slowly(text: str, line: int) -> Expression:
    return _read_slowly(f"a=({text}\n)", line).attributes["a"].expression


def _standalone_expression(text: str, line: int) -> Expression:
    Scanner(f"{text}\n", line).check()
    return _read_expression(text, line)


def _json_template(text: str, line: int) -> Expression:
    try:
        return templates.template(text, line, _read_expression)
    except HclSyntaxError as error:
        # An escaped line break in the string is no line of the file.
        raise HclSyntaxError(error.reason, line) from None


def _json_expression(text: str, line: int) -> Expression:
    """A string that is no expression stays a string, as objects mix both: `source` beside `configuration_aliases`."""
    try:
        return _standalone_expression(text, line)
    except HclSyntaxError:
        return _json_template(text, line)
