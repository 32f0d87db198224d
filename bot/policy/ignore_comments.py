"""Finding the `foreshock:ignore` comments that stand on a block."""

from __future__ import annotations

import posixpath
import re
from bisect import bisect_left
from collections.abc import Hashable, Iterator

from msgspec import Struct, field

from bot.hcl.syntax import Block, HclSyntaxError
from bot.hcl.syntax.parse import comments, parse
from bot.limits import LimitExceeded
from bot.patterns import deferred
from bot.sources.trees.tree import EntryKind, Tree, Unavailable

_NATIVE_SUFFIXES = (".tf", ".tofu", ".hcl", ".tfvars")
_MENTION = deferred(rb"foreshock\s*:\s*ignore", re.IGNORECASE)
_DIRECTIVE = deferred(
    r"[#/*\s]*foreshock\s*:\s*ignore\b[:=\s]*(?P<rules>[\w-]*(?:\s*,\s*[a-z]+(?:-[a-z]+)+)*)[\s:,\u2013\u2014-]*"
    r"(?P<reason>.*)",
    re.IGNORECASE | re.DOTALL,
)
# What tells apart the blocks that have the same type and labels.
_NAMING_ATTRIBUTES = {"provider": ("alias",), "moved": ("from", "to"), "removed": ("from",), "import": ("to",)}


class IgnoreComment(Struct, frozen=True):
    rule: str
    # Empty if none was given.
    reason: str


class Item(Struct):
    """A block or an attribute at the top of a file, with the ignore comments above and inside it."""

    # The same wherever in its directory the item stands.
    identity: Hashable
    line: int
    end_line: int
    ignores: list[IgnoreComment] = field(default_factory=list)


class Items:
    """The items of one tree, read on demand. A file that cannot be read has none, and so waives nothing."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._files: dict[str, list[Item]] = {}
        self._mentions: dict[str, bool] = {}

    def has_ignores_beside(self, path: str) -> bool:
        """A quick look at the directory, which spares nearly all of them the parser."""
        directory = posixpath.dirname(path)
        if directory not in self._mentions:
            self._mentions[directory] = any(_MENTION.search(self._read(file)) for file in self._files_beside(path))
        return self._mentions[directory]

    def at(self, path: str, line: int) -> Item | None:
        return next((item for item in self._in_file(path) if item.line <= line <= item.end_line), None)

    def like(self, item: Item, path: str) -> list[Item]:
        """The same item in this tree: in the same file, or else in another of its directory."""
        for file in (path, *self._files_beside(path)):
            if found := [other for other in self._in_file(file) if other.identity == item.identity]:
                return found
        return []

    def _files_beside(self, path: str) -> Iterator[str]:
        directory = posixpath.dirname(path)
        for name, entry in self._tree.entries(directory or ".").items():
            if entry.kind is EntryKind.FILE:
                yield posixpath.join(directory, name)

    def _read(self, path: str) -> bytes:
        try:
            return self._tree.read(path) if path.endswith(_NATIVE_SUFFIXES) else b""
        except (OSError, Unavailable, LimitExceeded):
            return b""

    def _in_file(self, path: str) -> list[Item]:
        if path not in self._files:
            try:
                self._files[path] = _items(self._read(path), posixpath.basename(path))
            except (HclSyntaxError, LimitExceeded):
                self._files[path] = []
        return self._files[path]


def _items(data: bytes, file_name: str) -> list[Item]:
    body = parse(data)
    items = [Item(_identity(block), block.line, block.end_line) for block in body.blocks]
    items += [Item((file_name, name), each.line, each.end_line) for name, each in body.attributes.items()]
    items.sort(key=lambda item: item.line)
    ends = [item.end_line for item in items]
    for comment in comments(data) if _MENTION.search(data) else ():
        text = comment.text.removesuffix("*/") if comment.text.startswith("/*") else comment.text
        if (directive := _DIRECTIVE.match(text)) and (position := bisect_left(ends, comment.line)) < len(items):
            reason = " ".join(directive["reason"].split())
            for rule in directive["rules"].lower().split(","):
                items[position].ignores.append(IgnoreComment(rule.strip(), reason))
    return items


def _identity(block: Block) -> Hashable:
    attributes = block.body.attributes
    if block.type == "locals":
        return block.type, next(iter(attributes), None)
    names = _NAMING_ATTRIBUTES.get(block.type, ())
    return block.type, block.labels, tuple(attributes[name].expression for name in names if name in attributes)
