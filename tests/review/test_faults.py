"""Lost replies, refusals, outages and races."""

import pickle

import pytest

from bot.findings import Unchecked
from bot.forges.base import NotReady, PullRef, RateLimited, Temporary
from bot.limits import LimitExceeded
from bot.review import NoStatus, report_failure
from tests.bench import TENTH_CHANGED, finding, report
from tests.standins import Faults
from tests.standins.model import MAINTAINER

two_forges = pytest.mark.parametrize("bench", ["github", "gitlab"], indirect=True)
on_gitlab = pytest.mark.parametrize("bench", ["gitlab"], indirect=True)
TWO = report(finding("a"), finding("b", 11))


def test_every_write_can_lose_its_reply(bench):
    pull = bench.small_pull()
    if bench.kind == "gitlab":
        bench.forge.run_pipeline(pull)
    writes = {
        "github": ["/statuses/", "/comments", "/reviews"],
        "github-app": ["/access_tokens", "/check-runs", "/comments", "/reviews"],
        "gitlab": ["/statuses/", "/notes", "/discussions", "/discussions"],
    }[bench.kind]
    for path in writes:
        bench.forge.faults.once("lost reply", "POST", path)
        with pytest.raises(Temporary, match="no answer"):
            bench.review(pull, TWO)
    bench.review(pull, TWO)
    assert (len(pull.threads), len(pull.summaries), pull.status.state) == (2, 1, "failure")
    if bench.kind != "github":
        assert [status.state for status in pull.repo.statuses[pull.head]] == ["failure"]


@pytest.mark.parametrize("seed", [1, 2])
def test_retries_through_random_faults_end_in_the_same_picture(bench, seed):
    pull = bench.small_pull()
    bench.forge.faults = Faults(rate=0.12, seed=seed)
    for given in (TWO, report(finding("b", 11), finding("c", 12))):
        for _ in range(60):
            try:
                bench.review(pull, given, last_attempt=False)
                break
            except Temporary:
                continue
    assert bench.forge.faults.given
    assert sorted("No longer found" in thread.body for thread in pull.threads) == [False, False, True]
    assert (len(pull.summaries), pull.status.state) == (1, "failure")


def test_a_rate_limit_is_raised_at_once_with_its_wait(bench):
    pull = bench.small_pull()
    bench.forge.faults.retry_after = 900
    bench.forge.faults.once("rate limit", "GET", "/1")
    with pytest.raises(RateLimited) as raised:
        bench.review(pull, TWO)
    assert pickle.loads(pickle.dumps(raised.value)).wait == 900
    assert bench.forge.calls[-1].status in (403, 429)


@two_forges
def test_a_rate_limit_on_git_is_no_refusal(bench):
    pull = bench.small_pull()
    bench.forge.faults.once("rate limit", "GET", "/info/refs")
    with pytest.raises(Temporary):
        bench.review(pull, TWO)


@two_forges
def test_a_refused_place_loses_no_finding_and_is_not_tried_again(bench):
    pull = bench.small_pull()
    for path in {"github": ["/reviews", "/pulls/1/comments"], "gitlab": ["/discussions"]}[bench.kind]:
        bench.forge.faults.once(422, "POST", path)
    bench.review(pull, TWO)
    assert len(pull.threads) == 1
    assert pull.summary.count("Cure.") == 1
    bench.review(pull, TWO)
    assert bench.comment_writes == []


@two_forges
def test_refused_comments_leave_the_verdict_standing(bench):
    pull = bench.small_pull()
    bench.forge.faults.once(403, "POST", "/reviews" if bench.kind == "github" else "/discussions")
    assert "403" in bench.review(pull, TWO).refusal
    assert (pull.status.state, pull.status.description, pull.summary.count("Cure.")) == ("failure", "2 errors", 2)


@two_forges
def test_a_refused_status_leaves_the_comments_standing(bench):
    pull = bench.small_pull()
    pull.repo.members[bench.forge.bot_login] = "read"
    with pytest.raises(NoStatus):
        bench.review(pull, TWO)
    assert (len(pull.threads), len(pull.summaries)) == (2, 1)


@two_forges
def test_duplicates_from_two_runs_at_once_are_removed_but_never_with_a_reply(bench):
    pull = bench.small_pull()
    bench.review(pull, TWO)
    firsts, pull.notes = pull.notes, []
    bench.review(pull, TWO)
    reply = pull.comment(MAINTAINER, "Why?", pull.threads[0])
    pull.notes = firsts + pull.notes
    bench.review(pull, TWO)
    assert (len(pull.threads), len(pull.summaries)) == (3, 1)
    assert reply in pull.notes


def test_a_crash_or_a_limit_ends_in_a_status_that_says_why(bench):
    pull = bench.small_pull()

    if bench.kind == "gitlab":
        bench.forge.run_pipeline(pull)

    def too_big(request):
        assert pull.status.state == "pending"
        raise LimitExceeded("the file is over 5 MB 🐘 " + "x" * 300)

    assert bench.review(pull, too_big).kind == "failed"
    assert pull.status.state == bench.shown_as("error")
    assert pull.status.description.startswith("Could not review: the file is over 5 MB x")
    with pytest.raises(ZeroDivisionError):
        bench.review(pull, lambda request: 1 / 0)
    report_failure(bench.connection, PullRef(pull.repo.name, 1), "it crashed")
    assert (pull.status.state, pull.status.description) == (bench.shown_as("error"), "Could not review: it crashed")


@two_forges
def test_an_outage_is_retried_then_ends_in_an_error_and_cures_nothing(bench):
    pull = bench.small_pull()
    bench.review(pull, TWO)
    outage = report(unchecked=(Unchecked("main.tf", "the registry did not answer", temporary=True),))
    with pytest.raises(Temporary):
        bench.review(pull, outage, last_attempt=False)
    assert bench.comment_writes == []
    bench.review(pull, outage)
    assert pull.status.state == bench.shown_as("error")
    assert "the registry did not answer" in pull.status.description
    assert not any(thread.resolved for thread in pull.threads)


def test_an_older_run_writes_nothing_over_a_newer_one(bench):
    pull = bench.small_pull()
    old_head = pull.head
    if bench.kind == "gitlab":
        bench.forge.run_pipeline(pull)

    def overtaken(request):
        pull.push({"main.tf": f"{TENTH_CHANGED}cure\n"})
        bench.review(pull, report())
        return TWO

    assert bench.review(pull, overtaken).kind == "superseded"
    assert (pull.notes, pull.status.state) == ([], "success")
    assert pull.repo.status_of(old_head).state == "failure"


@two_forges
def test_a_run_for_the_former_target_branch_writes_nothing(bench):
    pull = bench.small_pull()
    pull.repo.set_ref("refs/heads/release", pull.repo.tip())

    def overtaken(request):
        pull.retarget("release")
        bench.review(pull, TWO)
        return report()

    assert bench.review(pull, overtaken).kind == "superseded"
    assert pull.status.state == "failure"


@pytest.mark.parametrize("fork", [False, True])
def test_two_pull_requests_with_one_head_get_the_worse_status(bench, fork):
    bad = bench.small_pull(fork=fork)
    release = bad.repo.write("refs/heads/release", bad.repo.tip(), {"other": "text"})
    good = bad.repo.open_pull(head=bad.head, base="release", branch=bad.branch, fork=fork)
    for pull in (bad, good):
        bench.review(pull, lambda request: report() if request.base == release else TWO)
        assert pull.status.state == "failure"
    assert (good.notes, good.status.description) == ([], "In pull request 1: 2 errors")
    bad.open = False
    assert bench.review(bad, TWO).kind == "closed"
    bench.review(good, report())
    assert good.status.state == "success"


@on_gitlab
def test_late_diff_refs_are_waited_for_but_not_for_ever(bench):
    pull = bench.small_pull()
    pull.unprepared_reads = 4
    with pytest.raises(NotReady):
        bench.review(pull, TWO, last_attempt=False)
    assert pull.threads == []
    bench.review(pull, TWO)
    assert (pull.threads, pull.summary.count("Cure.")) == ([], 2)
    bench.review(pull, TWO)
    assert len(pull.threads) == 2


@two_forges
def test_a_ref_that_lags_behind_a_push_is_waited_for(bench):
    pull = bench.small_pull(fork=True)
    pull.repo.set_ref(pull.head_ref, pull.repo.tip())
    with pytest.raises(NotReady):
        bench.review(pull, TWO)
