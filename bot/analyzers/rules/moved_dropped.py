"""A published module loses a moved block that its users may not have passed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bot.analyzers.drafts.blame import blame, in_base
from bot.analyzers.drafts.drafting import ROOTS, draft, listing, shown
from bot.analyzers.fixes.editor import is_editable
from bot.analyzers.fixes.edits import base_lines, insert_block
from bot.diff.change import Change
from bot.findings import Finding, Rule, Severity, agreeing
from bot.terraform.addresses import BlockPath, block_path, show
from bot.terraform.config.refactoring import Moved

RULE = Rule("moved-dropped", Severity.WARNING, "A published module loses a moved block that its users may still need")


def check(change: Change) -> Iterator[Finding]:
    old, new = change.base.top.module, change.head.top.module
    if not change.head.published or not old or not new or new.unread:
        return
    still_moved = {moved.source for moved in new.moved}
    dropped: dict[BlockPath, list[Moved]] = {}
    for moved in old.moved:
        # Once the target is deleted too, or the old name is back, the block has nothing left to do.
        leads_somewhere = moved.target in still_moved or not change.head.lacks(block_path(moved.target))
        is_undone = block_path(moved.source) != block_path(moved.target) and change.head.block_at(
            block_path(moved.source)
        )
        if moved.source in still_moved or not leads_somewhere or is_undone:
            continue
        dropped.setdefault(block_path(moved.source), []).append(moved)
    for block, moves in dropped.items():
        yield _finding(change, block, moves)


def _finding(change: Change, block: BlockPath, moves: Sequence[Moved]) -> Finding:
    """One for each block, whose instances may each have had a move."""
    sources, targets = (shown(ends) for ends in zip(*(moved.ends for moved in moves), strict=True))
    deleted = "`moved` block that takes" if len(moves) == 1 else "`moved` blocks that take"
    them = agreeing(sources, "it", "them")
    edits = tuple(
        insert_block(change, change.head.top, moved.target[0].block, base_lines(change, moved.site))
        for moved in moves
        if is_editable(moved.site)
    )
    return draft(
        change,
        RULE,
        show(block),
        blame(change, in_base(moved.site for moved in moves)),
        consequence=f"Users of {ROOTS} who still have {listing(sources)} will see {them} destroyed on upgrading.",
        evidence=f"This deletes the {deleted} {them} to {listing(targets)}, and a user may skip releases.",
        cure="Keep what was deleted until a major release whose notes say which release to pass through first.",
        addresses=(*sources, *targets),
        edits=edits,
        fix_is_guess=True,
    )
