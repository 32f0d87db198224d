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
_BLOCKS_IN_A_MEGABYTE = 8000


def tuned_interpreter(analysis: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Nearly all that is allocated stays in use for a while, so garbage is left until `HEAP` is asked to collect it."""

    @wraps(analysis)
    def tuned(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        depth, was_collecting = sys.getrecursionlimit(), gc.isenabled()
        sys.setrecursionlimit(max(depth, _STACK_DEPTH))
        gc.disable()
        try:
            return analysis(*arguments, **options)
        finally:
            sys.setrecursionlimit(depth)
            if was_collecting:
                # This ages every object, or the collector would go through them all at once.
                gc.freeze()
                gc.unfreeze()
                gc.enable()

    return tuned


class _Heap:
    def __init__(self) -> None:
        self._blocks = 0

    def has_grown_by(self, megabytes: int) -> bool:
        """Since it was last collected."""
        return sys.getallocatedblocks() - self._blocks > megabytes * _BLOCKS_IN_A_MEGABYTE

    def collect(self) -> None:
        gc.collect()
        self._blocks = sys.getallocatedblocks()


HEAP = _Heap()
