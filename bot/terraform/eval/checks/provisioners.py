"""Values of the wrong type in a provisioner or its connection."""

from __future__ import annotations

from bot.hcl.values.types import describe_type
from bot.terraform.config.declarations import Declaration
from bot.terraform.config.language.schema import CONNECTION_SETTINGS, PROVISIONERS
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.checks.fault import Fault
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.checks.values import Evaluation
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.uses import Settings


def provisioner_faults(phases: Phases, vertex: Vertex, only: Settings) -> list[Fault]:
    """They are evaluated in validation, and then not before the apply."""
    faults: list[Fault] = []
    if not isinstance(vertex.declared, Declaration) or "provisioner" not in vertex.declared.blocks:
        return faults
    evaluation = Evaluation(phases, vertex, vertex.node, next(phases.contexts(vertex.node)), faults)
    for _, placed in vertex.arguments(only):
        if placed.is_in("provisioner", "connection"):
            holder = placed.within[-1].block
            settings = (
                CONNECTION_SETTINGS if holder.type == "connection" else PROVISIONERS.get("".join(holder.labels), {})
            )
            value = evaluate_or_unknown(placed.argument, evaluation.context.hcl)
            if placed.name in settings and value is not None:
                wanted = settings[placed.name].type
                cure = f"Give it {describe_type(wanted)}."
                evaluation.fitting(placed.argument, value, wanted, "Incorrect attribute value type", cure)
    return faults
