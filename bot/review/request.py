"""One analysis of two fetched commits, as plain data that can be handed to another process."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bot.findings import Report
from bot.forges import connect
from bot.forges.base import Connection, ForgeError, User
from bot.pipeline import analyse
from bot.policy import Trust
from bot.sources.access import Access
from bot.sources.git.comparison import Comparison, compare_commits
from bot.sources.git.repository import Repository
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.tree import Unavailable


@dataclass(frozen=True)
class Options:
    # Where clones are kept, and where modules are.
    mirrors: Path
    cache: Path
    # Beside the forge's own and the public ones.
    allowed_hosts: frozenset[str] = frozenset()
    offline: bool = False


@dataclass(frozen=True)
class AuthorReads:
    """The bot can read more than the author of a pull request, and must not tell them what it finds there."""

    # Holds an installation's token, never an App's key.
    connection: Connection
    author: User

    def __call__(self, host: str, repository: str) -> bool:
        try:
            return connect(self.connection).can_read(repository, self.author)
        except ForgeError as error:
            raise Unavailable(f"could not ask who may read it: {error}", temporary=True) from None


@dataclass(frozen=True)
class Request:
    git_dir: Path
    clone_url: str
    # The tip of the target branch, and the head.
    base: str
    head: str
    trust: Trust
    access: Access
    options: Options


@contextmanager
def compared(request: Request) -> Iterator[Comparison]:
    with (
        Repository.open(request.git_dir, request.options.cache) as repository,
        compare_commits(repository, request.base, request.head) as comparison,
    ):
        yield comparison


def run(request: Request) -> Report:
    options = request.options
    with (
        compared(request) as comparison,
        Fetcher(
            options.cache,
            offline=options.offline,
            access=request.access,
            own=comparison.repository,
            own_urls=[request.clone_url],
        ) as fetcher,
    ):
        return analyse(comparison, fetcher, request.trust)
