"""The types of values: which fit each other, and the one type that fits several."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum
from functools import cached_property
from itertools import takewhile
from typing import TypeAlias

from msgspec import Struct, field

from bot.hcl.messages import Message
from bot.hcl.values import EvaluationError, Unknown, Value


class Simple(Enum):
    STRING = "string"
    NUMBER = "number"
    BOOL = "bool"
    ANY = "any"
    # Of what is left as it is, such as a lazy object, since finding its type would compute all of it.
    OPAQUE = "opaque"


STRING, NUMBER, BOOL, ANY, OPAQUE = Simple


class ListType(Struct, frozen=True):
    element: Type


class SetType(Struct, frozen=True):
    element: Type


class MapType(Struct, frozen=True):
    element: Type


class TupleType(Struct, frozen=True):
    items: tuple[Type, ...]


class ObjectType(Struct, frozen=True, dict=True):
    attributes: Mapping[str, Type]
    # Has every optional attribute, with None where no default is given.
    defaults: Mapping[str, Value] = field(default_factory=dict)

    @cached_property
    def required(self) -> list[str]:
        return [name for name in self.attributes if name not in self.defaults]

    @cached_property
    def blank(self) -> dict[str, Value]:
        """The object that sets nothing. Most set few of their optional attributes."""
        return {name: self.defaults.get(name) for name in self.attributes}

    @cached_property
    def is_loose(self) -> bool:
        return any(map(has_any, self.attributes.values()))


Type: TypeAlias = Simple | ListType | SetType | MapType | TupleType | ObjectType
COMPOUND = (ListType, SetType, TupleType, MapType, ObjectType)
ANY_LIST, ANY_MAP = ListType(ANY), MapType(ANY)
# An object whose attributes are not known fits wherever a map may.
ANY_OBJECT = MapType(ANY)


def without_defaults(declared: Type) -> Type:
    if isinstance(declared, ObjectType):
        return ObjectType({name: without_defaults(inner) for name, inner in declared.attributes.items()})
    if isinstance(declared, TupleType):
        return TupleType(tuple(map(without_defaults, declared.items)))
    return declared if isinstance(declared, Simple) else type(declared)(without_defaults(declared.element))


def require_fit(given: Type, wanted: Type) -> None:
    """Refuses only where no value of the one type converts to the other."""
    if ANY in (given, wanted):
        return
    if family(given) != family(wanted) or (given, wanted) in ((NUMBER, BOOL), (BOOL, NUMBER)):
        raise EvaluationError(f"{describe_type(wanted)} is required, not {describe_type(given)}")
    if isinstance(given, ObjectType) and isinstance(wanted, ObjectType):
        for name, inner in wanted.attributes.items():
            if name in given.attributes:
                require_fit(given.attributes[name], inner)
            elif name not in wanted.defaults:
                raise EvaluationError(Message("the attribute {} is required", name))
    elif isinstance(wanted, ListType | SetType | MapType):
        for inner in _inner_types(given):
            require_fit(inner, wanted.element)


def unfit_attribute(given: Type, wanted: Type) -> tuple[str, ...]:
    """The path to the attribute at which `require_fit` refuses."""
    if isinstance(given, ObjectType) and isinstance(wanted, ObjectType):
        for name in takewhile(lambda name: name in given.attributes or name in wanted.defaults, wanted.attributes):
            try:
                require_fit(given.attributes.get(name, ANY), wanted.attributes[name])
            except EvaluationError:
                return name, *unfit_attribute(given.attributes[name], wanted.attributes[name])
    elif isinstance(given, ListType | SetType | MapType) and isinstance(wanted, ListType | SetType | MapType):
        return unfit_attribute(given.element, wanted.element) if family(given) == family(wanted) else ()
    return ()


def lost_attributes(old: Type | None, new: Type | None) -> Iterator[str]:
    if isinstance(old, ObjectType) and isinstance(new, ObjectType):
        for name, inner in old.attributes.items():
            yield from lost_attributes(inner, new.attributes[name]) if name in new.attributes else [name]
    elif isinstance(old, ListType | SetType | MapType) and isinstance(new, ListType | SetType | MapType):
        yield from lost_attributes(old.element, new.element)


def family(declared: Type) -> str:
    return (
        "simple"
        if isinstance(declared, Simple)
        else "keyed"
        if isinstance(declared, MapType | ObjectType)
        else "listed"
    )


def describe_type(declared: Type) -> str:
    if declared is ANY_OBJECT:
        return "an object"
    name = declared.value if isinstance(declared, Simple) else type(declared).__name__.removesuffix("Type").lower()
    return f"{'an' if name[0] in 'ao' else 'a'} {name}"


def refuse_types(value: Value, required: str, *refused: type) -> None:
    """Where an unknown is declared to be of such a kind, it fails whatever its value."""
    if isinstance(value, Unknown) and type(value.type) in refused:
        raise EvaluationError(f"{required} is required, not {describe_type(value.type)}", subject=value)


def typed(term: Unknown, declared: Type | None) -> Unknown:
    declared = None if declared is ANY else declared
    return term if declared == term.type else term.twin(term.element, declared)


def has_any(wanted: Type) -> bool:
    if isinstance(wanted, ObjectType):
        return wanted.is_loose
    return wanted is ANY if isinstance(wanted, Simple) else any(map(has_any, _inner_types(wanted)))


def _inner_types(outer: Type) -> Iterable[Type]:
    if isinstance(outer, TupleType):
        return outer.items
    if isinstance(outer, ObjectType):
        return outer.attributes.values()
    return () if isinstance(outer, Simple) else (outer.element,)


def unify(types: Sequence[Type]) -> Type:
    definite = [each for each in types if each is not ANY]
    if not definite:
        return ANY
    first = definite[0]
    if definite.count(first) == len(definite):
        return first
    if OPAQUE in definite:
        return OPAQUE
    kinds = set(map(type, definite))
    # Numbers and bools meet only as strings, so a value of untold type among them has to be one.
    if kinds == {Simple} and (STRING in definite or len(definite) < len(types)):
        return STRING
    inner = (part for each in definite for part in _inner_types(each))
    if isinstance(first, ObjectType) and kinds == {ObjectType}:
        objects = [each.attributes for each in definite if isinstance(each, ObjectType)]
        if all(each.keys() == first.attributes.keys() for each in objects):
            return ObjectType({name: unify([each[name] for each in objects]) for name in first.attributes})
    if kinds <= {ObjectType, MapType}:
        return MapType(unify([*inner]))
    if isinstance(first, TupleType) and kinds == {TupleType}:
        tuples = [each.items for each in definite if isinstance(each, TupleType)]
        if all(len(each) == len(first.items) for each in tuples):
            return TupleType(tuple(map(unify, zip(*tuples, strict=True))))
    if kinds <= {TupleType, ListType}:
        return ListType(unify([*inner]))
    if kinds == {SetType}:
        return SetType(unify([*inner]))
    if kinds <= {TupleType, ListType, SetType}:
        # Beside a set, Terraform picks one of the given types and does not make a new one.
        winner = ListType if ListType in kinds else SetType
        element = unify([part for each in definite if isinstance(each, winner) for part in _inner_types(each)])
        return winner(element)
    raise EvaluationError("the values have no type in common")
