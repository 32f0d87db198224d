"""The verdict as a job in the pipeline that the merge request shows.

A status that names only a commit and a branch opens a pipeline of its own, which a merge request with its own
pipeline ignores, and so would pass it.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from bot.forges.answers import one_line
from bot.forges.base import STATUS_NAME, Refused, Stage, State, Status
from bot.forges.gitlab.api import Api, project

MAX_FIELD_CHARACTERS = 255
_UNFINISHED = ("created", "pending", "running")


@dataclass(frozen=True)
class _PipelineTarget:
    project_id: int
    sha: str
    ref: str
    pipeline_id: int | None = None


class Statuses:
    """`request` is a merge request as the API gives it."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._started: dict[str, _PipelineTarget] = {}
        self._parents: dict[str, list[str]] = {}

    def _places(self, request: dict[str, Any], sha: str) -> list[_PipelineTarget]:
        """The best first. A fork's pipeline is usually closed to the bot, so the target project always follows."""
        from_fork = request["source_project_id"] != request["target_project_id"]
        ref = f"refs/merge-requests/{request['iid']}/head" if from_fork else request["source_branch"]
        apart = _PipelineTarget(request["target_project_id"], sha, ref)
        pipeline = request.get("head_pipeline")
        if pipeline and self._ran_for(pipeline, sha):
            return [_PipelineTarget(pipeline["project_id"], pipeline["sha"], pipeline["ref"], pipeline["id"]), apart]
        return [apart]

    def _ran_for(self, pipeline: dict[str, Any], sha: str) -> bool:
        """Just after a push the head pipeline is still that of the commit before."""
        if pipeline["sha"] == sha:
            return True
        if not pipeline["ref"].startswith("refs/merge-requests/") or pipeline["ref"].endswith("/head"):
            return False
        if pipeline["ref"].endswith("/train"):
            # A train's commit may be squashed or rebased, and a push takes the merge request off the train.
            return pipeline.get("status", "running") in _UNFINISHED
        if pipeline["sha"] not in self._parents:
            commit = self._api.find(f"{project(pipeline['project_id'])}/repository/commits/{pipeline['sha']}")
            self._parents[pipeline["sha"]] = commit["parent_ids"] if commit else []
        return sha in self._parents[pipeline["sha"]][1:]

    def stage(self, request: dict[str, Any]) -> Stage:
        for place in self._places(request, request["sha"]):
            path = f"{project(place.project_id)}/repository/commits/{place.sha}/statuses"
            where = {"pipeline_id": place.pipeline_id} if place.pipeline_id else {"ref": place.ref}
            with suppress(Refused):
                jobs = list(self._api.pages(path, name=STATUS_NAME, **where))
                if jobs:
                    return "running" if max(jobs, key=lambda job: job["id"])["status"] in _UNFINISHED else "final"
                if place.project_id == request["target_project_id"]:
                    break
        return "missing"

    def start(self, request: dict[str, Any], sha: str) -> None:
        self._started[sha] = self._post_first(self._places(request, sha), {"state": "running"})

    def finish(self, request: dict[str, Any], sha: str, status: Status) -> None:
        fields = {
            "state": "success" if status.state in (State.SUCCESS, State.NEUTRAL) else "failed",
            "description": one_line(status.title, MAX_FIELD_CHARACTERS),
        }
        if 0 < len(status.url) <= MAX_FIELD_CHARACTERS:
            fields["target_url"] = status.url
        # For a commit that is no longer the head, a new pipeline would become the newest of its branch.
        former = request["sha"] != sha and sha in self._started
        place = self._post_first([self._started[sha]] if former else self._places(request, sha), fields)
        # The merge request's pipeline may have appeared since the start.
        if (started := self._started.pop(sha, place)) != place:
            self._post_first([started], fields)

    def _post_first(self, places: list[_PipelineTarget], fields: dict[str, str]) -> _PipelineTarget:
        for place in places[:-1]:
            with suppress(Refused):
                return self._post(place, fields)
        return self._post(places[-1], fields)

    def _post(self, place: _PipelineTarget, fields: dict[str, str]) -> _PipelineTarget:
        where = {"ref": place.ref} | ({"pipeline_id": place.pipeline_id} if place.pipeline_id else {})
        path = f"{project(place.project_id)}/statuses/{place.sha}"
        try:
            job = self._api.call("POST", path, {"name": STATUS_NAME, **where, **fields}).data
        except Refused as refusal:
            # It is running already, left so by a run that died.
            if fields["state"] == "running" and "Cannot transition status" in str(refusal):
                return place
            raise
        return _PipelineTarget(place.project_id, place.sha, place.ref, job.get("pipeline_id"))
