"""The action and the templates under real runners, against the stand-ins."""

import json
import os
import sys

import pytest

from tests.cli.test_review import in_branch_pipeline, in_pipeline
from tests.forges.runners import Act, GitLabCiLocal, published
from tests.review.terraform import BASE, RENAMED
from tests.sources.support import write
from tests.standins import GitHubStandIn, GitLabStandIn
from tests.standins.model import MAINTAINER, OUTSIDER

pytestmark = pytest.mark.real_tools


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return published(tmp_path_factory.mktemp("published") / "foreshock")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture
def act(project, home, tmp_path):
    with GitHubStandIn(tmp_path) as forge:
        runner = Act(forge.add_repo(files=BASE, private=False), project, tmp_path, home)
        runner.save(foreshock="github-workflow.yml", forks="github-forks.yml")
        yield runner


@pytest.fixture
def gitlab(project, home, tmp_path):
    with GitLabStandIn(tmp_path) as forge:
        yield GitLabCiLocal(forge.add_repo(files=BASE), project, tmp_path, home)


def pushed(pull, action="synchronize"):
    return {"action": action, "pull_request": pull.forge.show_pull(pull)}


def finished(pull, actor, conclusion="success"):
    source = "fork/infra" if pull.fork else pull.repo.name
    run = {"event": "pull_request", "head_sha": pull.head, "conclusion": conclusion, "pull_requests": []}
    return {"workflow_run": run | {"head_repository": {"full_name": source}, "actor": {"login": actor}}}


def ends(result, status=0):
    assert result.returncode == status, result.stdout
    return result.stdout


def test_a_pull_request_is_blocked_until_its_finding_is_accepted(act):
    pull = act.repo.open_pull(RENAMED)
    ends(act.run("pull_request", pushed(pull, "opened")))
    assert (pull.status.state, len(pull.threads)) == ("failure", 1)
    command = pull.threads[0].body.partition("/foreshock accept ")[2].split()[0]
    note = pull.comment(MAINTAINER, f"/foreshock accept {command} moved by hand")
    comment = {"body": note.body, "user": pull.forge.user(MAINTAINER)}
    issue = {"number": pull.number, "pull_request": {"url": pull.forge.pull_url(pull)}}
    ends(act.run("issue_comment", {"action": "created", "issue": issue, "comment": comment}))
    assert pull.status.state == "success"


def test_a_fork_gets_annotations_and_then_the_whole_review(act):
    pull = act.repo.open_pull(RENAMED, author=OUTSIDER, fork=True)
    log = ends(act.run("pull_request", pushed(pull), token="read", actor=OUTSIDER))
    assert ("title=missing-moved" in log, pull.status) == (True, None)
    ends(act.run("workflow_run", finished(pull, OUTSIDER)))
    assert (pull.status.state, len(pull.threads), len(pull.summaries)) == ("failure", 1, 1)


def test_a_push_to_the_default_branch_reviews_what_it_can_affect(act):
    pull, before = act.repo.open_pull(RENAMED), act.repo.tip()
    after = act.repo.commit({"prod/more.tf": "# new\n"})
    ends(act.run("push", {"ref": "refs/heads/main", "before": before, "after": after}))
    assert pull.status.state == "failure"


def test_events_that_need_no_review_call_nothing(act):
    own, forked = act.repo.open_pull(RENAMED), act.repo.open_pull(RENAMED, fork=True)
    ends(act.run("pull_request", pushed(own, "edited") | {"changes": {"title": {"from": "old"}}}))
    ends(act.run("pull_request", pushed(own), actor="dependabot[bot]"))
    ends(act.run("workflow_run", finished(own, "author")))
    ends(act.run("workflow_run", finished(forked, OUTSIDER, "skipped")))
    assert own.forge.calls == []


def test_the_read_only_workflow_fails_its_job_on_a_runner_without_python(act, tmp_path):
    """Its downloaded Python starts only if it is told where its library is, as on a self-hosted runner."""
    needs_library = f'case "$LD_LIBRARY_PATH" in {tmp_path}/python/lib*) ;; *) exit 127 ;; esac'
    programs = {
        "old/python3": "#!/bin/sh\nexit 1\n",
        "python/bin/python": f'#!/bin/sh\n{needs_library}\nexec {sys.executable} "$@"\n',
    }
    for name in programs:
        (write(tmp_path, {name: programs[name]}) / name).chmod(0o755)
    step = {"id": "it", "shell": "bash", "run": f'echo python-path={tmp_path}/python/bin/python >>"$GITHUB_OUTPUT"'}
    outputs = {"python-path": {"value": "${{ steps.it.outputs.python-path }}"}}
    action = {"outputs": outputs, "runs": {"using": "composite", "steps": [step]}}
    write(act.setup_python, {"action.yml": json.dumps(action)})
    act.path = f"{tmp_path}/old:{os.environ['PATH']}"
    act.save(foreshock="github-read-only.yml")
    pull = act.repo.open_pull(RENAMED)
    assert "title=missing-moved" in ends(act.run("pull_request", pushed(pull), token="read"), 1)
    assert pull.notes == []


def test_a_merge_request_pipeline_fails_and_comments(gitlab):
    pull = gitlab.repo.open_pull(RENAMED)
    pull.forge.run_pipeline(pull)
    ends(gitlab.run(in_pipeline(pull) | {"FORESHOCK_GITLAB_TOKEN": pull.forge.token}), 1)
    assert (pull.status.state, len(pull.threads)) == ("failure", 1)
    assert [issue["check_name"] for issue in gitlab.code_quality] == ["missing-moved"]


def test_a_branch_pipeline_fails_before_its_merge_request_is_opened(gitlab):
    pull = gitlab.repo.open_pull(RENAMED)
    assert "missing-moved" in ends(gitlab.run(in_branch_pipeline(pull.repo, pull.branch)), 1)


def test_the_target_branch_gets_an_empty_report(gitlab):
    assert "WARN" not in ends(gitlab.run(in_branch_pipeline(gitlab.repo, "main")))
    assert gitlab.code_quality == []


def test_the_job_stands_in_a_stage_that_makes_no_pipeline_by_itself(gitlab):
    listed = ends(gitlab.run(in_pipeline(gitlab.repo.open_pull(RENAMED)), "--list-json"))
    jobs = {job["name"]: job for job in json.loads(listed[listed.index("[\n") :])}
    assert (jobs["foreshock-review"]["stage"], jobs["foreshock-review"]["allow_failure"]) == (".post", False)


def test_a_job_in_a_stage_of_its_own_can_keep_to_branch_pipelines(gitlab):
    def stages(variables):
        listed = ends(gitlab.run(variables, "--list-json"))
        jobs = json.loads(listed[listed.index("[\n") :])
        return [job["stage"] for job in jobs if job["name"] == "foreshock-review" and job["when"] != "never"]

    own = json.loads((gitlab.checkout.path / ".gitlab-ci.yml").read_text())
    own["include"][0]["inputs"] |= {"stage": "test", "pipelines": "branch"}
    gitlab.checkout.commit({".gitlab-ci.yml": json.dumps(own)})
    pull = gitlab.repo.open_pull(RENAMED)
    assert (stages(in_pipeline(pull)), stages(in_branch_pipeline(pull.repo, pull.branch))) == ([], ["test"])
