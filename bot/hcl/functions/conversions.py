"""Functions that change a value's type or its marks."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from bot.hcl.evaluation.scope import Function
from bot.hcl.functions.signature import Family, Undetermined, anything, not_computed
from bot.hcl.values import Unknown, Value, terms
from bot.hcl.values.conversion import convert
from bot.hcl.values.marks import Mark, MarkKind, mark, reveal, unmark
from bot.hcl.values.traits import Takes
from bot.hcl.values.types import (
    ANY,
    ANY_LIST,
    ANY_MAP,
    BOOL,
    NUMBER,
    STRING,
    ListType,
    MapType,
    SetType,
    Type,
    require_fit,
    typed,
)

FUNCTIONS = Family()

_TARGETS: dict[str, Type] = {
    "tostring": STRING,
    "tonumber": NUMBER,
    "tobool": BOOL,
    "tolist": ListType(ANY),
    "toset": SetType(ANY),
    "tomap": MapType(ANY),
}


def _fitting(wanted: Type, value: Value) -> Value:
    if isinstance(value, Unknown) and value.type:
        require_fit(value.type, wanted)
    return value


def _conversion(name: str, value: Value) -> Value:
    if not isinstance(value, Unknown):
        return convert(value, _TARGETS[name])
    if value.op == name or (name, value.op) == ("tostring", "template"):
        return typed(value, None)
    if name == "tobool" and terms.is_test(value):
        return value
    if value.op == "conditional":
        return terms.on_branches(value, FUNCTIONS[name])
    if name == "toset" and value.op in ("tolist", "distinct"):
        return FUNCTIONS[name](value.args[0])
    raise Undetermined


def _on_marks(name: str) -> Callable[[Function], Function]:
    return FUNCTIONS.define(name, anything, handles_marks=True, waits_for=0)


@_on_marks("ephemeralasnull")
def _without_ephemeral_parts(value: Value) -> Value:
    def cleared(term: Unknown) -> Value:
        inner, marks = unmark(term)
        if any(each.kind is MarkKind.EPHEMERAL for each in marks):
            return None
        return mark(_without_ephemeral_parts(inner), marks) if marks else term

    return terms.map_leaves(value, cleared)


@_on_marks("nonsensitive")
def _nonsensitive(value: Value) -> Value:
    inner, marks = unmark(value)
    kept = frozenset(each for each in marks if each.kind is not MarkKind.SENSITIVE)
    # Terraform may have marked the whole where only its parts or its branches surely are.
    return mark(inner if marks or not isinstance(inner, Unknown) else reveal(inner), kept)


@_on_marks("issensitive")
def _issensitive(value: Value) -> Value:
    """Terraform marks more values than are known to be marked here."""
    return any(each.kind is MarkKind.SENSITIVE and not each.is_idle for each in unmark(value)[1]) or not_computed()


for _name, _wanted in _TARGETS.items():
    FUNCTIONS.define(
        _name,
        partial(_fitting, _wanted),
        returns=_wanted if _wanted in (STRING, ANY_LIST, ANY_MAP) else None,
        marked_by_parts=None if _name == "toset" else 0,
        takes=Takes.MEMBERS if _name in ("tolist", "toset", "tomap") else None,
    )(partial(_conversion, _name))
_on_marks("sensitive")(lambda value: mark(value, frozenset({Mark(MarkKind.SENSITIVE)})))
