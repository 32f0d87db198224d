"""PyGithub's clients for the bot's credentials, and its errors as ours.

Its objects are lazy, so only a method or a field that is missing makes a call. Its retries are off: they repeat writes.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from http import HTTPStatus
from typing import Any

import requests
from github import Auth, Github, GithubException, GithubIntegration, UnknownObjectException
from github.Installation import Installation
from github.Repository import Repository
from jwt import PyJWTError

from bot.forges.answers import bad_answer, no_answer
from bot.forges.base import (
    PAGE_SIZE,
    REQUEST_TIMEOUT_SECONDS,
    Connection,
    ForgeError,
    RateLimited,
    Refused,
    Temporary,
    WriteGuard,
    unguarded,
)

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


class Api:
    """`scope` is a repository or an owner, and picks an App's installation."""

    def __init__(self, connection: Connection, before_write: WriteGuard = unguarded) -> None:
        self.connection = connection
        self.is_app = bool(connection.app_id)
        self._before_write = before_write
        self._clients: dict[str, Github] = {}
        self._options: dict[str, Any] = {
            "base_url": connection.url.rstrip("/"),
            "timeout": REQUEST_TIMEOUT_SECONDS,
            "per_page": PAGE_SIZE,
            "retry": None,
            "lazy": True,
            "user_agent": "foreshock",
            **({} if connection.pauses else {"seconds_between_requests": 0, "seconds_between_writes": 0}),
        }

    @cached_property
    def app(self) -> GithubIntegration:
        return GithubIntegration(
            auth=Auth.AppAuth(self.connection.app_id, self.connection.private_key), **self._options
        )

    @cached_property
    def anonymous(self) -> Github:
        return Github(**self._options)

    def client(self, scope: str) -> Github:
        if not (token := self.token(scope)):
            return self.anonymous
        if token not in self._clients:
            self._clients[token] = Github(auth=Auth.Token(token), **self._options)
        return self._clients[token]

    @contextmanager
    def reading(self, repository: str, what: str) -> Iterator[Repository]:
        with self.calling(f"reading {what} of {repository}", repository):
            yield self.client(repository).get_repo(repository)

    @contextmanager
    def writing(self, repository: str, what: str) -> Iterator[Repository]:
        with self.calling(f"writing {what} in {repository}", repository):
            repo = self.client(repository).get_repo(repository)
            self._before_write()
            yield repo

    @contextmanager
    def calling(self, doing: str, scope: str = "") -> Iterator[None]:
        call = f"{doing} on GitHub"
        try:
            yield
        except GithubException as error:
            failure = _failure(call, error)
            key = self.connection, _owner(scope)
            if error.status == HTTPStatus.UNAUTHORIZED and key in _grants:
                # The next try asks for a new token.
                _grants.pop(key, None)
                failure = Temporary(str(failure))
            raise failure from None
        except PyJWTError:
            raise Refused("the GitHub App's private key is not an RSA key in PEM form") from None
        except (requests.RequestException, ValueError) as error:
            raise no_answer(call, self.connection.url, error) from None
        except (RuntimeError, AssertionError) as error:
            # This is how PyGithub declines a redirect or a next page on another host.
            raise Refused(f"{call} failed: {error}") from None

    def graphql(self, scope: str, query: str, **variables: Any) -> Any:
        return self.client(scope).requester.graphql_query(query, variables)[1]["data"]

    def token(self, scope: str) -> str:
        return self.grant(scope).token if self.is_app else self.connection.token

    def grant(self, scope: str, installation: Installation | None = None) -> Grant:
        """PyGithub would keep a token until its last seconds, and only for one client."""
        key = (self.connection, _owner(scope))
        grant = _grants.get(key)
        if grant is None or grant.expires < time.time() + MIN_TOKEN_LIFE_SECONDS:
            with self.calling(f"asking for the App's token for {scope}"):
                found = installation or self._installation(scope)
                made = self.app.get_access_token(found.id)
            grant = Grant(made.token, made.expires_at.timestamp(), f"{found.app_slug}[bot]", found.permissions)
            _grants[key] = grant
        return grant

    def _installation(self, repository: str) -> Installation:
        owner, _, name = repository.partition("/")
        try:
            return self.app.get_repo_installation(owner, name)
        except UnknownObjectException as error:
            raise Refused(f"the GitHub App is not installed on {repository}", error.status) from None

    def login(self, repository: str) -> str | None:
        """Who the bot's comments appear to be from."""
        if self.is_app:
            return self.grant(repository).login
        if self.connection.token and self.connection not in _logins:
            try:
                with self.calling("asking whose the token is"):
                    _logins[self.connection] = self.client(repository).get_user().login
            except Refused as refusal:
                if refusal.status != HTTPStatus.FORBIDDEN:
                    raise
                # The token of a workflow or an installation has no user, but GraphQL names its bot.
                with self.calling("asking whose the token is"):
                    viewer = self.graphql(repository, "query { viewer { login } }")["viewer"]
                _logins[self.connection] = f"{viewer['login'].removesuffix('[bot]')}[bot]"
        return _logins.get(self.connection)


def owner_of(installation: Installation) -> str | None:
    """An installation on an enterprise has none, and no repositories."""
    login: str | None = installation.raw_data["account"].get("login")
    return login


def _failure(call: str, error: GithubException) -> ForgeError:
    data = error.data if isinstance(error.data, dict) else {}
    # GraphQL answers 200 with a list of errors and no message.
    if "message" not in data and data.get("errors"):
        first = data["errors"][0]
        reason = f"{call} was answered with: {first.get('message')}"
        if first.get("type") == "RATE_LIMITED":
            return RateLimited(reason)
        return Refused(reason, HTTPStatus.FORBIDDEN) if first.get("type") else Temporary(reason)
    return bad_answer(call, error.status, error.headers or {}, data.get("message"))


def _owner(scope: str) -> str:
    return scope.partition("/")[0].lower()
