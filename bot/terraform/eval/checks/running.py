"""Running every check that applies to a vertex."""

from __future__ import annotations

from collections.abc import Iterable

from bot.terraform.eval.checks.fault import Fault
from bot.terraform.eval.checks.interface import variable_faults
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.checks.references import reference_faults
from bot.terraform.eval.checks.secrets import secret_faults
from bot.terraform.eval.checks.values import value_faults
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.root import Root
from bot.terraform.eval.uses import CHECK, IMPORT, PROVIDER, VARIABLE


def faults_at(phases: Phases, vertices: Iterable[Vertex]) -> list[Fault]:
    return [fault for vertex in vertices if vertex.declared for fault in phases.budget.run(_faults, phases, vertex)]


def _faults(phases: Phases, vertex: Vertex) -> list[Fault]:
    kind = vertex.name.kind
    if kind == PROVIDER and not _is_used(phases.root, vertex):
        return []
    written = list(reference_faults(phases, vertex))
    if kind in (CHECK, IMPORT):
        return written
    computed = variable_faults(phases, vertex) if kind == VARIABLE else value_faults(phases, vertex)
    # An argument with a wrong reference may fail in more ways for the same reason.
    wrong = {fault.argument for fault in written}
    found: dict[str, Fault] = {}
    for fault in (*computed, *secret_faults(phases, vertex)):
        if fault.argument not in wrong and (fault.key not in found or found[fault.key].may_be_idle):
            found[fault.key] = fault
    return [*written, *found.values()]


def _is_used(root: Root, provider: Vertex) -> bool:
    """Terraform drops a provider block that no resource uses, without looking at it."""
    bindings = (
        root.binding(node, local)
        for node, module in root.loaded
        for local in {resource.provider for resource in module.resources.values()}
    )
    return any(binding.node is provider.node and binding.block is provider.declared for binding in bindings)
