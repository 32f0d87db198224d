"""The syntax nodes that every front end builds. Lines count from 1, and ranges include their last line."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from msgspec import Struct, field
from msgspec.structs import astuple

from bot.records import Identified


class HclSyntaxError(Exception):
    def __init__(self, reason: str, line: int) -> None:
        super().__init__(reason, line)
        self.reason = reason
        self.line = line

    def __str__(self) -> str:
        return f"line {self.line}: {self.reason}"


class Literal(Struct, frozen=True):
    """A constant, or a quoted string or heredoc without interpolation. A whole number is always an int."""

    value: bool | int | Decimal | str | None


class _Located(Identified, frozen=True):
    """A node whose last field is the line on which it starts. Where it stands is no part of what it says."""

    @property
    def identity(self) -> Hashable:
        return astuple(self)[:-1]

    def __repr__(self) -> str:
        return f"{type(self).__name__}{self.identity!r}"


class Variable(_Located, frozen=True):
    name: str
    line: int = 0


class GetAttr(Struct, frozen=True):
    target: Expression
    name: str


class Index(Struct, frozen=True):
    """`a[key]`, and the legacy `a.0`."""

    target: Expression
    key: Expression


class SplatItem(Struct, frozen=True):
    """The current element within `Splat.each`."""


class Splat(Struct, frozen=True):
    """`a[*].b` is Splat(a, GetAttr(SplatItem(), "b"))."""

    target: Expression
    each: Expression


class Call(_Located, frozen=True):
    name: str
    arguments: tuple[Expression, ...]
    expand_last: bool = False
    line: int = 0


class Unary(Struct, frozen=True):
    operator: str
    operand: Expression


class Binary(Struct, frozen=True):
    operator: str
    left: Expression
    right: Expression


class Conditional(Struct, frozen=True):
    condition: Expression
    if_true: Expression
    if_false: Expression


class Prefilled(NamedTuple):
    """A tuple or an object with its constant members in place. Large tables are mostly constants."""

    members: Any
    # The index or name of each other member, and its expression.
    computed: list[tuple[Any, Expression]]
    # How many syntax nodes it spares evaluating.
    size: int


class TupleOf(Struct, frozen=True, dict=True):
    items: tuple[Expression, ...]

    @cached_property
    def prefilled(self) -> Prefilled:
        members, computed, size = _prefilled(enumerate(self.items))
        return Prefilled(tuple(members.values()), computed, size)


class ObjectItem(_Located, frozen=True):
    """A bare name as a key is a Literal; `(name)` is a Variable; `aws.west` is a GetAttr."""

    key: Expression
    value: Expression
    line: int = 0


class ObjectOf(Struct, frozen=True, dict=True):
    items: tuple[ObjectItem, ...]

    @cached_property
    def prefilled(self) -> Prefilled | None:
        """None unless its keys are distinct names."""
        named = {item.key.value: item.value for item in self.items if type(item.key) is Literal}
        is_plain = len(named) == len(self.items) and all(type(name) is str for name in named)
        return _prefilled(named.items()) if is_plain else None


def _prefilled(members: Iterable[tuple[object, Expression]]) -> Prefilled:
    values: dict[object, object] = {}
    computed, size = [], 0
    for key, member in members:
        if type(member) is Literal:
            values[key], size = member.value, size + 1
        elif isinstance(member, TupleOf | ObjectOf) and (inner := member.prefilled) and not inner.computed:
            values[key], size = inner.members, size + 1 + inner.size
        else:
            values[key] = None
            computed.append((key, member))
    return Prefilled(values, computed, size)


class For(Struct, frozen=True):
    """Builds an object if `key` is set, else a tuple."""

    key_name: str | None
    value_name: str
    collection: Expression
    key: Expression | None
    value: Expression
    condition: Expression | None = None
    grouped: bool = False


class Template(Struct, frozen=True):
    """Parts joined as a string, with escapes, strip markers and heredoc indents already applied.

    A lone `"${x}"` is just x. `%{if}` is a Conditional between templates, and `%{for}` is a TemplateJoin.
    """

    parts: tuple[Expression, ...]


class TemplateJoin(Struct, frozen=True):
    loop: For


Expression: TypeAlias = (
    Literal
    | Variable
    | GetAttr
    | Index
    | SplatItem
    | Splat
    | Call
    | Unary
    | Binary
    | Conditional
    | TupleOf
    | ObjectOf
    | For
    | Template
    | TemplateJoin
)


class Attribute:
    """`name = expression`. The expression is built on first use, as most are never looked at."""

    def __init__(
        self,
        name: str,
        line: int,
        end_line: int,
        build: Callable[[], Expression],
        build_static: Callable[[], Expression] | None = None,
    ) -> None:
        self.name = name
        self.line = line
        self.end_line = end_line
        self._build = build
        self._build_static = build_static

    @cached_property
    def expression(self) -> Expression:
        """May raise HclSyntaxError or LimitExceeded."""
        return self._build()

    @cached_property
    def static_expression(self) -> Expression:
        """For references and types, which JSON syntax writes inside strings: there `"a.b"` means `a.b`."""
        return self._build_static() if self._build_static else self.expression


class Body(Struct, dict=True):
    attributes: dict[str, Attribute] = field(default_factory=dict)
    blocks: list[Block] = field(default_factory=list)
    # Later definitions of a name in `attributes`, which HCL forbids.
    duplicates: list[Attribute] = field(default_factory=list)

    def attributes_in(self, block_type: str) -> dict[str, Attribute]:
        """Those of all its blocks of one type."""
        blocks = (block for block in self.blocks if block.type == block_type)
        return {name: attribute for block in blocks for name, attribute in block.body.attributes.items()}


class Block:
    """`type "label" { ... }`. The body is built on first use."""

    def __init__(self, type: str, labels: tuple[str, ...], line: int, end_line: int, build: Callable[[], Body]) -> None:
        self.type = type
        self.labels = labels
        self.line = line
        self.end_line = end_line
        self._build = build

    @cached_property
    def body(self) -> Body:
        return self._build()


class BlockShape(Struct, frozen=True):
    """JSON syntax cannot tell a block from an object, so its reader is told which names are blocks."""

    labels: int = 0
    blocks: Mapping[str, BlockShape] = field(default_factory=dict)
    # Whether the strings of its own attributes are plain text, and no templates.
    literal_strings: bool = False
