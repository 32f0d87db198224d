"""The outputs that a root reads from other roots."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec import Struct

from bot.hcl.syntax.traversals import Dynamic, Key, Traversal, traversal, traversals
from bot.hcl.values import Value
from bot.terraform.addresses import MODULE, Name
from bot.terraform.config.declarations import Argument, Resource
from bot.terraform.config.files import Site
from bot.terraform.config.guards import is_catching, parts
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.root import Root
from bot.terraform.eval.scope import ModuleScope
from bot.terraform.eval.states import DEFAULT_WORKSPACE, State, state_named
from bot.terraform.eval.uses import Use, uses_by_target
from bot.terraform.references import LOCAL, VARIABLE, select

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
    node: ModuleNode
    holder: Name
    use: Use
    # The steps from the data source on, through any locals and modules' variables that stand for a part of it.
    steps: Traversal


def outputs_read(root: Root) -> Iterator[OutputRead]:
    """Those that have nothing to fall back on."""
    yield from (OutputRead(each.directory, each.output, each.site) for each in root.description.dependencies)
    for node, module in root.loaded:
        for kind in READERS:
            for name in sorted(module.names_by_kind.get(f"data.{kind}", ())):
                source = module.resources[Name(f"data.{kind}", name)]
                references = list(_references(node, source.name, (), {source.name}))
                for scope in root.scopes_of(node) if references else ():
                    yield from _reads(root, scope, source, references)


def _references(node: ModuleNode, target: Name, steps: Traversal, seen: set[Name]) -> Iterator[_Reference]:
    for holder, use in uses_by_target(node.module, target) if node.module else ():
        further = (*steps, *use.rest)
        yield _Reference(node, holder, use, further)
        if not traversal(use.argument.expression):
            continue
        if holder.kind == LOCAL and holder not in seen:
            yield from _references(node, holder, further, seen | {holder})
        elif holder.kind == MODULE and (child := node.children.get(holder.name)) and child.module:
            variable = child.module.variables.get(name := use.argument.attribute.name)
            # A type may leave out an attribute, or give it a default.
            if variable and ("type" not in variable.arguments or _is_any(variable.arguments["type"])):
                yield from _references(child, Name(VARIABLE, name), further, set())


def _is_any(written: Argument) -> bool:
    return traversal(written.attribute.static_expression) == ("any",)


def _is_evaluated(scope: ModuleScope, node: ModuleNode, holder: Name) -> bool:
    """Whether the block has an instance, in the module that has the data source or in one below it."""
    scopes = [scope]
    for step in node.path[len(scope.node.path) :]:
        scopes = [each.child(step.name, key) for each in scopes for key in each.expansion(each.module.calls[step.name])]
    return any(not (block := each.module.block(holder)) or each.expansion(block) for each in scopes)


def _reads(root: Root, scope: ModuleScope, source: Resource, references: list[_Reference]) -> Iterator[OutputRead]:
    kind = source.name.kind.removeprefix("data.")
    expansion = scope.expansion(source)
    for key in expansion:
        arguments = scope.arguments(source, key)
        if not (state := state_read(root, kind, arguments)):
            continue
        defaults = arguments.get("defaults", {})
        for node, holder, use, steps in references:
            taken = select(steps, source.repetition[0] if source.repetition else None)
            wanted, output = taken.key, select(taken.path, None).attribute
            is_named = wanted is None or (wanted.value if isinstance(wanted, Key) else wanted) == key
            if taken.attribute not in READERS[kind] or output is None:
                continue
            if not isinstance(defaults, Mapping) or output in defaults or not _is_evaluated(scope, node, holder):
                continue
            if (is_named or isinstance(wanted, Dynamic)) and (is_sure := _is_sure(use)) is not None:
                is_sure &= (is_named or len(expansion) == 1) and not use.placed.is_in("dynamic")
                yield from (OutputRead(state, output, site, is_sure) for site in node.sites(use.argument.site)[:1])


def _is_sure(use: Use) -> bool | None:
    """None if `try` or `can` catches its failure."""
    expression = use.argument.expression
    if any(use.steps in traversals(part) for part, _ in parts(expression) if is_catching(part)):
        return None
    return not any(is_guarded and use.steps in traversals(part) for part, is_guarded in parts(expression))


def state_read(root: Root, kind: str, arguments: Mapping[str, Value]) -> State | None:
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
