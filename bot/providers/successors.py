"""What takes the place of a name that a provider has removed or deprecated."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from msgspec import Struct

from bot.hcl.values import Value
from bot.providers.edits import Arguments
from bot.providers.history import Release
from bot.providers.slips import words_of


class Successor(Struct, frozen=True):
    name: str
    # Whether it has the same words and the same type, so that it can only mean the same.
    is_alike: bool = False
    # Whether only its words suggest it, and the provider does not recommend it.
    is_guess: bool = False


def successor_of(release: Release, kind: str, path: Sequence[str]) -> Successor | None:
    """A name of the same words, or else the one in the provider's deprecation message, or else one that is like it."""
    present = release.attribute(kind, path)
    last = (release if present.facts.deprecated else None) if present else release.last_with(kind, path)
    if not last or not (old := last.attribute(kind, path)):
        return None
    holder = release.attribute(kind, path[:-1]) if path else None
    siblings = {name: part for name, part in holder.parts.items() if name != path[-1]} if holder else {}
    settable = {name: part for name, part in siblings.items() if part.facts.use != "output"}
    for name, part in settable.items():
        is_same_type = (part.facts.type, part.facts.form) == (old.facts.type, old.facts.form)
        if is_same_type and not part.parts and _sense(name) == _sense(path[-1]):
            return Successor(name, is_alike=True)
    prefix = kind.removesuffix(kind.rpartition(".")[2])
    for name in (rules.successor for _, rules in reversed(old.node.rules) if rules.successor):
        if name in siblings or release.schema(prefix + name) or release.schema(name):
            return Successor(name)
    akin = [name for name in settable if _is_akin(name, path[-1]) and _came_later(last, kind, path, name)]
    return Successor(akin[0], is_guess=True) if len(akin) == 1 else None


def _sense(name: str) -> list[str]:
    """Such as of `enable_http2` and `http2_enabled`. The order of other words may matter."""
    words = words_of(name)
    flag = ["enabled"] if words[:1] == ["enable"] or words[-1:] == ["enabled"] else []
    return [word for word in words if not flag or word not in ("enable", "enabled", "is")] + flag


def _is_akin(name: str, other: str) -> bool:
    words, others = set(words_of(name)), set(words_of(other))
    return words <= others or others <= words


def _came_later(last: Release, kind: str, path: Sequence[str], sibling: str) -> bool:
    first = next(release for release in last.history.releases if release.attribute(kind, path))
    return not first.attribute(kind, (*path[:-1], sibling))


class Carrying:
    """Spells an object's old arguments as its state holds them under a release that has other names for them."""

    def __init__(self, release: Release, kind: str) -> None:
        self._release, self._kind = release, kind
        # The names that gave way to each other, though their values cannot be compared. The state may hold the new one.
        self.unsure: set[tuple[str, ...]] = set()

    def carried(self, old: Arguments, new: Arguments, around: tuple[str, ...] = ()) -> dict[str, Value]:
        release, kind = self._release, self._kind
        found: dict[str, Value] = {}
        for name, value in old.items():
            path = (*around, name)
            if name in new:
                found[name] = self._in_blocks(value, new[name], path)
                continue
            heir = successor_of(release, kind, path) or successor_of(release.lineage.releases[-1], kind, path)
            is_removed = not release.attribute(kind, path) and release.last_with(kind, path) is not None
            if heir and heir.name not in old and (heir.name in new or is_removed):
                if heir.is_alike or (heir.name in new and new[heir.name] == value):
                    found[heir.name] = value
                    continue
                self.unsure |= {path, (*around, heir.name)}
            if not is_removed:
                found[name] = value
        return found

    def _in_blocks(self, old: Value, new: Value, path: tuple[str, ...]) -> Value:
        if not isinstance(old, tuple) or not isinstance(new, tuple) or len(old) != len(new):
            return old
        return tuple(
            self.carried(before, after, path) if isinstance(before, Mapping) and isinstance(after, Mapping) else before
            for before, after in zip(old, new, strict=True)
        )
