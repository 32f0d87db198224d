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
from pydantic import ValidationError
from sqlalchemy import URL

from bot.server.database import QueueError, database_errors
from bot.server.jobs import Job
from bot.server.records import Records

# These are written into every stored job, and DBOS runs only the jobs that match them. They must never change.
APPLICATION = "foreshock"
APPLICATION_VERSION = "1"
WORKFLOW = "job"
REVIEWS = "reviews"
SWEEPS = "sweeps"

CONNECTIONS = 8
# How long a job that could not be stored counts against the health, unless another is stored.
REFUSAL_SECONDS = 60
_PROBE = "probe"
_STATES = {"ENQUEUED": "waiting", "DELAYED": "delayed", "PENDING": "running"}


@dataclass(frozen=True)
class Backlog:
    """The reviews that wait. Sweeps are left out, since one always waits for its time."""

    depth: dict[str, int]
    # Of the job that has been ready for longest without a worker taking it.
    oldest_seconds: float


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
        with database_errors():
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
            self.records = Records(url)
        self._refused: tuple[float, str] | None = None

    def close(self) -> None:
        self.client.destroy()
        self.records.close()

    def check(self) -> None:
        """Stores a job that no worker takes, and deletes it. A full or damaged database still answers a query."""
        options: EnqueueOptions = {"workflow_name": _PROBE, "queue_name": _PROBE, "workflow_id": _PROBE}
        with database_errors():
            self.client.enqueue(options)
            self.client.delete_workflows([_PROBE])
        # Damage can lie in pages that only other jobs reach.
        if (refused := self._refused) and time.monotonic() < refused[0] + REFUSAL_SECONDS:
            raise QueueError(refused[1])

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
        with self.storing():
            self.client.enqueue(options, job.model_dump(mode="json"))

    @contextlib.contextmanager
    def storing(self) -> Iterator[None]:
        """What becomes of a write in this block counts for the health."""
        try:
            with database_errors():
                yield
        except QueueError as error:
            self._refused = time.monotonic(), str(error)
            raise
        self._refused = None

    def has(self, id: str) -> bool:
        with database_errors():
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
        with database_errors():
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
