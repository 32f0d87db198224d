"""The resources whose changes put off the reading of a data source until the apply."""

from __future__ import annotations

from collections.abc import Iterator

from bot.terraform.config.declarations import Declaration
from bot.terraform.eval.graph import END, Vertex, walk

_CONDITIONS = ("precondition", "postcondition")


def awaited_resources(source: Vertex) -> Iterator[Vertex]:
    """Those that it refers to directly, and those behind a `depends_on` of its own or of a call around it."""
    declared = source.declared
    lifecycles = declared.blocks.get("lifecycle", ()) if isinstance(declared, Declaration) else ()
    if any(kind in lifecycle.blocks for lifecycle in lifecycles for kind in _CONDITIONS):
        yield from _upstream([source])
    calls = (Vertex(node.parent, node.path[-1]) for node in source.node.lineage() if node.parent)
    for holder in (source, *calls):
        for edge in holder.dependencies():
            is_explicit = edge.use is not None and edge.use.placed.name == "depends_on"
            if edge.vertex.is_managed and (is_explicit or holder is source):
                yield edge.vertex
            elif is_explicit and not edge.vertex.name.kind.startswith("data."):
                yield from _upstream([edge.vertex])


def _upstream(starts: list[Vertex]) -> Iterator[Vertex]:
    """The end of a call stands for the resources that its module no longer declares."""
    return (vertex for vertex in walk(starts, Vertex.dependencies) if vertex.is_managed or vertex.name.kind == END)
