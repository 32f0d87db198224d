"""Comments and review threads on GitHub. PyGithub has no calls for threads or edits, which only GraphQL knows of."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from http import HTTPStatus
from typing import Any, cast

from github.GithubObject import CompletableGithubObject
from github.IssueComment import IssueComment
from github.NamedUser import NamedUser
from github.Organization import Organization
from github.PullRequest import ReviewComment
from github.PullRequestComment import PullRequestComment
from github.PullRequestReview import PullRequestReview
from github.Repository import Repository

from bot.forges.base import Anchor, Comment, Draft, Pull, Refused, User
from bot.forges.github.api import Api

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
_LAST_EDIT = "query($id: ID!) { node(id: $id) { ... on Comment { lastEditedAt } } }"


class Comments:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._node_ids: dict[str, str] = {}
        # The addresses of the comments that are the text of a review, whose timestamp no edit moves.
        self._reviews: set[str] = set()

    def suggestion_tag(self, anchor: Anchor) -> str:
        return "suggestion"

    def _comment(self, pull: Pull, comment: IssueComment | PullRequestComment) -> Comment:
        author, thread = user_of(comment.user), None
        if isinstance(comment, PullRequestComment):
            # A thread's first comment lacks this field, and PyGithub would fetch the comment again to look for it.
            thread = str(super(CompletableGithubObject, comment).raw_data.get("in_reply_to_id") or comment.id)
        self._node_ids[comment.html_url] = comment.node_id
        return Comment(
            id=comment.id,
            author=author,
            body=comment.body or "",
            created=comment.created_at,
            updated=comment.updated_at,
            own=author.login == self._api.login(pull.ref.repository),
            url=comment.html_url,
            thread=thread,
        )

    def _text_of(self, pull: Pull, review: PullRequestReview) -> Comment:
        self._node_ids[review.html_url] = review.node_id
        self._reviews.add(review.html_url)
        author, time = user_of(review.user), review.submitted_at
        own = author.login == self._api.login(pull.ref.repository)
        return Comment(review.id, author, review.body, time, time, own, review.html_url)

    def comments(self, pull: Pull) -> Sequence[Comment]:
        with self._api.reading(pull.ref.repository, "the comments") as repo:
            found = [self._comment(pull, each) for each in repo.get_issue(pull.ref.number).get_comments()]
            found += [self._comment(pull, each) for each in repo.get_pull(pull.ref.number).get_review_comments()]
            reviews = repo.get_pull(pull.ref.number).get_reviews()
            found += [self._text_of(pull, each) for each in reviews if each.body and each.state != "PENDING"]
        return sorted(found, key=lambda comment: (comment.created, comment.id))

    def was_edited(self, pull: Pull, comment: Comment) -> bool:
        if comment.updated == comment.created and comment.url not in self._reviews:
            return False
        with suppress(Refused), self._api.reading(pull.ref.repository, "a comment's edits"):
            node = self._api.graphql(pull.ref.repository, _LAST_EDIT, id=self._node_ids[comment.url])["node"]
            return node is None or node["lastEditedAt"] is not None
        return True

    def add_comment(self, pull: Pull, body: str) -> Comment:
        with self._api.writing(pull.ref.repository, "a comment") as repo:
            return self._comment(pull, repo.get_issue(pull.ref.number).create_comment(body))

    def reply(self, pull: Pull, comment: Comment, body: str) -> None:
        with self._api.writing(pull.ref.repository, "a reply") as repo:
            repo.get_pull(pull.ref.number).create_review_comment_reply(int(str(comment.thread)), body)

    def edit_comment(self, pull: Pull, comment: Comment, body: str) -> None:
        with self._api.writing(pull.ref.repository, "a comment") as repo:
            _handle(repo, pull, comment).edit(body)

    def delete_comment(self, pull: Pull, comment: Comment) -> None:
        with self._api.writing(pull.ref.repository, "a comment") as repo:
            _handle(repo, pull, comment).delete()

    def add_threads(self, pull: Pull, drafts: Sequence[Draft]) -> Sequence[Draft]:
        if self._takes(pull, drafts, as_review=True):
            return []
        # One bad place refuses the whole review, and the answer does not say which.
        return [draft for draft in drafts if not self._takes(pull, [draft], as_review=False)]

    def _takes(self, pull: Pull, drafts: Sequence[Draft], as_review: bool) -> bool:
        placed = [_placed(draft) for draft in drafts]
        try:
            with self._api.writing(pull.ref.repository, "comments on lines") as repo:
                request, commit = repo.get_pull(pull.ref.number), repo.get_commit(pull.head_sha)
                if as_review:
                    request.create_review(commit, REVIEW_BODY, "COMMENT", cast(list[ReviewComment], placed))
                else:
                    request.create_review_comment(commit=commit, **placed[0])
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
                    with self._api.writing(repository, "a thread's state"):
                        self._api.graphql(repository, mutation, thread=thread["id"])

    def _review_threads(self, pull: Pull) -> Iterator[Any]:
        repository, after = pull.ref.repository, None
        owner, name = repository.split("/")
        while True:
            with self._api.reading(repository, "the threads"):
                data = self._api.graphql(
                    repository, _THREADS, owner=owner, name=name, number=pull.ref.number, after=after
                )
            page = data["repository"]["pullRequest"]["reviewThreads"]
            yield from page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return
            after = page["pageInfo"]["endCursor"]


def user_of(user: NamedUser | Organization | None) -> User:
    # A deleted account leaves null behind.
    return User(user.login, user.id) if user else User("ghost", 0)


def _handle(repo: Repository, pull: Pull, comment: Comment) -> IssueComment | PullRequestComment:
    if comment.thread:
        return repo.get_pull(pull.ref.number).get_review_comment(comment.id)
    return repo.get_issue(pull.ref.number).get_comment(comment.id)


def _placed(draft: Draft) -> dict[str, Any]:
    anchor = draft.anchor
    fields = {"path": anchor.new_path, "body": draft.body}
    if anchor.new_line is None:
        return {**fields, "side": "LEFT", "line": anchor.old_line}
    start = (
        {"start_side": "RIGHT", "start_line": anchor.new_line - anchor.above} if anchor.above or anchor.below else {}
    )
    return {**fields, **start, "side": "RIGHT", "line": anchor.new_line + anchor.below}
