"""Reads the schema that a provider declares."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from hashlib import blake2b
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from bot.prober.wire import Message
from bot.providers.history import PROVIDER_BLOCK, Facts
from bot.providers.validation import Rules

_NESTINGS = {1: "object", 2: "list/object", 3: "set/object", 4: "map/object", 5: "object"}
# By the field of the schema's message.
_PREFIXES = {2: "", 3: "data.", 8: "ephemeral.", 11: "action."}


class Declared(Struct, eq=False):
    """A type or a part of one, in one release. Parts that are alike are one object, so none may be altered."""

    facts: Facts
    parts: Mapping[str, Declared] = {}
    rules: Rules | None = None


def schemas_in(answer: Message) -> dict[str, Message]:
    """The schema of each kind, from the provider's answer."""
    found = {PROVIDER_BLOCK: answer.message(1)}
    for field, prefix in _PREFIXES.items():
        for entry in answer.messages(field):
            found[prefix + entry.text(1)] = entry.message(2).message(1) if prefix == "action." else entry.message(2)
    return found


class SchemaReader:
    """Reads each distinct part once, however many types and releases have it."""

    def __init__(self, protocol: int) -> None:
        self._protocol = protocol
        self._seen: dict[tuple[object, bytes], tuple[str, Declared]] = {}

    def read(self, schema: Message) -> Declared:
        return self._once(self._block, schema.data(2))[1]

    def _once(self, read: Callable[[Message], tuple[str, Declared]], data: bytes) -> tuple[str, Declared]:
        key = read.__name__, blake2b(data, digest_size=16).digest()
        if key not in self._seen:
            self._seen[key] = read(Message(data))
        return self._seen[key]

    def _block(self, block: Message) -> tuple[str, Declared]:
        parts = dict(self._once(self._attribute, data) for data in block.repeated(2))
        parts |= dict(self._once(self._nested_block, data) for data in block.repeated(3))
        return "", Declared(Facts("object", form="block", deprecated=bool(block.number(6))), parts)

    def _nested_block(self, nested: Message) -> tuple[str, Declared]:
        _, body = self._once(self._block, nested.data(2))
        type, least = _NESTINGS[nested.number(3)], nested.number(4)
        most = 1 if type == "object" else nested.number(5)
        facts = replace(body.facts, type=type, use="required" if least else "optional", least=least, most=most)
        return nested.text(1), Declared(facts, body.parts)

    def _attribute(self, attribute: Message) -> tuple[str, Declared]:
        required, optional, computed = map(attribute.number, (4, 5, 6))
        facts = Facts(
            use="required" if required else ("computed" if optional else "output") if computed else "optional",
            sensitive=bool(attribute.number(7)),
            deprecated=bool(attribute.number(9)),
            write_only=bool(attribute.number(10 if self._protocol == 5 else 11)),
        )
        if attribute.data(2):
            return attribute.text(1), _typed(facts, json.loads(attribute.data(2)))
        nested = attribute.message(10)
        parts = dict(self._once(self._attribute, data) for data in nested.repeated(1))
        return attribute.text(1), Declared(replace(facts, type=_NESTINGS[nested.number(3)], form="nested"), parts)


def _typed(facts: Facts, type: Any) -> Declared:
    names = []
    while isinstance(type, list) and type[0] in ("list", "set", "map"):
        names.append(type[0])
        type = type[1]
    if isinstance(type, str) or type[0] != "object":
        return Declared(replace(facts, type="/".join([*names, type if isinstance(type, str) else "dynamic"])))
    use: Literal["output", "optional"] = "output" if facts.use == "output" else "optional"
    parts = {name: _typed(Facts(use=use), inner) for name, inner in type[1].items()}
    # An object type with a third member names the attributes that may be left out.
    form = "nested" if type[2:] else facts.form
    return Declared(replace(facts, type="/".join([*names, "object"]), form=form), parts)
