"""Converting a value to a type, and several values to the type that they share.

A null and an unknown carry no type here. They fit any type and change no other.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from operator import is_
from typing import TypeAlias

from bot.hcl.messages import Message
from bot.hcl.values import (
    FAILURE,
    MARKED,
    EvaluationError,
    LazyObject,
    ListValue,
    MapValue,
    SetValue,
    Unknown,
    Value,
    describe,
    is_known,
    to_text,
)
from bot.hcl.values.budget import active_budget, spend
from bot.hcl.values.marks import mark, unmark
from bot.hcl.values.narrowing import LISTING
from bot.hcl.values.numbers import to_number
from bot.hcl.values.terms import conditional, is_choice, map_leaves, on_branches, or_failure
from bot.hcl.values.types import (
    ANY,
    ANY_LIST,
    BOOL,
    NUMBER,
    OPAQUE,
    STRING,
    ListType,
    MapType,
    ObjectType,
    SetType,
    Simple,
    TupleType,
    Type,
    family,
    has_any,
    require_fit,
    typed,
    unify,
    without_defaults,
)

TypedCollection: TypeAlias = ListValue | SetValue | MapValue

_COLLECTION_TYPES: dict[type, Callable[[Type], Type]] = {ListValue: ListType, SetValue: SetType, MapValue: MapType}
_SIMPLE_TYPES: dict[type, Simple] = {
    str: STRING,
    int: NUMBER,
    Decimal: NUMBER,
    bool: BOOL,
    type(None): ANY,
    LazyObject: OPAQUE,
}


def to_bool(value: Value) -> bool:
    if isinstance(value, bool):
        return value
    if isinstance(value, str) and value in ("true", "false", "1", "0"):
        return value in ("true", "1")
    raise EvaluationError(f"a bool is required, not {describe(value)}", subject=value)


def convert(value: Value, wanted: Type) -> Value:
    """An unknown keeps its identity, except that a conditional has its branches converted, and objects make a set."""
    return active_budget().run(_convert, value, wanted)


def _convert(value: Value, wanted: Type) -> Value:
    if value is None or wanted is ANY or wanted is OPAQUE or (wanted is STRING and type(value) is str):
        return value
    if isinstance(value, Unknown):
        return _convert_unknown(value, wanted)
    if isinstance(wanted, Simple):
        return to_text(value) if wanted is STRING else to_number(value) if wanted is NUMBER else to_bool(value)
    if isinstance(wanted, MapType | ObjectType):
        if not isinstance(value, dict | LazyObject):
            raise EvaluationError(f"a map or an object is required, not {describe(value)}")
        if isinstance(wanted, ObjectType):
            return _to_object(value, wanted)
        return _to_map(value, wanted.element) if value else _empty_as(MapValue, value, wanted.element)
    if not isinstance(value, tuple | SetValue):
        raise EvaluationError(f"a list, a set or a tuple is required, not {describe(value)}")
    if not value and not isinstance(wanted, TupleType):
        return _empty_as(SetValue if isinstance(wanted, SetType) else ListValue, value, wanted.element)
    if isinstance(wanted, SetType):
        return SetValue(_elements(value, wanted.element))
    if isinstance(value, SetValue) and not is_settled(value):
        return Unknown("tolist", (SetValue(_elements(value, wanted.element)) if type(wanted) is ListType else value,))
    if isinstance(wanted, ListType):
        return ListValue(_elements(value, wanted.element))
    if len(value) != len(wanted.items):
        raise EvaluationError(f"a tuple of {len(wanted.items)} elements is required")
    spend(len(value))
    return tuple(map(_convert, value, wanted.items))


def empty(kind: type[TypedCollection], element: Type) -> Value:
    collection = kind()
    collection.element_type = element
    return collection


def _empty_as(kind: type[TypedCollection], source: Value, element: Type) -> Value:
    return empty(kind, element_type(source) if element is ANY else without_defaults(element))


def element_type(value: Value) -> Type:
    """The type of the elements of a list, a set or a map."""
    if not isinstance(value, TypedCollection):
        return ANY
    spend(len(value))
    items = value.values() if isinstance(value, MapValue) else value
    return value.element_type or unify([type_of(item) for item in items])


def is_settled(members: SetValue) -> bool:
    """Whether the set's length and order are known."""
    return len(members) < 2 or is_known(members)


def _convert_unknown(term: Unknown, wanted: Type) -> Value:
    if term.op == MARKED:
        inner, marks = unmark(term)
        return mark(_convert(inner, wanted), marks)
    if term.op == "conditional":
        spend(1)
        return on_branches(term, lambda branch: _convert(branch, wanted))
    if term.type:
        require_fit(term.type, wanted)
    if isinstance(wanted, SetType) and wanted.element not in (STRING, NUMBER, BOOL) and term.op in LISTING:
        # Each attribute now has a part in the order of the items, and in their number.
        term = Unknown("toset", (term,), term.element)
    # An attribute within it may yet be replaced by its argument, and the result must then be converted.
    declared = wanted if term.type or term.args else None
    element = term.element
    if element is None:
        return term.twin(None, declared) if declared else term

    def converted_element(key: Value) -> Value:
        if isinstance(wanted, ListType | MapType):
            return convert(element(key), wanted.element)
        if isinstance(wanted, ObjectType) and isinstance(key, str) and key in wanted.attributes:
            part = or_failure(element, key) if key in wanted.defaults else element(key)
            return _attribute({} if part is FAILURE else {key: part}, wanted, key)
        # An empty collection in the other branch of a conditional says nothing of the elements.
        return element(key) if wanted in (TupleType(()), ObjectType({})) else Unknown("get", (term, key))

    return term.twin(converted_element, declared)


def are_of_other_families(left: Value, right: Value) -> bool:
    """Whether no type fits both, whatever their nulls and unknown parts are."""
    first, second = _family_of(left), _family_of(right)
    return bool(first and second) and first != second


def _family_of(value: Value) -> str | None:
    if isinstance(value, Unknown):
        return family(value.type) if value.type else None
    if isinstance(value, dict | LazyObject):
        return "keyed"
    return "listed" if isinstance(value, tuple | SetValue) else None if value is None else "simple"


def _to_map(value: Mapping[str, Value], element: Type) -> Value:
    if isinstance(value, LazyObject):
        return value.mapped(lambda part: convert(part, element))
    return MapValue(zip(value, _elements(value.values(), element), strict=True))


def _to_object(value: Mapping[str, Value], wanted: ObjectType) -> Value:
    spend(len(wanted.attributes))
    for name in wanted.required:
        if name not in value:
            raise EvaluationError(Message("the attribute {} is required", name))
    if isinstance(value, LazyObject):
        return LazyObject(wanted.attributes, lambda name: _attribute(value, wanted, name))
    return wanted.blank | {name: _attribute(value, wanted, name) for name in wanted.attributes if name in value}


def _attribute(value: Mapping[str, Value], wanted: ObjectType, name: str) -> Value:
    given = value.get(name)
    try:
        return wanted.defaults.get(name) if given is None else _convert(given, wanted.attributes[name])
    except EvaluationError as error:
        raise EvaluationError(Message("in the attribute {}, {}", name, error)) from None


def _elements(values: Iterable[Value], element: Type) -> Sequence[Value]:
    converted = [_convert(value, element) for value in values]
    spend(len(converted))
    return unify_values(converted) if has_any(element) else converted


def has_untyped_part(value: Value) -> bool:
    return not is_known(value) or _has_null(value)


def _has_null(value: Value) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, tuple | SetValue) else ()
    return value is None or any(map(_has_null, parts))


def unify_values(values: Sequence[Value]) -> Sequence[Value]:
    """The values, converted to the one type that fits them all."""
    if len(values) < 2:
        return values
    types = [type_of(value) for value in values]
    common = unify(types)
    return [value if own == common else _unified(value, common) for value, own in zip(values, types, strict=True)]


def converted_to_match(value: Value, other: Value) -> Value:
    """The taken branch of a conditional, in the type that it shares with the other branch."""
    if isinstance(other, Unknown) and not is_choice(other):
        return _of_open_kind(value)
    if isinstance(value, Unknown) and value.op == "conditional":
        return _each_matched(value, other)
    if isinstance(value, Unknown) and isinstance(value.type, ListType | SetType | MapType) and other in ((), {}):
        return value
    own = type_of(value)
    common = unify((own, type_of(other)))
    return value if own == common else _unified(value, common)


def _each_matched(choice: Unknown, other: Value) -> Value:
    """The branches may be the rows of a table, which need have no type in common with each other."""
    spend(1)
    condition, *branches = choice.args
    assert isinstance(condition, Unknown)
    matched = [or_failure(converted_to_match, branch, other) for branch in branches]
    if all(branch is FAILURE for branch in matched):
        raise EvaluationError("the values have no type in common")
    kept = [old if new is FAILURE else new for old, new in zip(branches, matched, strict=True)]
    return choice if all(map(is_, kept, branches)) else conditional(condition, *kept)


def _unified(value: Value, common: Type) -> Value:
    """The declared types of unknowns had no part in finding the common type, so they cannot be held to it."""
    binds_none = common == ANY_LIST and not isinstance(value, Unknown)
    return _convert(value if binds_none else map_leaves(value, lambda term: typed(term, None)), common)


def _of_open_kind(value: Value) -> Value:
    """Marks the collections whose kind commonly shows: in `x == []`, and in the keys that a loop sees."""
    collection: ListValue | MapValue
    if type(value) is tuple and all(isinstance(item, str) for item in value):
        spend(len(value))
        collection = ListValue(value)
    elif type(value) is dict and not value:
        collection = MapValue()
    else:
        return value
    collection.kind_is_open = True
    return collection


def with_open_kind(members: Value) -> Value:
    assert isinstance(members, tuple | SetValue)
    collection = ListValue(members)
    collection.kind_is_open = True
    return collection


def has_open_kind(value: Value) -> bool:
    return isinstance(value, ListValue | MapValue) and value.kind_is_open


def type_of(value: Value) -> Type:
    if simple := _SIMPLE_TYPES.get(type(value)):
        return simple
    if isinstance(value, Unknown):
        return _type_of_choice(value) if is_choice(value) else ANY
    if isinstance(value, TypedCollection):
        return _COLLECTION_TYPES[type(value)](element_type(value))
    assert isinstance(value, tuple | dict)
    spend(len(value))
    if isinstance(value, dict):
        return ObjectType({name: type_of(item) for name, item in value.items()})
    return TupleType(tuple([type_of(item) for item in value]))


def _type_of_choice(choice: Unknown) -> Type:
    try:
        return unify([type_of(branch) for branch in choice.args[1:]])
    except EvaluationError:
        # If it took the type of what stands beside it, each branch would lose the attributes that this lacks.
        return OPAQUE
