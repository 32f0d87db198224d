"""What is lost if an object is destroyed."""

from __future__ import annotations

from collections.abc import Iterable

from bot.diff.change import Change
from bot.diff.forecast import InstanceOutcome
from bot.findings import code
from bot.providers.catalogue import DATA_HOLDERS
from bot.terraform.addresses import show
from bot.terraform.config.declarations import Resource
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.scope import ModuleScope


def is_protected(scope: ModuleScope, block: Resource) -> bool:
    return bool(block.protection and evaluate_or_unknown(block.protection, scope.hcl) in (True, "true"))


def at_stake(change: Change, objects: Iterable[InstanceOutcome]) -> str:
    for outcome in objects:
        instance = outcome.instance
        if kind := DATA_HOLDERS.get(instance.block.name.kind):
            return f"{code(show(outcome.address))} is a {kind}, and what it holds would be lost."
        if isinstance(instance.block, Resource) and is_protected(instance.scope, instance.block):
            return f"{code(show(outcome.address))} has `prevent_destroy`, so it is not meant to be destroyed."
    return ""
