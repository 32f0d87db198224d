"""The tables that say what forces a replacement, one for each probed release."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path

from bot.providers.archive import Archive
from bot.providers.schema import Schema
from bot.versions import Version

DIRECTORY = Path(__file__).with_name("tables")
# A provider's history stands beside its tables.
HISTORY_SUFFIX = ".schema.zip"


class Table(Archive):
    """What one release of a provider does. Its file is named `PROVIDER-VERSION.zip`."""

    def __init__(self, path: Path, version: Version | None = None) -> None:
        super().__init__(path)
        self.version = version or Version.parse(path.stem.rpartition("-")[2])
        self._schemas: dict[str, Schema | None] = {}

    def schema(self, kind: str) -> Schema | None:
        if kind not in self._schemas:
            entry = self.entry(kind)
            self._schemas[kind] = Schema(name=kind, **json.loads(entry)) if entry else None
        return self._schemas[kind]


@cache
def tables_of(provider: str) -> tuple[Table, ...]:
    """The shipped tables of a provider, by its short name, oldest first."""
    paths = (path for path in DIRECTORY.glob("*.zip") if not path.name.endswith(HISTORY_SUFFIX))
    tables = (Table(path) for path in paths if path.stem.rpartition("-")[0] == provider)
    return tuple(sorted(tables, key=lambda table: table.version))
