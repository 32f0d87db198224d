"""Asking the forge what a job that names no single review stands for."""

from __future__ import annotations

from collections.abc import Callable

from bot.forges.base import Forge, PullRef
from bot.server.jobs import (
    CommitTarget,
    Lookup,
    MergeQueueTarget,
    PipelineTarget,
    StatusTarget,
    SweepTarget,
    Target,
    target_of,
)


def look_up(target: Lookup, forge: Forge, serves: Callable[[str], bool]) -> list[Target]:
    match target:
        case CommitTarget():
            return [target_of(ref) for ref in forge.pulls_with_head(target.repository, target.sha)]
        case StatusTarget():
            ref = PullRef(target.repository, target.number)
            return [] if forge.status_stage(ref, target.sha) == "final" else [target_of(ref)]
        case MergeQueueTarget():
            groups = forge.merge_groups(target.repository)
            return [target_of(group) for group in groups if forge.status_stage(group, group.head_sha) != "final"]
        case PipelineTarget(repository=repository, sha=sha, number=number):
            refs = [PullRef(repository, number)] if number else forge.pulls_with_head(repository, sha)
            # The bot's own status changes the pipeline, so answering that with a review would never end.
            return [target_of(ref) for ref in refs if forge.status_stage(ref, sha) == "missing"]
        case SweepTarget(repository=str(repository)):
            pulls = [StatusTarget(**vars(pull.ref), sha=pull.head_sha) for pull in forge.open_pulls(repository)]
            # Only an App hears of merge groups.
            queues = [MergeQueueTarget(repository=repository)] if pulls and forge.connection.app_id else []
            return [*queues, *pulls]
        case SweepTarget():
            return [SweepTarget(repository=name) for name in forge.repositories() if serves(name)]
