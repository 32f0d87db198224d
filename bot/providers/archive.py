"""The format of provider data: a zip file of lines, one for each type, in shards that are inflated one at a time."""

from __future__ import annotations

import json
from bisect import bisect_right
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from zipfile import ZipFile

# The member that describes the whole. Each other one is named for the first type in it.
_ABOUT = "about.json"
# A shard is closed once its text is this long. Larger ones compress better, and take longer to read.
_SHARD_BYTES = 100_000


class Archive:
    """A data source is named as `data.TYPE`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._inflated: dict[str, dict[str, str]] = {}

    def entry(self, kind: str) -> str | None:
        shards = self._shards
        return self._entries(shards[max(bisect_right(shards, kind) - 1, 0)]).get(kind) if shards else None

    def kinds(self) -> list[str]:
        return [kind for shard in self._shards for kind in self._entries(shard)]

    @cached_property
    def about(self) -> dict[str, Any]:
        return dict(json.loads(self._zip.read(_ABOUT)))

    @cached_property
    def _zip(self) -> ZipFile:
        # Many reviews read none. One that is held in memory shares no file offset with forked workers.
        from io import BytesIO
        from zipfile import ZipFile

        return ZipFile(BytesIO(self.path.read_bytes()))

    @cached_property
    def _shards(self) -> list[str]:
        return sorted(name for name in self._zip.namelist() if name != _ABOUT)

    def _entries(self, shard: str) -> dict[str, str]:
        if shard not in self._inflated:
            self._inflated[shard] = dict(line.split("\t") for line in self._zip.read(shard).decode().splitlines())
        return self._inflated[shard]


def write_archive(path: Path, about: Mapping[str, Any], entries: Mapping[str, Any]) -> None:
    """The same entries always give the same bytes."""
    from zipfile import ZIP_LZMA, ZipFile, ZipInfo

    shards: dict[str, str] = {}
    name = ""
    for kind in sorted(entries):
        if not name or len(shards[name]) > _SHARD_BYTES:
            name = kind
        shards[name] = f"{shards.get(name, '')}{kind}\t{json.dumps(entries[kind], separators=(',', ':'))}\n"
    with ZipFile(path, "w") as archive:
        for name, text in {_ABOUT: json.dumps(about), **shards}.items():
            archive.writestr(ZipInfo(name), text, ZIP_LZMA)
