"""Authenticated calls to GitHub. PyGithub carries them and signs for an App; its retries and lazy reads are unused."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import requests
from github import Auth, Github
from jwt import PyJWTError

from bot.forges.answers import Answer, no_answer, paged, read_answer
from bot.forges.base import REQUEST_TIMEOUT_SECONDS, Connection, RateLimited, Refused, Temporary

# A token is handed to git and to the analysis, so it has to outlast a slow review.
MIN_TOKEN_LIFE_SECONDS = 20 * 60


@dataclass(frozen=True)
class Grant:
    """An App's token for one installation."""

    token: str = field(repr=False)
    expires: float
    login: str
    permissions: dict[str, str]


# Both outlive a job. An installation belongs to one owner, who is the key here.
_grants: dict[tuple[Connection, str], Grant] = {}
_logins: dict[Connection, str] = {}


def web_url(api_url: str) -> str:
    parts = urlsplit(api_url.rstrip("/"))
    host = parts.netloc if parts.path else parts.netloc.removeprefix("api.")
    return f"{parts.scheme}://{host}{parts.path.removesuffix('/api/v3')}"


class Api:
    """`scope` picks the credentials: a repository or an owner for its installation, or None for the App itself."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.is_app = bool(connection.app_id)
        pauses: dict[str, Any] = (
            {} if connection.pauses else {"seconds_between_requests": 0, "seconds_between_writes": 0}
        )
        client = Github(
            base_url=connection.url.rstrip("/"),
            timeout=REQUEST_TIMEOUT_SECONDS,
            retry=None,
            user_agent="foreshock",
            **pauses,
        )
        self._requester = client.requester

    def call(
        self, scope: str | None, method: str, path: str, body: Any = None, query: dict[str, Any] | None = None
    ) -> Answer:
        token = self.token(scope)
        headers = {"Accept": "application/vnd.github+json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        # The code of a manifest is as good as the App's key.
        name = f"{method} {'/app-manifests' if path.startswith('/app-manifests') else path} on GitHub"
        try:
            return read_answer(name, *self._requester.requestJson(method, path, query, headers, body))
        except (requests.RequestException, ValueError) as error:
            raise no_answer(name, self.connection.url, error) from None
        except RuntimeError as error:
            raise Refused(f"{name} failed: {error}") from None
        except Refused as refusal:
            revoked = refusal.status == HTTPStatus.UNAUTHORIZED
            if revoked and scope and _grants.pop((self.connection, _owner(scope)), None):
                raise Temporary(str(refusal)) from None
            raise

    def repo(self, repository: str, method: str, path: str = "", body: Any = None) -> Any:
        return self.call(repository, method, f"/repos/{repository}{path}", body).data

    def pages(self, scope: str | None, path: str, key: str | None = None, **query: Any) -> Iterator[Any]:
        given = {name: value for name, value in query.items() if value is not None}
        return paged(lambda page: self.call(scope, "GET", path, query=given | page), key)

    def graphql(self, scope: str, query: str, **variables: Any) -> Any:
        answer = self.call(scope, "POST", self._requester.graphql_url, {"query": query, "variables": variables}).data
        for error in answer.get("errors", ()):
            reason = f"GitHub's GraphQL API answered: {error.get('message')}"
            if error.get("type") == "RATE_LIMITED":
                raise RateLimited(reason)
            raise Refused(reason, HTTPStatus.FORBIDDEN) if error.get("type") else Temporary(reason)
        return answer["data"]

    def token(self, scope: str | None) -> str:
        if not self.is_app:
            return self.connection.token
        if scope is not None:
            return self.grant(scope).token
        try:
            return Auth.AppAuth(self.connection.app_id, self.connection.private_key).token
        except (PyJWTError, ValueError, AssertionError):
            raise Refused("the GitHub App's private key is not an RSA key in PEM form") from None

    def grant(self, scope: str, installation: dict[str, Any] | None = None) -> Grant:
        key = (self.connection, _owner(scope))
        grant = _grants.get(key)
        if grant is None or grant.expires < time.time() + MIN_TOKEN_LIFE_SECONDS:
            found = installation or self._installation(scope)
            made = self.call(None, "POST", f"/app/installations/{found['id']}/access_tokens", {}).data
            expires = datetime.fromisoformat(made["expires_at"]).timestamp()
            grant = _grants[key] = Grant(made["token"], expires, f"{found['app_slug']}[bot]", found["permissions"])
        return grant

    def _installation(self, repository: str) -> Any:
        try:
            return self.call(None, "GET", f"/repos/{repository}/installation").data
        except Refused as refusal:
            if refusal.status == HTTPStatus.NOT_FOUND:
                raise Refused(f"the GitHub App is not installed on {repository}", refusal.status) from None
            raise

    def login(self, repository: str) -> str | None:
        """Who the bot's comments appear to be from."""
        if self.is_app:
            return self.grant(repository).login
        if self.connection.token and self.connection not in _logins:
            try:
                viewer = self.call(repository, "GET", "/user").data
            except Refused as refusal:
                if refusal.status != HTTPStatus.FORBIDDEN:
                    raise
                # A workflow's token has no user, but GraphQL names its bot.
                viewer = self.graphql(repository, "query { viewer { login } }")["viewer"]
                viewer["login"] = f"{viewer['login'].removesuffix('[bot]')}[bot]"
            _logins[self.connection] = viewer["login"]
        return _logins.get(self.connection)


def _owner(scope: str) -> str:
    return scope.partition("/")[0].lower()
