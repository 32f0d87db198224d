"""Comments on Gitea, which has no suggestions and no call to resolve a conversation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from bot.forges.base import Anchor, Comment, Draft, Pull, User
from bot.forges.gitea.api import Api


class Comments:
    def __init__(self, api: Api) -> None:
        self._api = api

    def suggestion_tag(self, anchor: Anchor) -> str | None:
        return None

    def _comment(self, fields: dict[str, Any], thread: str | None = None) -> Comment:
        author = user_of(fields["user"])
        return Comment(
            id=fields["id"],
            author=author,
            body=fields["body"],
            created=datetime.fromisoformat(fields["created_at"]),
            updated=datetime.fromisoformat(fields["updated_at"]),
            own=author.id == self._api.user_id(),
            url=fields["html_url"],
            thread=thread,
        )

    def comments(self, pull: Pull) -> Sequence[Comment]:
        listed = self._api.get(f"/repos/{pull.ref.repository}/issues/{pull.ref.number}/comments")
        return sorted([*map(self._comment, listed), *self._on_lines(pull)], key=lambda comment: comment.id)

    def _on_lines(self, pull: Pull) -> Iterator[Comment]:
        """They are listed only by review. A reply names no parent: it is whatever follows on the same line."""
        path = f"/repos/{pull.ref.repository}/pulls/{pull.ref.number}/reviews"
        reviews = [each for each in self._api.pages(path) if each["comments_count"] and each["state"] != "PENDING"]
        listed = [fields for review in reviews for fields in self._api.get(f"{path}/{review['id']}/comments")]
        openers: dict[tuple[str, int, int], int] = {}
        for fields in sorted(listed, key=lambda fields: int(fields["id"])):
            place = fields["path"], fields["position"], fields["original_position"]
            # The bot never replies, so each of its comments opens a thread, even beside another.
            if place not in openers or user_of(fields["user"]).id == self._api.user_id():
                openers[place] = fields["id"]
            yield self._comment(fields, str(openers[place]))

    def was_edited(self, pull: Pull, comment: Comment) -> bool:
        return comment.updated != comment.created

    def add_comment(self, pull: Pull, body: str) -> Comment:
        path = f"/repos/{pull.ref.repository}/issues/{pull.ref.number}/comments"
        return self._comment(self._api.write("POST", path, {"body": body}))

    def edit_comment(self, pull: Pull, comment: Comment, body: str) -> None:
        self._api.write("PATCH", f"/repos/{pull.ref.repository}/issues/comments/{comment.id}", {"body": body})

    def delete_comment(self, pull: Pull, comment: Comment) -> None:
        self._api.write("DELETE", f"/repos/{pull.ref.repository}/issues/comments/{comment.id}")

    def add_threads(self, pull: Pull, drafts: Sequence[Draft]) -> Sequence[Draft]:
        """Gitea refuses no place, not even a wrong one."""
        review = {"event": "COMMENT", "commit_id": pull.head_sha, "comments": [_placed(draft) for draft in drafts]}
        self._api.write("POST", f"/repos/{pull.ref.repository}/pulls/{pull.ref.number}/reviews", review)
        return []

    def set_resolved(self, pull: Pull, threads: Sequence[Comment], resolved: bool) -> None:
        pass


def user_of(fields: dict[str, Any] | None) -> User:
    # A comment that was migrated from another forge has no user.
    return User(fields["login"], fields["id"]) if fields else User("Ghost", -1)


def _placed(draft: Draft) -> dict[str, Any]:
    anchor = draft.anchor
    line = {"new_position": anchor.new_line} if anchor.new_line else {"old_position": anchor.old_line}
    return {"path": anchor.new_path, "body": draft.body, **line}
