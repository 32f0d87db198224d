"""Move statements, written or implied, and the order in which Terraform applies them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from msgspec import Struct

from bot.terraform.addresses import MODULE, Address, BlockPath, Key, SomeKey, Step, block_path, with_key
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.config.refactoring import Moved
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.root import Root

# In a pattern, matches every key.
ANY = SomeKey("count", b"any", None)


class Statement(Struct, frozen=True, eq=False, dict=True):
    """`source` and `target` are absolute patterns. The first `depth` steps are the declaring module's."""

    source: Address
    target: Address
    depth: int = 0
    # None for an implied move and for one that pairing supposes.
    written: Moved | None = None
    node: ModuleNode | None = None
    # The base has it too. So the state holds nothing at its source, unless a new move brings it there.
    is_applied: bool = False

    @property
    def is_whole(self) -> bool:
        """Whether it moves a block with all its instances, which keep their keys."""
        return self.source[-1].key is ANY

    @property
    def moves_module(self) -> bool:
        return self.source[-1].kind == MODULE

    @cached_property
    def reindexes_module(self) -> bool:
        return self.moves_module and not self.is_whole and block_path(self.source) == block_path(self.target)

    def apply(self, address: Address) -> Address:
        """The new address of one that `source` matches."""
        target = (*address[: self.depth], *self.target[self.depth :])
        if self.is_whole:
            target = with_key(target, address[len(self.source) - 1].key)
        return (*target, *address[len(self.source) :])


def written_statements(root: Root, base: Root | None = None) -> list[Statement]:
    statements = []
    for node, module in root.loaded:
        before = old.module if base and (old := base.nodes.get(node.path)) else None
        for moved in module.moved:
            prefix = tuple(Step(*name, ANY) for name in node.path)
            source, target = moved.ends
            if source[-1].key is None and target[-1].key is None:
                source, target = with_key(source, ANY), with_key(target, ANY)
            is_applied = before is not None and moved.ends in before.moved_ends
            statements.append(Statement(prefix + source, prefix + target, len(prefix), moved, node, is_applied))
    return statements


def implied_statements(base: Sequence[Instance], head: Root, written: Sequence[Statement]) -> Iterator[Statement]:
    """A resource takes or drops count by itself, unless a moved block names it."""
    ends = [(end, statement) for statement in written for end in (statement.source, statement.target)]
    named = Patterns(ends)
    for instance, target in _recounted(base, head):
        if not instance.is_module and not named.names(with_key(instance.address, ANY)):
            yield Statement(instance.address, target)
    if not head.tofu:
        return
    # So does a call in OpenTofu, if it holds resources itself and no moved block names it or one of them.
    entered = Patterns(
        (end if statement.moves_module else end[:-1], statement)
        for end, statement in ends
        if statement.moves_module or end[:-1]
    )
    holders = {instance.address[:-1] for instance in base if not instance.is_module}
    for instance, target in _recounted(base, head):
        holds = instance.is_module and (instance.address in holders or not instance.called.module)
        if holds and not entered.names(instance.address):
            yield Statement(instance.address, target)


def _recounted(base: Sequence[Instance], head: Root) -> Iterator[tuple[Instance, Address]]:
    """The first instance of each block that takes or drops count, with the address that it would have now."""
    for instance in base:
        node = head.nodes.get(instance.scope.node.path)
        if node and node.module and (block := node.module.block(instance.block.name)):
            key, now = instance.address[-1].key, block.repetition[0] if block.repetition else "enabled"
            if key is None and now == "count":
                yield instance, with_key(instance.address, 0)
            elif now == "enabled" and (key == 0 or (isinstance(key, SomeKey) and key.repetition == "count")):
                yield instance, with_key(instance.address, None)


class Patterns:
    """Finds the patterns that match an address or one of the modules around it, without trying them all."""

    def __init__(self, entries: Iterable[tuple[Address, Statement]]) -> None:
        self._entries: dict[BlockPath, dict[Key, list[tuple[Address, Statement]]]] = {}
        for pattern, statement in entries:
            by_key = self._entries.setdefault(block_path(pattern), {})
            by_key.setdefault(pattern[-1].key, []).append((pattern, statement))

    def names(self, address: Address) -> bool:
        return any(len(pattern) == len(address) for pattern, _ in self.around(address))

    def around(self, address: Address) -> Iterator[tuple[Address, Statement]]:
        path = block_path(address) if self._entries else ()
        for length in range(1, len(path) + 1):
            if by_key := self._entries.get(path[:length]):
                key = address[length - 1].key
                for group in by_key.values() if key is ANY else (by_key.get(key, ()), by_key.get(ANY, ())):
                    yield from (entry for entry in group if _keys_overlap(entry[0], address))


def in_order(statements: Sequence[Statement]) -> tuple[list[Statement], list[list[Statement]]]:
    """The order to apply them in, and the cycles that had to be broken to find it."""
    sources = Patterns((statement.source, statement) for statement in statements)
    targets = Patterns((statement.target, statement) for statement in statements)
    earlier: dict[Statement, dict[Statement, None]] = {statement: {} for statement in statements}

    def nest(later: Statement, first: Statement) -> None:
        # Whatever lies in a module that only changes its key matches both ends, and would form a cycle with it.
        if later is not first and not (later.depth < first.depth and later.reindexes_module):
            earlier[later][first] = None

    for statement in statements:
        for end in (statement.source, statement.target):
            for pattern, other in targets.around(end):
                if end is statement.source and other is not statement and _continues(statement, other):
                    earlier[statement][other] = None
                elif _is_inside(end, pattern):
                    nest(statement, other)
            for pattern, other in sources.around(end):
                if _is_inside(end, pattern):
                    nest(other, statement)

    cycles: list[list[Statement]] = []
    while True:
        try:
            return list(TopologicalSorter(earlier).static_order()), cycles
        except CycleError as error:
            cycle: list[Statement] = error.args[1]
            cycles.append(cycle[:-1])
            for member in cycle:
                earlier[member] = {}


def _continues(statement: Statement, other: Statement) -> bool:
    same_kind = statement.moves_module or statement.is_whole == other.is_whole
    return len(statement.source) == len(other.target) and same_kind


def _is_inside(inner: Address, outer: Address) -> bool:
    return len(inner) > len(outer) or (outer[-1].key is ANY and inner[-1].key is not ANY)


def _keys_overlap(pattern: Address, address: Address) -> bool:
    pairs = zip(pattern, address, strict=False)
    return all(wanted.key is ANY or other.key is ANY or wanted.key == other.key for wanted, other in pairs)
