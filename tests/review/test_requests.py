"""What the analysis, which reads a stranger's text, is given."""

import pickle

import pytest

from tests.bench import TWENTY_LINES, report
from tests.standins.model import AUTHOR, OUTSIDER


@pytest.mark.parametrize(
    ("private", "author", "allowed"), [(False, OUTSIDER, False), (False, AUTHOR, True), (True, OUTSIDER, True)]
)
def test_registry_tokens_are_not_used_for_a_stranger(bench, private, author, allowed):
    bench.forge.add_repo(files={"main.tf": TWENTY_LINES}, private=private)
    request = bench.review(bench.small_pull(author=author), report(), post=False).request
    assert request.access.private_registries == allowed


@pytest.mark.parametrize("bench", ["github-app"], indirect=True)
def test_a_request_can_be_sent_to_another_process_and_holds_no_app_key(bench):
    sent = pickle.dumps(bench.review(bench.small_pull(), report(), post=False).request)
    assert b"PRIVATE KEY" not in sent
    request = pickle.loads(sent)
    assert request.access.may_read("host", "acme/infra")
    assert "ghs_" not in repr(request)
