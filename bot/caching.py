"""Caches that live and die with what they are about."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable
from functools import cache, wraps
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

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


@cache
def code_version(*files: Path) -> str:
    """For the key of what is stored, so that nobody has to remember to raise a number when the code changes."""
    return sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
