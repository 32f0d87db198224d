"""What the commands that read a repository share."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from bot.cli import CannotRun
from bot.limits import LimitExceeded
from bot.pipeline.analysis import Progress
from bot.policy import Policy, PolicyError, parse_policy
from bot.sources.access import Access
from bot.sources.cache import default_cache_dir
from bot.sources.git.comparison import Comparison, compare
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.tree import SourceError, Unavailable

_QUIET_SECONDS = 1.0

path_argument = click.argument("path", default=".", type=click.Path(exists=True, file_okay=False, path_type=Path))
base_option = click.option(
    "--base",
    metavar="REV|DIR",
    help="The target branch, or a directory to compare with.  [default: the default branch]",
)
head_option = click.option("--head", metavar="REV", help="The change.  [default: the working tree]")
offline_option = click.option("--offline", is_flag=True, help="Take remote modules from the cache alone.")


def _read_policy(_context: click.Context, _option: click.Parameter, path: Path | None) -> Policy | None:
    try:
        return parse_policy(path.read_bytes()) if path else None
    except PolicyError as error:
        raise CannotRun(f"{path}:{error.line}: {error.reason}") from error


policy_option = click.option(
    "--policy",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    callback=_read_policy,
    help="A policy file to use in place of the repository's.",
)


@contextmanager
def explained_errors() -> Iterator[None]:
    try:
        yield
    except (SourceError, PolicyError, LimitExceeded, Unavailable, OSError) as error:
        raise CannotRun(str(error)) from error


@contextmanager
def opened(path: Path, base: str | None, head: str | None, offline: bool) -> Iterator[tuple[Comparison, Fetcher]]:
    with explained_errors():
        cache = default_cache_dir()
        with (
            compare(path, base, head, cache) as comparison,
            Fetcher(cache, offline=offline, access=job_access(), own=comparison.repository) as fetcher,
        ):
            yield comparison, fetcher


def job_access() -> Access:
    """A CI job's log can have readers who may not read a private module."""
    if not os.environ.get("CI"):
        return Access.OPEN
    # Imported late, for a quick start.
    from bot.forges.job import current_job

    return replace(Access.OPEN, is_public=current_job(os.environ).is_public)


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Appears on a terminal, once the work has taken a second."""
    start = time.monotonic()
    bars: list[Any] = []
    with ExitStack() as stack:

        def report(done: int, total: int) -> None:
            if not bars and sys.stderr.isatty() and time.monotonic() - start > _QUIET_SECONDS:
                bars.append(
                    stack.enter_context(click.progressbar(length=total, label=label, show_pos=True, file=sys.stderr))
                )
            for bar in bars:
                bar.update(done - bar.pos)

        yield report
