"""Which of Gitea's events ask for what. Forgejo sends the same headers beside its own."""

from __future__ import annotations

from collections.abc import Callable

from bot.forges.targets import BranchTarget, CommandsTarget, CommitTarget, PullTarget, Target
from bot.forges.webhooks import Delivery, Malformed

REPOSITORY = "repository.full_name"


def targets(delivery: Delivery, is_command: Callable[[str], bool]) -> list[Target]:
    def pull(number: str) -> Target:
        return PullTarget(repository=delivery[REPOSITORY], number=delivery[number])

    def branch(ref: str) -> Target:
        return BranchTarget(repository=delivery[REPOSITORY], base_ref=ref)

    command = is_command(delivery.text("comment.body")) or is_command(delivery.text("changes.body.from"))
    match delivery.header("X-Gitea-Event"), delivery.get("action"):
        case "", _:
            raise Malformed("X-Gitea-Event is missing. Give the webhook the type Gitea or Forgejo.")
        case "pull_request", None:
            raise Malformed("The payload has no action.")
        case "pull_request", "opened" | "synchronized" | "reopened":
            return [pull("pull_request.number")]
        case "pull_request", "edited" if delivery.get("changes.ref"):
            return [pull("pull_request.number")]
        case "pull_request", "closed":
            same_head = CommitTarget(repository=delivery[REPOSITORY], sha=delivery["pull_request.head.sha"])
            merged = delivery.get("pull_request.merged")
            return [same_head, branch(f"refs/heads/{delivery['pull_request.base.ref']}")] if merged else [same_head]
        case "push", _ if delivery.text("ref").startswith("refs/heads/") and delivery.text("after").strip("0"):
            return [branch(delivery["ref"])]
        case "issue_comment", _ if command and delivery.get("is_pull"):
            return [pull("issue.number")]
        case _, "reviewed":
            # The event leaves out the text of comments on lines.
            return [CommandsTarget(repository=delivery[REPOSITORY], number=delivery["pull_request.number"])]
    return []
