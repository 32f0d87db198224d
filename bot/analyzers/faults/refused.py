"""The losses that only follow from what Terraform or a provider refuses, so that no plan gets as far as them."""

from __future__ import annotations

from collections.abc import Iterable

from bot.analyzers.faults.comparison import new_faults
from bot.analyzers.faults.problems import is_newly_missing
from bot.caching import cached_on_owner
from bot.diff.change import Change
from bot.diff.outcome import Doubt, Outcome
from bot.providers.answers import Answer
from bot.providers.certainty import Certainty
from bot.terraform.addresses import BlockPath, block_path
from bot.terraform.config.module import Unparsed, Unread
from bot.terraform.eval.checks.fault import Fault, FaultKind
from bot.terraform.eval.checks.provider import ProviderFault
from bot.terraform.eval.graph import Vertex, walk
from bot.terraform.references import VARIABLE


def fed_by(change: Change, fault: Fault) -> list[BlockPath]:
    """The resources that the variable of a fault went into at the base."""
    before = change.base.nodes.get(fault.vertex.node.path)
    if not before or not (start := Vertex(before, fault.vertex.name)).declared:
        return []
    return [each.path for each in walk([start], lambda at: () if at.is_managed else at.consumers()) if each.is_managed]


def follows_from_refusal(change: Change, outcome: Outcome) -> bool:
    """Takes an object that leaves, or one in the plan's cascade."""
    if outcome.doubt is Doubt.UNREAD and _is_in_unloadable_module(change, outcome):
        return True
    if not outcome.stays:
        return block_path(outcome.old.address) in _unfed(change)
    origin = change.plan.origin(outcome)
    if not origin or not origin.reasons:
        return False
    if block_path(origin.old.address) in _unfed(change) or _hangs_on_a_syntax_error(change, origin):
        return True
    # A misspelt name also leaves the argument that was meant unset.
    refused = _refused_settings(change).get(block_path(origin.new.address))
    names = [str(reason.path[0]) if reason.path else "" for reason in origin.reasons]
    return bool(refused and all(name in refused or (name and origin.new.argument(name) is None) for name in names))


def _is_in_unloadable_module(change: Change, outcome: Outcome) -> bool:
    """The change leaves a module around the object without its directory, or with a file that does not parse."""
    path = block_path(outcome.address)
    around = filter(None, (change.head.nodes.get(path[:length]) for length in range(len(path) + 1)))
    return any(
        is_newly_missing(change, node) or _has_changed_unparsed(change, node.module.unread if node.module else ())
        for node in around
    )


def _has_changed_unparsed(change: Change, unread: Iterable[Unread]) -> bool:
    return any(isinstance(each, Unparsed) and each.file.path in change.changed for each in unread)


def _hangs_on_a_syntax_error(change: Change, outcome: Outcome) -> bool:
    """A broken file hides values, which makes a "maybe" of all that reads them. It is listed as not checked."""
    if outcome.replaces is Answer.YES:
        return False
    return _has_changed_unparsed(change, (*change.base.unread, *change.head.unread))


@cached_on_owner
def _refused_settings(change: Change) -> dict[BlockPath, set[str]]:
    found: dict[BlockPath, set[str]] = {}
    for fault in (each.fault for each in new_faults(change, FaultKind.PROVIDER) if not each.doubt):
        if isinstance(fault, ProviderFault) and fault.verdict.certainty is Certainty.SURE and not fault.read:
            found.setdefault(fault.vertex.path, set()).update(fault.verdict.refusal.path[:1])
    return found


@cached_on_owner
def _unfed(change: Change) -> set[BlockPath]:
    refused = (each.fault for each in new_faults(change, FaultKind.INTERFACE) if not each.doubt)
    return {path for fault in refused if fault.vertex.name.kind == VARIABLE for path in fed_by(change, fault)}
