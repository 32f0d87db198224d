"""Trees that live in memory."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping, Sequence

from bot.sources.trees.base import (
    FILE,
    LINK,
    MAX_FILE_BYTES,
    FileTooLarge,
    FlatTree,
    GitEntry,
    blob_id,
    join,
    matches,
    selector,
)
from bot.sources.trees.tree import Entry, EntryKind, Tree


class MemoryTree(FlatTree):
    def __init__(self, files: Mapping[str, str | bytes], symlinks: Mapping[str, str] | None = None) -> None:
        """`symlinks` gives each link's target as written, so relative to the link's directory."""
        self._contents: dict[str, bytes] = {}
        nodes = {}
        for mode, texts in ((FILE, files), (LINK, symlinks or {})):
            for path, text in texts.items():
                content = text.encode() if isinstance(text, str) else text
                nodes[path] = GitEntry(mode, blob_id(content))
                self._contents[nodes[path].id] = content
        super().__init__(nodes, self._content)

    def _content(self, id: str) -> bytes:
        if len(self._contents[id]) > MAX_FILE_BYTES:
            raise FileTooLarge
        return self._contents[id]


class Overlay:
    """`tree` with some files written. As on a disk, a write goes through symlinks."""

    def __init__(self, tree: Tree, replaced: Mapping[str, bytes]) -> None:
        self._below = tree
        self._written = {self.real_path(path): content for path, content in replaced.items()}
        self._above = MemoryTree(self._written)

    def entries(self, directory: str) -> Mapping[str, Entry]:
        real = self.real_path(directory)
        entries = {**self._below.entries(real), **self._above.entries(real)}
        for name, entry in entries.items():
            if entry.kind is EntryKind.FILE:
                entries[name] = self._above.entry(self._below.real_path(join(real, name))) or entry
        return entries

    def entry(self, path: str) -> Entry | None:
        return self._above.entry(self.real_path(path)) or self._below.entry(path)

    def read(self, path: str) -> bytes:
        real = self.real_path(path)
        return self._written[real] if real in self._written else self._below.read(path)

    def real_path(self, path: str) -> str:
        directory, name = posixpath.split(path)
        if directory and self._below.entry(path) is None and self._below.entry(directory):
            return join(self._below.real_path(directory), name)
        return self._below.real_path(path)

    def files(self, directory: str = ".") -> Sequence[str]:
        real = self.real_path(directory)
        added = (join(directory, posixpath.relpath(path, real)) for path in self._above.files(real))
        return sorted({*self._below.files(directory), *added})

    def symlinks(self) -> Mapping[str, str]:
        return self._below.symlinks()

    def search(self, pattern: re.Pattern[bytes], suffixes: tuple[str, ...]) -> Mapping[str, Sequence[str]]:
        found = dict(self._below.search(pattern, suffixes))
        for path, content in self._written.items():
            found.pop(path, None)
            if selector(suffixes)(path) and (hits := matches(pattern, content)):
                found[path] = hits
        return found
