"""Learns the provider releases that a review met, where the operator has listed their namespaces."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from queue import SimpleQueue

from bot.learning.running import learn
from bot.learning.wanted import CannotLearn, Wanted, is_listed, locked_in
from bot.limits import LimitExceeded
from bot.review.request import Options, Request, compared
from bot.review.reviewing import ReviewResult
from bot.sources.learned import learned_directories
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.tree import SourceError

# One pull request cannot keep a worker busy with more than these.
MAX_RELEASES = 10
RETRY_SECONDS = 3600


@dataclass(frozen=True)
class Question:
    request: Request
    roots: Sequence[str]
    namespaces: Collection[str]


def unknown_releases(question: Question) -> list[Wanted]:
    with compared(question.request) as comparison:
        locked = locked_in(comparison.head, comparison.target, question.roots)
    return [each for each in locked if is_listed(each.provider, question.namespaces) and not each.is_known][
        :MAX_RELEASES
    ]


class Learner:
    """Learns one release at a time. One that fails is left alone for a while."""

    def __init__(
        self,
        namespaces: Collection[str],
        options: Options,
        tell: Callable[[str], None],
        find: Callable[[Question], list[Wanted]] = unknown_releases,
    ) -> None:
        """`find` reads the pull request's lock files, so a server gives one that runs in a capped process."""
        self._namespaces, self._options, self._tell, self._find = namespaces, options, tell, find
        self._failed_at: dict[Wanted, float] = {}
        self._waiting: SimpleQueue[tuple[list[Wanted], Callable[[], object]]] = SimpleQueue()
        if namespaces:
            # What a worker that stops leaves undone, the next review asks for again.
            threading.Thread(target=self._work, name="learner", daemon=True).start()

    def now(self, outcome: ReviewResult | None) -> bool:
        """Whether the review may come out otherwise now."""
        return self._learn(self._wanted_by(outcome))

    def later(self, outcome: ReviewResult, then: Callable[[], object]) -> None:
        """Calls `then` from another thread, once the review may come out otherwise."""
        if releases := self._wanted_by(outcome):
            self._waiting.put((releases, then))

    def _wanted_by(self, outcome: ReviewResult | None) -> list[Wanted]:
        if not self._namespaces or not outcome or not outcome.request or not outcome.report:
            return []
        roots = sorted({root.path for root in outcome.report.roots})
        try:
            return self._find(Question(outcome.request, roots, self._namespaces))
        except (LimitExceeded, SourceError) as error:
            self._tell(f"The lock files could not be read for learning: {error}")
            return []

    def _work(self) -> None:
        while True:
            releases, then = self._waiting.get()
            try:
                if self._learn(releases):
                    then()
            except Exception as error:
                self._tell(f"Learning failed: {type(error).__name__}")

    def _learn(self, releases: Sequence[Wanted]) -> bool:
        with Fetcher(self._options.cache, offline=self._options.offline) as fetcher:
            for wanted in releases:
                if wanted.is_known or time.monotonic() < self._failed_at.get(wanted, -RETRY_SECONDS) + RETRY_SECONDS:
                    continue
                try:
                    learn(wanted, fetcher, learned_directories()[-1])
                    self._tell(f"Learned {wanted}.")
                except CannotLearn as error:
                    self._failed_at[wanted] = time.monotonic()
                    self._tell(f"{wanted} was not learned: {error}")
        return any(wanted.is_known for wanted in releases)
