"""The settings of the Python interpreter that an analysis needs."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# Each reference from one local to the next takes several frames.
_STACK_DEPTH = 8000
# Nearly all that is allocated stays in use, and at the default the collector would take most of the time.
OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


@contextmanager
def tuned_interpreter() -> Iterator[None]:
    depth, thresholds = sys.getrecursionlimit(), gc.get_threshold()
    sys.setrecursionlimit(max(depth, _STACK_DEPTH))
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        sys.setrecursionlimit(depth)
        gc.set_threshold(*thresholds)
