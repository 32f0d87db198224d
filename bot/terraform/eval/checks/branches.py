"""References to a module that fail only if the branch that holds them is taken, where the files leave that open."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from bot.hcl.evaluation import Scope, evaluate
from bot.hcl.syntax import Call, Conditional, Expression, For, GetAttr
from bot.hcl.syntax.traversals import children
from bot.hcl.values import FAILURE, EvaluationError, Unknown
from bot.hcl.values.marks import unmark
from bot.hcl.values.terms import or_failure
from bot.terraform.addresses import MODULE
from bot.terraform.eval.checks.errors import fault_of
from bot.terraform.eval.checks.fault import Fault, FaultKind
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.uses import Settings


def branch_faults(phases: Phases, vertex: Vertex, only: Settings) -> Iterator[Fault]:
    for node, placed in vertex.arguments(only):
        if not any(use.target and use.target.kind == MODULE and use.rest for use in placed.uses):
            continue
        instances = phases.planned(node, vertex.repeated_for(node, placed.argument))
        if not (first := next(instances, None)):
            continue
        for branch in _open_branches(placed.argument.expression, first.hcl):
            try:
                evaluate(branch, phases.validation(node).hcl)
            except EvaluationError as error:
                fault = fault_of(error, vertex, node, placed.argument)
                if fault.kind in (FaultKind.REFERENCE, FaultKind.INTERFACE) and isinstance(error.trail[0], GetAttr):
                    yield replace(fault, may_be_idle=True)


def _open_branches(expression: Expression, scope: Scope) -> Iterator[Expression]:
    parts = children(expression)
    match expression:
        case For() | Call("try" | "can"):
            return
        case Conditional(condition, if_true, if_false):
            taken = unmark(or_failure(evaluate, condition, scope))[0]
            if isinstance(taken, Unknown):
                parts = () if taken is FAILURE else (if_true, if_false)
                yield from parts
            else:
                parts = (if_true if taken in (True, "true") else if_false,)
    for part in parts:
        yield from _open_branches(part, scope)
