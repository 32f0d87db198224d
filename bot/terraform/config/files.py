"""The files of a module, and places in them."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from bot.caching import Interned
from bot.encryption import why_withheld
from bot.hcl.syntax import Attribute, Block, Body
from bot.hcl.syntax.parse import parse, parse_json, parse_json_values
from bot.limits import LimitExceeded
from bot.records import Identified
from bot.sources.cache import Cache
from bot.sources.trees.tree import EntryKind, Tree, Unavailable
from bot.terraform.config.language.schema import json_shape

TOFU_SUFFIXES = (".tofu", ".tofu.json")
CONFIG_SUFFIXES = (".tf", ".tf.json", *TOFU_SUFFIXES)
PROSE_SUFFIXES = (".md", ".rst", ".adoc", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf")
LOCK_FILE = ".terraform.lock.hcl"
# Where the repository seems to be checked out, for whatever gives an absolute path.
CHECKOUT = "/repository"
_PARSES_KEPT = 1024
_PATHS_KEPT = 16384
_FILE_SHAPE = json_shape()


class Site(NamedTuple):
    """A range of lines. Unless it is `local`, the path lies in a fetched module and not in the repository."""

    path: str
    line: int
    end_line: int
    local: bool = True

    @property
    def header(self) -> Site:
        return self._replace(end_line=self.line)

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class File(Identified, frozen=True, dict=True):
    """A configuration or variable file, which is read and parsed on demand."""

    name: str
    # Where its text stands: behind a symlink, or for a generated file, in the file that generates it.
    path: str
    id: str
    local: bool
    read: Callable[[], bytes]
    generated_at: Site | None = None
    # A .tofu file that stands in for a .tf file, in a module written for both tools.
    shadows: bool = False
    # For a file that the change touches, its text before.
    earlier: bytes | None = None
    cache: Cache | None = None

    @cached_property
    def is_override(self) -> bool:
        return is_override_name(self.name)

    def site(self, line: int, end_line: int | None = None) -> Site:
        if at := self.generated_at:
            # A computed text may be longer than what it is computed from.
            first, last = (min(at.line + number - 1, at.end_line) for number in (line, end_line or line))
            return Site(self.path, first, last)
        return Site(self.path, line, end_line or line, self.local)

    def site_of(self, node: Attribute | Block) -> Site:
        return self.site(node.line, node.end_line)

    def body(self) -> Body:
        """Raises HclSyntaxError, or what `Tree.read` raises."""
        return self._parsed.body

    def build_new_expressions(self) -> None:
        """Some mistakes show only when an expression is built, which otherwise waits until it is needed."""
        if self.earlier is None:
            return
        lines, known = (self.text() + b"\n").split(b"\n"), {*pairwise(self.earlier.split(b"\n"))}
        # A block is new, or edited, if two of its lines did not follow each other before.
        pending = [
            block
            for block in self.body().blocks
            if not known.issuperset(pairwise(lines[block.line - 1 : block.end_line + 1]))
        ]
        while pending:
            body = pending.pop().body
            pending += body.blocks
            for attribute in body.attributes.values():
                with suppress(LimitExceeded):
                    _ = attribute.expression

    def text(self) -> bytes:
        """The text of a file that parses, without reading it again."""
        return self._parsed.text

    def lines_of(self, node: Attribute | Block) -> list[bytes]:
        return _lines(self)[node.line - 1 : node.end_line]

    @cached_property
    def _parsed(self) -> _Parsed:
        """It is one for the files that have one text in one syntax, wherever they stand."""
        syntax = next((suffix for suffix in (".tfvars.json", ".json") if self.name.endswith(suffix)), "")
        return _parses.get((self.id, syntax), partial(_Parsed, self, syntax))

    @property
    def identity(self) -> Hashable:
        """The way to its text is no part of it."""
        return self.id, self.name, self.path, self.local, self.generated_at, self.shadows, self.earlier

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"File({self.path!r}, {self.id!r})"


@lru_cache(maxsize=64)
def _lines(file: File) -> list[bytes]:
    return file.text().split(b"\n")


class _Parsed:
    def __init__(self, file: File, syntax: str) -> None:
        data = self.text = file.read()
        if reason := why_withheld(data):
            raise Unavailable(reason)
        if not syntax:
            self.body = parse(data, file.cache)
        else:
            self.body = parse_json(data, _FILE_SHAPE) if syntax == ".json" else parse_json_values(data)


_parses = Interned[_Parsed](_PARSES_KEPT)


@lru_cache(maxsize=_PATHS_KEPT)
def join(directory: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(directory, path))


def parent_of(path: str) -> str:
    return path.rpartition("/")[0] or "."


def ancestors(path: str) -> Iterator[str]:
    """The directories above a path, nearest first."""
    while path != ".":
        path = parent_of(path)
        yield path


def is_within(path: str, directory: str) -> bool:
    return directory in (".", path) or path.startswith(f"{directory}/")


def leaves_tree(path: str) -> bool:
    return path == ".." or path.startswith(("../", "/"))


def is_override_name(name: str) -> bool:
    stem = name.removesuffix(".json").rpartition(".")[0]
    return stem == "override" or stem.endswith("_override")


def is_config_name(name: str) -> bool:
    return name.endswith(CONFIG_SUFFIXES) and not name.startswith(".")


def file_at(tree: Tree, path: str, local: bool = True) -> File | None:
    entry = tree.entry(path)
    if entry is None or entry.kind not in (EntryKind.FILE, EntryKind.BROKEN_LINK):
        return None
    return File(posixpath.basename(path), tree.real_path(path), entry.id, local, partial(tree.read, path))


def pointer_above(tree: Tree, directory: str) -> str | None:
    """The submodule or broken link that stands in place of a directory, or of one above it."""
    if tree.entries(directory):
        return None
    entries = ((path, tree.entry(path)) for path in (directory, *ancestors(directory)))
    return next(
        (path for path, entry in entries if entry and entry.kind in (EntryKind.SUBMODULE, EntryKind.BROKEN_LINK)), None
    )


def config_files(tree: Tree, directory: str, local: bool = True, tofu: bool = True) -> list[File]:
    """The configuration in a directory. Only OpenTofu reads a .tofu file, and then skips the .tf file of its name."""
    names = {name for name in tree.entries(directory) if is_config_name(name)}
    names = names if tofu else {name for name in names if not name.endswith(TOFU_SUFFIXES)}
    twins = {name: ".tf".join(name.rsplit(".tofu", 1)) for name in names if name.endswith(TOFU_SUFFIXES)}
    files = (file_at(tree, join(directory, name), local) for name in sorted(names - {*twins.values()}))
    return [replace(file, shadows=True) if twins.get(file.name) in names else file for file in files if file]
