"""The forecast in Markdown: for each root, its counts, its modules' new versions, and its lines as a diff."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from textwrap import wrap
from urllib.parse import quote

from msgspec.structs import replace

from bot.findings import code, counted, listing
from bot.forecasts import ModuleUpgrade
from bot.forecasts.reasons import difference
from bot.report.markdown_text import fenced, folded, inline
from bot.report.plans import Block, Line, collapsed

MAX_OPEN_BLOCKS = 3
MAX_OPEN_LINES = 8
MAX_UPGRADES = 10
# A code block does not wrap. Past this width each reason goes under its address, where a phone shows it too.
PHONE_COLUMNS = 44
MAX_COLUMNS = 76
# Below this many repeats, saying a thing again is easier to read than a pointer to it.
MIN_REPEATS = 3
MAX_REASON_LINES = 4
MAX_LINE_CHARACTERS = 500

# Lines, by the numbers of the blocks that have them.
_Parts = dict[tuple[int, ...], list[Line]]


def render_plan(blocks: Sequence[Block], most_blocks: int | None, most_lines: int | None) -> Iterator[str]:
    listed = blocks[:most_blocks]
    texts = ["\n\n".join(_block(listed, *each, most_lines)) for each in enumerate(_parts(listed))]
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


def _parts(blocks: Sequence[Block]) -> list[_Parts]:
    """Each block's lines, by the blocks that have them. A line that is not worth sharing counts as its own."""
    holders: dict[Line, list[int]] = {}
    lines = [[replace(line, place=None) for line in collapsed(block.lines)] for block in blocks]
    for number, own in enumerate(lines):
        for line in dict.fromkeys(own):
            holders.setdefault(line, []).append(number)
    sizes = Counter(tuple(numbers) for numbers in holders.values())
    parts: list[_Parts] = [{} for _ in blocks]
    for number, own in enumerate(lines):
        for line in own:
            sharing = tuple(holders[line])
            is_worth_it = sizes[sharing] * (len(sharing) - 1) >= MIN_REPEATS
            parts[number].setdefault(sharing if is_worth_it else (number,), []).append(line)
    return parts


def _block(blocks: Sequence[Block], number: int, parts: _Parts, most_lines: int | None) -> Iterator[str]:
    block = blocks[number]
    proviso = " (once its plan no longer fails)" if block.fails_first else ""
    yield f"**{block.title(listing(block.names, 3))}**{proviso}"
    yield from map(_upgrade, block.upgrades[:MAX_UPGRADES])
    if more := len(block.upgrades[MAX_UPGRADES:]):
        yield f"And {counted(more, 'more module')} at another version."
    is_first = True
    for (first, *others), lines in parts.items():
        if first == number:
            if others:
                yield f"Shared with {listing((name for other in others for name in blocks[other].names), 3)}:"
            elif not is_first:
                yield "Only here:"
            yield from _folding(lines, most_lines)
            is_first = False
    if earlier := [blocks[first].names[0] for first, *_ in parts if first != number]:
        yield f"{'Only' if is_first else 'Also'} the shared lines under {listing(dict.fromkeys(earlier))}."


def _folding(lines: Sequence[Line], most_lines: int | None) -> Iterator[str]:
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
    runs = [list(run) for _, run in groupby(lines, lambda line: (line.kind, line.words))]
    if max(map(len, texts)) > PHONE_COLUMNS or any(run[MIN_REPEATS - 1 :] for run in runs):
        indent, texts = " " * (signs + 3), []
        for run in runs:
            texts += (f"{line.kind.sign:<{signs}} {line.address}" for line in run)
            words = f"these {len(run)}: {run[0].words}" if run[1:] and run[0].words else run[0].words
            texts += (indent + text for text in _wrapped(words, MAX_COLUMNS - len(indent)))
    return fenced([text[:MAX_LINE_CHARACTERS] + "…" * (len(text) > MAX_LINE_CHARACTERS) for text in texts], "diff")


def _wrapped(text: str, width: int) -> list[str]:
    return wrap(
        text, width, break_long_words=False, break_on_hyphens=False, max_lines=MAX_REASON_LINES, placeholder=" …"
    )
