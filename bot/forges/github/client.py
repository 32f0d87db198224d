"""Pull requests, their comments and their threads on GitHub."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from bot.forges.base import (
    QUEUE_BRANCHES,
    Anchor,
    CloneAccess,
    Comment,
    Connection,
    Draft,
    Fact,
    MergeGroupRef,
    Pull,
    PullRef,
    Ref,
    Refused,
    Stage,
    Status,
    User,
)
from bot.forges.github.api import Api, web_url
from bot.forges.github.doctor import diagnose
from bot.forges.github.statuses import CheckRuns, CommitStatuses

REVIEW_BODY = "foreshock has findings on these lines."

_THREADS = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) {
      nodes { id isResolved comments(first: 1) { nodes { fullDatabaseId } } }
      pageInfo { hasNextPage endCursor }
    }
  } }
}"""


class GitHub:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.web_url = web_url(connection.url)
        self._api = Api(connection)
        self._statuses = CheckRuns(self._api) if self._api.is_app else CommitStatuses(self._api)

    def repositories(self) -> Iterator[str]:
        return (repo["full_name"] for repo in self._served() if not repo["archived"])

    def _served(self) -> Iterator[Any]:
        if not self._api.is_app:
            yield from (repo for repo in self._api.pages(None, "/user/repos") if repo["permissions"]["push"])
            return
        for installation in self._api.pages(None, "/app/installations"):
            # An installation on an enterprise has no login, and no repositories.
            if (owner := installation["account"].get("login")) and not installation["suspended_at"]:
                self._api.grant(owner, installation)
                yield from self._api.pages(owner, "/installation/repositories", "repositories")

    def _pulls(self, repository: str, path: str, **query: str) -> Iterator[Pull]:
        listed = self._api.pages(repository, f"/repos/{repository}{path}", None, **query)
        return (_pull(repository, fields) for fields in listed)

    def open_pulls(self, repository: str) -> Iterator[Pull]:
        return self._pulls(repository, "/pulls", state="open")

    def merge_groups(self, repository: str) -> Iterator[MergeGroupRef]:
        branches = self._api.repo(repository, "GET", f"/git/matching-refs/{QUEUE_BRANCHES}")
        groups = (MergeGroupRef.of_branch(repository, each["ref"], each["object"]["sha"]) for each in branches)
        return filter(None, groups)

    def status_stage(self, ref: Ref, sha: str) -> Stage:
        return self._statuses.stage(ref.repository, sha)

    def pulls_with_head(self, repository: str, sha: str) -> Sequence[PullRef]:
        return [pull.ref for pull in _with_head(self.open_pulls(repository), sha)]

    def peers(self, pull: Pull) -> Sequence[Pull]:
        repository, sha = pull.ref.repository, pull.head_sha
        # The list by commit is one call however many are open, but it misses a commit that only a fork holds.
        with suppress(Refused):
            found = [] if pull.from_fork else _with_head(self._pulls(repository, f"/commits/{sha}/pulls"), sha)
            if pull in found:
                return found
        return _with_head(self.open_pulls(repository), sha)

    def diagnose(self) -> Sequence[Fact]:
        return diagnose(self._api, self.repositories())

    def pull(self, ref: PullRef) -> Pull:
        return _pull(ref.repository, self._api.repo(ref.repository, "GET", f"/pulls/{ref.number}"))

    def remote(self, repository: str) -> CloneAccess:
        return CloneAccess(f"{self.web_url}/{repository}.git", "x-access-token", self._api.token(repository))

    def file_url(self, repository: str, sha: str, path: str, line: int) -> str:
        return f"{self.web_url}/{repository}/blob/{sha}/{quote(os.fsencode(path))}#L{line}"

    def suggestion_tag(self, anchor: Anchor) -> str:
        return "suggestion"

    def _permission(self, repository: str, user: User) -> str:
        try:
            return str(
                self._api.repo(repository, "GET", f"/collaborators/{quote(user.login)}/permission")["permission"]
            )
        except Refused:
            return "none"

    def can_write(self, repository: str, user: User) -> bool:
        return self._permission(repository, user) in ("write", "admin")

    def can_read(self, repository: str, user: User) -> bool:
        try:
            return not self.is_private(repository) or self._permission(repository, user) in ("read", "write", "admin")
        except Refused:
            return False

    def is_private(self, repository: str) -> bool:
        return bool(self._api.repo(repository, "GET")["private"])

    def _comment(self, pull: Pull, fields: dict[str, Any], on_line: bool = False) -> Comment:
        author = _user(fields["user"])
        return Comment(
            id=fields["id"],
            author=author,
            body=fields.get("body") or "",
            created=datetime.fromisoformat(fields["created_at"]),
            updated=datetime.fromisoformat(fields["updated_at"]),
            edited=fields["created_at"] != fields["updated_at"],
            own=author.login == self._api.login(pull.ref.repository),
            url=fields["html_url"],
            thread=str(fields.get("in_reply_to_id") or fields["id"]) if on_line else None,
        )

    def comments(self, pull: Pull) -> Sequence[Comment]:
        repository = pull.ref.repository
        found = [
            self._comment(pull, fields, on_line=kind == "pulls")
            for kind in ("issues", "pulls")
            for fields in self._api.pages(repository, f"/repos/{repository}/{kind}/{pull.ref.number}/comments")
        ]
        return sorted(found, key=lambda comment: (comment.created, comment.id))

    def add_comment(self, pull: Pull, body: str) -> Comment:
        path = f"/issues/{pull.ref.number}/comments"
        return self._comment(pull, self._api.repo(pull.ref.repository, "POST", path, {"body": body}))

    def edit_comment(self, pull: Pull, comment: Comment, body: str) -> None:
        self._api.repo(pull.ref.repository, "PATCH", _path_of(comment), {"body": body})

    def delete_comment(self, pull: Pull, comment: Comment) -> None:
        self._api.repo(pull.ref.repository, "DELETE", _path_of(comment))

    def add_threads(self, pull: Pull, drafts: Sequence[Draft]) -> Sequence[Draft]:
        review = {"event": "COMMENT", "body": REVIEW_BODY, "comments": [_placed(draft) for draft in drafts]}
        if self._takes(pull, "reviews", review):
            return []
        # One bad place refuses the whole review, and the answer does not say which.
        return [draft for draft in drafts if not self._takes(pull, "comments", _placed(draft))]

    def _takes(self, pull: Pull, kind: str, fields: dict[str, Any]) -> bool:
        path = f"/pulls/{pull.ref.number}/{kind}"
        try:
            self._api.repo(pull.ref.repository, "POST", path, {"commit_id": pull.head_sha, **fields})
        except Refused as refusal:
            if refusal.status != HTTPStatus.UNPROCESSABLE_ENTITY:
                raise
            return False
        return True

    def set_resolved(self, pull: Pull, threads: Sequence[Comment], resolved: bool) -> None:
        repository = pull.ref.repository
        if self._api.is_app and self._api.grant(repository).permissions.get("contents") != "write":
            return
        wanted = {comment.thread for comment in threads}
        verb = "resolveReviewThread" if resolved else "unresolveReviewThread"
        mutation = f"mutation($thread: ID!) {{ {verb}(input: {{threadId: $thread}}) {{ clientMutationId }} }}"
        with suppress(Refused):
            for thread in self._review_threads(pull):
                openers = {str(comment["fullDatabaseId"]) for comment in thread["comments"]["nodes"]}
                if openers & wanted and thread["isResolved"] != resolved:
                    self._api.graphql(repository, mutation, thread=thread["id"])

    def _review_threads(self, pull: Pull) -> Iterator[Any]:
        owner, name = pull.ref.repository.split("/")
        after = None
        while True:
            data = self._api.graphql(
                pull.ref.repository, _THREADS, owner=owner, name=name, number=pull.ref.number, after=after
            )
            page = data["repository"]["pullRequest"]["reviewThreads"]
            yield from page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return
            after = page["pageInfo"]["endCursor"]

    def start_status(self, ref: Ref, sha: str) -> None:
        self._statuses.start(ref, sha)

    def finish_status(self, ref: Ref, sha: str, status: Status) -> None:
        self._statuses.finish(ref, sha, status)


def _user(fields: dict[str, Any] | None) -> User:
    # A deleted account leaves null behind.
    return User(fields["login"], fields["id"]) if fields else User("ghost", 0)


def _pull(repository: str, fields: dict[str, Any]) -> Pull:
    head, base = fields["head"], fields["base"]
    return Pull(
        ref=PullRef(repository, fields["number"]),
        open=fields["state"] == "open",
        author=_user(fields["user"]),
        head_sha=head["sha"],
        head_ref=f"refs/pull/{fields['number']}/head",
        base_ref=f"refs/heads/{base['ref']}",
        url=fields["html_url"],
        from_fork=not head["repo"] or head["repo"]["id"] != base["repo"]["id"],
    )


def _with_head(pulls: Iterable[Pull], sha: str) -> list[Pull]:
    return [pull for pull in pulls if pull.open and pull.head_sha == sha]


def _path_of(comment: Comment) -> str:
    return f"/{'pulls' if comment.thread else 'issues'}/comments/{comment.id}"


def _placed(draft: Draft) -> dict[str, Any]:
    anchor = draft.anchor
    fields = {"path": anchor.new_path, "body": draft.body}
    if anchor.new_line is None:
        return {**fields, "side": "LEFT", "line": anchor.old_line}
    start = (
        {"start_side": "RIGHT", "start_line": anchor.new_line - anchor.above} if anchor.above or anchor.below else {}
    )
    return {**fields, **start, "side": "RIGHT", "line": anchor.new_line + anchor.below}
