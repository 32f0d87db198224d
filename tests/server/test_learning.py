import time

import pytest

from bot.server import tasks
from tests.learning.registry import package, root, serving
from tests.prober.installed import installed
from tests.reviewing import resource
from tests.server.inline import job_for

SLIP = {"main.tf": resource("random_pet", "p", length=2, lenght=3)}


@pytest.fixture
def registry(tmp_path, monkeypatch):
    # A capped process has the environment of the first test that started one.
    monkeypatch.setattr(tasks, "run_capped", lambda function, argument, *_: function(argument))
    monkeypatch.setenv("TF_CLI_CONFIG_FILE", str(tmp_path / "cli.tfrc"))
    with serving(package(installed("random").read_bytes()), tmp_path / "cli.tfrc") as asked:
        yield asked


@pytest.mark.real_tools
def test_a_listed_provider_is_learned_and_the_pull_request_reviewed_again(server, github, registry):
    pull = (repo := github.add_repo(files=root())).open_pull(SLIP)
    running = server(github.environment(), learn="acme", offline="false")
    running.run(job_for(pull))
    assert pull.status.state == "success"
    deadline = time.monotonic() + 120
    while not running.queue.client.list_workflows() and time.monotonic() < deadline:
        time.sleep(0.1)
    running.deliver(None)
    assert pull.status.state == "failure"
    running.run(job_for(longer := repo.open_pull({"main.tf": resource("random_pet", "p", length=3)})))
    assert "Replaces a resource" in longer.status.description


@pytest.mark.real_tools
@pytest.mark.parametrize("settings", [{}, {"learn": "other"}])
def test_no_other_provider_is_fetched(settings, server, github, registry, monkeypatch):
    running = server(github.environment(), offline="false", **settings)
    monkeypatch.setattr(running.tasks._learner, "_waiting", None)
    running.run(job_for(pull := github.add_repo(files=root()).open_pull(SLIP)))
    assert (pull.status.state, registry) == ("success", [])
