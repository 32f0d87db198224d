"""Telling two strings apart although neither can be computed."""

from __future__ import annotations

from collections.abc import Callable

from bot.hcl.values import Unknown, Value, fingerprint, is_known

# Other words in give other words out, for all that matters here.
_WORD_FOR_WORD = frozenset(
    {"template", "format", "join", "lower", "upper", "replace", "substr", "trimspace", "sensitive"}
)
_DEEPEST = 8


def differ_in_text(old: Value, new: Value, digest_old: Callable[[Value], bytes] = fingerprint, depth: int = 0) -> bool:
    """Whether they start or end differently, or are made in one way from the same unknowns and other words."""
    if is_known(old) and is_known(new):
        return fingerprint(old) != fingerprint(new)
    ends = _fixed_ends(old), _fixed_ends(new)
    if ends[0] and ends[1] and any(not a.startswith(b) and not b.startswith(a) for a, b in zip(*ends, strict=True)):
        return True
    if isinstance(old, Unknown) and isinstance(new, Unknown) and old.op == new.op and old.op in _WORD_FOR_WORD:
        old, new = old.args, new.args
    if not isinstance(old, tuple) or not isinstance(new, tuple) or len(old) != len(new) or depth > _DEEPEST:
        return False
    unequal = [
        (before, other) for before, other in zip(old, new, strict=True) if digest_old(before) != fingerprint(other)
    ]
    return bool(unequal) and all(differ_in_text(before, other, digest_old, depth + 1) for before, other in unequal)


def _fixed_ends(value: Value) -> tuple[str, ...]:
    """The known start of a string, and its known end backwards."""
    parts = value.args if isinstance(value, Unknown) and value.op == "template" else (value,)
    first, last = (part if isinstance(part, str) else "" for part in (parts[0], parts[-1]))
    return (first, last[::-1]) if first or last else ()
