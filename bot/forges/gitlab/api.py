"""python-gitlab's client, and its errors as ours. Its objects are taken lazily where only their calls are wanted."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import requests
from gitlab import Gitlab
from gitlab.exceptions import GitlabError
from gitlab.v4.objects import CurrentUser, Project

from bot.forges.answers import bad_answer, no_answer, not_json
from bot.forges.base import PAGE_SIZE, REQUEST_TIMEOUT_SECONDS, Connection, WriteGuard
from bot.forges.gitlab.settings import web_url
from bot.forges.session import ForgeSession

# Outlives a job.
_user_ids: dict[Connection, int] = {}


class _Impatient(Gitlab):
    """It raises at a rate limit, so that the job waits in the queue and not in a worker."""

    def http_request(self, *arguments: Any, **options: Any) -> requests.Response:
        options["obey_rate_limit"] = False
        return super().http_request(*arguments, **options)


class Api:
    def __init__(self, connection: Connection, before_write: WriteGuard) -> None:
        self.connection = connection
        self.url = web_url(connection.url)
        self._before_write = before_write

    @cached_property
    def _session(self) -> ForgeSession:
        return ForgeSession(self.url)

    @cached_property
    def client(self) -> Gitlab:
        return _Impatient(
            self.url,
            private_token=self.connection.token or None,
            timeout=REQUEST_TIMEOUT_SECONDS,
            per_page=PAGE_SIZE,
            user_agent="foreshock",
            session=self._session,
            keep_base_url=True,
        )

    @contextmanager
    def reading(self, project: str | int, what: str) -> Iterator[Project]:
        with self.calling(f"reading {what} of project {project}"):
            yield self.client.projects.get(project, lazy=True)

    @contextmanager
    def writing(self, project: int, what: str) -> Iterator[Project]:
        """By the project's id, since GitLab takes no write under a name that the project no longer has."""
        self._before_write()
        with self.calling(f"writing {what}"):
            yield self.client.projects.get(project, lazy=True)

    @contextmanager
    def calling(self, doing: str) -> Iterator[None]:
        call = f"{doing} on GitLab"
        try:
            yield
        except GitlabError as error:
            if error.response_code is None:
                raise not_json(call) from None
            answer = self._session.last
            said = error.error_message if "json" in answer.headers.get("Content-Type", "") else ""
            raise bad_answer(call, error.response_code, answer.headers, said) from None
        except (requests.RequestException, ValueError) as error:
            raise no_answer(call, self.url, error) from None

    def graphql(self, query: str, **variables: Any) -> Any:
        """python-gitlab's own client for this needs two more libraries."""
        answer = self.client.http_post(f"{self.url}/api/graphql", post_data={"query": query, "variables": variables})
        return answer.get("data") if isinstance(answer, dict) else None

    def user(self) -> CurrentUser:
        with self.calling("asking whose the token is"):
            self.client.auth()
        assert self.client.user
        return self.client.user

    def user_id(self) -> int | None:
        if self.connection.token and self.connection not in _user_ids:
            _user_ids[self.connection] = self.user().id
        return _user_ids.get(self.connection)
