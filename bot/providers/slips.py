"""Tells a slip of the fingers from a name that a release which was not read may have."""

from __future__ import annotations

from collections.abc import Container, Iterable
from itertools import groupby

from bot.patterns import deferred

_WORD = deferred(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
# Short words are mostly acronyms, of which many differ by one letter.
_SHORTEST = 4


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def slip_for(written: str, names: Iterable[str], vocabulary: Container[str], shortest: int = _SHORTEST) -> str | None:
    """The name from which it differs by one keystroke, in a way in which the provider's new names have not."""
    from rapidfuzz.distance import OSA

    near = (name for name in names if OSA.distance(written, name, score_cutoff=1) == 1)
    return next((name for name in near if _is_slip(written, name, vocabulary, shortest)), None)


def _is_slip(written: str, name: str, vocabulary: Container[str], shortest: int) -> bool:
    own, meant = words_of(written), words_of(name)
    strange, lost = [word for word in own if word not in meant], [word for word in meant if word not in own]
    if any(word.isdigit() for word in (*strange, *lost)):
        return False
    is_swapped, is_doubled = sorted(written) == sorted(name), _squeezed(written) == _squeezed(name)
    if is_swapped or (is_doubled and len(written) > len(name)):
        return True
    is_plural = any(word.removesuffix("s") == other.removesuffix("s") for word in strange for other in lost)
    return not is_plural and len("".join(lost)) >= shortest and any(word not in vocabulary for word in strange)


def _squeezed(text: str) -> list[str]:
    return [char for char, _ in groupby(text)]
