"""Gives a term other arguments, and runs again the evaluator's own operation that made it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from bot.hcl.evaluation.loops import gathered
from bot.hcl.functions import STANDARD
from bot.hcl.values import FAILURE, MARKED, SetValue, Unknown, Value, operators, terms
from bot.hcl.values.marks import NO_MARKS, conceal, mark, unmark
from bot.hcl.values.picks import PICK, picked

# These have a result though an argument fails.
_FORGIVING: Mapping[str, Callable[..., Value]] = {
    "conditional": terms.conditional,
    "try": terms.tried,
    "can": terms.succeeds,
    **{symbol: partial(operators.logical, symbol) for symbol in ("&&", "||")},
}
# Unlike functions, these leave marks to their caller.
_OPERATORS: Mapping[str, Callable[..., Value]] = {
    **operators.BINARY,
    "!": operators.logical_not,
    "get": operators.index,
    "template": lambda *parts: terms.template(parts),
}
_STRICT: Mapping[str, Callable[..., Value]] = {
    **STANDARD,
    **_OPERATORS,
    PICK: picked,
    # The shape of each of these has no values.
    "zipmap": lambda names, *items: STANDARD["zipmap"](names, *items) if items else _shape_from(names),
    "for_items": lambda *parts: gathered(*parts) if parts[3:] else Unknown("for_items", parts),
}


def recomputed(term: Unknown, arguments: tuple[Value, ...]) -> Value:
    if term.op == MARKED:
        return conceal(mark(arguments[0], unmark(term)[1]))
    if term.op in _STRICT and any(argument is FAILURE for argument in arguments):
        return FAILURE
    if term.op in _OPERATORS and (marks := NO_MARKS.union(*(unmark(each)[1] for each in arguments))):
        return conceal(mark(recomputed(term, tuple(unmark(each)[0] for each in arguments)), marks))
    match term.op, arguments:
        case "for", (Unknown(args=(tuple() | dict() | SetValue() as looped, _)), _, key, *_) if not looped:
            return () if key is None else {}
    operation = _FORGIVING.get(term.op) or _STRICT.get(term.op)
    return terms.or_failure(operation, *arguments) if operation else Unknown(term.op, arguments)


def _shape_from(names: Value) -> Value:
    if not isinstance(names, tuple):
        return Unknown("zipmap", (names,))
    return terms.shape(STANDARD["zipmap"](names, (None,) * len(names)))
