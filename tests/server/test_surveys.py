"""A module's review shares its callers among jobs, and fetches only the repositories that call it."""

from collections import Counter
from contextlib import closing

import pytest

from bot.forges.targets import CallersTarget
from bot.server import surveys
from bot.server.database import database_url
from bot.server.queue import Queue
from tests.review.test_callers import NEW, OLD
from tests.reviewing import BACKEND, call
from tests.server import misbehaviour
from tests.server.inline import InlineServer, job_for


@pytest.fixture
def bot(server, forge):
    return server(forge.environment(), offline=False)


@pytest.fixture
def store(forge):
    return forge.add_repo("acme/store", {"main.tf": OLD, ".foreshock.hcl": 'callers = ["acme/*"]\n'}, private=False)


def calling(module, name='"Logs"'):
    return {"main.tf": BACKEND + call("m", f"git::{module.url}.git?ref=main", name=name)}


def kinds(jobs):
    return Counter(job.target.kind for job in jobs)


def test_each_repository_is_a_job_and_the_index_spares_those_that_do_not_call(bot, forge, store):
    forge.add_repo("acme/live", calling(store), private=False)
    other = forge.add_repo("acme/other", {"main.tf": BACKEND}, private=False)
    pull = store.open_pull({"main.tf": NEW})
    assert kinds(bot.run(job_for(pull))) == {"pull": 2, "callers": 3}
    assert (pull.status.state, "1 caller found in 3 repositories" in pull.summary) == ("failure", True)
    summary = pull.summary
    assert (kinds(bot.run(job_for(pull))), pull.summary) == ({"pull": 2, "callers": 1}, summary)

    other.commit({"more.tf": "locals {}\n"})
    assert kinds(bot.deliver(forge.push_event(other))) == {"branch": 1, "index": 1}
    assert kinds(bot.run(job_for(pull)))["callers"] == 1


@pytest.mark.parametrize("is_heard", [True, False])
def test_a_new_caller_is_found_whether_or_not_its_push_was_heard(bot, forge, store, is_heard):
    wrapper = forge.add_repo("libraries/wrapper", calling(store), private=False)
    live, pull = forge.add_repo("acme/live", {"main.tf": BACKEND}, private=False), store.open_pull({"main.tf": NEW})
    bot.run(job_for(pull))
    assert pull.status.state != "failure"
    live.commit({"main.tf": BACKEND + call("w", f"git::{wrapper.url}.git")})
    if is_heard:
        bot.deliver(forge.push_event(live))
    bot.run(job_for(pull))
    assert (pull.status.state, "acme/live" in pull.summary) == ("failure", True)


def test_no_verdict_comes_before_the_last_job_and_the_next_review_reads_the_callers_again(bot, forge, store):
    live, pull = forge.add_repo("acme/live", calling(store), private=False), store.open_pull({"main.tf": NEW})
    first, last = (job for job, _ in bot.tasks.perform(job_for(pull), lambda: True))
    # A job runs twice if its worker dies before it has ended.
    assert kinds(bot.run(first) + bot.run(first)) == {"callers": 2}
    assert (pull.status and pull.status.state) in (None, "pending")
    assert pull.summary is None
    bot.run(last)
    assert (pull.status.state, kinds(bot.run(last))) == ("failure", {"callers": 1})
    live.commit(calling(store, '"logs"'))
    bot.run(job_for(pull))
    assert pull.status.state != "failure"


def test_a_job_that_fails_leaves_its_callers_not_checked_and_unnamed(bot, forge, store, monkeypatch):
    forge.add_repo("acme/payroll", calling(store))
    monkeypatch.setattr(surveys, "survey", misbehaviour.crash)
    pull = store.open_pull({"main.tf": NEW})
    jobs = bot.run(job_for(pull))
    assert "the callers in one repository were not checked" in pull.summary
    assert "payroll" not in pull.summary + str([job for job in jobs if isinstance(job.target, CallersTarget)])


def test_a_push_to_a_repository_that_no_policy_names_is_not_indexed(bot, forge):
    assert kinds(bot.deliver(forge.push_event(forge.add_repo(files={"main.tf": BACKEND})))) == {"branch": 1}


@pytest.mark.real_tools
def test_postgresql_holds_the_surveys_and_the_index(configure, postgres, github):
    store = github.add_repo("acme/store", {"main.tf": OLD, ".foreshock.hcl": 'callers = ["acme/*"]\n'}, private=False)
    github.add_repo("acme/live", calling(store), private=False)
    settings = configure(github.environment(), offline=False, queue_url=postgres.new_database())
    with closing(Queue(database_url(settings))) as queue:
        pull, bot = store.open_pull({"main.tf": NEW}), InlineServer(queue, settings)
        assert [kinds(bot.run(job_for(pull)))["callers"] for _ in range(2)] == [2, 1]
    assert pull.status.state == "failure"
