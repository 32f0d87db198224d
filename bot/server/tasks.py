"""What each kind of job does, and what follows when it fails."""

from __future__ import annotations

import time
from collections.abc import Callable

import structlog

from bot import review
from bot.findings import Report
from bot.forges import connect
from bot.forges.base import Connection, ForgeName, RateLimited, Ref, Refused, Temporary
from bot.redaction import redact
from bot.server import metrics
from bot.server.isolation import ProcessDied, run_capped
from bot.server.jobs import Job, MergeGroupTarget, PullTarget, SweepTarget
from bot.server.lookups import look_up
from bot.server.queue import QueueError
from bot.server.settings import Settings
from bot.sources.cache import prune

# A fault in foreshock itself seldom goes away, so it gets fewer tries than an outage.
MAX_CRASHES = 3
MAX_RATE_LIMIT_WAIT_SECONDS = 3600
# Pruning looks at every file in the cache.
PRUNE_EVERY_SECONDS = 30

Following = list[tuple[Job, float]]

log = structlog.get_logger()


class _LeaseLost(Exception):
    """This worker stalled for so long that another has its job."""


class Tasks:
    """Does the jobs that a worker takes, and queues what must follow them."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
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
            log.error("gave up", reason=reason)
        else:
            log.warning("will retry", reason=reason)
        again = job.retried(redact(reason, self._settings.secrets()))
        return [(again, 0 if job.is_last_attempt else job.backoff(self._settings.retry_seconds))] if again else []

    def _give_up(self, job: Job, reason: str) -> Following:
        log.error("gave up", reason=reason)
        report = job.given_up(redact(reason, self._settings.secrets()))
        return [(report, 0)] if report else []

    def _do(self, job: Job, connection: Connection, still_held: Callable[[], bool]) -> Following:
        target = job.target
        if not isinstance(target, PullTarget | MergeGroupTarget):
            found = look_up(target, connect(connection), self._settings.serves)
            return [(Job(forge=job.forge, target=each, delivery=job.delivery), 0) for each in found]
        if job.failure is not None:
            review.report_failure(connection, target.ref, job.failure)
            metrics.REVIEWS.labels(job.forge, "error").inc()
            log.info("posted an error status", reason=job.failure)
            return []
        try:
            return self._review(job, connection, target.ref, still_held)
        finally:
            self._prune_cache()

    def _review(self, job: Job, connection: Connection, ref: Ref, still_held: Callable[[], bool]) -> Following:
        settings = self._settings

        def analyse(request: review.Request) -> Report:
            report = run_capped(review.run, request, settings.analysis_seconds, settings.analysis_memory)
            if not still_held():
                raise _LeaseLost
            return report

        options = review.Options(settings.cache_dir, settings.cache_dir, settings.allowed_hosts, settings.offline)
        started = time.monotonic()
        outcome = review.review(connection, ref, options, analyse, last_attempt=job.is_last_attempt)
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
        log.info("reviewed", sha=outcome.sha, result=result, title=title, seconds=round(seconds, 3))
        return []

    def _prune_cache(self) -> None:
        if time.monotonic() < self._next_pruning:
            return
        self._next_pruning = time.monotonic() + PRUNE_EVERY_SECONDS
        try:
            prune(self._settings.cache_dir, self._settings.cache_size)
        except OSError as error:
            log.warning("could not prune the cache", reason=str(error))


def sweep(forge: ForgeName) -> Job:
    """Each one queues the next, and absorbs any other that waits, so there is one series however many workers start."""
    return Job(forge=forge, target=SweepTarget(), delivery="sweep")
