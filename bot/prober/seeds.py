"""Values without which a provider refuses to plan a type, and that its validation does not suggest."""

from __future__ import annotations

import tomllib
from collections.abc import Container
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple


class Seeds(NamedTuple):
    # The values to try, by the argument's dotted path.
    values: dict[str, list[Any]]
    # Those of them that are names from a list, so that a verdict can be kept for each pair.
    listed: list[str]
    # The optional arguments and blocks that every configuration needs.
    always: list[str]
    # By argument or block, the values that others must have whenever it is tried.
    beside: dict[str, dict[str, Any]]


@cache
def _written() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text())


def seeds_for(kind: str, arguments: Container[str | None]) -> Seeds:
    """An entry is not for the releases that have the argument which its `unless` names."""
    seeds = Seeds({}, [], [], {})
    for patterns, entry in _written().items():
        if any(fnmatchcase(kind, pattern) for pattern in patterns.split()) and entry.get("unless") not in arguments:
            seeds.values.update(entry.get("values", {}) | entry.get("listed", {}))
            seeds.listed.extend(entry.get("listed", ()))
            seeds.always.extend(entry.get("always", ()))
            seeds.beside.update(entry.get("beside", {}))
    return seeds
