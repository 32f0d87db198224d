"""A provider's schema as a tree, and the values that Terraform would send it for a configuration."""

import json
from dataclasses import dataclass, field

import msgpack

UNKNOWN = msgpack.ExtType(0, b"\0")
# WAF rules and QuickSight dashboards nest into hundreds of thousands of fields, so their deep blocks are left closed.
MOST_FIELDS = 1500
# The plugin framework takes far longer than the older SDK to plan deep blocks.
MOST_SLOW_FIELDS = 60
# With more fields than this, each plan takes about a second, so only the needful ones are made.
VAST = 10_000
_NESTINGS = {1: "object", 2: "list", 3: "set", 4: "map", 5: "group"}


@dataclass(eq=False)
class Shape:
    """An attribute, or a block. An attribute that holds objects has both a `nesting` and `is_attribute`."""

    path: tuple[str, ...]
    use: str = "optional"
    type: object = None
    nesting: str | None = None
    is_attribute: bool = True
    is_single: bool = False
    is_closed: bool = False
    is_vast: bool = False
    sensitive: bool = False
    write_only: bool = False
    least: int = 0
    children: dict[str, "Shape"] = field(default_factory=dict)

    @property
    def name(self):
        return self.path[-1]

    @property
    def dotted(self):
        return ".".join(self.path)

    @property
    def is_leaf(self):
        return not self.nesting or self.is_closed

    def walk(self):
        """What can be configured within it, parents first."""
        for child in self.children.values():
            if child.use != "output" and child.path not in (("id",), ("timeouts",)):
                yield child
                if not child.is_leaf:
                    yield from child.walk()

    def at(self, path):
        child = self.children.get(path[0])
        return child.at(path[1:]) if child and len(path) > 1 else child

    def wrapped(self, elements):
        if self.nesting == "map":
            return {f"key{index}": element for index, element in enumerate(elements)}
        if self.nesting in ("list", "set"):
            return list(elements)
        return elements[0] if elements else None

    def elements(self, value):
        if value is None or value == UNKNOWN:
            return []
        if self.nesting == "map":
            return list(value.values())
        return value if self.nesting in ("list", "set") else [value]

    def mapped(self, value, function):
        """Applies the function to each of the block's elements and its position."""
        if value is None or value == UNKNOWN:
            return value
        return self.wrapped([function(element, index) for index, element in enumerate(self.elements(value))])

    def complete(self, written):
        """The protocol wants every attribute to be present."""
        whole = {}
        for name, child in self.children.items():
            value = written.get(name)
            if child.nesting and value is not None:
                value = child.mapped(value, lambda element, _, child=child: child.complete(element))
            elif not child.is_attribute:
                value = child.complete({}) if child.nesting == "group" else child.wrapped([])
            whole[name] = value
        return whole

    def proposed(self, prior, config):
        """The configuration, with the prior values of the computed attributes that it leaves out."""
        whole = dict(config)
        for name, child in self.children.items():
            if config[name] is None and child.use in ("computed", "output"):
                whole[name] = prior.get(name)
            elif child.nesting and config[name] and (earlier := child.elements(prior.get(name))):
                whole[name] = child.mapped(
                    config[name], lambda element, index, c=child, e=earlier: c._proposed_element(e, element, index)
                )
        return whole

    def _proposed_element(self, earlier, element, index):
        if self.nesting != "set":
            return self.proposed(earlier[index] or {}, element) if index < len(earlier) else element
        return next((prior for prior in earlier if prior and self.proposed(prior, element) == prior), element)


def read_schema(schema, protocol, is_slow=lambda: False):
    """`is_slow` says whether the type is built on the plugin framework."""
    top = Shape((), nesting="object", is_attribute=False)
    _read_block(top, schema.message(2), protocol)
    depths = sorted(len(shape.path) for shape in top.walk())
    most = MOST_SLOW_FIELDS if len(depths) > MOST_SLOW_FIELDS and is_slow() else MOST_FIELDS
    if len(depths) > most:
        top.is_vast = len(depths) > VAST
        limit = 1 if top.is_vast else max(2, depths[most] - 1)
        for shape in top.walk():
            shape.is_closed = bool(shape.nesting) and len(shape.path) == limit
    return top


def _read_block(parent, block, protocol):
    _read_attributes(parent, block.messages(2), protocol)
    for nested in block.messages(3):
        nesting, least = _NESTINGS[nested.number(3)], nested.number(4)
        shape = Shape((*parent.path, nested.text(1)), "required" if least else "optional", None, nesting, False)
        shape.least, shape.is_single = least, nested.number(5) == 1 or nesting in ("object", "group")
        parent.children[shape.name] = shape
        _read_block(shape, nested.message(2), protocol)


def _read_attributes(parent, attributes, protocol):
    for attribute in attributes:
        required, optional, computed = map(attribute.number, (4, 5, 6))
        use = "required" if required else ("computed" if optional else "output") if computed else "optional"
        shape = Shape((*parent.path, attribute.text(1)), use, sensitive=bool(attribute.number(7)))
        shape.write_only = bool(attribute.number(10 if protocol == 5 else 11))
        parent.children[shape.name] = shape
        if attribute.data(2):
            _read_type(shape, json.loads(attribute.data(2)))
            continue
        nested = attribute.message(10)
        shape.nesting = _NESTINGS[nested.number(3)]
        shape.is_single = shape.nesting == "object"
        _read_attributes(shape, nested.messages(1), protocol)


def _read_type(shape, type):
    """Lists and sets of objects can be written as blocks, so they are treated as such."""
    shape.type = type
    if shape.use != "output" and type[0] in ("list", "set") and type[1][0] == "object":
        shape.nesting = type[0]
        for name, inner in type[1][1].items():
            shape.children[name] = Shape((*shape.path, name))
            _read_type(shape.children[name], inner)


def pack(value):
    return {1: msgpack.packb(value)}


def unpack(message):
    return msgpack.unpackb(message.data(1), ext_hook=lambda *_: UNKNOWN) if message.data(1) else None
