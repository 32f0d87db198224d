"""What every tree shares: git's model of files, and following symlinks without leaving the tree."""

from __future__ import annotations

import hashlib
import posixpath
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from operator import methodcaller
from typing import NamedTuple

from bot.limits import LimitExceeded
from bot.sources.trees.tree import Entry, EntryKind, Unavailable

MAX_FILE_BYTES = 16 * 2**20
# As on Linux.
MAX_SYMLINK_HOPS = 40
MAX_PATH_BYTES = 4096
# It bounds the recursion.
_MAX_REUSED_DEPTH = 32

FILE, LINK, DIRECTORY, SUBMODULE = "100644", "120000", "40000", "160000"
# Working files of git, Terraform and Terragrunt: never part of a change.
SKIPPED_DIRECTORIES = frozenset({".git", ".terraform", ".terragrunt-cache"})

_KINDS = {
    FILE: EntryKind.FILE,
    DIRECTORY: EntryKind.DIRECTORY,
    SUBMODULE: EntryKind.SUBMODULE,
    LINK: EntryKind.BROKEN_LINK,
}


class GitEntry(NamedTuple):
    """An entry of a git tree: a mode and an object id."""

    mode: str
    id: str


class FileTooLarge(LimitExceeded):
    def __init__(self) -> None:
        super().__init__(f"the file is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")

    def __reduce__(self) -> tuple[type[FileTooLarge], tuple[()]]:
        return FileTooLarge, ()


def blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()


def join(directory: str, name: str) -> str:
    return name if directory == "." else f"{directory}/{name}"


def decode(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")


def selector(suffixes: tuple[str, ...]) -> Callable[[str], bool]:
    """Tells the paths that a search covers."""
    if not (wholes := [suffix for suffix in suffixes if suffix.startswith("^")]):
        return methodcaller("endswith", suffixes)
    whole = re.compile("|".join(wholes))
    return lambda path: path.endswith(suffixes) or bool(whole.fullmatch(path))


def matches(pattern: re.Pattern[bytes], content: bytes) -> list[str]:
    return [decode(match[match.lastindex or 0]) for match in pattern.finditer(content)]


class BaseTree(ABC):
    """A Tree, given the raw listing of each directory and the content of each blob."""

    def __init__(self) -> None:
        self._resolved: dict[str, tuple[str, GitEntry | None]] = {".": (".", GitEntry(DIRECTORY, ""))}
        self._entries: dict[str, dict[str, Entry]] = {}
        self._symlinks: dict[str, str] | None = None
        self._link_targets: dict[str, str] = {}

    @abstractmethod
    def listing(self, directory: str) -> Mapping[str, GitEntry]:
        """`directory` exists, and has no symlink in its path."""

    @abstractmethod
    def blob(self, id: str) -> bytes: ...

    def walk(self, directory: str = ".") -> Iterator[tuple[str, GitEntry]]:
        """Files, symlinks and submodules, with no symlink followed."""
        pending = [directory]
        while pending:
            parent = pending.pop()
            for name, node in self.listing(parent).items():
                if node.mode == DIRECTORY:
                    pending.append(join(parent, name))
                else:
                    yield join(parent, name), node

    def entries(self, directory: str) -> Mapping[str, Entry]:
        real, node = self._resolve(directory)
        if node is None or node.mode != DIRECTORY:
            return {}
        if real not in self._entries:
            found = {}
            for name, child in self.listing(real).items():
                target = (self._resolve(join(real, name))[1] or child) if child.mode == LINK else child
                found[name] = Entry(_KINDS[target.mode], target.id)
            self._entries[real] = found
        return self._entries[real]

    def entry(self, path: str) -> Entry | None:
        node = self._resolve(path)[1]
        return Entry(_KINDS[node.mode], node.id) if node else None

    def read(self, path: str) -> bytes:
        real, node = self._resolve(path)
        if node and node.mode == FILE:
            return self.blob(node.id)
        if self._in_submodule(real):
            raise Unavailable("the file is inside a git submodule")
        if node and node.mode == LINK:
            raise Unavailable("a symlink dangles, loops or leaves the repository")
        raise FileNotFoundError(path)

    def real_path(self, path: str) -> str:
        return self._resolve(path)[0]

    def files(self, directory: str = ".") -> Sequence[str]:
        real, top = self._resolve(directory)
        if top is None or top.mode != DIRECTORY:
            return []
        skip = 0 if real == "." else len(real) + 1
        return sorted(
            join(directory, path[skip:])
            for path, node in self.walk(real)
            if node.mode == FILE or (node.mode == LINK and (self._resolve(path)[1] or node).mode == FILE)
        )

    def symlinks(self) -> Mapping[str, str]:
        if self._symlinks is None:
            self._symlinks = {path: real for path in self._link_paths() if (real := self.real_path(path)) != path}
        return self._symlinks

    def search(self, pattern: re.Pattern[bytes], suffixes: tuple[str, ...]) -> Mapping[str, Sequence[str]]:
        found, covers = {}, selector(suffixes)
        for path, node in self.walk():
            if node.mode == FILE and covers(path):
                with suppress(Unavailable, LimitExceeded):
                    if hits := matches(pattern, self.blob(node.id)):
                        found[path] = hits
        return found

    def _link_paths(self) -> Sequence[str]:
        return [path for path, node in self.walk() if node.mode == LINK]

    def _in_submodule(self, path: str) -> bool:
        while path := path.rpartition("/")[0]:
            if node := self._resolve(path)[1]:
                return node.mode == SUBMODULE
        return False

    def _resolve(self, path: str) -> tuple[str, GitEntry | None]:
        if path not in self._resolved:
            self._resolved[path] = self._follow(path)
        return self._resolved[path]

    def _follow(self, path: str) -> tuple[str, GitEntry | None]:
        """The real path and its node. Where a symlink leads nowhere: `path` and that symlink."""
        if path.startswith("/") or len(path) > MAX_PATH_BYTES:
            return path, None
        # Most paths lie beside one that was asked for before, so the way down is not walked again.
        parent, _, last = path.rpartition("/")
        if parent and parent.count("/") < _MAX_REUSED_DEPTH:
            here, above = self._resolve(parent)
            found = self.listing(here).get(last) if above and above.mode == DIRECTORY else None
            if found and found.mode != LINK:
                return join(here, last), found
        trail = [(".", GitEntry(DIRECTORY, ""))]
        # Each name still to visit, last first, with the symlink whose target holds it.
        pending: list[tuple[str, GitEntry | None]] = [(name, None) for name in reversed(path.split("/"))]
        hops = 0
        while pending:
            name, link = pending.pop()
            here, node = trail[-1]
            if name in ("", "."):
                continue
            if name == ".." and node.mode != FILE:
                if len(trail) == 1:
                    return path, link
                trail.pop()
                continue
            if node.mode == SUBMODULE:
                inside = posixpath.normpath("/".join([here, name, *(name for name, _ in reversed(pending))]))
                return (inside, None) if inside.startswith(f"{here}/") else (path, link)
            child = self.listing(here).get(name) if node.mode == DIRECTORY else None
            if child is None:
                return path, link
            if child.mode != LINK:
                trail.append((join(here, name), child))
                continue
            hops += 1
            target = self._link_target(child)
            if hops > MAX_SYMLINK_HOPS or not target or target.startswith("/"):
                return path, child
            pending += [(name, child) for name in reversed(target.split("/"))]
        return trail[-1]

    def _link_target(self, link: GitEntry) -> str:
        if link.id not in self._link_targets:
            try:
                target = self.blob(link.id)
            except (Unavailable, LimitExceeded):
                target = b""
            self._link_targets[link.id] = decode(target) if len(target) <= MAX_PATH_BYTES else ""
        return self._link_targets[link.id]


class FlatTree(BaseTree):
    """A tree whose files are all known in advance."""

    def __init__(self, nodes: Mapping[str, GitEntry], load: Callable[[str], bytes]) -> None:
        super().__init__()
        self._load = load
        self._listings: dict[str, dict[str, GitEntry]] = {".": {}}
        for path, node in sorted(nodes.items()):
            while True:
                parent, _, name = path.rpartition("/")
                known = (parent or ".") in self._listings
                self._listings.setdefault(parent or ".", {})[name] = node
                if known:
                    break
                path, node = parent, GitEntry(DIRECTORY, "")

    def listing(self, directory: str) -> Mapping[str, GitEntry]:
        return self._listings[directory]

    def blob(self, id: str) -> bytes:
        return self._load(id)
