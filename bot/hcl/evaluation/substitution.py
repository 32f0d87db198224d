"""Puts values in the place of terms."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from operator import is_

from bot.hcl.evaluation.operations import recomputed
from bot.hcl.values import (
    SCALAR_TYPES,
    EvaluationError,
    LazyObject,
    SetValue,
    Unknown,
    Value,
    parts_of,
)
from bot.hcl.values.budget import spend
from bot.hcl.values.conversion import convert


class Substitution:
    """A subclass says what a term becomes. Parts that do not change are shared with the original."""

    def __init__(self) -> None:
        # The value is kept beside its result so that its id is not reused.
        self._done: dict[int, tuple[Value, Value]] = {}

    def __call__(self, value: Value) -> Value:
        if type(value) in SCALAR_TYPES:
            return value
        done, key = self._done, id(value)
        if key in done:
            return done[key][1]
        spend(1)
        # This is what a value sees that leads back to itself.
        done[key] = value, value
        result = self.term(value) if type(value) is Unknown else self._collection(value)
        if result is not value and type(value) is Unknown and value.type:
            # The term was converted to that type, which may need an attribute that only a provider adds.
            with suppress(EvaluationError):
                result = convert(result, value.type)
        done[key] = value, result
        return result

    def term(self, term: Unknown) -> Value:
        if term.op == "conditional" and not isinstance(condition := self(term.args[0]), Unknown):
            return self(term.args[1 if condition in (True, "true") else 2])
        parts, is_altered = [], False
        for old in term.args:
            parts.append(new := old if type(old) in SCALAR_TYPES else self(old))
            is_altered = is_altered or new is not old
        if not is_altered:
            return term
        return recomputed(term, tuple(parts))

    def _collection(self, value: Value) -> Value:
        if isinstance(value, LazyObject):
            return value.mapped(self)
        if isinstance(value, dict):
            entries = {key: part if type(part) in SCALAR_TYPES else self(part) for key, part in value.items()}
            return value if all(map(is_, entries.values(), value.values())) else type(value)(entries)
        assert isinstance(value, tuple | SetValue)
        members = [part if type(part) in SCALAR_TYPES else self(part) for part in value]
        return value if all(map(is_, members, value)) else type(value)(members)


class Assumption(Substitution):
    """Takes one term to have the given value."""

    def __init__(self, subject: Unknown, value: Value) -> None:
        super().__init__()
        self._subject, self._symbols, self._value = subject, subject.symbols, value

    def term(self, term: Unknown) -> Value:
        # Another loop over the same keys has a current key of its own, which is spelled alike.
        if not self._symbols <= term.symbols or (term.op == "for" and term.args[0] == self._subject):
            return term
        return self._value if term.op == self._subject.op and term == self._subject else super().term(term)


def terms_in(value: Value) -> Iterator[Unknown]:
    """Every term in the value once, outermost first."""
    pending, seen = [value], {id(value)}
    for part in pending:
        if isinstance(part, Unknown):
            yield part
        for member in part.args if type(part) is Unknown else parts_of(part):
            if type(member) not in SCALAR_TYPES and id(member) not in seen:
                seen.add(id(member))
                pending.append(member)
