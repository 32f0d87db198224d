"""Whether Terraform comes to the content of a dynamic block, which it looks at only for an element."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bot.hcl.evaluation import Scope
from bot.hcl.values import Unknown
from bot.hcl.values.marks import unmark
from bot.terraform.config.declarations import Argument, Declaration
from bot.terraform.eval.arguments import evaluate_or_unknown, items_of
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.uses import NestedArgument, iterator_of


def is_evaluated(phases: Phases, vertex: Vertex, argument: Argument | None) -> bool | None:
    """None if that hangs on an unknown."""
    placed = next((placed for _, placed in vertex.arguments() if placed.argument == argument), None)
    if not placed or not placed.iterators or any(scopes_around(placed, phases.validation(vertex.node).hcl)):
        return True
    verdict: bool | None = False
    for context in phases.planned(vertex.node, vertex.repeated_for(vertex.node, placed.argument)):
        for scope in scopes_around(placed, context.hcl):
            if scope and context.is_sure:
                return True
            verdict = None
    return verdict


def scopes_around(placed: NestedArgument, scope: Scope) -> Iterator[Scope | None]:
    """One for each element of the dynamic blocks around the argument. None stands for those of an unknown."""
    return _entered(loops_around(placed), scope)


def loops_around(placed: NestedArgument) -> list[Declaration]:
    return [
        nested
        for nested in placed.within
        if nested.block.type == "dynamic" and nested.arguments.get("for_each") not in (None, placed.argument)
    ]


def _entered(loops: Sequence[Declaration], scope: Scope) -> Iterator[Scope | None]:
    if not loops:
        yield scope
    elif isinstance(collection := unmark(evaluate_or_unknown(loops[0].arguments["for_each"], scope))[0], Unknown):
        yield None
    else:
        for key, value in items_of(collection):
            yield from _entered(loops[1:], scope.child({iterator_of(loops[0]): {"key": key, "value": value}}))
