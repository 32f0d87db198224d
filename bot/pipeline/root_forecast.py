"""A root's forecast as the report lists it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from bot.analyzers.changes.lines import Lines
from bot.analyzers.changes.upgrades import upgrades
from bot.analyzers.losses.listed import losses
from bot.diff.change import Change
from bot.diff.outcome import Action, Outcome
from bot.forecasts import ADDRESS_LISTS, InstanceChange, RootForecast
from bot.terraform.addresses import show

_RANKS = {action: rank for rank, action in enumerate(Action)}


def filled(blank: RootForecast, change: Change) -> RootForecast:
    def shown(outcomes: Iterable[Outcome]) -> tuple[str, ...]:
        return tuple(sorted({show(each.new.address if each.reasons else each.address) for each in outcomes}))

    forecast, lost = change.forecast, losses(change)
    created = (outcome for outcome in forecast.newcomers.values() if outcome.action is Action.CREATE)
    return replace(
        blank,
        destroyed=shown(outcome for outcome in lost.leaving if outcome.is_deleted and outcome.is_sure),
        undecided=shown(outcome for outcome in lost.leaving if not (outcome.is_sure or outcome.is_forgotten)),
        replaced=shown(outcome for outcome in lost.replaced if outcome.is_surely_replaced),
        maybe_replaced=shown(outcome for outcome in lost.replaced if not outcome.is_surely_replaced),
        created=shown((*created, *forecast.spreading, *lost.superseded)),
        moved=tuple(sorted({(show(old), show(new)) for old, new in forecast.moved})),
        forgotten=shown((*(outcome for outcome in lost.leaving if outcome.is_forgotten), *lost.superseded)),
        imported=shown(outcome for outcome in forecast.newcomers.values() if outcome.action is Action.IMPORT),
    )


def explained(forecast: RootForecast, change: Change) -> RootForecast:
    """Adds the updates, and the cause of every line. This has a budget of its own, so that no rule goes short."""
    budgets = {root.environment.budget: root.environment.budget.remaining for root in (change.base, change.head)}
    try:
        for budget in budgets:
            budget.remaining = budget.steps
        changes = change.head.environment.budget.run(in_order, Lines(change))
        found = change.head.environment.budget.run(upgrades, change)
    finally:
        for budget, remaining in budgets.items():
            budget.remaining = remaining
    updates = [each for each in changes if each.action is Action.UPDATE]
    return replace(
        forecast,
        updated=tuple(each.address for each in updates if each.sure),
        maybe_updated=tuple(each.address for each in updates if not each.sure),
        changes=changes,
        upgrades=found,
    )


def united(forecasts: Sequence[RootForecast]) -> RootForecast:
    forecasts = [*map(_without_unlisted, forecasts)]
    union: dict[str, Any] = {
        name: tuple(sorted({address for each in forecasts for address in getattr(each, name)}))
        for name in (*ADDRESS_LISTS, "moved")
    }
    for sure, unsure in (("replaced", "maybe_replaced"), ("updated", "maybe_updated")):
        union[unsure] = tuple(sorted({*union[unsure]} - {*union[sure]}))
    changes = in_order(change for each in forecasts for change in each.changes)
    found = tuple(dict.fromkeys(upgrade for each in forecasts for upgrade in each.upgrades))
    return RootForecast(forecasts[0].path, changes=changes, upgrades=found, deployments=tuple(forecasts), **union)


def _without_unlisted(forecast: RootForecast) -> RootForecast:
    """What one workspace surely destroys is taken from the undecided of the others."""
    listed = {*forecast.destroyed, *forecast.undecided}
    kept = (each for each in forecast.changes if each.action is not Action.DELETE or each.address in listed)
    return replace(forecast, changes=tuple(kept))


def in_order(changes: Iterable[InstanceChange]) -> tuple[InstanceChange, ...]:
    """The gravest first, and of those with one address and action only the surest."""
    found: dict[tuple[str, Action], InstanceChange] = {}
    for change in sorted(changes, key=lambda each: (_RANKS[each.action], not each.sure, each.address)):
        found.setdefault((change.address, change.action), change)
    return tuple(found.values())
