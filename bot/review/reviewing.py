"""A review from start to end. It starts from what the forge holds now, so running it again is always safe."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from bot.commenter.commands import NO_COMMANDS, commands_digest
from bot.commenter.markers import Memory, recall
from bot.commenter.replies import answer_commands, answer_without_review, tell_once
from bot.commenter.summary import deserves_summary, update_summary
from bot.commenter.threads import Anchored, Threads
from bot.findings import Report
from bot.forges import connect
from bot.forges.base import (
    Comment,
    Connection,
    Forge,
    MergeGroupRef,
    Pull,
    Ref,
    Refused,
    State,
    Status,
    WriteGuard,
    unguarded,
)
from bot.review.assessment import Analyse, Assessor, Verdict
from bot.review.basis import Basis, Position
from bot.review.request import Options, Request, trace
from bot.review.verdict import failure

# Anyone can open more pull requests from one commit, and each costs an analysis.
MAX_PEERS = 5

_BLOCKING = list(State).index(State.ERROR)
_ON_THE_TRAIN = "This merge request passes by itself. It failed on the merge train, after the ones ahead of it:"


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
    # None unless a pull request got a status that is owed to no outage.
    basis: Basis | None = None


class NoStatus(Refused):
    """The review was made, and the forge refused its status."""

    outcome: ReviewResult


def review(
    connection: Connection,
    ref: Ref,
    options: Options,
    analyse: Analyse = trace,
    *,
    post: bool = True,
    last_attempt: bool = True,
    announce: bool = True,
    judged: Position | None = None,
    holds_trains: bool = False,
    before_write: WriteGuard = unguarded,
) -> ReviewResult:
    """Raises ForgeError for the caller to retry or to report. Before the last attempt, a module's outage is one too.

    Without `announce` there is no running status, and the final one is written only if the forge shows another.
    Nor is there a running status while the pull request stands where it was last `judged`: that verdict stays up.
    With `holds_trains` a merge train's new pipeline gets one in any case, or it might merge before the verdict.
    """
    forge = connect(connection, before_write)
    assessor = Assessor(forge, options, analyse, last_attempt)
    group = ref if isinstance(ref, MergeGroupRef) else None
    pull = forge.pull(ref.pull if isinstance(ref, MergeGroupRef) else ref)
    sha = group.head_sha if group else pull.head_sha
    if post and not pull.open:
        return ReviewResult("closed", sha)
    is_news = announce and (forge.status_stage(group, sha) != "final" if group else judged != Position.of(pull))
    boards = holds_trains and not group and forge.train_car(pull) and forge.status_stage(ref, sha) == "missing"
    if post and (is_news or boards):
        # A token that may comment and set no status should still comment.
        with suppress(Refused):
            forge.start_status(ref, sha)
    verdict = assessor.verdict(pull, group)
    outcome, status = _result(verdict, sha), verdict.status
    if not post:
        clash = None if group else _on_the_train(assessor, pull, status)
        return _result(clash[1], sha) if clash else outcome

    if not group:
        peers, worst = _peers_and_their_worst(assessor, pull)
        if pull not in peers:
            # The next run ends the status of a commit that is still the head. No run would end that of a former one.
            if announce and all(peer.ref != pull.ref for peer in peers):
                with suppress(Refused):
                    forge.finish_status(ref, sha, worst.status if worst else status)
            return ReviewResult("superseded", sha)
        memory = verdict.assessment.memory if verdict.assessment else recall(forge.comments(pull))
        if clash := _on_the_train(assessor, pull, status):
            outcome = _result(clash[1], sha)
        try:
            status = replace(status, url=_comment(forge, pull, verdict, memory, may_wait=not last_attempt))
            if clash:
                tell_once(forge, pull, memory, clash[0], f"{_ON_THE_TRAIN}\n\n{clash[1].status.details}")
        except Refused as refusal:
            outcome = replace(outcome, refusal=str(refusal))
        status = max([status, *(each.status for each in (worst, clash and clash[1]) if each)], key=_badness)
        # A verdict on a train holds only for that train's pipeline.
        if verdict.base_sha and not clash and (worst is None or worst.base_sha):
            outcome = replace(outcome, basis=_basis(pull, verdict, status, peers, memory))
    outcome = replace(outcome, status=status)
    try:
        if announce or not forge.shows(ref, sha, status):
            forge.finish_status(ref, sha, status)
    except Refused as refusal:
        error = NoStatus(str(refusal), refusal.status)
        error.outcome = outcome
        raise error from None
    return outcome


def report_failure(connection: Connection, ref: Ref, reason: str, before_write: WriteGuard = unguarded) -> None:
    forge = connect(connection, before_write)
    if isinstance(ref, MergeGroupRef):
        sha = ref.head_sha
    elif (pull := forge.pull(ref)).open:
        sha = pull.head_sha
    else:
        return
    # Every sweep tries again, and a commit can hold only so many statuses.
    if not forge.shows(ref, sha, failure(reason)):
        forge.finish_status(ref, sha, failure(reason))


def _peers_and_their_worst(assessor: Assessor, pull: Pull) -> tuple[Sequence[Pull], Verdict | None]:
    """A status belongs to a commit. Each run judges all who share it, so the order of the runs cannot matter."""
    peers = assessor.forge.peers(pull)
    others = [peer for peer in peers if peer.ref != pull.ref]
    if not others:
        return peers, None
    if len(others) > MAX_PEERS:
        return peers, Verdict(failure(f"more than {MAX_PEERS} other open pull requests have this head; close some"), "")
    worst, peer = max(((assessor.verdict(peer), peer) for peer in others), key=lambda pair: _badness(pair[0].status))
    details = f"This is the verdict on [another pull request]({peer.url}) that has the same head commit."
    title = f"In pull request {peer.ref.number}: {worst.status.title}"
    return assessor.forge.peers(pull), Verdict(Status(worst.status.state, title, details, url=peer.url), worst.base_sha)


def _badness(status: Status) -> int:
    return list(State).index(status.state)


def _result(verdict: Verdict, sha: str) -> ReviewResult:
    if assessment := verdict.assessment:
        return ReviewResult("reviewed", sha, assessment.report, verdict.status, assessment.request)
    return ReviewResult("failed", sha, status=verdict.status)


def _on_the_train(assessor: Assessor, pull: Pull, own: Status) -> tuple[str, Verdict] | None:
    """The commit of its merge train and the verdict on that, if that blocks what would pass by itself."""
    if _badness(own) >= _BLOCKING or not (car := assessor.forge.train_car(pull)):
        return None
    verdict = assessor.verdict(pull, car)
    status = replace(verdict.status, title=f"On the merge train: {verdict.status.title}")
    return (car.head_sha, replace(verdict, status=status)) if _badness(status) >= _BLOCKING else None


def _comment(forge: Forge, pull: Pull, verdict: Verdict, memory: Memory, may_wait: bool) -> str:
    """Returns the summary's address."""
    if not (assessment := verdict.assessment):
        answer_without_review(forge, pull, memory, verdict.status)
        return ""
    report, link, decisions = assessment.report, assessment.link, assessment.decisions
    threads, url = Threads(forge, pull, memory, report, assessment.diff, link), ""

    def summarise(known: Memory, placed: Anchored) -> Comment:
        return update_summary(forge, pull, known, report, decisions, placed, link, assessment.traced.wanted)

    # The summary comes before its threads, so that it is the first thing that a reader meets.
    if not memory.summaries and deserves_summary(report):
        memory = recall([*memory.comments, summarise(memory, threads.expected)])
    try:
        placed = threads.update(may_wait)
    except Refused:
        # The summary then has to tell every finding in full.
        summarise(memory, Anchored())
        raise
    if memory.summaries:
        url = summarise(memory, placed).url
    answer_commands(forge, pull, memory, decisions, report, verdict.status)
    return url


def _basis(pull: Pull, verdict: Verdict, status: Status, peers: Sequence[Pull], memory: Memory) -> Basis:
    others = tuple(Position.of(peer) for peer in peers if peer.ref != pull.ref)
    assessment, commands = verdict.assessment, commands_digest(memory)
    open_to_commands = assessment and (assessment.traced.report.findings or assessment.traced.wanted)
    return Basis(
        position=Position.of(pull),
        base_sha=verdict.base_sha,
        state=status.state,
        title=status.title,
        footprint=assessment.traced.footprint if assessment and not others else None,
        peers=others,
        commands=commands if open_to_commands or commands != NO_COMMANDS else None,
        has_acceptances=bool(assessment and assessment.decisions.granted),
    )
