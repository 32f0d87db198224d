"""Runs an analysis in a process of its own, under caps on time and memory."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import resource
import signal
import tempfile
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar, cast

import psutil

from bot.limits import LimitExceeded

# How long past its time a process lives if its worker was killed and cannot end it.
ORPHAN_GRACE_SECONDS = 2

Argument = TypeVar("Argument")
Result = TypeVar("Result")

# Forking a worker, with its threads and connections, is unsafe, and a new interpreter would spend longer on imports
# than on most analyses. So they are forked from a clean process that has only imported.
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(["bot.server.preload"])


class ProcessDied(Exception):
    """The process ended with neither a result nor an exception."""


def run_capped(function: Callable[[Argument], Result], argument: Argument, seconds: int, memory: int) -> Result:
    """Returns or raises what `function(argument)` does. Raises LimitExceeded past either cap."""
    reader, writer = _processes.Pipe(duplex=False)
    # A process that is ended cannot remove its temporary files.
    with reader, tempfile.TemporaryDirectory(prefix="foreshock-", ignore_cleanup_errors=True) as scratch:
        arguments = writer, function, argument, seconds, memory, scratch
        process = _processes.Process(target=_child, args=arguments, daemon=True)
        with writer:
            process.start()
        try:
            if not reader.poll(seconds):
                _end_descendants(cast(int, process.pid))
                raise LimitExceeded(f"The analysis took longer than {seconds} s (FORESHOCK_ANALYSIS_SECONDS)")
            result, error = reader.recv()
        except EOFError:
            process.join(ORPHAN_GRACE_SECONDS)
            code = process.exitcode or 0
            ending = signal.Signals(-code).name if code < 0 else f"status {code}"
            raise ProcessDied(f"the analysis ended with {ending}, perhaps for lack of memory") from None
        finally:
            # The whole group, so that no git process outlives it.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(cast(int, process.pid), signal.SIGKILL)
            process.kill()
            process.join()
    if isinstance(error, MemoryError):
        raise LimitExceeded(f"The analysis needed more than {memory // 2**20} MiB (FORESHOCK_ANALYSIS_MEMORY)")
    if error is not None:
        raise error
    return cast(Result, result)


def _end_descendants(pid: int) -> None:
    """A git fetch has a session of its own, where the signal to the group does not reach."""
    with contextlib.suppress(psutil.Error):
        analysis = psutil.Process(pid)
        analysis.suspend()
        for descendant in analysis.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                descendant.kill()


def _child(
    writer: Connection, function: Callable[[Any], Any], argument: Any, seconds: int, memory: int, scratch: str
) -> None:
    os.setsid()
    tempfile.tempdir = os.environ["TMPDIR"] = scratch
    signal.alarm(seconds + ORPHAN_GRACE_SECONDS)
    # A core file would hold the forge's token.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Unlike the address space, this leaves out the pack files that git maps and what malloc only reserves.
    # It cannot be set where a lower cap already holds, nor on macOS.
    with contextlib.suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    try:
        writer.send((function(argument), None))
        return
    except MemoryError:
        # The answer is sent once this block has let go of the frames that fill the memory.
        pass
    except Exception as error:
        error.add_note("In the analysis process:\n" + "".join(traceback.format_tb(error.__traceback__)))
        writer.send((None, error))
        return
    writer.send((None, MemoryError()))
