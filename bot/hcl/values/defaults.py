"""Defaults that may fill in for a value which cannot be computed.

A conversion leaves an unknown as it is, so that it is the same value in any module. These show a default in the term
where it matters.
"""

from __future__ import annotations

from functools import partial

from bot.hcl.values import MARKED, LazyObject, Unknown, Value, fingerprint, terms
from bot.hcl.values.marks import mark, unmark
from bot.hcl.values.operators import equals, index
from bot.hcl.values.types import ListType, MapType, ObjectType, SetType, Type


def has_other_defaults(own: Type | None, other: Type | None) -> bool:
    """Whether an attribute that is optional in both has another default."""
    if isinstance(own, ListType | SetType | MapType) and isinstance(other, ListType | SetType | MapType):
        return has_other_defaults(own.element, other.element)
    if not isinstance(own, ObjectType) or not isinstance(other, ObjectType):
        return False
    return any(
        _has_other_default(own, other, name) or has_other_defaults(own.attributes[name], other.attributes[name])
        for name in own.attributes.keys() & other.attributes.keys()
    )


def _has_other_default(own: ObjectType, other: ObjectType, name: str) -> bool:
    # The default of an object takes in each attribute that its type gains.
    if name not in own.defaults or name not in other.defaults or isinstance(own.attributes[name], ObjectType):
        return False
    return fingerprint(own.defaults[name]) != fingerprint(other.defaults[name])


def showing_defaults(value: Value, own: Type | None, other: Type | None) -> Value:
    """A value of the type `own`, in which each attribute whose default is not that of `other` may be that default."""
    if value is None or not has_other_defaults(own, other):
        return value
    if isinstance(value, Unknown):
        if value.op == MARKED:
            inner, marks = unmark(value)
            return mark(showing_defaults(inner, own, other), marks)
        if value.op == "conditional":
            return terms.on_branches(value, lambda branch: showing_defaults(branch, own, other))
        return value.twin(partial(_part, value, own, other), value.type)
    if isinstance(value, LazyObject):
        return LazyObject(value, partial(_part, value, own, other))
    if isinstance(value, dict) and value:
        return type(value)({key: _part(value, own, other, key) for key in value})
    if isinstance(value, tuple) and value:
        return type(value)(_part(value, own, other, position) for position in range(len(value)))
    return value


def _part(whole: Value, own: Type | None, other: Type | None, key: Value) -> Value:
    part = index(whole, key)
    if isinstance(own, ListType | SetType | MapType) and isinstance(other, ListType | SetType | MapType):
        return showing_defaults(part, own.element, other.element)
    assert isinstance(own, ObjectType) and isinstance(other, ObjectType)
    if not isinstance(key, str) or key not in own.attributes or key not in other.attributes:
        return part
    # An attribute that the caller writes out is taken to be set.
    is_open = isinstance(whole, Unknown) and _has_other_default(own, other, key)
    if is_open and isinstance(is_unset := equals(part, None), Unknown):
        return terms.conditional(is_unset, own.defaults[key], part)
    return showing_defaults(part, own.attributes[key], other.attributes[key])


def instead_of_null(value: Value, default: Value) -> Value:
    """The default, wherever a value is null or its term has null as one of its results."""
    match value:
        case None:
            return default
        case Unknown(op="conditional"):
            return terms.on_branches(value, lambda branch: instead_of_null(branch, default))
        case Unknown(op="try", args=(tried, fallback, *risks)):
            return (
                value
                if (filled := instead_of_null(fallback, default)) is fallback
                else Unknown("try", (tried, filled, *risks))
            )
        case Unknown(op="lookup", args=(table, key, None)):
            return Unknown("lookup", (table, key, default))
    return value
