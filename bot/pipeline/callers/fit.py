"""Whether a call could take the module as it is before the change."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.drafts.drafting import PART
from bot.analyzers.faults.findings import sentence
from bot.findings import code
from bot.terraform.addresses import Name
from bot.terraform.config.constraints import combined, core_constraints, provider_constraints
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.checks.fault import FaultKind
from bot.terraform.eval.checks.interface import call_faults
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.checks.running import faults_at
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.root import Root
from bot.terraform.eval.uses import resolve, uses_by_target
from bot.terraform.references import VARIABLE


def misfit(root: Root, call: ModuleNode) -> str:
    """A sentence on the first name or version that does not fit, if any. This evaluates nothing."""
    return next(_misfits(root, call), "").replace(PART, "")


def refused_value(root: Root, call: ModuleNode) -> str:
    """The same for the values that the call passes."""
    variables = (Vertex(call, Name(VARIABLE, name)) for name in (call.module.variables if call.module else ()))
    faults = (each for each in faults_at(Phases(root), variables) if each.kind is FaultKind.INTERFACE)
    sure = (fault for fault in faults if not fault.may_be_idle)
    return next((sentence(fault.text, fault.parts) for fault in sure), "").replace(PART, "")


def _misfits(root: Root, call: ModuleNode) -> Iterator[str]:
    if call.gap and call.gap.missing_directory:
        yield "It calls a directory that the module does not have."
    yield from (sentence(fault.text, fault.parts) for fault in call_faults(call))
    if call.module and call.is_complete and call.call and call.parent and (caller := call.parent.module):
        for _, use in uses_by_target(caller, call.call.name):
            if (output := resolve(caller, use).attribute) and output not in call.module.outputs:
                yield f"It reads the output {code(output)}, which the module does not have."
    for provider in provider_constraints(call):
        if root.allowed(provider).is_empty:
            yield f"No version of {code(provider)} meets both its constraints and the module's."
    if core_constraints(call) and combined(core_constraints(root.top)).is_empty:
        yield "No version of Terraform meets both its constraints and the module's."
