"""New `moved` blocks that lead to an address which is neither declared nor removed."""

from __future__ import annotations

from bot.analyzers.fixes.edits import is_new_move
from bot.caching import cached_on_owner
from bot.diff.change import Change
from bot.diff.proposals import Proposal
from bot.diff.statements import ANY, Patterns, Statement
from bot.terraform.addresses import MODULE, Address, block_path, is_managed


def misdirected_move(change: Change, rename: Proposal) -> Statement | None:
    """The block that was meant for this rename. A misspelled target is one cause, though it leaves both undone."""
    move, *others = {pair.old.tracked.via[-1] if pair.old.tracked.via else None for pair in rename.pairs}
    if others or not (move and move.node and move.written and rename.node.directory):
        return None
    # A caller may see the same rename, where the keys within the module hang on what it passes.
    is_seen_from_above = rename.node is not move.node and (*rename.node.path, *rename.source) == block_path(move.target)
    is_meant = is_seen_from_above or corrects(rename, move)
    return move if is_meant and is_new_move(change, move.node, move.written) and is_dead_end(change, move) else None


def corrects(rename: Proposal, move: Statement) -> bool:
    """Whether the rename's target can stand in the place of the block's."""
    return move.written is not None and [source for source, _ in rename.moves] == [move.written.target]


@cached_on_owner
def _by_source(change: Change) -> Patterns:
    return Patterns((move.source, move) for move in change.forecast.written)


def is_dead_end(change: Change, statement: Statement, moves_something: bool = True) -> bool:
    node, path = statement.node, block_path(statement.target)
    assert node and node.module
    # A directory of nothing but moved blocks is a recipe to copy, and a fetched module's are not ours to judge.
    if not moves_something and (node.directory is None or not (node.module.resources or node.module.calls)):
        return False
    if change.forecast.is_removed(path) or not (is_managed(path[-1].kind) or statement.moves_module):
        return False
    if any(other is not statement for _, other in _by_source(change).around(statement.target)):
        return False
    return change.head.lacks(path) or bool(with_impossible_key(change, statement))


def with_impossible_key(change: Change, statement: Statement) -> Address:
    """Its target as it is written, up to a key that the block has under no inputs. Empty if there is none."""
    assert statement.node
    scope, target = change.head.detached(statement.node), statement.target[statement.depth :]
    for length, step in enumerate(target, 1):
        block = scope.module.block(step.block) if scope.node.is_complete else None
        if not block or step.key is ANY:
            break
        if not (keys := scope.expansion(block).that_may_be(step.key)):
            return target[:length] if scope.expansion(block) else ()
        if step.kind == MODULE:
            scope = scope.child(step.name, keys[0])
    return ()
