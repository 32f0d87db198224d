"""Writes a table, and counts its verdicts."""

import json
import zipfile
from collections import Counter

from bot.providers.releases import ABOUT

# A shard is closed once its text is this long. Larger ones compress better, and take longer to read.
SHARD_BYTES = 100_000


def write_table(path, about, entries):
    """The same entries always give the same bytes."""
    shards, name = {}, None
    for kind in sorted(entries):
        if name is None or len(shards[name]) > SHARD_BYTES:
            name = kind
        shards[name] = f"{shards.get(name, '')}{kind}\t{json.dumps(entries[kind], separators=(',', ':'))}\n"
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in {ABOUT: json.dumps(about), **shards}.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_LZMA)


def arguments_of(block, path=()):
    """Each argument that a configuration can set, at any depth, with its path."""
    for name, field in block.fields.items():
        if field.use != "output" and (*path, name) not in (("id",), ("timeouts",)):
            yield from [((*path, name), field)] if field.nested is None else arguments_of(field, (*path, name))


def verdicts_of(table):
    schemas = (table.schema(kind) for kind in table.kinds() if not kind.startswith("data."))
    return Counter(field.replaces.get("change") for schema in schemas for _, field in arguments_of(schema))
