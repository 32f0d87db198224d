"""Gives the usual respellings of a call with unknown arguments one term, so that two commits can be compared.

A new input is mostly added so that its default changes nothing, as in `concat(var.old, var.new)`. Only the value is
kept, and not when or whether it fails, so the checks of a plan do without this.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bot.hcl.values import SetValue, Unknown, Value, operators


def rewritten(term: Unknown, may_be_caught: bool) -> Value:
    """`may_be_caught` is for a call within `try` or `can`, whose failure is a result like any other."""
    match term.op, term.args:
        case "concat", parts:
            kept = [part for part in _spliced("concat", parts) if part != ()]
            return kept[0] if len(kept) == 1 and not may_be_caught else _with(term, kept)
        case "coalesce", candidates:
            kept = [each for each in candidates if each not in (None, "")]
            return kept[0] if len(kept) == 1 and not may_be_caught else _with(term, kept)
        case "lookup", (dict() as table, _, default) if not table and not may_be_caught:
            return default
        case "lookup", (Unknown() as table, key):
            return operators.index(table, key)
        case "contains", (Unknown(op="toset", args=(Unknown() as items,)), member):
            return Unknown("contains", (items, member))
        case "element", (Unknown() as items, 0):
            return operators.index(items, 0)
        case "setsubtract", (whole, tuple() | SetValue() as removed) if not removed:
            return whole if isinstance(whole, Unknown) and whole.op == "toset" else Unknown("toset", (whole,))
    return term


def _spliced(op: str, parts: Sequence[Value]) -> Iterator[Value]:
    for part in parts:
        yield from part.args if isinstance(part, Unknown) and part.op == op and not part.type else (part,)


def _with(term: Unknown, arguments: Sequence[Value]) -> Unknown:
    return Unknown(term.op, tuple(arguments), term.element) if tuple(arguments) != term.args else term
