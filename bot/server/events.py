"""Which events ask for what. Nothing but names, numbers and commit ids is taken from a payload."""

from __future__ import annotations

from typing import Any

from bot.commenter.commands import is_command
from bot.forges.base import STATUS_NAME, MergeGroupRef
from bot.forges.github import ref_of_check_run
from bot.server.jobs import CommitTarget, MergeGroupTarget, PipelineTarget, PullTarget, SweepTarget, Target, target_of

# The sources of pipelines that a merge request can show as its own. An external one is made by a status.
_PIPELINE_SOURCES = ("merge_request_event", "push", "web", "api", "trigger", "schedule", "pipeline")


class Malformed(Exception):
    """The text names the field."""


class Payload:
    def __init__(self, data: object) -> None:
        if not isinstance(data, dict):
            raise Malformed("The payload is not a JSON object.")
        self._data = data

    def get(self, path: str) -> Any:
        value: Any = self._data
        for name in path.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        return value

    def text(self, path: str) -> str:
        return value if isinstance(value := self.get(path), str) else ""

    def __getitem__(self, path: str) -> Any:
        if (value := self.get(path)) is None:
            raise Malformed(f"The payload has no {path}.")
        return value


def github_target(event: str, payload: Payload) -> Target | None:
    def pull(number: str) -> Target:
        return PullTarget(repository=payload["repository.full_name"], number=payload[number])

    def commit(sha: str) -> Target:
        return CommitTarget(repository=payload["repository.full_name"], sha=payload[sha])

    # An edit or a deletion can withdraw an acceptance.
    command = is_command(payload.text("comment.body")) or is_command(payload.text("changes.body.from"))
    match event, payload.get("action"):
        case "", _:
            raise Malformed("X-GitHub-Event is missing.")
        case "pull_request", None:
            raise Malformed("The payload has no action.")
        case "pull_request", "opened" | "synchronize" | "reopened" | "ready_for_review":
            return pull("pull_request.number")
        case "pull_request", "edited" if payload.get("changes.base"):
            return pull("pull_request.number")
        case "pull_request", "closed":
            # Pull requests with one head share the worse status, so the others may be owed a better one.
            return commit("pull_request.head.sha")
        case "issue_comment", _ if command and payload.get("issue.pull_request") is not None:
            return pull("issue.number")
        case "pull_request_review_comment", _ if command:
            return pull("pull_request.number")
        case "merge_group", "checks_requested":
            fields = {name: payload[f"merge_group.{name}"] for name in ("head_ref", "head_sha", "base_sha")}
            return MergeGroupTarget(repository=payload["repository.full_name"], **fields)
        case "check_run", "rerequested" if payload["check_run.name"] == STATUS_NAME:
            ref = ref_of_check_run(payload["repository.full_name"], payload.text("check_run.external_id"))
            return target_of(ref) if ref else commit("check_run.head_sha")
        case "check_suite", "rerequested":
            branch = f"refs/heads/{payload.text('check_suite.head_branch')}"
            group = MergeGroupRef.of_branch(payload["repository.full_name"], branch, payload["check_suite.head_sha"])
            return target_of(group) if group else commit("check_suite.head_sha")
        case ("installation", "created" | "unsuspend") | ("installation_repositories", "added"):
            return SweepTarget()
    return None


def gitlab_target(payload: Payload) -> Target | None:
    def pull(number: str) -> Target:
        return PullTarget(repository=payload["project.path_with_namespace"], number=payload[number])

    changed = any(map(payload.get, ("object_attributes.oldrev", "changes.target_branch", "changes.draft")))
    match payload.get("object_kind") or payload.get("event_name"), payload.get("object_attributes.action"):
        case None, _:
            raise Malformed("The payload has no object_kind.")
        case "merge_request", "open" | "reopen":
            return pull("object_attributes.iid")
        case "merge_request", "update" if changed:
            return pull("object_attributes.iid")
        # The "Test" button sends a merge request with no action.
        case "merge_request", None:
            return pull("object_attributes.iid")
        case "merge_request", "close" | "merge" if sha := payload.get("object_attributes.last_commit.id"):
            return CommitTarget(repository=payload["project.path_with_namespace"], sha=sha)
        case "pipeline", _ if payload.get("object_attributes.source") in _PIPELINE_SOURCES:
            # In a fork, the number is that of a merge request of another project.
            if payload.get("merge_request.target_project_id") not in (None, payload.get("project.id")):
                return None
            return PipelineTarget(
                repository=payload["project.path_with_namespace"],
                sha=payload["object_attributes.sha"],
                number=payload.get("merge_request.iid"),
            )
        case "note", _ if payload.get("object_attributes.noteable_type") == "MergeRequest":
            return pull("merge_request.iid") if is_command(payload.text("object_attributes.note")) else None
    return None
