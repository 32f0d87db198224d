"""nested-provider-conflict: a module with its own provider is under count, for_each or depends_on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from bot.analyzers.blame import blame, in_head
from bot.analyzers.drafting import fails, failure, home, named
from bot.diff.change import Change
from bot.findings import Finding, Link, code, listing
from bot.terraform.addresses import show
from bot.terraform.declarations import Argument
from bot.terraform.root import Root
from bot.terraform.tree import Node


class Ban(NamedTuple):
    call: Node
    argument: Argument


def forbidding(node: Node) -> list[Ban]:
    """The arguments, on this call or one above it, under which no provider may be configured."""
    bans = []
    for caller in node.lineage():
        if call := caller.call:
            written = (call.repetition[1] if call.repetition else None, call.arguments.get("depends_on"))
            bans += [Ban(caller, argument) for argument in written if argument]
    return bans


def check(change: Change) -> Iterator[Finding]:
    conflicts = _conflicts(change.head)
    old = {(node.path, home(node)) for node in _conflicts(change.base)} if conflicts else set()
    for node, bans in conflicts.items():
        before = change.predecessors.get(node, node)
        if (before.path, home(before)) in old or not node.module:
            continue
        blocks = node.module.configured_providers
        own = [block.site for block in blocks if block.site.local]
        arguments = [ban.argument.site for ban in bans if ban.argument.site.local]
        place = blame(change, in_head(own), in_head(arguments), in_head(node.call_sites()))
        ban = next(
            (one for one in bans if (one.argument.site.path, one.argument.site.line) == (place.path, place.line)),
            bans[0],
        )
        keyword = code(ban.argument.attribute.name)
        where = "its call" if ban.call is node else f"{named(ban.call)}, above it,"
        providers = listing(block.local for block in blocks)
        cure = f"Move the provider block to the root and pass it in `providers`, or do without {keyword}."
        if node.directory is None:
            cure = f"Do without {keyword}, or use a release of the module that takes its providers from its caller."
        chain = [show(one.path) or "root" for one in reversed([*node.lineage()])]
        labels = [ban.argument.attribute.name if one is ban.call else "" for one in reversed([*node.lineage()])][1:]
        yield failure(
            change,
            "nested-provider-conflict",
            node.origin,
            place,
            consequence=fails(change, "init", "Module is incompatible with count, for_each, and depends_on"),
            evidence=f"{named(node)} configures {providers} itself, and {where} has {keyword}.",
            cure=cure,
            addresses=(show(node.path),),
            diagram=(*map(Link, chain, chain[1:], labels), Link(chain[-1], f"provider {blocks[0].local}")),
        )


def _conflicts(root: Root) -> dict[Node, list[Ban]]:
    return {node: bans for node, module in root.loaded if module.configured_providers and (bans := forbidding(node))}
