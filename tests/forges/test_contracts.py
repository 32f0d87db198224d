"""The check of traffic against the forges' contracts notices a breach."""

import os

import pytest
from werkzeug.wrappers import Request

from tests.standins import GitHubStandIn, GitLabStandIn

pytestmark = pytest.mark.skipif(not os.environ.get("FORESHOCK_CONTRACTS"), reason="FORESHOCK_CONTRACTS is not set")

STATUS = "/api/v3/repos/a/b/statuses/abc"


@pytest.mark.parametrize(
    ("forge", "path", "body", "answer", "problem"),
    [
        (GitHubStandIn, STATUS, {"state": "neutral"}, {}, "'neutral' is not one of"),
        (GitHubStandIn, STATUS, {"state": "error", "name": "x"}, {}, "request.name is not described"),
        (GitHubStandIn, f"{STATUS}?force=1", {"state": "error"}, {}, "unknown parameter force"),
        (GitHubStandIn, STATUS, {"state": "error"}, {"id": "1"}, "answer.id is not"),
        (GitHubStandIn, "/api/v3/repos/a/b/status", {}, {}, "is not in the contract"),
        (GitLabStandIn, "/api/v4/projects/1/statuses/abc", {"state": "failure"}, {}, "'failure' is not one of"),
    ],
)
def test_a_call(forge, path, body, answer, problem):
    assert problem in forge.contract.check_call(Request.from_values(path, method="POST", json=body), 201, answer)[0]


def test_a_webhook():
    assert GitLabStandIn.contract.check_example({"project": {"id": "5", "full_name": "a/b"}}, "note") == [
        "note.project.full_name is not in the example",
        "note.project.id is str, not int",
    ]
