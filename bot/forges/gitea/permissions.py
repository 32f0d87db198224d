"""Who may read and write a repository, which no one call of Gitea's tells.

Its permission call answers only an administrator, and leaves out teams whose access is set by section. Its lists of
reviewers and assignees are exact until some team has less access, since they hold the members of that team too. A
team's members are shown only to one of them.
"""

from __future__ import annotations

from http import HTTPStatus
from typing import Any, Literal
from urllib.parse import quote

from bot.forges.base import Refused, User, Visibility
from bot.forges.gitea.api import Api

Level = Literal["read", "write"]

_ENOUGH = {"read": ("read", "write", "admin", "owner"), "write": ("write", "admin", "owner")}
_LISTS = {"read": "reviewers", "write": "assignees"}


def visibility_of(repo: dict[str, Any]) -> Visibility:
    """A repository that is not private is as visible as its owner."""
    levels = {"public": Visibility.PUBLIC, "limited": Visibility.INTERNAL}
    return Visibility.PRIVATE if repo["private"] else levels.get(repo["owner"]["visibility"], Visibility.PRIVATE)


def has_access(api: Api, repository: str, user: User, level: Level) -> bool | None:
    """None where it cannot be told."""
    login = quote(user.login, safe="")
    answer = api.find(f"/repos/{repository}/collaborators/{login}/permission")
    if answer and answer["permission"] in _ENOUGH[level]:
        return True
    listed = api.find(f"/repos/{repository}/{_LISTS[level]}")
    if listed is not None and all(each["id"] != user.id for each in listed):
        return False
    if (teams := _teams(api, repository)) is None:
        return None
    giving = [team for team in teams if _gives(team, level)]
    if giving == teams:
        return None if listed is None else True
    if any(api.find(f"/teams/{team['id']}/members/{login}") for team in giving):
        return True
    return False if answer and not unseen_writers(api, repository) else None


def unseen_writers(api: Api, repository: str) -> list[str]:
    """Those who may write, and whom `has_access` cannot tell from readers."""
    teams = _teams(api, repository)
    if teams is not None and all(_gives(team, "write") for team in teams):
        return []
    is_admin = api.get(f"/repos/{repository}")["permissions"]["admin"]
    unseen = [
        f"the team {team['name']}"
        for team in teams or ()
        if _gives(team, "write")
        and not (is_admin and team["permission"] in _ENOUGH["write"])
        and api.find(f"/teams/{team['id']}/members") is None
    ]
    return unseen if is_admin else ["collaborators", *unseen]


def _teams(api: Api, repository: str) -> Any:
    """None if they cannot be listed."""
    try:
        return api.get(f"/repos/{repository}/teams")
    except Refused as refusal:
        # That is the answer for a repository that a person owns.
        return [] if refusal.status == HTTPStatus.METHOD_NOT_ALLOWED else None


def _gives(team: dict[str, Any], level: Level) -> bool:
    return team["permission"] in ("admin", "owner") or (team["units_map"] or {}).get("repo.code") in _ENOUGH[level]
