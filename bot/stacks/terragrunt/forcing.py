"""Computing a lazy value whole."""

from __future__ import annotations

from contextlib import suppress

from bot.hcl.values import SCALAR_TYPES, EvaluationError, LazyObject, SetValue, Unknown, Value
from bot.hcl.values.budget import spend
from bot.terraform.config.files import CHECKOUT


def force(value: Value) -> set[str]:
    """Computes every lazy part, and gives the absolute paths among them."""
    pending, seen, paths = [value], {}, set()
    while pending:
        whole = pending.pop()
        if isinstance(whole, str) and whole.startswith(CHECKOUT):
            paths.add(whole)
        if type(whole) in SCALAR_TYPES or id(whole) in seen:
            continue
        seen[id(whole)] = whole
        spend(1)
        if isinstance(whole, LazyObject):
            for name in whole:
                with suppress(EvaluationError):
                    pending.append(whole[name])
        elif isinstance(whole, dict):
            pending += whole.values()
        elif isinstance(whole, tuple | SetValue | Unknown):
            pending += whole.args if isinstance(whole, Unknown) else whole
    return paths
