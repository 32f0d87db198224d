"""Replacements that come about because the items of a counted list change places."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

from msgspec import Struct, field

from bot.caching import cached_on_owner
from bot.diff.change import Change
from bot.diff.outcome import Outcome
from bot.hcl.values import Value, fingerprint
from bot.terraform.addresses import Address, with_key
from bot.terraform.eval.instances import Instance


class Shift(Struct, eq=False):
    """One counted block, which may be a module call, within one instance of its module."""

    counted: Instance
    # The new index of each item that is known to change places, by its old one.
    indexes: dict[int, int]
    # All that is replaced because of it, directly or not.
    outcomes: list[Outcome] = field(default_factory=list)


@cached_on_owner
def shifts_of(change: Change) -> list[Shift]:
    shifts: dict[Address, Shift] = {}
    # By an address with one index left out and by an argument, whether its values change places.
    verdicts: dict[tuple[Address, Address, str], bool] = {}
    for outcome in change.plan.replacements:
        origin = change.plan.origin(outcome)
        for counted, rest, name in _candidates(origin) if origin else ():
            block = with_key(counted, None)
            if (block, rest, name) not in verdicts:
                indexes = _moved_indexes(change, block, rest, name)
                verdicts[block, rest, name] = bool(indexes)
                if indexes:
                    shifts.setdefault(block, Shift(change.head.instances[counted], indexes))
            if verdicts[block, rest, name]:
                shifts[block].outcomes.append(outcome)
                break
    return list(shifts.values())


def _candidates(outcome: Outcome) -> Iterator[tuple[Address, Address, str]]:
    """Each counted block around the object, innermost first, with the rest of its address and a changed argument."""
    address = outcome.new.address
    for length in range(len(address), 0, -1) if outcome.old.address == address else ():
        if isinstance(address[length - 1].key, int):
            names = [str(reason.path[0]) for reason in outcome.reasons if reason.path] or [*outcome.updates]
            yield from ((address[:length], address[length:], name) for name in names)


def _moved_indexes(change: Change, block: Address, rest: Address, name: str) -> dict[int, int]:
    plan = change.plan
    before, after = (
        _unique(
            {
                index: view(instance.arguments.get(name))
                for index, instance in _by_index(view.root.instances, block, rest)
            }
        )
        for view in (plan.prior, plan.planned)
    )
    return {index: after[digest] for digest, index in before.items() if after.get(digest, index) != index}


def _by_index(instances: Mapping[Address, Instance], block: Address, rest: Address) -> Iterator[tuple[int, Instance]]:
    index = 0
    while (counted := with_key(block, index)) in instances:
        if instance := instances.get(counted + rest):
            yield index, instance
        index += 1


def _unique(values: Mapping[int, Value]) -> dict[bytes, int]:
    """The index of each value that occurs only once."""
    digests = {index: fingerprint(value) for index, value in values.items() if value is not None}
    counts = Counter(digests.values())
    return {digest: index for index, digest in digests.items() if counts[digest] == 1}
