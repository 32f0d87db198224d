"""Telling what a misspelled word stands for."""

from __future__ import annotations

from collections.abc import Iterable


def closest(word: str, choices: Iterable[str], least_likeness: float = 0.6) -> str | None:
    # Imported late, for a quick start.
    from difflib import get_close_matches

    return next(iter(get_close_matches(word, list(choices), 1, least_likeness)), None)
