"""Values that a provisioner or its connection refuses."""

from __future__ import annotations

from collections.abc import Iterator

from bot.hcl.values.types import describe_type
from bot.terraform.config.declarations import Declaration
from bot.terraform.config.language.schema import CONNECTION_SETTINGS, PROVISIONERS
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.checks.fault import Fault, FaultKind
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.checks.values import Evaluation
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.uses import Settings

_REMOTE_EXEC = "Invalid remote-exec provisioner configuration"
# The arguments of which a provisioner needs exactly one, and Terraform's titles for none and for several.
_ONE_OF = {
    "remote-exec": (("inline", "script", "scripts"), _REMOTE_EXEC, _REMOTE_EXEC),
    "file": (
        ("source", "content"),
        "Must provide one of 'source' or 'content'",
        "Cannot set both 'source' and 'content'",
    ),
}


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
    for provisioner in vertex.declared.blocks["provisioner"] if only is None or "provisioner" in only else ():
        faults += _not_exactly_one(evaluation, provisioner)
    return faults


def _not_exactly_one(evaluation: Evaluation, provisioner: Declaration) -> Iterator[Fault]:
    """A value that validation does not know counts as set, though it may turn out to be null."""
    kind, vertex = "".join(provisioner.block.labels), evaluation.vertex
    if kind not in _ONE_OF or "_" in provisioner.blocks:
        return
    names, if_none, if_several = _ONE_OF[kind]
    written = (provisioner.arguments[name] for name in names if name in provisioner.arguments)
    given = [each for each in written if evaluate_or_unknown(each, evaluation.context.hcl) is not None]
    if len(given) != 1:
        title, site = (if_several, given[-1].site) if given else (if_none, provisioner.site)
        choices = ", ".join(f"`{name}`" for name in names)
        text = f"In {{0}}, the provisioner {{1}} sets {'more than one' if given else 'none'} of {choices}."
        cure, key = "Set exactly one of them.", f"{title} {len(given)}"
        yield Fault(FaultKind.EXPRESSION, vertex, vertex.node, site, title, text, cure, (vertex.name, kind), key)
