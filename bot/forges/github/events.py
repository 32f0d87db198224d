"""Which of GitHub's events ask for what."""

from __future__ import annotations

from collections.abc import Callable

from bot.forges.base import STATUS_NAME, MergeGroupRef
from bot.forges.github.subjects import ref_of_check_run
from bot.forges.targets import BranchTarget, CommitTarget, MergeGroupTarget, PullTarget, SweepTarget, Target, target_of
from bot.forges.webhooks import Delivery, Malformed

REPOSITORY = "repository.full_name"


def targets(delivery: Delivery, is_command: Callable[[str], bool]) -> list[Target]:
    def pull(number: str) -> Target:
        return PullTarget(repository=delivery[REPOSITORY], number=delivery[number])

    def commit(sha: str) -> Target:
        return CommitTarget(repository=delivery[REPOSITORY], sha=delivery[sha])

    def branch(ref: str) -> Target:
        return BranchTarget(repository=delivery[REPOSITORY], base_ref=ref)

    # An edit or a deletion can withdraw an acceptance.
    command = any(is_command(delivery.text(field)) for field in ("comment.body", "review.body", "changes.body.from"))
    match delivery.header("X-GitHub-Event"), delivery.get("action"):
        case "", _:
            raise Malformed("X-GitHub-Event is missing.")
        case "pull_request", None:
            raise Malformed("The payload has no action.")
        case "pull_request", "opened" | "synchronize" | "reopened" | "ready_for_review":
            return [pull("pull_request.number")]
        case "pull_request", "edited" if delivery.get("changes.base"):
            return [pull("pull_request.number")]
        case "pull_request", "closed" if delivery.get("pull_request.merged"):
            return [commit("pull_request.head.sha"), branch(f"refs/heads/{delivery['pull_request.base.ref']}")]
        case "pull_request", "closed":
            # Pull requests with one head share the worse status, so the others may be owed a better one.
            return [commit("pull_request.head.sha")]
        case "push", _ if delivery.text("ref").startswith("refs/heads/") and not delivery.get("deleted"):
            return [branch(delivery["ref"])]
        case "issue_comment", _ if command and delivery.get("issue.pull_request") is not None:
            return [pull("issue.number")]
        case "pull_request_review" | "pull_request_review_comment", _ if command:
            return [pull("pull_request.number")]
        case "merge_group", "checks_requested":
            fields = {name: delivery[f"merge_group.{name}"] for name in ("head_ref", "head_sha", "base_sha")}
            return [MergeGroupTarget(repository=delivery[REPOSITORY], **fields)]
        case "check_run", "rerequested" if delivery["check_run.name"] == STATUS_NAME:
            ref = ref_of_check_run(delivery[REPOSITORY], delivery.text("check_run.external_id"))
            return [target_of(ref) if ref else commit("check_run.head_sha")]
        case "check_suite", "rerequested":
            head_ref = f"refs/heads/{delivery.text('check_suite.head_branch')}"
            group = MergeGroupRef.of_branch(delivery[REPOSITORY], head_ref, delivery["check_suite.head_sha"])
            return [target_of(group) if group else commit("check_suite.head_sha")]
        case ("installation", "created" | "unsuspend") | ("installation_repositories", "added"):
            return [SweepTarget()]
    return []
