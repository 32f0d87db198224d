"""The lines that an argument's value comes from, through locals, variables, outputs and data sources."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from bot.caching import cached_on_owner
from bot.hcl.syntax import Call, Conditional, Expression, GetAttr, Variable
from bot.terraform.config.declarations import Argument, InputVariable, ModuleCall, Resource
from bot.terraform.config.files import Site
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.configured import DERIVED_FROM
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.root import Root
from bot.terraform.eval.uses import NestedArgument, Use, placed_arguments, resolve


class _Origin:
    """An argument or a line, in one module call. Many traces pass through it, so it keeps where they lead."""

    def __init__(self, root: Root, node: ModuleNode, written: Argument | Site) -> None:
        self._root, self._node, self._written = root, node, written
        self.sites = node.sites(written if isinstance(written, Site) else written.site)

    @cached_property
    def sources(self) -> list[_Origin]:
        uses = () if isinstance(self._written, Site) else placed_arguments(self._written)[0].uses
        found = (source for use in uses for source in _sources(self._root, self._node, use))
        return [_origin(self._root, *source) for source in found]


_origin = cached_on_owner(_Origin)


def trace(
    root: Root, node: ModuleNode, arguments: Iterable[Argument], seen: set[object] | None = None
) -> Iterator[Site]:
    """The lines that go into the arguments, nearest first. It leaves out what a trace with that `seen` has passed."""
    seen = set() if seen is None else seen
    queue = [origin for argument in arguments if (origin := _origin(root, node, argument)) not in seen]
    seen.update(queue)
    for origin in queue:
        yield from origin.sites
        for source in origin.sources:
            if source not in seen:
                seen.add(source)
                queue.append(source)


def numbers_of(root: Root, node: ModuleNode, count: Argument) -> Iterator[Site]:
    """The lines that give a count its number, or the list that it counts, and not those that only choose."""
    parts, followed, traced = [(node, count, count.expression)], set(), set[object]()
    for at, argument, part in parts:
        match part:
            case Conditional():
                parts += (at, argument, part.if_true), (at, argument, part.if_false)
            case Call("length"):
                for holder, source in _sources_within(root, at, argument, part):
                    yield from [source] if isinstance(source, Site) else trace(root, holder, [source], traced)
            case GetAttr(Variable("local" | "var")):
                for holder, source in islice(_sources_within(root, at, argument, part), 1):
                    if isinstance(source, Site):
                        yield source
                    elif source.literal is not None:
                        yield from [source.site] if source.attribute.name != "default" else []
                    elif (holder, source) not in followed:
                        followed.add((holder, source))
                        parts.append((holder, source, source.expression))


def _sources_within(
    root: Root, node: ModuleNode, argument: Argument, part: Expression
) -> Iterator[tuple[ModuleNode, Argument | Site]]:
    return (source for use in NestedArgument(argument.with_only(part)).uses for source in _sources(root, node, use))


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
            names = DERIVED_FROM.get((vertex.name.kind, attribute or ""), (attribute,))
            yield from ((node, declared.arguments[name]) for name in names if name in declared.arguments)
        case Resource():
            yield from ((node, argument) for argument in declared.all_arguments())
            for caller in node.lineage():
                if caller.parent and caller.call and "depends_on" in caller.call.arguments:
                    yield caller.parent, caller.call.arguments["depends_on"].site
