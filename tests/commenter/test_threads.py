"""A thread is resolved by a fix, and never because its root went unchecked."""

import pytest

from bot.findings import Unchecked
from bot.forecasts import RootForecast
from tests.bench import finding, report

pytestmark = pytest.mark.parametrize("bench", ["github", "gitlab"], indirect=True)

ROOTS = (RootForecast("."), RootForecast("other"))
GAP = Unchecked("modules/db/main.tf", "it is too large", roots=(".",))


def reviewed(bench, *reports):
    pull = bench.small_pull()
    for each in reports:
        bench.review(pull, each)
    return pull, pull.threads[0]


@pytest.mark.parametrize(
    "blind",
    [
        report(unchecked=(GAP,)),
        report(unchecked=(Unchecked("stacks/prod.yaml", "no root claims it"),)),
        report(finding("syntax", 2, rule="invalid-config")),
    ],
)
def test_a_new_gap_keeps_a_thread_open_until_the_root_is_seen_again(bench, blind):
    pull, thread = reviewed(bench, report(finding()), blind)
    assert (thread.resolved, "Not checked again" in thread.body, "✅" in thread.body) == (False, True, False)
    bench.review(pull, blind)
    assert bench.comment_writes == []
    bench.review(pull, report(finding()))
    assert (thread.resolved, "Not checked again" in thread.body) == (False, False)
    bench.review(pull, report())
    assert (thread.resolved, "✅" in thread.body) == (True, True)


def test_a_gap_in_another_root_hides_nothing(bench):
    elsewhere = Unchecked("other/main.tf", "it is too large", roots=("other",))
    _, thread = reviewed(bench, report(finding()), report(roots=ROOTS, unchecked=(elsewhere,)))
    assert (thread.resolved, "✅" in thread.body) == (True, True)


def test_a_gap_that_did_not_hide_the_finding_before_does_not_now(bench):
    _, thread = reviewed(bench, report(finding(), unchecked=(GAP,)), report(unchecked=(GAP,)))
    assert (thread.resolved, "in what could be checked" in thread.body) == (True, True)


def test_a_gap_that_closed_and_opens_again_is_new(bench):
    _, thread = reviewed(bench, report(finding(), unchecked=(GAP,)), report(finding()), report(unchecked=(GAP,)))
    assert not thread.resolved


def test_no_commit_is_credited_where_there_was_none(bench):
    _, thread = reviewed(bench, report(finding()), report())
    assert thread.body.splitlines()[1] == "✅ **No longer found.**"
