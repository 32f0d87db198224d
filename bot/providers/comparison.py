"""Compares two values of an argument as its provider would."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation

from bot.hcl.values import SetValue, Unknown, Value, to_text
from bot.hcl.values.budget import spend
from bot.providers.answers import Answer, CompareUnknown, Difference
from bot.providers.schema import Field

# Sets with unknown members are matched pair by pair, up to this many pairs.
MOST_PAIRS = 10_000


def _canonical_json(text: str) -> str:
    with suppress(ValueError, RecursionError):
        return json.dumps(json.loads(text), sort_keys=True)
    return text


# What a provider can ignore in a string, by the name that the tables give it.
SPELLINGS: Mapping[str, Callable[[str], str]] = {
    "json": _canonical_json,
    "case": str.lower,
    "spaces": lambda text: text.replace(" ", ""),
    "dot": lambda text: text.removesuffix("."),
    "link": lambda text: text.rpartition("/")[2],
}


def converted(value: Value, type: str) -> Value:
    """The value as Terraform hands it to the provider. A type is written as `string` or `set/string`."""
    spend(1)
    outer, _, inner = type.partition("/")
    if outer == "set" and isinstance(value, Unknown) and value.op in ("toset", "tolist", "distinct", "sort"):
        return converted(value.args[0], type)
    if isinstance(value, Mapping):
        return {key: converted(value[key], inner) for key in value if value[key] is not None}
    if isinstance(value, tuple | SetValue):
        members = [converted(member, inner) for member in value]
        return SetValue(members) if outer == "set" else tuple(members)
    if outer == "string" and isinstance(value, int | Decimal):
        return to_text(value)
    if outer == "bool" and isinstance(value, str):
        return {"true": True, "1": True, "false": False, "0": False}.get(value, value)
    if outer == "number" and isinstance(value, str | float):
        with suppress(InvalidOperation):
            return number if (number := Decimal(str(value))).is_finite() else value
    return value


def is_empty(value: Value) -> bool:
    return not isinstance(value, Unknown) and not value


def is_switched_on(flag: Value) -> Answer:
    return Answer.MAYBE if isinstance(flag, Unknown) else Answer.of(converted(flag, "bool") is True)


def difference(field: Field, old: Value, new: Value, compare_unknown: CompareUnknown) -> Difference:
    """Takes converted values."""

    def compare(left: Value, right: Value) -> Difference:
        if isinstance(left, Unknown) or isinstance(right, Unknown):
            return compare_unknown(left, right)
        if isinstance(left, str) and isinstance(right, str):
            return _compare_text(field, left, right)
        if isinstance(left, SetValue) and isinstance(right, SetValue):
            return _compare_sets(field, left.members, right.members, compare)
        if isinstance(left, tuple) and isinstance(right, tuple) and len(left) == len(right):
            return max(map(compare, left, right), default=Difference.SAME)
        if isinstance(left, dict) and isinstance(right, dict):
            return max((compare(left.get(key), right.get(key)) for key in left | right), default=Difference.SAME)
        is_same = left == right and isinstance(left, bool) == isinstance(right, bool)
        return Difference.SAME if is_same else Difference.DIFFERENT

    return compare(old, new)


def _compare_text(field: Field, old: str, new: str) -> Difference:
    # Two links with one last part may still lead to different projects.
    are_links = "link" in field.ignores and "/" in old and "/" in new and not (old.endswith(new) or new.endswith(old))
    for name, respell in SPELLINGS.items():
        if name in field.ignores:
            old, new = respell(old), respell(new)
    if old != new:
        return Difference.DIFFERENT
    return Difference.UNSURE if are_links else Difference.SAME


def _compare_sets(
    field: Field, old: Sequence[Value], new: Sequence[Value], compare: Callable[[Value, Value], Difference]
) -> Difference:
    """Each member is judged by its closest counterpart on the other side."""
    if not old or not new:
        return Difference.DIFFERENT if old or new else Difference.SAME
    shared = {member for member in old if isinstance(member, str)} & {
        member for member in new if isinstance(member, str)
    }
    left, right = ([m for m in side if not (isinstance(m, str) and m in shared)] for side in (old, new))
    if not left or not right:
        return Difference.DIFFERENT if left or right else Difference.SAME
    if not field.ignores and {*map(type, (*left, *right))} == {str}:
        return Difference.DIFFERENT
    if len(left) * len(right) > MOST_PAIRS:
        return Difference.UNSURE
    grid = [[compare(before, after) for after in right] for before in left]
    return max(*map(min, grid), *map(min, zip(*grid, strict=True)))
