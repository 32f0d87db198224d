"""Whether Terraform comes to the content of a dynamic block, which it looks at only for an element."""

from __future__ import annotations

from collections.abc import Sequence

from bot.hcl.evaluation import Scope
from bot.hcl.values import Unknown
from bot.hcl.values.marks import unmark
from bot.terraform.config.declarations import Argument, Declaration, Repeatable
from bot.terraform.eval.arguments import evaluate_or_unknown, items_of
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.uses import iterator_of


def is_evaluated(phases: Phases, vertex: Vertex, argument: Argument | None) -> bool | None:
    """None if that hangs on an unknown."""
    around = next((placed.within for _, placed in vertex.arguments() if placed.argument == argument), ())
    loops = [
        nested
        for nested in around
        if nested.block.type == "dynamic" and nested.arguments.get("for_each") not in (None, argument)
    ]
    if not loops or _enters(loops, phases.validation(vertex.node).hcl):
        return True
    block = vertex.declared if isinstance(vertex.declared, Repeatable) else None
    verdict: bool | None = False
    for context, is_sure in phases.planned(vertex.node, block):
        enters = _enters(loops, context.hcl)
        if enters and is_sure:
            return True
        verdict = verdict if enters is False else None
    return verdict


def _enters(loops: Sequence[Declaration], scope: Scope) -> bool | None:
    if not loops:
        return True
    collection, _ = unmark(evaluate_or_unknown(loops[0].arguments["for_each"], scope))
    if isinstance(collection, Unknown):
        return None
    iterator = iterator_of(loops[0])
    verdicts = {
        _enters(loops[1:], scope.child({iterator: {"key": key, "value": value}})) for key, value in items_of(collection)
    }
    return True in verdicts or (None if None in verdicts else False)
