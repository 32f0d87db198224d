"""The report for a terminal or a CI log."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import click

from bot.analyzers.fixes.applying import joined
from bot.analyzers.fixes.source import source_of
from bot.analyzers.secrecy.masking import masked_lines
from bot.diff.actions import Action
from bot.diff.lines import TreeDiff
from bot.findings import Edit, Place, Report, Severity, counted
from bot.forecasts.reasons import difference
from bot.patterns import deferred
from bot.redaction import MASK
from bot.report.groups import Group, grouped
from bot.report.headline import has_losses, headline, is_unchecked
from bot.report.plans import Block, Kind, Line, blocks_of, collapsed
from bot.report.release import Section, release_sections
from bot.sources.git.comparison import Comparison

WIDTH = 100
MAX_SOURCE_COLUMNS = 160
# To mask one line, the whole file is read.
MAX_QUOTED_FILE_BYTES = 2**20
# Of each kind in one root; what is destroyed or replaced is always listed in full.
MAX_ADDRESSES = 10
MAX_PADDING = 50

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTE: "cyan"}
_SIGNS = {Action.DELETE: "red", Action.REPLACE: "red", Action.UPDATE: "yellow", Action.CREATE: "green"}
# A code span is never split, so that it can be copied.
_WORD = deferred(r"(?:(`+).+?(?<!`)\1(?!`)|\S)+")


def render_text(report: Report, comparison: Comparison, *, colour: bool) -> str:
    diff = TreeDiff(comparison.shown_base, comparison.shown_head)
    sections = [
        *(_finding(group, diff) for group in grouped(report.findings)),
        _plan(blocks_of(report)),
        *map(_section, release_sections(report.release)),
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


def _finding(group: Group, diff: TreeDiff) -> Iterator[str]:
    finding = group.first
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
    yield from _remark(margin, "fix", finding.cure)
    if finding.edits:
        lead = "This is a guess, so only `foreshock fix --unsafe`" if finding.fix_is_guess else "`foreshock fix`"
        hidden = f", with the real text in place of `{MASK}`" if finding.has_masked_edits else ""
        yield from _remark(margin, "edit", f"{lead} makes this change{hidden}:")
        for edit in joined(finding.shown_edits):
            yield from (f"{margin}   {line}" for line in _edit(edit, diff))
    others = (
        " ".join(
            [
                f"- {other.place.path}:{other.place.line}",
                *([address for address, _ in other.objects] or other.addresses)[:3],
            ]
        )
        for other in group.findings[1:]
    )
    yield from _remark(margin, "also", "\n".join([group.extent, *others]))
    yield from _remark(margin, "more", f"`foreshock explain {finding.rule}` (finding {group.id})")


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


def _plan(blocks: Sequence[Block]) -> Iterator[str]:
    if blocks:
        yield _paint("Plan", bold=True)
    for block in blocks:
        proviso = " (once its plan no longer fails)" if block.fails_first else ""
        title = block.title(", ".join(block.names)) + proviso
        yield from (f"  {_paint(line, bold=True)}" for line in _wrap(title, WIDTH - 2, WIDTH - 2))
        for upgrade in block.upgrades:
            link = f" ({upgrade.link_title}: {upgrade.link})" if upgrade.link else ""
            yield plain(f"    {upgrade.call} goes from {upgrade.old} to {upgrade.new}{link}")
            yield from (plain(f"      new default: {difference(each)}") for each in upgrade.defaults)
            yield from (plain(f"      new requirement: {difference(each)}") for each in upgrade.constraints)
        yield from _lines(collapsed(block.lines, losses_too=False))


def _lines(lines: Sequence[Line]) -> Iterator[str]:
    width = max((len(line.address) for line in lines if len(line.address) <= MAX_PADDING), default=0)
    totals, seen = Counter(line.kind for line in lines), Counter[Kind]()
    for line in lines:
        kind = line.kind
        seen[kind] += 1
        sign = _paint(f"{kind.sign:<4}", _SIGNS.get(kind.action, "cyan"))
        if (kind.is_loss and kind.sure) or seen[kind] <= MAX_ADDRESSES or totals[kind] == MAX_ADDRESSES + 1:
            place = f" ({line.place.path}:{line.place.line})" if line.place else ""
            yield f"    {sign} {plain(f'{line.address:<{width}}  {line.words}{place}'.rstrip())}"
        elif seen[kind] == totals[kind]:
            yield f"    {sign} and {totals[kind] - MAX_ADDRESSES} more"


def _section(section: Section) -> Iterator[str]:
    yield _paint(section.title, bold=True)
    for paragraph in section.prose:
        first, *rest = _wrap(paragraph, WIDTH - 2, WIDTH - 4)
        yield from map(plain, (f"  {first}", *(f"    {line}" for line in rest)))
    yield from (plain(f"    {line}".rstrip()) for line in section.hcl)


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
        yield from _section(Section("Notes", report.notes))


def _verdict(report: Report) -> Iterator[str]:
    published = sum(root.published for root in report.roots)
    kinds = ((len(report.roots) - published, "root"), (published, "published module"))
    scope = " and ".join(counted(number, noun) for number, noun in kinds if number)
    gist = headline(report)
    if not (report.roots or report.findings or report.unchecked or report.waived):
        yield f"{_paint('Nothing to check', 'green', bold=True)}: the change reaches no root or module."
        return
    word, colour = "Passed", "yellow" if report.unchecked or has_losses(report) else "green"
    rest = f"{gist[0].lower()}{gist[1:]}." + (f" Checked {scope}." if scope else "")
    if is_unchecked(report):
        word, _, rest = f"{gist}.".partition(": ")
    if report.fails:
        word, colour = "Failed", "red"
    elif report.would_fail:
        rest += " It would fail if the policy were not advisory."
    yield f"{_paint(word, colour, bold=True)}: {rest}"
