"""Regular expressions that are compiled on first use. A review needs few of them, and all would slow its start."""

from __future__ import annotations

import re
from typing import Any, AnyStr, cast


class _Deferred:
    def __init__(self, pattern: Any, flags: int) -> None:
        self._written = pattern, flags

    def __getattr__(self, name: str) -> object:
        # Once it is set, Python finds the attribute without coming here.
        setattr(self, name, found := getattr(re.compile(*self._written), name))
        return found


def deferred(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """It has the attributes and methods of a compiled pattern, but the functions of `re` do not take it."""
    return cast(re.Pattern[AnyStr], _Deferred(pattern, flags))
