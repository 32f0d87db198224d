"""The values of an `import` block that surely fail."""

from __future__ import annotations

from bot.hcl.evaluation import Scope
from bot.hcl.syntax import Call
from bot.hcl.syntax.traversals import traversals
from bot.hcl.values import EvaluationError, Unknown, describe
from bot.hcl.values.types import STRING
from bot.terraform.addresses import InvalidAddress
from bot.terraform.config.declarations import Declaration, keys_in
from bot.terraform.config.guards import parts
from bot.terraform.eval.checks.errors import fault_of
from bot.terraform.eval.checks.fault import Fault
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.checks.values import Evaluation
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.imports import import_scopes, target_in

_INVALID_ID = "Invalid import id argument"


def import_faults(phases: Phases, vertex: Vertex) -> list[Fault]:
    """Terraform evaluates the block in every plan, also once the state holds its object."""
    block, faults = vertex.declared, list[Fault]()
    assert isinstance(block, Declaration)
    for context in phases.planned(vertex.node, None):
        evaluation = Evaluation(phases, vertex, vertex.node, context, faults)
        if not phases.root.tofu:
            _check_keys(evaluation, block)
        if _has_known_instances(evaluation, block):
            for scope in import_scopes(block, context.hcl):
                if not faults:
                    _check(evaluation, block, scope)
    return faults


def _check_keys(evaluation: Evaluation, block: Declaration) -> None:
    """Terraform gives the keys of the target nothing but `each`, and no function. OpenTofu gives them all."""
    if not (keys := keys_in(written := block.arguments["to"])):
        return
    text = "In the `to` of {0}, Terraform lets a key use nothing but `each.key` and `each.value`."
    cure = "Compute the key in the block's `for_each`."
    if any(steps[0] != "each" for steps in traversals(keys.expression)):
        title = "Unknown variable" if "for_each" in block.arguments else "Invalid expression"
        evaluation.refuse(written, title, text, cure)
    elif any(isinstance(part, Call) for part, _ in parts(keys.expression)):
        evaluation.refuse(written, "Function calls not allowed", text, cure)


def _has_known_instances(evaluation: Evaluation, block: Declaration) -> bool:
    if not (repeated := block.arguments.get("for_each")):
        return True
    collection = evaluation.value(repeated, evaluation.context.hcl)
    if isinstance(collection, str | int):
        text, kind = "The `for_each` of {0} is {1}.", EvaluationError(describe(collection))
        evaluation.refuse(repeated, "Invalid for_each argument", text, "Give it a map, a set or a list.", kind)
    return not isinstance(collection, Unknown)


def _check(evaluation: Evaluation, block: Declaration, scope: Scope) -> None:
    if written := block.arguments.get("id"):
        value, cure = evaluation.value(written, scope), "Give it the id of the object, as a string."
        title = _INVALID_ID if value is None else "Incorrect value type"
        if evaluation.fitting(written, value, STRING, title, cure) == "":
            evaluation.refuse(written, _INVALID_ID, "The `id` of {0} is empty.", cure)
    if written := block.arguments.get("identity"):
        evaluation.value(written, scope)
    try:
        target_in(block.arguments["to"], scope)
    except EvaluationError as error:
        evaluation.add(fault_of(error, evaluation.vertex, evaluation.node, block.arguments["to"]))
    except InvalidAddress:
        pass
