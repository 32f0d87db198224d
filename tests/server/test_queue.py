"""The queue and its worker, on both back ends, with jobs that only record that they ran."""

import contextlib
import itertools
import sqlite3
import threading
import time
from pathlib import Path

import pytest

from bot.forges.targets import CommitTarget, MergeGroupTarget, PullTarget, SweepTarget
from bot.server.database import QueueError, database_url
from bot.server.jobs import Job
from bot.server.queue import APPLICATION_VERSION, REVIEWS, WORKFLOW, Queue
from bot.server.settings import Settings, SettingsError
from bot.server.worker import Worker
from tests.server.harness import Process, environment, eventually

LEASE = 1
_numbers = itertools.count(100)


def review(number=None, **fields):
    return Job(forge="github", target=PullTarget(repository="acme/infra", number=number or next(_numbers)), **fields)


class Bench:
    def __init__(self, directory, url):
        self.directory = directory
        self.settings = Settings(data_dir=directory, queue_url=url, lease_seconds=LEASE, concurrency=3)
        self.queue = Queue(database_url(self.settings))
        self.ran, self.behaviour = [], {}

    def perform(self, job, still_held):
        self.ran.append(job)
        return self.behaviour.pop(job.key, lambda still_held: None)(still_held) or []

    def runs(self, job):
        return [other for other in self.ran if other.key == job.key]

    def settle(self):
        eventually(lambda: not self.queue.client.list_workflows(load_input=False), explain=lambda: self.ran)

    @contextlib.contextmanager
    def working(self):
        worker = Worker(self.queue, self.settings, self.perform)
        worker.start()
        try:
            yield self
        finally:
            assert worker.stop() == []
            self.queue.close()


@pytest.fixture(scope="class", params=["sqlite", "postgresql"])
def idle(request, tmp_path_factory):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else ""
    return Bench(tmp_path_factory.mktemp("bench"), url)


@pytest.fixture(scope="class")
def bench(idle):
    """Before its worker starts, another takes pull request 1 and is killed for good."""
    idle.queue.put(review(1, delivery="first"))
    variables = environment(idle.directory, queue_url=idle.queue.url, lease_seconds=LEASE)
    with Process(idle.directory, variables, module="tests.server.slow_worker") as doomed:
        eventually(lambda: "holding" in doomed.log, explain=lambda: doomed.log)
    with idle.working():
        yield idle


class TestWorker:
    def test_a_killed_workers_job_goes_to_another(self, bench):
        bench.settle()
        assert bench.runs(review(1)) == [review(1, delivery="first", attempt=1)]

    def test_a_long_job_keeps_its_lease_and_its_pull_request_to_itself(self, bench):
        slow, other, release, held = review(), review(), threading.Event(), []
        bench.behaviour[slow.key] = lambda still_held: held.append(release.wait(30) and still_held())
        bench.queue.put(slow)
        eventually(lambda: bench.runs(slow))
        for _ in range(5):
            bench.queue.put(slow)
        bench.queue.put(other)
        eventually(lambda: bench.runs(other))
        time.sleep(1.6 * LEASE)
        assert bench.runs(slow) == [slow]
        backlog = bench.queue.backlog()
        assert backlog.depth == {"waiting": 5, "delayed": 0, "running": 1}
        assert backlog.oldest_seconds > 0.5
        release.set()
        bench.settle()
        # One more run covers all five deliveries.
        assert (bench.runs(slow), held) == ([slow, slow], [True])

    def test_a_delayed_job_holds_no_worker_and_a_new_delivery_replaces_it(self, bench):
        job = review()
        bench.behaviour[job.key] = lambda still_held: [(job.retried("down"), 3600)]
        bench.queue.put(job)
        eventually(lambda: bench.queue.backlog().depth == {"waiting": 0, "delayed": 1, "running": 0})
        assert bench.queue.backlog().oldest_seconds == 0
        bench.queue.put(job)
        bench.settle()
        assert bench.runs(job) == [job, job]

    def test_an_error_status_gives_way_to_a_newer_delivery(self, bench):
        job = review()

        def fail_during_a_push(still_held):
            bench.queue.put(job, delay=0.5)
            return [(job.given_up("down"), 0)]

        bench.behaviour[job.key] = fail_during_a_push
        bench.queue.put(job)
        bench.settle()
        assert bench.runs(job) == [job, job]

    def test_a_job_that_raises_is_not_lost(self, bench):
        job = review()
        bench.behaviour[job.key] = lambda still_held: 1 / 0
        bench.queue.put(job)
        bench.settle()
        assert [run.attempt for run in bench.runs(job)] == [0, 1]

    def test_a_worker_learns_that_its_job_was_taken_over(self, bench):
        job, held = review(), []

        def stall(still_held):
            rows = bench.queue.client.list_workflows(workflow_id_prefix=f"{job.key} ")
            bench.queue.client.delete_workflows([row.workflow_id for row in rows])
            held.append(still_held())

        bench.behaviour[job.key] = stall
        bench.queue.put(job)
        assert eventually(lambda: held) == [False]
        # Its last write may have landed over the other's.
        assert eventually(lambda: bench.runs(job)[1:]) == [job.model_copy(update={"follow_up": True})]

    def test_a_job_from_a_later_release_waits_for_another_worker_and_blocks_nothing(self, bench, monkeypatch):
        def waiting():
            return [row.input["args"][0] for row in bench.queue.client.list_workflows(status="DELAYED")]

        job = review()
        where = {"queue_name": REVIEWS, "queue_partition_key": job.key, "app_version": APPLICATION_VERSION}
        bench.queue.client.enqueue({"workflow_name": WORKFLOW, **where}, {"version": 2, "more": "fields"})
        bench.queue.put(job)
        assert eventually(lambda: bench.runs(job)) == [job]
        assert eventually(waiting)[0].items() >= {"version": 2, "more": "fields"}.items()
        monkeypatch.setattr("bot.server.worker.MAX_PASSES", 0)
        bench.settle()

    @pytest.mark.parametrize("idle", ["postgresql"], indirect=True)
    def test_a_job_outlives_a_restart_of_the_database(self, bench, postgres):
        job, back = review(), threading.Event()

        def outage(still_held):
            postgres.stop()
            try:
                still_held()
            finally:
                postgres.start()
                back.set()

        bench.behaviour[job.key] = outage
        bench.queue.put(job)
        assert back.wait(60)
        bench.settle()
        assert [run.attempt for run in bench.runs(job)] == [0, 1]


def test_a_queue_stored_in_format_1_still_runs(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "queue.sqlite")) as database:
        database.executescript((Path(__file__).parent / "stored/queue-1.sql").read_text())
    with Bench(tmp_path, "").working() as bench:
        bench.settle()
    group = {"head_ref": "refs/heads/gh-readonly-queue/main/pr-2", "head_sha": "a" * 40, "base_sha": "b" * 40}
    assert set(bench.ran) == {
        review(1, delivery="was-running", attempt=1),
        review(2, delivery="was-delayed", attempt=3),
        review(3, failure="the forge was down"),
        Job(forge="github", target=MergeGroupTarget(repository="acme/infra", **group)),
        Job(forge="gitlab", target=CommitTarget(repository="acme/sub/infra", sha="c" * 40)),
        Job(forge="gitlab", target=SweepTarget()),
    }


def test_what_follows_a_job_is_stored_once_however_often_it_is_put(queue):
    for _ in range(2):
        queue.put(review(1), after="one job")
        queue.put(review(2), after="one job")
    assert queue.backlog().depth["waiting"] == 2


def test_the_default_queue_is_private(tmp_path):
    Queue(database_url(Settings(data_dir=tmp_path / "new"))).close()
    assert [path.stat().st_mode & 0o077 for path in (tmp_path / "new", tmp_path / "new/queue.sqlite")] == [0, 0]


def test_a_damaged_queue_is_named_and_left_alone(tmp_path):
    (tmp_path / "queue.sqlite").write_text("not a database, and long enough for SQLite to say so" * 9)
    with pytest.raises(QueueError, match="not a database"):
        Queue(database_url(Settings(data_dir=tmp_path)))
    assert (tmp_path / "queue.sqlite").read_text().startswith("not a database")


@pytest.mark.parametrize("url", ["redis://:hunter2@queue", "postgresql://u:hunter2@db", "hunter2", "sqlite://"])
def test_an_unusable_address_is_refused_without_quoting_it(url):
    with pytest.raises(SettingsError, match="FORESHOCK_QUEUE_URL must be") as refusal:
        database_url(Settings(queue_url=url))
    assert "hunter2" not in str(refusal.value)
