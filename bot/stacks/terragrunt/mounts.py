"""A commit as it is after `terragrunt stack generate`: with the source of each unit and stack copied to its place."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping, Sequence

from msgspec import Struct

from bot.hcl.syntax import Body
from bot.hcl.values import Value
from bot.sources.trees.tree import Entry, EntryKind, Tree, Unavailable
from bot.terraform.config.description import Lacking, Mistake, Opaque, SetupError
from bot.terraform.config.files import Site, ancestors, join


class Autoinclude(Struct, frozen=True):
    """The body of an `autoinclude` block, which is evaluated where its stack stands."""

    path: str
    data: bytes
    body: Body
    directory: str
    # The stack's `local`, `values`, `unit` and `stack`.
    variables: Mapping[str, Value]


class Mount(Struct, frozen=True):
    """What one `unit` or `stack` block puts in a directory."""

    # The block, or the one in the repository that leads to it.
    site: Site
    values: Value = None
    source: str = ""
    autoinclude: Autoinclude | None = None
    # The source's files, unless they cannot be had.
    tree: Tree | None = None
    directory: str = "."
    # Whether some who read the review may not be able to read them.
    is_private: bool = False
    unavailable: Unavailable | None = None
    errors: tuple[SetupError, ...] = ()
    # What went into it, here and in the stacks above.
    trail: tuple[Site, ...] = ()
    asked: frozenset[str] = frozenset()
    listed: frozenset[str] = frozenset()
    patterns: frozenset[str] = frozenset()
    lacking: tuple[Lacking, ...] = ()
    mistakes: tuple[Mistake, ...] = ()
    opaque: frozenset[Opaque] = frozenset()


class Mounted:
    """A Tree. A copied file leads to its source as a link does, so findings stand on lines of the repository."""

    def __init__(self, below: Tree) -> None:
        self.below = below
        self.mounts: dict[str, Mount] = {}

    def entries(self, directory: str) -> Mapping[str, Entry]:
        if not (found := self._source(directory)):
            return self.below.entries(directory)
        return {**self.below.entries(directory), **found[0].entries(found[1])}

    def entry(self, path: str) -> Entry | None:
        tree, inside = self.origin(path)
        return tree.entry(inside)

    def read(self, path: str) -> bytes:
        tree, inside = self.origin(path)
        return tree.read(inside)

    def real_path(self, path: str) -> str:
        tree, inside = self.origin(path)
        is_copied_directory = inside != path and (entry := tree.entry(inside)) and entry.kind is EntryKind.DIRECTORY
        return path if tree is not self.below or is_copied_directory else tree.real_path(inside)

    def files(self, directory: str = ".") -> Sequence[str]:
        if not (found := self._source(directory)):
            return self.below.files(directory)
        tree, inside = found
        return [join(directory, posixpath.relpath(path, inside)) for path in tree.files(inside)]

    def symlinks(self) -> Mapping[str, str]:
        return self.below.symlinks()

    def search(self, pattern: re.Pattern[bytes], suffixes: tuple[str, ...]) -> Mapping[str, Sequence[str]]:
        return self.below.search(pattern, suffixes)

    def origin(self, path: str) -> tuple[Tree, str]:
        """Where the path's content is kept."""
        return self._source(path) or (self.below, path)

    def fetched_by(self, path: str) -> Site | None:
        """For a file that is not the repository's, the block that brings it."""
        found = self._source(path)
        return self.mounts[self._place(path) or ""].site if found and found[0] is not self.below else None

    def _place(self, path: str) -> str | None:
        return next((place for place in (path, *ancestors(path)) if place in self.mounts), None)

    def _source(self, path: str) -> tuple[Tree, str] | None:
        if path.startswith("/") or not (place := self._place(path)) or not (tree := self.mounts[place].tree):
            return None
        inside = join(self.mounts[place].directory, f".{path.removeprefix(place)}")
        return (tree, inside) if tree.entry(inside) else None
