"""What is lost if an object is destroyed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from bot.analyzers.drafts.drafting import code
from bot.diff.change import Change
from bot.diff.outcome import Outcome
from bot.providers.catalogue import DATA_HOLDERS, HARD_TO_REBUILD, keeps_data
from bot.terraform.addresses import Address, block_path, show
from bot.terraform.config.declarations import Resource
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.scope import ModuleScope


def is_protected(scope: ModuleScope, block: Resource) -> bool:
    return bool(block.protection and evaluate_or_unknown(block.protection, scope.hcl) in (True, "true"))


def prevents_destroy(instance: Instance) -> bool:
    return isinstance(instance.block, Resource) and is_protected(instance.scope, instance.block)


def is_only_forgotten(instance: Instance) -> bool:
    """With `destroy = false` in its `lifecycle`, an object that would be destroyed only leaves the state."""
    written = instance.block.nested_argument("lifecycle", "destroy")
    return bool(written and evaluate_or_unknown(written, instance.scope.hcl) in (False, "false"))


def is_left_behind(change: Change, outcome: Outcome) -> bool:
    """Whether the plan forgets it for that. Its block must still say so, but OpenTofu keeps it in the state too."""
    block = change.head.block_at(block_path(outcome.address))
    if isinstance(block, Resource):
        return is_only_forgotten(outcome.successor or replace(outcome.old, block=block))
    return change.head.tofu and is_only_forgotten(outcome.old)


def is_guarded(change: Change, instance: Instance, moved_to: Address) -> bool:
    """Whether the policy protects an object of the base, under its old address or its new one."""
    return (
        instance.is_object and has_state(change) and any(map(change.protections.covers, (instance.address, moved_to)))
    )


def has_state(change: Change) -> bool:
    return not change.is_sample and not change.head.published


def holds_data(instance: Instance) -> bool:
    kind = instance.block.name.kind
    return kind in DATA_HOLDERS and keeps_data(kind, instance.arguments)


def any_data(outcomes: Iterable[Outcome]) -> bool:
    return any(holds_data(outcome.old) for outcome in outcomes)


def loss(instances: Sequence[Instance]) -> str:
    """What destroying these costs, in a sentence for each kind of cost."""
    nouns: dict[bool, list[str]] = {True: [], False: []}
    for instance in instances:
        kind = instance.block.name.kind
        if noun := DATA_HOLDERS.get(kind) or HARD_TO_REBUILD.get(kind):
            nouns[holds_data(instance)].append(f"a {noun}")
    data, others = (" or ".join(dict.fromkeys(nouns[holds])) for holds in (True, False))
    lead = "That is" if len(instances) == 1 else "Each is"
    if data and others:
        return f"What {data} holds goes with it, and {others} is hard to rebuild."
    if data:
        return f"{lead} {data}, and what it holds goes with it."
    if others and all(instance.block.name.kind in DATA_HOLDERS for instance in instances):
        return f"{lead} {others} that is made from another, or from an image."
    return f"{lead} {others}, which is hard to rebuild." if others else ""


def at_stake(change: Change, objects: Iterable[Outcome]) -> str:
    for outcome in objects:
        instance, address = outcome.old, code(show(outcome.address))
        if holds_data(instance):
            return f"{address} is a {DATA_HOLDERS[instance.block.name.kind]}, and what it holds would be lost."
        if prevents_destroy(instance):
            return f"{address} has `prevent_destroy`, so it is not meant to be destroyed."
    return ""
