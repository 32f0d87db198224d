"""Authenticated calls to GitLab, carried by python-gitlab with its retries off."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import requests
from gitlab import Gitlab
from gitlab.exceptions import GitlabError

from bot.forges.answers import Answer, no_answer, paged, read_answer
from bot.forges.base import REQUEST_TIMEOUT_SECONDS, Connection, Refused

# Outlives a job.
_user_ids: dict[Connection, int] = {}


def project(repository: str | int) -> str:
    return f"/projects/{quote(str(repository), safe='')}"


class _Session(requests.Session):
    """Keeps the last answer, whose headers python-gitlab's errors drop."""

    last: requests.Response

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        # requests would carry PRIVATE-TOKEN along a redirect to any host.
        self.last = super().send(request, **{**options, "allow_redirects": False})
        return self.last


class Api:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.url = connection.url.rstrip("/").removesuffix("/api/v4")
        self._session = _Session()
        self._client = Gitlab(
            self.url,
            private_token=connection.token or None,
            timeout=REQUEST_TIMEOUT_SECONDS,
            user_agent="foreshock",
            session=self._session,
        )

    def call(self, method: str, path: str, body: Any = None, query: dict[str, Any] | None = None) -> Answer:
        name = f"{method} {path} on GitLab"
        try:
            with suppress(GitlabError):
                self._client.http_request(method, path, query_data=query, post_data=body, obey_rate_limit=False)
        except (requests.RequestException, ValueError) as error:
            raise no_answer(name, self.url, error) from None
        answer = self._session.last
        return read_answer(name, answer.status_code, answer.headers, answer.text)

    def get(self, path: str) -> Any:
        return self.call("GET", path).data

    def find(self, path: str) -> Any:
        """None for what does not exist or may not be seen."""
        try:
            return self.get(path)
        except Refused:
            return None

    def pages(self, path: str, **query: Any) -> Iterator[Any]:
        return paged(lambda page: self.call("GET", path, query=query | page))

    def user_id(self) -> int | None:
        if self.connection.token and self.connection not in _user_ids:
            _user_ids[self.connection] = self.get("/user")["id"]
        return _user_ids.get(self.connection)
