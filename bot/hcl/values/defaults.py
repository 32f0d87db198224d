"""Defaults that may fill in for a value which cannot be computed.

A conversion leaves an unknown as it is, so that it is the same value in any module. These show a default in the term
where it matters.
"""

from __future__ import annotations

from functools import partial

from msgspec import Struct

from bot.hcl.values import MARKED, LazyObject, Unknown, Value, fingerprint, terms
from bot.hcl.values.marks import mark, unmark
from bot.hcl.values.operators import equals, index
from bot.hcl.values.types import ListType, MapType, ObjectType, SetType, Type

_COLLECTIONS = (ListType, SetType, MapType)


class Retyping(Struct, frozen=True):
    """A variable's type at one commit, and at the other."""

    own: Type | None
    other: Type | None
    # Whether the value was written for both, and so sets no attribute that one of them lacks.
    fits_both: bool = False

    @property
    def has_other_defaults(self) -> bool:
        """Whether some attribute may come out differently for one and the same value."""
        own, other = self.own, self.other
        if isinstance(own, _COLLECTIONS) and isinstance(other, _COLLECTIONS):
            return Retyping(own.element, other.element, self.fits_both).has_other_defaults
        if not isinstance(own, ObjectType) or not isinstance(other, ObjectType):
            return False
        return (self.fits_both and own.attributes.keys() != other.attributes.keys()) or any(
            _has_other_default(own, other, name)
            or Retyping(own.attributes[name], other.attributes[name], self.fits_both).has_other_defaults
            for name in own.attributes.keys() & other.attributes.keys()
        )

    def showing_defaults(self, value: Value) -> Value:
        """A value of the type `own`, in which each such attribute is its default, or may be."""
        if value is None or not self.has_other_defaults:
            return value
        if isinstance(value, Unknown):
            if value.op == MARKED:
                inner, marks = unmark(value)
                return mark(self.showing_defaults(inner), marks)
            if value.op == "conditional":
                return terms.on_branches(value, self.showing_defaults)
            return value.twin(partial(self._part, value), value.type)
        if isinstance(value, LazyObject):
            return LazyObject(value, partial(self._part, value))
        if isinstance(value, dict) and value:
            return type(value)({key: self._part(value, key) for key in value})
        if isinstance(value, tuple) and value:
            return type(value)(self._part(value, position) for position in range(len(value)))
        return value

    def _part(self, whole: Value, key: Value) -> Value:
        own, other, part = self.own, self.other, index(whole, key)
        if isinstance(own, _COLLECTIONS) and isinstance(other, _COLLECTIONS):
            return Retyping(own.element, other.element, self.fits_both).showing_defaults(part)
        assert isinstance(own, ObjectType) and isinstance(other, ObjectType)
        if not isinstance(key, str) or key not in own.attributes:
            return part
        if key not in other.attributes:
            return own.defaults.get(key, part) if self.fits_both else part
        # An attribute that the caller writes out is taken to be set.
        is_open = isinstance(whole, Unknown) and _has_other_default(own, other, key)
        if is_open and isinstance(is_unset := equals(part, None), Unknown):
            return terms.conditional(is_unset, own.defaults[key], part)
        return Retyping(own.attributes[key], other.attributes[key], self.fits_both).showing_defaults(part)


def _has_other_default(own: ObjectType, other: ObjectType, name: str) -> bool:
    # The default of an object takes in each attribute that its type gains.
    if name not in own.defaults or name not in other.defaults or isinstance(own.attributes[name], ObjectType):
        return False
    return fingerprint(own.defaults[name]) != fingerprint(other.defaults[name])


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
