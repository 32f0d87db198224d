"""From lines of the trees that were analysed to lines of the pull request's own diff."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec.structs import replace

from bot.diff.lines import TreeDiff
from bot.findings import Edit, Finding
from bot.sources.git.comparison import Comparison


def as_shown(findings: Iterable[Finding], comparison: Comparison) -> list[Finding]:
    if comparison.head is comparison.shown_head and comparison.base is comparison.shown_base:
        return list(findings)
    sides = {
        "head": TreeDiff(comparison.head, comparison.shown_head),
        "base": TreeDiff(comparison.base, comparison.shown_base),
    }
    shown = []
    for finding in findings:
        place = finding.place
        diff = sides[place.side].file(place.path)
        edits = [_moved(edit, sides["head"]) for edit in finding.edits]
        shown.append(
            replace(
                finding,
                place=replace(place, line=diff.nearest_new(place.line)) if diff.new else place,
                edits=tuple(filter(None, edits)) if all(edits) else (),
            )
        )
    return shown


def _moved(edit: Edit, trees: TreeDiff) -> Edit | None:
    """None if the lines that it touches came from the target branch."""
    diff = trees.file(edit.path)
    if edit.line > len(diff.old):
        return replace(edit, line=len(diff.new) + 1) if bool(diff.old) == bool(diff.new) else None
    first = diff.new_by_old.get(edit.line)
    if first is None or any(diff.new_by_old.get(edit.line + step) != first + step for step in range(edit.count)):
        return None
    return replace(edit, line=first)
