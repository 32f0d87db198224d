"""The fewest moved blocks for a set of pairs, each in the module where it belongs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterator

from msgspec import Struct, field

from bot.caching import cached_on_owner
from bot.diff.outcome import Outcome
from bot.diff.pairing import Pair, Pairing, azapi
from bot.diff.pairing.profile import words_of
from bot.diff.plan.comparing import tables_describing
from bot.diff.statements import ANY, Patterns
from bot.hcl.values import Unknown
from bot.providers.answers import Answer
from bot.terraform.addresses import (
    MODULE,
    Address,
    BlockPath,
    Key,
    Name,
    SomeKey,
    block_path,
    is_concrete,
    may_coincide,
    with_key,
)
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.root import Root
from bot.terraform.eval.scope import ModuleScope
from bot.terraform.eval.trace import trace


class Proposal(Struct):
    """One block that became another. All addresses are relative to `node`, a module of the head."""

    node: ModuleNode
    source: BlockPath
    target: BlockPath
    pairs: list[Pair] = field(default_factory=list)
    moves: dict[tuple[Address, Address], None] = field(default_factory=dict)
    # Whether some pair has keys that cannot be computed, or types that no moved block can join.
    incomplete: bool = False

    @property
    def is_sure(self) -> bool:
        return all(pair.sure for pair in self.pairs)


def propose(pairing: Pairing) -> list[Proposal]:
    proposals = _proposals(pairing, ())
    # Terraform refuses two moves that share one end, as they would where a module's calls differ in what moves.
    moves = {(each.node.origin, *move) for each in proposals if each.node.parent for move in each.moves}
    ends = Counter((origin, *end) for origin, *move in moves for end in enumerate(move))
    clashing = {
        pair.old
        for each in proposals
        if any(ends[each.node.origin, *end] > 1 for move in each.moves for end in enumerate(move))
        for pair in each.pairs
    }
    return _proposals(pairing, clashing) if clashing else proposals


def _proposals(pairing: Pairing, in_root: Container[Outcome]) -> list[Proposal]:
    base, head = pairing.forecast.base, pairing.forecast.head
    occupied = {with_key(outcome.address, None) for outcome in pairing.forecast.outcomes if outcome.successor}
    occupied -= {with_key(pair.new.address, None) for pair in pairing.pairs if pair.new.is_module}
    by_source: dict[Address, list[Pair]] = {}
    sources_of: dict[Address, set[Address]] = {}
    for pair in pairing.pairs:
        source = with_key(pair.old.address, None)
        by_source.setdefault(source, []).append(pair)
        sources_of.setdefault(with_key(pair.new.address, None), set()).add(source)

    ending = Patterns((statement.target, statement) for statement in pairing.forecast.written)
    proposals: dict[tuple[ModuleNode, BlockPath, BlockPath], Proposal] = {}
    for block, pairs in by_source.items():
        target_block = with_key(pairs[0].new.address, None)
        is_whole = (
            head.has_lost(block_path(block))
            and target_block not in occupied
            and sources_of[target_block] == {block}
            and all(with_key(paired.new.address, None) == target_block and _keeps_key(paired) for paired in pairs)
        )
        for pair in pairs:
            source, target = (block, target_block) if is_whole else (pair.old.address, pair.target)
            if not pair.evidence.folded:
                source, target = _settled(source, target)
            depths = [0] if pair.old in in_root else _depths(source, target)
            depth = next(depth for depth in depths if _may_declare(base, head, pair, depth, is_whole))
            end = _before_inner_moves(ending, target, depth, is_whole)[depth:]
            source, target = source[depth:], target[depth:]
            node = head.nodes[block_path(pair.new.address[:depth])]
            key = node, block_path(source), block_path(target)
            proposal = proposals.setdefault(key, Proposal(*key))
            proposal.pairs.append(pair)
            if is_concrete(source + target) and takes_move(head, pair.old.old, pair.new) is Answer.YES:
                proposal.moves[source, end] = None
            else:
                proposal.incomplete = True
    return list(proposals.values())


def _before_inner_moves(ending: Patterns, target: Address, depth: int, is_whole: bool) -> Address:
    """Two moves may not share a target, so a caller's move ends where its module's own chain to the target starts."""
    seen = {target}
    while True:
        rivals = (
            statement
            for pattern, statement in ending.around(with_key(target, ANY) if is_whole else target)
            if len(pattern) == len(target) and statement.is_whole == is_whole and statement.depth > depth
        )
        if not (rival := next(rivals, None)) or not rival.written:
            return target
        if (start := (*target[: rival.depth], *rival.written.source)) in seen:
            return target
        seen.add(target := start)


def takes_move(head: Root, old: Instance, new: Instance) -> Answer:
    """Whether a moved block can lead from the one's type to the other's."""
    kinds = old.block.name.kind, new.block.name.kind
    if kinds[0] == kinds[1] or old.is_module or new.is_module:
        return Answer.YES
    if azapi.is_conversion(*kinds):
        return Answer.YES if azapi.takes_moves(head, head.binding_of(new).config.provider) else Answer.MAYBE
    return tables_describing(head, new).takes_move(*kinds)


def _keeps_key(pair: Pair) -> bool:
    old, new = pair.old.address[-1].key, pair.new.address[-1].key
    return not pair.evidence.folded and (old == new or may_coincide(old, new))


def _settled(source: Address, target: Address) -> tuple[Address, Address]:
    """An unknown count that only one end has, opposite a single instance, stands for its first."""
    shared = next(_depths(source, target))

    def settled(address: Address, other: Address) -> Address:
        if not is_concrete(other[shared:]):
            return address
        calls = (step.keyed(0) if _is_some_count(step.key) else step for step in address[shared:-1])
        is_first = _is_some_count(address[-1].key) and other[-1].key in (None, 0)
        return (*address[:shared], *calls, address[-1].keyed(0) if is_first else address[-1])

    return settled(source, target), settled(target, source)


def _is_some_count(key: Key) -> bool:
    return isinstance(key, SomeKey) and key.repetition == "count"


def _depths(source: Address, target: Address) -> Iterator[int]:
    """The modules that hold both ends, innermost first."""
    shared = 0
    while shared < min(len(source), len(target)) - 1 and source[shared] == target[shared]:
        shared += 1
    return reversed(range(shared + 1))


def _may_declare(base: Root, head: Root, pair: Pair, depth: int, is_whole: bool) -> bool:
    """A moved block in a module acts for all its callers, so it must not name a key that one of them chose."""
    if depth == 0:
        return True
    node = head.nodes[block_path(pair.new.address[:depth])]
    if node.directory is None or _swaps_its_module(base, head, pair, depth):
        return False
    if not _has_own_keys(head, node, pair.new.address[depth:], is_whole) and not _spells_its_key(base, pair, depth):
        return False
    old, steps = pair.old.old.address, len(pair.old.address) - depth
    was_moved = old[-steps:] != pair.old.address[depth:]
    return was_moved or _has_own_keys(base, base.nodes[block_path(old[:-steps])], old[-steps:], is_whole)


def _swaps_its_module(base: Root, head: Root, pair: Pair, depth: int) -> bool:
    """Where a call takes another module, the old addresses mean nothing to that module's other callers."""
    old, steps = pair.old.old.address, len(pair.old.address) - depth
    before, now = base.nodes.get(block_path(old[:-steps])), head.nodes[block_path(pair.new.address[:depth])]
    if not before or before.origin == now.origin or not is_concrete(pair.new.address[:depth]):
        return False
    return before.directory is None or bool(head.environment.workdir.tree.entries(before.directory))


def _spells_its_key(base: Root, pair: Pair, depth: int) -> bool:
    """Whether the old block's own text has the new key in it, which is then that object's key for every caller."""
    old, key = pair.old.old, pair.target[-1].key
    if len(pair.target) != depth + 1 or old.address[-1].key is not None or not isinstance(key, str):
        return False
    arguments = base.detached(old.scope.node).arguments(old.block, None)
    texts = (part for value in arguments.values() for part in (value.args if isinstance(value, Unknown) else (value,)))
    words = f" {' '.join(words_of(key))} "
    return any(isinstance(text, str) and words in f" {' '.join(words_of(text))} " for text in texts)


def _has_own_keys(root: Root, node: ModuleNode, address: Address, but_last: bool) -> bool:
    steps = address[:-1] if but_last else address
    return _has_keys(root.detached(node), steps) or (
        len(address) == 1 and _has_default_keys(root, node, address[0].block)
    )


def _has_keys(scope: ModuleScope, steps: Address) -> bool:
    for step in steps:
        block = scope.module.block(step.block)
        if not block or (step.key not in scope.expansion(block) and not isinstance(step.key, SomeKey)):
            return False
        if step.kind == MODULE:
            scope = scope.child(step.name, step.key)
    return True


@cached_on_owner
def _has_default_keys(root: Root, node: ModuleNode, name: Name) -> bool:
    """Whether no call of the module, in this root, has a say in the block's count or for_each."""
    block = node.module.block(name) if node.module else None
    if not block or not node.module:
        return False
    own = {file.path for file in node.module.files}
    calls = (other for other, module in root.loaded if module is node.module)
    return all(site.path in own for call in calls for site in trace(root, call, block.repetitions.values()))
