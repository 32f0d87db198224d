"""The blocks that pass an object from one state to another."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from bot.analyzers.drafts.drafting import code, shell, tool
from bot.analyzers.fixes.edits import block_lines, insert_block
from bot.analyzers.fixes.import_ids import import_id
from bot.diff.change import Change
from bot.diff.outcome import Outcome
from bot.findings import Edit
from bot.terraform.addresses import block_path, is_concrete, quote, show, spelled
from bot.terraform.eval.instances import Instance

_MOST_COMMANDS = 12


def forgetting(change: Change, outcomes: Sequence[Outcome]) -> list[Edit]:
    """Nothing unless their whole blocks leave, as a `removed` block cannot name an instance."""
    paths = dict.fromkeys(block_path(outcome.address) for outcome in outcomes)
    # A wrapper's module serves other states too.
    if change.head.description.wrapper or not change.head.top.module or not all(map(change.head.has_lost, paths)):
        return []
    keep = block_lines("lifecycle", {"destroy": "false"})
    return [
        insert_block(change, change.head.top, None, block_lines("removed", {"from": show(path)}, keep))
        for path in paths
    ]


def forgets_others(change: Change, outcomes: Sequence[Outcome]) -> bool:
    """Whether those blocks may also keep objects that go nowhere: other instances, or those of other deployments."""
    paths, leaving = {block_path(each.address) for each in outcomes}, {each.old for each in outcomes}
    others = (each for each in change.forecast.departures if each.old not in leaving)
    return bool(change.head.deployment) or any(block_path(each.address) in paths for each in others)


def importing(change: Change, instances: Sequence[Instance]) -> dict[Instance, Edit]:
    """For those whose id follows from the files, if these serve this one state alone."""
    head = change.head
    if head.description.wrapper or head.deployment or not head.top.module:
        return {}
    ids = {each: import_id(head, each) for each in instances if is_concrete(each.address)}
    blocks = {each: {"to": spelled(each.address).text, "id": quote(id)} for each, id in ids.items() if id}
    return {
        each: insert_block(change, head.top, each.address[0].block, block_lines("import", arguments))
        for each, arguments in blocks.items()
    }


def by_hand(change: Change, other: Change, pairs: Sequence[tuple[Outcome, Instance]], is_copy: bool) -> list[str]:
    """The commands that take objects from one state to the other, by no id. A copy leaves the first as it is."""
    old, new = (f"{tool(each)} -chdir={shlex.quote(each.path)} state" for each in (change, other))
    move = f"{tool(other)} state mv -state=old.tfstate -state-out=new.tfstate"
    commands = [
        code(f"{old} pull > old.tfstate"),
        code(f"{new} pull > new.tfstate"),
        *(shell(move, show(gone.old.address), show(come.address)) for gone, come in pairs[:_MOST_COMMANDS]),
        *["And likewise for the others."] * (len(pairs) > _MOST_COMMANDS),
        code(f'{new} push "$PWD/new.tfstate"'),
        *[code(f'{old} push "$PWD/old.tfstate"')] * (not is_copy),
    ]
    return [f"- {command}" for command in commands]
