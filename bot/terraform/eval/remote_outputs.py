"""The outputs that a root reads from other roots."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec import Struct

from bot.hcl.syntax.traversals import Dynamic, Key, Traversal, traversal, traversals
from bot.hcl.values import Value
from bot.terraform.addresses import Name
from bot.terraform.config.declarations import Resource
from bot.terraform.config.files import Site
from bot.terraform.config.guards import is_catching, parts
from bot.terraform.config.module import Module
from bot.terraform.eval.root import Root
from bot.terraform.eval.scope import ModuleScope
from bot.terraform.eval.states import DEFAULT_WORKSPACE, State, state_named
from bot.terraform.eval.uses import Use, uses_by_target
from bot.terraform.references import LOCAL, select

# Each kind of data source, with the attributes that hold the outputs.
READERS = {"terraform_remote_state": ("outputs",), "tfe_outputs": ("values", "nonsensitive_values")}


class OutputRead(Struct, frozen=True):
    # A state, or the directory of a wrapped root.
    source: State | str
    output: str
    site: Site
    # False if it stands where it may not be evaluated.
    is_sure: bool = True


class _Reference(NamedTuple):
    holder: Name
    use: Use
    # The steps from the data source on, through any locals that stand for a part of it.
    steps: Traversal


def outputs_read(root: Root) -> Iterator[OutputRead]:
    """Those that have nothing to fall back on."""
    yield from (OutputRead(each.directory, each.output, each.site) for each in root.description.dependencies)
    for node, module in root.loaded:
        for kind in READERS:
            for name in sorted(module.names_by_kind.get(f"data.{kind}", ())):
                source = module.resources[Name(f"data.{kind}", name)]
                references = list(_references(module, source.name, (), {source.name}))
                for scope in root.scopes_of(node) if references else ():
                    yield from _reads(root, scope, source, references)


def _references(module: Module, target: Name, steps: Traversal, seen: set[Name]) -> Iterator[_Reference]:
    for holder, use in uses_by_target(module, target):
        yield _Reference(holder, use, (*steps, *use.rest))
        if holder.kind == LOCAL and holder not in seen and traversal(use.argument.expression):
            yield from _references(module, holder, (*steps, *use.rest), seen | {holder})


def _reads(root: Root, scope: ModuleScope, source: Resource, references: list[_Reference]) -> Iterator[OutputRead]:
    kind = source.name.kind.removeprefix("data.")
    expansion = scope.expansion(source)
    for key in expansion:
        arguments = scope.arguments(source, key)
        if not (state := _state(root, kind, arguments)):
            continue
        defaults = arguments.get("defaults", {})
        for holder, use, steps in references:
            taken = select(steps, source.repetition[0] if source.repetition else None)
            wanted, output = taken.key, select(taken.path, None).attribute
            is_named = wanted is None or (wanted.value if isinstance(wanted, Key) else wanted) == key
            if taken.attribute not in READERS[kind] or output is None:
                continue
            block = scope.module.block(holder)
            if not isinstance(defaults, Mapping) or output in defaults or (block and not scope.expansion(block)):
                continue
            if (is_named or isinstance(wanted, Dynamic)) and (is_sure := _is_sure(use)) is not None:
                is_sure &= (is_named or len(expansion) == 1) and not use.placed.is_in("dynamic")
                yield from (
                    OutputRead(state, output, site, is_sure) for site in scope.node.sites(use.argument.site)[:1]
                )


def _is_sure(use: Use) -> bool | None:
    """None if `try` or `can` catches its failure."""
    expression = use.argument.expression
    if any(use.steps in traversals(part) for part, _ in parts(expression) if is_catching(part)):
        return None
    return not any(is_guarded and use.steps in traversals(part) for part, is_guarded in parts(expression))


def _state(root: Root, kind: str, arguments: Mapping[str, Value]) -> State | None:
    workspace = arguments.get("workspace", DEFAULT_WORKSPACE)
    if kind == "tfe_outputs":
        providers = (root.binding(root.top, local) for local in (root.top.module.providers if root.top.module else ()))
        given = next((root.settings(found) for found in providers if found.config.provider.type == "tfe"), {})
        organization = arguments.get("organization", given.get("organization"))
        settings = {"hostname": given.get("hostname"), "organization": organization, "workspaces": {"name": workspace}}
        return state_named("cloud", settings, None, None)
    backend, config = arguments.get("backend"), arguments.get("config", {})
    if not isinstance(backend, str) or not isinstance(config, Mapping):
        return None
    cwd = None if root.description.wrapper else root.path
    return state_named(backend, config, workspace if isinstance(workspace, str) else None, cwd)
