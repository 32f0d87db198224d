"""Takes jobs from the queue, and gives back those of a worker that has died.

DBOS returns a job only to the same worker when it restarts. So each worker marks its jobs at a steady beat, and
queues again any job whose mark has stood still for a whole lease. No two machines' clocks are compared.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import socket
import threading
import uuid
from collections.abc import Callable, Sequence
from typing import Any

import structlog
from dbos import DBOS, DBOSPortableJSONSerializer, WorkflowStatus
from dbos import error as dbos_error
from pydantic import ValidationError

from bot.server import metrics
from bot.server.jobs import Job
from bot.server.queue import APPLICATION, APPLICATION_VERSION, REVIEWS, SWEEPS, WORKFLOW, Queue, stored_job
from bot.server.settings import Settings

BEATS_PER_LEASE = 5
POLL_SECONDS = 0.2
CLEANUP_BATCH = 1000
# A job of a later release waits about a day for a worker that can read it, at the default settings.
MAX_PASSES = 3000
MAX_PASS_DELAY_FACTOR = 30

# Does a job and returns the jobs that follow from it, each with its delay. The second argument tells whether the
# job is still this worker's.
Perform = Callable[[Job, Callable[[], bool]], Sequence[tuple[Job, float]]]

log = structlog.get_logger()


class Worker:
    """DBOS keeps its state in globals, so a process has one worker at a time."""

    def __init__(self, queue: Queue, settings: Settings, perform: Perform) -> None:
        self.name = f"{socket.gethostname()}-{os.getpid()}-{uuid.uuid4().hex[:8]}"
        self._queue, self._settings, self._perform = queue, settings, perform
        self._held: set[str] = set()
        self._marks: dict[str, tuple[object, int]] = {}
        self._stopped = threading.Event()
        self._keeper = threading.Thread(target=self._keep, name="keeper", daemon=True)

    def start(self) -> None:
        for name, slots in ((REVIEWS, self._settings.concurrency), (SWEEPS, 1)):
            self._queue.client.register_queue(
                name, partition_concurrency=1, worker_concurrency=slots, polling_interval_sec=POLL_SECONDS
            )
        DBOS(
            config={
                "name": APPLICATION,
                "application_version": APPLICATION_VERSION,
                "executor_id": self.name,
                "system_database_url": self._queue.url,
                "serializer": DBOSPortableJSONSerializer(),
                "sys_db_pool_size": 4,
                "run_migrations": False,
                "enable_otlp": False,
                "log_level": "WARNING",
            }
        )

        # One step: a review is safe to repeat as a whole, so there is nothing inside it to checkpoint.
        @DBOS.step(name="run")
        def run(data: dict[str, Any]) -> None:
            self._run(str(DBOS.workflow_id), data)

        @DBOS.workflow(name=WORKFLOW)
        def workflow(data: dict[str, Any]) -> None:
            run(data)

        DBOS.listen_queues([REVIEWS, SWEEPS])
        DBOS.launch()
        self._keeper.start()

    def stop(self) -> list[str]:
        """Takes no more jobs and waits for the running ones. Returns those that are still running after that."""
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=self._settings.drain_seconds)
        self._stopped.set()
        self._keeper.join(self._settings.drain_seconds)
        return list(self._held)

    def _run(self, id: str, data: dict[str, Any]) -> None:
        try:
            job = Job.model_validate(data)
        except ValidationError:
            for row in self._queue.client.list_workflows(workflow_ids=[id], load_output=False):
                self._pass_on(row)
            return
        self._held.add(id)
        try:
            with structlog.contextvars.bound_contextvars(delivery=job.delivery, job=job.key, attempt=job.attempt + 1):
                if self._queue.absorb_waiting(job):
                    for following, delay in self._perform(job, lambda: self._queue.has(id)):
                        self._queue.put(following, delay, after=id)
                    if not self._queue.has(id):
                        # A process can stop between a check and its write, so a write of this run may lie over a
                        # newer run's. One more run sets that right.
                        self._queue.put(Job(forge=job.forge, target=job.target, delivery=job.delivery, follow_up=True))
        finally:
            self._held.discard(id)

    def _pass_on(self, row: WorkflowStatus) -> None:
        """During an upgrade, a receiver may be newer than this worker."""
        data = row.input["args"][0] if row.input else {}
        passes = data.get("passes", 0) + 1
        if passes > MAX_PASSES:
            log.error(
                "dropped a job that no worker can read; the sweep will find its pull request", job=row.workflow_id
            )
            return
        if passes == 1:
            log.warning("left a job to a worker of a later release", job=row.workflow_id)
        delay = self._settings.retry_seconds * min(passes, MAX_PASS_DELAY_FACTOR)
        self._queue.pass_on(row, data | {"passes": passes}, delay)

    def _keep(self) -> None:
        for beat in itertools.count():
            if self._stopped.wait(self._settings.lease_seconds / BEATS_PER_LEASE):
                return
            try:
                self._mark_own(beat)
                self._recover_lost()
                self._delete_finished()
            except Exception as error:
                # The others could not mark their jobs either, so they get a whole lease once the database is back.
                self._marks.clear()
                log.warning("could not reach the queue", reason=str(error).partition("\n")[0])

    def _mark_own(self, beat: int) -> None:
        for id in list(self._held):
            with contextlib.suppress(dbos_error.DBOSNonExistentWorkflowError):
                self._queue.client.update_workflow_attributes(id, {"beat": beat})

    def _recover_lost(self) -> None:
        earlier, self._marks = self._marks, {}
        for row in self._queue.client.list_workflows(
            status=["PENDING", "ERROR"], queue_name=[REVIEWS, SWEEPS], load_output=False
        ):
            mark, beats = earlier.get(row.workflow_id, (None, 0))
            beats = beats + 1 if mark == (row.executor_id, row.attributes) else 0
            self._marks[row.workflow_id] = (row.executor_id, row.attributes), beats
            # An error is a job that could not store what follows from it.
            if beats >= BEATS_PER_LEASE or row.status == "ERROR":
                self._requeue(row)

    def _requeue(self, row: WorkflowStatus) -> None:
        """Both writes can be repeated, so any number of workers may do this at once or die in between."""
        job = stored_job(row)
        if job is None:
            self._pass_on(row)
        elif again := job.retried("the worker stopped in the middle of the review"):
            self._queue.put(again, after=row.workflow_id)
            metrics.RECOVERED.inc()
            log.warning("recovered a lost job", delivery=job.delivery, job=job.key, worker=row.executor_id)
        self._queue.client.delete_workflows([row.workflow_id])

    def _delete_finished(self) -> None:
        client = self._queue.client
        while rows := client.list_workflows(status="SUCCESS", limit=CLEANUP_BATCH, load_input=False, load_output=False):
            client.delete_workflows([row.workflow_id for row in rows])
            if len(rows) < CLEANUP_BATCH:
                return
