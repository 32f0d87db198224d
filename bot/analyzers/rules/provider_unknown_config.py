"""A provider's settings are known only once a resource has been applied."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.drafts.blame import blame, in_head, value_of
from bot.analyzers.drafts.drafting import ROOTS, code, draft, listing, shown
from bot.diff.change import Change
from bot.findings import Finding, Rule, Severity
from bot.hcl.values import symbols
from bot.terraform.addresses import MODULE, Address, LocalProvider
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.root import Root
from bot.terraform.eval.symbols import Managed

RULE = Rule("provider-unknown-config", Severity.WARNING, "A provider's settings depend on a managed resource")


def check(change: Change) -> Iterator[Finding]:
    for node, module in change.head.loaded:
        for local, block in module.providers.items():
            if change.reach.keeps_settings(change.head.binding(node, local)):
                continue
            awaited = _awaited(change.head, node, local)
            if not awaited or _waited_before(change, node, local):
                continue
            addresses = shown(sorted((address for found in awaited.values() for address in found), key=str))
            settings = [
                argument
                for argument in block.all_arguments()
                if argument.attribute.name not in block.arguments or argument.attribute.name in awaited
            ]
            yield draft(
                change,
                RULE,
                f"{node.origin} {local}",
                blame(change, value_of(change, change.head, node, settings), in_head(node.call_sites())),
                consequence=f"In {ROOTS}, the provider {code(local)} cannot be configured until a resource is applied.",
                evidence=(
                    f"It takes {listing(awaited)} from {listing(addresses)}. While any of that is new or changing, "
                    "the value is unknown during the plan, and the provider fails or falls back to its default target."
                ),
                cure=(
                    "Put what this provider manages in a root of its own, applied afterwards, or give the setting from "
                    "a variable or from a data source that waits for no resource."
                ),
                addresses=addresses,
            )


def _awaited(root: Root, node: ModuleNode, local: LocalProvider) -> dict[str, list[Address]]:
    """The resources that each setting depends on."""
    found = {}
    for name, value in root.settings(root.binding(node, local)).items():
        addresses = [symbol.address for symbol in symbols(value) if isinstance(symbol, Managed)]
        if resources := [address for address in addresses if address[-1].kind != MODULE]:
            found[name] = resources
    return found


def _waited_before(change: Change, node: ModuleNode, local: LocalProvider) -> bool:
    """Whether the provider waited at the base, if only under another alias or in another module."""
    before = change.predecessors.get(node)
    if before and before.module and local in before.module.providers:
        values = change.base.settings(change.base.binding(before, local)).values()
        if any(isinstance(symbol, Managed) for value in values for symbol in symbols(value)):
            return True
    now = {address for found in _awaited(change.head, node, local).values() for address in found}
    return any(
        now
        <= {
            change.respell_address(address) for found in _awaited(change.base, old, other).values() for address in found
        }
        for old, module in change.base.loaded
        for other in module.providers
        if other.name == local.name and not _is_kept(change, old, other)
    )


def _is_kept(change: Change, old: ModuleNode, local: LocalProvider) -> bool:
    node = change.head.nodes.get(old.path)
    return bool(node and node.module and local in node.module.providers)
