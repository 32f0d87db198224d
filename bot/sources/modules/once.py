"""Asking each question once, however many threads want the answer."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from copy import copy
from typing import Any, TypeVar, cast

from bot.sources.trees.tree import HostDown

T = TypeVar("T")


class Once:
    """Remembers failures too, so that both sides of a change see the same."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, threading.Lock] = {}
        self._outcomes: dict[Hashable, tuple[Any, Exception | None]] = {}

    def __call__(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._outcomes:
                try:
                    self._outcomes[key] = compute(), None
                except Exception as error:
                    # A traceback holds every frame of whoever asked, and with them a whole root.
                    self._outcomes[key] = None, copy(error)
                    raise
        value, failure = self._outcomes[key]
        if failure:
            raise copy(failure)
        return cast(T, value)


class Outages:
    """Once a host is found to be down, nothing more waits for it."""

    def __init__(self) -> None:
        self._down: dict[str, str] = {}

    def attempt(self, host: str, request: Callable[[], T]) -> T:
        if host in self._down:
            raise HostDown(self._down[host])
        try:
            return request()
        except HostDown as error:
            self._down[host] = str(error)
            raise
