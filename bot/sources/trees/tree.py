"""Files by path. Paths are POSIX, normalised and relative to the top, which is `.`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import NamedTuple, Protocol

from bot.limits import LimitExceeded


class Unavailable(Exception):
    """Something exists, or may exist, and cannot be had. The text gives the cause and holds no secret."""

    def __init__(self, reason: str, temporary: bool = False) -> None:
        super().__init__(reason)
        self.temporary = temporary


class NoSuchDirectory(Unavailable):
    """A package was had, and lacks the directory that is asked for."""


class NoSuchRef(Unavailable):
    """A repository answered, and it has no such branch, tag or commit."""


class NotCached(Unavailable):
    def __init__(self, reason: str = "it is not in the cache, and this run is offline") -> None:
        super().__init__(reason)


class SourceError(Exception):
    """The change itself cannot be read. The text names the cause and the cure, and is fit for a user."""


class EntryKind(Enum):
    FILE = "file"
    DIRECTORY = "directory"
    SUBMODULE = "submodule"
    # A symlink that dangles, loops or leaves the tree.
    BROKEN_LINK = "broken link"


class Entry(NamedTuple):
    kind: EntryKind
    # The git blob id of a file and the commit of a submodule. A directory's may be empty.
    id: str


class Tree(Protocol):
    """An immutable snapshot. Symlinks that stay inside it are followed, in every part of a path."""

    def entries(self, directory: str) -> Mapping[str, Entry]:
        """The directory's entries by name. There are none if it does not exist."""

    def entry(self, path: str) -> Entry | None: ...

    def read(self, path: str) -> bytes:
        """Raises FileNotFoundError, Unavailable (a broken link, a missing object) or LimitExceeded."""

    def real_path(self, path: str) -> str:
        """Where `path` leads once symlinks are followed; `path` itself if it leads nowhere."""

    def files(self, directory: str = ".") -> Sequence[str]:
        """Every file at or below `directory`, sorted. Symlinks to directories below it are not entered."""

    def symlinks(self) -> Mapping[str, str]:
        """Each symlink that stays inside the tree, with its real path."""

    def search(self, pattern: re.Pattern[bytes], suffixes: tuple[str, ...]) -> Mapping[str, Sequence[str]]:
        """Every match in the regular files with those suffixes, by path. Costs what changed since the last search.

        A match is the text of the last group that took part in it, or else all of it.
        A suffix that starts with `^` is a regular expression for the whole path.
        """


def text_of(tree: Tree, path: str) -> bytes:
    """A file that cannot be had reads as empty."""
    try:
        return tree.read(path)
    except (OSError, Unavailable, LimitExceeded):
        return b""


class HostDown(Unavailable):
    """Other requests to the same host would fare no better."""

    def __init__(self, reason: str, temporary: bool = True) -> None:
        super().__init__(reason, temporary)
