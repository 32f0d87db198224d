"""The program's start and end. On a small change they take longer than the review."""

import atexit
import gc
import os
import sys

# Looking for garbage among what imports make would take a fifth of a short run.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def run() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    statuses: list[int] = []
    # Handlers run in reverse, so this follows those of the libraries.
    atexit.register(_leave, statuses)
    from bot.cli import main

    try:
        main()
    except SystemExit as end:
        statuses += [end.code] if isinstance(end.code, int) else []
        raise


def _leave(statuses: list[int]) -> None:
    """Spares the interpreter from freeing its objects one by one."""
    for status in statuses:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(status)


if __name__ == "__main__":
    run()
