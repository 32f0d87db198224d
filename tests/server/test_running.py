"""Verdicts that must change with no push, through real processes and the real queue."""

import os
import random
import re
import signal

from tests.review.terraform import database
from tests.server.changes import BASE, DELETES_THE_ALIAS, ERROR, USES_THE_ALIAS, WITH_SPARE_ALIAS, accept
from tests.server.harness import Process, damage, environment, eventually
from tests.standins.model import MAINTAINER


def test_a_day_on_one_server(tmp_path, forge):
    def reviewed(delivery, pull):
        def reviews():
            return [
                line for line in server.events("reviewed") if line["job"].endswith(f"{pull.repo.name}#{pull.number}")
            ]

        before = len(reviews())
        if delivery:
            delivery.send(server.url)
        eventually(lambda: reviews()[before:], explain=lambda: server.log)
        return pull.status and pull.status.state

    def calling(tag):
        return {"db.tf": f'module "db" {{\n  source = "git::{module.url}.git?ref={tag}"\n}}\n'}

    uninvited = forge.add_repo("acme/uninvited", BASE).open_pull(ERROR.files)
    module = forge.add_repo("acme/db", {"main.tf": database("main")})
    module.set_ref("refs/tags/v1", module.tip())
    module.set_ref("refs/tags/v2", module.commit({"main.tf": database("orders")}))
    repo, bumped = forge.add_repo(files=WITH_SPARE_ALIAS), forge.add_repo("acme/bumped", BASE | calling("v1"))
    # Not offline: the only module is on the stand-in, and no provider has a constraint to look up.
    variables = environment(tmp_path, forge.environment(), offline=False, sweep_seconds=3600, watch_seconds=0.5)
    with Process(tmp_path, variables, "serve", "--port", 0) as server:
        first, second = repo.open_pull(DELETES_THE_ALIAS), repo.open_pull(USES_THE_ALIAS)
        assert [reviewed(forge.pull_event(pull), pull) for pull in (first, second)] == ["success", "success"]
        assert damage(tmp_path / "cache", random.Random(1), files=99)
        first.merge()
        assert reviewed(forge.pull_event(first, "merged"), second) == "failure"

        forge.bots.add("renovate[bot]")
        bump = bumped.open_pull(calling("v2"), author="renovate[bot]")
        assert reviewed(forge.pull_event(bump), bump) == "failure"
        [finding] = set(re.findall(r"/foreshock accept (\w+)", "".join(note.body for note in bump.notes)))
        command = bump.comment(MAINTAINER, f"/foreshock accept {finding} moved with terraform state mv")
        bump.touch(command)
        assert reviewed(forge.comment_event(bump, command), bump) == "success"
        bump.delete(command)
        assert reviewed(forge.comment_event(bump, command, "deleted"), bump) == "failure"

        if forge.name == "gitlab":
            broken = repo.open_pull({".gitlab-ci.yml": "jobs: [\n"})
            forge.run_pipeline(broken, jobs=(), status="failed")
            assert (reviewed(forge.pull_event(broken), broken), forge.gate(broken)) == (None, "failed")
    assert (uninvited.status, uninvited.notes) == (None, [])


def test_a_worker_that_wakes_from_a_stall_writes_no_green_over_a_newer_red(tmp_path, forge, postgres):
    pull = forge.add_repo(files=BASE).open_pull(ERROR.files)
    # On SQLite, a process that happens to stop inside a transaction would hold up the other.
    variables = environment(tmp_path, forge.environment(), lease_seconds=2, queue_url=postgres.new_database())
    handler = {"github": "list_pulls_of_commit", "gitlab": "list_merge_requests"}[forge.name]

    def stall(request, **where):
        """This call comes after the comments are read, and before the verdict is written."""
        delattr(forge, handler)
        os.kill(sleeper.popen.pid, signal.SIGSTOP)
        pull.delete(command)
        return getattr(forge, handler)(request, **where)

    with Process(tmp_path, variables, "serve", "--port", 0) as sleeper:
        forge.pull_event(pull).send(sleeper.url)
        eventually(lambda: sleeper.events("reviewed"), explain=lambda: sleeper.log)
        with forge.lock:
            command = accept(pull)
            setattr(forge, handler, stall)
        forge.comment_event(pull, command).send(sleeper.url)
        eventually(lambda: command not in pull.notes)
        with Process(tmp_path, variables, "worker") as other:
            eventually(lambda: other.events("reviewed"), explain=lambda: other.log)
            os.kill(sleeper.popen.pid, signal.SIGCONT)
            eventually(
                lambda: sleeper.events("left a job that another worker has taken over"), explain=lambda: sleeper.log
            )
    assert pull.status.state == "failure"
    assert "success" not in [status.state for status in pull.repo.statuses[pull.head]]
