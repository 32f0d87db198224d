"""The commands as an operator runs them."""

import json
import re
import socket

import pytest
import requests
from click.testing import CliRunner

from bot.cli import main
from bot.server import logs
from tests.server.changes import BASE, CLEAN, ERROR
from tests.server.harness import Process, environment, eventually, free_port


def final(pull):
    return pull.status and pull.status.state != "pending" and pull.status.state


def test_a_webhook_ends_in_a_review_on_both_forges_and_sigterm_drains(tmp_path, github, gitlab):
    pulls = [forge.add_repo(files=BASE).open_pull(ERROR.files, fork=True) for forge in (github, gitlab)]
    missed = gitlab.add_repo("acme/missed", BASE).open_pull(CLEAN.files)
    variables = environment(
        tmp_path, github.environment(app=True), gitlab.environment(), sweep_seconds=3600, allowed_owners="acme"
    )
    with Process(tmp_path, variables, "serve", "--port", 0) as server:

        def reviewed(delivery):
            assert delivery.send(server.url).status_code == 202
            id = delivery.headers.get("X-GitHub-Delivery") or delivery.headers["Idempotency-Key"]
            return eventually(
                lambda: [line["result"] for line in server.events("reviewed") if line["delivery"] == id],
                explain=lambda: server.log,
            )

        # The sweep at the start finds all three.
        eventually(lambda: len(server.events("reviewed")) == 3, explain=lambda: server.log)
        assert [final(pull) for pull in (*pulls, missed)] == ["failure", "failure", "success"]
        for pull in pulls:
            assert [ERROR.rule in thread.body for thread in pull.threads] == [True]
            pull.push(CLEAN.files)
            assert reviewed(pull.forge.pull_event(pull, "pushed")) == ["success"]
            assert final(pull) == "success"
        pull, group = pulls[0], github.enqueue(pulls[0])
        assert reviewed(github.rerun_event(pull)) == reviewed(github.merge_group_event(group)) == ["success"]
        assert group.status.state == "success"

        metrics = requests.get(f"{server.url}/metrics", timeout=10).text
        assert 'foreshock_reviews_total{forge="gitlab",result="success"} 2.0' in metrics
        assert 'foreshock_review_seconds_count{forge="github"} 4.0' in metrics
        assert f'foreshock_findings_total{{rule="{ERROR.rule}",severity="error"}} 2.0' in metrics

        # Where the payload says the repository is counts for nothing.
        pull.push(ERROR.files)
        payload = json.loads(github.pull_event(pull, "pushed").body)
        payload["repository"]["clone_url"] = f"{missed.repo.url}.git"
        github.latency = 0.1
        github.deliver("pull_request", payload).send(server.url)
        eventually(lambda: pull.status)
        assert (pull.status.state, server.terminate(), final(pull)) == ("pending", 0, "failure")

    assert all(json.loads(line)["level"] == "info" for line in server.log.splitlines()), server.log
    secrets = [gitlab.token, gitlab.webhook_secret, github.webhook_secret, *github.callers]
    stored = [
        path.read_bytes() for name in ("data", "cache") for path in (tmp_path / name).rglob("*") if path.is_file()
    ]
    assert not [secret for secret in secrets for text in (server.log.encode(), *stored) if secret.encode() in text]


def test_with_nothing_configured_it_starts_on_loopback_and_says_what_to_set(tmp_path):
    with Process(tmp_path, environment(tmp_path), "serve", "--port", 0, "--no-worker") as server:
        assert server.url.startswith("http://127.0.0.1:")
        assert "FORESHOCK_GITLAB_TOKEN" in server.log
        link = re.search(r"http://\S+/setup\S+", server.log)[0]
        assert "Create foreshock's GitHub App" in requests.get(link, timeout=10).text
        assert server.terminate() == 0


@pytest.fixture
def run(tmp_path, monkeypatch):
    # The runner's stream closes with each call, so the log must not hold on to it.
    monkeypatch.setattr(logs, "configure", lambda secrets: None)
    return lambda arguments, *forges, **more: CliRunner().invoke(
        main, arguments, env=environment(tmp_path, *forges, **more)
    )


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        ("serve", {"github_token": "t"}, "Set FORESHOCK_GITHUB_WEBHOOK_SECRET"),
        ("serve", {"gitlab_token": "t"}, "Set FORESHOCK_GITLAB_WEBHOOK_SECRET"),
        ("serve", {"data_dir": "/dev/null/data"}, "FORESHOCK_DATA_DIR: cannot write to /dev/null/data"),
        ("serve", {"queue_url": "redis://queue"}, "FORESHOCK_QUEUE_URL must be"),
        ("worker", {}, "No forge is configured"),
        ("doctor", {"concurrency": 0}, "FORESHOCK_CONCURRENCY"),
    ],
)
def test_what_cannot_start_says_why(run, arguments, settings, message):
    result = run(arguments, **settings)
    assert (result.exit_code, message in result.stderr) == (2, True), result.output


def test_a_port_in_use_is_named(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run(f"serve --port {taken.getsockname()[1]}")
    assert (result.exit_code, "Address already in use" in result.stderr) == (2, True)


def test_the_doctor_passes_a_sound_setup_and_writes_nothing(run, github, gitlab):
    github.add_repo(), gitlab.add_repo()
    result = run("doctor", github.environment(app=True), gitlab.environment())
    assert result.exit_code == 0, result.output
    assert {line.split()[1] for line in result.output.splitlines() if line.startswith("ok")} == {
        "disk", "git", "queue", "github", "gitlab"
    }  # fmt: skip
    assert [call for call in github.writes + gitlab.writes if "access_tokens" not in call.path] == []


def test_the_doctor_says_what_to_change(run, github, gitlab):
    github.add_repo()
    del github.app_permissions["checks"]
    broken = {"gitlab_token": "hunter2-token", "gitlab_webhook_secret": ""}
    queue = f"postgresql://foreshock:hunter2@127.0.0.1:{free_port()}/queue"
    result = run("doctor", github.environment(app=True), gitlab.environment(), queue_url=queue, **broken)
    assert result.exit_code == 1
    assert [line.split()[1] for line in result.output.splitlines() if line.startswith("error")] == [
        "queue", "github", "gitlab", "gitlab"
    ]  # fmt: skip
    assert "Set FORESHOCK_GITLAB_WEBHOOK_SECRET" in result.output
    assert "hunter2" not in result.output
