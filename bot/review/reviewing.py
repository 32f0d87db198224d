"""A review from start to end. It starts from what the forge holds now, so running it again is always safe."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from bot.commenter.summary import update_summary
from bot.commenter.threads import Threads
from bot.findings import Report
from bot.forges import connect
from bot.forges.base import Connection, Forge, MergeGroupRef, Pull, Ref, Refused, State, Status
from bot.review.assessment import Analyse, Assessment, Assessor
from bot.review.request import Options, Request, run
from bot.review.verdict import failure

# Anyone can open more pull requests from one commit, and each costs an analysis.
MAX_PEERS = 5


@dataclass(frozen=True)
class ReviewResult:
    # "superseded": the head or the target branch changed meanwhile. "failed": the status says why there is no report.
    kind: Literal["reviewed", "closed", "superseded", "failed"]
    sha: str
    report: Report | None = None
    status: Status | None = None
    request: Request | None = None
    # Why the forge took no comment, if it did not.
    refusal: str = ""


class NoStatus(Refused):
    """The review was made, and the forge refused its status."""

    outcome: ReviewResult


def review(
    connection: Connection,
    ref: Ref,
    options: Options,
    analyse: Analyse = run,
    *,
    post: bool = True,
    last_attempt: bool = True,
) -> ReviewResult:
    """Raises ForgeError for the caller to retry or to report. Before the last attempt, a module's outage is one too."""
    forge = connect(connection)
    assessor = Assessor(forge, options, analyse, last_attempt)
    group = ref if isinstance(ref, MergeGroupRef) else None
    pull = forge.pull(ref.pull if isinstance(ref, MergeGroupRef) else ref)
    sha = group.head_sha if group else pull.head_sha
    if post and not pull.open:
        return ReviewResult("closed", sha)
    if post:
        # A token that may comment and set no status should still comment.
        with suppress(Refused):
            forge.start_status(ref, sha)
    status, assessment = assessor.verdict(pull, group)
    outcome = ReviewResult("failed", sha, status=status)
    if assessment:
        outcome = ReviewResult("reviewed", sha, assessment.report, status, assessment.request)
    if not post:
        return outcome

    if not group:
        peers, worst = _peers_and_their_worst(assessor, pull)
        if pull not in peers:
            # The next run ends the status of a commit that is still the head. No run would end that of a former one.
            if all(peer.ref != pull.ref for peer in peers):
                with suppress(Refused):
                    forge.finish_status(ref, sha, worst or status)
            return ReviewResult("superseded", sha)
        if assessment:
            try:
                status = replace(status, url=_comment(forge, pull, assessment, may_wait=not last_attempt))
            except Refused as refusal:
                outcome = replace(outcome, refusal=str(refusal))
        if worst and _badness(worst) > _badness(status):
            status = worst
    outcome = replace(outcome, status=status)
    try:
        forge.finish_status(ref, sha, status)
    except Refused as refusal:
        error = NoStatus(str(refusal), refusal.status)
        error.outcome = outcome
        raise error from None
    return outcome


def report_failure(connection: Connection, ref: Ref, reason: str) -> None:
    forge = connect(connection)
    if isinstance(ref, MergeGroupRef):
        forge.finish_status(ref, ref.head_sha, failure(reason))
    elif (pull := forge.pull(ref)).open:
        forge.finish_status(ref, pull.head_sha, failure(reason))


def _peers_and_their_worst(assessor: Assessor, pull: Pull) -> tuple[Sequence[Pull], Status | None]:
    """A status belongs to a commit. Each run judges all who share it, so the order of the runs cannot matter."""
    peers = assessor.forge.peers(pull)
    others = [peer for peer in peers if peer.ref != pull.ref]
    if not others:
        return peers, None
    if len(others) > MAX_PEERS:
        return peers, failure(f"more than {MAX_PEERS} other open pull requests have this head; close some")
    worst, peer = max(((assessor.verdict(peer)[0], peer) for peer in others), key=lambda pair: _badness(pair[0]))
    details = (
        f"This is the verdict on [another pull request]({peer.url}) that has the same head commit. "
        "Once that has moved on, comment `/foreshock recheck`."
    )
    shared = Status(worst.state, f"In pull request {peer.ref.number}: {worst.title}", details, url=peer.url)
    return assessor.forge.peers(pull), shared


def _badness(status: Status) -> int:
    return list(State).index(status.state)


def _comment(forge: Forge, pull: Pull, assessment: Assessment, may_wait: bool) -> str:
    memory, report, link = assessment.memory, assessment.report, assessment.link
    placed = Threads(forge, pull, memory, assessment.diff, link).update(report, may_wait)
    return update_summary(forge, pull, memory, report, assessment.decisions, placed, link)
