"""Authenticated calls to Gitea.

No client library fits: py-gitea and python-gitea have neither reviews nor statuses, and importing pyforgejo loads the
nearest .env file into the process.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import Any

import requests

from bot.forges.answers import bad_answer, no_answer
from bot.forges.base import PAGE_SIZE, REQUEST_TIMEOUT_SECONDS, Connection, Refused, WriteGuard
from bot.forges.session import ForgeSession

# Outlives a job.
_user_ids: dict[Connection, int] = {}


class Api:
    def __init__(self, connection: Connection, before_write: WriteGuard) -> None:
        self.connection = connection
        self._before_write = before_write

    @cached_property
    def _session(self) -> ForgeSession:
        session = ForgeSession(self.connection.url)
        session.headers["User-Agent"] = "foreshock"
        # As `auth`, so that no entry in .netrc takes the token's place.
        session.auth = self._authorize
        return session

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self.connection.token:
            request.headers["Authorization"] = f"token {self.connection.token}"
        return request

    def _call(self, method: str, path: str, **options: Any) -> Any:
        call = f"{method} {path} on Gitea"
        try:
            url = f"{self.connection.url}/api/v1{path}"
            answer = self._session.request(method, url, timeout=REQUEST_TIMEOUT_SECONDS, **options)
            if answer.status_code < 300:
                return answer.json() if answer.content else None
        except (requests.RequestException, ValueError) as error:
            raise no_answer(call, self.connection.url, error) from None
        said = ""
        with suppress(ValueError, AttributeError):
            said = answer.json().get("message")
        raise bad_answer(call, answer.status_code, answer.headers, said)

    def get(self, path: str) -> Any:
        return self._call("GET", path)

    def find(self, path: str) -> Any:
        """None for what does not exist or may not be seen."""
        try:
            return self.get(path)
        except Refused:
            return None

    def write(self, method: str, path: str, body: object = None) -> Any:
        self._before_write()
        return self._call(method, path, json=body)

    def pages(self, path: str, counted: bool = True, **query: object) -> Iterator[Any]:
        """Some lists give no link to their next page, and an administrator sets how long a page may be.

        One that is not `counted` gives the length of the page as its total.
        """
        seen = 0
        for page in count(1):
            items = self._call("GET", path, params=query | {"limit": PAGE_SIZE, "page": page})
            total = self._session.last.headers.get("X-Total-Count", "")
            yield from items or ()
            seen += len(items or ())
            if not items or (counted and total.isdecimal() and seen >= int(total)):
                return

    def user_id(self) -> int | None:
        if self.connection.token and self.connection not in _user_ids:
            _user_ids[self.connection] = self.get("/user")["id"]
        return _user_ids.get(self.connection)
