"""The action, the CI templates and the pre-commit hook. Their review steps are run without a runner."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
import yaml

from bot.cli import main
from tests.cli.test_review import in_pipeline, in_workflow
from tests.review.terraform import BASE, RENAMED
from tests.review.test_callers import NEW, OLD
from tests.reviewing import BACKEND, call
from tests.sources.support import Server, write
from tests.standins import GitHubStandIn

TOP = Path(__file__).parents[2]


def start_step(script, directory, variables):
    """With this checkout standing in for the one that the step before installs."""
    write(directory, {"venv/bin/foreshock": f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m bot "$@"\n'})
    (program := directory / "venv/bin/foreshock").chmod(0o755)
    fixed = {
        "PATH": os.environ["PATH"],
        "HOME": str(directory),
        "PYTHONPATH": str(TOP),
        "FORESHOCK_GITHUB_PAUSES": "no",
        "PROGRAM": str(program),
        "tools": str(directory),
    }
    write(directory, {"step.sh": script})
    return subprocess.Popen(
        ["bash", "-eo", "pipefail", "step.sh"], cwd=directory, env=fixed | variables, process_group=0
    )


def action_step():
    return yaml.safe_load((TOP / "action.yml").read_text())["runs"]["steps"][-1]["run"]


def gitlab_step():
    _, jobs = yaml.safe_load_all((TOP / "templates/gitlab-ci.yml").read_text())
    return jobs["foreshock-review"]["script"][-1]


@pytest.mark.real_tools
def test_the_workflows_pass_actionlint_with_the_actions_own_inputs(tmp_path):
    actionlint = shutil.which("actionlint", path=f"{os.environ.get('TF_TOOLS')}/bin") or shutil.which("actionlint")
    if not actionlint:
        pytest.skip("actionlint is not installed")
    (tmp_path / ".git").mkdir()
    (workflows := tmp_path / ".github/workflows").mkdir(parents=True)
    shutil.copy(TOP / "action.yml", tmp_path)
    shutil.copy(TOP / "templates/github-workflow.yml", workflows / "foreshock.yml")
    for template in TOP.glob("templates/github-*.yml"):
        (workflows / template.name).write_text(template.read_text())
        (workflows / f"local-{template.name}").write_text(template.read_text().replace("OWNER/foreshock@main", "./"))
    result = subprocess.run([actionlint], cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_the_actions_review_step(tmp_path):
    with GitHubStandIn(tmp_path) as forge:
        pull = forge.add_repo(files=BASE).open_pull(RENAMED)
        variables = in_workflow(pull, tmp_path) | {"EXIT_ZERO": "yes"}
        assert start_step(action_step(), tmp_path, variables | {"SARIF_FILE": "a b.sarif"}).wait() == 0
        assert start_step(action_step(), tmp_path, variables | {"GITHUB_TOKEN": "wrong"}).wait() == 2
        assert (pull.status.state, len(pull.threads)) == ("failure", 1)
    assert json.loads((tmp_path / "a b.sarif").read_text())["runs"][0]["results"][0]["ruleId"] == "missing-moved"


@pytest.mark.parametrize("bench", ["github", "gitlab"], indirect=True)
def test_a_cancelled_job_ends_its_status_without_waiting_for_downloads(bench, tmp_path):
    downloading = threading.Event()
    with Server() as slow:
        slow.pages["/a.zip"] = slow.pages["/b.zip"] = lambda _: (downloading.set(), slow.closing.wait())
        calls = "".join(f'module "{name}" {{\n  source = "{slow.url}/{name}.zip"\n}}\n' for name in "ab")
        pull = bench.forge.add_repo(files=BASE).open_pull({"prod/calls.tf": calls})
        if bench.kind == "github":
            step = start_step(
                action_step(), tmp_path, in_workflow(pull, tmp_path) | {"FORESHOCK_ALLOWED_HOSTS": slow.host}
            )
        else:
            bench.forge.run_pipeline(pull)
            settings = {"FORESHOCK_ALLOWED_HOSTS": slow.host, "FORESHOCK_GITLAB_TOKEN": bench.forge.token}
            step = start_step(gitlab_step(), tmp_path, in_pipeline(pull) | settings)
        assert downloading.wait(60)
        if bench.kind == "github":
            assert pull.status.state == "pending"
            step.send_signal(signal.SIGINT)
        else:
            os.killpg(step.pid, signal.SIGTERM)
        for _ in range(1200):
            if pull.status and pull.status.state != "pending":
                break
            time.sleep(0.05)
        assert (pull.status.state, pull.status.description) == (
            bench.shown_as("error"),
            "Could not review: it was cancelled",
        )
    step.wait()


@pytest.mark.parametrize("bench", ["github", "gitlab"], indirect=True)
def test_each_template_takes_a_list_of_callers(bench, tmp_path):
    store = bench.forge.add_repo("acme/store", {"main.tf": OLD}, private=False)
    root = BACKEND + call("m", f"git::{store.url}.git?ref=main", name='"Logs"')
    for name in ("one", "two"):
        bench.forge.add_repo(f"acme/{name}", {"main.tf": root}, private=False)
    pull = store.open_pull({"main.tf": NEW})
    if bench.kind == "github":
        script, variables, text = action_step(), in_workflow(pull, tmp_path), (TOP / "action.yml").read_text()
        assert "FORESHOCK_CALLERS: ${{ inputs.callers }}" in text
    else:
        bench.forge.run_pipeline(pull)
        script, variables = gitlab_step(), in_pipeline(pull) | {"FORESHOCK_GITLAB_TOKEN": bench.forge.token}
        assert "FORESHOCK_CALLERS: $[[ inputs.callers ]]" in (TOP / "templates/gitlab-ci.yml").read_text()
    assert start_step(script, tmp_path, variables | {"FORESHOCK_CALLERS": "acme/one\nacme/two\n"}).wait() == 1
    assert "Loses data in 2 callers" in pull.summary
    assert start_step(script, tmp_path, variables | {"FORESHOCK_CALLERS": "acme/on*"}).wait() == 2


def test_the_pre_commit_hook_names_a_command_and_runs_for_deletions():
    [hook] = yaml.safe_load((TOP / ".pre-commit-hooks.yaml").read_text())
    program, command = hook["entry"].split()
    assert (program, hook["always_run"], hook["pass_filenames"]) == ("foreshock", True, False)
    assert command in main.list_commands(None)


def test_every_action_that_the_action_uses_is_pinned_to_a_commit():
    used = [
        step["uses"] for step in yaml.safe_load((TOP / "action.yml").read_text())["runs"]["steps"] if "uses" in step
    ]
    assert [bool(re.search(r"@[0-9a-f]{40}$", name)) for name in used] == [True]
