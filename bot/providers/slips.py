"""Tells a slip of the fingers from a name that a release which was not read may have."""

from __future__ import annotations

from collections.abc import Container, Iterable

from bot.patterns import deferred

_WORD = deferred(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
# Short words are mostly acronyms, of which many differ by one letter.
_SHORTEST = 4


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def slip_for(written: str, names: Iterable[str], vocabulary: Container[str], shortest: int = _SHORTEST) -> str | None:
    """The name from which it differs by one keystroke, where that makes a word which the provider has never used."""
    from rapidfuzz.distance import OSA

    own = words_of(written)
    for name in names:
        if OSA.distance(written, name, score_cutoff=1) != 1:
            continue
        meant = words_of(name)
        strange = [word for word in own if word not in meant]
        lost = [word for word in meant if word not in own]
        if any(word.isdigit() for word in (*strange, *lost)) or len("".join(lost)) < shortest:
            continue
        is_plural = any(word.removesuffix("s") == other.removesuffix("s") for word in strange for other in lost)
        if not is_plural and any(word not in vocabulary for word in strange):
            return name
    return None
