"""An azurerm resource that becomes an `azapi_resource`, the one type with which azapi manages every kind of object."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from bot.diff.outcome import Outcome
from bot.diff.pairing.profile import words_of
from bot.hcl.values import fingerprint
from bot.terraform.addresses import Provider, may_coincide
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.root import Root
from bot.versions import Version

_GENERIC_TYPE = "azapi_resource"
_FIRST_RELEASE_THAT_MOVES = Version.parse("2.1.0")


def is_conversion(old_kind: str, new_kind: str) -> bool:
    return new_kind == _GENERIC_TYPE and old_kind.startswith("azurerm_")


def takes_moves(root: Root, provider: Provider) -> bool:
    locked, ceiling = root.lock.entries.get(provider), root.allowed(provider).ceiling
    newest = locked.version if locked else ceiling.version if ceiling else None
    return newest is None or newest > _FIRST_RELEASE_THAT_MOVES


def conversions(departures: Sequence[Outcome], arrivals: Sequence[Instance]) -> Iterator[tuple[Outcome, Instance]]:
    """The pairs that fit, where neither side fits another."""
    generic = [instance for instance in arrivals if instance.block.name.kind == _GENERIC_TYPE]
    fitting = [(old, new) for new in generic for old in departures if _fits(old, new)]
    sides = [side for pair in fitting for side in pair]
    return (pair for pair in fitting if sides.count(pair[0]) == sides.count(pair[1]) == 1)


def _fits(old: Outcome, new: Instance) -> bool:
    """The arguments are of another form, which leaves the kind of object, its key, and its name or its parent."""
    before, after = old.address[-1], new.address[-1]
    if not is_conversion(before.kind, after.kind) or old.address[:-1] != new.address[:-1]:
        return False
    if before.key != after.key and not may_coincide(before.key, after.key):
        return False
    was, now = old.old.arguments, new.arguments
    written = now.get("type")
    kind = written.partition("@")[0].rpartition("/")[2] if isinstance(written, str) else after.name
    names = was.get("name"), now.get("name")
    if all(isinstance(name, str) for name in names):
        is_same = names[0] == names[1]
    else:
        values = {fingerprint(value) for value in was.values()}
        is_same = any(name in now and fingerprint(now[name]) in values for name in ("name", "parent_id"))
    return is_same and _stems(kind) <= _stems(before.kind)


def _stems(text: str) -> set[str]:
    return {re.sub("(ies|es|s|y|e)$", "", word) for word in words_of(re.sub("(?=[A-Z])", " ", text))}
