"""The change itself hides what could be analysed at the base."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.drafts.blame import blame, in_base, in_head, selection, whole_file
from bot.analyzers.drafts.drafting import code, named
from bot.analyzers.faults.wrappers import stops_the_wrapper
from bot.analyzers.gaps.unchecked import is_said_elsewhere
from bot.analyzers.gaps.unreadable import DECLARED, lost_sight, of_files, of_values
from bot.diff.change import Change
from bot.diff.outcome import Doubt
from bot.findings import Finding
from bot.sources.address import LocalSource
from bot.terraform.addresses import block_path
from bot.terraform.config.files import Site
from bot.terraform.config.module_tree import ModuleNode

RULE = DECLARED


def check(change: Change) -> Iterator[Finding]:
    if change.is_new or change.base.description.lacks_values:
        return
    yield from _of_setup(change)
    in_modules = (unread for _, module in change.head.loaded for unread in module.unread)
    yield from of_files(change, (*in_modules, *change.head.lock.unread))
    yield from _of_modules(change)
    # An unknown value hides nothing until something hangs on it.
    if change.forecast.undecided and not stops_the_wrapper(change):
        yield from of_values(change)


def _of_setup(change: Change) -> Iterator[Finding]:
    old, new = change.base.description, change.head.description
    if not old.errors and not stops_the_wrapper(change):
        for site, reason, is_fatal in new.errors:
            if not is_fatal:
                evidence = f"What {new.wrapper} does with it can no longer be worked out: {code(reason)}."
                yield lost_sight(change, "setup", blame(change, in_head([site])), evidence)
    if new.generates_unknown and not old.generates_unknown and not new.errors and not stops_the_wrapper(change):
        sites = [whole_file(each.path) for each in new.opaque_since(old)]
        evidence = f"Some of the configuration that {new.wrapper} generates can no longer be computed."
        yield lost_sight(change, "generate", blame(change, in_head(sites)), evidence)


def _of_modules(change: Change) -> Iterator[Finding]:
    for node in change.head.nodes.values():
        gap = node.gap
        if not gap or gap.temporary or gap.offline or gap.absent or is_said_elsewhere(change, node):
            continue
        if not (node.parent and node.parent.gap) and (hidden := _hidden_sites(change, node)):
            evidence = f"foreshock cannot load {named(node)}, which has resources: {code(gap.reason)}."
            yield lost_sight(
                change, f"module {node.origin}", blame(change, selection(change, node), in_base(hidden)), evidence
            )


def _hidden_sites(change: Change, node: ModuleNode) -> list[Site]:
    """The blocks of the base whose fate lies in the module."""
    before = change.predecessors.get(node)
    # To move resources into a new call is ordinary, even if its registry is closed to us.
    is_fetched = node.source and not isinstance(node.source, LocalSource)
    if (before and before.gap) or (is_fetched and not before):
        return []
    return [
        site
        for outcome in change.forecast.outcomes
        if outcome.doubt is Doubt.UNREAD and block_path(outcome.address[: outcome.kept_steps]) == node.path
        for site in outcome.old.sites or [outcome.old.block.site]
    ]
