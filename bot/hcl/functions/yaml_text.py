"""`yamldecode` and `yamlencode`. PyYAML reads the syntax; the meaning of scalars, merges and tags is Terraform's."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any

from bot import bounded_yaml
from bot.hcl.functions.encoding import clean_text
from bot.hcl.functions.signature import Family, Undetermined, known, text
from bot.hcl.values import EvaluationError, LazyObject, SetValue, Value, to_text
from bot.hcl.values.budget import spend, spend_on_text
from bot.hcl.values.numbers import MAX_EXPONENT, parse_number
from bot.patterns import deferred

FUNCTIONS = Family()
define = FUNCTIONS.define

MAX_YAML_DEPTH = 200

_TAG_PREFIX = "tag:yaml.org,2002:"
_WORDS: dict[str, Value] = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"), False),
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
}
_DECIMAL = deferred(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_PREFIXED = deferred(rf"0o[0-7]{{1,{MAX_EXPONENT}}}|0x[0-9a-fA-F]{{1,{MAX_EXPONENT}}}")
_TIMESTAMP = deferred(
    r"(\d{4})-(\d\d?)-(\d\d?)(?:([Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,]\d+)?(Z|[-+]\d\d:\d\d)?)?", re.ASCII
)


@define("yamldecode", text, blames_call=True)
def yamldecode(source: str) -> Value:
    return _decoded(source)


# Each instance of a module decodes its data files again, in both commits.
@lru_cache(maxsize=256)
def _decoded(source: str) -> Value:
    import yaml

    try:
        return _Reader(
            bounded_yaml.events(source, MAX_YAML_DEPTH, "with its aliases expanded, a YAML document")
        ).document()
    except yaml.YAMLError:
        raise EvaluationError("the string is not valid YAML") from None


class _Reader:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = ((type(event).__name__.removesuffix("Event"), event) for event in events)
        self._anchors: dict[str, Value] = {}

    def document(self) -> Value:
        next(self._events)
        if next(self._events)[0] != "DocumentStart":
            raise EvaluationError("the YAML has no document")
        value = self._node(*next(self._events))
        next(self._events)
        if next(self._events)[0] != "StreamEnd":
            raise EvaluationError("the YAML has more than one document")
        return value

    def _node(self, kind: str, event: Any) -> Value:
        spend(1)
        if kind == "Alias":
            if event.anchor not in self._anchors:
                raise EvaluationError("a YAML alias refers to no finished anchor")
            return self._anchors[event.anchor]
        tag = (event.tag or "").removeprefix(_TAG_PREFIX)
        value = _scalar(tag, event.value, event.style) if kind == "Scalar" else self._collection(kind, tag)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _collection(self, kind: str, tag: str) -> Value:
        if tag not in ("", "seq" if kind == "SequenceStart" else "map"):
            raise EvaluationError("the YAML has an unsupported tag")
        items = []
        while not (entry := next(self._events))[0].endswith("End"):
            items.append(self._node(*entry))
        if kind == "SequenceStart":
            return tuple(items)
        table: dict[str, Value] = {}
        for key, value in zip(items[::2], items[1::2], strict=True):
            if key != "<<":
                table[to_text(key)] = value
            elif isinstance(value, dict):
                spend(len(value))
                table.update(value)  # Against the YAML specification, a merge overrides the keys before it.
            elif isinstance(value, tuple):
                raise Undetermined  # Only some releases merge a list of mappings.
            else:
                raise EvaluationError("only a mapping can be merged in YAML")
        return table


def _scalar(tag: str, spelling: str, style: str | None) -> Value:
    if tag not in ("", "str", "binary", "int", "float", "bool", "null", "timestamp"):
        raise EvaluationError("the YAML has an unsupported tag")
    if tag in ("str", "binary") or style in ("'", '"') or (style and not tag):
        return clean_text(spelling)
    if tag == "null":
        return None
    if spelling in _WORDS:
        return _WORDS[spelling]
    if _DECIMAL.fullmatch(spelling):
        return parse_number(spelling)
    if _PREFIXED.fullmatch(spelling):
        return int(spelling, 0)
    if spelling.lstrip("+-") in (".inf", ".Inf", ".INF"):
        raise Undetermined
    if timestamp := _timestamp(spelling):
        return timestamp
    if tag or spelling in (".nan", ".NaN", ".NAN"):
        raise EvaluationError("a YAML scalar is not valid for its type")
    return clean_text(spelling)


def _timestamp(spelling: str) -> str | None:
    if not (match := _TIMESTAMP.fullmatch(spelling)) or (match[4] in ("T", "t")) != bool(match[8]):
        return None
    year, month, day, hour, minute, second = (int(match[group] or 0) for group in (1, 2, 3, 5, 6, 7))
    try:
        moment = datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None
    return moment.isoformat() + (match[8] if match[8] and match[8][1:] not in ("", "00:00") else "Z")


@define("yamlencode", known, waits_for_parts=True)
def yamlencode(value: Value) -> Value:
    import yaml

    def events(node: Value) -> Iterator[Any]:
        spend(2)
        if isinstance(node, str):
            spend_on_text(len(node))
            yield yaml.ScalarEvent(None, None, (True, True), node, style="|" if "\n" in node else '"')
        elif isinstance(node, dict | LazyObject):
            yield yaml.MappingStartEvent(None, None, True)
            for key in sorted(node):
                yield from events(key)
                yield from events(node[key])
            yield yaml.MappingEndEvent()
        elif isinstance(node, tuple | SetValue):
            yield yaml.SequenceStartEvent(None, None, True)
            for item in node:
                yield from events(item)
            yield yaml.SequenceEndEvent()
        else:
            yield yaml.ScalarEvent(None, None, (True, True), "null" if node is None else to_text(node))

    is_bare = not isinstance(value, str | tuple | dict | SetValue | LazyObject)
    document = [yaml.DocumentStartEvent(), *events(value), yaml.DocumentEndEvent(explicit=is_bare)]
    stream = [yaml.StreamStartEvent(), *document, yaml.StreamEndEvent()]
    encoded = str(yaml.emit(stream, Dumper=yaml.CSafeDumper, allow_unicode=True))
    return encoded if is_bare else encoded.removesuffix("\n...\n") + "\n" * encoded.endswith("\n...\n")
