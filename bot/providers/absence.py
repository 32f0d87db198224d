"""Whether the release that a root uses lacks a type or an argument. Few releases have a table, so little follows."""

from __future__ import annotations

from functools import lru_cache

from msgspec import Struct

from bot.providers.releases import Table, tables_of
from bot.providers.selection import probed_name
from bot.versions import Constraint, Dialect, Version


class Feature(Struct, frozen=True):
    """A type, or with a path, one of its arguments, attributes or blocks."""

    kind: str
    path: tuple[str, ...] = ()
    as_block: bool = False

    def __str__(self) -> str:
        return ".".join((self.kind, *self.path))


class Absence(Struct, frozen=True):
    # A release that was seen to lack the feature, and the nearest that was seen to have it.
    lacking: Version
    having: Version | None
    # False where a release that the root may be using could still have it.
    is_sure: bool


def has(table: Table, feature: Feature) -> bool:
    """What lies deeper than the table goes is taken to be there."""
    schema = table.schema(feature.kind)
    field = schema.at(feature.path) if schema else None
    return field is not None and not (feature.as_block and field.attribute)


def absence_of(
    source: tuple[str, str, str], locked: Version | None, allowed: Constraint, feature: Feature
) -> Absence | None:
    """A name that a provider has removed is taken never to come back."""
    if not (chosen := _chosen(source, locked, allowed)):
        return None
    tables, used, nearest = chosen
    if has(nearest, feature):
        return None

    seen = [sighting for table in tables for sighting in _sightings(table, feature)]
    earlier = [version for version, is_there in seen if is_there and version < nearest.version]
    later = [table.version for table in tables if table.version > nearest.version and has(table, feature)]
    if earlier:
        gone = next(version for version, _ in seen if version > earlier[-1])
        if _reaches(used, f">= {gone}") or (gone.minor == 0 and _reaches(used, f">= {gone.major}")):
            is_past = used.floor is not None and (used.floor >= gone or used.floor.major > earlier[-1].major)
            return Absence(gone, earlier[-1], is_past)
        is_in_doubt = gone.major > earlier[-1].major and _reaches(used, f">= {gone.major}")
        return Absence(gone, earlier[-1], is_sure=False) if is_in_doubt else None
    # What a later major brought, and neither end of this one has, was never in this one.
    is_too_new = later and "first" in nearest.about and _reaches(used, f">= {nearest.version.major}")
    if not _passes(used, nearest) and (used.allows(nearest.version) or is_too_new):
        return Absence(nearest.version, later[0] if later else None, is_sure=True)
    return None


@lru_cache(maxsize=256)
def _chosen(
    source: tuple[str, str, str], locked: Version | None, allowed: Constraint
) -> tuple[tuple[Table, ...], Constraint, Table] | None:
    """The provider's tables, the releases that may be in use, and the table nearest to the newest of those."""
    name = probed_name(*source)
    # Terraform's own types come with Terraform, whose release no lock file gives.
    tables = tables_of(name) if name and name != "terraform" else ()
    if not tables or allowed.is_empty:
        return None
    used = _terms(f"= {locked}") if locked and allowed.allows(locked) else allowed
    return tables, used, next((table for table in tables if not _passes(used, table)), tables[-1])


def _sightings(table: Table, feature: Feature) -> list[tuple[Version, bool]]:
    """A table also lists what it lacks of the names that an early release of its major had."""
    is_there = has(table, feature)
    if is_there or "first" not in table.about:
        return [(table.version, is_there)]
    wholes = (str(Feature(feature.kind, feature.path[:length])) for length in range(len(feature.path) + 1))
    was_there = any(whole in table.about["dropped"] for whole in wholes)
    return [(Version.parse(table.about["first"]), was_there), (table.version, False)]


def _passes(used: Constraint, table: Table) -> bool:
    """Whether a release after the table's may be selected."""
    if _reaches(used, f">= {table.version.major + 1}"):
        return True
    return _reaches(used, f"> {table.version}") and not table.about.get("final")


def _terms(text: str) -> Constraint:
    return Constraint.parse(text, Dialect.PROVIDER)


def _reaches(used: Constraint, bound: str) -> bool:
    return not (used & _terms(bound)).is_empty
