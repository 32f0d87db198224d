"""Questions about a whole git tree, answered by correcting the answer for an earlier tree."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bot.sources.cache import Cache
from bot.sources.git.objects import Objects
from bot.sources.trees.base import FILE, LINK, GitEntry, matches, selector
from bot.sources.trees.tree import SourceError

# Files are kept in memory up to this total, because a first search is usually followed by others.
MAX_KEPT_BYTES = 64 * 2**20


class Answer(NamedTuple):
    hits: dict[str, list[str]]
    # The files that could not be read, which are asked about again in the next run.
    unread: dict[str, GitEntry]


Question = Callable[[Mapping[str, GitEntry]], Answer]


class SearchIndex:
    """Searches a whole git tree at the cost of what changed since the last search."""

    def __init__(self, objects: Objects, git_dir: Path, cache: Cache | None) -> None:
        self._objects = objects
        self._git_dir = git_dir
        self._cache = cache
        self._lock = threading.Lock()
        self._answers: dict[tuple[str, str], Answer] = {}
        self._anchors: dict[str, tuple[str, Answer]] = {}
        self._kept: dict[str, bytes | None] = {}
        self._kept_bytes = 0
        self.unsearched: set[str] = set()

    def search(
        self, tree: str, anchor: str, pattern: re.Pattern[bytes], suffixes: tuple[str, ...]
    ) -> dict[str, list[str]]:
        name = repr((pattern.pattern, pattern.flags, suffixes))
        return self._ask(name, partial(self._search, pattern, suffixes), tree, anchor).hits

    def link_paths(self, tree: str, anchor: str) -> list[str]:
        def question(nodes: Mapping[str, GitEntry]) -> Answer:
            return Answer({path: [] for path, node in nodes.items() if node.mode == LINK}, {})

        return list(self._ask("symlinks", question, tree, anchor).hits)

    def _ask(self, name: str, question: Question, tree: str, anchor: str) -> Answer:
        """Only the answer for `anchor` is stored: a merge result or a work tree is gone by the next run."""
        with self._lock:
            if (name, tree) not in self._answers:
                known = self._anchored(name, question, anchor)
                self._answers[name, tree] = _corrected(question, known, self._objects.difference(anchor, tree))
                self.unsearched.update(known.unread, self._answers[name, tree].unread)
            return self._answers[name, tree]

    def _anchored(self, name: str, question: Question, anchor: str) -> Answer:
        key = ("search", str(self._git_dir), name)
        earlier = self._anchors.get(name)
        again: dict[str, GitEntry | None] = {}
        stored = self._cache.load_json(key) if self._cache and earlier is None else None
        # The earlier tree may have been collected as garbage, or lost with a clone that was fetched again.
        if stored and (stored["tree"] == anchor or self._objects.has(stored["tree"])):
            earlier = stored["tree"], Answer(stored["hits"], {})
            again = {path: GitEntry(*node) for path, node in stored["unread"].items()}
        answer = None
        if earlier:
            # Garbage is collected piece by piece.
            with suppress(SourceError):
                answer = _corrected(question, earlier[1], again | self._objects.difference(earlier[0], anchor))
        if answer is None:
            answer = question(self._objects.walk(anchor))
        if self._cache and name not in self._anchors and (not earlier or earlier[0] != anchor):
            self._cache.store_json(key, {"tree": anchor, **answer._asdict()})
        self._anchors[name] = anchor, answer
        return answer

    def _search(self, pattern: re.Pattern[bytes], suffixes: tuple[str, ...], nodes: Mapping[str, GitEntry]) -> Answer:
        covers = selector(suffixes)
        files = {path: node.id for path, node in nodes.items() if node.mode == FILE and covers(path)}
        ids = dict.fromkeys(files.values())
        hits = {id: matches(pattern, content) for id, content in self._contents(ids) if content is not None}
        return Answer(
            {path: hits[id] for path, id in sorted(files.items()) if hits.get(id)},
            {path: nodes[path] for path, id in files.items() if id not in hits},
        )

    def _contents(self, ids: Mapping[str, None]) -> Iterator[tuple[str, bytes | None]]:
        unread = [id for id in ids if id not in self._kept]
        yield from ((id, self._kept[id]) for id in ids if id in self._kept)
        for id, content in self._objects.read_many(unread):
            self._kept_bytes += len(content or b"")
            if self._kept_bytes <= MAX_KEPT_BYTES:
                self._kept[id] = content
            yield id, content


def _corrected(question: Question, answer: Answer, changes: Mapping[str, GitEntry | None]) -> Answer:
    if not changes:
        return answer
    fresh = question({path: node for path, node in changes.items() if node})
    hits = {path: found for path, found in answer.hits.items() if path not in changes} | fresh.hits
    unread = {path: node for path, node in answer.unread.items() if path not in changes} | fresh.unread
    return Answer(dict(sorted(hits.items())), unread)
