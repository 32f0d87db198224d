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
_FRAME_SLOTS = 1 << 17


def with_stack_room(work: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """CPython keeps frames in chunks of 16 kB, and maps and unmaps one each time that recursion crosses an edge.

    That takes a tenth of an evaluation. One large frame gets a chunk of twice its size, which the rest then fit in.
    """

    @wraps(work)
    def call(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        return work(*arguments, **options)

    call.__code__ = call.__code__.replace(co_stacksize=_FRAME_SLOTS)  # type: ignore[attr-defined]
    return call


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

    return with_stack_room(tuned)
