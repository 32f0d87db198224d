"""A pull request through its life, on the real pipeline, as a person would see it."""

import re

import pytest

from tests.review.terraform import BASE, RENAMED, VERSIONS, database
from tests.standins.model import MAINTAINER, OUTSIDER

MOST_CALLS = 13
ONE = "failure", "Destroys a database (1 error)"
TWO = "failure", "Destroys a database and a bucket (2 errors)"
BUCKET = 'resource "aws_s3_bucket" "{}" {{\n  bucket = "acme-logs"\n}}\n'


def test_the_life_of_a_pull_request(bench):
    forge = bench.forge
    repo = forge.add_repo(files=BASE | {"prod/logs.tf": BUCKET.format("logs")})
    pull = repo.open_pull(RENAMED, draft=True)

    def review():
        if bench.kind == "gitlab":
            forge.run_pipeline(pull, "merge")
        bench.review(pull)
        return pull.status.state, pull.status.description

    # Opened, as a draft.
    assert review() == ONE
    assert len(forge.calls) <= MOST_CALLS
    [thread] = pull.threads
    assert (thread.path, thread.start_line <= 5 <= thread.line) == ("prod/main.tf", True)
    assert "`foreshock explain missing-moved`" in thread.body
    assert "- aws_db_instance.main" in pull.summary

    # A push that shifts the lines and adds something harmless, then a rebase.
    pull.push({"prod/main.tf": 'resource "aws_sns_topic" "news" {}\n\n' + database("orders")})
    assert (review(), len(bench.comment_writes), "2 to add" in pull.summary) == (ONE, 1, True)
    repo.commit({"prod/versions.tf": f"# Production\n{VERSIONS}"})
    pull.rebase()
    assert (review(), bench.comment_writes) == (ONE, [])
    assert len(forge.calls) <= MOST_CALLS

    # A reply, and a second rename, which a maintainer waives.
    reply = pull.comment(MAINTAINER, "Please take the suggestion.", thread)
    pull.push({"prod/logs.tf": BUCKET.format("audit")})
    assert review() == TWO
    _, bucket_thread = pull.threads
    accept = re.search(r"`(/foreshock accept \w+) REASON`", bucket_thread.body)[1]
    pull.comment(OUTSIDER, f"{accept} trust me")
    assert review() == TWO
    pull.comment(MAINTAINER, f"{accept} done with state mv")
    assert review() == ("failure", "Destroys a database (1 error, 1 waived)")
    assert "Accepted by `maintainer`: done with state mv" in pull.summary
    assert "Waived" in bucket_thread.body

    # The cure.
    pull.push({"prod/moved.tf": "moved {\n  from = aws_db_instance.main\n  to   = aws_db_instance.orders\n}\n"})
    assert review() == ("success", "Destroys a resource (1 waived)")
    assert "No longer found" in thread.body
    assert thread.resolved == (bench.kind != "github-app")
    assert "moved from aws_db_instance.main" in pull.summary

    # Another target branch, whose policy is broken; and back.
    repo.write("refs/heads/release", repo.tip(), {".foreshock.hcl": "fail_on = \n"})
    pull.retarget("release")
    state, description = review()
    assert (state, ".foreshock.hcl" in description) == (bench.shown_as("error"), True)
    pull.retarget("main")
    assert review() == ("success", "Destroys a resource (1 waived)")

    # Closed, reopened and run again.
    pull.open = False
    assert (bench.review(pull).kind, forge.writes) == ("closed", [])
    pull.open = True
    pull.comment(MAINTAINER, "/foreshock recheck")
    assert (review(), len(bench.comment_writes)) == (("success", "Destroys a resource (1 waived)"), 1)
    assert "Reviewed again" in pull.replies[-1].body

    # The merge queue, or the merge train.
    if bench.kind == "gitlab":
        train = forge.run_pipeline(pull, "train")
        bench.review(pull)
        queued = repo.status_of(train.sha)
    else:
        group = forge.enqueue(pull)
        bench.review(group)
        queued = group.status
    assert (queued.state, queued.description, bench.comment_writes) == (
        "success",
        "Destroys a resource (1 waived)",
        [],
    )
    assert (len(pull.threads), len(pull.summaries), thread.notes[1:]) == (2, 1, [reply])


@pytest.mark.parametrize("bench", ["github", "gitlab"], indirect=True)
def test_the_suggestion_cures_a_rename_from_a_fork(bench):
    pull = bench.forge.add_repo(files=BASE, private=False).open_pull(RENAMED, fork=True, author=OUTSIDER)
    bench.review(pull)
    pull.apply_suggestion(pull.threads[0])
    bench.review(pull)
    assert (pull.status.state, pull.status.description) == ("success", "No findings")


@pytest.mark.parametrize("bench", ["github-app"], indirect=True)
def test_a_merge_group_answers_for_its_own_pull_request_only(bench):
    repo = bench.forge.add_repo(files=BASE)
    first = bench.forge.enqueue(repo.open_pull(RENAMED))
    second = bench.forge.enqueue(repo.open_pull({"prod/topic.tf": 'resource "aws_sns_topic" "a" {}\n'}), behind=first)
    for group in (first, second):
        bench.review(group)
    assert (first.status.state, second.status.state) == ("failure", "success")


@pytest.mark.parametrize("bench", ["github", "gitlab"], indirect=True)
@pytest.mark.parametrize(("author", "state"), [(MAINTAINER, "success"), (OUTSIDER, "failure")])
def test_a_new_ignore_comment_takes_write_access(bench, author, state):
    ignored = {"prod/main.tf": database("orders", above="# foreshock:ignore missing-moved done with state mv\n")}
    pull = bench.forge.add_repo(files=BASE, private=False).open_pull(ignored, author=author, fork=True)
    bench.review(pull)
    assert pull.status.state == state


def test_a_private_module_resolves_only_for_an_author_who_can_read_it(bench):
    forge = bench.forge
    module = forge.add_repo("acme/secret", {"main.tf": database("hidden_name")})
    module.set_ref("refs/tags/v1", module.tip())
    module.set_ref("refs/tags/v2", module.commit({"main.tf": database("other_name")}))

    def calling(tag, url=module.url):
        return {"prod/main.tf": f'module "db" {{\n  source = "git::{url}.git?ref={tag}"\n}}\n'}

    repo = forge.add_repo(files=BASE | calling("v1"))
    repo.members[OUTSIDER] = "write"
    over_ssh = repo.open_pull(calling("v2", "ssh://git@127.0.0.1/acme/secret"))
    bench.review(over_ssh)
    assert (over_ssh.status.state, "hidden_name" in over_ssh.summary) == ("failure", True)

    # The module is in the cache by now.
    pull = repo.open_pull(calling("v2"), author=OUTSIDER)
    bench.review(pull)
    assert "author cannot read it" in pull.summary
    assert "_name" not in "".join(note.body for note in pull.notes) + pull.status.details
