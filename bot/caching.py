"""Caches that live and die with what they are about."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable, Hashable
from functools import cache, wraps
from hashlib import sha256
from pathlib import Path
from typing import Any, Generic, TypeVar, cast
from weakref import WeakValueDictionary

_Value = TypeVar("_Value")
_Function = TypeVar("_Function", bound=Callable[..., Any])


def cached_on_owner(function: _Function) -> _Function:
    """Keeps each result in the first argument, so that no analysis holds on to another's objects."""
    name = sys.intern(f"_cached {function.__module__}.{function.__qualname__}")

    @wraps(function)
    def cached(owner: object, *arguments: Hashable) -> object:
        try:
            return getattr(owner, name)[arguments]
        except (AttributeError, KeyError):
            pass
        result = function(owner, *arguments)
        vars(owner).setdefault(name, {})[arguments] = result
        return result

    return cast(_Function, cached)


class Interned(Generic[_Value]):
    """One object for each key, for as long as anything holds it. The latest few are held here."""

    def __init__(self, kept: int) -> None:
        self._alive: WeakValueDictionary[Hashable, _Value] = WeakValueDictionary()
        self._latest: deque[_Value] = deque(maxlen=kept)

    def get(self, key: Hashable, make: Callable[[], _Value]) -> _Value:
        """The key must not lead to the object, or that would never be freed."""
        if (value := self._alive.get(key)) is None:
            value = self._alive[key] = make()
        self._latest.append(value)
        return value


@cache
def code_version(*files: Path) -> str:
    """For the key of what is stored, so that nobody has to remember to raise a number when the code changes."""
    return sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
