"""What an analysis read and what its change wrote, which tells whether two changes can affect each other's verdict.

As with two transactions, they can only if one writes what the other reads. So one analysis of the target branch's move
answers for every open pull request. The reads are taken at the trees, so no rule has to declare its own.
"""

from __future__ import annotations

import posixpath
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from bot.sources.git.comparison import Comparison
from bot.sources.trees.tree import Entry, Tree
from bot.stacks.terragrunt.names import CONFIG_NAMES
from bot.terraform.config.files import CONFIG_SUFFIXES, join, parent_of

# What is asked of a path: its content, the names in it, or the names at any depth below it.
_PATH, _ENTRIES, _BELOW = "path", "entries", "below"

Question = tuple[str, str]
Search = tuple[re.Pattern[bytes], tuple[str, ...]]


@dataclass(frozen=True)
class Footprint:
    reads: frozenset[Question]
    writes: frozenset[Question]

    def meets(self, other: Footprint) -> bool:
        return not (self.reads.isdisjoint(other.writes) and self.writes.isdisjoint(other.reads))


class Recorder:
    """`comparison` stands in for the one given, and notes what is asked of its trees."""

    def __init__(self, comparison: Comparison) -> None:
        self._given = comparison
        self._asked: set[Question] = set()
        self._searches: set[Search] = set()
        sides = {name: getattr(comparison, name) for name in ("target", "base", "head", "shown_base", "shown_head")}
        watched: dict[int, Any] = {id(tree): _Watched(tree, self._asked, self._searches) for tree in sides.values()}
        self.comparison = replace(comparison, **{name: watched[id(tree)] for name, tree in sides.items()})

    def footprint(self, roots: Iterable[str], own_paths: Iterable[str] = ()) -> Footprint:
        """`own_paths` are those of the pull request's own diff, where a move can begin or end a merge conflict."""
        changed = self._given.changed
        folders = {folder for path in changed for folder in _above(path)}
        involved = folders.union(*({root, *_above(root)} for root in roots))
        reads = {(kind, path) for kind, path in self._asked if not self._is_bystander(kind, path, involved)}
        reads |= {(_PATH, path) for path in (*changed, *own_paths)}
        reads |= set(self._through_links(reads))
        writes = {question for path in changed for question in self._answers_changed_by(path)}
        for pattern, suffixes in self._searches:
            name = f"search {zlib.crc32(repr((pattern.pattern, suffixes)).encode()):x}"
            old, new = (tree.search(pattern, suffixes) for tree in (self._given.base, self._given.head))
            # A search finds its way to the changed files from the directories above them.
            reads |= {(name, folder) for folder in folders}
            if altered := {(name, parent_of(path)) for path in changed if old.get(path) != new.get(path)}:
                # Two changes can also clash through what each adds, as when two new roots take one state.
                reads.add((name, ""))
                writes |= {(name, ""), *altered}
        return Footprint(frozenset(reads), frozenset(writes))

    def _is_bystander(self, kind: str, path: str, involved: set[str]) -> bool:
        """Every Terragrunt unit is read to find those that a change reaches. A move that alters one analyses it."""
        if path.endswith(CONFIG_SUFFIXES):
            return False
        directory = parent_of(path) if kind == _PATH else path
        names = self._given.head.entries(directory) or self._given.base.entries(directory)
        return directory not in involved and any(name in names for name in CONFIG_NAMES)

    def _through_links(self, reads: set[Question]) -> Iterator[Question]:
        for tree in (self._given.base, self._given.head):
            for kind, path in reads:
                yield kind, tree.real_path(path)
                yield from ((_PATH, folder) for folder in _above(path))
            yield from ((_PATH, real) for link, real in tree.symlinks().items() if (_ENTRIES, parent_of(link)) in reads)

    def _answers_changed_by(self, path: str) -> Iterator[Question]:
        def comes_or_goes(path: str) -> bool:
            old, new = self._given.base.entry(path), self._given.head.entry(path)
            return (old and old.kind) != (new and new.kind)

        yield _PATH, path
        if comes_or_goes(path):
            yield from ((_BELOW, folder) for folder in _above(path))
            for each in filter(comes_or_goes, (path, *_above(path))):
                yield from ((_PATH, each), (_ENTRIES, parent_of(each)))


class _Listed(Entry):
    """Most listings are only for names. But a file's id stands for its content, so taking that is a read."""

    path: str
    asked: set[Question]

    @property
    def id(self) -> str:
        self.asked.add((_PATH, self.path))
        return self[1]


class _Watched:
    def __init__(self, tree: Tree, asked: set[Question], searches: set[Search]) -> None:
        self._tree, self._asked, self._searches = tree, asked, searches
        self._listings: dict[str, Mapping[str, Entry]] = {}

    def entries(self, directory: str) -> Mapping[str, Entry]:
        self._asked.add((_ENTRIES, directory))
        if directory not in self._listings:
            listing = {name: _Listed(*entry) for name, entry in self._tree.entries(directory).items()}
            for name, entry in listing.items():
                entry.path, entry.asked = join(directory, name), self._asked
            self._listings[directory] = listing
        return self._listings[directory]

    def entry(self, path: str) -> Entry | None:
        self._asked.add((_PATH, path))
        return self._tree.entry(path)

    def read(self, path: str) -> bytes:
        self._asked.add((_PATH, path))
        return self._tree.read(path)

    def real_path(self, path: str) -> str:
        return self._tree.real_path(path)

    def files(self, directory: str = ".") -> Sequence[str]:
        self._asked.add((_BELOW, directory))
        return self._tree.files(directory)

    def symlinks(self) -> Mapping[str, str]:
        return self._tree.symlinks()

    def search(self, pattern: re.Pattern[bytes], suffixes: tuple[str, ...]) -> Mapping[str, Sequence[str]]:
        self._searches.add((pattern, suffixes))
        return self._tree.search(pattern, suffixes)


def _above(path: str) -> Iterator[str]:
    """A path that leaves the tree may be asked for too."""
    while path := posixpath.dirname(path.rstrip("/")):
        yield path
    yield "."
