"""Whether one value can stand for another in any expression."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from bot.hcl.values import SCALAR_TYPES, EvaluationError, SetValue, Unknown, Value, parts_of
from bot.hcl.values.budget import spend
from bot.hcl.values.conversion import has_open_kind
from bot.hcl.values.marks import unmark


class Equivalence:
    """It is stricter than equal fingerprints, since it tells a list from a tuple. It errs only by saying no."""

    # One term may stand for other values in two places, if `hides_more` asks about more than the term.
    trusts_identity = False

    def __init__(self, hides_more: Callable[[Unknown, Unknown | None], bool]) -> None:
        """`hides_more` tells the terms that may differ though their arguments are the same.

        It is also given the term that takes the other as its first argument, if one does.
        """
        self._hides_more = hides_more
        # By the ids of two parts. They are kept beside the answer so that the ids are not reused.
        self._done: dict[tuple[int, int], tuple[bool, Value, Value]] = {}

    def __call__(self, old: Value, new: Value) -> bool:
        if type(old) is not type(new) or type(old) in SCALAR_TYPES:
            return type(old) is type(new) and old == new
        if old is new and self.trusts_identity:
            return True
        pair = id(old), id(new)
        if pair not in self._done:
            spend(1)
            # This is what a lazy object sees that holds itself.
            self._done[pair] = False, old, new
            self._done[pair] = self._compare(old, new), old, new
        return self._done[pair][0]

    def _compare(self, old: Value, new: Value) -> bool:
        if isinstance(old, Unknown) and isinstance(new, Unknown):
            return self._compare_terms(old, new)
        if type(old) not in (dict, tuple) and _kind_of(old) != _kind_of(new):
            return False
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            try:
                return old.keys() == new.keys() and all(map(self, old.values(), map(new.__getitem__, old)))
            except EvaluationError:
                return False
        assert isinstance(old, tuple | SetValue) and isinstance(new, tuple | SetValue)
        return len(old) == len(new) and all(map(self, old, new))

    def _compare_terms(self, old: Unknown, new: Unknown, reader: Unknown | None = None) -> bool:
        if (old.op, old.symbol, old.type) != (new.op, new.symbol, new.type) or self._hides_more(old, reader):
            return False
        match old.args, new.args:
            case (keys, Unknown() as before), (other_keys, Unknown() as after) if old.op == "instances":
                return self._compare_terms(before, after, reader) and self(keys, other_keys)
            case (Unknown() as before, *rest), (Unknown() as after, *others) if _is_read_from(before):
                return (
                    self._compare_terms(before, after, old)
                    and all(map(self, rest, others))
                    and len(rest) == len(others)
                )
        return self(old.args, new.args)


def _kind_of(collection: Value) -> tuple[object, object]:
    return getattr(collection, "element_type", None), getattr(collection, "kind_is_open", None)


def _is_read_from(term: Unknown) -> bool:
    """Whether what it may hide depends on its reader. The shape of a block's instances has no `element`."""
    return bool(term.element or term.symbol) or term.op == "instances"


def differ_in_kind(old: Value, new: Value) -> bool:
    """Whether they surely have other types, though their members may be the same, as a tuple and a list do."""
    spend(1)
    old, new = unmark(old)[0], unmark(new)[0]
    if not all(isinstance(side, tuple | dict | SetValue) and not has_open_kind(side) for side in (old, new)):
        return False
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() != new.keys():
        return True
    return type(old) is not type(new) or any(map(differ_in_kind, parts_of(old), parts_of(new)))
