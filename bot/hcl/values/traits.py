"""What is known of an operation before its arguments are. A term's `op` names its record."""

from __future__ import annotations

from enum import Enum, auto

from msgspec import Struct

from bot.hcl.values.types import ANY_LIST, BOOL, STRING, Type


class Takes(Enum):
    # Its result is a collection of the members of its arguments.
    MEMBERS = auto()
    # Its result is one of those members.
    MEMBER = auto()


class Traits(Struct, frozen=True, kw_only=True):
    # The type that its result has in a plan.
    returns: Type | None = None
    is_never_null: bool = False
    # It succeeds or fails by the structure of its arguments, whatever unknowns lie within.
    is_structural: bool = False
    # Terraform has no result while one of so many leading arguments is unknown. None stands for all.
    waits_for: int | None = None
    # Nor has it one while any part of them is.
    waits_for_parts: bool = False
    # It takes on the marks within so many leading arguments. In the others, only a mark on the whole counts.
    marked_by_parts: int | None = None
    # It has a value only during the apply.
    is_impure: bool = False
    reads_file: bool = False
    takes: Takes | None = None


_TEST, _RESULT = Traits(returns=BOOL, is_never_null=True), Traits(is_never_null=True)
_OTHER = Traits()

# The operators and the other forms of the language. Each function adds its own record.
TRAITS: dict[str, Traits] = {
    **dict.fromkeys(("!", "&&", "||", "==", "<", "can"), _TEST),
    **dict.fromkeys(("+", "-", "*", "/", "%", "text", "for_items", "object"), _RESULT),
    **dict.fromkeys(("unread", "invalid", "cycle", "source", "instances"), Traits(waits_for=0)),
    "template": Traits(returns=STRING, is_never_null=True),
    "for": Traits(is_never_null=True, waits_for=1),
    "splat": Traits(returns=ANY_LIST, is_never_null=True, waits_for=1),
    **dict.fromkeys(("conditional", "try"), Traits(takes=Takes.MEMBERS)),
    "key": Traits(waits_for=1),
    "wholly": Traits(waits_for_parts=True),
}


def traits_of(op: str) -> Traits:
    return TRAITS.get(op, _OTHER)
