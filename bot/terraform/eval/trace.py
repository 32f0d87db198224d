"""The lines that an argument's value comes from, through locals, variables, outputs and data sources."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator

from bot.terraform.config.declarations import Argument, InputVariable, ModuleCall, Resource
from bot.terraform.config.files import Site
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.root import Root
from bot.terraform.eval.uses import Use, placed_arguments, resolve


def trace(root: Root, node: ModuleNode, arguments: Iterable[Argument]) -> Iterator[Site]:
    """The lines that go into the arguments, nearest first."""
    pending: deque[tuple[ModuleNode, Argument | Site]] = deque((node, argument) for argument in arguments)
    seen = set(pending)
    while pending:
        node, origin = pending.popleft()
        yield from node.sites(origin if isinstance(origin, Site) else origin.site)
        for use in () if isinstance(origin, Site) else placed_arguments(origin)[0].uses:
            fresh = [step for step in _sources(root, node, use) if step not in seen]
            seen.update(fresh)
            pending += fresh


def _sources(root: Root, node: ModuleNode, use: Use) -> Iterator[tuple[ModuleNode, Argument | Site]]:
    if not use.target or not node.module:
        return
    vertex, attribute = Vertex(node, use.target), resolve(node.module, use).attribute
    match declared := vertex.declared:
        case Argument():
            yield node, declared
        case InputVariable():
            if (written := vertex.given) and node.parent and node.call:
                yield from ((node.parent, argument) for argument in (written, *node.call.repetitions.values()))
            elif not node.parent and (given := root.inputs.given.get(vertex.name.name)):
                yield from [(node, given.site)] if given.site else []
            elif default := declared.arguments.get("default"):
                yield node, default
            # A type has defaults of its own.
            if written := declared.arguments.get("type"):
                yield node, written.site
        case ModuleCall() if module := (child := node.children[vertex.name.name]).module:
            for output in [module.outputs[attribute]] if attribute in module.outputs else module.outputs.values():
                yield from [(child, output.arguments["value"])] if "value" in output.arguments else []
        case Resource() if vertex.is_managed:
            yield from ((node, repeated) for repeated in declared.repetitions.values())
            yield from [(node, declared.arguments[attribute])] if attribute in declared.arguments else []
        case Resource():
            yield from ((node, argument) for argument in declared.all_arguments())
            for caller in node.lineage():
                if caller.parent and caller.call and "depends_on" in caller.call.arguments:
                    yield caller.parent, caller.call.arguments["depends_on"].site
