"""Entries of `replace_triggered_by` that name no instance. Terraform looks each up among the plan's changes."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from bot.hcl.syntax.traversals import Dynamic, Key
from bot.terraform.config.declarations import Resource
from bot.terraform.eval.checks.fault import LATER, Fault, FaultKind, spell
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.uses import Settings, Use


def trigger_faults(phases: Phases, vertex: Vertex, only: Settings) -> Iterator[Fault]:
    for _, placed in vertex.arguments(only):
        for use in placed.uses if placed.name == "replace_triggered_by" else ():
            target = Vertex(vertex.node, use.target).declared if use.target else None
            if isinstance(target, Resource) and (keys := _missing_keys(phases, vertex, use, target)):
                # An instance that this plan destroys is still among its changes.
                olds = phases.state.instances.of_block((*vertex.node.path, target.name)) if phases.state else []
                held = {None, *(old.address[-1].key for old in olds)} if olds else set()
                is_held = keys.keys() <= held or not all(old.is_certain for old in olds)
                fault = _fault(vertex, use, None in keys, LATER if is_held else "")
                yield replace(fault, may_be_idle=not any(keys.values()))


def _missing_keys(phases: Phases, vertex: Vertex, use: Use, target: Resource) -> dict[object, bool]:
    """Each with whether an instance surely names it. None stands for a block that is named as a whole."""
    step, missing = next(iter(use.rest), None), dict[object, bool]()
    for context in phases.planned(vertex.node, vertex.repeated_for(vertex.node, use.argument)):
        # The only index that may be computed is the key of the instance itself.
        key = step.value if isinstance(step, Key) else context.key if step is Dynamic.INDEX else None
        instances = context.module.expansion(target)
        if not (instances.that_may_be(key) if isinstance(key, str | int) else instances):
            missing[key] = missing.get(key) or context.is_sure
    return missing


def _fault(vertex: Vertex, use: Use, is_whole: bool, proviso: str) -> Fault:
    written = spell(use.steps)
    which = "which has no instance" if is_whole else "and {2} has no such instance"
    return Fault(
        FaultKind.REFERENCE,
        vertex,
        vertex.node,
        use.site,
        "",
        f"The `replace_triggered_by` of {{1}} names {{0}}, {which}.",
        "Name an instance that exists whenever {1} does, such as a `terraform_data` whose `input` reads {2}.",
        (written, vertex.name, use.target),
        f"no change {written}",
        use.argument,
        use.target,
        needs_values=True,
        proviso=proviso,
    )
