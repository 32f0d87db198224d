"""What would have been said of each change in a repository's history."""

from __future__ import annotations

import multiprocessing
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

from msgspec import Struct

from bot.findings import Report
from bot.limits import LimitExceeded
from bot.pipeline import analyse
from bot.pipeline.parallel import PROCESSES
from bot.policy import Policy, PolicyError
from bot.sources.access import Access
from bot.sources.git.comparison import compare_commits
from bot.sources.git.repository import Commit, Repository
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.tree import SourceError, Unavailable

# Neighbouring commits share nearly all their files, and a process keeps what it has parsed. Little of that serves
# older ones, so a process ends after so many, which is the one bound on all its caches.
_COMMITS_IN_A_ROW = 10


class Replayed(Struct, frozen=True):
    commit: Commit
    report: Report | None
    # Why there is no report.
    error: str = ""


def replay_commits(
    path: Path, commits: Sequence[Commit], cache_dir: Path, offline: bool, access: Access, policy: Policy | None = None
) -> Iterator[Replayed]:
    """Compares each commit with its first parent, in the order given."""
    work = partial(_in_a_row, path, cache_dir, offline, access, policy)
    rows = [commits[start : start + _COMMITS_IN_A_ROW] for start in range(0, len(commits), _COMMITS_IN_A_ROW)]
    if len(rows) <= 2:
        yield from work(commits)
        return
    with ProcessPoolExecutor(PROCESSES, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        yield from chain.from_iterable(pool.map(work, rows))


def _in_a_row(
    path: Path, cache_dir: Path, offline: bool, access: Access, policy: Policy | None, commits: Sequence[Commit]
) -> list[Replayed]:
    with (
        Repository.open(path, cache_dir) as repository,
        Fetcher(cache_dir, offline=offline, access=access, own=repository) as fetcher,
    ):
        return [_replay(repository, fetcher, policy, commit) for commit in commits]


def _replay(repository: Repository, fetcher: Fetcher, policy: Policy | None, commit: Commit) -> Replayed:
    try:
        with compare_commits(repository, commit.parents[0], commit.id) as comparison:
            return Replayed(commit, analyse(comparison, fetcher, policy=policy))
    except (SourceError, PolicyError, LimitExceeded, Unavailable) as error:
        return Replayed(commit, None, str(error))
