"""The durable queue: DBOS on SQLite or PostgreSQL, as any process sees it."""

from __future__ import annotations

import contextlib
import hashlib
import sqlite3
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, WorkflowStatus
from dbos import error as dbos_error
from pydantic import ValidationError
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from bot.server.jobs import Job
from bot.server.settings import Settings, SettingsError

# These are written into every stored job, and DBOS runs only the jobs that match them. They must never change.
APPLICATION = "foreshock"
APPLICATION_VERSION = "1"
WORKFLOW = "job"
REVIEWS = "reviews"
SWEEPS = "sweeps"

CONNECT_TIMEOUT_SECONDS = 3
CONNECTIONS = 8
_STATES = {"ENQUEUED": "waiting", "DELAYED": "delayed", "PENDING": "running"}


class QueueError(Exception):
    """The database did not answer, or refused."""


@dataclass(frozen=True)
class Backlog:
    """The reviews that wait. Sweeps are left out, since one always waits for its time."""

    depth: dict[str, int]
    # Of the job that has been ready for longest without a worker taking it.
    oldest_seconds: float


@contextlib.contextmanager
def _database() -> Iterator[None]:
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


def stored_job(row: WorkflowStatus) -> Job | None:
    """None for a job that this release cannot read."""
    try:
        return Job.model_validate(row.input["args"][0] if row.input else None)
    except ValidationError:
        return None


class Queue:
    """Stores jobs and tells how many wait."""

    def __init__(self, url: URL) -> None:
        """Creates the database, or brings its tables up to date."""
        self.location = url.set(query={}).render_as_string(hide_password=True)
        self.url = url.render_as_string(hide_password=False)
        with _database():
            if url.drivername == "sqlite":
                _create_sqlite(Path(str(url.database)))
            DBOS.migrate(self.url)
            self.client = DBOSClient(
                system_database_url=self.url,
                application_name=APPLICATION,
                serializer=DBOSPortableJSONSerializer(),
                system_database_pool_size=CONNECTIONS,
                # A forge waits ten seconds, so an outage must be an answer and not a wait.
                retry_connection_errors=False,
            )

    def close(self) -> None:
        self.client.destroy()

    def check(self) -> None:
        with _database():
            self.client.check_connection()

    def put(self, job: Job, delay: float = 0, after: str | None = None) -> None:
        """Returns once the job is on disk. However often it is put `after` one job's id, it is stored once."""
        unique = hashlib.sha256(after.encode()).hexdigest()[:32] if after else uuid.uuid4().hex
        options: EnqueueOptions = {
            "workflow_name": WORKFLOW,
            "app_version": APPLICATION_VERSION,
            "queue_name": SWEEPS if job.is_sweep else REVIEWS,
            "queue_partition_key": job.key,
            "workflow_id": f"{job.key} {unique}",
        }
        if delay:
            options["delay_seconds"] = delay
        with _database():
            self.client.enqueue(options, job.model_dump(mode="json"))

    def has(self, id: str) -> bool:
        with _database():
            return bool(self.client.list_workflows(workflow_ids=[id], load_input=False, load_output=False))

    def absorb_waiting(self, job: Job) -> bool:
        """Drops the waiting jobs whose work the running `job` will do. False if it should give way to one of them."""
        rows = self.client.list_workflows(
            status=["ENQUEUED", "DELAYED"], workflow_id_prefix=f"{job.key} ", load_output=False
        )
        waiting = {row.workflow_id: other for row in rows if (other := stored_job(row)) and other.key == job.key}
        if any(other.retry_rank < job.retry_rank for other in waiting.values()):
            return False
        if waiting:
            self.client.delete_workflows(list(waiting))
        return True

    def backlog(self) -> Backlog:
        with _database():
            rows = self.client.list_workflows(
                status=list(_STATES), queue_name=REVIEWS, load_input=False, load_output=False
            )
        counts = Counter(row.status for row in rows)
        ready = [row.delay_until_epoch_ms or row.created_at or 0 for row in rows if row.status != "PENDING"]
        oldest = max([0, *(time.time() - milliseconds / 1000 for milliseconds in ready)])
        return Backlog({name: counts[status] for status, name in _STATES.items()}, oldest)  # type: ignore[index]


def _create_sqlite(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    # With a write-ahead log, readers never hold up a webhook. The mode is kept in the file, so when two processes
    # start together, the one that finds it locked has nothing left to do.
    with contextlib.closing(sqlite3.connect(path)) as connection, contextlib.suppress(sqlite3.OperationalError):
        connection.execute("PRAGMA journal_mode = WAL")
