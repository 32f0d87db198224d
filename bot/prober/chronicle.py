"""Merges the schemas of a provider's releases into its history, and takes a history apart again."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from bot.prober.declared import Declared
from bot.providers.archive import write_archive
from bot.providers.history import KINDS, WORDS, Attribute, History, Node
from bot.providers.slips import words_of
from bot.providers.validation import Rules
from bot.versions import Version

_T = TypeVar("_T")


class Reading(Struct):
    """What one release has, by kind."""

    version: Version
    schemas: Mapping[str, Declared]
    has_rules: bool = False


def write_history(
    path: Path, readings: Iterable[Reading], final: Collection[str] = (), is_learned: bool = False
) -> None:
    """`final` names the releases with which a major ended."""
    ordered = sorted(readings, key=lambda reading: reading.version)
    validated = [place for place, reading in enumerate(ordered) if reading.has_rules]
    kinds = sorted({kind for reading in ordered for kind in reading.schemas})
    nodes = {kind: _merge([reading.schemas.get(kind) for reading in ordered], validated) for kind in kinds}
    names = {*kinds, *(name for each in nodes.values() for node in each for name in node.parts)}
    entries = msgspec.to_builtins(nodes)
    entries[WORDS] = " ".join(sorted({word for name in names for word in words_of(name)}))
    entries[KINDS] = {
        kind: [place for place, _ in _changes(enumerate(kind in reading.schemas for reading in ordered), False)]
        for kind in kinds
    }
    about: dict[str, object] = {
        "releases": [str(reading.version) for reading in ordered],
        "validated": [str(ordered[place].version) for place in validated],
        "final": sorted(final),
    }
    write_archive(path, about | ({"learned": True} if is_learned else {}), entries)


def _merge(by_release: Sequence[Declared | None], validated: Sequence[int]) -> list[Node]:
    nodes: list[Node] = []
    by_identity: dict[tuple[tuple[int, Declared | None], ...], int] = {}
    by_content: dict[bytes, int] = {}

    def add(changes: tuple[tuple[int, Declared | None], ...]) -> int:
        if changes not in by_identity:
            names = sorted({name for _, each in changes if each for name in each.parts})
            parts = {
                name: add(tuple(_changes(((at, each and each.parts.get(name)) for at, each in changes), None)))
                for name in names
            }
            facts = _changes(((at, each.facts if each else None) for at, each in changes), None)
            asked = ((at, next((each for since, each in changes[::-1] if since <= at), None)) for at in validated)
            rules = _changes(((at, (each and each.rules) or _NO_RULES) for at, each in asked), _NO_RULES)
            node = Node(facts, parts, rules)
            by_identity[changes] = by_content.setdefault(msgspec.json.encode(node), len(nodes))
            if by_identity[changes] == len(nodes):
                nodes.append(node)
        return by_identity[changes]

    add(tuple(_changes(enumerate(by_release), None)))
    return nodes


_NO_RULES = Rules()


def _changes(values: Iterable[tuple[int, _T]], previous: _T) -> list[tuple[int, _T]]:
    found = []
    for place, value in values:
        if value != previous:
            found.append((place, previous := value))
    return found


def readings_in(history: History) -> list[Reading]:
    def declared(attribute: Attribute, has_rules: bool, seen: dict[int, Declared]) -> Declared:
        if id(attribute.node) not in seen:
            parts = {name: declared(part, has_rules, seen) for name, part in attribute.parts.items()}
            seen[id(attribute.node)] = Declared(attribute.facts, parts, attribute.rules if has_rules else None)
        return seen[id(attribute.node)]

    readings = []
    for release in history.releases:
        schemas = ((kind, release.project(kind)) for kind in release.kinds)
        found = {kind: declared(schema, release.has_rules, {}) for kind, schema in schemas if schema}
        readings.append(Reading(release.version, found, release.has_rules))
    return readings
