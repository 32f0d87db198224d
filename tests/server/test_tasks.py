"""What follows each job, against the stand-ins, with no queue in between."""

import random
import sys

import pytest
from prometheus_client import REGISTRY

from bot.forges.targets import CommitTarget, SweepTarget
from bot.server import metrics, tasks
from bot.server.jobs import MAX_ATTEMPTS, Job
from bot.server.tasks import MAX_CRASHES, Tasks
from tests.server import misbehaviour
from tests.server.changes import BASE, CLEAN, ERROR, WARNING
from tests.server.harness import damage
from tests.server.inline import job_for
from tests.standins import Faults, GitHubStandIn

WARNING_FILE = {"modules/app/main.tf": WARNING.files["modules/app/main.tf"]}


def shows_an_error(pull):
    return pull.status.state == ("error" if pull.forge.name == "github" else "failure")


@pytest.fixture
def pull(github):
    return github.add_repo(files=BASE).open_pull(ERROR.files)


def test_an_outage_is_retried_with_longer_waits_and_ends_in_an_error_status(server, forge):
    pull = forge.add_repo(files=BASE).open_pull(CLEAN.files)
    worker, job, waits = server(forge.environment(), retry_seconds=1).tasks, job_for(pull), []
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


def test_a_rate_limit_costs_no_try_and_stops_further_calls(server, github, pull):
    worker, job = server(github.environment()).tasks, job_for(pull, attempt=4)
    github.faults = Faults(rate=1, kinds=("rate limit",), retry_after=600)
    assert worker.perform(job, lambda: True) == [(job, 600)]
    calls = len(github.calls)
    [(again, wait)] = worker.perform(job, lambda: True)
    assert (again, len(github.calls)) == (job, calls)
    assert 500 < wait <= 600


def test_a_refusal_is_not_retried(server, github, pull):
    github.faults.once(403, "GET", "/pulls/1")
    assert len(server(github.environment()).run(job_for(pull))) == 2
    assert shows_an_error(pull)


def test_a_revoked_token_raises_the_metrics_to_alert_on(server, forge):
    def counts():
        errors = REGISTRY.get_sample_value("foreshock_reviews_total", {"forge": forge.name, "result": "error"})
        return errors, REGISTRY.get_sample_value("foreshock_abandoned_jobs_total", {"forge": forge.name})

    pull = forge.add_repo(files=BASE).open_pull(ERROR.files)
    bot = server(forge.environment(), **{f"{forge.name}_token": "revoked"})
    metrics.start_at_zero(forge.name)
    errors, abandoned = counts()
    bot.sweep(forge)
    assert counts() == (errors, abandoned + 1)
    bot.run(job_for(pull))
    assert counts()[0] == errors + 1


def test_a_damaged_clone_is_fetched_again_and_never_passes(server, forge):
    bot, pull = server(forge.environment()), forge.add_repo(files=BASE).open_pull(ERROR.files)
    bot.run(job_for(pull))
    assert damage(bot.settings.cache_dir, random.Random(1), files=99)
    bot.run(job_for(pull))
    assert {(status.state, status.description) for status in pull.repo.statuses[pull.head]} <= {
        ("pending", "Reviewing"), ("failure", "The plan fails (1 error)")
    }  # fmt: skip
    assert pull.status.state == "failure"


def test_with_a_token_the_sweep_keeps_to_repositories_that_have_sent_a_webhook(server, forge):
    bot = server(forge.environment())
    invited, uninvited = (forge.add_repo(name, BASE).open_pull(ERROR.files) for name in ("acme/a", "acme/b"))
    assert bot.reviews(bot.sweep(forge)) == []
    assert bot.deliver(forge.comment_event(invited, invited.comment("author", "Any event will do"))) == []
    bot.sweep(forge)
    assert (invited.status.state, uninvited.status, uninvited.notes) == ("failure", None, [])


def test_a_crash_ends_in_an_error_status_that_quotes_nothing(server, github, pull, monkeypatch):
    monkeypatch.setattr(tasks.review, "trace", misbehaviour.crash)
    assert len(server(github.environment()).run(job_for(pull, delivery="d-1"))) == MAX_CRASHES + 1
    assert shows_an_error(pull)
    assert "crashed (KeyError). Its log has the details, under delivery d-1" in pull.status.description


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_the_caps_apply_to_a_review_and_the_status_names_them(server, github, pull, monkeypatch):
    monkeypatch.setattr(tasks.review, "trace", misbehaviour.fill_400_megabytes)
    assert len(server(github.environment(), analysis_memory="256MiB").run(job_for(pull))) == 1
    assert shows_an_error(pull)
    assert "256 MiB (FORESHOCK_ANALYSIS_MEMORY)" in pull.status.description


def test_a_worker_whose_job_was_taken_over_posts_nothing(server, github, pull):
    assert server(github.environment()).tasks.perform(job_for(pull), lambda: False) == []
    assert (pull.status, pull.notes) == (None, [])


def test_the_lease_is_checked_before_every_write(server, forge):
    bot, repo = server(forge.environment()), forge.add_repo(files=BASE)
    for allowed in range(4):
        pull = repo.open_pull(ERROR.files | WARNING_FILE)
        forge.calls.clear()
        bot.tasks.perform(job_for(pull), lambda allowed=allowed: len(forge.writes) < allowed)
        assert len(forge.writes) == allowed


def test_the_sweep_reviews_what_lacks_a_status_for_the_listed_owners(server, forge):
    repo, other = forge.add_repo(files=BASE), forge.add_repo("globex/infra", BASE)
    done, missed, closed, foreign = (where.open_pull(ERROR.files) for where in (repo, repo, repo, other))
    closed.open = False
    bot = server(forge.environment(), allowed_owners="acme")
    bot.run(job_for(done))
    jobs = bot.run(Job(forge=forge.name, target=SweepTarget()))
    assert [job.target for job in jobs if job.is_review] == [job_for(missed).target]
    assert (missed.status.state, closed.status, foreign.status) == ("failure", None, None)
    assert len(bot.run(job_for(foreign))) == 1
    assert foreign.status is None


def test_the_sweep_finds_a_merge_group_whose_delivery_was_missed(server, github, pull):
    bot, sweep = server(github.environment(app=True)), Job(forge="github", target=SweepTarget())
    group = github.enqueue(pull)
    bot.run(sweep)
    assert pull.repo.status_of(group.head_sha).state == "failure"
    assert not any(job.is_review for job in bot.run(sweep))


@pytest.mark.parametrize("kind", ["branch", "head", "merge", "train"])
def test_a_pipeline_that_starts_after_the_review_gets_the_status_once(server, gitlab, kind):
    def answer(source):
        return bot.reviews(bot.deliver(gitlab.pipeline_event(pull, source)))

    bot, pull = server(gitlab.environment()), gitlab.add_repo(files=BASE).open_pull(ERROR.files)
    bot.run(job_for(pull))
    gitlab.run_pipeline(pull, kind)
    assert (answer("external"), pull.status) == ([], None)
    source = "web" if kind == "branch" else "merge_request_event"
    assert (answer(source), pull.status.state) == ([1], "failure")
    assert answer(source) == []


def test_a_pipeline_in_a_fork_names_no_merge_request_of_that_fork(server, gitlab):
    pull = gitlab.add_repo(files=BASE).open_pull(ERROR.files, fork=True)
    gitlab.run_pipeline(pull)
    assert server(gitlab.environment()).deliver(gitlab.pipeline_event(pull)) == []


def test_a_pipeline_event_caused_by_the_running_status_starts_no_review(server, gitlab):
    bot, pull = server(gitlab.environment()), gitlab.add_repo(files=BASE).open_pull(ERROR.files)
    gitlab.run_pipeline(pull)
    bot.tasks.perform(job_for(pull), lambda: not pull.status)
    assert (pull.status.state, bot.reviews(bot.deliver(gitlab.pipeline_event(pull)))) == ("pending", [])


def test_a_sweep_of_many_pull_requests_gets_through_a_forge_that_often_fails(server, forge, monkeypatch):
    repo = forge.add_repo(files=BASE)
    pulls = [repo.open_pull({"README.md": str(number)}) for number in range(12)]
    monkeypatch.setattr(Tasks, "_review", lambda *arguments: [])
    forge.faults = Faults(rate=0.4, seed=1, kinds=("error",))
    jobs = server(forge.environment(), allowed_owners="acme").sweep(forge)
    assert {job.target for job in jobs if job.is_review} == {job_for(pull).target for pull in pulls}


@pytest.mark.parametrize("fault", [None, 401])
def test_a_sweep_schedules_the_next_whatever_comes_of_it(server, github, fault):
    if fault:
        github.faults.once(fault, "GET", "/")
    sweep = tasks.sweep("github")
    assert server(github.environment(), sweep_seconds=900).tasks.perform(sweep, lambda: True) == [(sweep, 900)]


def test_a_commit_stands_for_the_open_pull_requests_on_it(server, github, pull):
    pull.repo.open_pull(CLEAN.files)
    job = Job(forge="github", target=CommitTarget(repository="acme/infra", sha=pull.head), delivery="d-1")
    assert server(github.environment()).tasks.perform(job, lambda: True) == [(job_for(pull, delivery="d-1"), 0)]


def test_the_cache_is_pruned_to_its_size(server, github, pull):
    def clones(size):
        bot = server(github.environment(), cache_size=size)
        bot.run(job_for(pull))
        return list(bot.settings.cache_dir.rglob("HEAD"))

    assert clones("1GiB")
    assert not clones("1")


def test_a_module_comes_only_from_a_host_that_the_operator_lists(server, github, tmp_path):
    with GitHubStandIn(tmp_path / "elsewhere") as elsewhere:
        module = elsewhere.add_repo("shared/queue", {"main.tf": BASE["modules/app/main.tf"]}, private=False)
        source = f'module "queue" {{\n  source = "git::{module.url}.git?ref=main"\n}}\n'
        pull = github.add_repo(files=BASE).open_pull({"queue.tf": source})
        # Not offline: the only module is on loopback, and no provider has a constraint to look up.
        server(github.environment(), offline=False).run(job_for(pull))
        assert "not checked" in pull.status.description.lower()
        server(allowed_hosts=elsewhere.url.removeprefix("http://"), offline=False).run(job_for(pull))
        assert (pull.status.state, "unchecked" in pull.status.description) == ("success", False)
