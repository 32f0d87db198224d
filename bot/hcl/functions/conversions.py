"""Functions that change a value's type or its marks."""

from __future__ import annotations

from functools import partial

from bot.hcl.functions.signature import Family, Undetermined, anything
from bot.hcl.values import Unknown, Value, terms
from bot.hcl.values.conversion import convert
from bot.hcl.values.marks import conceal, reveal
from bot.hcl.values.types import ANY, BOOL, NUMBER, STRING, ListType, MapType, SetType, Type, require_fit, typed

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
    if name == "tobool" and value.op in terms.BOOLEAN_OPS:
        return value
    if value.op == "conditional":
        return terms.on_branches(value, FUNCTIONS[name])
    if name == "toset" and value.op in ("tolist", "distinct"):
        return FUNCTIONS[name](value.args[0])
    raise Undetermined


for _name, _wanted in _TARGETS.items():
    FUNCTIONS.define(_name, partial(_fitting, _wanted))(partial(_conversion, _name))
FUNCTIONS.define("sensitive", anything)(conceal)
FUNCTIONS.define("nonsensitive", anything)(reveal)
