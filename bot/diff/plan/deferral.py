"""The resources whose changes put off the reading of a data source until the apply."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from bot.terraform.config.declarations import Declaration
from bot.terraform.eval.graph import END, Edge, Vertex, walk

_CONDITIONS = ("precondition", "postcondition")


def awaited(source: Vertex) -> Iterator[Vertex]:
    """The resources that it refers to directly, and what a `depends_on` of its own or of a call around it names."""
    declared = source.declared
    lifecycles = declared.blocks.get("lifecycle", ()) if isinstance(declared, Declaration) else ()
    if any(kind in lifecycle.blocks for lifecycle in lifecycles for kind in _CONDITIONS):
        # With a condition, it waits for all that it depends on.
        yield source
    calls = (Vertex(node.parent, node.path[-1]) for node in source.node.lineage() if node.parent)
    for holder in (source, *calls):
        for edge in holder.dependencies():
            is_explicit = edge.use is not None and edge.use.placed.name == "depends_on"
            is_data = edge.vertex.name.kind.startswith("data.")
            if (is_explicit and not is_data) or (edge.vertex.is_managed and holder is source):
                yield edge.vertex


def resources_behind(vertex: Vertex, is_reached: Callable[[Vertex], bool]) -> Iterator[Vertex]:
    """A resource stands for itself, and all else for the resources upstream of it that the change may reach.

    The end of a call stands for the resources that its module no longer declares.
    """

    def edges(below: Vertex) -> Iterator[Edge]:
        return (edge for edge in below.dependencies() if is_reached(edge.vertex))

    found = [vertex] if vertex.is_managed else walk([vertex], edges)
    return (each for each in found if each.is_managed or each.name.kind == END)
