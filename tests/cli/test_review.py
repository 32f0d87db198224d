"""`foreshock review` at a terminal and in CI."""

import json
import os
import re

import pytest
from click.testing import CliRunner

from bot.cli import main
from bot.findings import Place
from bot.forges.base import Connection, PullRef
from bot.forges.github.job import RunnerJob
from bot.review.locating import NotLocated, from_url
from tests.bench import finding, report
from tests.review.terraform import BASE, RENAMED, VERSIONS, database
from tests.standins import Faults, GitHubStandIn
from tests.standins.model import MAINTAINER

two_forges = pytest.mark.parametrize("bench", ["github", "gitlab"], indirect=True)
on_github = pytest.mark.parametrize("bench", ["github"], indirect=True)
on_gitlab = pytest.mark.parametrize("bench", ["gitlab"], indirect=True)

ALIAS = 'provider "aws" {\n  alias  = "us"\n  region = "us-east-1"\n}\n'
USES_ALIAS = 'resource "aws_sqs_queue" "far" {\n  provider = aws.us\n}\n'


@pytest.fixture
def foreshock(tmp_path):
    """Runs it with none of this machine's own tokens or CI variables."""
    unset = {name: None for name in os.environ if name.startswith(("FORESHOCK_", "GITHUB_", "GITLAB_", "GH_", "CI_"))}
    unset.pop("FORESHOCK_CONTRACTS", None)
    settings = {"CACHE_DIR": tmp_path / "cache", "DATA_DIR": tmp_path, "GITHUB_PAUSES": "no", "RETRY_SECONDS": 0.01}
    fixed = unset | {f"FORESHOCK_{name}": str(value) for name, value in settings.items()}
    return lambda env, *arguments: CliRunner().invoke(
        main, ["review", *arguments], env=fixed | env, catch_exceptions=False
    )


@pytest.fixture
def pull(bench):
    return bench.forge.add_repo(files=BASE).open_pull(RENAMED)


def in_workflow(pull, tmp_path, event=None, level="write"):
    (tmp_path / "event.json").write_text(json.dumps(event or {"pull_request": {"number": pull.number}}))
    return {
        "GITHUB_ACTIONS": "true",
        "GITHUB_API_URL": pull.forge.api_url,
        "GITHUB_REPOSITORY": pull.repo.name,
        "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
        "GITHUB_TOKEN": pull.forge.actions_token(pull.repo, level),
    }


def in_pipeline(pull):
    return {
        "GITLAB_CI": "true",
        "CI_SERVER_URL": pull.forge.url,
        "CI_JOB_TOKEN": pull.forge.job_token,
        "CI_MERGE_REQUEST_IID": str(pull.number),
        "CI_MERGE_REQUEST_PROJECT_URL": pull.repo.url,
        "CI_MERGE_REQUEST_SOURCE_PROJECT_URL": pull.repo.url,
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": pull.base,
    }


def in_branch_pipeline(repo, branch, *pulls):
    return {
        "GITLAB_CI": "true",
        "CI_SERVER_URL": repo.forge.url,
        "CI_JOB_TOKEN": repo.forge.job_token,
        "CI_PROJECT_PATH": repo.name,
        "CI_DEFAULT_BRANCH": "main",
        "CI_COMMIT_BRANCH": branch,
        "CI_COMMIT_SHA": repo.tip(branch),
    } | ({"CI_OPEN_MERGE_REQUESTS": ",".join(f"{repo.name}!{pull.number}" for pull in pulls)} if pulls else {})


@two_forges
def test_it_prints_and_posts_only_when_asked(bench, pull, foreshock):
    settings, url = bench.forge.environment(), bench.forge.pull_url(pull)
    printed = foreshock(settings, url, "--format", "json")
    assert (printed.exit_code, json.loads(printed.stdout)["findings"][0]["rule"]) == (1, "missing-moved")
    assert bench.forge.writes == []
    bench.forge.faults.once("error", "POST", "/statuses/")
    posted = foreshock(settings, url, "--post")
    assert (posted.exit_code, pull.status.state, len(pull.threads)) == (1, "failure", 1)
    assert 'resource "aws_db_instance" "orders"' in posted.stdout


@two_forges
def test_a_token_goes_only_to_its_own_forge(bench, pull, foreshock, tmp_path):
    url = bench.forge.pull_url(pull)
    with GitHubStandIn(tmp_path / "elsewhere") as elsewhere:
        settings = bench.forge.environment() | {f"FORESHOCK_{bench.kind.upper()}_URL": elsewhere.url}
        result = foreshock(settings | {"GITHUB_TOKEN": bench.forge.token, "GITLAB_TOKEN": bench.forge.token}, url)
    assert (result.exit_code, [call.status for call in bench.forge.calls]) == (2, [401])
    assert f"set FORESHOCK_{bench.kind.upper()}_TOKEN" in result.stderr


@on_github
def test_a_workflow_carries_an_acceptance_into_the_merge_queue(bench, pull, foreshock, tmp_path):
    opened = foreshock(in_workflow(pull, tmp_path), "--post", "--format", "json")
    assert (opened.exit_code, pull.summaries[0].author) == (1, "github-actions[bot]")
    pull.comment(MAINTAINER, f"/foreshock accept {json.loads(opened.stdout)['findings'][0]['id']} moved by hand")
    commented = {"issue": {"number": pull.number, "pull_request": {"url": ""}}}
    assert foreshock(in_workflow(pull, tmp_path, commented), "--post").exit_code == 0
    group = bench.forge.enqueue(pull)
    queued = json.loads(bench.forge.merge_group_event(group).body)
    assert foreshock(in_workflow(pull, tmp_path, queued), "--post").exit_code == 0
    assert (pull.status.state, group.status.state, len(pull.summaries)) == ("success", "success", 1)


@on_github
def test_a_read_only_workflow_gets_annotations_and_a_job_summary(pull, foreshock, tmp_path):
    result = foreshock(in_workflow(pull, tmp_path, level="read"), "--post")
    first, *_, resume, annotation = result.stdout.splitlines()
    assert (result.exit_code, pull.notes, pull.status) == (1, [], None)
    assert resume == f"::{first.removeprefix('::stop-commands::')}::"
    assert annotation.startswith("::error title=missing-moved")
    assert ",file=prod/main.tf,line=5::" in annotation
    assert "Destroys a database\n\n1 error." in (tmp_path / "summary.md").read_text("utf-8")


@on_gitlab
@pytest.mark.parametrize("has_token", [True, False])
def test_a_gitlab_job_finds_its_merge_request(bench, pull, foreshock, tmp_path, has_token):
    pipeline = bench.forge.run_pipeline(pull)
    variables = in_pipeline(pull) | ({"FORESHOCK_GITLAB_TOKEN": bench.forge.token} if has_token else {})
    result = foreshock(variables, "--post", "--format", "codequality", "--output", str(tmp_path / "quality.json"))
    assert (result.exit_code, "missing-moved" in result.stdout) == (1, True)
    assert json.loads((tmp_path / "quality.json").read_text())[0]["location"]["path"] == "prod/main.tf"
    if has_token:
        assert (pull.status.pipeline, pull.status.state, len(pull.threads)) == (pipeline, "failure", 1)
    else:
        assert (bench.forge.calls, "Nothing will be posted" in result.stderr) == ([], True)


@on_gitlab
@pytest.mark.parametrize("has_token", [True, False])
def test_a_branch_pipeline_is_judged_against_its_merge_requests_own_target(bench, foreshock, has_token):
    repo = bench.forge.add_repo(files={"README.md": "nothing is deployed from here"})
    repo.write("refs/heads/live", repo.tip(), BASE)
    pull = repo.open_pull(RENAMED, base="live")
    pipeline = bench.forge.run_pipeline(pull, "branch")
    token = {"FORESHOCK_GITLAB_TOKEN": bench.forge.token} if has_token else {}
    result = foreshock(in_branch_pipeline(repo, pull.branch, pull) | token, "--post")
    assert (result.exit_code, "missing-moved" in result.stdout) == (1, True)
    assert (pull.status and pull.status.pipeline) == (pipeline if has_token else None)


@on_gitlab
def test_a_branch_pipeline_judges_its_own_commit_while_the_merge_request_lags(bench, foreshock):
    repo = bench.forge.add_repo(files=BASE)
    pull = repo.open_pull({"README.md": "harmless"})
    repo.commit(RENAMED, pull.branch)
    variables = in_branch_pipeline(repo, pull.branch, pull) | {"FORESHOCK_GITLAB_TOKEN": bench.forge.token}
    assert (foreshock(variables, "--post").exit_code, bench.forge.writes) == (1, [])


@on_gitlab
def test_a_branch_that_is_not_bound_for_the_default_one_passes(bench, pull, foreshock):
    pull.repo.write("refs/heads/pages", None, {"index.html": ""})
    assert foreshock(in_branch_pipeline(pull.repo, "pages"), "--post").exit_code == 0
    release = in_branch_pipeline(pull.repo, pull.branch)
    assert foreshock(release, "--post").exit_code == 1
    assert foreshock(release | {"CI_COMMIT_REF_PROTECTED": "true"}, "--post").exit_code == 0


@two_forges
def test_a_push_to_the_target_turns_red_what_it_breaks_and_leaves_the_rest(bench, foreshock, tmp_path):
    repo = bench.forge.add_repo(files={"prod/versions.tf": VERSIONS + ALIAS, "dev/versions.tf": VERSIONS})
    broken, apart = repo.open_pull({"prod/uses.tf": USES_ALIAS}), repo.open_pull({"dev/uses.tf": database("new")})
    for pull in (broken, apart):
        if bench.kind == "gitlab":
            bench.forge.run_pipeline(pull)
        assert foreshock(bench.forge.environment(), bench.forge.pull_url(pull), "--post").exit_code == 0
    old_tip = repo.tip()
    repo.commit({"prod/versions.tf": VERSIONS})
    if bench.kind == "github":
        job = in_workflow(broken, tmp_path, {"ref": "refs/heads/main", "before": old_tip})
    else:
        job = in_branch_pipeline(repo, "main") | {"CI_COMMIT_BEFORE_SHA": old_tip}
    before = apart.status
    bench.forge.calls.clear()
    assert foreshock(job | bench.forge.environment(), "--post").exit_code == 0
    assert (broken.status.state, apart.status, apart.status.state) == ("failure", before, "success")
    assert not [call for call in bench.forge.calls if re.search(rf"s/{apart.number}\b|{apart.head}", call.path)]


@on_github
def test_a_job_does_not_leave_a_verdict_that_the_target_outdated_meanwhile(bench, foreshock, tmp_path, monkeypatch):
    repo = bench.forge.add_repo(files={"prod/versions.tf": VERSIONS + ALIAS})
    pull, pushes = repo.open_pull({"prod/uses.tf": USES_ALIAS}), [{"prod/versions.tf": VERSIONS}]
    show_pull = bench.forge.show_pull

    def push_once_the_summary_is_due(shown):
        if pushes and any("/comments" in call.path for call in bench.forge.calls):
            repo.commit(pushes.pop())
        return show_pull(shown)

    monkeypatch.setattr(bench.forge, "show_pull", push_once_the_summary_is_due)
    assert (foreshock(in_workflow(pull, tmp_path), "--post").exit_code, pull.status.state) == (1, "failure")
    assert "success" in [status.state for status in repo.statuses[pull.head]]


@on_github
def test_a_finished_run_whose_commit_is_no_longer_a_head_reviews_nothing(bench, pull, foreshock, tmp_path):
    event = {"workflow_run": {"head_sha": pull.head}}
    pull.push({"README.md": "newer"})
    result = foreshock(in_workflow(pull, tmp_path, event), "--post")
    assert (result.exit_code, bench.forge.writes, "nothing to review" in result.stderr) == (0, [], True)


@on_github
def test_a_review_that_cannot_be_made_exits_with_2_and_ends_its_status(bench, pull, foreshock):
    for _ in range(5):
        bench.forge.faults.once("error", "GET", "/info/refs")
    result = foreshock(bench.forge.environment(), bench.forge.pull_url(pull), "--post")
    assert (result.exit_code, pull.status.state) == (2, "error")
    assert "git could not fetch" in pull.status.description


@pytest.mark.parametrize(
    ("variables", "advice"),
    [
        ({}, "give the address"),
        ({"GITHUB_ACTIONS": "true"}, "GITHUB_TOKEN"),
        ({"GITLAB_CI": "true", "CI_SERVER_URL": "http://127.0.0.1:1"}, "no merge request"),
    ],
)
def test_without_a_pull_request_it_says_what_to_give(foreshock, variables, advice):
    result = foreshock(variables)
    assert (result.exit_code, advice in result.stderr) == (2, True)


KNOWN = [Connection("github", "https://api.github.com", "a"), Connection("gitlab", "https://example.com/lab", "b")]


@pytest.mark.parametrize(
    ("url", "connection", "repository"),
    [
        (" https://GitHub.com/acme/infra.tf/pull/7/files?w=1#diff ", KNOWN[0], "acme/infra.tf"),
        ("www.github.com/acme/infra/pull/7", KNOWN[0], "acme/infra"),
        ("https://example.com/lab/a/b/c/-/merge_requests/7/diffs", KNOWN[1], "a/b/c"),
        ("http://example.com/a/b/merge_requests/7", Connection("gitlab", "http://example.com"), "a/b"),
        ("https://github.com@example.org/a/b/pull/7", Connection("github", "https://example.org/api/v3"), "a/b"),
    ],
)
def test_addresses(url, connection, repository):
    located = from_url(url, KNOWN)
    assert (located.connection, located.ref) == (connection, PullRef(repository, 7))


@pytest.mark.parametrize("url", ["7", "https://github.com/a/b/issues/7", "https://github.com/../b/pull/7", "http://["])
def test_what_is_no_address(url):
    with pytest.raises(NotLocated):
        from_url(url, KNOWN)


@on_github
def test_a_long_rate_limit_is_not_waited_out(bench, pull, foreshock, monkeypatch):
    monkeypatch.setattr("bot.review.ci.MAX_RATE_LIMIT_WAIT_SECONDS", 0)
    bench.forge.faults = Faults(rate=1, kinds=("rate limit",), retry_after=1)
    result = foreshock(bench.forge.environment(), bench.forge.pull_url(pull))
    assert (result.exit_code, len(bench.forge.calls)) == (2, 1)
    assert "the limit ends in" in result.output


def test_an_annotation_is_one_command_whatever_it_quotes():
    awkward = finding(place=Place("a,b::c\n.tf", 3), consequence="100%\r\n::error::x", evidence="", cure="")
    assert list(RunnerJob({}).annotations(report(awkward))) == [
        f"::error title=missing-moved ({awkward.id}),file=a%2Cb%3A%3Ac%0A.tf,line=3::100%25%0D%0A::error::x"
    ]


@on_gitlab
@pytest.mark.parametrize("has_token", [True, False])
def test_a_job_on_a_merge_train_reviews_the_trains_commit(bench, foreshock, has_token):
    repo = bench.forge.add_repo(files=BASE | {"prod/alias.tf": ALIAS})
    first, second = repo.open_pull({"prod/alias.tf": None}), repo.open_pull({"prod/far.tf": USES_ALIAS})
    ahead, own = (bench.forge.run_pipeline(pull, "train").sha for pull in (first, second))
    variables = in_pipeline(second) | ({"FORESHOCK_GITLAB_TOKEN": bench.forge.token} if has_token else {})
    train = {"CI_MERGE_REQUEST_EVENT_TYPE": "merge_train", "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": ahead}
    result = foreshock(variables | train | {"CI_COMMIT_SHA": own}, "--post")
    assert (result.exit_code, "aws.us" in result.stdout) == (1, True), result.output
