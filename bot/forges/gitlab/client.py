"""Projects, merge requests and people on GitLab."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from gitlab.const import AccessLevel
from gitlab.v4.objects import ProjectMergeRequest

from bot.forges.base import (
    CloneAccess,
    Connection,
    Fact,
    MergeGroupRef,
    NotReady,
    Pull,
    PullRef,
    Ref,
    Refused,
    Stage,
    Status,
    TrainCar,
    User,
    Visibility,
    Wiring,
    WriteGuard,
)
from bot.forges.gitlab.api import Api
from bot.forges.gitlab.doctor import diagnose, wiring
from bot.forges.gitlab.notes import Notes
from bot.forges.gitlab.statuses import Statuses


class GitLab(Notes):
    def __init__(self, connection: Connection, before_write: WriteGuard) -> None:
        super().__init__(Api(connection, before_write))
        self.connection = connection
        self.web_url = self._api.url
        self._statuses = Statuses(self._api)

    def repositories(self) -> Iterator[str]:
        filters: dict[str, Any] = {
            "min_access_level": AccessLevel.DEVELOPER.value,
            "archived": "false",
            "simple": "true",
        }
        with self._api.calling("listing the projects"):
            yield from (each.path_with_namespace for each in self._api.client.projects.list(iterator=True, **filters))

    def _open(self, repository: str, **filters: Any) -> Iterator[Pull]:
        with self._api.reading(repository, "the merge requests") as project:
            listed = project.mergerequests.list(iterator=True, state="opened", **filters)
            yield from (_pull(repository, request) for request in listed if request.sha)

    def open_pulls(self, repository: str, base_ref: str = "") -> Iterator[Pull]:
        return self._open(repository, target_branch=base_ref.removeprefix("refs/heads/") or None)

    def merge_groups(self, repository: str) -> Iterator[MergeGroupRef]:
        # A merge train runs as a pipeline of each merge request.
        return iter(())

    def train_car(self, pull: Pull) -> TrainCar | None:
        request = self._request(pull.ref)
        if not (commit := self._statuses.train_commit(request)):
            return None
        with self._api.reading(pull.ref.repository, "the merge trains") as project:
            cars = project.merge_trains.list(get_all=True, scope="active", sort="asc")
        train = [car for car in cars if car.target_branch == request.target_branch]
        numbers = [car.merge_request["iid"] for car in train]
        ahead = train[: numbers.index(request.iid)] if request.iid in numbers else []
        if ahead and not ahead[-1].pipeline:
            raise NotReady("GitLab is rebuilding the merge train")
        return TrainCar(commit, ahead[-1].pipeline["sha"] if ahead else "")

    def status_stage(self, ref: Ref, sha: str) -> Stage:
        return self._statuses.stage(self._request(ref))

    def shows(self, ref: Ref, sha: str, status: Status) -> bool:
        return self._statuses.shows(self._request(ref), sha, status)

    def pulls_with_head(self, repository: str, sha: str) -> Sequence[PullRef]:
        return [pull.ref for pull in self._open(repository) if pull.head_sha == sha]

    def peers(self, pull: Pull) -> Sequence[Pull]:
        # A status belongs to a pipeline, and only merge requests from one branch can share that.
        listed = self._open(pull.ref.repository, source_branch=self._request(pull.ref).source_branch)
        others = [each for each in listed if each.ref != pull.ref]
        return [each for each in (self.pull(pull.ref), *others) if each.open and each.head_sha == pull.head_sha]

    def diagnose(self) -> Sequence[Fact]:
        return diagnose(self._api, self.repositories())

    def wiring(self, repository: str) -> Wiring:
        return wiring(self._api, repository, self.is_bot)

    def pull(self, ref: PullRef) -> Pull:
        self._seen.pop(ref, None)
        request = self._request(ref)
        if request.state == "opened" and not request.sha:
            raise NotReady("GitLab has no commit for this merge request yet")
        return _pull(ref.repository, request)

    def remote(self, repository: str) -> CloneAccess:
        return CloneAccess(f"{self.web_url}/{repository}.git", "oauth2", self.connection.token)

    def file_url(self, repository: str, sha: str, path: str, line: int) -> str:
        return f"{self.web_url}/{repository}/-/blob/{sha}/{quote(os.fsencode(path))}#L{line}"

    def _access_level(self, repository: str, user: User) -> int | None:
        try:
            with self._api.reading(repository, "a member") as project:
                member = project.members_all.get(user.id)
        except Refused as refusal:
            return AccessLevel.NO_ACCESS if refusal.status == HTTPStatus.NOT_FOUND else None
        is_active = member.state == "active" and member.attributes.get("membership_state", "active") == "active"
        return int(member.access_level) if is_active else AccessLevel.NO_ACCESS

    def can_write(self, repository: str, user: User) -> bool | None:
        level = self._access_level(repository, user)
        return None if level is None else level >= AccessLevel.DEVELOPER

    def can_read(self, repository: str, user: User) -> bool:
        try:
            visibility = self.visibility(repository)
        except Refused:
            return False
        # An internal project is closed to external users, and only an administrator can tell who those are.
        least = AccessLevel.GUEST if visibility is Visibility.INTERNAL else AccessLevel.REPORTER
        return visibility is Visibility.PUBLIC or (self._access_level(repository, user) or 0) >= least

    def visibility(self, repository: str) -> Visibility:
        with self._api.calling(f"reading project {repository}"):
            fields = self._api.client.projects.get(repository).attributes
        # A public project can keep its code to its members. Without a token, only a public one answers, in brief.
        if fields.get("repository_access_level", "enabled") != "enabled":
            return Visibility.PRIVATE
        return Visibility[fields.get("visibility", "public").upper()]

    def is_bot(self, user: User) -> bool:
        """The user of a project's or a group's token, or a service account."""
        with suppress(Refused), self._api.calling("reading a user"):
            return bool(self._api.client.users.get(user.id).attributes.get("bot"))
        return False

    def start_status(self, ref: Ref, sha: str) -> None:
        self._statuses.start(self._request(ref), sha)

    def finish_status(self, ref: Ref, sha: str, status: Status) -> None:
        self._statuses.finish(self._request(ref), sha, status)


def _pull(repository: str, request: ProjectMergeRequest) -> Pull:
    return Pull(
        ref=PullRef(repository, request.iid),
        open=request.state == "opened",
        author=User(request.author["username"], request.author["id"]),
        head_sha=request.sha,
        head_ref=f"refs/merge-requests/{request.iid}/head",
        base_ref=f"refs/heads/{request.target_branch}",
        url=request.web_url,
        from_fork=request.source_project_id != request.target_project_id,
    )
