"""The action, the CI templates and the pre-commit hook. Their review steps are run as they are written."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from bot.cli import main
from tests.cli.test_review import in_pipeline, in_workflow
from tests.review.terraform import BASE, RENAMED
from tests.standins import GitHubStandIn, GitLabStandIn

TOP = Path(__file__).parents[2]


def run_step(script, directory, variables):
    """With this checkout standing in for the one that the step before installs into `directory`/foreshock."""
    program = directory / "foreshock/bin/foreshock"
    program.parent.mkdir(parents=True, exist_ok=True)
    program.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m bot "$@"\n')
    program.chmod(0o755)
    fixed = {
        "PATH": os.environ["PATH"],
        "HOME": str(directory),
        "PYTHONPATH": str(TOP),
        "FORESHOCK_GITHUB_PAUSES": "no",
    }
    return subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=directory, env=fixed | variables).returncode


@pytest.mark.real_tools
def test_the_workflows_pass_actionlint_with_the_actions_own_inputs(tmp_path):
    actionlint = shutil.which("actionlint", path=f"{os.environ.get('TF_TOOLS')}/bin") or shutil.which("actionlint")
    if not actionlint:
        pytest.skip("actionlint is not installed")
    (tmp_path / ".git").mkdir()
    (workflows := tmp_path / ".github/workflows").mkdir(parents=True)
    shutil.copy(TOP / "action.yml", tmp_path)
    for template in TOP.glob("templates/github-*.yml"):
        (workflows / template.name).write_text(template.read_text())
        (workflows / f"local-{template.name}").write_text(template.read_text().replace("OWNER/foreshock@main", "./"))
    result = subprocess.run([actionlint], cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_the_actions_review_step(tmp_path):
    script = yaml.safe_load((TOP / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    with GitHubStandIn(tmp_path) as forge:
        pull = forge.add_repo(files=BASE).open_pull(RENAMED)
        variables = in_workflow(pull, tmp_path) | {"RUNNER_TEMP": str(tmp_path), "FAIL_JOB": "true", "SARIF_FILE": ""}
        assert run_step(script, tmp_path, variables) == 1
        assert run_step(script, tmp_path, variables | {"FAIL_JOB": "false", "SARIF_FILE": "a b.sarif"}) == 0
        assert run_step(script, tmp_path, variables | {"FAIL_JOB": "false", "GITHUB_TOKEN": "wrong"}) == 2
        assert (pull.status.state, len(pull.threads)) == ("failure", 1)
    assert json.loads((tmp_path / "a b.sarif").read_text())["runs"][0]["results"][0]["ruleId"] == "missing-moved"


def test_the_gitlab_jobs_review_step(tmp_path):
    _, jobs = yaml.safe_load_all((TOP / "templates/gitlab-ci.yml").read_text())
    [job] = jobs.values()
    with GitLabStandIn(tmp_path) as forge:
        pull = forge.add_repo(files=BASE).open_pull(RENAMED)
        assert run_step(job["script"][-1], tmp_path, in_pipeline(pull) | {"venv": str(tmp_path / "foreshock")}) == 1
    [issue] = json.loads((tmp_path / job["artifacts"]["reports"]["codequality"]).read_text())
    assert issue["check_name"] == "missing-moved"


def test_the_pre_commit_hook_names_a_command_and_runs_for_deletions():
    [hook] = yaml.safe_load((TOP / ".pre-commit-hooks.yaml").read_text())
    program, command = hook["entry"].split()
    assert (program, hook["always_run"], hook["pass_filenames"]) == ("foreshock", True, False)
    assert command in main.list_commands(None)
