"""Several blocks that fold into one whose keys cannot be computed, so that one arrival stands for them all."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct

from bot.diff.pairing.evidence import INCIDENTAL, Evidence
from bot.diff.pairing.profile import Path, Profile, overlap_of
from bot.hcl.evaluation.substitution import terms_in
from bot.hcl.values import Unknown, Value, fingerprint
from bot.terraform.addresses import Address, SomeKey, block_path, is_concrete, may_coincide
from bot.terraform.eval.expansion import key_value

# More pairs than this are not tried.
MOST_TRIALS = 20_000


class Fold(Struct, frozen=True):
    old: Profile
    new: Profile
    evidence: Evidence
    # The new address with the key that gives the old arguments, where they tell it.
    address: Address
    # How many of the arrival's arguments and words agree whatever its key is.
    support: int


def folds(departures: Sequence[Profile], arrivals: Sequence[Profile]) -> Iterator[Fold]:
    """One departure needs more in common with the arrival than each of several does."""
    fitting: dict[Profile, list[Fold]] = {}
    for old in departures if len(departures) * len(arrivals) <= MOST_TRIALS else ():
        found = sorted(filter(None, (_fit(old, new) for new in arrivals)), key=lambda fold: -fold.support)
        if found and (len(found) == 1 or found[0].support > found[1].support):
            fitting.setdefault(found[0].new, []).append(found[0])
    for group in fitting.values():
        keyed = [fold.address for fold in group if is_concrete(fold.address)]
        if len(set(keyed)) == len(keyed):
            yield from (fold for fold in group if len(group) > 1 or fold.support > 1)


def _fit(old: Profile, new: Profile) -> Fold | None:
    depth = next((index for index, step in enumerate(new.address) if _is_new_key(old.address, index, step.key)), None)
    if depth is None or old.kind != new.kind or block_path(old.address) == block_path(new.address):
        return None
    # Instances that may simply keep their keys move as a block.
    if may_coincide(old.address[-1].key, new.address[-1].key):
        return None
    if old.instance.is_module and old.instance.called.origin != new.instance.called.origin:
        return None
    if any(new.location.get(name, value) != value for name, value in old.location.items()):
        return None
    current = key_value(new.address[depth].key)
    paths = [path for path in old.leaves if path in new.leaves and path[0] not in INCIDENTAL]
    varying = [path for path in paths if any(term == current for term in terms_in(new.leaves[path].value))]
    fixed = [path for path in paths if path not in varying]
    if not varying or overlap_of(old.arguments.keys() - INCIDENTAL, new.arguments.keys() - INCIDENTAL) <= 0.5:
        return None
    if any(old.leaves[path].digest != new.leaves[path].digest for path in fixed):
        return None
    patterns = [path for path in varying if _parts(new.leaves[path].value).count(current) == 1]
    keys = {_solved(old, new, path, current) for path in patterns}
    if None in keys or len(keys) > 1:
        return None
    # A description may have the key in other words, so only what names the object tells it.
    is_named = any(path in patterns for path in new.naming[:1]) or any(path[0] in new.identity for path in patterns)
    key, step = keys.pop() if is_named else None, new.address[depth]
    is_keyed = key and isinstance(step.key, SomeKey) and step.key.repetition == "for_each"
    address = (*new.address[:depth], step.keyed(key), *new.address[depth + 1 :]) if is_keyed else new.address
    support = len(fixed) + sum(len(_parts(new.leaves[path].value)) - 1 for path in patterns)
    return Fold(old, new, Evidence(1.0, False, None, 0.0, doubt=True, folded=True), address, support)


def _is_new_key(old: Address, index: int, key: object) -> bool:
    return isinstance(key, SomeKey) and (index >= len(old) or old[index].key != key)


def _parts(value: Value) -> tuple[Value, ...]:
    return value.args if isinstance(value, Unknown) and value.op == "template" else (value,)


def _solved(old: Profile, new: Profile, path: Path, current: Value) -> str | None:
    """The key for which the new template gives the old value."""
    pattern = _parts(new.leaves[path].value)
    position = pattern.index(current)
    start, end = (_letters(parts, fingerprint) for parts in (pattern[:position], pattern[position + 1 :]))
    value = old.leaves[path].value
    whole = _letters(_parts(value), old.digest) if isinstance(value, str | Unknown) else []
    middle = whole[len(start) : len(whole) - len(end)]
    is_match = middle and [*start, *middle, *end] == whole and all(isinstance(letter, str) for letter in middle)
    return "".join(map(str, middle)) if is_match else None


def _letters(parts: Sequence[Value], digest: Callable[[Value], bytes]) -> list[str | bytes]:
    return [letter for part in parts for letter in (part if isinstance(part, str) else [digest(part)])]
