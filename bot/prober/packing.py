"""Probes every type of a running provider, and writes what it found."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from bot.prober.chronicle import Reading
from bot.prober.moves import sources_of
from bot.prober.plugin import Broken, Plugin, Refused
from bot.prober.probing import Entry, Probe, describe
from bot.prober.shapes import shape_of
from bot.prober.validators import rules_of, with_rules
from bot.providers.history import PROVIDER_BLOCK
from bot.providers.releases import Table
from bot.providers.schema import Field
from bot.versions import Version


def read_release(plugin: Plugin, version: Version, with_their_rules: bool = True) -> Reading:
    schemas = {kind: plugin.declared(kind) for kind in plugin.kinds}
    for kind in schemas if with_their_rules else ():
        if kind != PROVIDER_BLOCK:
            schemas[kind] = with_rules(schemas[kind], rules_of(plugin, kind))
    if with_their_rules and plugin.crashes > len(schemas) / 2:
        raise Broken("it crashed or gave no answer for most of its types")
    return Reading(version, schemas, with_their_rules)


def table_kinds(plugin: Plugin) -> list[str]:
    return [*plugin.resource_types, *(kind for kind in plugin.kinds if kind.startswith("data."))]


def probe(plugin: Plugin, address: str, kind: str) -> tuple[Entry, dict[str, str]]:
    """A type's entry in the table, and by argument why the provider refused to plan."""
    try:
        # The plugin framework takes many seconds for each plan of a vast type.
        if kind.startswith("data.") or (plugin.shape(kind).is_vast and plugin.is_framework(kind)):
            return {"nested": describe(plugin.shape(kind))}, {}
        found = Probe(plugin, kind)
    except Refused as refusal:
        return {"nested": describe(shape_of(plugin.declared(kind)))}, {"": str(refusal)}
    entry = found.entry()
    if moves := sources_of(plugin, address, kind):
        entry["moves"] = moves
    refusals = {shape.dotted: str(refusal)[:300] for shape, refusal in found.bench.refusals.items()}
    return entry, {"": found.refusal} if found.refusal else refusals


def arguments_of(block: Field, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Field]]:
    """Each argument that a configuration can set, at any depth, with its path."""
    for name, field in block.fields.items():
        if field.use != "output" and (*path, name) not in (("id",), ("timeouts",)):
            yield from [((*path, name), field)] if field.nested is None else arguments_of(field, (*path, name))


def verdicts_of(table: Table) -> Counter[str | None]:
    schemas = filter(None, (table.schema(kind) for kind in table.kinds() if not kind.startswith("data.")))
    return Counter(field.replaces.get("change") for schema in schemas for _, field in arguments_of(schema))
