"""`/foreshock accept`, and the markers that remember it."""

from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from bot.commenter import replies
from bot.commenter.commands import Command, is_command, parse
from bot.commenter.markers import Granted, Ledger, Shown, ThreadMarker
from bot.forges.base import Comment, User
from bot.policy import Policy, apply_policy
from bot.review.request import compared
from tests.bench import TENTH_CHANGED, finding, report
from tests.server.changes import accept
from tests.standins.model import AUTHOR, MAINTAINER, OUTSIDER

two_forges = pytest.mark.parametrize("bench", ["github", "gitlab"], indirect=True)
FOUND = finding()
GROWN = replace(FOUND, roots=(".", "envs/prod"))
ACCEPT = f"/foreshock accept {FOUND.id} moved with state mv"


def under_policy(*findings, **policy):
    def analyse(request):
        with compared(request) as comparison:
            return apply_policy(report(*findings), Policy(**policy), comparison, request.trust)

    return analyse


@pytest.fixture
def pull(bench):
    pull = bench.small_pull()
    bench.review(pull, under_policy(FOUND))
    return pull


@pytest.mark.parametrize(
    "body",
    [
        "/foreshock accept abc123 it is a cache",
        "\ufeff/Foreshock  ACCEPT\tABC123  it is a cache \r\n",
        "Thanks.\r\n\r\n /foreshock accept `abc123`: it is a cache",
        "`/foreshock accept abc123 it is a cache`",
        "/foreshock accept abc123\r\nit is\r\na cache\r\n\r\nThanks",
        "/foreshock accept abc123 REASON\n\nit is a cache\n> quoted",
        "```\n/foreshock accept other no\n```\n/foreshock\u00a0accept abc123 it is a cache",
    ],
)
def test_a_command_is_read_as_people_type_it(body):
    assert list(parse(body)) == [Command("accept", "abc123", "it is a cache")]


@pytest.mark.parametrize(
    "body",
    [
        f"> {ACCEPT}",
        f"Try `{ACCEPT}`",
        "Run bin/foreshock accept",
        f"~~~\n{ACCEPT}\n~~~",
        f"    {ACCEPT}",
        "/foreshocks",
    ],
)
def test_talk_about_a_command_is_none(body):
    assert not is_command(body)
    assert is_command("/foreshock recheck")


@two_forges
def test_an_acceptance_in_the_thread_holds_through_pushes_until_it_is_deleted(bench, pull):
    command = pull.comment(MAINTAINER, ACCEPT, pull.threads[0])
    bench.review(pull, under_policy(FOUND))
    assert "Accepted by `maintainer`: moved with state mv" in pull.summary
    assert (pull.status.state, pull.threads[0].resolved, "Waived" in pull.threads[0].body) == ("success", True, True)
    assert [("**Accepted**" in reply.body, reply.thread) for reply in pull.replies] == [(True, pull.threads[0])]
    assert not any(is_command(note.body) for note in pull.notes if note is not command)
    pull.push({"main.tf": f"{TENTH_CHANGED}more\n"})
    bench.review(pull, under_policy(FOUND))
    assert (pull.status.state, bench.comment_writes) == ("success", [])
    pull.delete(command)
    bench.review(pull, under_policy(FOUND))
    assert (pull.status.state, pull.threads[0].resolved, pull.replies) == ("failure", False, [])


@two_forges
def test_a_command_counts_in_a_reviews_own_text(bench, pull):
    pull.review(MAINTAINER, f"Looks right.\n\n{ACCEPT}")
    bench.review(pull, under_policy(FOUND))
    assert (pull.status.state, ["**Accepted**" in reply.body for reply in pull.replies]) == ("success", [True])


@two_forges
def test_a_maintainer_is_told_when_it_is_the_bot_that_cannot_tell(bench, pull):
    pull.repo.hides_members = True
    pull.comment(MAINTAINER, ACCEPT)
    bench.review(pull, under_policy(FOUND))
    [reply] = pull.replies
    assert (pull.status.state, "cannot see whether you have write access" in reply.body) == ("failure", True)
    pull.repo.hides_members = False
    bench.review(pull, under_policy(FOUND))
    assert (pull.status.state, pull.replies, "**Accepted**" in reply.body) == ("success", [reply], True)


@two_forges
def test_a_recheck_is_answered_once_even_where_there_is_no_review(bench):
    pull = bench.small_pull()
    pull.repo.commit({".foreshock.hcl": "fail_on = \n"})
    pull.comment(AUTHOR, "/foreshock recheck")
    bench.review(pull)
    assert ["Could not review" in reply.body for reply in pull.replies] == [True]
    bench.review(pull, report())
    bench.review(pull, report(FOUND))
    assert ["Reviewed again:** No findings" in reply.body for reply in pull.replies] == [True]


@two_forges
def test_replies_are_capped(bench, pull, monkeypatch):
    monkeypatch.setattr(replies, "MAX_REPLIES", 2)
    for _ in range(2):
        for _ in range(3):
            pull.comment(OUTSIDER, "/foreshock help")
        bench.review(pull, under_policy(FOUND))
    assert len(pull.replies) == 2


@two_forges
def test_commands_that_do_not_count_are_told_why(bench, pull):
    pull.comment(OUTSIDER, ACCEPT)
    pull.comment(MAINTAINER, f"/foreshock accept {FOUND.id}")
    pull.comment(MAINTAINER, "/foreshock accept 123 why not")
    pull.comment(MAINTAINER, "/foreshock approve")
    pull.edit(pull.comment(MAINTAINER, "Looks good"), ACCEPT)
    pull.comment(MAINTAINER, f"I would not {ACCEPT}")
    pull.edit(pull.review(MAINTAINER, "Looks good"), ACCEPT)
    bench.review(pull, under_policy(FOUND))
    assert pull.status.state == "failure"
    reasons = "write access", "no reason", "the id `123`", "the commands are", "edited", "start of a line", "edited"
    assert [why in reply.body for why, reply in zip(reasons, pull.replies, strict=True)] == [True] * 7
    bench.review(pull, under_policy(FOUND))
    assert bench.comment_writes == []


@two_forges
def test_editing_a_command_withdraws_it(bench, pull):
    command = pull.comment(MAINTAINER, ACCEPT)
    bench.review(pull, under_policy(FOUND))
    pull.edit(command, f"{ACCEPT}, and more")
    bench.review(pull, under_policy(FOUND))
    assert pull.status.state == "failure"


@two_forges
@pytest.mark.parametrize("recorded_first", [True, False], ids=["with a server", "seen only after the push"])
def test_an_acceptance_does_not_cover_what_a_later_push_adds(bench, pull, recorded_first):
    pull.comment(MAINTAINER, ACCEPT)
    if recorded_first:
        bench.review(pull, under_policy(FOUND))
    for _ in range(2):
        bench.review(pull, under_policy(GROWN))
        assert pull.status.state == "failure"
    assert ("has grown" if recorded_first else "had not yet been shown") in pull.replies[0].body
    pull.comment(MAINTAINER, ACCEPT)
    bench.review(pull, under_policy(GROWN))
    assert pull.status.state == "success"


@two_forges
def test_the_policy_can_demand_a_second_person(bench, pull):
    pull.comment(AUTHOR, ACCEPT)
    bench.review(pull, under_policy(FOUND, author_may_waive=False))
    assert (pull.status.state, "someone other than the author" in pull.replies[0].body) == ("failure", True)
    pull.comment(MAINTAINER, ACCEPT)
    bench.review(pull, under_policy(FOUND, author_may_waive=False))
    assert pull.status.state == "success"


@two_forges
def test_a_record_in_someone_elses_comment_grants_nothing(bench, pull):
    command = pull.comment(MAINTAINER, ACCEPT)
    bench.review(pull, under_policy(FOUND))
    command.author = pull.summaries[0].author = OUTSIDER
    bench.review(pull, under_policy(FOUND))
    assert pull.status.state == "failure"


def own(body):
    now = datetime.now(UTC)
    return Comment(1, User("bot", 1), body, now, now, own=True, url="")


def test_markers_of_version_1_stay_readable():
    granted = Granted(comment=7, text="t", finding="f", addresses=("a",), roots=(".",))
    summary = (
        "<!-- foreshock:1:summary:eNodjcEKwyAQRP9lzhJ6CQV/JeQguqZCs4praIv471l7GeYxzEyHuJ/AQmAgr/xh2I44RXwupIm"
        "fSWKvfl0eYxgc1XGjALt1+HyexA32adDoqwZNCzFxSHwoRSUXQiUR0qMNDrtBzbn9acE+lC8ub+fnZsdsFYxxA/JbMME= -->"
    )
    thread = (
        "<!-- foreshock:1:thread:eNqrVkrLzEvJzEtXslJKU9JRKi5JLEkFspNz8otTU0ACiZXFQH4xkFmUWpCTmJwK4hYp1QIAI1YSWQ== -->"
    )
    ledger = Ledger(says="s", shown={"f": Shown(scope="c", since=5)}, granted=[granted], unplaced={"g": "p"})
    assert Ledger.read(own(f"{summary}\r\ntext")) == ledger
    assert ThreadMarker.read(own(thread)) == ThreadMarker(finding="f", state="closed", says="s", replaces="r")
    assert Ledger.read(own("<!-- foreshock:1:summary:damaged -->")) == Ledger()
    assert Ledger.read(own(f"> {summary}")) is None


@two_forges
def test_what_moves_a_timestamp_without_an_edit_does_not_void_a_command(bench, pull):
    pull.touch(pull.comment(MAINTAINER, ACCEPT, pull.threads[0]))
    pull.touch(pull.summaries[0])
    bench.review(pull, under_policy(FOUND))
    assert pull.status.state == "success"


def test_an_acceptance_costs_no_second_analysis(bench, pull):
    requests = []
    pull.comment(MAINTAINER, ACCEPT)
    bench.review(pull, lambda request: requests.append(request) or under_policy(FOUND)(request))
    assert (pull.status.state, len(requests)) == ("success", 1)


def in_roots(*roots):
    return under_policy(*(finding(f"{root} t.a", roots=(root,), addresses=("t.a",)) for root in roots))


@two_forges
def test_one_cause_in_several_roots_has_one_thread_and_one_command(bench):
    pull = bench.small_pull()
    bench.review(pull, in_roots("b", "c", "d"))
    bench.review(pull, in_roots("a", "b", "c"))
    [thread] = pull.threads
    accept(pull)
    for _ in range(2):
        bench.review(pull, in_roots("a", "b", "c"))
        assert (pull.status.state, pull.status.description, thread.resolved) == (
            "success",
            "No findings, 1 waived",
            True,
        )
    assert "stands for 3 findings" in pull.replies[0].body
    bench.review(pull, in_roots("a", "b", "c", "e"))
    assert (pull.status.state, "`e t.a`" in pull.threads[1].body) == ("failure", True)


@two_forges
def test_one_command_accepts_no_root_that_its_writer_was_not_shown(bench):
    pull = bench.small_pull()
    bench.review(pull, in_roots("a", "b"))
    accept(pull)
    bench.review(pull, in_roots("a", "b", "c"))
    assert (pull.status.state, pull.status.description) == ("failure", "1 error, 1 waived")
