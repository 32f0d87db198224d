"""Sensitive and ephemeral are marks on a value, as in Terraform.

A marked value is held as a term around it. Whatever does not ask for what is inside takes it for unknown, and so can
never print it. The evaluator computes with what is inside, and puts the marks on the result.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from enum import Enum
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from bot.hcl.values import FAILURE, MARKED, SCALAR_TYPES, LazyObject, SetValue, Unknown, Value
from bot.hcl.values.budget import spend
from bot.hcl.values.terms import map_leaves, rebuilt


class MarkKind(Enum):
    SENSITIVE = "sensitive"
    EPHEMERAL = "ephemeral"


class Mark(Struct, frozen=True):
    kind: MarkKind
    # The declaration that puts it there, and which of its attributes. A function has neither.
    source: Hashable = None
    attribute: str = ""
    # It comes from an operand that may have no part in the value, such as a branch that is not taken. Terraform keeps
    # the mark of that from release 1.10 on.
    is_idle: bool = False


Marks: TypeAlias = frozenset[Mark]
NO_MARKS: Marks = frozenset()
# Their result holds all that their arguments hold, though its length is not known.
_GATHERING = ("concat", "flatten", "tolist")


def unmark(value: Value) -> tuple[Value, Marks]:
    """The value without its own marks. Its parts keep theirs."""
    if type(value) is Unknown and value.op == MARKED:
        assert isinstance(value.symbol, frozenset)
        return value.args[0], value.symbol
    return value, NO_MARKS


def mark(value: Value, marks: Marks) -> Value:
    if not marks or value is FAILURE:
        return value
    inner, own = unmark(value)
    term = Unknown(MARKED, (inner,))
    term.symbol = marks | own
    return term


def without_idle_marks(value: Value) -> Value:
    inner, marks = unmark(value)
    return inner if all(each.is_idle for each in marks) else value


def idle(marks: Marks) -> Marks:
    return frozenset(replace(each, is_idle=True) for each in marks)


def marks_within(values: Iterable[Value], forcing: bool = False) -> Marks:
    """The marks of the values and of their parts. Lazy objects are looked into only with `forcing`."""
    found, pending, seen = NO_MARKS, [values], set()
    for parts in pending:
        for part in parts:
            if type(part) is Unknown and part.op == MARKED:
                part, marks = unmark(part)
                found |= marks
            if type(part) is Unknown and part.op in _GATHERING:
                part = part.args
            if type(part) in SCALAR_TYPES or id(part) in seen:
                continue
            if isinstance(part, dict | tuple | SetValue) or (forcing and isinstance(part, LazyObject)):
                seen.add(id(part))
                spend(len(part) >> 4)
                members = part.values() if isinstance(part, dict | LazyObject) else part
                if not SCALAR_TYPES.issuperset(map(type, members)):
                    pending.append(members)
    return found


def conceal(value: Value) -> Value:
    """Moves a value's own marks to its leaves. Its shape then shows, and so do its bools, nulls and empty strings."""
    inner, marks = unmark(value)
    if not marks:
        return value

    def concealed(leaf: Value) -> Value:
        if unmark(leaf)[1]:
            return conceal(mark(leaf, marks))
        return leaf if leaf is None or leaf == "" or isinstance(leaf, bool) else mark(leaf, marks)

    return map_leaves(inner, concealed, kept=set())


def reveal(value: Value) -> Value:
    """Takes off every mark. The result is for computing and comparing, and never for showing."""
    return map_leaves(value, _revealed)


def _revealed(term: Unknown) -> Value:
    if term.op == MARKED:
        return reveal(term.args[0])
    return rebuilt(term, tuple(map(reveal, term.args))) if term.op in _GATHERING else term
