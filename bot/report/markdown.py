"""A report as Markdown: the verdict, the findings, the plan, what was not checked and what was waived."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct

from bot.findings import Report, Severity, Waived, code, counted, listing
from bot.report.groups import Group, foremost, grouped
from bot.report.headline import has_losses, headline_parts, is_unchecked
from bot.report.markdown_finding import ICONS, Linker, render_rest, where
from bot.report.markdown_plan import render_plan
from bot.report.markdown_text import fenced, first_sentence, folded, inline, prose
from bot.report.plans import blocks_of
from bot.report.release import release_sections

MAX_ROWS = 100
# What can be taken in at a glance. The rest is folded.
MAX_OPEN_ROWS = 6


class _Room(Struct, frozen=True):
    """How many causes are listed and how many told in full, the rows of each other section, and a root's lines."""

    findings: int | None = None
    in_full: int | None = None
    rows: int | None = None
    lines: int | None = None


# Tried in turn until the text fits. Findings give way last.
_ROOMS = (
    _Room(MAX_ROWS, MAX_ROWS, 40, 300),
    _Room(MAX_ROWS, MAX_ROWS, 40, 40),
    _Room(MAX_ROWS, MAX_ROWS, 10, 20),
    _Room(MAX_ROWS, 25, 10, 20),
    _Room(MAX_ROWS, 8, 5, 10),
    _Room(30, 3, 3, 5),
    _Room(5, 0, 1, 3),
    _Room(0, 0, 0, 0),
)


def render_markdown(report: Report) -> str:
    return next(_renderings(report, [_Room()], None, ())) + "\n"


def render_summary(report: Report, link: Linker, on_lines: Collection[str], max_bytes: int) -> str:
    """The summary for a pull request. The groups in `on_lines` are told on their lines, and only listed here."""
    return next(text for text in _renderings(report, _ROOMS, link, on_lines) if len(text.encode()) <= max_bytes)


def _renderings(
    report: Report, rooms: Sequence[_Room], link: Linker | None, on_lines: Collection[str]
) -> Iterator[str]:
    verdict, groups, blocks = [*_verdict(report)], grouped(report.findings), blocks_of(report)
    for room in rooms:
        sections = [
            *verdict,
            *_findings(groups, room, link, on_lines),
            *render_plan(blocks, room.rows, room.lines),
            *_release(report, room),
            *_unchecked(report, room),
            *_waived(report.waived, room),
            *_notes(report.notes, room),
        ]
        yield "\n\n".join(sections)


def _verdict(report: Report) -> Iterator[str]:
    is_quiet = all(finding.severity is Severity.NOTE for finding in report.findings)
    calm = is_quiet and not report.unchecked and not has_losses(report)
    gist, counts = headline_parts(report)
    yield f"### {'🛑' if report.fails else '✅' if calm else '⚠️'} {gist}"
    gate = "" if calm else "Nothing here fails the foreshock check."
    if report.fails and (level := report.gate.fail_on) and any(f.severity.rank >= level.rank for f in report.findings):
        each = "error" if level is Severity.ERROR else "finding"
        gate = f"The foreshock check fails until each {each} is fixed or accepted."
    elif report.fails:
        gate = "The foreshock check fails, because the policy demands that everything is checked."
    elif report.would_fail:
        gate = "The foreshock check passes only because the policy is advisory."
    if line := " ".join(filter(None, (counts and f"{counts}.", gate))):
        yield line


def _rest(items: Sequence[object], most: int | None, noun: str) -> Iterator[str]:
    if most is not None and len(items) > most:
        yield f"And {counted(len(items) - most, f'more {noun}')}. `foreshock check` shows everything."


def _findings(groups: Sequence[Group], room: _Room, link: Linker | None, on_lines: Collection[str]) -> Iterator[str]:
    listed = groups if room.findings is None else foremost(groups, room.findings)
    threadless = [group for group in listed if group.id not in on_lines]
    in_full = {group.id for group in (threadless if room.in_full is None else foremost(threadless, room.in_full))}
    rows = {group.id: _row(group, link, group.id in in_full) for group in listed}
    yield from [rows.pop(group.id) for group in foremost(listed, MAX_OPEN_ROWS)]
    if rows:
        yield folded(counted(len(rows), "more finding"), "\n\n".join(rows.values()))
    yield from _rest(groups, room.findings, "finding")
    if left_out := len(threadless) - len(in_full):
        yield f"There is no room for the fixes of {left_out}. `foreshock check` shows them."


def _row(group: Group, link: Linker | None, in_full: bool) -> str:
    """Paragraphs and not a table, whose columns would leave a phone one word to a line."""
    first = group.first
    why, evidence = first_sentence(first.evidence)
    what = " ".join(filter(None, (f"**{inline(first.consequence)}**", inline(why), group.extent)))
    row = f"{ICONS[first.severity]} {what}<br>{where(first.place, link)}"
    if in_full:
        return f"{row}\n\n" + folded("How to fix it", "\n\n".join(render_rest(group, evidence, link)))
    return f"{row} · id `{group.id}`"


def _release(report: Report, room: _Room) -> Iterator[str]:
    for title, lines, hcl in release_sections(report.release):
        blocks = [fenced(hcl, "hcl")] if hcl and (room.lines is None or len(hcl) <= room.lines) else []
        body = "\n\n".join([prose("\n".join(lines[: room.rows])), *_rest(lines, room.rows, "line"), *blocks]).strip()
        yield f"#### {title}\n\n{body}" if len(lines) <= MAX_OPEN_ROWS else folded(title, body)


def waiver_text(waived: Waived) -> str:
    who = f"Accepted by {code(waived.by)}" if waived.by else "Ignored in the code"
    return f"{who}: {inline(waived.reason)}"


def _waived(waived: Sequence[Waived], room: _Room) -> Iterator[str]:
    texts = {each.finding.id: waiver_text(each) for each in waived}
    items = [
        f"- {inline(group.first.consequence)} {group.extent}".rstrip() + f"<br>{text}"
        for text in sorted(set(texts.values()))
        for group in grouped(each.finding for each in waived if texts[each.finding.id] == text)
    ]
    yield from _section("Waived", items, room, "waiver")


def _section(title: str, items: Sequence[str], room: _Room, noun: str) -> Iterator[str]:
    if items:
        body = "\n\n".join(["\n".join(items[: room.rows]), *_rest(items, room.rows, noun)]).strip()
        is_short = len(items) <= MAX_OPEN_ROWS
        yield f"#### {title}\n\n{body}" if is_short else folded(f"{title}: {counted(len(items), noun)}", body)


def _notes(notes: Sequence[str], room: _Room) -> Iterator[str]:
    if notes:
        yield "#### Notes"
        yield from map(inline, notes[: room.rows])
        yield from _rest(notes, room.rows, "note")


def _unchecked(report: Report, room: _Room) -> Iterator[str]:
    """One row for each cause, since a registry that is out of reach leaves hundreds of modules unchecked."""
    causes: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for gap in report.unchecked:
        causes[gap.cause].append((gap.path, gap.module))
    items = []
    for cause, gaps in causes.items():
        modules = listing((module for _, module in gaps if module), 3)
        what = f"{modules}{' in ' if modules else ''}{listing((path for path, _ in gaps), 3)}"
        items.append(f"- {what}: {inline(cause)}")
    yield from _section("Why not" if is_unchecked(report) else "Not checked", items, room, "cause")
