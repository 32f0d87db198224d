"""Repositories, pull requests and statuses on Gitea."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from bot.forges.answers import one_line
from bot.forges.base import (
    STATUS_NAME,
    CloneAccess,
    Connection,
    Fact,
    MergeGroupRef,
    NotReady,
    Pull,
    PullRef,
    Ref,
    Stage,
    State,
    Status,
    User,
    Visibility,
    Wiring,
    WriteGuard,
)
from bot.forges.gitea.api import Api
from bot.forges.gitea.comments import Comments, user_of
from bot.forges.gitea.doctor import diagnose, wiring
from bot.forges.gitea.permissions import has_access, visibility_of

MAX_DESCRIPTION_CHARACTERS = 255
# The user that Gitea Actions acts as. The API marks no other account as a bot.
_ACTIONS_USER_ID = -2


class Gitea(Comments):
    def __init__(self, connection: Connection, before_write: WriteGuard) -> None:
        super().__init__(Api(connection, before_write))
        self.connection = connection
        self.web_url = connection.url

    def repositories(self) -> Iterator[str]:
        listed = self._api.pages("/user/repos")
        return (
            repo["full_name"]
            for repo in listed
            if repo["permissions"]["push"]
            and repo["has_pull_requests"]
            and not (repo["archived"] or repo["empty"] or repo["mirror"])
        )

    def open_pulls(self, repository: str, base_ref: str = "") -> Iterator[Pull]:
        # Older releases ignore the filter.
        wanted = base_ref.removeprefix("refs/heads/") or None
        listed = self._api.pages(f"/repos/{repository}/pulls", state="open", base_branch=wanted)
        pulls = (_pull(repository, fields) for fields in listed if fields and fields["head"]["sha"])
        return (pull for pull in pulls if base_ref in ("", pull.base_ref))

    def merge_groups(self, repository: str) -> Iterator[MergeGroupRef]:
        return iter(())

    def train_car(self, pull: Pull) -> None:
        return None

    def pulls_with_head(self, repository: str, sha: str) -> Sequence[PullRef]:
        return [pull.ref for pull in self.open_pulls(repository) if pull.head_sha == sha]

    def peers(self, pull: Pull) -> Sequence[Pull]:
        others = [each for each in self.open_pulls(pull.ref.repository) if each.ref != pull.ref]
        return [each for each in (self.pull(pull.ref), *others) if each.open and each.head_sha == pull.head_sha]

    def diagnose(self) -> Sequence[Fact]:
        return diagnose(self._api, self.repositories())

    def wiring(self, repository: str) -> Wiring:
        return wiring(self._api, repository)

    def pull(self, ref: PullRef) -> Pull:
        pull = _pull(ref.repository, self._api.get(f"/repos/{ref.repository}/pulls/{ref.number}"))
        if pull.open and not pull.head_sha:
            raise NotReady("Gitea has no commit for this pull request yet")
        return pull

    def remote(self, repository: str) -> CloneAccess:
        return CloneAccess(f"{self.web_url}/{repository}.git", "oauth2", self.connection.token)

    def file_url(self, repository: str, sha: str, path: str, line: int) -> str:
        return f"{self.web_url}/{repository}/src/commit/{sha}/{quote(os.fsencode(path))}#L{line}"

    def can_write(self, repository: str, user: User) -> bool | None:
        return has_access(self._api, repository, user, "write")

    def can_read(self, repository: str, user: User) -> bool:
        if (repo := self._api.find(f"/repos/{repository}")) is None:
            return False
        # What every signed-in user can read is still closed to a restricted one.
        return visibility_of(repo) is Visibility.PUBLIC or bool(has_access(self._api, repo["full_name"], user, "read"))

    def visibility(self, repository: str) -> Visibility:
        return visibility_of(self._api.get(f"/repos/{repository}"))

    def is_bot(self, user: User) -> bool:
        return user.id == _ACTIONS_USER_ID

    def _latest_status(self, ref: Ref, sha: str) -> Any:
        listed = self._api.pages(f"/repos/{ref.repository}/commits/{sha}/statuses")
        return max(
            (each for each in listed if each["context"] == STATUS_NAME), key=lambda each: each["id"], default=None
        )

    def status_stage(self, ref: Ref, sha: str) -> Stage:
        latest = self._latest_status(ref, sha)
        return "missing" if latest is None else "running" if latest["status"] == "pending" else "final"

    def shows(self, ref: Ref, sha: str, status: Status) -> bool:
        latest = self._latest_status(ref, sha)
        return latest is not None and (latest["status"], latest["description"]) == _as_commit_status(status)

    def start_status(self, ref: Ref, sha: str) -> None:
        self._post_status(ref, sha, "pending", "Reviewing", "")

    def finish_status(self, ref: Ref, sha: str, status: Status) -> None:
        self._post_status(ref, sha, *_as_commit_status(status), status.url)

    def _post_status(self, ref: Ref, sha: str, state: str, description: str, url: str) -> None:
        fields = {"context": STATUS_NAME, "state": state, "description": description, "target_url": url}
        self._api.write("POST", f"/repos/{ref.repository}/statuses/{sha}", fields)


def _as_commit_status(status: Status) -> tuple[str, str]:
    # Gitea's "warning" would block the merge.
    state = State.SUCCESS if status.state is State.NEUTRAL else status.state
    return state, one_line(status.title, MAX_DESCRIPTION_CHARACTERS)


def _pull(repository: str, fields: dict[str, Any]) -> Pull:
    return Pull(
        ref=PullRef(repository, fields["number"]),
        open=fields["state"] == "open",
        author=user_of(fields["user"]),
        head_sha=fields["head"]["sha"],
        head_ref=f"refs/pull/{fields['number']}/head",
        base_ref=f"refs/heads/{fields['base']['ref']}",
        url=fields["html_url"],
        from_fork=fields["head"]["repo_id"] != fields["base"]["repo_id"],
    )
