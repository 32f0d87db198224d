"""What each kind of job does, and what follows when it fails."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import structlog

from bot import review
from bot.forges import KINDS, connect
from bot.forges.base import Connection, ForgeName, PullRef, RateLimited, Ref, Refused, Temporary, WriteGuard
from bot.forges.targets import (
    CallersTarget,
    CommandsTarget,
    CommitTarget,
    IndexTarget,
    MergeGroupTarget,
    PullTarget,
    SweepTarget,
    Target,
)
from bot.redaction import redact
from bot.review.basis import Basis
from bot.review.learning import Learner, unknown_releases
from bot.review.moves import trace_move
from bot.server import metrics
from bot.server.database import QueueError
from bot.server.isolation import ProcessDied, run_capped
from bot.server.jobs import Job
from bot.server.lookups import Lookups
from bot.server.records import Records
from bot.server.settings import Settings
from bot.server.surveys import Surveys, Waiting
from bot.sources.cache import prune

# A fault in foreshock itself seldom goes away, so it gets fewer tries than an outage.
MAX_CRASHES = 3
MAX_RATE_LIMIT_WAIT_SECONDS = 3600
# Pruning looks at every file in the cache.
PRUNE_EVERY_SECONDS = 30

Argument = TypeVar("Argument")
Result = TypeVar("Result")
Following = list[tuple[Job, float]]

log = structlog.get_logger()


class _LeaseLost(Exception):
    """This worker stalled for so long that another has its job."""


class Tasks:
    """Does the jobs that a worker takes, and queues what must follow them."""

    def __init__(self, settings: Settings, records: Records, put: Callable[[Job], object]) -> None:
        self._settings, self._records, self._put = settings, records, put
        self._options = review.Options(
            settings.cache_dir, settings.cache_dir, settings.allowed_hosts, settings.offline, settings.analysis_seconds
        )
        self._learner = Learner(settings.learn, self._options, log.info, self._capped(unknown_releases))
        self._surveys = Surveys(records, self._options, self._capped)
        # By account. Calling on through a rate limit gets an integration banned.
        self._limited_until: dict[str, float] = {}
        self._next_pruning = time.monotonic()

    def perform(self, job: Job, still_held: Callable[[], bool]) -> Following:
        following = self._try(job, still_held)
        whole_sweep = job.target == SweepTarget()
        if whole_sweep and self._settings.sweep_seconds and all(other.key != job.key for other, _ in following):
            following.append((sweep(job.forge), self._settings.sweep_seconds))
        return following

    def _try(self, job: Job, still_held: Callable[[], bool]) -> Following:
        connection = self._settings.connections().get(job.forge)
        if connection is None:
            return self._retry(job, f"this worker has no credentials for {job.forge}")
        if job.target.repository and not self._settings.serves(job.target.repository):
            return []
        # An App has a budget for each installation, and a token has one in all.
        account = f"{job.forge}:{str(job.target).partition('/')[0] if connection.app_id else ''}"
        if (wait := self._limited_until.get(account, 0) - time.monotonic()) > 0:
            return [(job, wait)]
        try:
            return self._do(job, connection, still_held)
        except _LeaseLost:
            log.warning("left a job that another worker has taken over")
            return []
        except Waiting as waiting:
            log.info("waiting for callers", repositories=len(waiting.jobs))
            return [(each, 0) for each in waiting.jobs]
        except QueueError:
            return self._retry(job, "the queue's database did not answer")
        except RateLimited as error:
            metrics.FORGE_ERRORS.labels(job.forge, "rate_limited").inc()
            wait = min(max(error.wait, self._settings.retry_seconds), MAX_RATE_LIMIT_WAIT_SECONDS)
            self._limited_until[account] = time.monotonic() + wait
            log.warning("waiting out a rate limit", seconds=round(wait, 1))
            return [(job, wait)]
        except Temporary as error:
            metrics.FORGE_ERRORS.labels(job.forge, "temporary").inc()
            return self._retry(job, str(error))
        except Refused as error:
            metrics.FORGE_ERRORS.labels(job.forge, "refused").inc()
            return self._give_up(job, str(error))
        except Exception as error:
            log.exception("the job crashed")
            # An exception's text may quote anything, so only the log gets it.
            cause = str(error) if isinstance(error, ProcessDied) else type(error).__name__
            reason = f"foreshock crashed ({cause}). Its log has the details, under delivery {job.delivery}."
            return self._retry(job, reason) if job.attempt + 1 < MAX_CRASHES else self._give_up(job, reason)

    def _retry(self, job: Job, reason: str) -> Following:
        if job.is_last_attempt:
            _count_as_abandoned(job, reason)
        else:
            log.warning("will retry", reason=reason)
        again = job.retried(redact(reason, self._settings.secrets()))
        return [(again, 0 if job.is_last_attempt else job.backoff(self._settings.retry_seconds))] if again else []

    def _give_up(self, job: Job, reason: str) -> Following:
        _count_as_abandoned(job, reason)
        report = job.given_up(redact(reason, self._settings.secrets()))
        return [(report, 0)] if report else []

    def _do(self, job: Job, connection: Connection, still_held: Callable[[], bool]) -> Following:
        def before_write() -> None:
            if not still_held():
                raise _LeaseLost

        target = job.target
        try:
            if isinstance(target, CallersTarget):
                return [(each, 0) for each in self._surveys.check(job, connect(connection))]
            if isinstance(target, IndexTarget):
                self._surveys.reindex(job, connect(connection))
                return []
            if not isinstance(target, PullTarget | MergeGroupTarget):
                lookups = Lookups(
                    connect(connection), self._records, self._settings, self._options, self._capped(trace_move)
                )
                return [self._next(job, each, again=each == target) for each in lookups.targets(target)]
            if job.failure is None:
                return self._review(job, connection, target.ref, before_write)
        finally:
            self._prune_cache()
        # With no basis on record, each sweep tries the review again.
        self._record(job, None, sha="")
        review.report_failure(connection, target.ref, job.failure, before_write)
        log.info("posted an error status", reason=job.failure)
        return []

    def _capped(self, function: Callable[[Argument], Result]) -> Callable[[Argument], Result]:
        seconds, memory = self._settings.analysis_seconds, self._settings.analysis_memory
        return lambda argument: run_capped(function, argument, seconds, memory)

    def _next(self, job: Job, target: Target, again: bool = False) -> tuple[Job, float]:
        # People ask for the reviews of a commit, with a button or by closing a pull request.
        asked = isinstance(job.target, CommitTarget)
        following = Job(forge=job.forge, target=target, delivery=job.delivery, follow_up=not asked)
        return following, self._settings.watch_seconds if again else 0

    def _record(self, job: Job, basis: Basis | None, sha: str) -> Following:
        """Returns the jobs that keep watch over what the verdict rests on, and over those that rested on it."""
        self._records.forget_surveys(job.key)
        if not isinstance(job.target, PullTarget):
            return []
        repository, number = job.target.repository, job.target.number
        if basis:
            self._records.keep(job.forge, repository, basis)
        else:
            self._records.forget(job.forge, repository, [number])
        following = [
            self._next(job, PullTarget(repository=repository, number=other))
            for other, theirs in self._records.bases(job.forge, repository, only_shared=True).items()
            if any(peer.number == number and peer.head_sha != sha for peer in theirs.peers)
        ]
        if basis and basis.has_acceptances and not KINDS[job.forge].reports_withdrawals:
            following.append(self._next(job, CommandsTarget(repository=repository, number=number), again=True))
        return following

    def _review(self, job: Job, connection: Connection, ref: Ref, before_write: WriteGuard) -> Following:
        started = time.monotonic()
        standing = self._records.basis(job.forge, ref.repository, ref.number) if isinstance(ref, PullRef) else None
        outcome = review.review(
            connection,
            ref,
            self._options,
            partial(self._surveys.analyse, job),
            last_attempt=job.is_last_attempt,
            announce=not job.follow_up,
            judged=standing.position if standing else None,
            holds_trains=True,
            before_write=before_write,
        )
        seconds = time.monotonic() - started
        result = outcome.status.state.value if outcome.status else outcome.kind
        findings = outcome.report.findings if outcome.report else ()
        metrics.REVIEWS.labels(job.forge, result).inc()
        if outcome.kind == "superseded":
            return self._retry(job, "the pull request changed during the review")
        if outcome.status:
            metrics.REVIEW_SECONDS.labels(job.forge).observe(seconds)
        for finding in findings:
            metrics.FINDINGS.labels(finding.rule, finding.severity.value).inc()
        if outcome.refusal:
            metrics.FORGE_ERRORS.labels(job.forge, "refused").inc()
            log.warning("the forge took the status and refused the comments", reason=outcome.refusal)
        title = outcome.status.title if outcome.status else ""
        before_write()
        following = self._record(job, outcome.basis, "" if outcome.kind == "closed" else outcome.sha)
        self._learner.later(outcome, lambda: self._put(self._next(job, job.target)[0]))
        log.info("reviewed", sha=outcome.sha, result=result, title=title, seconds=round(seconds, 3))
        return following

    def _prune_cache(self) -> None:
        if time.monotonic() < self._next_pruning:
            return
        self._next_pruning = time.monotonic() + PRUNE_EVERY_SECONDS
        try:
            prune(self._settings.cache_dir, self._settings.cache_size)
        except OSError as error:
            log.warning("could not prune the cache", reason=str(error))


def _count_as_abandoned(job: Job, reason: str) -> None:
    """Counted here and not with the error status, which a revoked token cannot post."""
    log.error("gave up", reason=reason)
    metrics.ABANDONED.labels(job.forge).inc()
    if job.is_review and job.failure is None:
        metrics.REVIEWS.labels(job.forge, "error").inc()


def sweep(forge: ForgeName, unheard: bool = False) -> Job:
    """Each one queues the next, and absorbs any other that waits, so there is one series however many workers start."""
    return Job(forge=forge, target=SweepTarget(unheard=unheard), delivery="sweep")
