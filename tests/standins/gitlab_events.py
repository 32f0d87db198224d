"""GitLab's webhooks, with a secret token or a signature."""

import base64
import hmac
import json
import time
import uuid

from tests.standins.server import Delivery

SIGNING_KEY = b"0123456789abcdef0123456789abcdef"
_CHANGES = {"target_branch": {"previous": "", "current": ""}, "draft": {"previous": True, "current": False}}


class Events:
    signing_token = "whsec_" + base64.b64encode(SIGNING_KEY).decode()
    # With this set, deliveries carry a signature and no X-Gitlab-Token.
    signs = False

    def deliver(self, event, payload, timestamp=None):
        body, id, timestamp = json.dumps(payload).encode(), str(uuid.uuid4()), str(int(timestamp or time.time()))
        headers = {"Content-Type": "application/json", "X-Gitlab-Event": event, "Idempotency-Key": id}
        if self.signs:
            signature = base64.b64encode(hmac.digest(SIGNING_KEY, f"{id}.{timestamp}.".encode() + body, "sha256"))
            headers |= {
                "webhook-id": id,
                "webhook-timestamp": timestamp,
                "webhook-signature": f"v1,{signature.decode()}",
            }
        else:
            headers["X-Gitlab-Token"] = self.webhook_secret
        return Delivery("/webhooks/gitlab", headers, body)

    def _event(self, event, kind, repo, sender, also=None, **fields):
        project = {"id": repo.id, "path_with_namespace": repo.name, "git_http_url": f"{repo.url}.git"}
        payload = {"object_kind": kind, "event_type": kind, "user": self.user(sender), "project": project, **fields}
        self.problems += self.contract.check_example(payload, kind, also)
        return self.deliver(event, payload)

    def _attributes(self, pull):
        shown = self.show_pull(pull)
        same = ("iid", "state", "draft", "source_branch", "target_branch", "source_project_id", "target_project_id")
        return {name: shown[name] for name in same} | {"last_commit": {"id": pull.head}}

    def pull_event(self, pull, action="opened"):
        """`action` is opened, pushed, retargeted, reopened, ready, closed or merged, on both stand-ins."""
        attributes = self._attributes(pull)
        names = {"opened": "open", "reopened": "reopen", "closed": "close", "merged": "merge"}
        attributes["action"] = names.get(action, "update")
        if action == "pushed":
            attributes["oldrev"] = pull.previous_head
        changes = {
            "retargeted": {"target_branch": {"previous": pull.previous_base, "current": pull.base}},
            "ready": {"draft": _CHANGES["draft"]},
        }.get(action, {})
        also = {"object_attributes": {"oldrev": ""}, "changes": _CHANGES}
        fields = {"object_attributes": attributes, "changes": changes}
        return self._event("Merge Request Hook", "merge_request", pull.repo, pull.author, also, **fields)

    def pipeline_event(self, pull, source="merge_request_event"):
        """The contracts have no example of this one."""
        pipeline = pull.head_pipeline
        request = {"iid": pull.number, "target_project_id": pull.repo.id}
        payload = {
            "object_kind": "pipeline",
            "object_attributes": {"id": pipeline.id, "sha": pipeline.sha, "source": source, "status": "running"},
            "merge_request": request if source == "merge_request_event" else None,
            "project": {"id": pipeline.project_id, "path_with_namespace": pull.repo.name},
        }
        return self.deliver("Pipeline Hook", payload)

    def push_event(self, repo, branch="main"):
        """The contracts have no example of this one."""
        fields = {"object_kind": "push", "ref": f"refs/heads/{branch}", "after": repo.tip(branch)}
        return self.deliver("Push Hook", fields | {"project": {"id": repo.id, "path_with_namespace": repo.name}})

    def comment_event(self, pull, note, action="created", before=""):
        """GitLab does not tell what an edited note said before, and sends nothing for a deleted one."""
        if action == "deleted":
            return None
        attributes = {"id": note.id, "note": note.body, "noteable_type": "MergeRequest", "system": False}
        attributes |= {"author_id": self.user_ids[note.author], "action": "create" if action == "created" else "update"}
        fields = {"object_attributes": attributes, "merge_request": self._attributes(pull)}
        return self._event("Note Hook", "note", pull.repo, note.author, **fields)
