"""Caches that live and die with what they are about."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])


def cached_on_owner(function: _Function) -> _Function:
    """Keeps each result in the first argument, so that no analysis holds on to another's objects."""

    @wraps(function)
    def cached(owner: object, *arguments: Hashable) -> object:
        kept, key = vars(owner).setdefault("_cached", {}), (function, *arguments)
        if key not in kept:
            kept[key] = function(owner, *arguments)
        return kept[key]

    return cast(_Function, cached)
