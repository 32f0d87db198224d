"""Taking some modules from elsewhere than their addresses say."""

from __future__ import annotations

from collections.abc import Callable

from bot.sources.address import Source
from bot.sources.modules.fetcher import Fetcher, Package
from bot.versions import Constraint


class Redirecting(Fetcher):
    """Asks `redirect` first. For all else it shares the answers and the connections of `fetcher`, which closes them."""

    def __init__(self, fetcher: Fetcher, redirect: Callable[[Source], Package | None]) -> None:
        vars(self).update(vars(fetcher))
        self._redirect = redirect

    def module(self, source: Source, constraint: Constraint | None = None, *, tofu: bool = False) -> Package:
        return self._redirect(source) or super().module(source, constraint, tofu=tofu)
