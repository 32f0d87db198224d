"""One cause in Markdown: what will happen, the evidence and the fix."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from bot.analyzers.fixes.applying import joined
from bot.findings import Edit, Finding, Place, Severity, code, counted, listing
from bot.report.groups import Group
from bot.report.markdown_text import diagram, fenced, folded, inline, prose

MAX_COPIED_LINES = 200
MAX_OPEN_LINES = 25
MAX_MEMBERS = 50

# The address of a line on the forge.
Linker = Callable[[Place], str]

ICONS = {Severity.ERROR: "🛑", Severity.WARNING: "⚠️", Severity.NOTE: "💡"}

_TOP_LEVEL = re.compile(r"(moved|removed|import|provider|variable|output|locals|terraform) .*\{")


def where(place: Place, link: Linker | None) -> str:
    text = code(f"{place.path}:{place.line}")
    return (f"[{text}]({link(place)})" if link else text) + (" (deleted)" if place.side == "base" else "")


def render_group(group: Group, link: Linker | None = None, suggested: str | None = None) -> str:
    """`suggested` is a suggestion block that stands in for the edits. With `link` it is for a pull request."""
    first = group.first
    title = f"{ICONS[first.severity]} **{first.severity.capitalize()}: {inline(first.consequence)}** {group.extent}"
    return "\n\n".join([title.rstrip(), *render_rest(group, first.evidence, link, suggested)])


def render_rest(group: Group, evidence: str, link: Linker | None, suggested: str | None = None) -> list[str]:
    """All that follows what will happen."""
    first = group.first
    parts = [
        prose(evidence),
        diagram(first.diagram) if first.diagram else "",
        prose(first.cure),
        *([suggested] if suggested else _fix(group, link)),
        _members(group, link),
        _footer(group, on_forge=link is not None),
    ]
    return list(filter(None, parts))


def _fix(group: Group, link: Linker | None) -> Iterator[str]:
    fixable = [finding for finding in group.findings if finding.edits]
    if not fixable:
        return
    is_guess = any(finding.fix_is_guess for finding in fixable)
    command = "As it is a guess, only `foreshock fix --unsafe`" if is_guess else "`foreshock fix`"
    share = f"all {len(fixable)}" if len(fixable) == len(group.findings) else f"{len(fixable)} of them"
    writes = f"{command} writes the edit" + (f" for {share}" if group.findings[1:] else "")
    edits = joined(edit for finding in fixable for edit in finding.shown_edits)
    length = sum(len(edit.lines) + 1 for edit in edits)
    # Pasted, a mask would take the place of the real value.
    if any(finding.has_masked_edits for finding in fixable):
        yield f"{writes}. It is not shown here, since it repeats a value that may be secret."
    elif length > MAX_COPIED_LINES:
        yield f"{writes}. It is too long to show here."
    elif group.findings[1:] or length > MAX_OPEN_LINES:
        yield f"{writes}."
        yield folded("Show the edit", "\n\n".join(_to_copy(edits, link)))
    else:
        yield from _to_copy(edits, link)
        if is_guess:
            yield f"{writes}."


def _to_copy(edits: Sequence[Edit], link: Linker | None) -> Iterator[str]:
    """A file's edits go from its last line up, so that making one does not move the line of the next."""
    for path, in_file in groupby(edits, attrgetter("path")):
        blocks: list[str] = []
        for edit in reversed(list(in_file)):
            if _adds_blocks(edit):
                blocks = [*_trimmed(edit.lines), *([""] if blocks else []), *blocks]
            else:
                yield _edit(edit, link)
        if blocks:
            yield f"Add to {code(path)}:\n\n{fenced(blocks, 'hcl')}"


def _adds_blocks(edit: Edit) -> bool:
    """Whole blocks can go anywhere in their file, so they need no line that a push could outdate."""
    lines = _trimmed(edit.lines)
    return bool(not edit.count and lines and _TOP_LEVEL.fullmatch(lines[0]) and lines[-1] == "}")


def _trimmed(lines: Sequence[str]) -> Sequence[str]:
    filled = [index for index, line in enumerate(lines) if line.strip()] or [0]
    return lines[filled[0] : filled[-1] + 1]


def _edit(edit: Edit, link: Linker | None) -> str:
    place = where(Place(edit.path, edit.line), link)
    extent = f"{edit.count} lines from {place}" if edit.count > 1 else f"the line at {place}"
    if not edit.lines:
        return f"Delete {extent}."
    block = fenced(_trimmed(edit.lines), "json" if edit.path.endswith(".json") else "hcl")
    if edit.count:
        return f"Replace {extent} with:\n\n{block}"
    # The file may not exist yet, so there is nothing to link to.
    lead = f"Add at the top of {code(edit.path)}" if edit.line == 1 else f"Insert before the line at {place}"
    return f"{lead}:\n\n{block}"


def _members(group: Group, link: Linker | None) -> str:
    def item(finding: Finding) -> str:
        objects = listing([address for address, _ in finding.objects] or finding.addresses, 2)
        return "- " + " · ".join(filter(None, (where(finding.place, link), objects, f"id `{finding.id}`")))

    items = list(map(item, group.findings[:MAX_MEMBERS]))
    items += [f"- and {len(group.findings) - MAX_MEMBERS} more"] if group.findings[MAX_MEMBERS:] else []
    return folded(f"All {counted(len(group.findings), 'place')}", "\n".join(items)) if items[1:] else ""


def _footer(group: Group, on_forge: bool) -> str:
    roots = f"In {listing(group.roots)} · " if len(group.first.roots) > 1 else ""
    them = f"all {len(group.findings)}" if group.findings[1:] else "this"
    accept = f"To accept {them}, comment `/foreshock accept {group.id} REASON`" if on_forge else f"id `{group.id}`"
    return f"{roots}{accept} · More: {code(f'foreshock explain {group.first.rule}')}"
