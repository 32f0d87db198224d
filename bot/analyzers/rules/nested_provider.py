"""A child module configures a provider of its own."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.calls.nesting import forbidding
from bot.analyzers.drafts.blame import blame, in_head
from bot.analyzers.drafts.drafting import code, draft, listing, named
from bot.diff.change import Change
from bot.findings import Finding, Rule, Severity
from bot.terraform.addresses import is_managed, show
from bot.terraform.config.declarations import ProviderBlock
from bot.terraform.config.module_tree import ModuleNode

RULE = Rule("nested-provider", Severity.WARNING, "A child module configures its own provider")


def check(change: Change) -> Iterator[Finding]:
    for node, module in change.head.loaded:
        # One that the call passes too is an error of provider-wiring.
        blocks = [each for each in module.configured_providers if not (node.call and each.local in node.call.providers)]
        if not blocks or (not node.parent and (not change.head.published or change.is_new)) or forbidding(node):
            continue
        before = change.predecessors.get(node) or _vanished_twin(change, node)
        if before is None:
            if not _was_hidden(change, node) and (not change.is_new or _is_written(change, node, blocks)):
                yield _finding(change, node, blocks)
        # A module that had one already is no worse off for another.
        elif before.is_complete and before.module and not before.module.configured_providers:
            yield _finding(change, node, blocks)


def _is_written(change: Change, node: ModuleNode, blocks: list[ProviderBlock]) -> bool:
    """A further deployment of a root brings no module that the others lack."""
    sites = [*(block.site for block in blocks), *node.call_sites()]
    return bool(change.head.description.wrapper) or any(
        site.path in change.changed and change.head_file(site.path).first_added(site.line, site.end_line)
        for site in sites
    )


def _vanished_twin(change: Change, node: ModuleNode) -> ModuleNode | None:
    """A call of the same module that the head no longer has: without instances, nothing else links the two."""
    gone = (old for path, old in change.base.nodes.items() if path not in change.head.nodes)
    return next(
        (old for old in gone if old.origin == node.origin and not change.base.instances.of_block(old.path)), None
    )


def _was_hidden(change: Change, node: ModuleNode) -> bool:
    nearest = next(change.predecessors[caller] for caller in node.lineage() if caller in change.predecessors)
    return not nearest.is_complete


def _finding(change: Change, node: ModuleNode, blocks: list[ProviderBlock]) -> Finding:
    lines = [site for block in blocks for site in node.sites(block.site)]
    place = blame(change, in_head(lines), in_head(node.call_sites()))
    is_edited_here = any(block.site.local and block.site.path == place.path for block in blocks)
    module = f"The module in {code(node.directory)}" if is_edited_here else named(node)
    cure = (
        "Configure the provider in the root. In the module keep only `required_providers`, with "
        "`configuration_aliases` for any alias, and pass those in `providers`."
    )
    if node.directory is None:
        cure = "Use a release of the module that takes its providers from its caller, or ask its authors for one."
    # A data source needs no provider to leave the state.
    is_tied = any(
        not below.module or any(is_managed(name.kind) for name in below.module.resources) for below in node.walk()
    )
    consequence = f"{module} can take no `count`, `for_each` or `depends_on`"
    evidence = f"It configures {listing(block.local for block in blocks)} itself."
    if is_tied:
        consequence += ", and cannot be deleted in one step"
        evidence += " Its resources are tied to that block, which would go together with the call and leave nothing"
        evidence += " to destroy them with."
    return draft(
        change,
        RULE,
        node.origin,
        place,
        consequence=f"{consequence}.",
        evidence=evidence,
        cure=cure,
        addresses=(show(node.path),) if node.path else (),
    )
