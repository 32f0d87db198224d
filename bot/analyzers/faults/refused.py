"""The resources that lose an input only because their module refuses it, so that no plan gets as far as them."""

from __future__ import annotations

from bot.analyzers.faults.comparison import new_faults
from bot.caching import cached_on_owner
from bot.diff.change import Change
from bot.terraform.addresses import BlockPath
from bot.terraform.eval.checks.fault import Fault, FaultKind
from bot.terraform.eval.graph import Vertex, walk
from bot.terraform.references import VARIABLE


def fed_by(change: Change, fault: Fault) -> list[BlockPath]:
    """The resources that the variable of a fault went into at the base."""
    before = change.base.nodes.get(fault.vertex.node.path)
    if not before or not (start := Vertex(before, fault.vertex.name)).declared:
        return []
    return [each.path for each in walk([start], lambda at: () if at.is_managed else at.consumers()) if each.is_managed]


@cached_on_owner
def unfed(change: Change) -> set[BlockPath]:
    refused = (each.fault for each in new_faults(change, FaultKind.INTERFACE) if not each.doubt)
    return {path for fault in refused if fault.vertex.name.kind == VARIABLE for path in fed_by(change, fault)}
