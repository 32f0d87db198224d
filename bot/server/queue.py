"""The durable queue: DBOS on SQLite or PostgreSQL, as any process sees it."""

from __future__ import annotations

import contextlib
import hashlib
import sqlite3
import time
import uuid
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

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
# A forge waits ten seconds for its answer.
PATIENCE_SECONDS = 3
MAX_HELD_WRITES = 1000
_STALLED = f"The queue's database has not answered for {PATIENCE_SECONDS} s. Another process may hold its lock."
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
        self._writers = ThreadPoolExecutor(CONNECTIONS, "writer")
        # The writes that have outlasted their callers' patience.
        self._overdue: set[Future[None]] = set()

    def close(self) -> None:
        self._writers.shutdown(wait=False, cancel_futures=True)
        self.client.destroy()
        self.records.close()

    def check(self) -> None:
        """Stores a job that no worker takes, and deletes it. A full or damaged database still answers a query."""
        options: EnqueueOptions = {"workflow_name": _PROBE, "queue_name": _PROBE, "workflow_id": _PROBE}

        def probe() -> None:
            self.client.enqueue(options)
            self.client.delete_workflows([_PROBE])

        if self._overdue:
            raise QueueError(_STALLED)
        self.promptly(probe)
        # Damage can lie in pages that only other jobs reach.
        if (refused := self._refused) and time.monotonic() < refused[0] + REFUSAL_SECONDS:
            raise QueueError(refused[1])

    def promptly(self, write: Callable[[], None]) -> None:
        """Raises QueueError rather than wait for a lock. The write is still made, once the lock is free."""
        if len(self._overdue) >= MAX_HELD_WRITES:
            raise QueueError(_STALLED)
        future = self._writers.submit(write)
        # While one write is stuck the next does not wait, or requests would pile up behind the server's threads.
        if wait([future], 0 if self._overdue else PATIENCE_SECONDS).not_done:
            self._overdue.add(future)
            future.add_done_callback(self._overdue.discard)
            raise QueueError(_STALLED)
        with database_errors():
            future.result()

    def put(self, job: Job, delay: float = 0, after: str | None = None) -> None:
        """Returns once the job is on disk. However often it is put `after` one job's id, it is stored once."""
        self._enqueue(SWEEPS if job.is_sweep else REVIEWS, job.key, job.model_dump(mode="json"), delay, after)

    def pass_on(self, row: WorkflowStatus, data: dict[str, Any], delay: float) -> None:
        """Queues a job that this release cannot read where it stood before."""
        self._enqueue(str(row.queue_name), str(row.queue_partition_key), data, delay, row.workflow_id)

    def _enqueue(self, queue: str, key: str, data: dict[str, Any], delay: float, after: str | None) -> None:
        unique = hashlib.sha256(after.encode()).hexdigest()[:32] if after else uuid.uuid4().hex
        options: EnqueueOptions = {
            "workflow_name": WORKFLOW,
            "app_version": APPLICATION_VERSION,
            "queue_name": queue,
            "queue_partition_key": key,
            "workflow_id": f"{key} {unique}",
        }
        if delay:
            options["delay_seconds"] = delay
        try:
            with database_errors():
                self.client.enqueue(options, data)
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
