"""A review that waits for its callers, and the jobs that check them and keep the index."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from bot import review
from bot.forges.base import Forge, PullRef, Temporary
from bot.forges.targets import CallersTarget, MergeGroupTarget, PullTarget
from bot.limits import LimitExceeded
from bot.review import Options, Traced
from bot.review.assessment import fetched, login_for, request_for
from bot.review.request import Request, survey
from bot.review.sharing import Indexing, Postponed, Shared, index, stored, unfinished
from bot.server.jobs import Job
from bot.server.records import Records
from bot.sources.access import Login
from bot.sources.trees.tree import SourceError


class Waiting(Exception):
    """The last of these jobs to end queues the review again."""

    def __init__(self, jobs: list[Job]) -> None:
        self.jobs = jobs


@dataclass(frozen=True)
class Surveys:
    """A review's surveys are stored until it has posted its verdict. The next one reads the callers afresh."""

    records: Records
    options: Options
    capped: Callable[[Callable[[Any], Any]], Callable[[Any], Any]]

    def analyse(self, job: Job, request: Request) -> Traced:
        """Raises Waiting."""
        if request.callers and request.readers:
            assert isinstance(job.target, PullTarget | MergeGroupTarget)
            number = request.readers.pull.ref.number
            target = CallersTarget(review=job.target, number=number, base_sha=request.base, head_sha=request.head)
            names = [name for found in request.callers.repositories.values() for name in found or ()]
            shared = Shared(self.records.surveys(job.key, target.round), self.records.index(job.forge, names))
            request = request.sharing(shared)
        try:
            traced: Traced = self.capped(review.trace)(request)
        except Postponed as postponed:
            self.records.expect_surveys(job.key, target.round, postponed.args[0])
            # A job's key goes into the log, beside those of a repository with other readers.
            parts = (_digest(name) for name, done in postponed.args[0].items() if done is None)
            targets = (target.model_copy(update={"part": part}) for part in parts)
            raise Waiting([Job(forge=job.forge, target=each, delivery=job.delivery) for each in targets]) from None
        return traced

    def check(self, job: Job, forge: Forge) -> list[Job]:
        """Checks the callers in one repository, or notes that the job was given up."""
        target = job.target
        assert isinstance(target, CallersTarget)
        waiter = Job(forge=job.forge, target=target.review, delivery=job.delivery, follow_up=True)
        for name in self.records.awaited(waiter.key, target.round):
            if _digest(name) == target.part:
                found = self._survey(job, target, name, forge) if job.failure is None else None
                self.records.keep_survey(waiter.key, target.round, name, found or stored(unfinished("its job failed")))
        is_last = not self.records.awaited(waiter.key, target.round) and self.records.surveys(waiter.key, target.round)
        return [waiter] if is_last else []

    def _survey(self, job: Job, target: CallersTarget, name: str, forge: Forge) -> str | None:
        pull, remote = forge.pull(PullRef(target.repository, target.number)), forge.remote(target.repository)
        commits = target.base_sha, target.head_sha
        try:
            with fetched(self.options, remote.url, login_for(forge, remote), [*commits]) as clone:
                is_writer = bool(forge.can_write(target.repository, pull.author))
                request = request_for(forge, self.options, pull, clone.repository, *commits, is_writer)
                found = self.capped(survey)((request, name))
        except LimitExceeded as error:
            return stored(unfinished(str(error)))
        except SourceError:
            return None
        if not job.is_last_attempt and any(gap.temporary for gap in found.all_gaps):
            raise Temporary("a caller, or a module that it calls, could not be fetched")
        # The author could read it, so it is worth keeping track of.
        if found.repositories:
            self._index(job, name, login_for(forge, remote))
        return stored(found)

    def reindex(self, job: Job, forge: Forge) -> None:
        name = str(job.target.repository)
        self._index(job, name, login_for(forge, forge.remote(name)))

    def _index(self, job: Job, name: str, login: Login | None) -> None:
        earlier = self.records.index(job.forge, [name]).get(name.lower())
        with suppress(LimitExceeded):
            # Offline, no tip can be asked for, so no entry would count.
            if (
                login
                and not self.options.offline
                and (entry := self.capped(index)(Indexing(name, login, self.options.cache, earlier)))
            ):
                self.records.keep_index(job.forge, name, entry)


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:16]
