"""What a CI job can still do when its token may not write, or may not use the API at all."""

from __future__ import annotations

import secrets
from collections.abc import Iterator, Mapping

from bot.findings import Report
from bot.policy import Trust
from bot.review.assessment import fetched
from bot.review.request import Options, Request, run
from bot.review.reviewing import ReviewResult
from bot.review.verdict import status_of
from bot.sources.access import Access, Login

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}


def workflow_annotations(report: Report) -> Iterator[str]:
    """Lines that GitHub Actions shows on the pull request's files."""
    for finding in report.findings:
        place = finding.place
        fields = {"title": f"{finding.rule} ({finding.id})", "file": place.path}
        # The line of a deletion is not in the head, where annotations stand.
        fields |= {"line": str(place.line)} if place.side == "head" else {}
        yield _command(_COMMANDS[finding.severity], fields, finding.message)
    for gap in report.unchecked:
        yield _command("notice", {"title": "Not checked", "file": gap.path}, gap.reason)


def _command(name: str, fields: Mapping[str, str], message: str) -> str:
    values = (f"{key}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}" for key, value in fields.items())
    return f"::{name} {','.join(values)}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def inert_in_workflow(text: str) -> str:
    """The runner obeys commands in whatever a step prints, and a report quotes the pull request."""
    token = secrets.token_hex(16)
    return f"::stop-commands::{token}\n{text.rstrip()}\n::{token}::\n"


def review_with_job_token(environment: Mapping[str, str], options: Options) -> ReviewResult:
    """GitLab's job token opens git but not the discussions, so this posts nothing and knows of no acceptance."""
    project = environment["CI_MERGE_REQUEST_PROJECT_URL"]
    login = Login(environment["CI_SERVER_URL"], "gitlab-ci-token", environment["CI_JOB_TOKEN"])
    target = f"refs/heads/{environment['CI_MERGE_REQUEST_TARGET_BRANCH_NAME']}"
    head = f"refs/merge-requests/{environment['CI_MERGE_REQUEST_IID']}/head"
    # Only those who may push can open a merge request from a branch of the project itself.
    inside = environment.get("CI_MERGE_REQUEST_SOURCE_PROJECT_URL") == project
    # The token has the rights of whoever started the pipeline, and for a fork that may not be the author.
    access = Access(options.allowed_hosts, [login], lambda host, repository: inside, private_registries=inside)
    trust = Trust(environment.get("GITLAB_USER_LOGIN", ""), inside)
    with fetched(options, f"{project}.git", login, [target, head]) as clone:
        commits = clone.commits[target], clone.commits[head]
        request = Request(clone.repository.git_dir, f"{project}.git", *commits, trust, access, options)
        report = run(request)
    return ReviewResult("reviewed", request.head, report, status_of(report, lambda _: ""), request)
