"""What a check run is about, kept in the run's external id."""

from __future__ import annotations

import json

from bot.forges.base import MergeGroupRef, PullRef, Ref


def ref_of_check_run(repository: str, external_id: str) -> Ref | None:
    """What a check run was about. Its event does not name a pull request from a fork, or a merge group."""
    try:
        subject = json.loads(external_id)
    except ValueError:
        return None
    match subject:
        case int(number):
            return PullRef(repository, number)
        case {"head_ref": str(head_ref), "head_sha": str(head_sha), "base_sha": str(base_sha)}:
            return MergeGroupRef(repository, head_ref, head_sha, base_sha)
    return None


def external_id_of(ref: Ref) -> str:
    if isinstance(ref, PullRef):
        return str(ref.number)
    return json.dumps({"head_ref": ref.head_ref, "head_sha": ref.head_sha, "base_sha": ref.base_sha})
