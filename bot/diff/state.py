"""The state that the base stands in for, and what moves do to it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from bot.diff.statements import ANY, Statement
from bot.terraform.addresses import Address, BlockPath, SomeKey, block_path, is_concrete, repetition_of, with_key
from bot.terraform.eval.instances import Instance


class Tracked(Struct, eq=False):
    """An instance of the base, at the address that the moves so far have given it."""

    instance: Instance
    address: Address
    via: tuple[Statement, ...] = ()
    # A move covers a part of it, and which part cannot be computed.
    doubtful: bool = False
    # A move that Terraform skips, as its target is taken.
    blocked: Statement | None = None


def apply_moves(instances: Iterable[Instance], ordered: Sequence[Statement]) -> list[Tracked]:
    everything = [Tracked(instance, instance.address) for instance in instances]
    if ordered:
        state = _State(everything, ordered)
        for statement in ordered:
            state.apply(statement)
    return everything


class _State:
    def __init__(self, everything: Iterable[Tracked], statements: Iterable[Statement]) -> None:
        # For each block that a statement names, the positions at which statements accept any key.
        self._shapes: dict[BlockPath, set[tuple[bool, ...]]] = {}
        for statement in statements:
            shape = tuple(step.key is ANY for step in statement.source)
            self._shapes.setdefault(block_path(statement.source), set()).add(shape)
        self._by_pattern: dict[Address, dict[Tracked, None]] = {}
        self._inexact: dict[BlockPath, dict[Tracked, None]] = {}
        self._unloaded: dict[BlockPath, dict[Tracked, None]] = {}
        # The resource instances at an address, in a resource, and directly in a module, by what they need to exist.
        self._occupied: defaultdict[Address, Counter[frozenset[object]]] = defaultdict(Counter)
        for tracked in everything:
            self._register(tracked, 1)

    def apply(self, statement: Statement) -> None:
        def may_move(tracked: Tracked) -> bool:
            return bool(tracked.via) or not statement.is_applied

        matching = filter(may_move, self._by_pattern.get(statement.source, ()))
        moves = [(tracked, statement.apply(tracked.address)) for tracked in matching]
        refused = {tracked for tracked, target in moves if self._is_taken(target, statement, tracked.instance)}
        for tracked, target in moves:
            if tracked in refused:
                tracked.blocked = statement
                tracked.doubtful |= not tracked.instance.is_certain
            else:
                self._register(tracked, -1)
                # An implied move takes the first of an unknown number of instances, and the rest go.
                was_many = isinstance(tracked.address[len(statement.source) - 1].key, SomeKey)
                tracked.doubtful |= was_many and not statement.is_whole and target[-1].key is None
                tracked.address, tracked.via = target, (*tracked.via, statement)
                self._register(tracked, 1)
        for tracked in filter(may_move, self._partly_matching(statement)):
            tracked.doubtful = True

    def _is_taken(self, target: Address, statement: Statement, moving: Instance) -> bool:
        """Whether an object is in the way wherever the one that moves exists."""
        if statement.source == statement.target or moving.is_module:
            return False
        place = target[:-1] if statement.moves_module else with_key(target, ANY) if statement.is_whole else target
        return any(count and needs <= _needs(moving) for needs, count in self._occupied[place].items())

    def _partly_matching(self, statement: Statement) -> Iterator[Tracked]:
        path = block_path(statement.source)
        inside_unloaded = (
            tracked for length in range(1, len(path)) for tracked in self._unloaded.get(path[:length], ())
        )
        for tracked in (*self._inexact.get(path, ()), *inside_unloaded):
            keys = [(wanted.key, step.key) for wanted, step in zip(statement.source, tracked.address, strict=False)]
            if statement not in tracked.via and all(
                wanted is ANY or wanted == key or (isinstance(key, SomeKey) and key.repetition == repetition_of(wanted))
                for wanted, key in keys
            ):
                yield tracked

    def _register(self, tracked: Tracked, change: int) -> None:
        address, instance = tracked.address, tracked.instance
        path = block_path(address)
        groups = [self._unloaded.setdefault(path, {})] if instance.is_module and not instance.called.module else []
        for length in range(1, len(path) + 1):
            if shapes := self._shapes.get(path[:length]):
                for shape in shapes:
                    pattern = tuple(
                        step.keyed(ANY) if wild else step for step, wild in zip(address, shape, strict=False)
                    )
                    groups.append(self._by_pattern.setdefault(pattern, {}))
                if not is_concrete(address[:length]):
                    groups.append(self._inexact.setdefault(path[:length], {}))
        for group in groups:
            if change > 0:
                group[tracked] = None
            else:
                del group[tracked]
        if not instance.is_module:
            needs = _needs(instance)
            for place in (address, with_key(address, ANY), address[:-1]):
                self._occupied[place][needs] += change


def _needs(instance: Instance) -> frozenset[object]:
    """The conditions that must hold, and the collections that must not be empty, for it to exist."""
    return instance.guard | {step.key for step in instance.address if isinstance(step.key, SomeKey)}
