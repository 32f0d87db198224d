"""What the sweep, `doctor` and the set-up page ask of a forge; tokens; and who may read what."""

import json
import re
import time
from contextlib import suppress
from dataclasses import replace

import pytest
import requests
from werkzeug.utils import redirect
from werkzeug.wrappers import Response

from bot.forges import connect
from bot.forges.answers import bad_answer
from bot.forges.base import MergeGroupRef, PullRef, RateLimited, Refused, State, Status, Temporary, User
from bot.forges.github.addresses import web_url
from bot.forges.github.app import app_manifest, convert_manifest, manifest_form_url
from bot.forges.github.subjects import ref_of_check_run
from tests.bench import KINDS, bench_of
from tests.standins import GitLabStandIn

as_app = pytest.mark.parametrize("bench", ["github-app"], indirect=True)


@pytest.fixture(params=KINDS)
def bench(request, tmp_path):
    with bench_of(request.param, tmp_path) as made:
        yield made


def problems(connection):
    return [fact.text for fact in connect(connection).diagnose() if fact.level != "ok" and fact.remedy]


def test_the_sweep_finds_what_lacks_a_final_status(bench):
    bench.forge.max_page_size = 2
    done, running, untouched, closed = (bench.small_pull(fork=True) for _ in range(4))
    closed.open = False
    bench.forge.add_repo("acme/old").archived = True
    client = connect(bench.connection)

    def unfinished():
        pulls = client.open_pulls("acme/infra")
        return [
            pull.ref.number
            for pull in pulls
            if connect(bench.connection).status_stage(pull.ref, pull.head_sha) != "final"
        ]

    for pull in (done, running):
        if bench.kind == "gitlab":
            pull.fork = False
            bench.forge.run_pipeline(pull)
        client.start_status(client.pull(PullRef("acme/infra", pull.number)).ref, pull.head)
    client.finish_status(PullRef("acme/infra", 1), done.head, Status(State.ERROR, "No"))
    assert list(client.repositories()) == ["acme/infra"]
    assert unfinished() == [2, 3]
    assert client.pulls_with_head("acme/infra", untouched.head) == [PullRef("acme/infra", 3)]
    if bench.kind == "gitlab":
        bench.forge.run_pipeline(done, "merge")
        assert unfinished() == [1, 2, 3]


def test_who_may_read_and_write(bench):
    bench.forge.add_repo("acme/private").members |= {"reader": "read", "guest": "guest"}
    bench.forge.add_repo("acme/public", private=False)
    if bench.kind != "gitlab":
        del bench.forge.repos["acme/private"].members["guest"]
    client = connect(bench.connection)
    users = {login: User(login, bench.forge.user_ids[login]) for login in ("maintainer", "reader", "guest", "outsider")}

    def who(question, repository):
        return [login for login, user in users.items() if question(repository, user)]

    assert who(client.can_write, "acme/private") == who(client.can_write, "acme/public") == ["maintainer"]
    assert who(client.can_read, "acme/private") == ["maintainer", "reader"]
    assert who(client.can_read, "acme/public") == list(users)
    assert who(client.can_read, "acme/missing") == []


def test_doctor_passes_good_credentials_and_names_bad_ones(bench):
    assert "review no" in problems(bench.connection)[0]
    bench.forge.add_repo()
    assert problems(bench.connection) == []
    wrong = {"app_id": "1"} if bench.kind == "github-app" else {"token": "wrong"}
    assert "401" in problems(replace(bench.connection, **wrong))[0]
    bench.forge.token_scopes = ["read_api"] if bench.kind == "gitlab" else "gist"
    del getattr(bench.forge, "app_permissions", {"checks": ""})["checks"]
    assert re.search("lacks the (api scope|repo scope|permission checks)", problems(bench.connection)[0])


def test_no_error_or_repr_holds_a_secret(bench):
    broken = {"private_key": "SECRET"} if bench.kind == "github-app" else {"token": "SECRET\nSECRET"}
    connection = replace(bench.connection, **broken)
    with pytest.raises(Refused) as raised:
        connect(connection).pull(PullRef("acme/infra", 1))
    assert "SECRET" not in f"{raised.value} {connection}"


@pytest.mark.parametrize("bench", ["gitlab"], indirect=True)
def test_a_token_does_not_follow_a_redirect(bench, tmp_path):
    with GitLabStandIn(tmp_path / "elsewhere") as elsewhere:
        bench.forge.get_merge_request = lambda request, **_: redirect(f"{elsewhere.url}/api/v4/user")
        with pytest.raises(Refused, match="302"):
            connect(bench.connection).pull(PullRef("acme/infra", 1))
        assert elsewhere.calls == []


@as_app
def test_an_apps_token_is_reused_until_it_is_old_or_revoked(bench):
    ref = PullRef("acme/infra", bench.small_pull().number)

    def tokens_made_by_a_job():
        bench.forge.calls.clear()
        connect(bench.connection).pull(ref)
        return len(bench.forge.writes)

    assert [tokens_made_by_a_job() for _ in range(2)] == [1, 0]
    bench.forge.callers.clear()
    bench.forge.token_lifetime = 600
    with pytest.raises(Temporary):
        tokens_made_by_a_job()
    assert [tokens_made_by_a_job() for _ in range(2)] == [1, 1]


@as_app
def test_an_app_that_is_not_installed_says_so(bench):
    bench.forge.not_installed.add(bench.small_pull().repo.name)
    with pytest.raises(Refused, match="not installed on acme/infra"):
        connect(bench.connection).pull(PullRef("acme/infra", 1))


@as_app
def test_a_check_run_remembers_what_it_was_about(bench):
    pull = bench.small_pull()
    for ref in (PullRef("acme/infra", 1), MergeGroupRef("acme/infra", "refs/heads/x/pr-1-ab", pull.head, "b" * 40)):
        connect(bench.connection).finish_status(ref, pull.head, Status(State.SUCCESS, "Fine"))
        assert ref_of_check_run("acme/infra", pull.status.external_id) == ref
    assert [ref_of_check_run("acme/infra", text) for text in ("", "{}", '"1"')] == [None] * 3


@as_app
@pytest.mark.parametrize("resolve", [False, True])
def test_the_manifest_makes_an_app_that_doctor_accepts(bench, resolve):
    forge = bench.forge
    forge.add_repo()
    manifest = app_manifest("foreshock", forge.url, f"{forge.url}/hook", f"{forge.url}/back", resolve)
    page = requests.post(manifest_form_url(forge.api_url, "state", "acme"), {"manifest": json.dumps(manifest)})
    code = re.search(r"code=(\w+)", page.text)[1]
    app = convert_manifest(forge.api_url, code)
    assert problems(replace(bench.connection, app_id=app.app_id, private_key=app.private_key)) == []
    writable = {name for name, level in forge.app_permissions.items() if level == "write"}
    assert writable == {"checks", "pull_requests"} | ({"contents"} if resolve else set())
    with pytest.raises(Refused) as raised:
        convert_manifest(forge.api_url, code)
    assert code not in str(raised.value)


@pytest.mark.parametrize(
    ("api", "web"),
    [
        ("https://api.github.com/", "https://github.com"),
        ("https://api.acme.ghe.com", "https://acme.ghe.com"),
        ("https://api.example.com/api/v3", "https://api.example.com"),
    ],
)
def test_the_web_address_follows_from_the_apis(api, web):
    assert web_url(api) == web


def test_how_long_a_rate_limit_lasts():
    def wait(status, headers, message=""):
        error = bad_answer("call", status, headers, message)
        assert isinstance(error, RateLimited)
        return round(error.wait, -1)

    reset = str(int(time.time()) + 301)
    assert wait(403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": reset}) == 300
    assert wait(403, {"X-RateLimit-Remaining": "9", "X-RateLimit-Reset": reset}, "a rate limit") == 60
    assert wait(429, {"RateLimit-Reset": reset}, "Retry later") == 300
    assert wait(429, {"Retry-After": "20", "RateLimit-Reset": reset}) == 20
    assert isinstance(bad_answer("call", 403, {"X-RateLimit-Remaining": "9"}, "Forbidden"), Refused)


def test_a_proxys_page_is_an_outage(bench):
    bench.small_pull()
    bench.forge.get_pull = bench.forge.get_merge_request = lambda request, **_: Response("<html>Sign in</html>")
    with pytest.raises(Temporary, match="not JSON"):
        connect(bench.connection).pull(PullRef("acme/infra", 1))


def test_a_token_does_not_follow_a_next_page_to_another_host(bench, tmp_path):
    bench.forge.max_page_size = 1
    bench.small_pull(), bench.small_pull()
    with GitLabStandIn(tmp_path / "elsewhere") as elsewhere:
        # As behind a proxy, or with a wrong external address.
        bench.forge.url = elsewhere.url
        with suppress(Refused):
            assert len(list(connect(bench.connection).open_pulls("acme/infra"))) == 2
        assert elsewhere.calls == []


@pytest.mark.parametrize("bench", ["gitlab"], indirect=True)
def test_a_project_that_has_moved_is_followed(bench):
    pull = bench.small_pull()
    bench.forge.move(pull.repo, "platform/infra")
    client, old_name = connect(bench.connection), "acme/infra"
    assert client.can_read(old_name, User("author", bench.forge.user_ids["author"]))
    assert not client.can_read(old_name, User("outsider", bench.forge.user_ids["outsider"]))
    client.add_comment(client.pull(PullRef(old_name, 1)), "Hello")
    assert [note.body for note in pull.notes] == ["Hello"]


@pytest.mark.parametrize("bench", ["github", "github-app"], indirect=True)
@pytest.mark.parametrize("private", [False, True])
def test_a_public_repository_that_refuses_tokens_is_readable(bench, private):
    bench.forge.add_repo("acme/modules", private=private).refuses_tokens = True
    assert connect(bench.connection).can_read("acme/modules", User("author", 1)) != private
