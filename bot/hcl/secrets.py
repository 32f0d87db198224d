"""Sensitive strings are held as unknowns, so that nothing computed from one can ever be printed."""

from __future__ import annotations

from collections.abc import Callable

from bot.hcl.budget import spend
from bot.hcl.values import LazyObject, SetValue, Unknown, Value

_SENSITIVE = "sensitive"


def conceal(value: Value) -> Value:
    """Equal secrets stay equal. The shape stays known, and so does whether a string is empty."""
    return _map_leaves(value, lambda leaf: Unknown(_SENSITIVE, (leaf,)) if leaf and isinstance(leaf, str) else leaf)


def reveal(value: Value) -> Value:
    return _map_leaves(
        value, lambda leaf: leaf.args[0] if isinstance(leaf, Unknown) and leaf.op == _SENSITIVE else leaf
    )


def _map_leaves(value: Value, change: Callable[[Value], Value]) -> Value:
    spend(1)
    if isinstance(value, LazyObject):
        return LazyObject(value.keys(), lambda key: _map_leaves(value[key], change))
    if isinstance(value, dict):
        return type(value)({key: _map_leaves(member, change) for key, member in value.items()})
    if isinstance(value, tuple | SetValue):
        return type(value)(_map_leaves(member, change) for member in value)
    if isinstance(value, Unknown) and value.op == "conditional":
        condition, *branches = value.args
        return Unknown(value.op, (condition, *(_map_leaves(branch, change) for branch in branches)), value.element)
    return change(value)
