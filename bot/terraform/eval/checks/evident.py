"""The types that unknown values evidently have, by what makes them."""

from __future__ import annotations

from bot.hcl.values import Unknown, Value
from bot.hcl.values.terms import map_leaves
from bot.hcl.values.types import ANY, STRING, ListType, MapType, Type, typed
from bot.terraform.addresses import is_managed
from bot.terraform.eval.scope import Managed

_RESULTS: dict[str, Type] = {
    **dict.fromkeys(("template", "format", "join", "jsonencode", "lower", "replace", "tostring", "upper"), STRING),
    **dict.fromkeys(("compact", "concat", "distinct", "flatten", "keys", "splat", "split", "values"), ListType(ANY)),
    **dict.fromkeys(("formatlist", "range", "sort", "tolist"), ListType(ANY)),
    **dict.fromkeys(("merge", "tomap", "zipmap"), MapType(ANY)),
}
_TEXT_ATTRIBUTES = ("id", "arn")


def with_evident_types(value: Value) -> Value:
    """It holds in a plan. During validation, a function of a value of any type may give any type."""
    return map_leaves(value, lambda term: typed(term, term.type or _type(term)))


def with_evident_attributes(instance: Unknown) -> Unknown:
    """A resource instance whose `id` and `arn` are known to be text."""

    def attribute(name: Value) -> Value:
        term = Unknown("get", (instance, name))
        term.type = _type(term)
        return term

    return instance.twin(attribute, None)


def _type(term: Unknown) -> Type | None:
    match term.op, term.args:
        case "get", (Unknown(symbol=Managed(address)), attribute) if attribute in _TEXT_ATTRIBUTES:
            return STRING if is_managed(address[-1].kind) else None
        case (("for" | "for_items"), (_, _, key, *_)):
            return ListType(ANY) if key is None else MapType(ANY)
    return _RESULTS.get(term.op)
