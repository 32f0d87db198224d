"""A release in the words that the terminal and the summary comment share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.findings import code, counted, listing
from bot.forecasts.release import Reason, Reception, Release

_MOST_REASONS = 10
_MOST_NOTES = 10
_MOST_BEHIND = 3
_MOST_MOVES = 50


class Section(NamedTuple):
    # It holds nothing from a repository.
    title: str
    # Paragraphs, and list items that start with "- ".
    prose: Sequence[str]
    hcl: Sequence[str] = ()


def release_sections(release: Release | None) -> Iterator[Section]:
    if not release:
        return
    yield Section(f"Release: {'' if release.is_complete else 'at least '}{release.bump}", [*_reasons(release)])
    if callers := release.callers:
        yield Section("Callers", [*_reception(callers)])
        if callers.notes or callers.moves:
            yield Section("Upgrade notes (a draft)", [*_notes(callers)], [*_moved_blocks(callers)])


def _reasons(release: Release) -> Iterator[str]:
    """Only those that decide it."""
    deciding = [reason for reason in release.reasons if reason.bump is release.bump]
    has_modules = len({reason.module for reason in release.reasons}) > 1
    yield from (_reason(reason, has_modules) for reason in deciding[:_MOST_REASONS])
    yield from _rest(deciding, _MOST_REASONS, "reason")
    if not deciding:
        yield "No change to its variables, outputs, requirements or resources was found."
    elif not any(reason.sure for reason in deciding):
        yield "Whether that happens depends on what callers pass."


def _reason(reason: Reason, has_modules: bool) -> str:
    if reason.place:
        return f"- {reason.text.removesuffix('.')} ({code(f'{reason.place.path}:{reason.place.line}')})."
    return f"- {code(reason.module)}: {reason.text}" if has_modules and reason.module != "." else f"- {reason.text}"


def _rest(items: Sequence[object], most: int, noun: str) -> Iterator[str]:
    if len(items) > most:
        yield f"- And {counted(len(items) - most, f'more {noun}')}, which the JSON report lists."


def _reception(callers: Reception) -> Iterator[str]:
    repositories = counted(callers.repositories, "repository", "repositories")
    if not callers.total:
        yield f"No caller of this module was found in {repositories}."
        return
    unasked = f" ({callers.unasked} will get the change at the next `init`)" if callers.unasked else ""
    counts = (
        (callers.affected, f"with a finding{unasked}"),
        (callers.behind, "already incompatible with the target branch"),
        (callers.unchecked, "not fully checked"),
        (callers.total - callers.affected - callers.behind - callers.unchecked, "with no finding"),
    )
    parts = "; ".join(f"{number} {words}" for number, words in counts if number)
    yield f"{counted(callers.total, 'caller')} found in {repositories}: {parts}."
    yield from (f"- {code(name)} is already incompatible: {why}" for name, why in callers.why_behind[:_MOST_BEHIND])
    yield from _rest(callers.why_behind, _MOST_BEHIND, "caller")


def _notes(callers: Reception) -> Iterator[str]:
    for note in callers.notes[:_MOST_NOTES]:
        places = (f"{name.partition(':')[0]}:{place.path}:{place.line}" for name, place in note.callers)
        yield f"- {note.text} See {listing(places, 3)}."
    yield from _rest(callers.notes, _MOST_NOTES, "note")
    if callers.moves:
        yield "Ship these `moved` blocks with the module, so that no caller has to write them:"


def _moved_blocks(callers: Reception) -> Iterator[str]:
    for position, (directory, source, target) in enumerate(callers.moves[:_MOST_MOVES]):
        yield from [""] if position else []
        yield from [f"# In {directory}"] if directory != "." else []
        yield from ("moved {", f"  from = {source}", f"  to   = {target}", "}")
    if len(callers.moves) > _MOST_MOVES:
        yield f"# And {len(callers.moves) - _MOST_MOVES} more, which the JSON report lists."
