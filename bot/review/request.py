"""One analysis of two fetched commits, as plain data that can be handed to another process."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from bot.findings import Report
from bot.interpreter import tuned_interpreter
from bot.pipeline import analyse
from bot.policy import Trust
from bot.review.callers import Named, callers_of
from bot.review.footprint import Footprint, Recorder
from bot.review.readers import Readers
from bot.sources.access import Access
from bot.sources.git.comparison import Comparison, compare_commits
from bot.sources.git.repository import Repository
from bot.sources.modules.fetcher import Fetcher

if TYPE_CHECKING:
    from bot.pipeline.callers import Survey
    from bot.review.sharing import Shared


@dataclass(frozen=True)
class Options:
    # Where clones are kept, and where modules are.
    mirrors: Path
    cache: Path
    # Beside the forge's own and the public ones.
    allowed_hosts: frozenset[str] = frozenset()
    offline: bool = False
    # How long an analysis may take, if it is ended then.
    seconds: float | None = None
    # Repositories that call the reviewed one, beside those in its policy.
    callers: tuple[str, ...] = ()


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
    # Whom `access` asks, if it asks the forge.
    readers: Readers | None = None
    callers: Named | None = None

    def sharing(self, shared: Shared) -> Request:
        return replace(self, callers=self.callers and replace(self.callers, shared=shared))


@dataclass(frozen=True)
class Traced:
    """A report, with what it rests on."""

    report: Report
    footprint: Footprint | None = None
    # The repositories that were asked for and that the author cannot read.
    wanted: frozenset[str] = frozenset()


@contextmanager
def compared(request: Request) -> Iterator[Comparison]:
    with (
        Repository.open(request.git_dir, request.options.cache) as repository,
        compare_commits(repository, request.base, request.head) as comparison,
    ):
        yield comparison


def run(request: Request) -> Report:
    return trace(request).report


@contextmanager
def _opened(request: Request) -> Iterator[tuple[Comparison, Fetcher]]:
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
        yield comparison, fetcher


@tuned_interpreter
def survey(task: tuple[Request, str]) -> Survey:
    """What the change does to the callers in one repository."""
    request, repository = task
    assert request.callers and request.readers
    with _opened(request) as (comparison, fetcher):
        seconds = request.options.seconds
        callers = callers_of(request.callers, request.readers, request.access, fetcher, seconds, only=repository)
        return callers.survey(comparison, fetcher)


def trace(request: Request) -> Traced:
    options = request.options
    with _opened(request) as (comparison, fetcher):
        recorder, readers = Recorder(comparison), request.readers
        if readers:
            readers.target = recorder.comparison.target
        named = request.callers
        callers = callers_of(named, readers, request.access, fetcher, options.seconds) if named and readers else None
        report = analyse(recorder.comparison, fetcher, request.trust, callers=callers)
        footprint = recorder.footprint((root.path for root in report.roots), _own_paths(request, comparison))
        return Traced(report, footprint, frozenset(readers.wanted if readers else ()))


def _own_paths(request: Request, comparison: Comparison) -> Iterable[str]:
    assert comparison.repository
    objects, merge_base = comparison.repository.objects, comparison.repository.merge_base(request.base, request.head)
    return objects.difference(objects.tree_of(merge_base), objects.tree_of(request.head))
