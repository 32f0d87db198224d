"""Repositories, pull requests and people on GitHub."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import quote

from github.GithubObject import NotSet
from github.PaginatedList import PaginatedList
from github.PullRequest import PullRequest
from github.Repository import Repository

from bot.forges.answers import not_json
from bot.forges.base import (
    QUEUE_BRANCHES,
    CloneAccess,
    Connection,
    Fact,
    MergeGroupRef,
    Pull,
    PullRef,
    Ref,
    Refused,
    Stage,
    Status,
    User,
    Visibility,
    Wiring,
    WriteGuard,
)
from bot.forges.github.addresses import web_url
from bot.forges.github.api import Api, owner_of
from bot.forges.github.comments import Comments, user_of
from bot.forges.github.doctor import diagnose, wiring
from bot.forges.github.statuses import CheckRuns, CommitStatuses


class GitHub(Comments):
    def __init__(self, connection: Connection, before_write: WriteGuard) -> None:
        super().__init__(Api(connection, before_write))
        self.connection = connection
        self.web_url = web_url(connection.url)
        self._statuses = CheckRuns(self._api) if self._api.is_app else CommitStatuses(self._api)
        # A pull request comes with a description of its repository, which saves a call.
        self._described: dict[str, Repository] = {}

    def repositories(self) -> Iterator[str]:
        with self._api.calling("listing the repositories"):
            if not self._api.is_app:
                listed = self._api.client("").get_user().get_repos()
                yield from (repo.full_name for repo in listed if repo.permissions.push and not repo.archived)
                return
            for installation in self._api.app.get_installations():
                if (owner := owner_of(installation)) and not installation.suspended_at:
                    self._api.grant(owner, installation)
                    with self._api.calling("listing the repositories", owner):
                        # Installation.get_repos would make a token of its own at every sweep.
                        requester, path = self._api.client(owner).requester, "/installation/repositories"
                        listed = PaginatedList(Repository, requester, path, None, list_item="repositories")
                        yield from (repo.full_name for repo in listed if not repo.archived)

    def open_pulls(self, repository: str, base_ref: str = "") -> Iterator[Pull]:
        with self._api.reading(repository, "the pull requests") as repo:
            for request in repo.get_pulls("open", base=base_ref.removeprefix("refs/heads/") or NotSet):
                yield _pull(repository, request)

    def merge_groups(self, repository: str) -> Iterator[MergeGroupRef]:
        with self._api.reading(repository, "the merge queue") as repo:
            branches = repo.get_git_matching_refs(QUEUE_BRANCHES)
            yield from filter(None, (MergeGroupRef.of_branch(repository, it.ref, it.object.sha) for it in branches))

    def train_car(self, pull: Pull) -> None:
        return None

    def status_stage(self, ref: Ref, sha: str) -> Stage:
        return self._statuses.stage(ref.repository, sha)

    def shows(self, ref: Ref, sha: str, status: Status) -> bool:
        return self._statuses.shows(ref.repository, sha, status)

    def pulls_with_head(self, repository: str, sha: str) -> Sequence[PullRef]:
        return [pull.ref for pull in _with_head(self.open_pulls(repository), sha)]

    def peers(self, pull: Pull) -> Sequence[Pull]:
        repository, sha = pull.ref.repository, pull.head_sha
        # The list by commit is one call however many are open, but it misses a commit that only a fork holds.
        if not pull.from_fork:
            with suppress(Refused), self._api.reading(repository, "the pull requests") as repo:
                found = _with_head((_pull(repository, each) for each in repo.get_commit(sha).get_pulls()), sha)
                if pull in found:
                    return found
        return _with_head(self.open_pulls(repository), sha)

    def diagnose(self) -> Sequence[Fact]:
        return diagnose(self._api, self.repositories())

    def wiring(self, repository: str) -> Wiring:
        return wiring(self._api, repository)

    def pull(self, ref: PullRef) -> Pull:
        with self._api.reading(ref.repository, f"pull request {ref.number}") as repo:
            request = repo.get_pull(ref.number)
            pull = _pull(ref.repository, request)
        self._described[ref.repository] = request.base.repo
        return pull

    def remote(self, repository: str) -> CloneAccess:
        return CloneAccess(f"{self.web_url}/{repository}.git", "x-access-token", self._api.token(repository))

    def file_url(self, repository: str, sha: str, path: str, line: int) -> str:
        return f"{self.web_url}/{repository}/blob/{sha}/{quote(os.fsencode(path))}#L{line}"

    def _permission(self, repository: str, user: User) -> str | None:
        try:
            with self._api.reading(repository, "a permission") as repo:
                return repo.get_collaborator_permission(user.login)
        except Refused as refusal:
            return "none" if refusal.status == HTTPStatus.NOT_FOUND else None

    def can_write(self, repository: str, user: User) -> bool | None:
        permission = self._permission(repository, user)
        return None if permission is None else permission in ("write", "admin")

    def can_read(self, repository: str, user: User) -> bool:
        try:
            is_public = self.visibility(repository) is Visibility.PUBLIC
        except Refused:
            return False
        return is_public or self._permission(repository, user) in ("read", "write", "admin")

    def visibility(self, repository: str) -> Visibility:
        try:
            with self._api.reading(repository, "the visibility") as repo:
                return _visibility(self._described.get(repository, repo))
        except Refused as refusal:
            if refusal.status != HTTPStatus.FORBIDDEN:
                raise
        # An organisation with an IP allow list refuses a token even for what it shows to everyone.
        with self._api.calling(f"reading the visibility of {repository}"):
            return _visibility(self._api.anonymous.get_repo(repository))

    def is_bot(self, user: User) -> bool:
        # No person's name can hold brackets.
        return user.login.endswith("[bot]")

    def start_status(self, ref: Ref, sha: str) -> None:
        self._statuses.start(ref, sha)

    def finish_status(self, ref: Ref, sha: str, status: Status) -> None:
        self._statuses.finish(ref, sha, status)


def _pull(repository: str, request: PullRequest) -> Pull:
    head, base = request.head, request.base
    if head is None:
        # PyGithub takes any page for an object with no fields.
        raise not_json(f"reading a pull request of {repository} on GitHub")
    return Pull(
        ref=PullRef(repository, request.number),
        open=request.state == "open",
        author=user_of(request.user),
        head_sha=head.sha,
        head_ref=f"refs/pull/{request.number}/head",
        base_ref=f"refs/heads/{base.ref}",
        url=request.html_url,
        from_fork=not head.repo or head.repo.id != base.repo.id,
    )


def _visibility(repo: Repository) -> Visibility:
    return Visibility.__members__.get(str(repo.visibility).upper(), Visibility.PRIVATE)


def _with_head(pulls: Iterable[Pull], sha: str) -> list[Pull]:
    return [pull for pull in pulls if pull.open and pull.head_sha == sha]
