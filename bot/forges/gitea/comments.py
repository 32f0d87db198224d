"""Comments on Gitea, which has no suggestions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from bot.forges.base import Anchor, Comment, Draft, Pull, Refused, User
from bot.forges.gitea.api import Api


class Comments:
    def __init__(self, api: Api) -> None:
        self._api = api
        # Where each comment on a line stands, as a reply must repeat it.
        self._places: dict[int, dict[str, Any]] = {}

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
        issue, path = (f"/repos/{pull.ref.repository}/{kind}/{pull.ref.number}" for kind in ("issues", "pulls"))
        listed = self._api.get(f"{issue}/comments")
        reviews = [each for each in self._api.pages(f"{path}/reviews") if each["state"] != "PENDING"]
        if any(review["body"] for review in reviews):
            # A review keeps the text that it was submitted with. Only the timeline shows an edit or a deletion.
            timeline = self._api.pages(f"{issue}/timeline", counted=False)
            listed += [each for each in timeline if each["type"] == "review" and each["body"]]
        on_lines = [
            fields
            for review in reviews
            if review["comments_count"]
            for fields in self._api.get(f"{path}/reviews/{review['id']}/comments")
        ]
        return sorted([*map(self._comment, listed), *self._in_threads(on_lines)], key=lambda comment: comment.id)

    def _in_threads(self, listed: list[dict[str, Any]]) -> Iterator[Comment]:
        """A reply names no parent: it is whatever follows on the same line."""
        openers: dict[tuple[str, int, int], int] = {}
        for fields in sorted(listed, key=lambda fields: int(fields["id"])):
            place = fields["path"], fields["position"], fields["original_position"]
            self._places[fields["id"]] = dict(zip(("path", "new_position", "old_position"), place, strict=True))
            # Two findings can stand on one line, so each comment of the bot's counts as a thread of its own.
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
        self._review(pull, [_placed(draft) for draft in drafts])
        return []

    def reply(self, pull: Pull, comment: Comment, body: str) -> None:
        self._review(pull, [self._places[comment.id] | {"body": body}])

    def _review(self, pull: Pull, comments: list[dict[str, Any]]) -> None:
        review = {"event": "COMMENT", "commit_id": pull.head_sha, "comments": comments}
        self._api.write("POST", f"/repos/{pull.ref.repository}/pulls/{pull.ref.number}/reviews", review)

    def set_resolved(self, pull: Pull, threads: Sequence[Comment], resolved: bool) -> None:
        """Gitea has this call from 1.26 on."""
        with suppress(Refused):
            for comment in threads:
                path = f"/repos/{pull.ref.repository}/pulls/comments/{comment.id}"
                self._api.write("POST", f"{path}/{'resolve' if resolved else 'unresolve'}")


def user_of(fields: dict[str, Any] | None) -> User:
    # A comment that was migrated from another forge has no user.
    return User(fields["login"], fields["id"]) if fields else User("Ghost", -1)


def _placed(draft: Draft) -> dict[str, Any]:
    anchor = draft.anchor
    line = {"new_position": anchor.new_line} if anchor.new_line else {"old_position": anchor.old_line}
    return {"path": anchor.new_path, "body": draft.body, **line}
