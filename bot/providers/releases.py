"""The shipped tables, one for each probed release. Reading one type inflates only a few of its neighbours."""

from __future__ import annotations

import json
from bisect import bisect_right
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from bot.providers.schema import Schema
from bot.versions import Version

DIRECTORY = Path(__file__).with_name("tables")
# The member of a table that describes the release. Each other one is named for the first type in it.
ABOUT = "about.json"


class Table:
    """What one release of a provider has and does. A data source is named as `data.TYPE`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.provider, _, version = path.stem.rpartition("-")
        self.version = Version.parse(version)
        self._schemas: dict[str, Schema | None] = {}
        self._inflated: dict[str, dict[str, str]] = {}

    def __str__(self) -> str:
        return f"{self.provider} {self.version}"

    def schema(self, kind: str) -> Schema | None:
        if kind not in self._schemas:
            shard = self._shards[max(bisect_right(self._shards, kind) - 1, 0)]
            entry = self._entries(shard).get(kind)
            self._schemas[kind] = Schema(name=kind, **json.loads(entry)) if entry else None
        return self._schemas[kind]

    def kinds(self) -> list[str]:
        return [kind for shard in self._shards for kind in self._entries(shard)]

    @cached_property
    def about(self) -> dict[str, Any]:
        return dict(json.loads(self._archive.read(ABOUT)))

    @cached_property
    def _archive(self) -> Any:
        # Most reviews read no table. One that is held in memory shares no file offset with forked workers.
        from io import BytesIO
        from zipfile import ZipFile

        return ZipFile(BytesIO(self.path.read_bytes()))

    @cached_property
    def _shards(self) -> list[str]:
        return sorted(name for name in self._archive.namelist() if name != ABOUT)

    def _entries(self, shard: str) -> dict[str, str]:
        if shard not in self._inflated:
            self._inflated[shard] = dict(line.split("\t") for line in self._archive.read(shard).decode().splitlines())
        return self._inflated[shard]


@cache
def tables_of(provider: str) -> tuple[Table, ...]:
    """The tables of a provider, by its short name, oldest first."""
    tables = (Table(path) for path in DIRECTORY.glob("*.zip") if path.stem.rpartition("-")[0] == provider)
    return tuple(sorted(tables, key=lambda table: table.version))
