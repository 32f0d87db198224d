"""What would have been said of each change in a repository's history."""

from __future__ import annotations

import multiprocessing.util
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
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

# Neighbouring commits share nearly all their files, and a process keeps what it has parsed.
_COMMITS_IN_A_ROW = 10
# Most of that is of no use to older commits, and a new process is the one bound on all of it.
_COMMITS_PER_PROCESS = 40


class Replayed(Struct, frozen=True):
    commit: Commit
    report: Report | None
    # Why there is no report.
    error: str = ""


def replay_commits(
    path: Path, commits: Sequence[Commit], cache_dir: Path, offline: bool, access: Access, policy: Policy | None = None
) -> Iterator[Replayed]:
    """Compares each commit with its first parent, in the order given."""
    workers = min(PROCESSES, len(commits) // _COMMITS_IN_A_ROW)
    if workers < 2 and len(commits) <= _COMMITS_PER_PROCESS:
        with (
            Repository.open(path, cache_dir) as repository,
            Fetcher(cache_dir, offline=offline, access=access, own=repository) as fetcher,
        ):
            yield from map(partial(_replay, repository, fetcher, policy), commits)
        return
    work, batch = partial(_in_worker, path, cache_dir, offline, access, policy), workers * _COMMITS_PER_PROCESS
    for start in range(0, len(commits), batch):
        with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
            yield from pool.map(work, commits[start : start + batch], chunksize=_COMMITS_IN_A_ROW)


def _in_worker(
    path: Path, cache_dir: Path, offline: bool, access: Access, policy: Policy | None, commit: Commit
) -> Replayed:
    return _replay(*_opened(path, cache_dir, offline, access), policy, commit)


def _replay(repository: Repository, fetcher: Fetcher, policy: Policy | None, commit: Commit) -> Replayed:
    try:
        with compare_commits(repository, commit.parents[0], commit.id) as comparison:
            return Replayed(commit, analyse(comparison, fetcher, policy=policy))
    except (SourceError, PolicyError, LimitExceeded, Unavailable) as error:
        return Replayed(commit, None, str(error))


@cache
def _opened(path: Path, cache_dir: Path, offline: bool, access: Access) -> tuple[Repository, Fetcher]:
    repository = Repository.open(path, cache_dir)
    # A worker ends without running exit handlers, other than these.
    multiprocessing.util.Finalize(None, repository.close, exitpriority=0)
    return repository, Fetcher(cache_dir, offline=offline, access=access, own=repository)
