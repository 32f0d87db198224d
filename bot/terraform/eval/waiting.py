"""Whether a value is surely unknown until the apply, as one of its leaves is.

That passes from an operand to the result. Whatever might stop it, such as `try` or a branch that may not be taken, is
taken to stop it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeAlias

from bot.hcl.values import LazyObject, ListValue, SetValue, Unknown, Value
from bot.hcl.values.budget import spend
from bot.hcl.values.traits import traits_of

IsLeaf: TypeAlias = Callable[[Unknown], bool]


class Waiting:
    """Each answer is the leaf that the value waits for, or None."""

    def __init__(self, is_leaf: IsLeaf) -> None:
        self._is_leaf = is_leaf
        self._known: dict[int, tuple[Value, Unknown | None]] = {}

    def whole(self, value: Value) -> Unknown | None:
        """Of the value itself, and not only of something in it."""
        if not isinstance(value, Unknown):
            return None
        if id(value) not in self._known:
            spend(1)
            self._known[id(value)] = (value, value if self._is_leaf(value) else self._through(value))
        return self._known[id(value)][1]

    def keys(self, value: Value) -> Unknown | None:
        """Of what for_each takes its keys from."""
        match value:
            case SetValue() | ListValue(kind_is_open=True):
                return self._first(self.whole, value)
            case Unknown(op="toset", args=(Unknown(op="concat" | "flatten" | "sort", args=lists),)):
                return self._first(self.anywhere, lists)
        return self.whole(value)

    def anywhere(self, value: Value) -> Unknown | None:
        if isinstance(value, dict | LazyObject | tuple | SetValue):
            if id(value) not in self._known:
                spend(len(value))
                self._known[id(value)] = (value, None)
                parts = value.values() if isinstance(value, dict | LazyObject) else value
                self._known[id(value)] = (value, self._first(self.anywhere, parts))
            return self._known[id(value)][1]
        return self.whole(value)

    def _through(self, term: Unknown) -> Unknown | None:
        op, arguments = term.op, term.args
        match op, arguments:
            case "conditional", (condition, *branches):
                return self.whole(condition) or self._all(branches)
            case (("&&" | "||"), _):
                return self._all(arguments)
            case (("try" | "can"), (result, *_)):
                # An attribute that is itself the leaf is there to be read, so nothing falls back.
                is_plain = len(arguments) == (2 if op == "try" else 1)
                return result if is_plain and isinstance(result, Unknown) and self._is_leaf(result) else None
            case "==", (Unknown() as left, None):
                # Terraform knows of most results that they are not null.
                if left.op == "wholly":
                    return self.whole(left)
                return left if self._is_leaf(left) and not _is_never_null(left) else None
            case (("==" | "<" | "startswith"), _) if any(map(_is_partly_known, arguments)):
                return None
            case (("length" | "keys"), (Unknown(op="wholly", args=(dict(),)),)):
                # A variable's object type may have given it its attributes again.
                return None
            case "length", (SetValue() as members,):
                return self.keys(members)
            case "zipmap", (names, _):
                return self.anywhere(names)
            case "for_items", (_, tuple(conditions), keys, *_):
                pairs = zip(conditions, keys, strict=True) if isinstance(keys, tuple) else ()
                return self._first(self.whole, (*conditions, *(key for is_kept, key in pairs if is_kept is True)))
            case "object", (tuple(keys), _):
                return self._first(self.whole, keys)
            case "contains", (tuple() | SetValue() as members, wanted):
                # Another member may turn out to be the one that is wanted.
                open_members = [member for member in members if isinstance(member, Unknown)]
                return self.whole(wanted) or (None if isinstance(wanted, Unknown) else self._all(open_members))
        if "." in op or "::" in op:
            return None
        traits = traits_of(op)
        return self._first(self.anywhere if traits.waits_for_parts else self.whole, arguments[: traits.waits_for])

    def _all(self, values: Iterable[Value]) -> Unknown | None:
        leaves = [self.whole(value) for value in values]
        return leaves[0] if leaves and all(leaves) else None

    @staticmethod
    def _first(test: Callable[[Value], Unknown | None], values: Iterable[Value]) -> Unknown | None:
        return next(filter(None, map(test, values)), None)


def _is_partly_known(value: Value) -> bool:
    match value:
        case Unknown(op="jsonencode") | Unknown(op="length", args=(SetValue(),)):
            return True
        case Unknown(op="template" | "format", args=(str(start), *_)):
            return not start.startswith("%")
    return False


def _is_never_null(leaf: Unknown) -> bool:
    """The built-in provider promises that of an id, and so do the impure functions."""
    address = getattr(leaf.symbol, "address", None)
    return not address or address[-1].kind == "terraform_data"
