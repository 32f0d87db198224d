"""An instance goes while its block still has prevent_destroy."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.blame import blame, departure
from bot.analyzers.drafting import fails, failure, shown
from bot.analyzers.stakes import is_protected
from bot.diff.change import Change
from bot.diff.forecast import InstanceOutcome
from bot.findings import Finding, Rule, Severity, listing
from bot.terraform.addresses import BlockPath, block_path
from bot.terraform.config.declarations import Resource

RULE = Rule("resource-protected", Severity.ERROR, "An instance with prevent_destroy would be destroyed")


def check(change: Change) -> Iterator[Finding]:
    head = change.head
    leaving: dict[BlockPath, list[InstanceOutcome]] = {}
    for outcome in change.forecast.departures:
        leaving.setdefault(block_path(outcome.address), []).append(outcome)
    for path, outcomes in leaving.items():
        block = head.block_at(path)
        if not isinstance(block, Resource) or not block.protection:
            continue
        node = head.nodes[path[:-1]]
        if not node.is_comparable or not is_protected(head.scope_of(node), block):
            continue
        addresses = shown(outcome.address for outcome in outcomes)
        yield failure(
            change,
            RULE,
            f"{node.origin} {block.name}",
            blame(change, departure(change, outcomes[0])),
            consequence=fails(change, "plan", "Instance cannot be destroyed"),
            evidence=f"This leaves no place for {listing(addresses)}, and its block has `prevent_destroy`.",
            cure=(
                "If it should stay, keep its key or give it a `moved` block to its new one. If it should go, set "
                "`prevent_destroy = false` for this apply."
            ),
            addresses=addresses,
        )
