"""The bot against a real Gitea, whose branch protection requires its status."""

import hmac
import json
import re
from dataclasses import replace

import pytest
import requests
from click.testing import CliRunner

from bot.cli import main
from bot.forges import connect
from bot.forges.base import Connection, User
from bot.server import logs
from tests.gitea import callers, estate
from tests.gitea.instance import ADMIN, AUTHOR, BOT, MAINTAINER, OUTSIDER, READER, SCOPES, Gitea, Repo
from tests.review.terraform import BASE, RENAMED, SECRET, SIZED_FIX, database, sized
from tests.server.changes import DELETES_THE_ALIAS, USES_THE_ALIAS, WITH_SPARE_ALIAS
from tests.server.harness import Process, environment, eventually, tool

pytestmark = [
    pytest.mark.real_tools,
    pytest.mark.skipif(not tool("gitea"), reason="gitea is in neither $TF_TOOLS/bin nor PATH"),
]

MOVED = {"prod/moved.tf": "moved {\n  from = aws_db_instance.main\n  to   = aws_db_instance.orders\n}\n"}
REFUSED = "Not all required status checks successful"


@pytest.fixture(scope="module")
def gitea():
    with Gitea() as instance:
        yield instance


@pytest.fixture(scope="module")
def server(gitea, tmp_path_factory):
    # Not offline: the only modules are on this Gitea, and no provider has a constraint to look up.
    directory = tmp_path_factory.mktemp("server")
    variables = environment(directory, gitea.environment(), offline=False, watch_seconds=1, retry_seconds=0.3)
    with Process(directory, variables, "serve", "--port", 0) as process:
        yield process.started()
        assert not process.events("the job crashed"), process.log


@pytest.fixture
def protected(gitea, server, request):
    def add(files, **options):
        repo = gitea.add_repo(request.node.name[5:40], files, **options)
        repo.set_up(server.url)
        return repo

    return add


@pytest.fixture
def becomes(server):
    def wait(pull, state, words=""):
        def reached():
            return (status := pull.status) and status[0] == state and words in status[1]

        eventually(reached, explain=lambda: f"{pull.status}\n{server.log[-3000:]}")

    return wait


def accept_command(thread):
    return re.search(r"`(/foreshock accept \w+) REASON`", thread["body"])[1] + " moved with terraform state mv"


def test_an_error_blocks_the_merge_until_it_is_cured_and_a_rebase_repeats_nothing(protected, becomes):
    repo = protected(BASE)
    pull = repo.open_pull(RENAMED)
    becomes(pull, "failure", "1 error")
    [thread], [summary] = pull.threads, pull.summaries
    assert (thread["path"], thread["position"], thread["original_position"]) == ("prod/main.tf", 5, 0)
    assert thread["diff_hunk"].endswith('+resource "aws_db_instance" "orders" {')
    assert ("```suggestion" in thread["body"], "moved {" in thread["body"]) == (False, True)
    assert REFUSED in pull.merge()

    other = repo.open_pull({"README.md": "Infrastructure\n"})
    becomes(other, "success")
    assert other.merge() is None
    assert other.summaries == []
    before = pull.head
    pull.call(AUTHOR, "POST", "/update?style=rebase")
    eventually(lambda: pull.head != before)
    becomes(pull, "failure", "1 error")
    assert [comment["body"] for comment in (*pull.threads, *pull.summaries)] == [thread["body"], summary["body"]]

    pull.push(MOVED)
    becomes(pull, "success")
    assert ["No longer found" in thread["body"] for thread in pull.threads] == [True]
    assert pull.merge() is None
    assert len(pull.summaries) == 1


def test_a_fix_follows_a_push_and_is_never_masked_and_a_repeated_delivery_changes_nothing(
    gitea, server, protected, becomes
):
    def shows(text):
        return eventually(lambda: [each["body"] for each in pull.threads if text in each["body"]])[0]

    pull = protected(sized("big")).open_pull({"variables.tf": sized("large")["variables.tf"]})
    assert SIZED_FIX in shows("`db.tf:2`")
    pull.push({"db.tf": sized("large", above="# One.\n# Two.\n")["db.tf"]})
    assert "db.tf:2" not in shows("`db.tf:4`")
    pull.push({"db.tf": sized("large", otherwise=SECRET)["db.tf"]})
    assert ("```" in (body := shows("may be secret")), "hunter2" in body) == (False, False)

    pull.push({"variables.tf": sized("big")["variables.tf"]})
    becomes(pull, "success")
    assert "commit" not in shows("No longer found").partition("<details>")[0]
    eventually(lambda: [each for each in server.events("reviewed") if each["sha"] == pull.head])
    before = len(server.events("reviewed"))
    event = {"action": "opened", "repository": {"full_name": pull.repo.name}, "pull_request": {"number": pull.number}}
    data = json.dumps(event).encode()
    signature = hmac.new(gitea.webhook_secret.encode(), data, "sha256").hexdigest()
    headers = {"X-Gitea-Event": "pull_request", "X-Hub-Signature-256": f"sha256={signature}"}
    assert requests.post(f"{server.url}/webhooks/gitea", data, headers=headers).status_code == 202
    eventually(lambda: server.events("reviewed")[before:])
    statuses = sorted((each["id"], each["status"]) for each in pull.repo.call(ADMIN, "GET", f"/statuses/{pull.head}"))
    assert [state for _, state in statuses].count("pending") == 1


def test_a_deleted_line_from_a_fork_gets_its_comment_and_an_acceptance_lets_it_through(protected, becomes):
    certificate = 'resource "aws_acm_certificate" "cdn" {\n  provider = aws.cdn\n}\n'
    provider = '\nprovider "aws" {\n  alias  = "cdn"\n  region = "us-east-1"\n}\n'
    repo = protected({"main.tf": f"# The site.\n{provider}", "cdn.tf": certificate}, private=False)
    pull = repo.open_pull({"main.tf": "# The site.\n", "cdn.tf": None}, author=OUTSIDER, fork=True)
    becomes(pull, "failure")
    [thread] = pull.threads
    assert (thread["path"], thread["position"]) == ("main.tf", 0)
    assert thread["diff_hunk"].splitlines()[-1] == "-" + f"#\n{provider}".splitlines()[thread["original_position"] - 1]

    pull.comment(OUTSIDER, accept_command(thread))
    assert "takes write access" in eventually(lambda: pull.replies)[0]["body"]
    becomes(pull, "failure")
    assert REFUSED in pull.merge()

    # Gitea sends neither the text of a reply nor word of its deletion.
    reply = pull.reply(MAINTAINER, thread, accept_command(thread))
    becomes(pull, "success", "1 waived")
    assert ("**Accepted**" in pull.replies[1]["body"], pull.replies[1]["path"]) == (True, "main.tf")
    repo.call(MAINTAINER, "DELETE", f"/issues/comments/{reply['id']}")
    becomes(pull, "failure")

    command = pull.comment(MAINTAINER, accept_command(thread))
    repo.call(AUTHOR, "POST", f"/issues/comments/{command['id']}/reactions", {"content": "+1"})
    becomes(pull, "success", "1 waived")
    assert pull.merge() is None
    assert len(pull.threads) == 1


def test_a_merge_turns_another_pull_request_red(protected, becomes):
    repo = protected(WITH_SPARE_ALIAS)
    first, second = repo.open_pull(DELETES_THE_ALIAS), repo.open_pull(USES_THE_ALIAS)
    becomes(first, "success"), becomes(second, "success")
    assert first.merge() is None
    becomes(second, "failure")
    assert REFUSED in second.merge()

    repo.call(ADMIN, "POST", "/branches", {"new_branch_name": "release", "old_ref_name": second.head})
    second.push({"README.md": "More\n"})
    becomes(second, "failure")
    second.call(AUTHOR, "PATCH", "", {"base": "release"})
    becomes(second, "success")


def test_a_private_module_is_read_for_its_readers_and_on_a_maintainers_word(gitea, protected, becomes):
    def calling(tag):
        return {"prod/main.tf": f'module "db" {{\n  source = "git::{module.url}.git?ref={tag}"\n}}\n'}

    module = gitea.add_repo("database", {"main.tf": database("old_name")}, writers=[BOT])
    module.admit(MAINTAINER, "read")
    module.call(ADMIN, "POST", "/tags", {"tag_name": "v1", "target": "main"})
    module.call(
        ADMIN, "POST", "/tags", {"tag_name": "v2", "target": module.commit(ADMIN, {"main.tf": database("new")}, "main")}
    )
    pull = protected(BASE | calling("v1")).open_pull(calling("v2"))
    becomes(pull, "success", "Not checked")
    assert ("author cannot read it" in pull.summaries[0]["body"], "old_name" in pull.summaries[0]["body"]) == (
        True,
        False,
    )
    pull.comment(MAINTAINER, "/foreshock recheck")
    becomes(pull, "failure")
    assert "module.db.aws_db_instance.old_name" in pull.summaries[0]["body"]


def test_a_team_that_only_reads_cannot_accept(gitea):
    def who(question):
        return [login for login, user in users.items() if question(repo.name, user)]

    repo, connection = gitea.add_repo("teams", BASE), Connection("gitea", gitea.url, gitea.token)
    repo.admit(READER, "read")
    users = {login: User(login, gitea.call(login, "GET", "/user")["id"]) for login in (MAINTAINER, READER, OUTSIDER)}
    client = connect(connection)
    assert (who(client.can_write), who(client.can_read)) == ([MAINTAINER], [MAINTAINER, READER])

    def add_team(name, level, *members):
        team = {"name": name, "units_map": {"repo.code": level, "repo.pulls": level}}
        id = gitea.call(ADMIN, "POST", "/orgs/acme/teams", team)["id"]
        for path in (f"repos/{repo.name}", *(f"members/{login}" for login in members)):
            gitea.call(ADMIN, "PUT", f"/teams/{id}/{path}")
        return id

    def warnings():
        return [fact.text.partition(": ")[2] for fact in client.diagnose() if fact.level != "ok"]

    writers = add_team("writers", "write", READER)
    assert (who(client.can_write), warnings()) == ([MAINTAINER, READER], [])
    add_team("auditors", "read", OUTSIDER)
    assert OUTSIDER in [user["login"] for user in repo.call(BOT, "GET", "/assignees")]
    assert (who(client.can_write), who(client.can_read)) == ([], list(users))
    assert client.can_write(repo.name, users[MAINTAINER]) is None
    assert warnings() == ["collaborators, the team Owners, the team writers"]
    repo.admit(BOT, "admin")
    gitea.call(ADMIN, "PUT", f"/teams/{writers}/members/{BOT}")
    assert (who(client.can_write), warnings()) == ([MAINTAINER, READER], [])

    personal = gitea.call(AUTHOR, "POST", "/user/repos", {"name": "personal", "private": True})["full_name"]
    for login, permission in ((BOT, "write"), (MAINTAINER, "write"), (READER, "read")):
        Repo(gitea, personal).admit(login, permission)
    assert [login for login, user in users.items() if client.can_write(personal, user)] == [MAINTAINER]

    for scope in SCOPES:
        weaker = [*(other for other in SCOPES if other != scope), *{scope.replace("write", "read")} - {scope}]
        [*_, fact] = connect(replace(connection, token=gitea.new_token(weaker))).diagnose()
        assert (fact.level, scope in fact.text) == ("error", True)


def test_the_commands_and_the_sweep_need_no_webhook(gitea, tmp_path):
    repo = gitea.add_repo("quiet", BASE, private=False)
    pulls = [repo.open_pull(RENAMED), *(repo.open_pull({f"{number}.md": "Notes\n"}) for number in range(3))]
    anonymous = environment(tmp_path)
    printed = CliRunner().invoke(main, ["review", f"{pulls[0].url}/files"], env=anonymous)
    assert (printed.exit_code, "missing-moved" in printed.stdout, pulls[0].status) == (1, True, None), printed.output
    variables = environment(tmp_path, gitea.environment(), allowed_owners=repo.name, sweep_seconds=3600)
    assert CliRunner().invoke(main, ["review", pulls[0].url, "--post"], env=variables).exit_code == 1
    assert pulls[0].status == ("failure", "Destroys a database (1 error)")
    with Process(tmp_path, variables, "worker") as worker:
        eventually(lambda: len(worker.events("reviewed")) == len(pulls), explain=lambda: worker.log)
    assert [pull.status[0] for pull in pulls] == ["failure", "success", "success", "success"]
    assert (len(pulls[0].threads), len(repo.call(ADMIN, "GET", f"/statuses/{pulls[0].head}"))) == (1, 2)


def test_a_command_in_a_reviews_text_or_in_mid_line_is_answered_and_a_repeat_leaves_the_status_green(
    protected, becomes, server
):
    repo = protected(BASE)
    pull = repo.open_pull(RENAMED)
    becomes(pull, "failure")
    command = accept_command(pull.threads[0])
    pull.comment(MAINTAINER, f"Fine by me, {command}")
    assert "start of a line" in eventually(lambda: pull.replies)[0]["body"]
    pull.call(MAINTAINER, "POST", "/reviews", {"event": "APPROVED", "body": command.replace(" moved", "\r\nmoved")})
    becomes(pull, "success")
    assert ("**Accepted**" in pull.replies[1]["body"], "moved with" in pull.summaries[0]["body"]) == (True, True)

    before = len(server.events("reviewed"))
    pull.comment(AUTHOR, "/foreshock recheck")
    eventually(lambda: pull.replies[2:] and server.events("reviewed")[before:])
    pages = (repo.call(ADMIN, "GET", f"/statuses/{pull.head}?page={page}") for page in (1, 2, 3, 4))
    _, *later = sorted((each["id"], each["status"]) for page in pages for each in page)
    assert {state for _, state in later} <= {"failure", "success"}


def test_the_doctor_finds_each_fault_and_the_start_finds_the_first_pull_request(gitea, tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "configure", lambda secrets: None)

    def problems(**more):
        printed = CliRunner().invoke(main, ["doctor"], env=variables | more).output
        return "\n".join(line for line in printed.splitlines() if line.startswith(("error", "warning")))

    repo = gitea.add_repo("fresh", BASE)
    variables = environment(tmp_path, gitea.environment(), allowed_owners=repo.name)
    assert ("No webhook from acme/fresh" in problems(), "not required in acme/fresh" in problems()) == (True, True)
    repo.admit(BOT, "admin")
    assert "error   gitea    There is no active webhook for acme/fresh" in problems()
    gitea.add_repo("closed", BASE, writers=())
    assert "lists acme/closed, where the bot can review nothing" in problems(FORESHOCK_ALLOWED_OWNERS="acme/closed")
    repo.admit(BOT, "write")
    repo.require_check()
    with Process(tmp_path, variables, "serve", "--port", 0, "--no-worker") as receiver:
        repo.add_webhook(receiver.url, "another secret")
        pull = repo.open_pull(RENAMED)
        eventually(lambda: receiver.events("webhook"))
        assert "had the wrong secret" in problems()
    assert "not required" not in problems()
    with Process(tmp_path, environment(tmp_path, gitea.environment(), sweep_seconds=3600), "worker") as worker:
        assert eventually(lambda: pull.status, explain=lambda: worker.log)[0] == "failure"


def test_a_large_change_leads_with_its_worst_loss_and_a_deletion_or_an_upgrade_shows_its_plan(gitea, server, becomes):
    large, upgrade, deletion = estate.open_pulls(gitea, server.url).values()
    becomes(large, "failure", "Replaces a database")
    [summary], threads = large.summaries, large.threads
    assert (len(threads), threads[0]["path"], summary["id"] < threads[0]["id"]) == (5, "envs/prod/orders.tf", True)
    [status] = large.repo.call(ADMIN, "GET", f"/commits/{large.head}/status")["statuses"]
    assert status["target_url"] == summary["html_url"]
    large.comment(MAINTAINER, "\n".join(accept_command(thread) for thread in threads if "🛑" in thread["body"]))
    becomes(large, "success", "3 waived")
    becomes(deletion, "success", "Destroys 200 resources")
    assert deletion.summaries[0]["body"].count("```diff") == 1
    assert summary["body"].count("aws_sns_topic.alerts") == 1
    becomes(upgrade, "success", "version of a module")
    assert "goes from `v5.12.1` to `v6.0.0`" in upgrade.summaries[0]["body"]


def test_a_modules_pull_request_turns_red_for_callers_elsewhere_and_names_no_private_one(gitea, server, becomes):
    pull = callers.open_pulls(gitea, server.url)[callers.TITLE]
    becomes(pull, "failure", "2 errors")
    assert REFUSED in pull.merge()
    told = "\n".join(comment["body"] for comment in (*pull.summaries, *pull.threads))
    assert [(thread["path"], thread["position"]) for thread in pull.threads] == [("main.tf", 6)] * 2
    assert ("`acme/storefront:envs/prod`" in told, "Release: major" in told) == (True, True)
    assert callers.PRIVATE not in f"{told}{pull.status}{server.log}".lower()
