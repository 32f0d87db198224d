"""What follows each job, against the stand-ins, with no queue in between."""

import json
import sys

import pytest

from bot.server import tasks
from bot.server.events import Payload, gitlab_target
from bot.server.jobs import MAX_ATTEMPTS, CommitTarget, Job, PullTarget, SweepTarget
from bot.server.tasks import MAX_CRASHES, Tasks
from tests.server import misbehaviour
from tests.server.changes import BASE, CLEAN, ERROR
from tests.standins import Faults, GitHubStandIn


def job_for(pull, **fields):
    return Job(forge=pull.forge.name, target=PullTarget(repository=pull.repo.name, number=pull.number), **fields)


def run_out(settings, job):
    """Does the job and all that follows from it, without the waits. Returns the jobs that were done."""
    waiting, done = [job], []
    while waiting:
        done.append(waiting.pop())
        waiting += [following for following, _ in Tasks(settings).perform(done[-1], lambda: True)]
    return done


def shows_an_error(pull):
    return pull.status.state == ("error" if pull.forge.name == "github" else "failure")


@pytest.fixture
def pull(github):
    return github.add_repo(files=BASE).open_pull(ERROR.files)


def test_an_outage_is_retried_with_longer_waits_and_ends_in_an_error_status(configure, forge):
    pull = forge.add_repo(files=BASE).open_pull(CLEAN.files)
    worker, job, waits = Tasks(configure(forge.environment(), retry_seconds=1)), job_for(pull), []
    forge.faults = Faults(rate=1, kinds=("error",))
    while job.failure is None:
        [(job, wait)] = worker.perform(job, lambda: True)
        waits.append(wait)
    assert len(waits) == MAX_ATTEMPTS
    assert waits[0] <= 1.25 < waits[3] < waits[6] < 45 <= waits[-2] <= 75
    # Posting the error is retried too.
    [(job, _)] = worker.perform(job, lambda: True)
    forge.faults = Faults()
    assert worker.perform(job, lambda: True) == []
    assert shows_an_error(pull)
    assert "Gave up after 20 tries" in pull.status.description
    assert "502" in pull.status.description


def test_a_rate_limit_costs_no_try_and_stops_further_calls(configure, github, pull):
    worker, job = Tasks(configure(github.environment())), job_for(pull, attempt=4)
    github.faults = Faults(rate=1, kinds=("rate limit",), retry_after=600)
    assert worker.perform(job, lambda: True) == [(job, 600)]
    calls = len(github.calls)
    [(again, wait)] = worker.perform(job, lambda: True)
    assert (again, len(github.calls)) == (job, calls)
    assert 500 < wait <= 600


def test_a_refusal_is_not_retried(configure, github, pull):
    github.faults.once(403, "GET", "/pulls/1")
    assert len(run_out(configure(github.environment()), job_for(pull))) == 2
    assert shows_an_error(pull)


def test_a_crash_ends_in_an_error_status_that_quotes_nothing(configure, github, pull, monkeypatch):
    monkeypatch.setattr(tasks.review, "run", misbehaviour.crash)
    assert len(run_out(configure(github.environment()), job_for(pull, delivery="d-1"))) == MAX_CRASHES + 1
    assert shows_an_error(pull)
    assert "crashed (KeyError). Its log has the details, under delivery d-1" in pull.status.description


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_the_caps_apply_to_a_review_and_the_status_names_them(configure, github, pull, monkeypatch):
    monkeypatch.setattr(tasks.review, "run", misbehaviour.fill_400_megabytes)
    assert len(run_out(configure(github.environment(), analysis_memory="256MiB"), job_for(pull))) == 1
    assert shows_an_error(pull)
    assert "256 MiB (FORESHOCK_ANALYSIS_MEMORY)" in pull.status.description


def test_a_worker_whose_job_was_taken_over_posts_nothing(configure, github, pull):
    assert Tasks(configure(github.environment())).perform(job_for(pull), lambda: False) == []
    assert (pull.status.state, pull.notes) == ("pending", [])


def test_the_sweep_reviews_what_lacks_a_status_for_the_listed_owners(configure, forge):
    repo, other = forge.add_repo(files=BASE), forge.add_repo("globex/infra", BASE)
    done, missed, closed, foreign = (where.open_pull(ERROR.files) for where in (repo, repo, repo, other))
    closed.open = False
    settings = configure(forge.environment(), allowed_owners="acme")
    run_out(settings, job_for(done))
    jobs = run_out(settings, Job(forge=forge.name, target=SweepTarget()))
    assert [job.target for job in jobs if job.is_review] == [job_for(missed).target]
    assert (missed.status.state, closed.status, foreign.status) == ("failure", None, None)
    assert len(run_out(settings, job_for(foreign))) == 1
    assert foreign.status is None


def test_the_sweep_finds_a_merge_group_whose_delivery_was_missed(configure, github, pull):
    settings, sweep = configure(github.environment(app=True)), Job(forge="github", target=SweepTarget())
    group = github.enqueue(pull)
    run_out(settings, sweep)
    assert pull.repo.status_of(group.head_sha).state == "failure"
    assert not any(job.is_review for job in run_out(settings, sweep))


@pytest.mark.parametrize("kind", ["branch", "head", "merge", "train"])
def test_a_pipeline_that_starts_after_the_review_gets_the_status_once(configure, gitlab, kind):
    def answer(source):
        target = gitlab_target(Payload(json.loads(gitlab.pipeline_event(pull, source).body)))
        return [job for job in run_out(settings, Job(forge="gitlab", target=target)) if job.is_review] if target else []

    settings, pull = configure(gitlab.environment()), gitlab.add_repo(files=BASE).open_pull(ERROR.files)
    run_out(settings, job_for(pull))
    gitlab.run_pipeline(pull, kind)
    assert (answer("external"), pull.status) == ([], None)
    source = "web" if kind == "branch" else "merge_request_event"
    assert (answer(source), pull.status.state) == ([job_for(pull)], "failure")
    assert answer(source) == []


def test_a_pipeline_in_a_fork_names_no_merge_request_of_that_fork(gitlab):
    pull = gitlab.add_repo(files=BASE).open_pull(ERROR.files, fork=True)
    gitlab.run_pipeline(pull)
    assert gitlab_target(Payload(json.loads(gitlab.pipeline_event(pull).body))) is None


def test_a_pipeline_event_caused_by_the_running_status_starts_no_review(configure, gitlab):
    settings, pull = configure(gitlab.environment()), gitlab.add_repo(files=BASE).open_pull(ERROR.files)
    gitlab.run_pipeline(pull)
    Tasks(settings).perform(job_for(pull), lambda: False)
    job = Job(forge="gitlab", target=gitlab_target(Payload(json.loads(gitlab.pipeline_event(pull).body))))
    assert (pull.status.state, run_out(settings, job)) == ("pending", [job])


def test_a_sweep_of_many_pull_requests_gets_through_a_forge_that_often_fails(configure, forge, monkeypatch):
    repo = forge.add_repo(files=BASE)
    pulls = [repo.open_pull({"README.md": str(number)}) for number in range(12)]
    monkeypatch.setattr(Tasks, "_review", lambda *arguments: [])
    forge.faults = Faults(rate=0.4, seed=1, kinds=("error",))
    jobs = run_out(configure(forge.environment()), Job(forge=forge.name, target=SweepTarget()))
    assert {job.target for job in jobs if job.is_review} == {job_for(pull).target for pull in pulls}


@pytest.mark.parametrize("fault", [None, 401])
def test_a_sweep_schedules_the_next_whatever_comes_of_it(configure, github, fault):
    if fault:
        github.faults.once(fault, "GET", "/")
    sweep = tasks.sweep("github")
    assert Tasks(configure(github.environment(), sweep_seconds=900)).perform(sweep, lambda: True) == [(sweep, 900)]


def test_a_commit_stands_for_the_open_pull_requests_on_it(configure, github, pull):
    pull.repo.open_pull(CLEAN.files)
    job = Job(forge="github", target=CommitTarget(repository="acme/infra", sha=pull.head), delivery="d-1")
    assert Tasks(configure(github.environment())).perform(job, lambda: True) == [(job_for(pull, delivery="d-1"), 0)]


def test_the_cache_is_pruned_to_its_size(configure, github, pull):
    def clones(size):
        settings = configure(github.environment(), cache_size=size)
        run_out(settings, job_for(pull))
        return list(settings.cache_dir.rglob("HEAD"))

    assert clones("1GiB")
    assert not clones("1")


def test_a_module_comes_only_from_a_host_that_the_operator_lists(configure, github, tmp_path):
    with GitHubStandIn(tmp_path / "elsewhere") as elsewhere:
        module = elsewhere.add_repo("shared/queue", {"main.tf": BASE["modules/app/main.tf"]}, private=False)
        source = f'module "queue" {{\n  source = "git::{module.url}.git?ref=main"\n}}\n'
        pull = github.add_repo(files=BASE).open_pull({"queue.tf": source})
        # Not offline: the only module is on loopback, and no provider has a constraint to look up.
        run_out(configure(github.environment(), offline=False), job_for(pull))
        assert "1 unchecked" in pull.status.description
        run_out(configure(allowed_hosts=elsewhere.url.removeprefix("http://"), offline=False), job_for(pull))
        assert (pull.status.state, "unchecked" in pull.status.description) == ("success", False)
