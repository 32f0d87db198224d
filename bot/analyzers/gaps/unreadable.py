"""The findings of unreadable-change, some of which only the pipeline can know to be due."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

from bot.analyzers.drafts.blame import blame, in_head, whole_file
from bot.analyzers.drafts.drafting import ROOTS, code, draft
from bot.diff.change import Change
from bot.findings import Finding, Place, Rule, Severity
from bot.limits import LimitExceeded
from bot.sources.trees.tree import EntryKind, Unavailable
from bot.terraform.config.files import PROSE_SUFFIXES, parent_of
from bot.terraform.config.module import Unparsed, Unread

DECLARED = Rule("unreadable-change", Severity.ERROR, "The change makes a root impossible to analyse")


def of_values(change: Change) -> Iterator[Finding]:
    """For the variable files and data files that could be read before, or are new."""
    yield from of_files(change, change.head.inputs.unread)
    known = {(each.path, each.reason) for each in change.base.description.opaque}
    known.update(change.base.environment.workdir.unread.items())
    opaque = change.head.description.opaque_since(change.base.description)
    found = {(each.path, each.reason) for each in opaque if each.hides_values}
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
    return lost_sight(change, "limit", place, f"The analysis stops at a limit: {code(reason)}.")


def of_files(change: Change, unread: Iterable[Unread]) -> Iterator[Finding]:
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


def _in_file(change: Change, path: str, reason: str) -> Finding:
    place = Place(path, 1, "head" if change.trees.new.entry(path) else "base")
    return lost_sight(change, path.rpartition("/")[2], place, f"foreshock cannot read {code(path)}: {code(reason)}.")


def lost_sight(change: Change, subject: str, place: Place, evidence: str) -> Finding:
    return draft(
        change,
        DECLARED,
        subject,
        place,
        consequence=f"foreshock cannot tell what this does to {ROOTS}, which it could analyse before.",
        evidence=f"{evidence} What it cannot see may destroy something.",
        cure="Undo that if it is not meant. If it is, read a real plan, and then waive this finding.",
    )
