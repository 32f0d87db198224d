"""A provider's schema as a tree, and the values that Terraform would send it for a configuration."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias

import msgpack  # type: ignore[import-untyped]

from bot.prober.declared import Declared
from bot.prober.wire import Fields, Message

# An object as the protocol carries it: a configuration, a state or one of their blocks.
State: TypeAlias = dict[str, Any]

UNKNOWN = msgpack.ExtType(0, b"\0")
# WAF rules and QuickSight dashboards nest into hundreds of thousands of fields, so their deep blocks are left closed.
MOST_FIELDS = 1500
# The plugin framework takes far longer than the older SDK to plan deep blocks.
MOST_SLOW_FIELDS = 60
# With more fields than this, each plan takes about a second, so only the needful ones are made.
VAST = 10_000


@dataclass(eq=False)
class Shape:
    """An attribute, or a block. An attribute that holds objects has both a `nesting` and `is_attribute`."""

    path: tuple[str, ...]
    use: str = "optional"
    type: Any = None
    nesting: str | None = None
    is_attribute: bool = True
    is_single: bool = False
    is_closed: bool = False
    is_vast: bool = False
    sensitive: bool = False
    write_only: bool = False
    least: int = 0
    children: dict[str, Shape] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def dotted(self) -> str:
        return ".".join(self.path)

    @property
    def is_leaf(self) -> bool:
        return not self.nesting or self.is_closed

    def walk(self) -> Iterator[Shape]:
        """What can be configured within it, parents first."""
        for child in self.children.values():
            if child.use != "output" and child.path not in (("id",), ("timeouts",)):
                yield child
                if not child.is_leaf:
                    yield from child.walk()

    def at(self, path: Sequence[str]) -> Shape | None:
        child = self.children.get(path[0])
        return child.at(path[1:]) if child and len(path) > 1 else child

    def __getitem__(self, path: Sequence[str]) -> Shape:
        return self.children[path[0]][path[1:]] if path else self

    def wrapped(self, elements: Iterable[Any]) -> Any:
        if self.nesting == "map":
            return {f"key{index}": element for index, element in enumerate(elements)}
        if self.nesting in ("list", "set"):
            return list(elements)
        return next(iter(elements), None)

    def elements(self, value: Any) -> list[Any]:
        if value is None or value == UNKNOWN:
            return []
        if self.nesting == "map":
            return list(value.values())
        return value if self.nesting in ("list", "set") else [value]

    def mapped(self, value: Any, function: Callable[[Any, int], Any]) -> Any:
        """Applies the function to each of the block's elements and its position."""
        if value is None or value == UNKNOWN:
            return value
        return self.wrapped([function(element, index) for index, element in enumerate(self.elements(value))])

    def complete(self, written: State) -> State:
        """The protocol wants every attribute to be present."""
        whole = {}
        for name, child in self.children.items():
            value = written.get(name)
            if child.nesting and value is not None:
                value = child.wrapped(map(child.complete, child.elements(value))) if value != UNKNOWN else value
            elif not child.is_attribute:
                value = child.wrapped([])
            whole[name] = value
        return whole

    def proposed(self, prior: State, config: State) -> State:
        """The configuration, with the prior values of the computed attributes that it leaves out."""
        whole = dict(config)
        for name, child in self.children.items():
            if config[name] is None and child.use in ("computed", "output"):
                whole[name] = prior.get(name)
            elif child.nesting and config[name] and (earlier := child.elements(prior.get(name))):
                whole[name] = child.mapped(config[name], partial(child._proposed_element, earlier))
        return whole

    def _proposed_element(self, earlier: list[Any], element: State, index: int) -> State:
        if self.nesting != "set":
            return self.proposed(earlier[index] or {}, element) if index < len(earlier) else element
        return next((prior for prior in earlier if prior and self.proposed(prior, element) == prior), element)


def shape_of(declared: Declared, is_slow: Callable[[], bool] = lambda: False) -> Shape:
    """`is_slow` says whether the type is built on the plugin framework."""
    top = _shape((), declared)
    depths = sorted(len(shape.path) for shape in top.walk())
    most = MOST_SLOW_FIELDS if len(depths) > MOST_SLOW_FIELDS and is_slow() else MOST_FIELDS
    if len(depths) > most:
        top.is_vast = len(depths) > VAST
        limit = 1 if top.is_vast else max(2, depths[most] - 1)
        for shape in top.walk():
            shape.is_closed = bool(shape.nesting) and len(shape.path) == limit
    return top


def _shape(path: tuple[str, ...], declared: Declared) -> Shape:
    facts = declared.facts
    shape = Shape(path, facts.use, sensitive=facts.sensitive, write_only=facts.write_only, least=facts.least)
    shape.is_attribute = facts.form != "block"
    shape.is_single = facts.most == 1 or (facts.form, facts.type) == ("nested", "object")
    if facts.form == "argument":
        shape.type = _type_of(declared)
    # Lists and sets of objects can be written as blocks, so they are treated as such.
    if facts.form != "argument" or (facts.use != "output" and facts.type in ("list/object", "set/object")):
        shape.nesting = facts.type.partition("/")[0]
        shape.children = {name: _shape((*path, name), part) for name, part in declared.parts.items()}
    return shape


def _type_of(declared: Declared) -> Any:
    """As the protocol spells it."""
    *outer, name = declared.facts.type.split("/")
    found: Any = [name, {key: _type_of(part) for key, part in declared.parts.items()}] if name == "object" else name
    for name in reversed(outer):
        found = [name, found]
    return found


def pack(value: object) -> Fields:
    return {1: msgpack.packb(value)}


def unpack(message: Message) -> Any:
    return msgpack.unpackb(message.data(1), ext_hook=lambda *_: UNKNOWN) if message.data(1) else None
