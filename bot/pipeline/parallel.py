"""Spreading a long list of roots or deployments over the cores."""

from __future__ import annotations

import gc
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

# Each reads the shared modules for itself, so more gain little and cost memory.
PROCESSES = min(os.cpu_count() or 1, 4)
# Starting workers, and each reading the shared modules for itself, costs about this much.
_WORTH_SHARING_SECONDS = 0.25
# Slow roots are often neighbours, and must not all fall to one worker.
_CHUNKS_PER_WORKER = 32

# Set in each worker, which inherits the items and the loaded commits, and so is sent none. It starts no others.
_inherited: Callable[[int], Any] | None = None


def spread(
    work: Callable[[_Item], _Result], items: Sequence[_Item], processes: int, seconds: float = 0
) -> Iterator[_Result]:
    """Yields the results in order. It works alone until what is left looks long enough to share.

    `seconds` is a guess at the whole, which serves until an item has been timed.
    """
    start = time.monotonic()
    for done, item in enumerate(items):
        left = len(items) - done
        is_long = ((time.monotonic() - start) / done * left if done else seconds) > _WORTH_SHARING_SECONDS
        # A fork copies locks, but not the threads that hold them.
        if processes > 1 and not _inherited and left > 1 and is_long and threading.active_count() == 1:
            yield from _in_workers(work, items[done:], min(processes, left))
            return
        yield work(item)


def _in_workers(work: Callable[[_Item], _Result], items: Sequence[_Item], processes: int) -> Iterator[_Result]:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    def work_on(position: int) -> _Result:
        return work(items[position])

    gc.freeze()
    with ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _inherit, (work_on,)) as pool:
        yield from pool.map(_call, range(len(items)), chunksize=max(1, len(items) // (processes * _CHUNKS_PER_WORKER)))
    gc.unfreeze()


def _inherit(work: Callable[[int], Any]) -> None:
    global _inherited
    _inherited = work


def _call(position: int) -> Any:
    assert _inherited
    return _inherited(position)
