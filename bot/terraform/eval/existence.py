"""The conditions on which an instance exists, where they cannot be computed."""

from __future__ import annotations

from typing import TypeAlias

from bot.hcl.values import Unknown, Value, fingerprint
from bot.hcl.values.logic import implies
from bot.hcl.values.terms import negation

# They must all hold.
Guard: TypeAlias = frozenset[Unknown]
CERTAIN: Guard = frozenset()


def guard_of(condition: Value, holds: bool = True) -> Guard:
    """Split into its parts, so that most guards are compared as sets."""
    if not isinstance(condition, Unknown):
        return CERTAIN
    if condition.op == "!":
        return guard_of(condition.args[0], not holds)
    if condition.op == ("&&" if holds else "||"):
        return CERTAIN.union(*(guard_of(part, holds) for part in condition.args))
    test = condition if holds else negation(condition)
    assert isinstance(test, Unknown)
    return frozenset({test})


def entails(guard: Guard, other: Guard) -> bool:
    """Whether the other holds wherever this one does."""
    return other <= guard or all(implies(_in_order(guard), test) for test in other - guard)


def either(first: Guard, second: Guard) -> Guard:
    if not first or not second or first == second:
        return first and second
    return frozenset({Unknown("||", tuple(sorted(map(_as_one, (first, second)), key=fingerprint)))})


def chosen(condition: Value, if_true: Guard, if_false: Guard) -> Guard:
    if if_true == if_false:
        return if_true
    return frozenset({Unknown("conditional", (condition, _as_one(if_true), _as_one(if_false)))})


def _as_one(guard: Guard) -> Value:
    return Unknown("&&", _in_order(guard))


def _in_order(guard: Guard) -> tuple[Value, ...]:
    """The search has a limit, so its answer must not hang on the order of a set."""
    return tuple(sorted(guard, key=fingerprint))
