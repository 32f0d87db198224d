"""moved-dropped: a published module loses a moved block that its users may not have passed."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.blame import blame, in_base
from bot.analyzers.drafting import ROOTS, hazard
from bot.analyzers.edits import base_lines, insert_block, is_editable
from bot.diff.change import Change
from bot.findings import Finding, code
from bot.terraform.addresses import block_path, show


def check(change: Change) -> Iterator[Finding]:
    old, new = change.base.top.module, change.head.top.module
    if not change.head.published or not old or not new or new.unread:
        return
    still_moved = {moved.source for moved in new.moved}
    for moved in old.moved:
        # Once the target is deleted too, or the old name is back, the block has nothing left to do.
        leads_somewhere = moved.target in still_moved or not change.head.lacks(block_path(moved.target))
        is_undone = block_path(moved.source) != block_path(moved.target) and change.head.block_at(
            block_path(moved.source)
        )
        if moved.source in still_moved or not leads_somewhere or is_undone:
            continue
        source, target = map(show, moved.ends)
        lines = base_lines(change, moved.site) if is_editable(moved.site) else None
        yield hazard(
            change,
            "moved-dropped",
            source,
            blame(change, in_base([moved.site])),
            consequence=f"Users of {ROOTS} who still have {code(source)} will see it destroyed when they upgrade.",
            evidence=f"This deletes the `moved` block that takes it to {code(target)}, and a user may skip releases.",
            cure="Keep the block, or drop it in a major release whose notes say which release to pass through first.",
            addresses=(source, target),
            edits=(insert_block(change, change.head.top, moved.target[0].block, lines),) if lines else (),
        )
