"""The base was applied, so the provider's release takes what the base's blocks set, whatever is known of it."""

from __future__ import annotations

from collections.abc import Iterator

from bot.caching import cached_on_owner
from bot.diff.change import Change
from bot.providers.certainty import Certainty
from bot.providers.checking import UNKNOWN_NAMES, Cause
from bot.terraform.config.declarations import Declaration, Resource
from bot.terraform.eval.checks.provider import ProviderFault

_Shape = frozenset[tuple[str, ...]]
# Ends the path of a block, which an argument of that name does not vouch for.
_BLOCK = "{}"


def is_written_as_others(change: Change, block: Resource) -> bool:
    """Whether blocks of its type set each name that it sets, and one of them does without those that it leaves out."""
    shape, others = frozenset(_names(block)), _shapes(change, block.name.kind)
    return shape <= frozenset().union(*others) and any(other <= shape for other in others)


def is_taken_elsewhere(change: Change, fault: ProviderFault) -> bool:
    """Whether a name that the release was only suspected not to know is in use."""
    refusal = fault.verdict.refusal
    if fault.verdict.certainty is Certainty.SURE or refusal.cause not in UNKNOWN_NAMES - {Cause.NO_ATTRIBUTE}:
        return False
    path = (*refusal.path, _BLOCK) if refusal.cause is Cause.NO_BLOCK else refusal.path
    return any(not path or path in shape for shape in _shapes(change, fault.type))


@cached_on_owner
def _shapes(change: Change, kind: str) -> set[_Shape]:
    blocks = {block for _, module in change.precedent.loaded for block in module.resources.values()}
    return {frozenset(_names(block)) for block in blocks if block.name.kind == kind}


def _names(block: Declaration, above: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for name in block.settings:
        yield (*above, name, _BLOCK) if name in block.blocks else (*above, name)
        for nested in block.blocks.get(name, ()):
            for body in nested.blocks.get("content", ()) if nested.block.type == "dynamic" else (nested,):
                yield from _names(body, (*above, name))
