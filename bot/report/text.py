"""The report for a terminal or a CI log."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import click

from bot.analyzers.fixes.applying import joined
from bot.analyzers.fixes.source import source_of
from bot.analyzers.secrecy.masking import masked_lines
from bot.diff.lines import TreeDiff
from bot.findings import Edit, Finding, Place, Report, Severity, counted
from bot.forecasts import RootForecast
from bot.patterns import deferred
from bot.redaction import MASK
from bot.report.tally import losses, tally, weightiest_first
from bot.sources.git.comparison import Comparison

WIDTH = 100
MAX_SOURCE_COLUMNS = 160
# To mask one line, the whole file is read.
MAX_QUOTED_FILE_BYTES = 2**20
# Of each kind in one root; what is destroyed or replaced is always listed in full.
MAX_ADDRESSES = 10

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTE: "cyan"}
# A code span is never split, so that it can be copied.
_WORD = deferred(r"(?:(`+).+?(?<!`)\1(?!`)|\S)+")


def render_text(report: Report, comparison: Comparison, *, colour: bool) -> str:
    diff = TreeDiff(comparison.shown_base, comparison.shown_head)
    sections = [
        *(_finding(finding, diff) for finding in report.findings),
        _forecast(report.roots),
        _waived(report),
        _unchecked(report),
        _notes(report),
        _verdict(report),
    ]
    text = "\n\n".join(filter(None, map("\n".join, sections))) + "\n"
    return text if colour else click.unstyle(text)


def plain(text: str) -> str:
    """The text with nothing that a terminal or a CI runner would obey."""
    if not text.isprintable():
        text = "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
    # GitHub Actions takes `::command::` at the start of a line, and `##[command]` anywhere.
    return re.sub(r"^(\s*)::", r"\1\\::", text).replace("##[", "##\\[")


def _paint(text: str, colour: str | None = None, *, bold: bool = False) -> str:
    return click.style(plain(text), fg=colour, bold=bold or None)


def _wrap(text: str, first_width: int, width: int) -> list[str]:
    lines = [""]
    for word in (match[0] for match in _WORD.finditer(text)):
        if lines[-1] and len(lines[-1]) + 1 + len(word) > (width if len(lines) > 1 else first_width):
            lines.append(word)
        else:
            lines[-1] = f"{lines[-1]} {word}" if lines[-1] else word
    return lines


def _finding(finding: Finding, diff: TreeDiff) -> Iterator[str]:
    colour, place = _COLOURS[finding.severity], finding.place
    title = f"{finding.severity}[{finding.rule}]"
    first, *rest = _wrap(finding.consequence, WIDTH - len(title) - 2, WIDTH - 2)
    yield _paint(title, colour, bold=True) + _paint(f": {first}", bold=True)
    yield from (f"  {_paint(line, bold=True)}" for line in rest)
    margin = " " * len(str(place.line))
    deleted = " (deleted by this change)" if place.side == "base" else ""
    yield _paint(f"{margin}--> ", "blue") + plain(f"{place.path}:{place.line}{deleted}")
    yield from _excerpt(place, diff, margin, colour)
    yield from _remark(margin, "why", finding.evidence)
    yield from _remark(margin, "cure", finding.cure)
    if finding.edits:
        yield from _remark(margin, "fix", "`foreshock fix` makes this change:")
        for edit in joined(finding.shown_edits):
            yield from (f"{margin}   {line}" for line in _edit(edit, diff))
    yield from _remark(margin, "more", f"`foreshock explain {finding.rule}` (finding {finding.id})")


def _remark(margin: str, label: str, text: str) -> Iterator[str]:
    """Paragraphs and list items, hung from a label."""
    indent = " " * (len(margin) + len(label) + 5)
    lead = _paint(f"{margin} = ", "blue") + _paint(f"{label}: ", bold=True)
    for paragraph in filter(str.strip, text.split("\n")):
        hang = "  " if paragraph.startswith("- ") else ""
        width = WIDTH - len(indent)
        for position, line in enumerate(_wrap(paragraph, width, width - len(hang))):
            yield f"{lead}{hang if position else ''}{plain(line)}"
            lead = indent


def _source(line: str) -> str:
    shown = line[: 4 * MAX_SOURCE_COLUMNS].expandtabs(4).rstrip()
    return plain(shown if len(shown) <= MAX_SOURCE_COLUMNS else f"{shown[:MAX_SOURCE_COLUMNS]}…")


def _excerpt(place: Place, diff: TreeDiff, margin: str, colour: str) -> Iterator[str]:
    """The marked line, under the first line of its block. Of a file that is no HCL, nothing is known to be harmless."""
    file = diff.file(place.path)
    written = file.old if place.side == "base" else file.new
    if not 1 <= place.line <= len(written) or sum(map(len, written)) > MAX_QUOTED_FILE_BYTES:
        return
    source = source_of(written)
    opening = source.around(place.line, 1).start
    if not (lines := masked_lines(place.path, source, opening, place.line - opening + 1)):
        return

    def numbered(number: int) -> str:
        return _paint(f"{number:>{len(margin)}} | ", "blue") + _source(lines[number - opening])

    gutter = _paint(f"{margin} |", "blue")
    yield gutter
    if opening < place.line:
        yield numbered(opening)
        if opening < place.line - 1:
            yield _paint(f"{margin} :", "blue")
    yield numbered(place.line)
    marked = _source(lines[-1])
    indent = len(marked) - len(marked.lstrip())
    yield f"{gutter} {' ' * indent}{_paint('^' * max(1, len(marked) - indent), colour, bold=True)}"


def _edit(edit: Edit, diff: TreeDiff) -> Iterator[str]:
    yield _paint(f"@@ {edit.path}:{edit.line}", "cyan")
    if edit.count:
        old = masked_lines(edit.path, source_of(diff.file(edit.path).new), edit.line, edit.count) or [MASK]
        yield from (_paint(f"- {_source(line)}".rstrip(), "red") for line in old)
    yield from (_paint(f"+ {_source(line)}".rstrip(), "green") for line in edit.shown)


def _forecast(roots: Sequence[RootForecast]) -> Iterator[str]:
    lines = []
    for root in roots:
        for part in root.deployments or (root,):
            if changes := list(_changes(part)):
                remark = "published module" if root.published else part.deployment
                lines += [f"  {_paint(root.path + (f' ({remark})' if remark else ''), bold=True)}", *changes]
    if lines:
        yield _paint("Forecast", bold=True)
        yield from lines


def _changes(root: RootForecast) -> Iterator[str]:
    kinds = (
        ("destroy", "red", root.destroyed),
        ("may destroy", "yellow", root.undecided),
        ("replace", "red", root.replaced),
        ("may replace", "yellow", root.maybe_replaced),
        ("forget", "cyan", root.forgotten),
        ("move", "cyan", tuple(f"{source} -> {target}" for source, target in root.moved)),
        ("import", "cyan", root.imported),
        ("create", "green", root.created),
    )
    for verb, colour, listed in kinds:
        addresses = weightiest_first(listed)
        shown = addresses if colour == "red" or len(addresses) <= MAX_ADDRESSES + 1 else addresses[:MAX_ADDRESSES]
        rest = [f"and {len(addresses) - len(shown)} more"] if len(shown) < len(addresses) else []
        yield from (f"    {_paint(f'{verb:<11}', colour)} {plain(address)}" for address in (*shown, *rest))


def _waived(report: Report) -> Iterator[str]:
    if report.waived:
        yield _paint("Waived", bold=True)
    for waived in report.waived:
        finding = waived.finding
        how = f"accepted by {waived.by}" if waived.by else "ignore comment"
        yield plain(f"  {finding.rule} at {finding.place.path}:{finding.place.line} ({how}): {waived.reason}")


def _unchecked(report: Report) -> Iterator[str]:
    if report.unchecked:
        yield _paint("Not checked", "yellow", bold=True)
    for gap in report.unchecked:
        yield plain(f"  {gap.path}: {gap.reason}")


def _notes(report: Report) -> Iterator[str]:
    if report.notes:
        yield _paint("Notes", bold=True)
    for note in report.notes:
        first, *rest = _wrap(note, WIDTH - 2, WIDTH - 4)
        yield from map(plain, (f"  {first}", *(f"    {line}" for line in rest)))


def _verdict(report: Report) -> Iterator[str]:
    published = sum(root.published for root in report.roots)
    kinds = ((len(report.roots) - published, "root"), (published, "published module"))
    scope = " and ".join(counted(number, noun) for number, noun in kinds if number)
    colour = "yellow" if report.unchecked or losses(report.roots) else "green"
    word = _paint("Failed", "red", bold=True) if report.fails else _paint("Passed", colour, bold=True)
    verdict = f"{word}: {tally(report)}" + (f" in {scope}." if scope else ".")
    if not (report.roots or report.findings or report.unchecked or report.waived):
        verdict = f"{word}: the change reaches no root or module."
    elif report.would_fail and not report.fails:
        verdict += " It would fail if the policy were not advisory."
    yield verdict
