"""The fast front end, on tree-sitter-hcl: blocks and attributes.

A parse tree takes many times the memory of its text, so only an outline of it is kept, and an attribute's
text is parsed again if its expression is wanted.
"""

from __future__ import annotations

import re
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Protocol, TypeAlias

from msgspec import msgpack
from tree_sitter import Node

from bot.caching import code_version
from bot.hcl.syntax import Attribute, Block, Body, Expression, sitter_expressions, templates
from bot.hcl.syntax.building import MAX_NESTING, ExpressionReader, add_attribute, too_deep
from bot.hcl.syntax.sitter_expressions import LANGUAGE, breaks_outside_brackets, parse_tree
from bot.patterns import deferred

_ATTRIBUTE_HEAD = deferred(rb"([^=/#]++)(?:\s|/\*.*?\*/)*+=[ \t]*", re.DOTALL)

# A shorter text is parsed about as fast as its outline is written to the disk.
_WORTH_STORING_BYTES = 1024

# The first and last row and the range of bytes; for a block, also its type and labels as written, and its items.
_Item: TypeAlias = tuple[int, int, int, int, "tuple[list[str], list[_Item]] | None"]


class _Refused(Exception):
    """The grammar ignores line breaks, which in HCL end each attribute and block, so it takes some invalid text."""


class Store(Protocol):
    """Keeps outlines from one run to the next. It may lose one, and never gives a damaged one."""

    def load(self, key: tuple[str, ...]) -> bytes | None: ...

    def store(self, key: tuple[str, ...], content: bytes) -> None: ...


def read(data: bytes, read_expression: ExpressionReader, store: Store | None = None) -> Body | None:
    """None if this front end refuses the text, which is valid UTF-8."""
    items = _stored_outline(data, store) if store and len(data) >= _WORTH_STORING_BYTES else _file_outline(data)
    return None if items is None else _body(data, items, read_expression)


def _stored_outline(data: bytes, store: Store) -> list[_Item] | None:
    key = "outline", _reader_version(), sha256(data).hexdigest()
    if (stored := store.load(key)) is not None:
        items: list[_Item] | None = msgpack.decode(stored)
        return items
    items = _file_outline(data)
    store.store(key, msgpack.encode(items))
    return items


@cache
def _reader_version() -> str:
    code = code_version(Path(__file__), Path(sitter_expressions.__file__))
    return f"{LANGUAGE.parse_state_count} {LANGUAGE.node_kind_count} {MAX_NESTING} {code}"


def _file_outline(data: bytes) -> list[_Item] | None:
    root = parse_tree(data)
    parts = {part.type: part for part in root.children}
    if root.has_error or "object" in parts:
        return None
    try:
        return _outline(data, parts["body"], -1, -1, 0) if "body" in parts else []
    except _Refused:
        return None


def _outline(data: bytes, body: Node, brace_row: int, closing_row: int, depth: int) -> list[_Item]:
    if depth > MAX_NESTING:
        raise too_deep()
    items: list[_Item] = []
    end_row = -1
    for item in body.children:
        kind = item.type
        if kind == "comment":
            continue
        row = item.start_point[0]
        if row == end_row or (kind == "block" and row == brace_row):
            raise _Refused
        end_row = item.end_point[0]
        if kind == "attribute" and row != end_row and breaks_outside_brackets(item):
            raise _Refused
        inside = _block_outline(data, item, row, end_row, depth) if kind == "block" else None
        items.append((row, end_row, item.start_byte, item.end_byte, inside))
    if items and end_row == closing_row and items[0][0] != brace_row:
        raise _Refused
    return items


def _block_outline(data: bytes, block: Node, row: int, end_row: int, depth: int) -> tuple[list[str], list[_Item]]:
    names, items = [], []
    for part in block.children:
        kind = part.type
        if kind in ("identifier", "string_lit"):
            names.append(data[part.start_byte : part.end_byte].decode().strip())
        elif kind == "body":
            items = _outline(data, part, row, end_row, depth + 1)
        elif kind == "block_start" and part.start_point[0] != row:
            raise _Refused
    return names, items


def _body(data: bytes, items: list[_Item], read_expression: ExpressionReader) -> Body:
    body = Body()
    for row, end_row, start, end, inside in items:
        if inside:
            (name, *written), inner = inside
            labels = tuple([templates.label(label, row + 1, read_expression) for label in written])
            body.blocks.append(Block(name, labels, row + 1, end_row + 1, partial(_body, data, inner, read_expression)))
        else:
            head = _ATTRIBUTE_HEAD.match(data, start)
            assert head
            value = partial(_value, data, head.end(), end, row + 1, read_expression)
            add_attribute(body, Attribute(head[1].decode().strip(), row + 1, end_row + 1, value))
    return body


def _value(data: bytes, start: int, end: int, line: int, read_expression: ExpressionReader) -> Expression:
    return read_expression(data[start:end].decode(), line)
