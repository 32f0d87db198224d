"""Move statements, written or implied, and the order in which Terraform applies them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from bot.terraform.addresses import MODULE, Address, BlockPath, Key, SomeKey, Step, block_path, with_key
from bot.terraform.refactoring import Moved
from bot.terraform.root import Root
from bot.terraform.tree import Node

# In a pattern, matches every key.
ANY = SomeKey("count", b"any", None)


@dataclass(frozen=True, eq=False)
class Statement:
    """`source` and `target` are absolute patterns. The first `depth` steps are the declaring module's."""

    source: Address
    target: Address
    depth: int = 0
    # None for an implied move and for one that pairing supposes.
    written: Moved | None = None
    node: Node | None = None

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
        """For an address that `source` matches."""
        target = (*address[: self.depth], *self.target[self.depth :])
        if self.is_whole:
            target = with_key(target, address[len(self.source) - 1].key)
        return (*target, *address[len(self.source) :])


def written_statements(root: Root) -> list[Statement]:
    statements = []
    for node, module in root.loaded:
        for moved in module.moved:
            prefix = tuple(Step(*name, ANY) for name in node.path)
            source, target = moved.ends
            if source[-1].key is None and target[-1].key is None:
                source, target = with_key(source, ANY), with_key(target, ANY)
            statements.append(Statement(prefix + source, prefix + target, len(prefix), moved, node))
    return statements


def implied_statements(base: Root, head: Root, written: Iterable[Statement]) -> Iterator[Statement]:
    """A resource takes or drops count by itself, unless a moved block names it. In OpenTofu a module does too."""
    named = Patterns((end, statement) for statement in written for end in (statement.source, statement.target))
    for address, instance in base.instances.items():
        key = address[-1].key
        is_first = key == 0 or (isinstance(key, SomeKey) and key.repetition == "count")
        if (key is not None and not is_first) or (instance.is_module and not head.tofu):
            continue
        node = head.nodes.get(instance.scope.node.path)
        block = node.module.block(instance.block.name) if node and node.module else None
        if not block:
            continue
        keyword = block.repetition[0] if block.repetition else "enabled"
        if keyword != ("enabled" if is_first else "count"):
            continue
        whole = with_key(address, ANY)
        if not any(len(pattern) == len(whole) for pattern, _ in named.around(whole)):
            yield Statement(address, with_key(address, None if is_first else 0))


class Patterns:
    """Finds the patterns that match an address or one of the modules around it, without trying them all."""

    def __init__(self, entries: Iterable[tuple[Address, Statement]]) -> None:
        self._entries: dict[BlockPath, dict[Key, list[tuple[Address, Statement]]]] = {}
        for pattern, statement in entries:
            by_key = self._entries.setdefault(block_path(pattern), {})
            by_key.setdefault(pattern[-1].key, []).append((pattern, statement))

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

    cycles = []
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
    return all(one.key is ANY or other.key is ANY or one.key == other.key for one, other in pairs)
