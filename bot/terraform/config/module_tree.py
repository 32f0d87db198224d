"""The tree of modules that a root calls, whatever their instances."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from typing import TypeAlias

from msgspec import Struct, field
from msgspec.structs import replace

from bot import shortcuts
from bot.hcl.messages import Message
from bot.hcl.values import Value, to_text
from bot.limits import LimitExceeded
from bot.sources.address import GitSource, InvalidSource, LocalSource, RegistrySource, Source, parse_source
from bot.sources.modules.fetcher import Fetcher, NoSuchVersion
from bot.sources.trees.tree import EntryKind, NoSuchDirectory, NoSuchRef, NotCached, Tree, Unavailable
from bot.terraform.addresses import BlockPath
from bot.terraform.config.declarations import Argument, ModuleCall, Problem
from bot.terraform.config.files import File, Site, config_files, join, leaves_tree, parent_of
from bot.terraform.config.module import Module
from bot.terraform.config.module_loader import load_module
from bot.terraform.config.requirements import parse_constraint
from bot.versions import Constraint, Dialect, Version

MAX_MODULE_DEPTH = 32
MAX_MODULE_CALLS = 20_000
# The deployments of a root follow each other, with at most a few other roots between them.
_TREES_KEPT = 4
_INSTALLED = "./.terraform/modules/"


class Code(Struct, frozen=True):
    """Where a module's files are. `package` is empty for the repository under review."""

    tree: Tree
    directory: str
    package: str = ""
    # Whether some who read the review may not be able to read it.
    is_private: bool = False


class Gap(Struct, frozen=True):
    """Why a module could not be loaded."""

    reason: str
    temporary: bool = False
    # Set if it is certain that there is no such release, ref or directory.
    absent: NoSuchVersion | NoSuchRef | None = None
    missing_directory: str | None = None
    # Where the missing directory would be.
    within: Code | None = None
    # The run is offline, which says nothing about the module.
    offline: bool = False

    @classmethod
    def of(cls, error: Unavailable) -> Gap:
        return cls(str(error), error.temporary, offline=isinstance(error, NotCached))


class ModuleNode(Struct, eq=False, dict=True):
    """A module at one place in a root's tree of calls, which the root's deployments share where they can."""

    path: BlockPath = ()
    parent: ModuleNode | None = None
    call: ModuleCall | None = None
    # The other call whose package this one takes a directory of, by a path into `.terraform/modules`.
    installer: ModuleCall | None = None
    source: Source | None = None
    constraint: Constraint | None = None
    version: Version | None = None
    code: Code | None = None
    # None if there is a gap, except that a wrapped root still has its own and its generated files.
    module: Module | None = None
    gap: Gap | None = None
    # The lines of the repository that select this code, if it is fetched.
    anchors: tuple[Site, ...] = ()
    children: dict[str, ModuleNode] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    # Set when two commits are compared, if each file that could not be read is the same at the other.
    unread_is_unchanged: bool = False
    # Set when two commits are compared: the module at the other, unless it is the very same.
    counterpart: Module | None = None
    # Set when two commits of a published module are compared, if the head takes every input that the base does.
    only_gains_inputs: bool = False
    # Set at the base when two commits are compared: the directory to which the change moves the module.
    moved_to: str | None = None
    # Set when the graph is walked: the outputs that are no dead ends. None among them stands for all.
    outputs_in_use: set[str | None] | None = None

    @property
    def directory(self) -> str | None:
        """The module's directory, if that is in the repository."""
        return self.code.directory if self.code and not self.code.package else None

    @property
    def is_complete(self) -> bool:
        """Whether all of it was read, so that what it seems to lack is not declared."""
        return self.module is not None and not self.module.unread

    @property
    def is_comparable(self) -> bool:
        """Whether all that changes in it was read, so that what it seems to gain or lose, it does."""
        return self.is_complete or self.unread_is_unchanged

    @property
    def origin(self) -> str:
        """The module's directory or package: the same for all its callers and releases."""
        if self.directory is not None:
            return self.directory
        if self.source is None:
            return ""
        if isinstance(self.source, LocalSource):
            return join(self.parent.origin if self.parent else ".", self.source.path)
        return join(self.source.package, self.source.subdir or ".")

    @property
    def home(self) -> str:
        """Tells modules apart, and is the same at both commits when a directory moves."""
        return (self.moved_to or self.origin) if self.parent else ""

    def sites(self, site: Site) -> list[Site]:
        """The lines of the repository that answer for a site in this module."""
        return [site] if site.local else list(self.anchors)

    def call_sites(self) -> list[Site]:
        """The lines that bring this module into the root, innermost first."""
        return [
            local
            for node in self.lineage()
            if node.call and node.parent
            for site in (*(node.installer or node.call).selecting_sites, node.call.site.header)
            for local in node.parent.sites(site)
        ] or list(self.anchors)

    def lineage(self) -> Iterator[ModuleNode]:
        """This node and its callers, up to the root."""
        node: ModuleNode | None = self
        while node:
            yield node
            node = node.parent

    def walk(self) -> Iterator[ModuleNode]:
        yield self
        for child in self.children.values():
            yield from child.walk()


# Gives the value of a `source` or a `version` that is not written out.
Evaluate: TypeAlias = Callable[[ModuleNode, Argument], Value]
# Gives a module that has other files than those of its directory.
Completed: TypeAlias = Callable[[Code], Module | None]


class Modules:
    """Loads the modules of one commit and of the packages that it calls."""

    def __init__(self, fetcher: Fetcher, earlier: Callable[[str], bytes | None]) -> None:
        """`earlier` gives the text that a file of the repository had before the change, if that touches it."""
        self.fetcher = fetcher
        self._earlier = earlier
        self._loaded: dict[tuple[Code, bool], Module] = {}
        self._trees: dict[tuple[Code, bool, bool], ModuleNode] = {}

    def at(self, code: Code, tofu_files: bool = True) -> Module:
        if (code, tofu_files) not in self._loaded:
            files = config_files(code.tree, code.directory, not code.package, tofu_files)
            self._loaded[code, tofu_files] = load_module(tuple(map(self.prepared, files)))
        return self._loaded[code, tofu_files]

    def forget(self) -> None:
        self._loaded, self._trees = {}, {}

    def prepared(self, file: File) -> File:
        """The file with its earlier text, and with the cache that may spare parsing it."""
        earlier = (
            self._earlier(file.path)
            if file.local and not file.generated_at and not file.name.endswith(".json")
            else None
        )
        return replace(file, earlier=earlier, cache=self.fetcher.cache)

    def grow(
        self,
        top: ModuleNode,
        evaluate: Evaluate,
        tofu: bool,
        tofu_files: bool = True,
        completed: Completed | None = None,
    ) -> None:
        """Loads everything below `top`, a level at a time so that each level is fetched in parallel."""
        level, calls = [top], 0
        while level := [_child(node, call, evaluate) for node in level for call in _calls(node)]:
            calls += len(level)
            if calls > MAX_MODULE_CALLS:
                raise LimitExceeded(f"the root makes more than {MAX_MODULE_CALLS:,} module calls")
            remote = [(node.source, node.constraint, tofu) for node in level if _is_remote(node) and node.source]
            if len(remote) > 1:
                self.fetcher.prefetch(remote)
            for node in level:
                if not node.gap:
                    self.locate(node, tofu)
                if node.code and _may_descend(node):
                    node.module = (completed and completed(node.code)) or self.at(node.code, tofu_files)

    def tree(
        self, top: ModuleNode, evaluate: Evaluate, tofu: bool, tofu_files: bool, completed: Completed | None
    ) -> ModuleNode:
        """As `grow`, but it may give the tree of an earlier deployment, with all that is known of its graph."""
        key = (
            (top.code, tofu, tofu_files)
            if top.code and not completed and top.module is self._loaded.get((top.code, tofu_files))
            else None
        )
        if shortcuts.ENABLED and key in self._trees:
            return self._trees[key]
        computed: list[Argument] = []

        def noting(node: ModuleNode, argument: Argument) -> Value:
            computed.append(argument)
            return evaluate(node, argument)

        self.grow(top, noting, tofu, tofu_files, completed)
        # Each comparison notes in the tree what it takes an unread file for.
        if key and not computed and not any(node.module and node.module.unread for node in top.walk()):
            self._trees = dict([*self._trees.items(), (key, top)][-_TREES_KEPT:])
        return top

    def locate(self, node: ModuleNode, tofu: bool) -> None:
        """Sets the node's code, or its gap."""
        assert node.source
        try:
            if isinstance(node.source, LocalSource):
                assert node.parent
                if not (caller := node.parent.code):
                    node.gap = Gap("its caller's own module could not be loaded")
                    return
                code = replace(caller, directory=join(caller.directory, node.source.path))
            else:
                package = self.fetcher.module(node.source, node.constraint, tofu=tofu)
                code = Code(package.tree, package.directory, package.identity, package.is_private)
                node.version = package.version
            self.settle(node, code)
        except (NoSuchVersion, NoSuchRef) as absent:
            node.gap = Gap(str(absent), absent=absent)
        except NoSuchDirectory as error:
            node.gap = Gap(str(error), missing_directory=node.origin, within=self._lacking(node, tofu))
        except Unavailable as error:
            node.gap = Gap.of(error)
        except LimitExceeded as error:
            node.gap = Gap(str(error))

    def _lacking(self, node: ModuleNode, tofu: bool) -> Code | None:
        """Where the directory would be in a package that has just been fetched and lacks it."""
        if not node.source or isinstance(node.source, LocalSource):
            return None
        try:
            whole = self.fetcher.module(replace(node.source, subdir=""), node.constraint, tofu=tofu)
        except (Unavailable, LimitExceeded):
            return None
        return Code(whole.tree, join(whole.directory, node.source.subdir), whole.identity, whole.is_private)

    def settle(self, node: ModuleNode, code: Code) -> None:
        if leaves_tree(code.directory):
            raise Unavailable("its source lies outside the repository")
        if code.tree.entries(code.directory):
            node.code = replace(code, directory=code.tree.real_path(code.directory))
            if code.package and not node.anchors:
                node.anchors = tuple(node.call_sites()[:2])
            return
        nearest, missing = code.directory, code.directory
        while nearest != "." and not code.tree.entry(nearest):
            nearest, missing = parent_of(nearest), nearest
        entry = code.tree.entry(nearest) if nearest != "." else None
        if entry and entry.kind is EntryKind.SUBMODULE:
            package = self.fetcher.submodule(code.tree, nearest)
            if not code.package:
                node.anchors = (*node.call_sites()[:2], Site(nearest, 1, 1))
            inside = join(package.directory, f".{code.directory.removeprefix(nearest)}")
            self.settle(node, Code(package.tree, inside, package.identity, package.is_private))
        elif entry and entry.kind is EntryKind.BROKEN_LINK:
            raise Unavailable(f"{nearest} is a link that does not lead into the repository")
        else:
            node.gap = Gap(f"there is no directory {code.directory}", missing_directory=missing, within=code)


def _calls(node: ModuleNode) -> list[ModuleCall]:
    return list(node.module.calls.values()) if node.module else []


def _is_remote(node: ModuleNode) -> bool:
    return not node.gap and not isinstance(node.source, LocalSource)


def _may_descend(node: ModuleNode) -> bool:
    assert node.parent
    if any(caller.code == node.code for caller in node.parent.lineage()):
        _refuse(
            node, "recursion", "{} calls a module that it is itself part of.", "Point `source` at another directory."
        )
    elif len(node.path) > MAX_MODULE_DEPTH:
        node.gap = Gap(f"modules are nested more than {MAX_MODULE_DEPTH} deep")
    return not node.gap


def _child(parent: ModuleNode, call: ModuleCall, evaluate: Evaluate) -> ModuleNode:
    node = parent.children[call.name.name] = ModuleNode((*parent.path, call.name), parent, call)
    if not call.file.local:
        node.anchors = parent.anchors
    if "source" not in call.arguments:
        _refuse(node, "no source", "{} has no `source`.", "Add it.")
        return node
    node.installer, subdir = _installer(parent, call)
    call = node.installer or call
    written = {
        name: argument.literal or evaluate(parent, argument)
        for name in ("source", "version")
        if (argument := call.arguments.get(name))
    }
    source, version = written["source"], written.get("version")
    if not isinstance(source, str) or not isinstance(version, str | int | Decimal | None):
        node.gap = Gap("its source or version cannot be computed from the files")
        return node
    try:
        node.source = parse_source(source)
    except InvalidSource as error:
        cure = "Correct the address; a local one starts with `./`."
        _refuse(node, "source", "The source of {} is not valid: {}.", cure, error)
        return node
    if node.installer and isinstance(node.source, GitSource | RegistrySource):
        node.source = replace(node.source, subdir=subdir)
    if version is None:
        return node
    if not isinstance(node.source, RegistrySource):
        cure = "Delete it, or use `?ref=` for git."
        _refuse(node, "version", "{} has a `version`, which only a registry source takes.", cure)
    elif bound := parse_constraint(to_text(version), call.arguments["version"].site, Dialect.MODULE, node.problems):
        node.constraint = bound.constraint
    else:
        node.gap = Gap("its version constraint is not valid")
    return node


def _installer(parent: ModuleNode, call: ModuleCall) -> tuple[ModuleCall | None, str]:
    """Init fetches a root's calls in the order of their names, so a later one can name a directory of an earlier."""
    written = call.arguments["source"].literal
    if parent.parent or not parent.module or not isinstance(written, str) or not written.startswith(_INSTALLED):
        return None, ""
    name, _, subdir = posixpath.normpath(written.removeprefix(_INSTALLED)).partition("/")
    other = parent.module.calls.get(name) if name < call.name.name else None
    source = other.arguments["source"].literal if other and "source" in other.arguments else None
    with suppress(InvalidSource):
        if isinstance(source, str) and isinstance(parse_source(source), GitSource | RegistrySource):
            return other, subdir
    return None, ""


def _refuse(node: ModuleNode, code: str, text: str, cure: str, *parts: object) -> None:
    assert node.call
    first, *others = node.call.selecting_sites
    node.problems.append(Problem(code, first, Message(text, node.call.name, *parts), cure, related=tuple(others)))
    node.gap = Gap("its call is not valid")
