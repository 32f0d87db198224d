"""From lines of the trees that were analysed to lines of the pull request's own diff."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from bot.diff.lines import TreeDiff
from bot.findings import Edit, Finding
from bot.forecasts import InstanceChange, Place, RootForecast
from bot.sources.git.comparison import Comparison


def as_shown(findings: Iterable[Finding], comparison: Comparison) -> list[Finding]:
    if not (sides := _sides(comparison)):
        return list(findings)
    shown = []
    for finding in findings:
        edits = [_moved(edit, sides["head"]) for edit in finding.edits]
        kept = tuple(filter(None, edits)) if all(edits) else ()
        shown.append(replace(finding, place=_shown(finding.place, sides), edits=kept))
    return shown


def forecasts_as_shown(forecasts: Iterable[RootForecast], comparison: Comparison) -> tuple[RootForecast, ...]:
    sides = _sides(comparison)

    def change(line: InstanceChange) -> InstanceChange:
        place, *through = (_shown(each, sides) for each in (line.cause.place, *line.cause.through))
        return replace(line, cause=replace(line.cause, place=place, through=tuple(through)))

    def forecast(root: RootForecast) -> RootForecast:
        deployments = tuple(map(forecast, root.deployments))
        return replace(root, changes=tuple(map(change, root.changes)), deployments=deployments)

    return tuple(map(forecast, forecasts) if sides else forecasts)


def place_as_shown(place: Place, comparison: Comparison) -> Place:
    return _shown(place, sides) if (sides := _sides(comparison)) else place


def _sides(comparison: Comparison) -> dict[str, TreeDiff]:
    """Empty if the trees that were analysed are those that are shown."""
    if comparison.head is comparison.shown_head and comparison.base is comparison.shown_base:
        return {}
    return {
        "head": TreeDiff(comparison.head, comparison.shown_head),
        "base": TreeDiff(comparison.base, comparison.shown_base),
    }


def _shown(place: Place, sides: Mapping[str, TreeDiff]) -> Place:
    diff = sides[place.side].file(place.path)
    return replace(place, line=diff.nearest_new(place.line)) if diff.new else place


def _moved(edit: Edit, trees: TreeDiff) -> Edit | None:
    """None if the lines that it touches came from the target branch."""
    diff = trees.file(edit.path)
    if edit.line > len(diff.old):
        return replace(edit, line=len(diff.new) + 1) if bool(diff.old) == bool(diff.new) else None
    first = diff.new_by_old.get(edit.line)
    if first is None or any(diff.new_by_old.get(edit.line + step) != first + step for step in range(edit.count)):
        return None
    return replace(edit, line=first)
