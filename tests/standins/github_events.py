"""GitHub's signed webhooks."""

import hmac
import json
import uuid
from dataclasses import dataclass

from tests.standins.github_app import INSTALLATION_ID
from tests.standins.server import Delivery

_CHANGES = {"base": {"ref": {"from": ""}, "sha": {"from": ""}}, "body": {"from": ""}}


@dataclass(frozen=True)
class MergeGroup:
    repo: object
    head_ref: str
    head_sha: str
    base_ref: str
    base_sha: str

    @property
    def status(self):
        return self.repo.status_of(self.head_sha)


class Events:
    def deliver(self, event, payload):
        body = json.dumps(payload).encode()
        headers = {
            "Content-Type": "application/json",
            "X-GitHub-Event": event,
            "X-GitHub-Delivery": str(uuid.uuid4()),
            "X-Hub-Signature-256": "sha256=" + hmac.new(self.webhook_secret.encode(), body, "sha256").hexdigest(),
        }
        return Delivery("/webhooks/github", headers, body)

    def _event(self, event, action, repo, sender, example, also=None, **fields):
        owner, name = repo.name.split("/")
        repository = {"id": repo.id, "name": name, "full_name": repo.name, "owner": {"login": owner}}
        payload = {
            "action": action,
            "repository": repository | {"private": repo.private, "clone_url": f"{repo.url}.git"},
            "sender": self.user(sender),
            "installation": {"id": INSTALLATION_ID},
            **fields,
        }
        if example:
            also = {"installation": {"id": 1}, "changes": _CHANGES, **(also or {})}
            self.problems += self.contract.check_example(payload, f"{event}.{example}", also)
        return self.deliver(event, payload)

    def pull_event(self, pull, action="opened"):
        """`action` is opened, pushed, retargeted, reopened, ready, closed or merged, on both stand-ins."""
        names = {"pushed": "synchronize", "retargeted": "edited", "ready": "ready_for_review", "merged": "closed"}
        name = names.get(action, action)
        fields = {
            "pushed": {"before": pull.previous_head, "after": pull.head},
            "retargeted": {"changes": {"base": {"ref": {"from": pull.previous_base}, "sha": {"from": pull.start_sha}}}},
        }.get(action, {})
        fields |= {"number": pull.number, "pull_request": self.show_pull(pull) | {"merged": pull.merged}}
        fields["pull_request"]["base"]["repo"].pop("visibility")
        return self._event(
            "pull_request", name, pull.repo, pull.author, "opened" if name == "edited" else name, **fields
        )

    def push_event(self, repo, branch="main"):
        """The contracts have no example of this one."""
        fields = {"ref": f"refs/heads/{branch}", "after": repo.tip(branch), "deleted": False}
        return self.deliver("push", fields | {"repository": {"full_name": repo.name}})

    def comment_event(self, pull, note, action="created", before=""):
        """`action` is created, edited or deleted."""
        comment = {"id": note.id, "body": note.body, "user": self.user(note.author)}
        changes = {"changes": {"body": {"from": before}}} if action == "edited" else {}
        if note.is_review:
            fields = {"review": comment, "pull_request": self.show_pull(pull), **changes}
            action = action.replace("created", "submitted")
            return self._event("pull_request_review", action, pull.repo, note.author, None, **fields)
        if note.thread:
            fields = {"comment": comment, "pull_request": self.show_pull(pull), **changes}
            return self._event("pull_request_review_comment", action, pull.repo, note.author, None, **fields)
        link = {"pull_request": {"url": f"{self.api_url}/repos/{pull.repo.name}/pulls/{pull.number}"}}
        issue = {"number": pull.number, "state": "open" if pull.open else "closed", **link}
        return self._event(
            "issue_comment",
            action,
            pull.repo,
            note.author,
            "created",
            {"issue": link},
            issue=issue,
            comment=comment,
            **changes,
        )

    def rerun_event(self, pull, event="check_run"):
        """ "Re-run" on the check run or on its `check_suite`. As for a fork, neither names the pull request."""
        subject = {"head_sha": pull.head, "pull_requests": [], "app": {"id": int(self.app_id)}}
        if event == "check_run":
            subject |= {"id": pull.status.id, "name": pull.status.name, "external_id": pull.status.external_id}
        return self._event(event, "rerequested", pull.repo, pull.author, "rerequested", **{event: subject})

    def enqueue(self, pull, behind=None):
        """Puts it in the merge queue, first or behind another entry."""
        base = behind.head_sha if behind else pull.repo.tip(pull.base)
        ref = f"refs/heads/gh-readonly-queue/{pull.base}/pr-{pull.number}-{base}"
        head = pull.repo.merge_commit(base, pull.head)
        pull.repo.set_ref(ref, head)
        return MergeGroup(pull.repo, ref, head, f"refs/heads/{pull.base}", base)

    def merge_group_event(self, group):
        fields = {name: getattr(group, name) for name in ("head_ref", "head_sha", "base_ref", "base_sha")}
        action = "checks_requested"
        return self._event("merge_group", action, group.repo, "maintainer", action, merge_group=fields)
