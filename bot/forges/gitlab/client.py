"""Merge requests, their notes and their discussions on GitLab."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from bot.forges.base import (
    Anchor,
    CloneAccess,
    Comment,
    Connection,
    Draft,
    Fact,
    ForgeError,
    MergeGroupRef,
    NotReady,
    Pull,
    PullRef,
    Ref,
    Refused,
    Stage,
    Status,
    User,
)
from bot.forges.gitlab.api import Api, project
from bot.forges.gitlab.statuses import Statuses

GUEST, REPORTER, DEVELOPER = 10, 20, 30
# A note is saved more than once as it is created.
_CREATION = timedelta(seconds=1)


class GitLab:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._api = Api(connection)
        self.web_url = self._api.url
        self._statuses = Statuses(self._api)
        # Each merge request as last read, for its pipeline and its diff.
        self._seen: dict[Ref, dict[str, Any]] = {}

    def repositories(self) -> Iterator[str]:
        projects = self._api.pages("/projects", min_access_level=DEVELOPER, archived="false", simple="true")
        return (each["path_with_namespace"] for each in projects)

    def _open(self, repository: str, **query: str) -> Iterator[Any]:
        return self._api.pages(f"{project(repository)}/merge_requests", state="opened", **query)

    def open_pulls(self, repository: str) -> Iterator[Pull]:
        return (_pull(repository, fields) for fields in self._open(repository) if fields["sha"])

    def merge_groups(self, repository: str) -> Iterator[MergeGroupRef]:
        # A merge train runs as a pipeline of each merge request.
        return iter(())

    def status_stage(self, ref: Ref, sha: str) -> Stage:
        assert isinstance(ref, PullRef)
        # The list of merge requests leaves out each one's pipeline.
        return self._statuses.stage(self._api.get(_path(ref)))

    def pulls_with_head(self, repository: str, sha: str) -> Sequence[PullRef]:
        return [PullRef(repository, fields["iid"]) for fields in self._open(repository) if fields["sha"] == sha]

    def peers(self, pull: Pull) -> Sequence[Pull]:
        # A status belongs to a pipeline, and only merge requests from one branch can share that.
        repository = pull.ref.repository
        listed = self._open(repository, source_branch=self._seen[pull.ref]["source_branch"])
        others = [_pull(repository, fields) for fields in listed if fields["iid"] != pull.ref.number]
        return [each for each in (self.pull(pull.ref), *others) if each.open and each.head_sha == pull.head_sha]

    def diagnose(self) -> Sequence[Fact]:
        facts = []
        try:
            facts.append(Fact("ok", f"GitLab knows the token as {self._api.get('/user')['username']}"))
            if "api" not in self._api.get("/personal_access_tokens/self")["scopes"]:
                facts.append(Fact("error", "The token lacks the api scope", "Create a token that has it."))
            if first := next(self.repositories(), None):
                facts.append(Fact("ok", f"GitLab lets it review {first}"))
            else:
                remedy = "Give the token the Developer role in a project or group."
                facts.append(Fact("error", "GitLab lets it review no project", remedy))
        except ForgeError as error:
            suspect = "FORESHOCK_GITLAB_TOKEN" if isinstance(error, Refused) else "the network"
            facts.append(Fact("error", str(error), f"Check {suspect} and FORESHOCK_GITLAB_URL."))
        return facts

    def pull(self, ref: PullRef) -> Pull:
        fields = self._seen[ref] = self._api.get(_path(ref))
        if fields["state"] == "opened" and not fields["sha"]:
            raise NotReady("GitLab has no commit for this merge request yet")
        return _pull(ref.repository, fields)

    def remote(self, repository: str) -> CloneAccess:
        return CloneAccess(f"{self.web_url}/{repository}.git", "oauth2", self.connection.token)

    def file_url(self, repository: str, sha: str, path: str, line: int) -> str:
        return f"{self.web_url}/{repository}/-/blob/{sha}/{quote(os.fsencode(path))}#L{line}"

    def suggestion_tag(self, anchor: Anchor) -> str:
        return f"suggestion:-{anchor.above}+{anchor.below}"

    def _access_level(self, repository: str, user: User) -> int:
        member = self._api.find(f"{project(repository)}/members/all/{user.id}")
        active = member and member["state"] == "active" and member.get("membership_state", "active") == "active"
        return int(member["access_level"]) if active else 0

    def can_write(self, repository: str, user: User) -> bool:
        return self._access_level(repository, user) >= DEVELOPER

    def can_read(self, repository: str, user: User) -> bool:
        fields = self._api.find(project(repository))
        if fields is None:
            return False
        # A public project can keep its code to its members. An internal one is closed to external users, and only an
        # administrator can tell who those are.
        shared = fields["visibility"] != "private" and fields.get("repository_access_level") == "enabled"
        if shared and fields["visibility"] == "public":
            return True
        return self._access_level(repository, user) >= (GUEST if shared else REPORTER)

    def is_private(self, repository: str) -> bool:
        return bool(self._api.get(project(repository))["visibility"] == "private")

    def _comment(self, pull: Pull, note: dict[str, Any], thread: str | None = None) -> Comment:
        created, updated = (datetime.fromisoformat(note[name]) for name in ("created_at", "updated_at"))
        return Comment(
            id=note["id"],
            author=User(note["author"]["username"], note["author"]["id"]),
            body=note["body"],
            created=created,
            updated=updated,
            edited=updated - created > _CREATION,
            own=note["author"]["id"] == self._api.user_id(),
            url=f"{pull.url}#note_{note['id']}",
            thread=thread,
        )

    def comments(self, pull: Pull) -> Sequence[Comment]:
        if not self.connection.token:
            # GitLab shows no notes without a token, even in a public project.
            return []
        found = [
            self._comment(pull, note, None if discussion["individual_note"] else discussion["id"])
            for discussion in self._api.pages(f"{_path(pull.ref)}/discussions")
            for note in discussion["notes"]
            if not note["system"] and not note.get("internal")
        ]
        return sorted(found, key=lambda comment: comment.id)

    def add_comment(self, pull: Pull, body: str) -> Comment:
        return self._comment(pull, self._api.call("POST", f"{_path(pull.ref)}/notes", {"body": body}).data)

    def edit_comment(self, pull: Pull, comment: Comment, body: str) -> None:
        self._api.call("PUT", f"{_path(pull.ref)}/notes/{comment.id}", {"body": body})

    def delete_comment(self, pull: Pull, comment: Comment) -> None:
        self._api.call("DELETE", f"{_path(pull.ref)}/notes/{comment.id}")

    def add_threads(self, pull: Pull, drafts: Sequence[Draft]) -> Sequence[Draft]:
        commits = self._seen[pull.ref].get("diff_refs") or {}
        if commits.get("head_sha") != pull.head_sha:
            raise NotReady("GitLab has not yet prepared the diff of this merge request")
        return [draft for draft in drafts if not self._takes(pull, draft, commits)]

    def _takes(self, pull: Pull, draft: Draft, commits: dict[str, str]) -> bool:
        anchor = draft.anchor
        lines = {name: line for name, line in (("old_line", anchor.old_line), ("new_line", anchor.new_line)) if line}
        paths = {"old_path": anchor.old_path, "new_path": anchor.new_path}
        position = {"position_type": "text", **commits, **paths, **lines}
        try:
            self._api.call("POST", f"{_path(pull.ref)}/discussions", {"body": draft.body, "position": position})
        except Refused as refusal:
            if refusal.status not in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY):
                raise
            return False
        return True

    def set_resolved(self, pull: Pull, threads: Sequence[Comment], resolved: bool) -> None:
        for comment in threads:
            with suppress(Refused):
                self._api.call("PUT", f"{_path(pull.ref)}/discussions/{comment.thread}", {"resolved": resolved})

    def start_status(self, ref: Ref, sha: str) -> None:
        self._statuses.start(self._seen[ref], sha)

    def finish_status(self, ref: Ref, sha: str, status: Status) -> None:
        self._statuses.finish(self._seen[ref], sha, status)


def _path(ref: PullRef) -> str:
    return f"{project(ref.repository)}/merge_requests/{ref.number}"


def _pull(repository: str, fields: dict[str, Any]) -> Pull:
    return Pull(
        ref=PullRef(repository, fields["iid"]),
        open=fields["state"] == "opened",
        author=User(fields["author"]["username"], fields["author"]["id"]),
        head_sha=fields["sha"],
        head_ref=f"refs/merge-requests/{fields['iid']}/head",
        base_ref=f"refs/heads/{fields['target_branch']}",
        url=fields["web_url"],
        from_fork=fields["source_project_id"] != fields["target_project_id"],
    )
