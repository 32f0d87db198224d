"""The directory that Terraform would run in, as the file functions see it."""

from __future__ import annotations

import glob
import posixpath
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from copy import copy
from fnmatch import fnmatchcase

from bot.encryption import why_withheld
from bot.hcl.functions import OutOfReach
from bot.hcl.functions.files import fixed_ends
from bot.hcl.values import MARKED, Unknown, Value
from bot.sources.trees.tree import EntryKind, Tree, Unavailable
from bot.terraform.config.files import CHECKOUT, is_within, join, leaves_tree, pointer_above
from bot.terraform.config.module_tree import Code, ModuleNode

MAY_BE_NAMED = "a path that cannot be computed may lead to it"

_PACKAGES = ".terraform/modules"


def pattern_of(path: Value) -> str | None:
    """A shell pattern for a path that is known only in part."""
    return pattern if isinstance(path, Unknown) and (pattern := _pattern(path)).strip("*/.") else None


def _pattern(path: Value) -> str:
    if isinstance(path, Unknown) and path.op in ("abspath", "pathexpand", "text", MARKED):
        return _pattern(path.args[0])
    if isinstance(path, Unknown) and path.op == "template":
        return "".join(map(_pattern, path.args))
    return glob.escape(path) if isinstance(path, str) else f"*{_ending(path)}"


def _ending(name: Value) -> str:
    """How a name surely ends, if it is one that `fileset` gives."""
    while isinstance(name, Unknown) and name.op in ("key", "get", "source", "try", "toset", "tolist", "sort"):
        name = name.args[0]
    return fixed_ends(name.args[1])[1] if isinstance(name, Unknown) and name.op == "fileset" else ""


class WorkingDirectory:
    """Confines reads to the repository and the fetched modules, and notes what was asked of the repository."""

    def __init__(self, top: Code, overlay: Code | None = None) -> None:
        self._top = top
        # A wrapper copies a root's own files over its module.
        self._overlay = overlay
        self._repository = overlay or top
        self.is_copy = overlay is not None
        self._packages: dict[str, Tree] = {}
        self.asked: set[str] = set()
        self._patterns: set[str] = set()
        # Why each of the repository's files that was asked for could not be read.
        self.unread: dict[str, str] = {}

    @property
    def tree(self) -> Tree:
        """The repository."""
        return self._repository.tree

    def path_of(self, node: ModuleNode) -> str:
        """path.module."""
        code = node.code or self._top
        if code.package == self._top.package:
            return posixpath.relpath(f"/{code.directory}", f"/{self._top.directory}")
        # Named without the call or the release, so that neither a rename nor an upgrade changes values.
        entry = next(caller for caller in reversed([*node.lineage()]) if caller.code and caller.code.tree is code.tree)
        mount = f"{_PACKAGES}/{entry.origin.replace('/', '_')}"
        while self._packages.setdefault(mount, code.tree) is not code.tree:
            mount += "_"
        return join(mount, code.directory)

    @property
    def absolute(self) -> str:
        return join(CHECKOUT, self._top.directory)

    def read(self, path: str) -> bytes | None:
        for tree, inside in self._locate(path):
            try:
                data = tree.read(inside)
                if reason := why_withheld(data):
                    raise Unavailable(reason)
                return data
            except (FileNotFoundError, IsADirectoryError):
                continue
            except Unavailable as error:
                if tree is self.tree:
                    self.unread[tree.real_path(inside)] = str(error)
                raise OutOfReach(str(error)) from error
        return None

    def has(self, path: str) -> bool:
        places = self._locate(path)
        if any(pointer_above(tree, inside) for tree, inside in places):
            raise OutOfReach("the path leads into a submodule or a broken link")
        return any(tree.entry(inside) for tree, inside in places)

    def blob_id(self, path: str) -> str | None:
        """It tells whether a file has changed, with no need to read it."""
        entries = filter(None, (tree.entry(inside) for tree, inside in self._locate(path)))
        return next((entry.id for entry in entries if entry.kind is EntryKind.FILE), None)

    def blob_ids(self, directory: str) -> dict[str, str]:
        """Of each file below it. As in `read`, the first place that has a name wins."""
        files = reversed([*self._below(directory)])
        return {name: entry.id for name, tree, path in files if (entry := tree.entry(path))}

    def list(self, directory: str) -> Sequence[str]:
        return sorted({name for name, _, _ in self._below(directory)})

    def _below(self, directory: str) -> Iterator[tuple[str, Tree, str]]:
        """Each file's name from the directory, with its tree and its path there."""
        for tree, inside in self._locate(directory):
            for path in tree.files(inside):
                yield path if inside == "." else path.removeprefix(f"{inside}/"), tree, path

    def places_of(self, path: str) -> Sequence[str]:
        """Where in the repository a path leads that something else will read."""
        try:
            return [tree.real_path(inside) for tree, inside in self._locate(path) if tree is self.tree]
        except OutOfReach:
            return ()

    def led_to(self, written: str | Unknown, paths: Collection[str]) -> Sequence[str]:
        """Those of the repository's paths that something else may read, if it is given this one."""
        if isinstance(written, str):
            return [path for place in self.places_of(written) for path in paths if is_within(path, place)]
        other = self.without_patterns()
        with suppress(OutOfReach):
            other.may_read(written)
        return [*filter(other.may_name, paths)] if pattern_of(written) else []

    def touches(self, path: str) -> bool:
        if not self.asked and not self._patterns:
            return False
        return any(is_within(path, asked) or is_within(asked, path) for asked in self.asked) or self.may_name(path)

    def may_name(self, path: str) -> bool:
        """Whether a file was asked for by a path that is only partly known, and may be this one."""
        # A README is taken for data only by a path whose end is written out.
        is_readme = posixpath.basename(path).lower().startswith("readme")
        return any(fnmatchcase(path, each) and not (is_readme and each.endswith("*")) for each in self._patterns)

    def without_patterns(self) -> WorkingDirectory:
        """The same, but that what it is told of uncomputed paths is not kept here."""
        other = copy(self)
        other._patterns = set()
        return other

    def may_read(self, path: Value) -> None:
        places = self._locate(_pattern(path), is_asked=False)
        self._patterns.update(inside for tree, inside in places if tree is self.tree)

    def _locate(self, path: str, is_asked: bool = True) -> Sequence[tuple[Tree, str]]:
        path = posixpath.normpath(path)
        codes = [code for code in (self._overlay, self._top) if code]
        if is_within(path, CHECKOUT):
            # A wrapper's copy lies elsewhere, so an absolute path leads into the repository itself.
            codes = [self._repository]
            path = posixpath.relpath(path, join(CHECKOUT, self._repository.directory))
        for mount, tree in self._packages.items():
            if is_within(path, mount):
                return [(tree, join(".", f".{path.removeprefix(mount)}"))]
        places = []
        for code in codes:
            inside = join(code.directory, path)
            if not leaves_tree(inside) and not path.startswith("~"):
                places.append((code.tree, inside))
                if is_asked and not code.package:
                    self.asked |= {inside, code.tree.real_path(inside)}
        if not places:
            raise OutOfReach("the path leads out of the repository")
        return places
