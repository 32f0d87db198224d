"""The objects that the plan lists as lost or forgotten."""

from __future__ import annotations

from msgspec import Struct
from msgspec.structs import replace

from bot.analyzers.faults.refused import follows_from_refusal
from bot.analyzers.losses.stakes import is_left_behind
from bot.caching import cached_on_owner
from bot.diff.change import Change
from bot.diff.outcome import Outcome


class Losses(Struct, frozen=True):
    # Destroyed or forgotten, or maybe so.
    leaving: list[Outcome]
    replaced: list[Outcome]
    # Under `destroy = false` the old object is forgotten, and a new one is created.
    superseded: list[Outcome]


@cached_on_owner
def losses(change: Change) -> Losses:
    leaving = [
        replace(each, is_forgotten=True) if each.is_deleted and is_left_behind(change, each) else each
        for each in change.forecast.leaving
        if not follows_from_refusal(change, each)
    ]
    renewed = [each for each in change.plan.replacements if not follows_from_refusal(change, each)]
    superseded = dict.fromkeys(each for each in renewed if each.is_surely_replaced and is_left_behind(change, each))
    return Losses(leaving, [each for each in renewed if each not in superseded], [*superseded])
