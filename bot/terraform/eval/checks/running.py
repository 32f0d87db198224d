"""Running every check that applies to a vertex."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import chain

from msgspec.structs import replace

from bot import shortcuts
from bot.caching import cached_on_owner
from bot.providers.checking import Cause
from bot.terraform.addresses import MODULE, Name
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.checks.archives import archive_faults
from bot.terraform.eval.checks.branches import branch_faults
from bot.terraform.eval.checks.declared_types import type_faults
from bot.terraform.eval.checks.dynamic import is_evaluated
from bot.terraform.eval.checks.fault import Fault, FaultKind, distinct
from bot.terraform.eval.checks.imports import import_faults
from bot.terraform.eval.checks.interface import variable_faults
from bot.terraform.eval.checks.marks import mark_faults
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.checks.provider import is_used, provider_faults
from bot.terraform.eval.checks.provisioners import provisioner_faults
from bot.terraform.eval.checks.references import reference_faults
from bot.terraform.eval.checks.triggers import trigger_faults
from bot.terraform.eval.checks.values import assertion_faults, value_faults
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.uses import Settings
from bot.terraform.references import CHECK, IMPORT, LOCAL, PROVIDER, SETTINGS, VARIABLE

_FURTHER_CHECKS = mark_faults, branch_faults, type_faults, trigger_faults, provisioner_faults, archive_faults


def faults_at(phases: Phases, vertices: Iterable[Vertex]) -> list[Fault]:
    return [fault for vertex in vertices if vertex.declared for fault in phases.budget.run(_met, phases, vertex)]


def faults_in_part(phases: Phases, parts: Mapping[Vertex, Settings]) -> list[Fault]:
    """All the faults of each vertex that has one in the given settings."""
    run = phases.budget.run
    found: list[Fault] = []
    for vertex, only in parts.items():
        passed = run(_passed_without_instances, phases, vertex.node)
        if vertex.name not in passed and (only is None or run(_faults, phases, vertex, only)):
            found += (faults := faults_at(phases, [vertex]))
            passed.update(() if faults or vertex.name.kind == PROVIDER else [vertex.name])
    return found


@cached_on_owner
def _passed_without_instances(phases: Phases, node: ModuleNode) -> set[Name]:
    """A module with no instance is only validated, and so fares alike in all deployments that have one workspace."""
    root = phases.root
    is_shared = shortcuts.ENABLED and not phases.may_exist(node)
    return _passed(node, root.environment.workspace, root.published) if is_shared else set()


@cached_on_owner
def _passed(node: ModuleNode, workspace: str | None, is_published: bool) -> set[Name]:
    return set()


def _met(phases: Phases, vertex: Vertex) -> list[Fault]:
    def is_reached(fault: Fault) -> bool | None:
        is_settled = fault.needs_values or fault.kind is FaultKind.PROVIDER
        return is_settled or is_evaluated(phases, vertex, fault.argument)

    verdicts = [(fault, is_reached(fault)) for fault in _faults(phases, vertex)]
    return [fault if is_met else replace(fault, may_be_idle=True) for fault, is_met in verdicts if is_met is not False]


def _faults(phases: Phases, vertex: Vertex, only: Settings = None) -> list[Fault]:
    kind = vertex.name.kind
    if kind == PROVIDER and not is_used(phases, vertex):
        return []
    written = list(reference_faults(phases, vertex, only))
    if kind == SETTINGS or kind.startswith("action."):
        # These have names of their own, and what else they refuse is told elsewhere.
        return [fault for fault in written if fault.target and fault.target.kind in (VARIABLE, LOCAL, MODULE)]
    if kind in (CHECK, IMPORT):
        others = (
            (assertion_faults if kind == CHECK else import_faults)(phases, vertex),
            mark_faults(phases, vertex, only),
        )
        return written or [*chain(*others, provider_faults(phases, vertex, only))]
    computed = variable_faults(phases, vertex) if kind == VARIABLE else value_faults(phases, vertex, only)
    # An argument with a wrong reference may fail in more ways for the same reason.
    wrong = {fault.argument for fault in written}
    # The evaluator knows an attribute's type, and so meets a wrong step into it too.
    titles = {fault.argument: fault.title for fault in computed}
    refused = [
        replace(fault, title=fault.title or titles.get(fault.argument, "")) if fault.read else fault
        for fault in provider_faults(phases, vertex, only)
    ]
    misread = {fault.argument for fault in refused if fault.read and fault.verdict.refusal.cause is Cause.WRONG_STEP}
    computed = [fault for fault in computed if fault.argument not in misread]
    found = chain(computed, *(check(phases, vertex, only) for check in _FURTHER_CHECKS), refused)
    return [*written, *distinct(fault for fault in found if fault.argument not in wrong)]
