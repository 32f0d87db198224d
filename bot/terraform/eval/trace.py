"""The lines that an argument's value comes from, through locals, variables, outputs and data sources."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator

from bot.hcl.syntax import HclSyntaxError
from bot.hcl.syntax.traversals import Reference, references
from bot.terraform.addresses import Name
from bot.terraform.config.declarations import Argument
from bot.terraform.config.files import Site
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.root import Root


def trace(root: Root, node: ModuleNode, arguments: Iterable[Argument]) -> Iterator[Site]:
    """The lines that go into the arguments, nearest first."""
    pending: deque[tuple[ModuleNode, Argument | Site]] = deque((node, argument) for argument in arguments)
    seen = set(pending)
    while pending:
        node, origin = pending.popleft()
        yield from node.sites(origin if isinstance(origin, Site) else origin.site)
        for reference in () if isinstance(origin, Site) else _references(origin):
            fresh = [step for step in _sources(root, node, reference) if step not in seen]
            seen.update(fresh)
            pending += fresh


def _references(argument: Argument) -> list[Reference]:
    try:
        return references(argument.expression)
    except HclSyntaxError:
        return []


def _sources(root: Root, node: ModuleNode, reference: Reference) -> Iterator[tuple[ModuleNode, Argument | Site]]:
    if not (module := node.module):
        return
    match [step for step in reference if isinstance(step, str)]:
        case ["local", name, *_] if name in module.locals:
            yield node, module.locals[name]
        case ["var", name, *_] if name in module.variables:
            if node.call and node.parent and name in node.call.arguments:
                yield from (
                    (node.parent, argument) for argument in (node.call.arguments[name], *node.call.repetitions.values())
                )
            elif not node.parent and (given := root.inputs.given.get(name)):
                yield from [(node, given.site)] if given.site else []
            elif default := module.variables[name].arguments.get("default"):
                yield node, default
            # A type has defaults of its own.
            if written := module.variables[name].arguments.get("type"):
                yield node, written.site
        case ["module", name, *rest] if name in node.children and (child := node.children[name]).module:
            outputs = child.module.outputs
            for output in [outputs[step] for step in rest if step in outputs][:1] or outputs.values():
                yield from [(child, output.arguments["value"])] if "value" in output.arguments else []
        case ["data", kind, name, *_] if source := module.resources.get(Name(f"data.{kind}", name)):
            yield from ((node, argument) for argument in source.all_arguments())
            for caller in node.lineage():
                if caller.parent and caller.call and "depends_on" in caller.call.arguments:
                    yield caller.parent, caller.call.arguments["depends_on"].site
        case [kind, name, *_] if resource := module.resources.get(Name(kind, name)):
            yield from ((node, repeated) for repeated in resource.repetitions.values())
