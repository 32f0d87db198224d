"""Which of GitLab's events ask for what."""

from __future__ import annotations

from collections.abc import Callable

from bot.forges.targets import BranchTarget, CommandsTarget, CommitTarget, PipelineTarget, PullTarget, Target
from bot.forges.webhooks import Delivery, Malformed

REPOSITORY = "project.path_with_namespace"

# The sources of pipelines that a merge request can show as its own. An external one is made by a status.
_PIPELINE_SOURCES = ("merge_request_event", "push", "web", "api", "trigger", "schedule", "pipeline")


def targets(delivery: Delivery, is_command: Callable[[str], bool]) -> list[Target]:
    def pull(number: str) -> Target:
        return PullTarget(repository=delivery[REPOSITORY], number=delivery[number])

    def branch(ref: str) -> Target:
        return BranchTarget(repository=delivery[REPOSITORY], base_ref=ref)

    def same_head() -> list[Target]:
        sha = delivery.get("object_attributes.last_commit.id")
        return [CommitTarget(repository=delivery[REPOSITORY], sha=sha)] if sha else []

    changed = any(map(delivery.get, ("object_attributes.oldrev", "changes.target_branch", "changes.draft")))
    on_request = delivery.get("object_attributes.noteable_type") == "MergeRequest"
    match delivery.get("object_kind") or delivery.get("event_name"), delivery.get("object_attributes.action"):
        case None, _:
            raise Malformed("The payload has no object_kind.")
        # The "Test" button sends a merge request with no action.
        case "merge_request", "open" | "reopen" | None:
            return [pull("object_attributes.iid")]
        case "merge_request", "update" if changed:
            return [pull("object_attributes.iid")]
        case "merge_request", "close":
            return same_head()
        case "merge_request", "merge":
            return [*same_head(), branch(f"refs/heads/{delivery['object_attributes.target_branch']}")]
        case "push", _ if delivery.text("ref").startswith("refs/heads/") and delivery.text("after").strip("0"):
            return [branch(delivery["ref"])]
        case "pipeline", _ if delivery.get("object_attributes.source") in _PIPELINE_SOURCES:
            # In a fork, the number is that of a merge request of another project.
            if delivery.get("merge_request.target_project_id") not in (None, delivery.get("project.id")):
                return []
            sha, number = delivery["object_attributes.sha"], delivery.get("merge_request.iid")
            return [PipelineTarget(repository=delivery[REPOSITORY], sha=sha, number=number)]
        case "note", _ if on_request and is_command(delivery.text("object_attributes.note")):
            return [pull("merge_request.iid")]
        case "note", "update" if on_request:
            # The event does not tell what the note said before.
            return [CommandsTarget(repository=delivery[REPOSITORY], number=delivery["merge_request.iid"])]
    return []
