"""A module with its own provider is under count, for_each or depends_on."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.calls.nesting import Ban, forbidding
from bot.analyzers.drafts.blame import blame, in_head
from bot.analyzers.drafts.drafting import code, fails, failure, listing, named
from bot.diff.change import Change
from bot.findings import Finding, Link, Rule, Severity
from bot.terraform.addresses import show
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.root import Root

RULE = Rule(
    "nested-provider-conflict", Severity.ERROR, "A module with its own provider is under count, for_each or depends_on"
)


def check(change: Change) -> Iterator[Finding]:
    conflicts = _conflicts(change.head)
    old = {(node.path, node.home) for node in _conflicts(change.precedent)} if conflicts else set()
    for node, bans in conflicts.items():
        before = change.predecessors.get(node, node)
        if (before.path, before.home) in old or not node.module:
            continue
        blocks = node.module.configured_providers
        own = [block.site for block in blocks if block.site.local]
        arguments = [ban.argument.site for ban in bans if ban.argument.site.local]
        place = blame(change, in_head(own), in_head(arguments), in_head(node.call_sites()))
        ban = next(
            (
                found
                for found in bans
                if (found.argument.site.path, found.argument.site.line) == (place.path, place.line)
            ),
            bans[0],
        )
        keyword = code(ban.argument.attribute.name)
        where = "its call" if ban.call is node else f"{named(ban.call)}, above it,"
        providers = listing(block.local for block in blocks)
        cure = f"Move the provider block to the root and pass it in `providers`, or do without {keyword}."
        if node.directory is None:
            cure = f"Do without {keyword}, or use a release of the module that takes its providers from its caller."
        chain = [show(caller.path) or "root" for caller in reversed([*node.lineage()])]
        labels = [ban.argument.attribute.name if caller is ban.call else "" for caller in reversed([*node.lineage()])][
            1:
        ]
        yield failure(
            change,
            RULE,
            node.origin,
            place,
            consequence=fails(change, "init", "Module is incompatible with count, for_each, and depends_on"),
            evidence=f"{named(node)} configures {providers} itself, and {where} has {keyword}.",
            cure=cure,
            addresses=(show(node.path),),
            diagram=(*map(Link, chain, chain[1:], labels), Link(chain[-1], f"provider {blocks[0].local}")),
        )


def _conflicts(root: Root) -> dict[ModuleNode, list[Ban]]:
    return {node: bans for node, module in root.loaded if module.configured_providers and (bans := forbidding(node))}
