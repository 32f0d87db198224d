"""The status joins the pipeline that gates a merge request, and never weakens it."""

import pytest

from bot.forges.base import NotReady
from tests.bench import bench_of, finding, report

TWO = report(finding("a"), finding("b", 11))


@pytest.fixture
def bench(tmp_path):
    with bench_of("gitlab", tmp_path) as made:
        yield made


@pytest.mark.parametrize("kind", ["head", "merge", "train"])
def test_the_status_joins_the_merge_requests_own_pipeline(bench, kind):
    pull = bench.small_pull()
    pipeline = bench.forge.run_pipeline(pull, kind)
    bench.review(pull, TWO)
    assert (pull.status.pipeline, pull.status.state, pull.repo.pipelines) == (pipeline, "failure", [pipeline])


@pytest.mark.parametrize("kind", ["head", "merge"])
def test_a_pipeline_that_appears_during_the_review_gets_the_status(bench, kind):
    pull = bench.small_pull()
    former = bench.forge.run_pipeline(pull, kind)
    pull.push({"more": "text"})
    bench.review(pull, lambda request: bench.forge.run_pipeline(pull, kind) and TWO)
    jobs = [job for jobs in pull.repo.statuses.values() for job in jobs]
    assert (jobs, pull.status.state) == ([pull.status], "failure")
    assert pull.status.pipeline is not former


def test_an_overtaken_run_opens_no_pipeline_for_its_old_commit(bench):
    pull = bench.small_pull()
    first = bench.forge.run_pipeline(pull)
    bench.review(pull, lambda request: pull.push({"more": "text"}) and bench.forge.run_pipeline(pull) and TWO)
    assert pull.repo.pipelines == [first, pull.head_pipeline]
    assert (pull.repo.status_of(first.sha).state, pull.status) == ("failure", None)


def test_a_forks_closed_pipeline_leaves_the_status_in_the_target_project(bench):
    pull = bench.small_pull(fork=True)
    bench.forge.run_pipeline(pull)
    bench.review(pull, TWO)
    assert (pull.repo.status_of(pull.head).state, len(pull.threads)) == ("failure", 2)


@pytest.mark.parametrize("announce", [True, False])
def test_a_pipeline_that_failed_on_its_yaml_is_left_alone(bench, announce):
    pull = bench.small_pull()
    bench.forge.run_pipeline(pull, jobs=(), status="failed")
    for given in (report(), TWO, report()):
        bench.review(pull, given, announce=announce)
        assert (bench.forge.gate(pull), pull.status) == ("failed", None)
    assert len(pull.threads) == 2


@pytest.mark.parametrize("jobs", [(), ("manual", "skipped")])
@pytest.mark.parametrize("knows_skipped", [True, False])
def test_a_skipped_pipeline_can_fail_and_never_succeeds(bench, jobs, knows_skipped):
    def gate_after(given, **options):
        bench.review(pull, given, **options)
        return bench.forge.gate(pull)

    pull = bench.small_pull()
    bench.forge.run_pipeline(pull, jobs=jobs, status="skipped")
    if not knows_skipped:
        bench.forge.job_states = bench.forge.job_states[:-1]
    after_a_cure = "skipped" if knows_skipped else "canceled"
    assert [gate_after(given) for given in (report(), TWO, report(), report())] == [
        "skipped", "failed", after_a_cure, after_a_cure
    ]  # fmt: skip
    assert (gate_after(report(), announce=False), bench.forge.writes) == (after_a_cure, [])


def test_a_pipeline_that_only_the_bot_failed_passes_again(bench):
    pull = bench.small_pull()
    bench.forge.run_pipeline(pull)
    for given, gate in ((TWO, "failed"), (report(), "success")):
        bench.review(pull, given)
        assert bench.forge.gate(pull) == gate


def test_a_pass_waits_for_a_pipeline_that_may_yet_be_skipped(bench):
    pull = bench.small_pull()
    bench.forge.run_pipeline(pull, jobs=())
    with pytest.raises(NotReady):
        bench.review(pull, report())
    assert pull.status is None


def test_a_late_pipeline_is_not_replaced_by_one_of_the_bots(bench):
    pull = bench.small_pull()
    bench.review(pull, lambda request: bench.forge.run_pipeline(pull, jobs=("failed",)) and report())
    assert (bench.forge.gate(pull), len(pull.repo.pipelines), pull.status.state) == ("failed", 1, "success")
