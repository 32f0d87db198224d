"""One finding in full: what will happen, the evidence and the cure."""

from __future__ import annotations

from collections.abc import Callable

from bot.analyzers.fixes.applying import joined
from bot.findings import Edit, Finding, Place, Severity, code, listing
from bot.redaction import MASK
from bot.report.markdown_text import diagram, fenced, inline, prose

MAX_COPIED_LINES = 200

_MASKED = f"`{MASK}` stands for text that may be secret. `foreshock fix` writes the real text."

# The address of a line on the forge.
Linker = Callable[[Place], str]

ICONS = {Severity.ERROR: "🛑", Severity.WARNING: "⚠️", Severity.NOTE: "💡"}


def headline(finding: Finding) -> str:
    return f"{ICONS[finding.severity]} **{finding.severity.capitalize()}: {inline(finding.consequence)}**"


def where(place: Place, link: Linker | None) -> str:
    text = code(f"{place.path}:{place.line}")
    return (f"[{text}]({link(place)})" if link else text) + (" (deleted)" if place.side == "base" else "")


def render_finding(finding: Finding, link: Linker | None = None, suggested: str | None = None) -> str:
    """`suggested` is a suggestion block that stands in for the edits. With `link` it is for a pull request."""
    parts = [
        headline(finding),
        prose(finding.evidence),
        diagram(finding.diagram) if finding.diagram else "",
        prose(finding.cure),
        suggested or _to_copy(joined(finding.shown_edits), link),
        _MASKED if finding.has_masked_edits else "",
        _footer(finding, on_forge=link is not None),
    ]
    return "\n\n".join(filter(None, parts))


def _to_copy(edits: tuple[Edit, ...], link: Linker | None) -> str:
    if sum(len(edit.lines) + 1 for edit in edits) > MAX_COPIED_LINES:
        return "The edit is too long to show here. `foreshock fix` writes it."
    return "\n\n".join(_edit(edit, link) for edit in edits)


def _edit(edit: Edit, link: Linker | None) -> str:
    place = where(Place(edit.path, edit.line), link)
    extent = f"{edit.count} lines from {place}" if edit.count > 1 else f"the line at {place}"
    if not edit.lines:
        return f"Delete {extent}."
    filled = [index for index, line in enumerate(edit.shown) if line.strip()] or [0]
    block = fenced(edit.shown[filled[0] : filled[-1] + 1], "json" if edit.path.endswith(".json") else "hcl")
    if edit.count:
        return f"Replace {extent} with:\n\n{block}"
    # The file may not exist yet, so there is nothing to link to.
    return f"Add to {code(edit.path)}:\n\n{block}" if edit.line == 1 else f"Insert at {place}:\n\n{block}"


def _footer(finding: Finding, on_forge: bool) -> str:
    parts = [f"Affects {listing(finding.roots)}"] if len(finding.roots) > 1 else []
    parts.append(f"More: run {code(f'foreshock explain {finding.rule}')}")
    parts.append(f"To waive: comment `/foreshock accept {finding.id} REASON`" if on_forge else f"id `{finding.id}`")
    return " · ".join(parts)
