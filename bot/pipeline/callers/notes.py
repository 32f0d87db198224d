"""Drafting the upgrade notes: what each caller must change, and the `moved` blocks that the module should ship."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from bot.analyzers.drafts.drafting import OBJECTS, PART, ROOTS, THEM
from bot.findings import Place, Severity, agreeing, code, listing
from bot.forecasts.release import UpgradeNote
from bot.pipeline.callers.causes import is_break
from bot.pipeline.callers.trial import Hit

_Move = tuple[str, str, str]
_MOST_ITEMS = 6


def moves_to_ship(hits: Sequence[Hit]) -> tuple[_Move, ...]:
    """A block that is right for one caller's keys and wrong for another's cannot stand in the module."""
    moves = {move for hit in hits for move in hit.shipped}
    sources: dict[tuple[str, str], set[_Move]] = {}
    targets: dict[tuple[str, str], set[_Move]] = {}
    for move in moves:
        sources.setdefault((move[0], move[1]), set()).add(move)
        targets.setdefault((move[0], move[2]), set()).add(move)
    public = {move for hit in hits if not hit.is_private for move in hit.shipped}
    return tuple(sorted(move for move in public if sources[move[0], move[1]] == targets[move[0], move[2]] == {move}))


def upgrade_notes(hits: Sequence[Hit], shipped: Sequence[_Move]) -> tuple[UpgradeNote, ...]:
    """Callers that must do the same share a note."""
    callers: dict[str, dict[tuple[str, Place], None]] = {}
    for hit in sorted(hits, key=lambda hit: (not hit.draft.loses_data, not is_break(hit.draft), hit.draft.roots)):
        is_moved = hit.shipped and not hit.draft.moves and set(hit.shipped).issubset(shipped)
        if not hit.is_private and not is_moved and hit.draft.severity is not Severity.NOTE:
            callers.setdefault(_step(hit), {}).update({(root, hit.origin): None for root in hit.draft.roots})
    return tuple(UpgradeNote(text, tuple(names)) for text, names in callers.items())


def _step(hit: Hit) -> str:
    draft, objects = hit.draft, hit.objects
    told = draft.consequence.replace(OBJECTS, listing(objects)).replace(THEM, agreeing(objects, "it", "them"))
    if draft.moves:
        pairs = (f"from {code(move.source)} to {code(move.target)}" for move in draft.moves)
        parts = [f"Add `moved` blocks: {listing(pairs, quote=str)}."]
    elif hit.shipped:
        parts = [told, f"Add a `moved` block for {agreeing(objects, 'it', 'each')}: the keys differ between callers."]
    elif draft.rule in ("module-interface", "version-conflict", "lockfile-mismatch", "broken-reference"):
        parts = [draft.evidence, draft.cure]
    else:
        # The fix is worded for the module's author. A caller has only its inputs to change.
        parts = [draft.evidence if draft.breaks_plan else told, _inputs(hit)]
        parts += ["Back up the data before upgrading."] if draft.loses_data else []
    text = " ".join(_in_one_line(part) for part in parts if part)
    return text.replace(f" in {ROOTS}", "").replace(ROOTS, "the root").replace(PART, "")


def _in_one_line(text: str) -> str:
    pieces = []
    for is_item, lines in groupby(filter(None, text.splitlines()), lambda line: line.startswith("- ")):
        items = [line.removeprefix("- ") for line in lines]
        if is_item and items[_MOST_ITEMS + 1 :]:
            items[_MOST_ITEMS:] = ["and more"]
        pieces.append(f"{'; '.join(item.removesuffix('.') for item in items)}." if is_item else " ".join(items))
    return " ".join(pieces)


def _inputs(hit: Hit) -> str:
    given = f"{agreeing(hit.inputs, 'the input', 'the inputs')} {listing(hit.inputs)}"
    return f"That comes from {given}." if hit.inputs else ""
