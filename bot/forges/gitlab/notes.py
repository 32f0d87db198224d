"""Notes and discussions on GitLab."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Any

from gitlab.v4.objects import ProjectMergeRequest

from bot.forges.base import Anchor, Comment, Draft, NotReady, Pull, PullRef, Ref, Refused, User
from bot.forges.gitlab.api import Api

# A note is saved more than once as it is created.
_CREATION = timedelta(seconds=1)
# A note that was never edited gives its last activity as lastEditedAt, so only the editor tells.
_LAST_EDITOR = "query($id: NoteID!) { note(id: $id) { lastEditedBy { username } } }"


class Notes:
    def __init__(self, api: Api) -> None:
        self._api = api
        # Each merge request as last read, for its pipeline and its diff.
        self._seen: dict[Ref, ProjectMergeRequest] = {}

    def _request(self, ref: Ref) -> ProjectMergeRequest:
        assert isinstance(ref, PullRef)
        if ref not in self._seen:
            with self._api.reading(ref.repository, f"merge request {ref.number}") as project:
                self._seen[ref] = project.mergerequests.get(ref.number)
        return self._seen[ref]

    @contextmanager
    def _writing(self, pull: Pull, what: str) -> Iterator[ProjectMergeRequest]:
        with self._api.writing(self._request(pull.ref).target_project_id, what) as project:
            yield project.mergerequests.get(pull.ref.number, lazy=True)

    def suggestion_tag(self, anchor: Anchor) -> str:
        return f"suggestion:-{anchor.above}+{anchor.below}"

    def _comment(self, pull: Pull, note: dict[str, Any], thread: str | None = None) -> Comment:
        return Comment(
            id=note["id"],
            author=User(note["author"]["username"], note["author"]["id"]),
            body=note["body"],
            created=datetime.fromisoformat(note["created_at"]),
            updated=datetime.fromisoformat(note["updated_at"]),
            own=note["author"]["id"] == self._api.user_id(),
            url=f"{pull.url}#note_{note['id']}",
            thread=thread,
        )

    def comments(self, pull: Pull) -> Sequence[Comment]:
        if not self._api.connection.token:
            # GitLab shows no notes without a token, even in a public project.
            return []
        with self._api.reading(pull.ref.repository, "the discussions") as project:
            discussions = project.mergerequests.get(pull.ref.number, lazy=True).discussions.list(get_all=True)
        found = [
            self._comment(pull, note, None if discussion.individual_note else discussion.id)
            for discussion in discussions
            for note in discussion.attributes["notes"]
            if not note["system"] and not note.get("internal")
        ]
        return sorted(found, key=lambda comment: comment.id)

    def was_edited(self, pull: Pull, comment: Comment) -> bool:
        if comment.updated - comment.created <= _CREATION:
            return False
        with suppress(Refused), self._api.calling("reading a note's edits"):
            if note := (self._api.graphql(_LAST_EDITOR, id=f"gid://gitlab/Note/{comment.id}") or {}).get("note"):
                # Older releases name the ghost user where nobody has edited.
                return note["lastEditedBy"] not in (None, {"username": "ghost"})
        return True

    def add_comment(self, pull: Pull, body: str) -> Comment:
        with self._writing(pull, "a note") as request:
            note = request.notes.create({"body": body})
        return self._comment(pull, note.attributes)

    def reply(self, pull: Pull, comment: Comment, body: str) -> None:
        with self._writing(pull, "a reply") as request:
            request.discussions.get(str(comment.thread), lazy=True).notes.create({"body": body})

    def edit_comment(self, pull: Pull, comment: Comment, body: str) -> None:
        with self._writing(pull, "a note") as request:
            request.notes.update(comment.id, {"body": body})

    def delete_comment(self, pull: Pull, comment: Comment) -> None:
        with self._writing(pull, "a note") as request:
            request.notes.delete(comment.id)

    def add_threads(self, pull: Pull, drafts: Sequence[Draft]) -> Sequence[Draft]:
        commits = self._request(pull.ref).attributes.get("diff_refs") or {}
        if commits.get("head_sha") != pull.head_sha:
            raise NotReady("GitLab has not yet prepared the diff of this merge request")
        return [draft for draft in drafts if not self._takes(pull, draft, commits)]

    def _takes(self, pull: Pull, draft: Draft, commits: dict[str, str]) -> bool:
        anchor = draft.anchor
        lines = {name: line for name, line in (("old_line", anchor.old_line), ("new_line", anchor.new_line)) if line}
        paths = {"old_path": anchor.old_path, "new_path": anchor.new_path}
        position = {"position_type": "text", **commits, **paths, **lines}
        try:
            with self._writing(pull, "a discussion") as request:
                request.discussions.create({"body": draft.body, "position": position})
        except Refused as refusal:
            if refusal.status not in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY):
                raise
            return False
        return True

    def set_resolved(self, pull: Pull, threads: Sequence[Comment], resolved: bool) -> None:
        for comment in threads:
            with suppress(Refused), self._writing(pull, "a discussion's state") as request:
                request.discussions.update(comment.thread, {"resolved": resolved})
