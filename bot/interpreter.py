"""The settings of the Python interpreter that an analysis needs."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# Each reference from one local to the next takes several frames.
_STACK_DEPTH = 8000
# Nearly all that is allocated stays in use, and at the default the collector would take most of the time.
OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


def tuned_interpreter(analysis: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    @wraps(analysis)
    def tuned(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        depth, thresholds = sys.getrecursionlimit(), gc.get_threshold()
        sys.setrecursionlimit(max(depth, _STACK_DEPTH))
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        try:
            return analysis(*arguments, **options)
        finally:
            sys.setrecursionlimit(depth)
            gc.set_threshold(*thresholds)

    return tuned
