"""What each unit depends on. Evaluating them all is dear, so the answer is kept, and used while its files stand."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from bot import __version__
from bot.sources.cache import Cache, Key
from bot.sources.trees.tree import EntryKind, Tree
from bot.stacks.terragrunt.environments import in_each_environment, loaded_in
from bot.stacks.terragrunt.session import matching
from bot.terraform.config.description import RootDescription

_FORMAT = "8"


class Footprint(NamedTuple):
    module_directories: Sequence[str]
    # Whether it takes them from another ref of the repository.
    is_pinned: bool
    # Which makes it a unit whatever other directories hold, as nothing may include it.
    has_include: bool
    # Each path that was read or looked for, and each directory that was listed.
    asked: Sequence[str]
    listed: Sequence[str]
    # For the paths that were only partly known.
    patterns: Sequence[str]
    # The files that fit one of those, and that none of its environments takes.
    passed_over: Sequence[str]
    # The paths that its inputs name.
    named: Sequence[str]
    # The units whose outputs it reads, and the text in which its backend's settings stand.
    producers: Sequence[str]
    backend: str


def footprints(
    tree: Tree, candidates: Sequence[str], is_unit: Callable[[str], bool], cache: Cache | None
) -> dict[str, Footprint]:
    """The footprint of each candidate that is a unit."""
    recalled = _recall(tree, cache, _key(candidates)) if cache else {}
    found, doubtful = {}, set()
    for directory in candidates:
        footprint = recalled.get(directory)
        if not (footprint and footprint.has_include) and not is_unit(directory):
            continue
        if not footprint:
            general = loaded_in(tree, directory, {})
            loads = in_each_environment(*general)
            sessions, units = [general[0], *(session for session, _ in loads)], [unit for _, unit in loads]
            asked = {path for session in sessions for path in session.asked}
            open_patterns = {pattern for session, _ in loads for pattern in session.patterns}
            footprint = Footprint(
                sorted({unit.module_directory for unit in units if unit.module_directory}),
                all(unit.own_ref for unit in units),
                any(session.included for session in sessions),
                [*asked],
                [*{path for session in sessions for path in session.listed}],
                [*{pattern for session in sessions for pattern in session.patterns}],
                [*_matching(tree, general[0].patterns) - _matching(tree, open_patterns) - asked],
                [*{path for unit in units for path in unit.named_paths}],
                sorted({read.directory for unit in units for read in unit.dependencies}),
                " ".join(map(_backend_text, units)),
            )
            # An error may be an object that could not be had this time, which no path's state shows.
            if any(unit.errors or (unit.unavailable and not each.has_unknown_release) for each, unit in loads):
                doubtful.add(directory)
        found[directory] = footprint
    lasting = {directory: footprint for directory, footprint in found.items() if directory not in doubtful}
    if cache and lasting.keys() - recalled.keys():
        _store(tree, cache, _key(candidates), lasting)
    return found


def _matching(tree: Tree, patterns: Iterable[str]) -> set[str]:
    return {path for pattern in patterns for path in matching(tree, pattern)}


def _backend_text(unit: RootDescription) -> str:
    settings = unit.backend[1].values() if unit.backend else ()
    generated = (file.text for file in unit.generated if b"backend" in file.text or b"cloud" in file.text)
    return " ".join((*(text for text in settings if isinstance(text, str)), *map(bytes.decode, generated)))


def _key(candidates: Sequence[str]) -> Key:
    """Two repositories may share a key: it costs time, as all that is recalled is verified."""
    return "terragrunt footprints", _FORMAT, __version__, candidates[0]


def _store(tree: Tree, cache: Cache, key: Key, units: Mapping[str, Footprint]) -> None:
    asked = {path: _state(tree, path) for path in {path for unit in units.values() for path in unit.asked}}
    listed = {path: _listing(tree, path) for path in {path for unit in units.values() for path in unit.listed}}
    matched = {each: matching(tree, each) for each in {each for unit in units.values() for each in unit.patterns}}
    cache.store_json(key, {"units": units, "asked": asked, "listed": listed, "matched": matched})


def _recall(tree: Tree, cache: Cache, key: Key) -> dict[str, Footprint]:
    stored = cache.load_json(key)
    if not stored:
        return {}
    changed = {path for path, state in stored["asked"].items() if _state(tree, path) != state}
    relisted = {path for path, state in stored["listed"].items() if _listing(tree, path) != state}
    rematched = {pattern for pattern, paths in stored["matched"].items() if matching(tree, pattern) != paths}
    units = ((directory, Footprint(*fields)) for directory, fields in stored["units"].items())
    return {
        at: unit
        for at, unit in units
        if changed.isdisjoint(unit.asked) and relisted.isdisjoint(unit.listed) and rematched.isdisjoint(unit.patterns)
    }


def _state(tree: Tree, path: str) -> str | None:
    entry = tree.entry(path)
    return (
        f"{entry.kind.name} {'' if entry.kind is EntryKind.DIRECTORY else entry.id} {tree.real_path(path)}"
        if entry
        else None
    )


def _listing(tree: Tree, directory: str) -> str:
    return hashlib.sha256(ascii((tree.real_path(directory), list(tree.files(directory)))).encode()).hexdigest()
