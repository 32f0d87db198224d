"""What takes the place of a name that a provider has removed."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from bot.providers.history import Release
from bot.providers.slips import words_of


class Successor(Struct, frozen=True):
    name: str
    # Whether it has the same words and the same type, so that it can only mean the same.
    is_alike: bool = False


def successor_of(release: Release, kind: str, path: Sequence[str]) -> Successor | None:
    """By the provider's deprecation message, or else by a name of the same words that came as this one went."""
    if not (last := release.last_with(kind, path)):
        return None
    old, holder = last.attribute(kind, path), release.attribute(kind, path[:-1])
    assert old
    siblings = holder.parts if holder and path else {}
    for name, part in siblings.items():
        is_same_type = (part.facts.type, part.facts.form) == (old.facts.type, old.facts.form)
        if is_same_type and not part.parts and part.facts.use != "output" and _sense(name) == _sense(path[-1]):
            return Successor(name, is_alike=True)
    recommended = (rules.successor for _, rules in reversed(old.node.rules) if rules.successor)
    prefix = kind.removesuffix(kind.rpartition(".")[2])
    known = (name for name in recommended if name in siblings or release.schema(prefix + name) or release.schema(name))
    return next(map(Successor, known), None)


def _sense(name: str) -> list[str]:
    """Such as of `enable_http2` and `http2_enabled`. The order of other words may matter."""
    words = words_of(name)
    flag = ["enabled"] if words[:1] == ["enable"] or words[-1:] == ["enabled"] else []
    return [word for word in words if not flag or word not in ("enable", "enabled", "is")] + flag
