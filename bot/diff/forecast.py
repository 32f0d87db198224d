"""What becomes of each instance of the base."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property

from msgspec.structs import replace

from bot.diff.outcome import Action, Doubt, Outcome
from bot.diff.state import Tracked, apply_moves
from bot.diff.statements import Statement, implied_statements, in_order, written_statements
from bot.terraform.addresses import Address, BlockPath, block_path, enclosing
from bot.terraform.eval.existence import entails
from bot.terraform.eval.imports import import_targets
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.root import Root


class Forecast:
    """The outcome of every instance of the base, once the head's moved, removed and import blocks are applied."""

    def __init__(
        self, base: Root, head: Root, supposed: Sequence[Statement] = (), only: Iterable[BlockPath] | None = None
    ) -> None:
        """With `only`, every other block is known to have the same instances at both commits, and is left out."""
        self.base, self.head = base, head
        self.written = written_statements(head, base)
        sources = (block_path(statement.source) for statement in self.written if not statement.is_applied)
        self.only = None if only is None else _with_calls((*only, *sources))
        before = list(self._instances(base))
        self.statements, self.cycles = in_order(
            [*self.written, *implied_statements(before, head, self.written), *supposed]
        )
        # By the block that removed blocks name, the place of the one that counts, and whether it forgets.
        self._removed: dict[BlockPath, tuple[int, bool]] = {}
        written = ((node.path + each.source, each) for node, module in head.loaded for each in module.removed)
        for place, (path, removed) in enumerate(written):
            if head.tofu or path not in self._removed:
                self._removed[path] = place, head.tofu if removed.destroy is None else not removed.destroy
        self.outcomes = [self._outcome(tracked) for tracked in apply_moves(before, self.statements)]

    def widened(self) -> Forecast:
        """It also takes in all that a move may carry, and all that may be in its way."""
        if self.only is None or not any(outcome.tracked.via for outcome in self.outcomes):
            return self
        ends = {block_path(end): None for statement in self.written for end in (statement.source, statement.target)}
        around = (path for end in ends for root in (self.base, self.head) for path in blocks_within(root, end))
        return Forecast(self.base, self.head, only=(*self.only, *around))

    def supposing(self, renames: Mapping[Instance, Instance]) -> Forecast:
        """The forecast if moved blocks led from each of these departures to its arrival."""
        other = copy(self)
        for derived in ("departures", "arrivals", "newcomers", "imported", "leaving", "survivors", "_addresses"):
            vars(other).pop(derived, None)
        other.outcomes = [
            Outcome(replace(outcome.tracked, address=new.address), new)
            if (new := renames.get(outcome.old))
            else outcome
            for outcome in self.outcomes
        ]
        return other

    @cached_property
    def departures(self) -> list[Outcome]:
        """The instances of resources and of module calls that go."""
        return [outcome for outcome in self.outcomes if outcome.is_deleted]

    @cached_property
    def arrivals(self) -> list[Instance]:
        """The instances of resources and of module calls that are new."""
        continued = {outcome.successor for outcome in self.outcomes}
        # What appears where the base could not be read may have been there all along.
        unseen = {
            outcome.address
            for outcome in self.outcomes
            if outcome.old.is_module and not outcome.old.called.is_comparable
        }
        if not self.base.top.is_comparable:
            return []
        return [
            instance
            for instance in self._instances(self.head)
            if instance not in continued and unseen.isdisjoint(enclosing(instance.address))
        ]

    @cached_property
    def newcomers(self) -> dict[Instance, Outcome]:
        """The outcome of each resource instance among the arrivals."""
        targets = {target.address for target in import_targets(self.head)} if self.arrivals else set()
        return {
            new: Outcome(
                Tracked(new, new.address), new, arrival=Action.IMPORT if new.address in targets else Action.CREATE
            )
            for new in self.arrivals
            if not new.is_module
        }

    @property
    def spreading(self) -> list[Outcome]:
        """The objects that stay wherever they exist, and may come to exist in more cases."""
        staying = (outcome for outcome in self.outcomes if outcome.stays and not outcome.old.is_module)
        return [outcome for outcome in staying if not entails(outcome.new.guard, outcome.old.guard)]

    @cached_property
    def imported(self) -> set[Address]:
        return {outcome.address for outcome in self.newcomers.values() if outcome.action is Action.IMPORT}

    @cached_property
    def leaving(self) -> list[Outcome]:
        """The objects that are destroyed or forgotten, or may be."""
        return [outcome for outcome in self.outcomes if outcome.is_object and not outcome.stays]

    @property
    def undecided(self) -> list[Outcome]:
        return [outcome for outcome in self.leaving if not (outcome.is_sure or outcome.is_forgotten)]

    @property
    def forgotten(self) -> list[Outcome]:
        return [outcome for outcome in self.leaving if outcome.is_forgotten]

    @property
    def moved(self) -> list[tuple[Address, Address]]:
        return [(outcome.old.address, outcome.address) for outcome in self.outcomes if outcome.is_moved]

    @cached_property
    def survivors(self) -> dict[Instance, Outcome]:
        """For each resource instance among the outcomes that the head has too, how it gets there."""
        # One that surely stays comes before another that may turn out to have its key.
        kept = sorted((each for each in self.outcomes if not each.old.is_module), key=lambda each: each.stays)
        return {outcome.successor: outcome for outcome in kept if outcome.successor}

    @property
    def keeps_nothing(self) -> bool:
        return self.only is None and not self.survivors

    def origin_of(self, instance: Instance) -> Outcome | None:
        """How a resource instance of the head gets there, unless it is new."""
        if instance in self.survivors or not self._leaves_out(instance.address):
            return self.survivors.get(instance)
        old = self.base.instances.get(instance.address)
        return Outcome(Tracked(old, old.address), instance) if old else None

    def is_in_state(self, address: Address) -> bool:
        """Whether the state has the address once the moves are applied."""
        return address in (self.base.instances if self._leaves_out(address) else self._addresses)

    @cached_property
    def _addresses(self) -> set[Address]:
        return {outcome.address for outcome in self.outcomes}

    def _leaves_out(self, address: Address) -> bool:
        return self.only is not None and block_path(address) not in self.only

    def _instances(self, root: Root) -> Iterable[Instance]:
        if self.only is None:
            return root.instances.within()
        return (instance for path in self.only for instance in root.instances.of_block(path))

    def is_removed(self, path: BlockPath) -> bool:
        return any(path[:length] in self._removed for length in range(1, len(path) + 1))

    def _is_forgotten(self, path: BlockPath) -> bool:
        """OpenTofu follows the last block that covers it. Terraform forgets if the first for any address does."""
        covering = sorted(filter(None, (self._removed.get(path[:length]) for length in range(1, len(path) + 1))))
        return any(forgets for _, forgets in (covering[-1:] if self.head.tofu else covering))

    def _outcome(self, tracked: Tracked) -> Outcome:
        successor = self.head.instances.get(tracked.address)
        if successor:
            is_misplaced = tracked.doubtful and not successor.is_module
            sure = not is_misplaced and entails(tracked.instance.guard, successor.guard)
            return Outcome(tracked, successor, None if sure else Doubt.KEYS)
        outcome = self._follow(tracked)
        if outcome.is_deleted:
            if self._removed and self._is_forgotten(block_path(tracked.address)):
                outcome.is_forgotten = True
            elif tracked.doubtful:
                outcome.doubt = Doubt.KEYS
        return outcome

    def _follow(self, tracked: Tracked) -> Outcome:
        reached, scope = self.head.scope.follow(tracked.address)
        if len(reached) < len(tracked.address):
            # A caller's unread file may have gained a moved block.
            is_seen = all(node.is_comparable for node in scope.node.lineage())
            return Outcome(tracked, None, None if is_seen else Doubt.UNREAD, len(reached))
        return Outcome(tracked, self.head.instances[reached], Doubt.KEYS)


def blocks_within(root: Root, path: BlockPath) -> Iterator[BlockPath]:
    """The block, and for a call, the resources and calls in its module at any depth."""
    yield path
    for node in root.nodes[path].walk() if path in root.nodes else ():
        for block in (*node.module.managed, *node.module.calls.values()) if node.module else ():
            yield (*node.path, block.name)


def _with_calls(paths: Iterable[BlockPath]) -> dict[BlockPath, None]:
    """The blocks, each after the calls around it."""
    return dict.fromkeys(path[:length] for path in paths for length in range(1, len(path) + 1))
