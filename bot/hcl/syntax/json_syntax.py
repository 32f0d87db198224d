"""HCL's JSON syntax. The standard decoder checks the text, and a second pass adds the lines that it drops."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import NoReturn, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from bot.hcl.syntax import (
    Attribute,
    Block,
    BlockShape,
    Body,
    Expression,
    HclSyntaxError,
    Literal,
    ObjectItem,
    ObjectOf,
    TupleOf,
)
from bot.hcl.syntax.building import MAX_NESTING, add_attribute, name_or_keyword, number, too_deep, within_nesting_limit
from bot.patterns import deferred

_TOKEN = deferred(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}\n]|[^\s,:\[\]{}"]+')
_LONE_SURROGATE = deferred("[\ud800-\udfff]")
_COMMENT_KEY = "//"

# Gives a string, which stands on the given line, its meaning.
StringReader: TypeAlias = Callable[[str, int], Expression]


class _Value(Struct, frozen=True):
    # A scalar as it is written, or the opening bracket.
    token: str
    line: int
    end_line: int
    # In an object, keys and values in turn.
    items: list[_Value]

    @property
    def text(self) -> str:
        return _LONE_SURROGATE.sub("\ufffd", json.loads(self.token)) if "\\" in self.token else self.token[1:-1]

    def properties(self) -> Iterator[tuple[_Value, _Value]]:
        return zip(self.items[::2], self.items[1::2], strict=True)


def read(text: str, shape: BlockShape, read_string: StringReader, read_static_string: StringReader) -> Body:
    return _Builder(read_string, read_static_string, len(text)).body(_decode(text), shape)


def _decode(text: str) -> _Value:
    def refuse_constant(name: str) -> NoReturn:
        raise json.JSONDecodeError(f"{name} is no value", text, text.find(name))

    try:
        json.loads(text, parse_int=str, parse_constant=refuse_constant)
    except json.JSONDecodeError as error:
        raise HclSyntaxError(f"this is not valid JSON: {error.msg}", error.lineno) from None
    except RecursionError:
        raise too_deep() from None
    line = 1
    opened = [_Value("", line, line, [])]
    for token in _TOKEN.findall(text):
        if token == "\n":
            line += 1
        elif token in "[{":
            if len(opened) > MAX_NESTING:
                raise too_deep()
            opened.append(_Value(token, line, line, []))
        else:
            value = replace(opened.pop(), end_line=line) if token in "]}" else _Value(token, line, line, [])
            opened[-1].items.append(value)
    return opened[0].items[0]


def _objects(value: _Value, what: str) -> list[_Value]:
    """Where HCL expects an object, it also takes an array of objects, or null."""
    objects = value.items if value.token == "[" else [value]
    for item in objects:
        if item.token not in ("{", "null"):
            raise HclSyntaxError(f"{what} must be a JSON object or an array of objects", item.line)
    return [item for item in objects if item.token == "{"]


class _Builder:
    def __init__(self, read_string: StringReader, read_static_string: StringReader, size: int) -> None:
        self._read_string = read_string
        self._read_static_string = read_static_string
        self._size = size

    def body(self, value: _Value, shape: BlockShape) -> Body:
        """Nested blocks are built at once, so that a wrong shape is an error of the file."""
        body = Body()
        for source in _objects(value, "the top level"):
            for key, item in source.properties():
                name = key.text
                if name in shape.blocks:
                    body.blocks += self._blocks(name, (), key.line, item, shape.blocks[name])
                elif name != _COMMENT_KEY:
                    build = partial(self._value, item, _literal if shape.literal_strings else self._read_string)
                    build_static = partial(self._value, item, self._read_static_string)
                    add_attribute(body, Attribute(name, key.line, item.end_line, build, build_static))
        return body

    def _blocks(self, name: str, labels: tuple[str, ...], line: int, value: _Value, shape: BlockShape) -> list[Block]:
        blocks = []
        for source in _objects(value, f"a {name} block"):
            if len(labels) < shape.labels:
                for key, item in source.properties():
                    blocks += self._blocks(name, (*labels, key.text), key.line, item, shape)
            else:
                start = line if source is value else source.line
                blocks.append(_built_block(name, labels, start, source.end_line, self.body(source, shape)))
        return blocks

    def _value(self, value: _Value, read_string: StringReader) -> Expression:
        return within_nesting_limit(partial(_expression, value, read_string), self._size)


def _literal(text: str, line: int) -> Expression:
    return Literal(text)


def _built_block(name: str, labels: tuple[str, ...], line: int, end_line: int, body: Body) -> Block:
    return Block(name, labels, line, end_line, lambda: body)


def _expression(value: _Value, read_string: StringReader) -> Expression:
    if value.token == "[":
        return TupleOf(tuple([_expression(item, read_string) for item in value.items]))
    if value.token == "{":
        items = [
            ObjectItem(_expression(key, read_string), _expression(item, read_string), key.line)
            for key, item in value.properties()
        ]
        return ObjectOf(tuple(items))
    if value.token[0] == '"':
        return read_string(value.text, value.line)
    return (name_or_keyword if value.token.isalpha() else number)(value.token, value.line)
