"""What the operators and indexing do to values."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import partial
from typing import Any

from bot.hcl.values import (
    FAILURE,
    SCALAR_TYPES,
    EvaluationError,
    LazyObject,
    SetValue,
    Unknown,
    Value,
    describe,
    terms,
    to_text,
)
from bot.hcl.values.budget import spend
from bot.hcl.values.conversion import (
    TypedCollection,
    convert,
    element_type,
    has_open_kind,
    is_settled,
    to_bool,
    type_of,
)
from bot.hcl.values.narrowing import narrowed
from bot.hcl.values.numbers import EXACT_INTEGERS, exact, rounded, to_integer, to_number
from bot.hcl.values.traits import traits_of
from bot.hcl.values.types import (
    ANY,
    BOOL,
    COMPOUND,
    NUMBER,
    OPAQUE,
    ListType,
    MapType,
    ObjectType,
    TupleType,
    Type,
    describe_type,
    refuse_types,
    typed,
)
from bot.patterns import deferred

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
# The text that a bool or a number converts to.
CONVERTED_TEXT = deferred(r"true|false|-?[\d.]+")


def index(target: Value, key: Value) -> Value:
    if isinstance(target, Unknown):
        if key is None:
            raise EvaluationError("null is not an index")
        if target.type:
            inner = _member_type(target.type, key)
            return target.element(key) if target.element else typed(_step(target, key), inner)
        if target.element:
            return target.element(key)
        if isinstance(key, str) and not terms.is_choice(target):
            return _step(target, key)
        return terms.through_choice(index, "get", (target, key))
    if not isinstance(target, dict | tuple | LazyObject):
        raise EvaluationError(f"{describe(target)} has no attributes or indexes")
    if isinstance(key, Unknown):
        refuse_types(key, "a string or a number", *COMPOUND)
        if isinstance(target, dict) and is_table(target, key):
            return row_of(target, key)
        return terms.through_choice(index, "get", (target, key))
    if isinstance(target, tuple):
        position = to_integer(key)
        if not 0 <= position < len(target):
            raise EvaluationError("the index is out of range")
        return target[position]
    name = to_text(key)
    if name not in target:
        raise EvaluationError("the key does not identify an element")
    return target[name]


def _step(target: Unknown, key: Value) -> Unknown:
    return Unknown("get", (narrowed(target, key) if isinstance(key, str) else target, key))


def _member_type(declared: Type, key: Value) -> Type | None:
    if isinstance(declared, ListType | TupleType) and not isinstance(key, Unknown):
        position = to_integer(key)
        if isinstance(declared, TupleType) and not 0 <= position < len(declared.items):
            raise EvaluationError("the index is out of range")
    if isinstance(declared, ListType | MapType):
        return declared.element
    if isinstance(declared, ObjectType) and isinstance(key, str):
        if key not in declared.attributes:
            raise EvaluationError("the key does not identify an element")
        return declared.attributes[key]
    if not isinstance(declared, ObjectType | TupleType):
        raise EvaluationError(f"{describe_type(declared)} has no attributes or indexes")
    return None


def is_table(rows: Mapping[str, Value], key: Unknown) -> bool:
    """Whether `row_of` applies. A name that a number or a bool converts to could not be tested with `==`."""
    return (
        isinstance(rows, dict)
        and 0 < len(rows) <= terms.MOST_CHOICES
        and not terms.is_choice(key)
        and not any(isinstance(row, Unknown) or CONVERTED_TEXT.fullmatch(name) for name, row in rows.items())
    )


def row_of(rows: Mapping[str, Value], key: Unknown, otherwise: Value = FAILURE) -> Value:
    """`rows[key]` as a chain of conditionals, so that what is taken from a row depends on nothing else in it."""
    spend(len(rows))
    for name in sorted(rows, reverse=True):
        if isinstance(chosen := equals(key, name), Unknown):
            otherwise = terms.conditional(chosen, rows[name], otherwise)
    return otherwise


def one_of(key: Value, candidates: Sequence[Value]) -> Value:
    """What a key picks from these, where the files do not give their keys. A step into it is a step into each."""
    spend(len(candidates))
    if all(terms.identical(candidates[0], other) for other in candidates[1:]):
        return candidates[0]

    def element(step: Value) -> Value:
        parts = (terms.or_failure(index, each, step) for each in candidates)
        return one_of(key, [part for part in parts if part is not FAILURE] or [index(candidates[0], step)])

    return Unknown("one_of", (key, tuple(candidates)), element)


def equal(left: Value, right: Value) -> bool | None:
    """None if it depends on an unknown. Types count: a list is never equal to a tuple."""
    if type(left) in SCALAR_TYPES and type(right) in SCALAR_TYPES:
        return left == right and isinstance(left, bool) == isinstance(right, bool)
    if isinstance(left, Unknown):
        return None if _could_be(left, right) else False
    if isinstance(right, Unknown):
        return None if _could_be(right, left) else False
    if (has_open_kind(left) or has_open_kind(right)) and not {type(left), type(right)} & SCALAR_TYPES:
        return None if bool(left) == bool(right) else False
    if isinstance(left, TypedCollection) and type(left) is type(right) and not left and not right:
        types = (element_type(left), element_type(right))
        return types[0] == types[1] or (None if ANY in types else False)
    if isinstance(left, dict | LazyObject) and isinstance(right, dict | LazyObject):
        if type(left) is not type(right) and LazyObject not in (type(left), type(right)):
            return False
        spend(len(left))
        return set(left) == set(right) and _all_equal((left[key], right[key]) for key in left)
    if type(left) is not type(right):
        return False
    assert isinstance(left, tuple | SetValue) and isinstance(right, tuple | SetValue)
    if isinstance(left, SetValue) and isinstance(right, SetValue) and not (is_settled(left) and is_settled(right)):
        return None if left and right else False
    spend(len(left))
    return len(left) == len(right) and _all_equal(zip(left, right, strict=True))


def _all_equal(pairs: Iterable[tuple[Value, Value]]) -> bool | None:
    verdict: bool | None = True
    for left, right in pairs:
        same = equal(left, right)
        if same is False:
            return False
        verdict = verdict and same
    return verdict


def _could_be(term: Unknown, value: Value) -> bool:
    if value is None:
        return not traits_of(term.op).is_never_null
    if term.type not in (None, OPAQUE) and type(value) in SCALAR_TYPES and term.type is not type_of(value):
        return False
    return not (term.op == "template" and isinstance(value, str)) or terms.could_spell(term, value)


def equals(left: Value, right: Value) -> Value:
    if (verdict := equal(left, right)) is not None:
        return verdict
    if isinstance(right, Unknown) and not isinstance(left, Unknown):
        left, right = right, left
    if isinstance(left, Unknown) and terms.is_test(left) and isinstance(right, bool):
        return left if right else logical_not(left)
    return terms.through_choice(equals, "==", (left, right))


def less(left: Value, right: Value) -> Value:
    if not isinstance(left, Unknown) and not isinstance(right, Unknown):
        return to_number(left) < to_number(right)
    left, right = _numeric(left), _numeric(right)
    # `length(x) > 0`, `length(x) >= 1` and `length(x) != 0` are one test.
    if isinstance(right, Unknown) and right.op == "length" and left == 0:
        return logical_not(equals(right, 0))
    if isinstance(left, Unknown) and left.op == "length" and right == 1:
        return equals(left, 0)
    return terms.through_choice(less, "<", (left, right))


def _numeric(value: Value) -> Value:
    return _checked(value, NUMBER) if isinstance(value, Unknown) else to_number(value)


def _checked(term: Unknown, wanted: Type) -> Unknown:
    if term.type:
        convert(term, wanted)
    return term


def arithmetic(symbol: str, left: Value, right: Value) -> Value:
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return terms.through_choice(partial(arithmetic, symbol), symbol, (_numeric(left), _numeric(right)))
    left, right = to_number(left), to_number(right)
    if symbol in "/%" and not right:
        if symbol == "%":
            return left
        if not left:
            raise EvaluationError("zero cannot be divided by zero")
        return Unknown("/", (left, right))  # Terraform has infinities, which these values cannot hold.
    if isinstance(left, int) and isinstance(right, int) and max(abs(left), abs(right)) < EXACT_INTEGERS:
        if symbol == "%":
            return abs(left) % abs(right) * (-1 if left < 0 else 1)
        if symbol == "/" and left % right == 0:
            return left // right
        if symbol != "/" and abs(whole := _ARITHMETIC[symbol](left, right)) < EXACT_INTEGERS:
            return int(whole)
    if symbol == "%":
        quotient = int(exact(rounded(exact(left) / exact(right))))
        return arithmetic("-", left, arithmetic("*", right, quotient))
    return rounded(_ARITHMETIC[symbol](exact(left), exact(right)))


def negative(value: Value) -> Value:
    return value.copy_negate() if isinstance(value, Decimal) else arithmetic("-", 0, value)


def logical_not(value: Value) -> Value:
    return terms.negation(_checked(value, BOOL)) if isinstance(value, Unknown) else not to_bool(value)


def truth(value: Value) -> bool | Unknown:
    return _checked(value, BOOL) if isinstance(value, Unknown) else to_bool(value)


def logical(symbol: str, first: Value, second: Value) -> bool | Unknown:
    decisive, left, right = symbol == "||", truth(first), truth(second)
    if isinstance(left, bool):
        return left if left is decisive else right
    if isinstance(right, bool):
        return right if right is decisive else left
    return left if left is right else Unknown(symbol, (left, right))


BINARY: dict[str, Callable[[Value, Value], Value]] = {
    "==": equals,
    "!=": lambda left, right: logical_not(equals(left, right)),
    "<": less,
    ">": lambda left, right: less(right, left),
    "<=": lambda left, right: logical_not(less(right, left)),
    ">=": lambda left, right: logical_not(less(left, right)),
    **{symbol: partial(arithmetic, symbol) for symbol in "+-*/%"},
}
