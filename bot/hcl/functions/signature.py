"""Declares functions: each parameter is a reader that converts its argument, or finds it not known well enough."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar
from unicodedata import normalize

from bot.hcl.values import (
    FAILURE,
    SCALAR_TYPES,
    EvaluationError,
    LazyObject,
    ListValue,
    SetValue,
    Unknown,
    Value,
    describe,
    is_known,
    terms,
    to_text,
)
from bot.hcl.values.budget import spend, spend_on_text
from bot.hcl.values.conversion import TypedCollection, convert, element_type, empty, is_settled
from bot.hcl.values.marks import mark, marks_within, reveal, unmark
from bot.hcl.values.numbers import Number, to_integer, to_number
from bot.hcl.values.traits import Traits
from bot.hcl.values.types import (
    ANY,
    ANY_LIST,
    COMPOUND,
    NUMBER,
    STRING,
    ListType,
    MapType,
    ObjectType,
    SetType,
    Simple,
    TupleType,
    Type,
    refuse_types,
)

Reader: TypeAlias = Callable[[Value], Any]
_Body = TypeVar("_Body", bound=Callable[..., Value])
_Read = TypeVar("_Read", bound=Reader)

_PARAMETER_TYPES: dict[Reader, Type] = {}


class Undetermined(Exception):
    """The result depends on something unknown, so the call stays symbolic."""


class Builtin(Traits, frozen=True, kw_only=True):
    """All that is known of one function."""

    name: str
    body: Callable[..., Value]
    readers: Sequence[Reader]
    rest: Reader | None = None
    # The element type of an empty result, where it is not that of the first argument.
    of: Type | None = None
    # Terraform reports its failures as the call's, and those of other functions as an argument's.
    blames_call: bool = False
    skips_nulls: bool = False
    # Terraform renders a template even where some of its variables are unknown.
    renders: bool = False
    # Its body is given the marks, and decides what becomes of them.
    handles_marks: bool = False
    # Only so many leading arguments mark its result. The others keep their marks, and may be the result.
    marked_by: int | None = None

    def __call__(self, *arguments: Value) -> Value:
        if not self.handles_marks and not SCALAR_TYPES.issuperset(map(type, arguments)):
            deep = arguments[: self.marked_by_parts]
            whole = [unmark(argument) for argument in arguments[len(deep) : self.marked_by]]
            if marks := marks_within(deep).union(*(marks for _, marks in whole)):
                rest_of_them = arguments[len(deep) + len(whole) :]
                return mark(self(*map(reveal, deep), *(inner for inner, _ in whole), *rest_of_them), marks)
        readers, rest = self.readers, self.rest
        extra = len(arguments) - len(readers)
        if extra < 0 or (extra and not rest):
            title = f"{'Not enough' if extra < 0 else 'Too many'} function arguments"
            raise EvaluationError(f"{self.name} takes {'at least ' if rest else ''}{len(readers)} argument(s)", title)
        # Either file may be read, whatever else is unknown.
        if self.reads_file and (choice := terms.as_conditional(arguments[0])):
            spend(1)
            return terms.on_branches(choice, lambda path: self(path, *arguments[1:]))
        read = None
        try:
            read = _read([*readers, *[rest] * extra] if rest and extra else readers, arguments)
            result = self.body(*read)
        except Undetermined:
            return terms.through_choice(self, self.name, arguments)
        except EvaluationError as error:
            # What happened within a template is no part of the caller's expression.
            error.trail.clear()
            error.subject = ""
            if read is not None and not self.renders and terms.hangs_on_unknown(self.name, arguments):
                error.is_by_cases = True
            blames_call = self.blames_call and (None not in arguments or self.skips_nulls)
            raise error.titled("Error in function call" if blames_call else "Invalid function argument") from None
        if isinstance(result, str):
            spend_on_text(len(result))
            return normalize("NFC", result)
        if isinstance(result, tuple | dict | SetValue):
            spend(len(result))
        if isinstance(result, TypedCollection) and not result and not result.element_type:
            return empty(type(result), self.of or element_type(arguments[0]))
        return result


class Family(dict[str, Builtin]):
    def define(self, name: str, *readers: Reader, **facts: Any) -> Callable[[_Body], _Body]:
        """`facts` are the other fields of the function's record."""

        def register(body: _Body) -> _Body:
            self[name] = Builtin(name=name, body=body, readers=readers, **facts)
            return body

        return register


def not_computed(*_: Value) -> Value:
    raise Undetermined


def _read(readers: Sequence[Reader], arguments: Sequence[Value]) -> list[Any]:
    """An argument that does not fit is an error even beside one that is unknown."""
    read = []
    for position, argument in enumerate(arguments):
        try:
            read.append(readers[position](argument))
        except Undetermined:
            continue
        except EvaluationError as error:
            if any(type(other) is Unknown and other is not argument for other in arguments):
                error.is_by_cases |= not _is_refused_unseen(readers, arguments, position)
            raise
    if len(read) < len(arguments):
        raise Undetermined
    return read


def _is_refused_unseen(readers: Sequence[Reader], arguments: Sequence[Value], failed: int) -> bool:
    """Terraform converts the arguments, then checks their types if all have one, and their values only if known."""
    typed = [(argument, _PARAMETER_TYPES.get(reader)) for reader, argument in zip(readers, arguments, strict=True)]
    if any(wanted and terms.or_failure(convert, argument, wanted) is FAILURE for argument, wanted in typed):
        return True
    if any(isinstance(argument, Unknown) and not (wanted or argument.type) for argument, wanted in typed):
        return False
    return readers[failed] in (mapping, maybe_mapping, sequence, present) or arguments[failed] is None


def taking(wanted: Type) -> Callable[[_Read], _Read]:
    """Gives the type that Terraform declares for the parameters which a reader reads."""

    def register(reader: _Read) -> _Read:
        _PARAMETER_TYPES[reader] = wanted
        return reader

    return register


def anything(value: Value) -> Value:
    return value


def determined(value: Value) -> Value:
    """Its structure is known, though its parts may not be. It may be null."""
    if isinstance(value, Unknown):
        raise Undetermined
    return value


def present(value: Value) -> Value:
    if determined(value) is None:
        raise EvaluationError("an argument must not be null")
    return value


def known(value: Value) -> Value:
    if not is_known(value):
        raise Undetermined
    return value


@taking(STRING)
def text(value: Value) -> str:
    refuse_types(value, "a string", *COMPOUND)
    result = to_text(determined(value))
    spend_on_text(len(result))
    return result


@taking(NUMBER)
def number(value: Value) -> Number:
    return to_number(determined(convert(value, NUMBER) if isinstance(value, Unknown) and value.type else value))


@taking(NUMBER)
def big_integer(value: Value) -> int:
    return to_integer(number(value))


@taking(NUMBER)
def integer(value: Value) -> int:
    if (whole := big_integer(value)).bit_length() > 63:
        raise EvaluationError("the number does not fit in 64 bits")
    return whole


def maybe_mapping(value: Value) -> Value:
    refuse_types(value, "a map or an object", Simple, ListType, SetType, TupleType)
    return value


def mapping(value: Value) -> Mapping[str, Value]:
    if not isinstance(value, dict | LazyObject):
        raise EvaluationError(f"a map or an object is required, not {describe(determined(maybe_mapping(value)))}")
    return value


def sequence(value: Value) -> tuple[Value, ...]:
    if not isinstance(value, tuple):
        refuse_types(value, "a list or a tuple", Simple, MapType, ObjectType)
        raise EvaluationError(f"a list or a tuple is required, not {describe(determined(value))}")
    return value


def ordered(value: Value) -> tuple[Value, ...]:
    """A sequence, or a set as a list."""
    if not isinstance(value, SetValue):
        return sequence(value)
    if not is_settled(value):
        raise Undetermined
    return ListValue(value) if value else any_list(value)


@taking(ANY_LIST)
def any_list(value: Value) -> tuple[Value, ...]:
    return sequence(convert(value, ListType(ANY)))


@taking(ListType(STRING))
def text_list(value: Value) -> tuple[Value, ...]:
    return sequence(convert(value, ListType(STRING)))


@taking(SetType(ANY))
def any_set(value: Value) -> SetValue:
    members = present(convert(value, SetType(ANY)))
    assert isinstance(members, SetValue)
    return members
