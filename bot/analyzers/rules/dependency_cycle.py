"""Declarations depend on each other in a loop."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from bot.analyzers.drafts.blame import blame, in_head
from bot.analyzers.drafts.drafting import as_guess, code, fails, failure
from bot.diff.change import Change
from bot.findings import Finding, Link, Rule, Severity
from bot.terraform.addresses import MODULE, Address, block_path
from bot.terraform.config.declarations import Resource
from bot.terraform.eval.checks.cycles import loops_through, self_reference, sure_dependencies
from bot.terraform.eval.graph import END, Edge, Vertex
from bot.terraform.references import OUTPUT, PROVIDER

RULE = Rule("dependency-cycle", Severity.ERROR, "Declarations depend on each other in a loop")

_MOST_STEPS_TOLD = 12


def check(change: Change) -> Iterator[Finding]:
    # A new loop needs a new edge, and only an edited declaration can have one.
    starts = [vertex for vertex in change.reach.edited if _gains_an_edge(change, vertex)]
    for loop in loops_through(starts):
        before = [old for edge in loop if (old := _in_base(change, edge.vertex))]
        if not any(loops_through(before)):
            yield _finding(change, loop, "Cycle")
    # A resource that names itself may come to a loop by gaining an instance, with no new edge.
    resources = (vertex for vertex in change.reach.edited if isinstance(vertex.declared, Resource))
    for vertex in dict.fromkeys((*starts, *resources)):
        found = self_reference(change.head, vertex, partial(_orphans, change, vertex))
        if found and not ((old := _in_base(change, vertex)) and self_reference(change.base, old)):
            finding = _finding(change, [found.edge], found.title)
            yield finding if found.is_sure else as_guess(finding, "That holds wherever the block has an instance.")


def _orphans(change: Change, vertex: Vertex) -> list[Address]:
    """The block's instances that surely go, from module instances that stay."""
    return [
        outcome.address
        for outcome in change.forecast.departures
        if block_path(outcome.address) == vertex.path
        and outcome.old.is_certain
        and outcome.kept_steps >= len(outcome.address) - 1
    ]


def _in_base(change: Change, vertex: Vertex) -> Vertex | None:
    node = change.precedent.nodes.get(vertex.node.path)
    return old if node and (old := Vertex(node, vertex.name)).declared else None


def _gains_an_edge(change: Change, vertex: Vertex) -> bool:
    if not vertex.declared or (vertex.name.kind == OUTPUT and not vertex.node.parent):
        return False
    if not (old := _in_base(change, vertex)) or vertex.name.kind == MODULE:
        return True
    return not {edge.vertex.path for edge in sure_dependencies(vertex)} <= {
        edge.vertex.path for edge in sure_dependencies(old)
    }


def _finding(change: Change, loop: Sequence[Edge], title: str) -> Finding:
    steps = [(before.vertex, edge) for before, edge in zip((loop[-1], *loop), loop, strict=False)]
    names = [_name(source) for source, _ in steps]
    if len(loop) == 1:
        evidence = f"{code(names[0])} refers to itself."
        cure = "Drop the reference, or take the value from a variable or from another local value."
    else:
        lines = [f"- {code(_name(source))} {_relation(source, edge)}" for source, edge in steps[:_MOST_STEPS_TOLD]]
        rest = [f"- and so on, back to {code(names[0])}."] if len(steps) > _MOST_STEPS_TOLD else []
        evidence = "\n".join(["Each of these waits for the next:", *lines, *rest])
        cure = "Drop one of the references, or move it to a resource of its own, as with a security group's rules."
        if any(edge.vertex.name.kind == END and edge.use for edge in loop):
            cure += " A reference to one output of a module, with a constant key, waits for only that output."
    written = [site for edge in loop if edge.use and edge.node for site in edge.node.sites(edge.use.argument.site)]
    blocks = [site for source, _ in steps if source.declared for site in source.node.sites(source.declared.site)]
    return failure(
        change,
        RULE,
        min(f"{source.node.home} {source.name}" for source, _ in steps),
        blame(change, in_head(written), in_head(blocks)),
        consequence=fails(change, "plan", title),
        evidence=evidence,
        cure=cure,
        addresses=tuple(dict.fromkeys(str(source) for source, _ in steps)),
        diagram=tuple(
            Link(_name(source), _name(edge.vertex), edge.use.placed.name if edge.use else "") for source, edge in steps
        ),
    )


def _name(vertex: Vertex) -> str:
    return f"{vertex} (all of it)" if vertex.name.kind == END else str(vertex)


def _relation(source: Vertex, edge: Edge) -> str:
    target = code(_name(edge.vertex))
    if edge.use:
        return f"refers to {target}, at {code(edge.use.argument.site)}."
    if edge.vertex.name.kind == PROVIDER:
        return f"uses {target}."
    return f"includes {target}." if source.name.kind == END else f"is part of {target}."
