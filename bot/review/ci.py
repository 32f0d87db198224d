"""Reviews without a server: in a CI job or at a terminal, where no queue tries again and nothing sweeps up after."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import msgspec

from bot.findings import Unchecked
from bot.forges import connect
from bot.forges.base import Connection, ForgeError, RateLimited, Ref, Refused, State, Temporary
from bot.forges.job import Commits, Job, MovedBranch, Subject
from bot.policy import Trust
from bot.review.assessment import fetched
from bot.review.moves import outdated, trace_move
from bot.review.pushes import affected_pulls
from bot.review.request import Options, Request, run
from bot.review.reviewing import NoStatus, ReviewResult, report_failure, review
from bot.review.verdict import status_of
from bot.sources.access import Access, Login
from bot.sources.git.repository import NoSharedHistory

# The waits between attempts, as multiples of FORESHOCK_RETRY_SECONDS.
BACK_OFF = (1, 3, 10, 20)
MAX_RATE_LIMIT_WAIT_SECONDS = 120

T = TypeVar("T")


@dataclass(frozen=True)
class Reviewer:
    connection: Connection
    options: Options
    pause: float
    post: bool
    # The job whose own subjects are reviewed. None if the user named a pull request.
    job: Job | None
    tell: Callable[[str], None]

    def worst_of(self, subjects: Sequence[Subject]) -> ReviewResult | None:
        """None if there is no verdict to give here, as for a closed pull request or a push to a target branch."""
        if not subjects:
            self.tell("No open pull request has this commit as its head, so there is nothing to review.")
        outcomes = [outcome for subject in subjects if (outcome := self._review(subject))]
        return max(outcomes, key=lambda each: list(State).index(each.status.state) if each.status else 0, default=None)

    def retrying(self, attempt: Callable[[bool], T]) -> T:
        """`attempt` is told whether it is the last."""
        for factor in BACK_OFF:
            try:
                return attempt(False)
            except Temporary as error:
                if isinstance(error, RateLimited) and error.wait > MAX_RATE_LIMIT_WAIT_SECONDS:
                    raise RateLimited(f"{error}; the limit ends in {error.wait / 60:.0f} minutes") from None
                wait = error.wait if isinstance(error, RateLimited) else factor * self.pause
                self.tell(f"{error}; trying again in {wait:.0f} s")
                time.sleep(wait)
        return attempt(True)

    @property
    def _anonymous(self) -> bool:
        return not (self.connection.token or self.connection.app_id)

    def _review(self, subject: Subject) -> ReviewResult | None:
        if isinstance(subject, MovedBranch):
            if self.post and not self._anonymous:
                self._review_again(subject)
            return None
        if isinstance(subject, Commits):
            self.tell(subject.notice)
            return self.retrying(
                lambda _: _review_commits(subject, self.options, bool(self.job and self.job.is_public))
            )
        # A job that is killed outright could not end a running status, which would then hang its own pipeline.
        outcome = self._review_pull(subject, announce=not (self.job and self.job.holds_the_gate))
        if outcome.status is None:
            self.tell("The pull request is closed, so nothing was posted.")
            return None
        return outcome

    def _review_again(self, branch: MovedBranch) -> None:
        for pull in self.retrying(lambda _: affected_pulls(connect(self.connection), branch, self.options)):
            if status := self._review_pull(pull.ref, announce=False).status:
                self.tell(f"Reviewed {pull.url} again: {status.state}")

    def _review_pull(self, ref: Ref, announce: bool) -> ReviewResult:
        prefix = f"FORESHOCK_{self.connection.forge.upper()}"
        advice = f"set {prefix}_TOKEN, and {prefix}_URL if the forge is self-hosted"
        if self._anonymous and self.post:
            raise Refused(f"--post needs a token for this forge: {advice}")
        try:
            return self.retrying(partial(self._attempt, ref, announce))
        except NoStatus as error:
            if not self.job:
                raise
            return replace(error.outcome, refusal=error.outcome.refusal or str(error))
        except BaseException as error:
            # A status that is left pending would hang the pull request.
            if self.post:
                with suppress(ForgeError):
                    report_failure(self.connection, ref, _reason(error))
            if self._anonymous and isinstance(error, Refused):
                raise Refused(f"{error}. If the repository is private, {advice}") from None
            raise

    def _attempt(self, ref: Ref, announce: bool, last: bool) -> ReviewResult:
        outcome = review(self.connection, ref, self.options, post=self.post, last_attempt=last, announce=announce)
        if outcome.kind == "superseded":
            raise Temporary("the pull request changed during the review")
        # The job for that move runs beside this one, and its newer verdict may just have been written over.
        if self.job and outcome.basis and not last:
            _, stale = outdated(connect(self.connection), ref.repository, [outcome.basis], self.options, trace_move)
            if stale:
                raise Temporary("the target branch moved during the review")
        return outcome


def _reason(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "it was cancelled"
    return str(error) if isinstance(error, ForgeError) else f"it stopped with {type(error).__name__}"


def _review_commits(commits: Commits, options: Options, is_public: bool) -> ReviewResult | None:
    """None for a branch that could never be merged into the base that was guessed for it."""
    remote, inside = commits.remote, commits.author_can_write
    login = Login(commits.forge_url, remote.username, remote.password)
    # A job's token has the rights of whoever started the pipeline, and for a fork that may not be the author.
    access = Access(
        options.allowed_hosts, [login], lambda host, repository: inside, private_registries=inside, is_public=is_public
    )
    with fetched(options, remote.url, login, [commits.base, commits.head]) as clone:
        base, head = clone.commits[commits.base], clone.commits[commits.head]
        request = Request(
            clone.repository.git_dir, remote.url, base, head, Trust(commits.author, inside), access, options
        )
        try:
            report = run(request)
        except NoSharedHistory:
            if commits.base_is_guessed:
                return None
            raise
    if options.callers and report.roots:
        gaps = (Unchecked(entry, "its callers were not checked: that needs a token") for entry in options.callers)
        report = msgspec.structs.replace(report, unchecked=(*report.unchecked, *gaps))
    return ReviewResult("reviewed", head, report, status_of(report, lambda _: ""), request)
