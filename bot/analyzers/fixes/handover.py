"""The blocks that pass an object from one state to another."""

from __future__ import annotations

from collections.abc import Sequence

from bot.analyzers.fixes.edits import block_lines, insert_block
from bot.diff.change import Change
from bot.diff.outcome import Outcome
from bot.findings import Edit
from bot.providers.import_ids import IMPORT_IDS
from bot.terraform.addresses import block_path, is_concrete, quote, show, spelled
from bot.terraform.eval.instances import Instance


def forgetting(change: Change, outcomes: Sequence[Outcome]) -> list[Edit] | None:
    """None unless their whole blocks leave, as a `removed` block cannot name an instance."""
    paths = dict.fromkeys(block_path(outcome.address) for outcome in outcomes)
    if not _is_writable(change) or not all(map(change.head.has_lost, paths)):
        return None
    # It would also keep the instances that go nowhere.
    leaving = {outcome.old for outcome in outcomes}
    if any(block_path(each.address) in paths and each.old not in leaving for each in change.forecast.departures):
        return None
    keep = block_lines("lifecycle", {"destroy": "false"})
    return [
        insert_block(change, change.head.top, None, block_lines("removed", {"from": show(path)}, keep))
        for path in paths
    ]


def importing(change: Change, instances: Sequence[Instance]) -> list[Edit] | None:
    """None unless every id follows from the files."""
    edits = []
    for instance in instances:
        name = instance.arguments.get(IMPORT_IDS.get(instance.block.name.kind, ""))
        if not isinstance(name, str) or not is_concrete(instance.address) or not _is_writable(change):
            return None
        lines = block_lines("import", {"to": spelled(instance.address).text, "id": quote(name)})
        edits.append(insert_block(change, change.head.top, instance.address[0].block, lines))
    return edits


def _is_writable(change: Change) -> bool:
    """Whether the root's files serve this one state alone, so that a block in them is right for it."""
    return not change.head.description.wrapper and not change.head.deployment and bool(change.head.top.module)
