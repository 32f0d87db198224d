import contextlib
import dataclasses
import hmac
import json
import sqlite3
import time
from urllib.parse import urlencode

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import Pool, event

from bot.forges.targets import BranchTarget, CommitTarget, MergeGroupTarget, PullTarget, SweepTarget
from bot.server.database import database_url
from bot.server.queue import Queue, stored_job
from bot.server.receiver import MAX_PAYLOAD_BYTES, receiver_app
from tests.server.harness import eventually
from tests.standins import Delivery

PULL = PullTarget(repository="acme/infra", number=1)


class Receiver:
    def __init__(self, queue, settings):
        self.queue, self.http = queue, receiver_app(queue, settings).test_client()

    def send(self, delivery):
        return self.http.post(delivery.path, data=delivery.body, headers=delivery.headers)

    def take(self):
        rows = self.queue.client.list_workflows()
        self.queue.client.delete_workflows([row.workflow_id for row in rows])
        return [stored_job(row) for row in rows]

    def target(self, delivery):
        status, jobs = self.send(delivery).status_code, self.take()
        assert (status, len(jobs)) in {(202, 1), (200, 0)}
        return jobs[0].target if jobs else None

    def refusal(self, delivery):
        answer = self.send(delivery)
        assert self.take() == []
        return answer.status_code, answer.json["detail"]


@pytest.fixture
def receiver(queue, configure):
    return lambda *forges, **more: Receiver(queue, configure(*(forge.environment() for forge in forges), **more))


def open_pull(forge, **options):
    return forge.add_repo().open_pull({"main.tf": ""}, **options)


def changed(delivery, **headers):
    headers = delivery.headers | {name.replace("_", "-"): value for name, value in headers.items()}
    return dataclasses.replace(delivery, headers={name: value for name, value in headers.items() if value is not None})


def signed(github, body, event="pull_request", **headers):
    signature = "sha256=" + hmac.new(github.webhook_secret.encode(), body, "sha256").hexdigest()
    return Delivery("/webhooks/github", {"X-GitHub-Event": event, "X-Hub-Signature-256": signature, **headers}, body)


def test_events_that_change_what_would_be_merged_queue_a_review(receiver, forge):
    pull, server = open_pull(forge, draft=True), receiver(forge)
    pull.push({"main.tf": "\n"})
    for action in ("opened", "pushed", "retargeted", "reopened", "ready"):
        assert server.target(forge.pull_event(pull, action)) == PULL, action
    assert server.target(forge.pull_event(pull, "closed")) == CommitTarget(repository="acme/infra", sha=pull.head)


def test_a_merge_or_a_push_asks_about_the_pull_requests_into_that_branch(receiver, forge):
    pull, server = open_pull(forge), receiver(forge)
    pull.merge()
    branch = BranchTarget(repository="acme/infra", base_ref="refs/heads/main")
    assert server.target(forge.push_event(pull.repo)) == branch
    assert server.send(forge.pull_event(pull, "merged")).status_code == 202
    assert {job.target for job in server.take()} == {branch, CommitTarget(repository="acme/infra", sha=pull.head)}


def test_only_a_comment_with_a_command_queues_a_review(receiver, forge):
    pull, server = open_pull(forge), receiver(forge)
    assert server.target(forge.comment_event(pull, pull.comment("maintainer", "/foreshock recheck"))) == PULL
    assert server.target(forge.comment_event(pull, pull.comment("maintainer", "Looks good"))) is None


def test_the_job_carries_the_delivery_id_and_a_redelivery_runs_again(receiver, forge):
    delivery, server = forge.pull_event(open_pull(forge)), receiver(forge)
    server.send(delivery), server.send(delivery)
    id = delivery.headers.get("X-GitHub-Delivery") or delivery.headers["Idempotency-Key"]
    assert [job.delivery for job in server.take()] == [id, id]


def test_an_owner_that_is_not_listed_is_not_served(receiver, forge):
    delivery = forge.pull_event(open_pull(forge))
    assert receiver(forge, allowed_owners="globex").target(delivery) is None
    assert receiver(forge, allowed_owners="globex,Acme").target(delivery) == PULL


def test_a_forge_that_is_not_configured_accepts_nothing(receiver, forge):
    forge.webhook_secret = ""
    status, detail = receiver().refusal(forge.pull_event(open_pull(forge)))
    assert (status, detail) == (404, f"This server has no FORESHOCK_{forge.name.upper()}_WEBHOOK_SECRET.")


@pytest.mark.parametrize("secret", ["another", "", "sécret"])
def test_another_secret_is_refused(receiver, forge, secret):
    server = receiver(forge)
    forge.webhook_secret = secret
    assert server.refusal(forge.pull_event(open_pull(forge)))[0] == 401


def test_a_payload_past_the_limit_is_refused(receiver, github):
    delivery = signed(github, b" " * MAX_PAYLOAD_BYTES + b"{}")
    assert receiver(github).refusal(delivery) == (413, "The payload is larger than 25 MiB.")


def test_githubs_published_signature_is_accepted(receiver):
    server = receiver(github_token="t", github_webhook_secret="It's a Secret to Everybody")
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    delivery = Delivery("/webhooks/github", {"X-Hub-Signature-256": signature}, b"Hello, World!")
    assert server.refusal(delivery)[1].startswith("The payload is not JSON")
    assert server.refusal(dataclasses.replace(delivery, body=b"Hello, World?"))[0] == 401
    assert server.refusal(changed(delivery, X_Hub_Signature_256="sha256=é"))[0] == 401
    assert "Give the webhook a secret" in server.refusal(changed(delivery, X_Hub_Signature_256=None))[1]


def test_github_may_send_a_form(receiver, github):
    pull = open_pull(github)
    body = github.comment_event(pull, pull.comment("maintainer", "/foreshock accept 0123456789ab a+b & é")).body
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert (
        receiver(github).target(signed(github, urlencode({"payload": body}).encode(), "issue_comment", **form)) == PULL
    )


def test_githubs_other_events(receiver, github):
    pull, server = open_pull(github), receiver(github)
    group = github.enqueue(pull)
    entry = MergeGroupTarget(
        repository="acme/infra", head_ref=group.head_ref, head_sha=group.head_sha, base_sha=group.base_sha
    )
    commit = CommitTarget(repository="acme/infra", sha=pull.head)
    assert server.target(github.merge_group_event(group)) == entry
    assert server.target(github.rerun_event(pull, "check_suite")) == commit

    def target(event, action, **fields):
        return server.target(
            github.deliver(event, {"action": action, "repository": {"full_name": "acme/infra"}, **fields})
        )

    run = {"name": "foreshock", "head_sha": pull.head}
    assert target("check_run", "rerequested", check_run=run | {"external_id": "1"}) == PULL
    assert target("check_run", "rerequested", check_run=run) == commit
    assert target("check_run", "rerequested", check_run=run | {"name": "tests"}) is None
    assert target("check_run", "completed", check_run=run) is None
    suite = {"head_branch": group.head_ref.removeprefix("refs/heads/"), "head_sha": group.head_sha}
    assert target("check_suite", "rerequested", check_suite=suite) == entry
    assert target("pull_request", "edited", changes={"title": {"from": "x"}}, pull_request={"number": 1}) is None
    assert target("installation", "created") == target("installation_repositories", "added") == SweepTarget()
    assert target("ping", None) is None
    command, on_pull = "/foreshock accept 0123456789ab moved by hand", {"number": 1, "pull_request": {}}
    assert target("issue_comment", "created", comment={"body": command}, issue={"number": 1}) is None
    assert target("issue_comment", "deleted", comment={"body": command}, issue=on_pull) == PULL
    assert (
        target("issue_comment", "edited", comment={"body": "no"}, changes={"body": {"from": command}}, issue=on_pull)
        == PULL
    )
    assert (
        target("pull_request_review_comment", "created", comment={"body": command}, pull_request={"number": 1}) == PULL
    )


def test_gitlabs_other_events_get_a_200(receiver, gitlab):
    server, project = receiver(gitlab), {"project": {"path_with_namespace": "acme/infra"}}
    for kind, attributes in [
        ("merge_request", {"action": "update", "iid": 1}),
        ("merge_request", {"action": "approved", "iid": 1}),
        ("note", {"noteable_type": "Issue", "note": "/foreshock recheck"}),
        ("tag_push", {}),
    ]:
        assert (
            server.target(gitlab.deliver("Hook", {"object_kind": kind, "object_attributes": attributes, **project}))
            is None
        )


def test_gitlab_may_sign(receiver, gitlab):
    pull = open_pull(gitlab)
    with_token = gitlab.pull_event(pull)
    server = receiver(gitlab, gitlab_signing_token=gitlab.signing_token)
    gitlab.signs = True
    delivery = gitlab.pull_event(pull)
    assert server.target(with_token) == server.target(delivery) == PULL
    assert (
        server.target(changed(delivery, webhook_signature=f"v1,b2xk {delivery.headers['webhook-signature']}")) == PULL
    )
    assert server.refusal(dataclasses.replace(delivery, body=delivery.body + b" "))[0] == 401
    assert server.refusal(changed(delivery, webhook_id="another"))[0] == 401
    replayed = gitlab.deliver("Merge Request Hook", json.loads(delivery.body), timestamp=time.time() - 400)
    assert server.refusal(replayed) == (401, "webhook-timestamp is more than 300 s from this server's clock.")
    assert receiver(gitlab, gitlab_signing_token="").target(delivery) == PULL


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        (b"", "is not JSON"),
        (b"\xff\xfe\xfd", "is not JSON"),
        (b"[" * 10_000, "is not JSON"),
        (b"[]", "is not a JSON object"),
        (b"{}", "has no action"),
        (b'{"action": "opened"}', "has no repository.full_name"),
        (b'{"action": "opened", "repository": {"full_name": "a/b"}, "pull_request": 1}', "has no pull_request.number"),
        *[
            (
                json.dumps(
                    {"action": "opened", "repository": {"full_name": name}, "pull_request": {"number": n}}
                ).encode(),
                field,
            )
            for name, n, field in [
                ("a/b", True, "number is not valid"),
                ("a/../b", 1, "repository is not valid"),
                ("a/b?x=1", 1, "repository is not valid"),
                ("a/b\n", 1, "repository is not valid"),
                ("//elsewhere.example/b", 1, "repository is not valid"),
            ]
        ],
    ],
    ids=lambda value: str(value)[-40:],
)
def test_a_malformed_payload_gets_its_cause(receiver, github, body, detail):
    status, answer = receiver(github).refusal(signed(github, body))
    assert status == 400
    assert detail in answer


def paths(value, prefix=()):
    for name, inner in value.items() if isinstance(value, dict) else ():
        yield (*prefix, name)
        yield from paths(inner, (*prefix, name))


def test_no_field_of_any_type_crashes_the_receiver(receiver, forge):
    pull, server = open_pull(forge), receiver(forge)
    pull.merge()
    events = [
        forge.pull_event(pull, "merged"),
        forge.push_event(pull.repo),
        forge.comment_event(pull, pull.comment("author", "/foreshock recheck")),
    ]
    if forge.name == "github":
        events += [forge.merge_group_event(forge.enqueue(pull)), forge.rerun_event(pull, "check_suite")]

    @settings(max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(events), st.sampled_from([None, 1.5, -1, [], {}, "\ud800", "\0", [{}], 10**30]), st.data())
    def check(event, value, data):
        payload = holder = json.loads(event.body)
        *parents, name = data.draw(st.sampled_from(list(paths(payload))))
        for parent in parents:
            holder = holder[parent]
        holder[name] = value
        assert server.send(forge.deliver(event.headers.get("X-GitHub-Event", "Hook"), payload)).status_code in {
            200,
            202,
            400,
        }

    check()


def test_metrics_give_the_queues_depth(receiver, github):
    server = receiver(github)
    server.send(github.pull_event(open_pull(github)))
    assert 'foreshock_queue_depth{state="waiting"} 1.0' in server.http.get("/metrics").text
    assert server.http.get("/healthz").json == {"status": "ok"}


def test_the_front_page_says_what_this_is(receiver):
    page = receiver().http.get("/")
    assert (page.status_code, "This is foreshock" in page.text, "POST /webhooks/gitlab" in page.text) == (
        200,
        True,
        True,
    )


@pytest.mark.parametrize("fault", ["full", "corrupt"])
def test_a_database_that_answers_and_stores_nothing_is_unhealthy(configure, github, fault):
    loaded = configure(github.environment())
    path = loaded.data_dir / "queue.sqlite"
    Queue(database_url(loaded)).close()
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("VACUUM")
        [[page]] = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'workflow_status'")
        [[size]], [[pages]] = database.execute("PRAGMA page_size"), database.execute("PRAGMA page_count")
    if fault == "corrupt":
        with path.open("r+b") as file:
            file.seek((page - 1) * size)
            file.write(b"\xff" * 64)

    def cap(connection, record):
        connection.execute(f"PRAGMA max_page_count = {pages}")

    delivery = github.pull_event(open_pull(github))
    event.listen(Pool, "connect", cap)
    try:
        with contextlib.closing(Queue(database_url(loaded))) as queue:
            server = Receiver(queue, loaded)
            if fault == "full":
                assert 503 in (server.send(delivery).status_code for _ in range(200))
            assert server.http.get("/healthz").status_code == 503
            assert "foreshock_queue_up 0.0" in server.http.get("/metrics").text
    finally:
        event.remove(Pool, "connect", cap)


def test_a_job_that_cannot_be_stored_is_not_acknowledged(configure, github, postgres):
    loaded = configure(github.environment(), queue_url=postgres.new_database())
    server, delivery = Receiver(Queue(database_url(loaded)), loaded), github.pull_event(open_pull(github))
    postgres.stop()
    try:
        assert server.send(delivery).status_code == server.http.get("/healthz").status_code == 503
        assert "foreshock_queue_up 0.0" in server.http.get("/metrics").text
    finally:
        postgres.start()
    assert server.target(delivery) == PULL
    server.queue.close()


def test_a_locked_database_gives_a_503_and_the_job_is_stored_once_it_is_free(configure, forge, monkeypatch):
    monkeypatch.setattr("bot.server.queue.PATIENCE_SECONDS", 0.2)
    loaded, delivery = configure(forge.environment()), forge.pull_event(open_pull(forge))
    with contextlib.closing(Queue(database_url(loaded))) as queue:
        server = Receiver(queue, loaded)
        with contextlib.closing(sqlite3.connect(loaded.data_dir / "queue.sqlite")) as stalled:
            stalled.execute("BEGIN IMMEDIATE")
            assert server.send(delivery).status_code == 503
            # Those that follow do not wait at all.
            monkeypatch.setattr("bot.server.queue.PATIENCE_SECONDS", 3600)
            assert server.send(delivery).status_code == server.http.get("/healthz").status_code == 503
        eventually(lambda: server.http.get("/healthz").status_code == 200)
        assert [job.target for job in server.take()] == [PULL, PULL]
