"""What a unit depends on. Two commits mostly agree on it, so it is worked out for one and verified for the other."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache

from bot.sources.tree import Kind, Tree
from bot.terraform.terragrunt.session import Session
from bot.terraform.terragrunt.unit import Unit

_UNITS_KEPT = 16_384


@dataclass(frozen=True)
class Footprint:
    module_directory: str | None
    # Each path that was read or looked for, and each directory that was listed, with what was found.
    asked: dict[str, Hashable]
    listed: dict[str, Hashable]


def remember(unit: Unit, session: Session) -> Footprint:
    tree = session.tree
    asked = {path: _state(tree, path) for path in session.asked}
    listed: dict[str, Hashable] = {directory: _listing(tree, directory) for directory in session.listed}
    footprint = Footprint(unit.module_directory, asked, listed)
    # An error may be an object that could not be had this time, which no path's state shows.
    _latest(unit.directory)[:] = [] if unit.errors else [footprint]
    return footprint


def recall(tree: Tree, directory: str) -> Footprint | None:
    for footprint in _latest(directory):
        if all(_state(tree, path) == state for path, state in footprint.asked.items()) and all(
            _listing(tree, listed) == state for listed, state in footprint.listed.items()
        ):
            return footprint
    return None


@lru_cache(maxsize=_UNITS_KEPT)
def _latest(directory: str) -> list[Footprint]:
    """A place for the last footprint of a unit in this directory, in whichever tree."""
    return []


def _state(tree: Tree, path: str) -> Hashable:
    entry = tree.entry(path)
    return entry and (tree.real_path(path), entry.kind, None if entry.kind is Kind.DIRECTORY else entry.id)


def _listing(tree: Tree, directory: str) -> Hashable:
    return tree.real_path(directory), tuple(tree.files(directory))
