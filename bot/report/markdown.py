"""A report as Markdown: the verdict, the findings, the forecast, what was waived and what was not checked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct

from bot.findings import Finding, Report, Severity, Waived, code, counted, listing
from bot.forecasts import RootForecast
from bot.report.markdown_finding import ICONS, Linker, render_finding, where
from bot.report.markdown_text import fenced, folded, inline, table
from bot.report.tally import losses, tally, weight, weightiest_first

MAX_ROWS = 100
# What can be taken in at a glance. The rest is folded.
MAX_OPEN_ROWS = 6
_NAMED_IN_A_ROW = 3
_ADDRESSES_FOR_A_ROW = 5


class _Room(Struct, frozen=True):
    """How many findings are listed, how many of them are told in full, and the rows of each other section."""

    findings: int | None = None
    in_full: int | None = None
    rows: int | None = None


# Tried in turn until the text fits. Findings give way last.
_ROOMS = (
    _Room(MAX_ROWS, MAX_ROWS, 40),
    _Room(MAX_ROWS, MAX_ROWS, 10),
    _Room(MAX_ROWS, 25, 10),
    _Room(MAX_ROWS, 8, 5),
    _Room(30, 3, 3),
    _Room(5, 0, 1),
    _Room(0, 0, 0),
)


def render_markdown(report: Report) -> str:
    return _render(report, _Room(), None, ()) + "\n"


def render_summary(report: Report, link: Linker, on_lines: Collection[str], max_bytes: int) -> str:
    """The summary for a pull request. Findings in `on_lines` are told on their lines, and only listed here."""
    texts = (_render(report, room, link, on_lines) for room in _ROOMS)
    return next(text for text in texts if len(text.encode()) <= max_bytes)


def _render(report: Report, room: _Room, link: Linker | None, on_lines: Collection[str]) -> str:
    findings = report.findings
    sections = [
        *_verdict(report),
        *_findings(findings, room, link),
        *_in_full([finding for finding in findings if finding.id not in on_lines], room, link),
        *_forecast(report, room),
        *_waived(report.waived, room),
        *_unchecked(report, room),
        *_notes(report.notes, room),
    ]
    return "\n\n".join(sections)


def _verdict(report: Report) -> Iterator[str]:
    is_quiet = all(finding.severity is Severity.NOTE for finding in report.findings)
    calm = is_quiet and not report.unchecked and not losses(report.roots)
    icon = "🛑" if report.fails else "✅" if calm else "⚠️"
    yield f"### {icon} foreshock: {tally(report)}"
    if report.fails and (level := report.gate.fail_on) and any(f.severity.rank >= level.rank for f in report.findings):
        yield f"The check fails until each {'error' if level is Severity.ERROR else 'finding'} is cured or accepted."
    elif report.fails:
        yield "The check fails, because the policy demands that everything is checked."
    elif report.would_fail:
        yield "The check passes only because the policy is advisory."
    elif not calm:
        yield "Nothing here fails the check."


def _rest(items: Sequence[object], most: int | None, noun: str) -> Iterator[str]:
    if most is not None and len(items) > most:
        yield f"And {counted(len(items) - most, f'more {noun}')}. `foreshock check` shows everything."


def _findings(findings: Sequence[Finding], room: _Room, link: Linker | None) -> Iterator[str]:
    rows = [
        (ICONS[finding.severity], _gist(finding), f"{where(finding.place, link)}<br>{_names(finding)}")
        for finding in findings[: room.findings]
    ]
    heads = ("", "What will happen", "Where")
    if rows:
        yield table(heads, rows[:MAX_OPEN_ROWS])
    if others := rows[MAX_OPEN_ROWS:]:
        yield folded(counted(len(others), "more finding"), table(heads, others))
    yield from _rest(findings, room.findings, "finding")


def _gist(finding: Finding) -> str:
    """Several findings can make a plan fail in the same words, and their addresses tell them apart."""
    named = not finding.addresses or any(code(address) in finding.consequence for address in finding.addresses)
    return inline(finding.consequence) + ("" if named else f"<br>About {listing(finding.addresses, 2)}.")


def _names(finding: Finding) -> str:
    return f"{code(finding.rule)}<br>id `{finding.id}`"


def _in_full(findings: Sequence[Finding], room: _Room, link: Linker | None) -> Iterator[str]:
    shown = findings[: room.in_full]
    texts = [f"---\n\nAt {where(finding.place, link)}:\n\n{render_finding(finding, link)}" for finding in shown]
    errors = sum(finding.severity is Severity.ERROR for finding in shown)
    told = min(errors, MAX_OPEN_ROWS)
    yield from texts[:told]
    if others := texts[told:]:
        yield folded(
            f"Evidence and cure for {counted(len(others), 'other finding' if told else 'finding')}",
            "\n\n".join(others),
        )
    if len(shown) < len(findings):
        yield f"There is no room for the evidence of {len(findings) - len(shown)}. `foreshock check` shows it."


def _changes(root: RootForecast) -> str:
    """Creations are left out. They harm nothing that exists, and would have the summary rewritten on most pushes."""
    kinds = {
        "**Destroys**": root.destroyed,
        "May destroy": root.undecided,
        "**Replaces**": root.replaced,
        "May replace": root.maybe_replaced,
        "Forgets": root.forgotten,
        "Imports": root.imported,
    }
    lines = []
    for verb, addresses in kinds.items():
        if addresses:
            count = f"{len(addresses)}: " if addresses[1:] else ""
            lines.append(f"{verb} {count}{listing(weightiest_first(addresses), _NAMED_IN_A_ROW)}")
    if root.moved:
        (source, target), *others = root.moved
        lines.append(f"Moves {code(source)} to {code(target)}" + (f", and {len(others)} more" if others else ""))
    return "<br>".join(lines)


def _worst_first(root: RootForecast) -> tuple[object, ...]:
    lost, at_risk = (*root.destroyed, *root.replaced), (*root.undecided, *root.maybe_replaced)
    return -max(map(weight, lost), default=0), -len(lost), -len(at_risk), root.path


def _forecast(report: Report, room: _Room) -> Iterator[str]:
    roots, failing = report.roots, {root for each in report.findings if each.breaks_plan for root in each.roots}
    alike: dict[tuple[str, tuple[str, ...]], list[str]] = defaultdict(list)
    for root in sorted(roots, key=_worst_first):
        for each in root.deployments or (root,):
            if changes := _changes(each):
                name = f"{root.path} ({each.deployment})" if each.deployment else root.path
                changes += "<br>(but its plan fails first)" if root.path in failing else ""
                alike[changes, _every_address(each)].append(f"users of {name}" if root.published else name)
    if not alike:
        return
    rows = [(listing(names), changes) for (changes, _), names in alike.items()]
    body = "\n\n".join([table(("Root", "Existing resources"), rows[: room.rows]), *_rest(rows, room.rows, "row")])
    title = f"Forecast: {', '.join([*losses(roots), counted(sum(map(len, alike.values())), 'changed root')])}"
    yield f"#### Forecast\n\n{body}" if len(rows) <= MAX_OPEN_ROWS else folded(title, body)
    lines = [line for (_, addresses), names in alike.items() for line in (f"# {', '.join(names[:3])}", *addresses)]
    if room.rows != 0 and any(len(addresses) > 1 for _, addresses in alike):
        most = room.rows and room.rows * _ADDRESSES_FOR_A_ROW
        yield folded("Every address", "\n\n".join([fenced(lines[:most], "text"), *_rest(lines, most, "line")]))


def _every_address(root: RootForecast) -> tuple[str, ...]:
    kinds = {
        "destroy": root.destroyed,
        "may destroy": root.undecided,
        "replace": root.replaced,
        "may replace": root.maybe_replaced,
        "forget": root.forgotten,
        "import": root.imported,
    }
    moves = (f"{'move':<12}{source} -> {target}" for source, target in root.moved)
    listed = (f"{verb:<12}{address}" for verb, addresses in kinds.items() for address in weightiest_first(addresses))
    return (*listed, *moves)


def waiver_text(waived: Waived) -> str:
    who = f"Accepted by {code(waived.by)}" if waived.by else "Ignored in the code"
    return f"{who}: {inline(waived.reason)}"


def _waived(waived: Sequence[Waived], room: _Room) -> Iterator[str]:
    ordered = sorted(waived, key=lambda each: (each.finding.rule, each.finding.id))
    rows = [(f"{_gist(each.finding)}<br>{_names(each.finding)}", waiver_text(each)) for each in ordered[: room.rows]]
    if waived:
        yield "#### Waived"
        yield table(("Finding", "Why"), rows)
        yield from _rest(waived, room.rows, "waiver")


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
    rows = []
    for cause, gaps in causes.items():
        modules = listing((module for _, module in gaps if module), 3)
        rows.append((listing((path for path, _ in gaps), 3), f"{modules}{': ' if modules else ''}{inline(cause)}"))
    if rows:
        body = "\n\n".join([table(("Where", "Why"), rows[: room.rows]), *_rest(rows, room.rows, "cause")])
        title = f"Not checked: {len(report.unchecked)}, for {counted(len(rows), 'cause')}"
        yield f"#### Not checked\n\n{body}" if len(rows) <= MAX_OPEN_ROWS else folded(title, body)
