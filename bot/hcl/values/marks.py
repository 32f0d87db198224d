"""Sensitive strings are held as unknowns, so that nothing computed from one can ever be printed."""

from __future__ import annotations

from bot.hcl.values import Unknown, Value
from bot.hcl.values.terms import map_leaves

_SENSITIVE = "sensitive"


def conceal(value: Value) -> Value:
    """Equal secrets stay equal. The shape stays known, and so does whether a string is empty."""
    return map_leaves(
        value, lambda leaf: Unknown(_SENSITIVE, (leaf,)) if leaf and isinstance(leaf, str) else leaf, kept=set()
    )


def reveal(value: Value) -> Value:
    return map_leaves(value, lambda term: term.args[0] if term.op == _SENSITIVE else term)
