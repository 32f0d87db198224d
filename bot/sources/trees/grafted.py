"""One tree inside another."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from bot.sources.trees.base import join
from bot.sources.trees.tree import Entry, Tree


class Grafted:
    """`tree`, with `graft` as its directory `name`. Only a path into it finds the graft: no listing or search does."""

    def __init__(self, tree: Tree, name: str, graft: Tree) -> None:
        self._tree, self._name, self._graft = tree, name, graft

    def entries(self, directory: str) -> Mapping[str, Entry]:
        tree, inside = self._origin(directory)
        return tree.entries(inside)

    def entry(self, path: str) -> Entry | None:
        tree, inside = self._origin(path)
        return tree.entry(inside)

    def read(self, path: str) -> bytes:
        tree, inside = self._origin(path)
        return tree.read(inside)

    def real_path(self, path: str) -> str:
        tree, inside = self._origin(path)
        return tree.real_path(inside) if tree is self._tree else self._outside(tree.real_path(inside))

    def files(self, directory: str = ".") -> Sequence[str]:
        tree, inside = self._origin(directory)
        return tree.files(inside) if tree is self._tree else [*map(self._outside, tree.files(inside))]

    def symlinks(self) -> Mapping[str, str]:
        return self._tree.symlinks()

    def search(self, pattern: re.Pattern[bytes], suffixes: tuple[str, ...]) -> Mapping[str, Sequence[str]]:
        return self._tree.search(pattern, suffixes)

    def _origin(self, path: str) -> tuple[Tree, str]:
        inside = within_graft(self._name, path)
        return (self._tree, path) if inside is None else (self._graft, inside)

    def _outside(self, inside: str) -> str:
        return self._name if inside == "." else join(self._name, inside)


def within_graft(name: str, path: str) -> str | None:
    """The path as the graft itself has it, or None if it lies outside."""
    first, _, rest = path.partition("/")
    return (rest or ".") if first == name else None
