"""Computing a lazy value whole."""

from __future__ import annotations

from contextlib import suppress

from bot.hcl.evaluation.substitution import Substitution
from bot.hcl.values import SCALAR_TYPES, EvaluationError, LazyObject, SetValue, Unknown, Value, parts_of
from bot.hcl.values.budget import spend
from bot.hcl.values.terms import rebuilt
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


class Plain(Substitution):
    """Makes lazy objects plain. A lazy one is copied by each substitution, and so is every term that holds it."""

    def term(self, term: Unknown) -> Unknown:
        if (new := rebuilt(term, tuple(map(self, term.args)))) is not term:
            new.symbol, new.element = term.symbol, term.element
        return new

    def _collection(self, value: Value) -> Value:
        if isinstance(value, LazyObject):
            value = dict(zip(sorted(value), parts_of(value), strict=True))
        return super()._collection(value)
