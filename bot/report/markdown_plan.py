"""The forecast in Markdown: for each root, its counts, its modules' new versions, and its lines as a diff."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from textwrap import wrap
from urllib.parse import quote

from bot.findings import code, counted, listing
from bot.forecasts import ModuleUpgrade
from bot.forecasts.reasons import difference
from bot.report.markdown_text import fenced, folded, inline
from bot.report.plans import Block, Line, collapsed

MAX_OPEN_BLOCKS = 3
MAX_OPEN_LINES = 8
MAX_UPGRADES = 10
# A code block does not wrap. Past this width each reason goes under its address, where a phone shows it too.
MAX_COLUMNS = 76
MAX_REASON_LINES = 4
MAX_LINE_CHARACTERS = 500


def render_plan(blocks: Sequence[Block], most_blocks: int | None, most_lines: int | None) -> Iterator[str]:
    texts = ["\n\n".join(_block(block, most_lines)) for block in blocks[:most_blocks]]
    # A fold for one block would take as much room as it saves.
    shown = MAX_OPEN_BLOCKS if texts[MAX_OPEN_BLOCKS + 1 :] else len(texts)
    if blocks:
        yield "#### Plan"
    yield from texts[:shown]
    if texts[shown:]:
        roots = sum(len(block.names) for block in blocks[shown:most_blocks])
        yield folded(counted(roots, "more root"), "\n\n".join(texts[shown:]))
    if left_out := sum(len(block.names) for block in blocks[len(texts) :]):
        yield f"And {counted(left_out, 'more root')}. `foreshock check` shows everything."


def _block(block: Block, most_lines: int | None) -> Iterator[str]:
    names = "The root module" if block.is_the_top else listing(block.names, 3)
    proviso = " (once its plan no longer fails)" if block.fails_first else ""
    yield f"**{names}{', each' if block.names[1:] else ''}: {block.counts}**{proviso}"
    yield from map(_upgrade, block.upgrades[:MAX_UPGRADES])
    if more := len(block.upgrades[MAX_UPGRADES:]):
        yield f"And {counted(more, 'more module')} at another version."
    lines = collapsed(block.lines)
    kept = lines[:most_lines]
    shown = MAX_OPEN_LINES if kept[MAX_OPEN_LINES + 2 :] else len(kept)
    if kept:
        yield _diff(kept[:shown])
    if kept[shown:]:
        yield folded(counted(len(kept) - shown, "more line"), _diff(kept[shown:]))
    if len(kept) < len(lines):
        yield f"And {counted(len(lines) - len(kept), 'more line')}. `foreshock check` shows everything."


def _upgrade(upgrade: ModuleUpgrade) -> str:
    link = ""
    if upgrade.link.startswith(("https://", "http://")):
        link = f" ([{inline(upgrade.link_title)}]({quote(upgrade.link, safe=':/%?=#@+', errors='replace')}))"
    text = f"{code(upgrade.call)} goes from {code(upgrade.old)} to {code(upgrade.new)}{link}."
    for lead, values in (("New defaults", upgrade.defaults), ("New requirements", upgrade.constraints)):
        text += f" {lead}: {listing(map(difference, values), 6)}." if values else ""
    return text


def _diff(lines: Sequence[Line]) -> str:
    signs = max(len(line.kind.sign) for line in lines) or 1
    width = max(len(line.address) for line in lines)
    texts = [f"{line.kind.sign:<{signs}} {line.address:<{width}}  {line.words}".rstrip() for line in lines]
    if max(map(len, texts)) > MAX_COLUMNS:
        indent, texts = " " * (signs + 3), []
        for line in lines:
            texts.append(f"{line.kind.sign:<{signs}} {line.address}")
            texts += (indent + text for text in _wrapped(line.words, MAX_COLUMNS - len(indent)))
    return fenced([text[:MAX_LINE_CHARACTERS] + "…" * (len(text) > MAX_LINE_CHARACTERS) for text in texts], "diff")


def _wrapped(text: str, width: int) -> list[str]:
    return wrap(
        text, width, break_long_words=False, break_on_hyphens=False, max_lines=MAX_REASON_LINES, placeholder=" …"
    )
