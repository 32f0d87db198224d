"""Cycles in Terraform's graph."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct

from bot.caching import cached_on_owner
from bot.hcl.syntax.traversals import Key
from bot.terraform.addresses import Address, Name
from bot.terraform.config.declarations import Resource
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.graph import Edge, Vertex
from bot.terraform.eval.root import Root
from bot.terraform.eval.uses import is_input
from bot.terraform.references import LOCAL


class SelfReference(Struct, frozen=True):
    """A reference of a declaration to itself that Terraform refuses, as long as the block has an instance."""

    edge: Edge
    title: str
    is_sure: bool = True


def sure_dependencies(vertex: Vertex) -> list[Edge]:
    """Of a module that is not loaded, it is not known which outputs hang on which inputs."""
    return _sure_dependencies(vertex.node, vertex.name)


@cached_on_owner
def _sure_dependencies(node: ModuleNode, name: Name) -> list[Edge]:
    vertex, module = Vertex(node, name), node.module
    return [
        edge
        for edge in vertex.dependencies()
        if not (edge.use and module and edge.node is node and is_input(name, edge.use.placed, module))
    ]


def self_reference(
    root: Root, vertex: Vertex, orphans: Callable[[], Iterable[Address]] = tuple
) -> SelfReference | None:
    """`orphans` gives the instances of the block that only the state still has."""
    block = vertex.declared
    for edge in sure_dependencies(vertex):
        if edge.vertex != vertex or not edge.use or edge.use.target != vertex.name:
            continue
        if vertex.name.kind == LOCAL:
            return SelfReference(edge, "Self-referencing local value")
        if not isinstance(block, Resource):
            continue
        placed = edge.use.placed
        part = placed.within[0].block.type if placed.within else placed.name
        planned = list(Phases(root).planned(vertex.node, block))
        sure = Counter(context.module.address for context in planned if context.is_sure)
        if part in ("count", "for_each") and not root.tofu:
            return SelfReference(edge, "Self-referential block")
        if part not in block.meta and planned:
            return SelfReference(edge, "Self-referential block", bool(sure))
        # Here a block may name itself, but then each of its instances waits for the others, orphans included.
        if (
            part in ("depends_on", "provisioner")
            and not any(isinstance(step, Key) for step in edge.use.rest[:1])
            and max((sure + Counter(orphan[:-1] for orphan in orphans())).values(), default=0) > 1
        ):
            return SelfReference(edge, "Cycle")
    return None


def loops_through(starts: Iterable[Vertex]) -> Sequence[list[Edge]]:
    """For each strongly connected component with one of the starts, a shortest loop from that start back to it."""
    vertices = tuple(starts)
    return _loops(vertices[0].node, vertices) if vertices else ()


@cached_on_owner
def _loops(_: ModuleNode, starts: tuple[Vertex, ...]) -> list[list[Edge]]:
    """They are kept on a node, as the deployments of a root share its graph."""
    components = _components(starts)
    sizes = Counter(components.values())
    return [_shortest_loop(start, components) for start in starts if sizes.pop(components[start], 0) > 1]


def _components(starts: Iterable[Vertex]) -> dict[Vertex, int]:
    """Numbers the strongly connected components that the starts lead to, by the path-based algorithm."""
    order: dict[Vertex, int] = {}
    components: dict[Vertex, int] = {}
    unplaced: list[Vertex] = []
    boundaries: list[int] = []
    stack: list[tuple[Vertex | None, Iterator[Vertex]]] = [(None, iter(starts))]
    while stack:
        vertex, rest = stack[-1]
        if (target := next(rest, None)) is None:
            stack.pop()
            if vertex and boundaries[-1] == order[vertex]:
                number = boundaries.pop()
                while vertex not in components:
                    components[unplaced.pop()] = number
        elif target not in order:
            order[target] = len(order)
            unplaced.append(target)
            boundaries.append(order[target])
            stack.append((target, (edge.vertex for edge in sure_dependencies(target))))
        elif target not in components:
            while boundaries[-1] > order[target]:
                boundaries.pop()
    return components


def _shortest_loop(start: Vertex, components: dict[Vertex, int]) -> list[Edge]:
    came_by: dict[Vertex, tuple[Vertex, Edge]] = {}
    queue = deque([start])
    while queue and start not in came_by:
        vertex = queue.popleft()
        for edge in sure_dependencies(vertex):
            if components[edge.vertex] == components[start] and edge.vertex not in came_by and edge.vertex != vertex:
                came_by[edge.vertex] = vertex, edge
                queue.append(edge.vertex)
    loop: list[Edge] = []
    vertex = start
    while start in came_by and not (loop and vertex == start):
        vertex, edge = came_by[vertex]
        loop.append(edge)
    return loop[::-1]
