"""A fetched package as one cache item. It is never unpacked onto the disk, so no path in it can do harm."""

from __future__ import annotations

import json
import zlib

from bot.sources.trees.base import FILE, LINK, MAX_FILE_BYTES, MAX_PATH_BYTES, FileTooLarge, FlatTree, GitEntry, blob_id
from bot.sources.trees.tree import Unavailable

MAX_PACKAGE_FILES = 100_000
MAX_PACKAGE_BYTES = 256 * 2**20
MAX_PATH_DEPTH = 64


class SnapshotWriter:
    """A line of JSON that lists the files, and then each file compressed on its own."""

    def __init__(self) -> None:
        self.nodes: dict[str, GitEntry] = {}
        self._spans: dict[str, tuple[int, int]] = {}
        self._data = bytearray()
        self._size = 0

    def add_node(self, path: str, node: GitEntry) -> None:
        if len(self.nodes) >= MAX_PACKAGE_FILES:
            raise Unavailable(f"the package has more than the limit of {MAX_PACKAGE_FILES:,} files")
        if len(path) > MAX_PATH_BYTES or path.count("/") >= MAX_PATH_DEPTH:
            raise Unavailable(f"a path is past the limit of {MAX_PATH_BYTES} bytes or {MAX_PATH_DEPTH} directories")
        self.nodes[path] = node

    def add_blob(self, id: str, content: bytes | None) -> None:
        """None stands for a file that is too large to read."""
        self._size += MAX_FILE_BYTES if content is None else len(content)
        if self._size > MAX_PACKAGE_BYTES:
            raise Unavailable(f"the package unpacks to more than the limit of {MAX_PACKAGE_BYTES // 2**20} MiB")
        if content is not None and id not in self._spans:
            start = len(self._data)
            self._data += zlib.compress(content, 1)
            self._spans[id] = start, len(self._data)

    def add_file(self, path: str, content: bytes | None, *, link: bool = False) -> None:
        id = blob_id(f"\0too large\0{path}".encode() if content is None else content)
        self.add_node(path, GitEntry(LINK if link else FILE, id))
        self.add_blob(id, content)

    def finish(self) -> bytes:
        return json.dumps([self.nodes, self._spans], separators=(",", ":")).encode() + b"\n" + self._data


def read_snapshot(stored: bytes) -> FlatTree:
    end = stored.index(b"\n")
    nodes, spans = json.loads(stored[:end])
    data = memoryview(stored)[end + 1 :]

    def load(id: str) -> bytes:
        if id not in spans:
            raise FileTooLarge
        return zlib.decompress(data[slice(*spans[id])])

    return FlatTree({path: GitEntry(*node) for path, node in nodes.items()}, load)
