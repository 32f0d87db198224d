"""A root's forecast as the report lists it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from bot.diff.forecast import Forecast
from bot.findings import RootForecast
from bot.terraform.addresses import Address, show


def filled(blank: RootForecast, forecast: Forecast) -> RootForecast:
    def shown(addresses: Iterable[Address]) -> tuple[str, ...]:
        return tuple(sorted(set(map(show, addresses))))

    return replace(
        blank,
        destroyed=shown(forecast.destroyed),
        undecided=shown(forecast.undecided),
        created=shown(forecast.created),
        moved=tuple(sorted({(show(old), show(new)) for old, new in forecast.moved})),
        forgotten=shown(forecast.forgotten),
        imported=shown(forecast.imported),
    )


def united(forecasts: Sequence[RootForecast]) -> RootForecast:
    lists = ("destroyed", "undecided", "created", "moved", "forgotten", "imported")
    union: dict[str, Any] = {
        name: tuple(sorted({address for each in forecasts for address in getattr(each, name)})) for name in lists
    }
    return RootForecast(forecasts[0].path, deployments=tuple(forecasts), **union)
