"""The queue's database: where it is, and its errors."""

from __future__ import annotations

import contextlib
import sqlite3
from collections.abc import Iterator

from dbos import error as dbos_error
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from bot.server.settings import Settings, SettingsError

CONNECT_TIMEOUT_SECONDS = 3


class QueueError(Exception):
    """The database did not answer, or refused."""


@contextlib.contextmanager
def database_errors() -> Iterator[None]:
    try:
        yield
    except (SQLAlchemyError, dbos_error.DBOSException, sqlite3.Error, OSError) as error:
        cause = str(getattr(error, "orig", None) or error).partition("\n")[0]
        raise QueueError(f"The queue's database cannot be used: {cause}") from None


def database_url(settings: Settings) -> URL:
    if not settings.queue_url:
        return URL.create("sqlite", database=str(settings.data_dir / "queue.sqlite"))
    with contextlib.suppress(ArgumentError, ValueError):
        url = make_url(settings.queue_url)
        if url.drivername == "sqlite" and url.database not in {None, "", ":memory:"}:
            return url
        if url.get_backend_name() in {"postgres", "postgresql"} and url.database:
            query = {"connect_timeout": str(CONNECT_TIMEOUT_SECONDS), **url.query}
            return url.set(drivername="postgresql", query=query)
    raise SettingsError(
        "FORESHOCK_QUEUE_URL must be postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:///FILE."
        " Redis and other brokers are not supported."
    )
