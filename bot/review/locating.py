"""Which pull request `foreshock review` is about: one named by its address, or that of the CI job."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from bot.forges import connect
from bot.forges.base import Connection, MergeGroupRef, PullRef, Ref

_NAME = r"(?!\.+/)[\w.-]+"
_PULL_PATH = re.compile(rf"/({_NAME}/{_NAME})/pull/(\d{{1,10}})(?:[/.].*)?", re.ASCII)
_MERGE_REQUEST_PATH = re.compile(rf"/({_NAME}(?:/{_NAME})+?)(?:/-)?/merge_requests/(\d{{1,10}})(?:[/.].*)?", re.ASCII)


class NotLocated(Exception):
    """The text says what to give instead."""


@dataclass(frozen=True)
class Located:
    connection: Connection
    ref: Ref


def from_url(url: str, known: Sequence[Connection]) -> Located:
    """Credentials go only to the forge that they were given for. Any other is asked without."""
    text = url.strip()
    try:
        parts = urlsplit(text if "://" in text else f"https://{text}")
    except ValueError:
        parts = urlsplit("")
    host = parts.netloc.rpartition("@")[2].lower().removeprefix("www.")
    origin = f"{parts.scheme}://{host}"
    github = "https://api.github.com" if host == "github.com" else f"{origin}/api/v3"
    anonymous = (
        [Connection("gitlab", origin), Connection("github", github)] if parts.scheme in ("http", "https") else []
    )
    for connection in (*known, *anonymous):
        home = urlsplit(connect(connection).web_url)
        pattern = _PULL_PATH if connection.forge == "github" else _MERGE_REQUEST_PATH
        on_it = (home.scheme, home.netloc.lower()) == (parts.scheme, host) and parts.path.startswith(f"{home.path}/")
        if on_it and (found := pattern.fullmatch(parts.path.removeprefix(home.path))):
            return Located(connection, PullRef(found[1], int(found[2])))
    raise NotLocated(
        "that is not the address of a pull request, such as https://github.com/OWNER/NAME/pull/7 "
        "or https://gitlab.com/GROUP/NAME/-/merge_requests/7"
    )


def from_job(environment: Mapping[str, str], known: Sequence[Connection]) -> Located:
    if environment.get("GITHUB_ACTIONS") == "true":
        api = environment.get("GITHUB_API_URL", "https://api.github.com").rstrip("/")
        connection = next((each for each in known if each.forge == "github" and each.url == api), None)
        if connection is None:
            raise NotLocated("this step has no token: give it GITHUB_TOKEN, set to ${{ github.token }}")
        return Located(connection, _event_subject(environment))
    if environment.get("GITLAB_CI") == "true":
        if not environment.get("CI_MERGE_REQUEST_IID"):
            raise NotLocated("this is no merge request pipeline; give the job the rule `if: $CI_MERGE_REQUEST_IID`")
        project, number = environment.get("CI_MERGE_REQUEST_PROJECT_URL"), environment["CI_MERGE_REQUEST_IID"]
        server = Connection("gitlab", environment.get("CI_SERVER_URL", ""))
        return from_url(f"{project}/-/merge_requests/{number}", [*known, server])
    raise NotLocated("give the address of a pull request; only in GitHub Actions and GitLab CI can it be left out")


def _event_subject(environment: Mapping[str, str]) -> Ref:
    try:
        event = json.loads(Path(environment["GITHUB_EVENT_PATH"]).read_bytes())
        repository = environment["GITHUB_REPOSITORY"]
    except (KeyError, OSError, ValueError) as error:
        raise NotLocated(f"cannot read the workflow's event: {error}") from None
    match event:
        case {"merge_group": {"head_ref": str(head_ref), "head_sha": str(head_sha), "base_sha": str(base_sha)}}:
            return MergeGroupRef(repository, head_ref, head_sha, base_sha)
        case {"pull_request": {"number": int(number)}} | {"issue": {"number": int(number), "pull_request": {}}}:
            return PullRef(repository, number)
    name = environment.get("GITHUB_EVENT_NAME", "workflow's")
    raise NotLocated(f"the {name} event is about no pull request; give an address, or run on pull_request")
