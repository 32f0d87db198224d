"""The arguments that read files, such as templates and YAML."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

from bot.caching import cached_on_owner
from bot.hcl.functions import FILE_FUNCTIONS
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.syntax.traversals import calls
from bot.hcl.values import FAILURE, SetValue, Unknown, Value
from bot.limits import LimitExceeded
from bot.providers.catalogue import FILE_SOURCES
from bot.terraform.addresses import Key, Name
from bot.terraform.config.declarations import Argument, Resource
from bot.terraform.config.files import is_config_name
from bot.terraform.config.inputs import TFVARS_SUFFIXES
from bot.terraform.config.module import Module
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.graph import Vertex, holder
from bot.terraform.eval.local_files import ARCHIVE, READ_HERE, is_read
from bot.terraform.eval.root import Root
from bot.terraform.eval.scope import ModuleScope
from bot.terraform.eval.uses import NestedArgument, mentions


def is_data_name(path: str) -> bool:
    """Whether it is no file that Terraform or a wrapper reads by itself."""
    return not is_config_name(posixpath.basename(path)) and not path.lower().endswith((".hcl", *TFVARS_SUFFIXES))


@lru_cache(maxsize=1)
def data_among(changed: frozenset[str]) -> list[str]:
    """Every deployment asks this of the same paths, which may be thousands."""
    return sorted(filter(is_data_name, changed))


def reads_files(argument: Argument) -> bool:
    try:
        return any(name.removeprefix("core::") in FILE_FUNCTIONS for name in calls(argument.expression))
    except (HclSyntaxError, LimitExceeded):
        return False


def file_readers(node: ModuleNode) -> Iterator[Vertex]:
    if node.module:
        yield from (holder(node, name, placed) for name, placed in _reading(node.module))
        yield from (Vertex(node, source.name) for source in _sources(node.module, READ_HERE))


def archives_of(root: Root, node: ModuleNode, paths: Collection[str]) -> Iterator[Vertex]:
    """Those in the module whose directory holds one of the paths. It may be that of the configuration itself."""
    for source in _sources(node.module, [ARCHIVE]) if node.module else ():
        given = (scope.arguments(source, key) for scope in root.scopes_of(node) for key in scope.expansion(source))
        directories = {each for arguments in given if isinstance(each := arguments.get("source_dir"), str)}
        if any(root.environment.workdir.led_to(directory, paths) for directory in directories):
            yield Vertex(node, source.name)


def reads_any(root: Root, paths: Iterable[str]) -> bool:
    _read_data_files(root)
    return any(map(root.environment.workdir.touches, paths))


@cached_on_owner
def _read_data_files(root: Root) -> None:
    """Evaluates every argument that reads a file, so that the working directory notes which they are."""
    for node, module in root.loaded:
        for source in _sources(module, READ_HERE):
            for scope in root.scopes_of(node):
                for key in scope.expansion(source):
                    _is_read(scope, source, key)
        for name, placed in _reading(module):
            block = module.block(name)
            scopes = root.scopes_of(node)
            instances = [(scope, key) for scope in scopes for key in (scope.expansion(block) if block else [None])]
            for scope, key in instances:
                if block and placed.iterators:
                    scope.arguments(block, key)
                else:
                    evaluate_or_unknown(placed.argument, scope.within(block, key) if block else scope.hcl)
            # Terraform validates a block that has no instance too.
            if not instances:
                evaluate_or_unknown(placed.argument, root.detached(node).hcl)


def handed_over(root: Root, changed: frozenset[str]) -> dict[str, str]:
    """Those of the paths that a data source or a module which could not be loaded is given, each with its reader."""
    data = data_among(changed)
    found: dict[str, str] = {}
    for reader, written in dict.fromkeys(_handed_paths(root)) if data else ():
        found |= dict.fromkeys(root.environment.workdir.led_to(written, data), reader)
    return found


def _handed_paths(root: Root) -> Iterator[tuple[str, str | Unknown]]:
    for node, module in root.loaded:
        for kind, names in FILE_SOURCES.items():
            reader = f"{'an' if kind[0] in 'aeiou' else 'a'} {kind} data source"
            for source in _sources(module, [f"data.{kind}"]):
                for scope in root.scopes_of(node):
                    unread = (key for key in scope.expansion(source) if not _is_read(scope, source, key))
                    given = (scope.arguments(source, key).get(name) for key in unread for name in names)
                    yield from ((reader, path) for each in given for path in _texts(each))
    for path, node in root.nodes.items():
        for call in root.instances.of_block(path) if node.gap else ():
            paths = filter(_looks_like_a_path, _texts(call.arguments))
            yield from (("a module that could not be loaded", text) for text in paths)


def _sources(module: Module, kinds: Iterable[str]) -> Iterator[Resource]:
    return (module.resources[Name(kind, name)] for kind in kinds for name in sorted(module.names_by_kind.get(kind, ())))


def _is_read(scope: ModuleScope, source: Resource, key: Key) -> bool:
    return is_read(scope.environment.workdir, scope.instance(source, key))


def _looks_like_a_path(text: str | Unknown) -> bool:
    """A bare word is more likely a name than the directory of that name."""
    if isinstance(text, str):
        return bool(text.strip("./")) and ("/" in text or "." in text)
    folder = posixpath.dirname(text.args[0]) if text.op == "template" and isinstance(text.args[0], str) else ""
    return bool(folder.strip("./"))


def _texts(value: Value) -> Iterator[str | Unknown]:
    if isinstance(value, Unknown) and value.op == "conditional":
        yield from (text for branch in value.args[1:] if branch is not FAILURE for text in _texts(branch))
    elif isinstance(value, str | Unknown):
        yield value
    elif isinstance(value, dict | tuple | SetValue):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _texts(member)


@cached_on_owner
def _reading(module: Module) -> list[tuple[Name, NestedArgument]]:
    named = {found: None for function in sorted(FILE_FUNCTIONS) for found in mentions(module, function)}
    return [(name, placed) for name, placed in named if reads_files(placed.argument)]
