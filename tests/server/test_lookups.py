"""A verdict stays true when what it rests on changes, and costs nothing while it does not."""

import pytest

from bot.server import tasks
from tests.server.changes import BASE, CLEAN, DELETES_THE_ALIAS, ERROR, USES_THE_ALIAS, WITH_SPARE_ALIAS, accept, within
from tests.server.inline import job_for
from tests.standins import Faults


@pytest.fixture
def bot(server, forge):
    return server(forge.environment())


def opened(bot, repo, files=None, **options):
    pull = repo.open_pull(files, **options)
    bot.deliver(repo.forge.pull_event(pull))
    return pull


@pytest.mark.parametrize("told_by", ["merge", "push", "sweep"])
def test_a_merge_turns_another_pull_request_red(bot, forge, told_by):
    repo = forge.add_repo(files=WITH_SPARE_ALIAS)
    first, second = opened(bot, repo, DELETES_THE_ALIAS), opened(bot, repo, USES_THE_ALIAS)
    assert (first.status.state, second.status.state) == ("success", "success")
    first.merge()
    if told_by == "sweep":
        bot.sweep(forge)
    else:
        bot.deliver(forge.pull_event(first, "merged") if told_by == "merge" else forge.push_event(repo))
    assert second.status.state == "failure"
    forge.calls.clear()
    assert (bot.reviews(bot.sweep(forge)), forge.writes) == ([], [])


def test_a_merge_costs_one_analysis_and_no_write_for_those_that_it_cannot_affect(bot, forge, monkeypatch):
    roots = [f"envs/{name}" for name in "abcd"]
    repo = forge.add_repo(files={path: text for root in roots for path, text in within(root, BASE).items()})
    elsewhere = [opened(bot, repo, within(root, CLEAN.files)) for root in roots[1:]]
    beside = opened(bot, repo, {"envs/a/topic.tf": 'resource "aws_sns_topic" "news" {}\n'})
    analyses, run_capped = [], tasks.run_capped
    monkeypatch.setattr(tasks, "run_capped", lambda *given: analyses.append(given[0].__name__) or run_capped(*given))
    for name in ("one", "two"):
        repo.commit({f"envs/a/{name}.tf": f'resource "aws_sns_topic" "{name}" {{}}\n'})
        forge.calls.clear(), analyses.clear()
        assert bot.reviews(bot.deliver(forge.push_event(repo))) == [beside.number]
        assert (analyses, forge.writes) == (["trace_move", "trace"], [])
    assert {pull.status.state for pull in elsewhere} == {"success"}


def test_a_target_branch_that_was_rewritten_is_followed(bot, forge):
    repo = forge.add_repo(files=WITH_SPARE_ALIAS)
    start, pull = repo.tip(), repo.open_pull(USES_THE_ALIAS)
    repo.commit(DELETES_THE_ALIAS)
    bot.deliver(forge.pull_event(pull))
    assert pull.status.state == "failure"
    repo.set_ref("refs/heads/main", start)
    bot.deliver(forge.push_event(repo))
    assert pull.status.state == "success"


def test_the_sweep_sees_a_retarget_that_was_missed(bot, forge):
    repo = forge.add_repo(files=WITH_SPARE_ALIAS)
    repo.write("refs/heads/release", repo.tip(), DELETES_THE_ALIAS)
    pull = opened(bot, repo, USES_THE_ALIAS)
    pull.retarget("release")
    bot.sweep(forge)
    assert pull.status.state == "failure"


def test_the_sweep_ends_an_error_that_an_outage_left(bot, forge):
    pull = opened(bot, forge.add_repo(files=BASE), CLEAN.files)
    for _ in range(2):
        forge.calls.clear()
        bot.run(job_for(pull, failure="the forge was down"))
    assert (pull.status.description, forge.writes) == ("Could not review: the forge was down", [])
    bot.sweep(forge)
    assert pull.status.state == "success"


def test_a_lasting_error_is_tried_again_only_when_the_target_moves(bot, forge):
    repo = forge.add_repo(files=BASE | {".foreshock.hcl": "fail_on = \n"})
    pull = opened(bot, repo, {"main.tf": CLEAN.files["main.tf"]})
    assert (".foreshock.hcl" in pull.status.description, bot.reviews(bot.sweep(forge))) == (True, [])
    repo.commit({".foreshock.hcl": None})
    bot.sweep(forge)
    assert pull.status.state == "success"


def test_the_sweep_takes_back_a_status_that_was_written_over(bot, forge):
    pull = opened(bot, forge.add_repo(files=BASE), ERROR.files)
    pull.status.state = "success"
    bot.sweep(forge)
    assert pull.status.state == "failure"


@pytest.mark.parametrize("told", [True, False])
def test_a_borrowed_verdict_ends_when_its_pull_request_moves_on(bot, forge, told):
    repo = forge.add_repo(files=WITH_SPARE_ALIAS)
    repo.write("refs/heads/release", repo.tip(), DELETES_THE_ALIAS)
    bad = repo.open_pull(USES_THE_ALIAS)
    bad.retarget("release")
    good = opened(bot, repo, head=bad.head, branch=bad.branch)
    assert good.status.description.startswith("In pull request 1: ")
    bot.sweep(forge), forge.calls.clear()
    assert (bot.reviews(bot.sweep(forge)), forge.writes) == ([], [])
    # Merge requests that share a status share a branch too, so there only the target can change for one alone.
    if forge.name == "github":
        bad.push({"README.md": "more"})
    else:
        bad.retarget("main")
    if told:
        bot.deliver(forge.pull_event(bad, "pushed" if forge.name == "github" else "retargeted"))
    else:
        bot.sweep(forge)
    assert good.status.state == "success"


@pytest.mark.parametrize("action", ["edited", "deleted"])
def test_withdrawing_an_acceptance_turns_the_status_red_with_no_sweep(bot, forge, action):
    pull = opened(bot, forge.add_repo(files=BASE), ERROR.files)
    command = accept(pull)
    bot.deliver(forge.comment_event(pull, command))
    assert (pull.status.state, bot.reviews(bot.wait_a_minute())) == ("success", [])
    before = command.body
    pull.edit(command, "On second thoughts, no.") if action == "edited" else pull.delete(command)
    bot.deliver(forge.comment_event(pull, command, action, before))
    if (forge.name, action) == ("gitlab", "deleted"):
        forge.faults = Faults(rate=0.3, seed=1, kinds=("error",))
        bot.wait_a_minute()
    assert pull.status.state == "failure"
    bot.wait_a_minute()
    assert bot.wait_a_minute() == []


def test_the_sweep_sees_commands_that_were_missed(bot, forge):
    pull = opened(bot, forge.add_repo(files=BASE), ERROR.files)
    command = accept(pull)
    bot.sweep(forge)
    assert pull.status.state == "success"
    pull.delete(command)
    bot.sweep(forge)
    assert pull.status.state == "failure"


def test_a_repeated_delivery_never_turns_a_verdict_back_to_pending(bot, forge, monkeypatch):
    repo = forge.add_repo(files=BASE)
    pull, shown, run_capped = repo.open_pull(CLEAN.files), [], tasks.run_capped
    monkeypatch.setattr(tasks, "run_capped", lambda *given: shown.append(pull.status.state) or run_capped(*given))
    if forge.name == "gitlab":
        forge.run_pipeline(pull)
    delivery = forge.pull_event(pull)
    bot.deliver(delivery), bot.deliver(delivery)
    repo.set_ref("refs/heads/release", repo.tip())
    pull.retarget("release")
    bot.deliver(forge.pull_event(pull, "retargeted"))
    assert shown == ["pending", "success", "pending"]


def test_a_command_in_a_reviews_text_starts_a_review(bot, forge):
    pull = opened(bot, forge.add_repo(files=BASE), CLEAN.files)
    bot.deliver(forge.comment_event(pull, pull.review("maintainer", "/foreshock recheck")))
    assert len(pull.replies) == 1


@pytest.mark.parametrize("sign", ["webhook", "setting", None])
def test_the_start_finds_a_first_pull_request_in_a_repository_that_was_set_up(bot, forge, sign):
    repo = forge.add_repo(files=BASE)
    pull, reviewed_elsewhere = repo.open_pull(ERROR.files), repo.open_pull(CLEAN.files)
    bot.run(job_for(reviewed_elsewhere))
    repo.shows_hooks, repo.hooks = True, {"https://ci.example.com/hook": 200}
    if sign == "webhook":
        repo.hooks[f"https://bot.example.com/webhooks/{forge.name}"] = None
    elif sign:
        repo.requires_check = True
        forge.bots.add(forge.bot_login)
    assert bot.reviews(bot.sweep(forge, unheard=True)) == ([pull.number] if sign else [])


@pytest.mark.parametrize("forge", ["gitlab"], indirect=True)
def test_a_merge_train_stops_at_the_merge_request_that_clashes_with_one_ahead(bot, forge, monkeypatch):
    repo = forge.add_repo(files=WITH_SPARE_ALIAS)
    accepted, first, second = (opened(bot, repo, files) for files in (ERROR.files, DELETES_THE_ALIAS, USES_THE_ALIAS))
    bot.deliver(forge.comment_event(accepted, accept(accepted)))
    shown, run_capped = set(), tasks.run_capped
    monkeypatch.setattr(tasks, "run_capped", lambda *given: shown.add(pull.status.state) or run_capped(*given))
    for pull in (accepted, first, second):
        forge.run_pipeline(pull, "train")
        bot.deliver(forge.pipeline_event(pull))
    assert ([pull.status.state for pull in repo.train], shown) == (["success", "success", "failure"], {"pending"})
    assert (second.status.description.startswith("On the merge train: "), second.threads) == (True, [])
    bot.run(job_for(second))
    assert ["aws.spare" in reply.body for reply in second.replies] == [True]
