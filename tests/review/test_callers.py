"""A module's pull request is checked against the callers that its policy names, and tells nothing of private ones."""

from dataclasses import replace

import pytest

from bot.commenter.markers import digest
from tests.review.test_private_modules import written
from tests.reviewing import BACKEND, call, resource
from tests.standins.model import MAINTAINER, OUTSIDER

two_forges = pytest.mark.parametrize("bench", ["github-app", "gitlab"], indirect=True)

SECRET = "initech"
OLD, NEW = (
    'variable "name" {}\noutput "id" {\n  value = "x"\n}\n' + resource("aws_s3_bucket", "b", bucket=name)
    for name in ("var.name", "lower(var.name)")
)


def opened(bench, module="public", caller="private", entry="acme/*", author=MAINTAINER, changes=None, owner="acme"):
    def add(name, files, visibility):
        repo = bench.forge.add_repo(name, files, private=visibility != "public")
        repo.internal = visibility == "internal"
        return repo

    store = add("acme/store", {"main.tf": OLD, ".foreshock.hcl": f'callers = ["{entry}"]\n'}, module)
    root = BACKEND + call(SECRET, f"git::{store.url}.git?ref=main", name=f'"{SECRET.upper()}"')
    other = call("other", f"git::{store.url.replace('store', f'{SECRET}-gone')}.git")
    add(f"{owner}/{SECRET}-live", {f"{SECRET}/main.tf": root, "other/main.tf": BACKEND + other}, caller)
    return store.open_pull(changes or {"main.tf": NEW}, author=author)


@two_forges
@pytest.mark.parametrize(
    ("module", "caller", "is_shown"),
    [
        ("public", "private", False),
        ("public", "internal", False),
        ("private", "private", False),
        ("private", "internal", True),
        ("public", "public", True),
    ],
)
def test_a_caller_is_named_only_where_all_readers_may_read_it(bench, module, caller, is_shown, capfd, caplog):
    pull = opened(bench, module, caller)
    with caplog.at_level("INFO"):
        outcome = bench.review(pull)
    assert (pull.status.state, "Loses data in 1 caller" in pull.summary, "Release: major" in pull.summary) == (
        "failure",
        True,
        True,
    )
    told = "".join([written(bench, pull), repr(outcome.report), *capfd.readouterr(), caplog.text])
    assert (SECRET in told.lower()) == is_shown
    assert digest(f"acme/{SECRET}-gone") not in told


@two_forges
@pytest.mark.parametrize(
    ("entry", "owner", "reason"),
    [
        ("acme/*", "acme", "the pull request's author cannot read 1 repository, where callers were not looked for"),
        ("others/*", "others", "it matches no repository that the bot and the pull request's author can read"),
        (f"acme/{SECRET}-live", "acme", "its callers were not checked: it does not exist, or"),
        ("acme/missing", "acme", "its callers were not checked: it does not exist, or"),
    ],
)
def test_a_caller_that_the_author_cannot_read_is_not_read(bench, entry, owner, reason):
    pull = opened(bench, entry=entry, author=OUTSIDER, owner=owner)
    report = bench.review(pull).report
    (gap,) = report.unchecked
    assert (report.findings, report.release.callers.total, gap.path) == ((), 0, entry)
    assert gap.reason.startswith(reason)
    assert (SECRET in written(bench, pull)) == (SECRET in entry)


@two_forges
def test_the_finding_of_a_private_caller_can_be_accepted(bench):
    pull = opened(bench)
    [finding] = bench.review(pull).report.findings
    pull.comment(MAINTAINER, f"/foreshock accept {finding.id} agreed with them")
    assert bench.review(pull).report.findings == ()
    assert (pull.status.state != "failure", SECRET in written(bench, pull).lower()) == (True, False)


@two_forges
def test_a_pull_request_cannot_name_callers_for_itself(bench):
    pull = opened(bench, entry="acme/store", changes={"main.tf": NEW, ".foreshock.hcl": 'callers = ["acme/*"]\n'})
    assert bench.review(pull).report.release.callers.total == 0


@two_forges
def test_a_job_adds_callers_to_those_of_the_policy(bench):
    bench.options = replace(bench.options, callers=(f"acme/{SECRET}-live", "acme/*"))
    assert bench.review(opened(bench, entry="acme/store")).report.release.callers.affected == 1


@two_forges
def test_a_change_that_reaches_no_module_reads_no_caller(bench):
    report = bench.review(opened(bench, changes={"README.md": "Hello."})).report
    assert (report.release, report.unchecked) == (None, ())
