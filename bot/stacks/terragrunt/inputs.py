"""Inputs and their merging, where even the set of names may be unknown."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress

from msgspec import Struct, field

from bot.hcl import syntax
from bot.hcl.values import LazyObject, SetValue, Unknown, Value, terms
from bot.hcl.values.budget import spend
from bot.terraform.config.files import Site


class InputTable(Struct, frozen=True):
    values: dict[str, Value] = field(default_factory=dict)
    sites: dict[str, Site] = field(default_factory=dict)
    # What may set further names. It holds only the unknown parts, so that a change to a known input leaves it alone.
    open: Unknown | None = None

    def under(self, stronger: InputTable, deep: bool = False) -> InputTable:
        values = dict(self.values)
        spend(len(values) + len(stronger.values))
        if stronger.open:
            values = {name: Unknown("lookup", (stronger.open, name, value)) for name, value in values.items()}
        for name, value in stronger.values.items():
            values[name] = _deep_merge(values[name], value) if deep and name in values else value
        both = Unknown("merge", (self.open, stronger.open)) if self.open and stronger.open else None
        return InputTable(values, self.sites | stronger.sites, both or self.open or stronger.open)

    def as_value(self) -> Value:
        if not self.open:
            return self.values
        unknown, values = self.open, self.values
        return Unknown(
            "merge",
            (unknown, values),
            lambda name: values[name] if isinstance(name, str) and name in values else Unknown("get", (unknown, name)),
        )


def table_of(value: Value, site: Site, attribute: syntax.Attribute) -> InputTable:
    table = _split(value)
    lines: dict[str, Site] = {}
    with suppress(syntax.HclSyntaxError):
        lines = dict(_item_spots(attribute.expression, site))
    return InputTable(table.values, {name: lines.get(name, site) for name in table.values}, table.open)


def _split(value: Value) -> InputTable:
    if isinstance(value, dict | LazyObject):
        return InputTable(dict(value))
    if not isinstance(value, Unknown):
        return InputTable()
    if value.op == "merge":
        table = InputTable()
        for part in value.args:
            table = table.under(_split(part))
        return table
    if terms.is_choice(value):
        condition, chosen, other = value.args
        if isinstance(condition, Unknown) and isinstance(chosen, Mapping) and isinstance(other, Mapping):
            common = {name: terms.conditional(condition, chosen[name], other[name]) for name in chosen if name in other}
            rests = [{name: side[name] for name in side if name not in common} for side in (chosen, other)]
            return InputTable(common, open=Unknown("conditional", (condition, *rests)) if any(rests) else None)
    return InputTable(open=value)


def _item_spots(expression: syntax.Expression, whole: Site) -> Iterator[tuple[str, Site]]:
    """An item is taken to reach down to the next one."""
    if isinstance(expression, syntax.Call):
        for argument in expression.arguments:
            yield from _item_spots(argument, whole)
    elif isinstance(expression, syntax.ObjectOf):
        ends = [item.line - 1 for item in expression.items[1:]]
        for item, end in zip(expression.items, [*ends, whole.end_line - 1], strict=False):
            if isinstance(item.key, syntax.Literal):
                yield str(item.key.value), Site(whole.path, item.line, max(item.line, end))


def _deep_merge(weaker: Value, stronger: Value) -> Value:
    spend(1)
    if isinstance(weaker, dict | LazyObject) and isinstance(stronger, dict | LazyObject):
        spend(len(weaker) + len(stronger))
        both = {name: _deep_merge(weaker[name], stronger[name]) for name in stronger if name in weaker}
        return {**weaker, **stronger, **both}
    if isinstance(weaker, tuple | SetValue) and isinstance(stronger, tuple | SetValue):
        spend(len(weaker) + len(stronger))
        return (*weaker, *stronger)
    sides = (weaker, stronger)
    if Unknown in map(type, sides) and all(isinstance(side, Unknown | Mapping | tuple | SetValue) for side in sides):
        return Unknown("deep merge", sides)
    return stronger
