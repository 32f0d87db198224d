"""A plain directory as a tree."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from bot.sources.trees.base import (
    FILE,
    LINK,
    MAX_FILE_BYTES,
    SKIPPED_DIRECTORIES,
    FileTooLarge,
    FlatTree,
    GitEntry,
    blob_id,
    decode,
    join,
)
from bot.sources.trees.tree import SourceError, Unavailable


def file_id(path: Path, algorithm: str = "sha1") -> str:
    """The id that git would give the file, whatever its size."""
    with path.open("rb") as file:
        header = b"blob %d\0" % os.fstat(file.fileno()).st_size
        return hashlib.file_digest(file, lambda: hashlib.new(algorithm, header, usedforsecurity=False)).hexdigest()


class DirectoryTree(FlatTree):
    def __init__(self, top: Path) -> None:
        self._places: dict[str, Path | bytes] = {}
        nodes = {}
        pending = [(".", top)]
        while pending:
            directory, place = pending.pop()
            try:
                children = list(os.scandir(place))
            except OSError as error:
                raise SourceError(f"cannot list {place}: {error.strerror}") from None
            for child in children:
                if child.name in SKIPPED_DIRECTORIES:
                    continue
                path = join(directory, decode(os.fsencode(child.name)))
                if child.is_symlink():
                    target = os.readlink(os.fsencode(child.path))  # noqa: PTH115
                    nodes[path] = GitEntry(LINK, blob_id(target))
                    self._places[nodes[path].id] = target
                elif child.is_dir():
                    pending.append((path, Path(child.path)))
                elif child.is_file():
                    nodes[path] = self._add_file(Path(child.path))
        super().__init__(nodes, self._content)

    def _add_file(self, place: Path) -> GitEntry:
        try:
            id = file_id(place)
        except OSError:
            # Like no other file, so that it counts as changed and the failure to read it is reported.
            id = blob_id(b"\0unreadable\0" + bytes(place.absolute()))
        self._places[id] = place
        return GitEntry(FILE, id)

    def _content(self, id: str) -> bytes:
        place = self._places[id]
        if isinstance(place, bytes):
            return place
        try:
            if place.stat().st_size > MAX_FILE_BYTES:
                raise FileTooLarge
            return place.read_bytes()
        except OSError as error:
            raise Unavailable(f"the file cannot be read: {error.strerror}") from None
