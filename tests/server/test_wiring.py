"""What `foreshock doctor` finds in how repositories are set up."""

import contextlib
import dataclasses

import pytest

from bot.server.database import database_url
from bot.server.diagnosis import diagnose
from bot.server.queue import Queue
from bot.server.receiver import receiver_app


class Doctor:
    def __init__(self, settings, queue):
        self._settings, self._http = settings, receiver_app(queue, settings).test_client()

    def send(self, delivery):
        return self._http.post(delivery.path, data=delivery.body, headers=delivery.headers).status_code

    @property
    def problems(self):
        return [f"{fact.level}: {fact.text}" for _, fact in diagnose(self._settings) if fact.level != "ok"]


@pytest.fixture
def repo(forge):
    repo = forge.add_repo()
    repo.requires_check = True
    return repo


@pytest.fixture
def doctor(configure, forge):
    settings = configure(forge.environment())
    with contextlib.closing(Queue(database_url(settings))) as queue:
        yield Doctor(settings, queue)


def test_a_missing_webhook(doctor, forge, repo):
    assert doctor.problems == ["warning: No webhook from acme/infra has reached this server yet."]
    repo.shows_hooks, repo.hooks = True, {"https://ci.example.com/hook": 200}
    assert doctor.problems == ["error: There is no active webhook for acme/infra."]
    # It may be the organisation's.
    doctor.send(forge.push_event(repo))
    assert doctor.problems == []


def test_a_wrong_secret_until_it_is_put_right(doctor, forge, repo):
    right = forge.push_event(repo)
    wrong = dataclasses.replace(right, headers=right.headers | {"X-Hub-Signature-256": "x", "X-Gitlab-Token": "x"})
    assert (doctor.send(right), doctor.send(wrong)) == (202, 401)
    assert [(each[:5], "wrong secret" in each) for each in doctor.problems] == [("error", True)]
    doctor.send(right)
    assert [each[:7] for each in doctor.problems] == ["warning"]


@pytest.mark.parametrize("app", [True, False])
def test_a_wrong_secret_on_githubs_own_record(configure, github, app):
    repo = github.add_repo()
    repo.requires_check, repo.shows_hooks, repo.hooks = "ruleset", True, {"https://bot/webhooks/github/": 401}
    github.app_deliveries = [401, 202]
    facts = [fact for _, fact in diagnose(configure(github.environment(app=app))) if fact.level != "ok"]
    assert [fact.text for fact in facts] == ["The webhook of acme/infra has the wrong secret."]


def test_repositories_that_the_bot_cannot_read(doctor, forge, repo, configure):
    closed = forge.add_repo("acme/closed")
    del closed.members[forge.bot_login]
    repo.hides_code = True
    doctor.send(forge.push_event(closed))
    first, second = doctor.problems
    assert first == "error: Webhooks came from acme/closed, which the bot cannot review."
    assert second.startswith("error: The bot cannot read acme/infra")
    facts = diagnose(configure(forge.environment(), allowed_owners="acme/infra, acne"))
    assert [fact.text for part, fact in facts if part == "settings"] == [
        "FORESHOCK_ALLOWED_OWNERS lists acne, where the bot can review nothing."
    ]


def test_a_check_that_is_not_required(doctor, forge, repo):
    repo.requires_check = False
    doctor.send(forge.push_event(repo))
    assert doctor.problems == [
        "warning: The check is not required in acme/infra, so a failing pull request can be merged."
    ]
