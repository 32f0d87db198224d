"""A root's forecast as the report lists it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from bot.diff.forecast import Forecast
from bot.diff.outcome import Action, Outcome
from bot.diff.plan import Plan
from bot.forecasts import RootForecast
from bot.terraform.addresses import show


def filled(blank: RootForecast, forecast: Forecast, plan: Plan) -> RootForecast:
    def shown(outcomes: Iterable[Outcome]) -> tuple[str, ...]:
        return tuple(sorted({show(each.new.address if each.reasons else each.address) for each in outcomes}))

    return replace(
        blank,
        destroyed=shown(outcome for outcome in forecast.leaving if outcome.is_deleted and outcome.is_sure),
        undecided=shown(forecast.undecided),
        replaced=shown(outcome for outcome in plan.replacements if outcome.is_surely_replaced),
        maybe_replaced=shown(outcome for outcome in plan.replacements if not outcome.is_surely_replaced),
        created=shown(outcome for outcome in forecast.newcomers.values() if outcome.action is Action.CREATE),
        moved=tuple(sorted({(show(old), show(new)) for old, new in forecast.moved})),
        forgotten=shown(forecast.forgotten),
        imported=shown(outcome for outcome in forecast.newcomers.values() if outcome.action is Action.IMPORT),
    )


def united(forecasts: Sequence[RootForecast]) -> RootForecast:
    lists = ("destroyed", "undecided", "replaced", "maybe_replaced", "created", "moved", "forgotten", "imported")
    union: dict[str, Any] = {
        name: tuple(sorted({address for each in forecasts for address in getattr(each, name)})) for name in lists
    }
    union["maybe_replaced"] = tuple(sorted({*union["maybe_replaced"]} - {*union["replaced"]}))
    return RootForecast(forecasts[0].path, deployments=tuple(forecasts), **union)
