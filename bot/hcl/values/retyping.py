"""What a variable's type does to a value that cannot be computed, where the two commits differ in that type.

A conversion leaves an unknown as it is, so that it is the same value in any module. These show in the term what the
one type fills in or drops, and the other does not.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from bot.caching import cached_on_owner
from bot.hcl.values import FAILURE, MARKED, EvaluationError, LazyObject, Unknown, Value, fingerprint, terms
from bot.hcl.values.marks import mark, unmark
from bot.hcl.values.operators import equals, index
from bot.hcl.values.types import ANY, ListType, MapType, ObjectType, SetType, Type

_COLLECTIONS = (ListType, SetType, MapType)


class Retyping(Struct, eq=False, dict=True):
    """A variable's type at one commit, and at the other."""

    own: Type | None
    other: Type | None
    # Whether the value was written for both, and so sets no attribute that one of them lacks.
    fits_both: bool = False

    @property
    def has_other_defaults(self) -> bool:
        return bool(self.other_defaults)

    @cached_property
    def other_defaults(self) -> dict[str, Value]:
        """The attributes, at any depth, that they fill in differently."""
        return {
            name: default
            for each in self._at_any_depth()
            if isinstance(each.own, ObjectType) and isinstance(each.other, ObjectType)
            for name, default in each.own.defaults.items()
            if _has_other_default(each.own, each.other, name)
        }

    @cached_property
    def differs(self) -> bool:
        """Whether one and the same value may come out differently."""
        return self.has_other_defaults or any(
            _names(each.own) != _names(each.other) or {type(each.own), type(each.other)} == {ListType, SetType}
            for each in self._at_any_depth()
        )

    def _at_any_depth(self) -> Iterator[Retyping]:
        if self.own != self.other:
            yield self
            is_collection = isinstance(self.own, _COLLECTIONS) or isinstance(self.other, _COLLECTIONS)
            for name in _names(self.own) or _names(self.other) or ([None] if is_collection else []):
                yield from self._within(name)._at_any_depth()

    @cached_on_owner
    def _within(self, key: str | None) -> Retyping:
        own, other = _member(self.own, key), _member(self.other, key)
        return Retyping(own, other, self.fits_both) if own and other else Retyping(None, None)

    def shown(self, value: Value) -> Value:
        """A value of the type `own`, from which each such attribute is read as that type leaves it."""
        if value is None or not self.differs:
            return value
        if isinstance(value, Unknown):
            if value.op == MARKED:
                inner, marks = unmark(value)
                return mark(self.shown(inner), marks)
            if value.op == "conditional":
                return terms.on_branches(value, self.shown)
            if isinstance(self.own, SetType) and isinstance(self.other, ListType):
                return Unknown("toset", (value,))
            return self._reading(value, value) if self._has_other_parts else value
        part = Parts(self, value)
        if isinstance(value, LazyObject):
            return LazyObject(value, part)
        if isinstance(value, dict) and value:
            return type(value)({key: part(key) for key in value})
        if isinstance(value, tuple) and value:
            return type(value)(map(part, range(len(value))))
        return value

    def _reading(self, term: Unknown, whole: Unknown) -> Unknown:
        twin = term.twin(Parts(self, whole), term.type)
        twin.retyping = self
        return twin

    @cached_property
    def outline(self) -> Value:
        """What tells a value as a whole from the same one under the other type."""
        types = (each.own for each in self._at_any_depth())
        return tuple((_names(each), dict(getattr(each, "defaults", {})), type(each).__name__) for each in types)

    @property
    def _has_other_parts(self) -> bool:
        return isinstance(self.own, ObjectType) or isinstance(self.other, ObjectType) or self._within(None).differs


class Parts(Struct, frozen=True, eq=False):
    """The `element` of a term whose type differs."""

    types: Retyping
    whole: Value

    def __call__(self, key: Value, is_caught: bool = False) -> Value:
        """`is_caught` is for a read within `try` or `can`, which may be there because the attribute is not."""
        if not isinstance(key, str):
            return self.types._within(None).shown(index(self.whole, key))
        own, other, inner = self.types.own, self.types.other, self.types._within(key)
        if isinstance(own, ObjectType) and key not in own.attributes:
            raise EvaluationError("the key does not identify an element")
        part = index(self.whole, key)
        if isinstance(own, ObjectType) and isinstance(other, ObjectType):
            if key not in other.attributes:
                return own.defaults.get(key, part) if self.types.fits_both else part
            if _has_other_default(own, other, key):
                return unless_null(inner.shown(part), own.defaults[key])
        elif isinstance(self.whole, Unknown) and isinstance(part, Unknown):
            # Where a read that is not caught succeeds, the attribute is set, and so it is alike under both types.
            declared = own if isinstance(own, ObjectType) or is_caught else other
            if isinstance(declared, ObjectType) and key in declared.defaults:
                return _optional(part, declared.defaults[key], declared.attributes[key], inner)
        return inner.shown(part)

    def looked_up(self, key: str, default: Value) -> Value:
        part = terms.or_failure(self, key, True)
        if part is FAILURE:
            return default
        return part if is_surely_read(part) or not isinstance(part, Unknown) else Unknown("try", (part, default))


def parts_behind(value: Value) -> Parts | None:
    term = unmark(value)[0]
    return term.element if isinstance(term, Unknown) and isinstance(term.element, Parts) else None


def is_surely_read(part: Value) -> bool:
    return isinstance(part, Unknown) and part.op == "try"


def _optional(part: Unknown, default: Value, declared: Type, inner: Retyping) -> Value:
    """It has the term that `try` gave it before there was a type."""
    term = Unknown("try", (part, default))
    is_blank = default is None or (isinstance(declared, ObjectType) and default == declared.blank)
    return inner._reading(term, part) if is_blank and inner.differs else inner.shown(term)


def _names(declared: Type | None) -> tuple[str, ...] | None:
    return tuple(sorted(declared.attributes)) if isinstance(declared, ObjectType) else None


def _member(declared: Type | None, key: str | None) -> Type | None:
    if isinstance(declared, ObjectType):
        return declared.attributes.get(key or "")
    return declared.element if isinstance(declared, _COLLECTIONS) else ANY if declared in (None, ANY) else None


def _has_other_default(own: ObjectType, other: ObjectType, name: str) -> bool:
    return name in own.defaults and name in other.defaults and _differ(own.defaults[name], other.defaults[name])


def _differ(one: Value, other: Value) -> bool:
    # The default of an object takes in each attribute that its type gains.
    if type(one) is dict and type(other) is dict:
        return any(_differ(one[name], other[name]) for name in one.keys() & other.keys())
    return fingerprint(one) != fingerprint(other)


def unless_null(value: Value, default: Value) -> Value:
    """For a default that differs, since a caller may pass on a null that the files do not show."""
    inner, marks = unmark(value)
    is_null = isinstance(inner, Unknown) and equals(inner, None)
    return mark(terms.conditional(is_null, default, inner), marks) if isinstance(is_null, Unknown) else value


class _Carried(Struct, frozen=True, eq=False):
    """The `element` of what a function makes of such a value. The attribute is known by its name alone."""

    defaults: dict[str, Value]
    whole: Unknown

    def __call__(self, key: Value) -> Value:
        part = index(self.whole, key)
        if isinstance(key, str) and key in self.defaults:
            part = unless_null(part, self.defaults[key])
        return carrying(part, self.defaults)


def carrying(value: Value, defaults: dict[str, Value]) -> Value:
    if not defaults or not isinstance(value, Unknown) or value.op == MARKED or value.symbol or value is FAILURE:
        return value
    return value.twin(_Carried(defaults, value), value.type)


def defaults_behind(term: Unknown) -> dict[str, Value]:
    """Those that differ, and that what is read from the term may take."""
    if isinstance(term.element, _Carried):
        return term.element.defaults
    return term.retyping.other_defaults if term.retyping else {}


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
