"""The change itself hides what could be analysed at the base."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

from bot.analyzers.drafts.blame import blame, in_base, in_head, selection, whole_file
from bot.analyzers.drafts.drafting import ROOTS, draft, named
from bot.analyzers.faults.needed_files import deleted_files
from bot.analyzers.gaps.unchecked import is_said_elsewhere
from bot.diff.change import Change
from bot.diff.outcome import Doubt
from bot.findings import Finding, Place, Rule, Severity, code
from bot.limits import LimitExceeded
from bot.sources.address import LocalSource
from bot.sources.trees.tree import EntryKind, Unavailable
from bot.terraform.addresses import block_path
from bot.terraform.config.files import PROSE_SUFFIXES, Site, parent_of
from bot.terraform.config.module import Unparsed, Unread
from bot.terraform.config.module_tree import ModuleNode

RULE = Rule("unreadable-change", Severity.ERROR, "The change makes a root impossible to analyse")


def check(change: Change) -> Iterator[Finding]:
    if change.is_new:
        return
    yield from _of_setup(change)
    in_modules = (unread for _, module in change.head.loaded for unread in module.unread)
    yield from _of_files(change, (*in_modules, *change.head.lock.unread))
    yield from _of_modules(change)
    # An unknown value hides nothing until something hangs on it.
    if change.forecast.undecided and not deleted_files(change):
        yield from of_values(change)


def of_values(change: Change) -> Iterator[Finding]:
    """For the variable files and data files that could be read before, or are new."""
    yield from _of_files(change, change.head.inputs.unread)
    known = {(each.path, each.reason) for each in change.base.description.opaque}
    known.update(change.base.environment.workdir.unread.items())
    found = {(each.path, each.reason) for each in change.head.description.opaque_since(change.base.description)}
    for path, reason in sorted(found.union(change.head.environment.workdir.unread.items()) - known):
        if _is_the_authors(change, path):
            yield _in_file(change, path, reason)


def of_limit(change: Change, reason: str) -> Finding:
    """For a root whose analysis stops at a limit that the base is within."""
    directories = {
        change.path,
        *(node.directory for root in (change.base, change.head) for node in root.nodes.values()),
    }
    paths = sorted(
        change.changed,
        key=lambda path: (path.lower().endswith(PROSE_SUFFIXES), parent_of(path) not in directories, path),
    )
    place = blame(change, in_head(whole_file(path) for path in paths))
    return _finding(change, "limit", place, f"The analysis stops at a limit: {code(reason)}.")


def _of_files(change: Change, unread: Iterable[Unread]) -> Iterator[Finding]:
    for each in unread:
        file, reason = each
        # A syntax error is invalid-config's.
        if not file.local or isinstance(each, Unparsed) or not _is_the_authors(change, file.path):
            continue
        lasting = (
            why == reason and (old.id == file.id or change.head_path(old.path) == file.path)
            for old, why in change.base.unread
        )
        if not any(lasting):
            yield _in_file(change, file.path, reason)


def _is_the_authors(change: Change, path: str) -> bool:
    """Whether the file changes, and it is not merely this clone that lacks its content."""
    entry = change.trees.new.entry(path)
    if entry == change.trees.old.entry(path):
        return False
    if entry and entry.kind is EntryKind.FILE:
        try:
            with suppress(LimitExceeded):
                change.trees.new.read(path)
        except Unavailable:
            return False
    return True


def _of_setup(change: Change) -> Iterator[Finding]:
    old, new = change.base.description, change.head.description
    if not old.errors and not deleted_files(change):
        for site, reason, is_fatal in new.errors:
            if not is_fatal:
                evidence = f"What {new.wrapper} does with it can no longer be worked out: {code(reason)}."
                yield _finding(change, "setup", blame(change, in_head([site])), evidence)
    if new.generates_unknown and not old.generates_unknown and not new.errors:
        sites = [whole_file(each.path) for each in new.opaque_since(old)]
        evidence = f"Some of the configuration that {new.wrapper} generates can no longer be computed."
        yield _finding(change, "generate", blame(change, in_head(sites)), evidence)


def _of_modules(change: Change) -> Iterator[Finding]:
    for node in change.head.nodes.values():
        gap = node.gap
        if not gap or gap.temporary or gap.offline or gap.absent or is_said_elsewhere(change, node):
            continue
        if not (node.parent and node.parent.gap) and (hidden := _hidden_sites(change, node)):
            evidence = f"foreshock cannot load {named(node)}, which has resources: {code(gap.reason)}."
            yield _finding(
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


def _in_file(change: Change, path: str, reason: str) -> Finding:
    place = Place(path, 1, "head" if change.trees.new.entry(path) else "base")
    return _finding(change, path.rpartition("/")[2], place, f"foreshock cannot read {code(path)}: {code(reason)}.")


def _finding(change: Change, subject: str, place: Place, evidence: str) -> Finding:
    return draft(
        change,
        RULE,
        subject,
        place,
        consequence=f"foreshock cannot tell what this does to {ROOTS}, which it could analyse before.",
        evidence=f"{evidence} What it cannot see may destroy something.",
        cure="Undo that if it is not meant. If it is, read a real plan, and then waive this finding.",
    )
