"""The verdict as a job in the pipeline that the merge request shows, without ever weakening that pipeline.

A status that names only a commit and a branch opens a pipeline of its own, which a merge request with its own
pipeline ignores, and so would pass it. And GitLab works a pipeline's status out from its jobs, so in one that ran
none, because it was skipped or its YAML is wrong, a lone success would make the merge request mergeable.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from gitlab.v4.objects import ProjectCommitStatus, ProjectMergeRequest

from bot.forges.answers import one_line
from bot.forges.base import STATUS_NAME, NotReady, Refused, Stage, State, Status
from bot.forges.gitlab.api import Api

MAX_FIELD_CHARACTERS = 255
_UNFINISHED = ("created", "pending", "running")
# The statuses of a pipeline that may have no job that runs.
_MAYBE_IDLE = ("created", "skipped", "failed", "canceled")


@dataclass(frozen=True)
class _Pipeline:
    project_id: int
    sha: str
    ref: str
    # None for the one that a status will open.
    id: int | None = None
    # Empty unless it is one of the project's own CI.
    status: str = field(default="", compare=False)


class Statuses:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._started: dict[str, _Pipeline] = {}
        self._parents: dict[str, list[str]] = {}

    def _pipelines(self, request: ProjectMergeRequest, sha: str) -> list[_Pipeline]:
        """The best first. A fork's pipeline is usually closed to the bot, so the target project follows it."""
        from_fork = request.source_project_id != request.target_project_id
        ref = f"refs/merge-requests/{request.iid}/head" if from_fork else request.source_branch
        apart = _Pipeline(request.target_project_id, sha, ref)
        head = request.attributes.get("head_pipeline")
        if not (head and self._ran_for(head, sha)):
            return [apart]
        status = "" if head.get("source") == "external" else head["status"]
        shown = _Pipeline(head["project_id"], head["sha"], head["ref"], head["id"], status)
        return [shown] if shown.project_id == apart.project_id else [shown, apart]

    def _ran_for(self, pipeline: dict[str, Any], sha: str) -> bool:
        """Just after a push the head pipeline is still that of the commit before."""
        if pipeline["sha"] == sha:
            return True
        if not pipeline["ref"].startswith("refs/merge-requests/") or pipeline["ref"].endswith("/head"):
            return False
        if pipeline["ref"].endswith("/train"):
            # A train's commit may be squashed or rebased, and a push takes the merge request off the train.
            return pipeline["status"] in _UNFINISHED
        if pipeline["sha"] not in self._parents:
            self._parents[pipeline["sha"]] = []
            with suppress(Refused), self._api.reading(pipeline["project_id"], "a commit") as project:
                self._parents[pipeline["sha"]] = project.commits.get(pipeline["sha"]).parent_ids
        return sha in self._parents[pipeline["sha"]][1:]

    def train_commit(self, request: ProjectMergeRequest) -> str | None:
        """That of the merge train's pipeline, if the status would go there."""
        shown = self._pipelines(request, request.sha)[0]
        return shown.sha if shown.id and shown.ref == f"refs/merge-requests/{request.iid}/train" else None

    def _jobs(self, pipeline: _Pipeline, name: str | None = None) -> list[ProjectCommitStatus]:
        where: dict[str, Any] = {"pipeline_id": pipeline.id} if pipeline.id else {"ref": pipeline.ref}
        with self._api.reading(pipeline.project_id, "a pipeline's jobs") as project:
            jobs = project.commits.get(pipeline.sha, lazy=True).statuses.list(get_all=True, name=name, **where)
        # Older releases ignore the filter by pipeline.
        return [job for job in jobs if pipeline.id in (None, job.attributes.get("pipeline_id", pipeline.id))]

    def _own_job(self, request: ProjectMergeRequest, sha: str) -> ProjectCommitStatus | None:
        for pipeline in self._pipelines(request, sha):
            with suppress(Refused):
                if jobs := self._jobs(pipeline, STATUS_NAME):
                    return max(jobs, key=lambda job: int(job.id))
        return None

    def stage(self, request: ProjectMergeRequest) -> Stage:
        job = self._own_job(request, request.sha)
        return "missing" if job is None else "running" if job.status in _UNFINISHED else "final"

    def shows(self, request: ProjectMergeRequest, sha: str, status: Status) -> bool:
        try:
            state = self._state(self._pipelines(request, sha)[0], status)
        except Refused:
            state = self._state(self._pipelines(request, sha)[-1], status)
        if state is None:
            return True
        job = self._own_job(request, sha)
        states = ("skipped", "canceled") if state == "skipped" else (state,)
        return job is not None and job.status in states and job.description == _description(status)

    def _state(self, pipeline: _Pipeline, status: Status) -> str | None:
        """What the job's state must be in this pipeline. None if the pipeline must be left alone."""
        passes = status.state in (State.SUCCESS, State.NEUTRAL)
        if pipeline.status == "created" and passes:
            raise NotReady("GitLab has not yet started the pipeline")
        if pipeline.status in _MAYBE_IDLE:
            jobs = self._jobs(pipeline)
            if not any(job.name != STATUS_NAME and _counts(job) for job in jobs):
                joined = any(job.name == STATUS_NAME for job in jobs)
                # A project may take a skipped pipeline for a success, so a failure does belong in one.
                if not joined and (passes or pipeline.status == "failed"):
                    return None
                return "skipped" if passes else "failed"
        return "success" if passes else "failed"

    def start(self, request: ProjectMergeRequest, sha: str) -> None:
        """Opens no pipeline: the project's own may be about to start, and the last one written to becomes the gate."""
        pipelines = self._pipelines(request, sha)
        if pipelines[0].id and pipelines[0].status not in _MAYBE_IDLE:
            try:
                self._post(pipelines[0], {"state": "running"})
            except Refused as refusal:
                # It is running already, left so by a run that died.
                if "Cannot transition status" not in str(refusal):
                    raise
            self._started[sha] = pipelines[0]

    def finish(self, request: ProjectMergeRequest, sha: str, status: Status) -> None:
        # For a commit that is no longer the head, a new pipeline would become the newest of its branch.
        pipelines = self._pipelines(request, sha) if request.sha == sha else []
        # Another pipeline may have begun since the start. It is written to last, so that it stays the gate.
        if (started := self._started.pop(sha, None)) and started not in pipelines:
            self._finish(started, status)
        for pipeline in pipelines[:-1]:
            with suppress(Refused):
                return self._finish(pipeline, status)
        return self._finish(pipelines[-1], status) if pipelines else None

    def _finish(self, pipeline: _Pipeline, status: Status) -> None:
        if (state := self._state(pipeline, status)) is None:
            return
        fields = {"state": state, "description": _description(status)}
        if 0 < len(status.url) <= MAX_FIELD_CHARACTERS:
            fields["target_url"] = status.url
        try:
            self._post(pipeline, fields)
        except Refused:
            if state != "skipped":
                raise
            # Older releases have no such state. This one keeps the gate shut too.
            self._post(pipeline, fields | {"state": "canceled"})

    def _post(self, pipeline: _Pipeline, fields: dict[str, str]) -> None:
        where = {"ref": pipeline.ref} | ({"pipeline_id": pipeline.id} if pipeline.id else {})
        with self._api.writing(pipeline.project_id, "the status") as project:
            project.commits.get(pipeline.sha, lazy=True).statuses.create({"name": STATUS_NAME, **where, **fields})


def _counts(job: ProjectCommitStatus) -> bool:
    """Whether the job has a say in its pipeline's status."""
    return not (job.status == "skipped" or (job.status == "manual" and job.allow_failure))


def _description(status: Status) -> str:
    return one_line(status.title, MAX_FIELD_CHARACTERS)
