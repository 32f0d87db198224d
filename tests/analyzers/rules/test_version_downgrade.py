import pytest

from tests.reviewing import git_call, review


@pytest.mark.parametrize(
    ("before", "after", "rules"),
    [
        ("v1.10.0", "v1.9.0", ["version-downgrade"]),
        ("tags/1.10.0", "1.9.0", ["version-downgrade"]),
        ("v1.9.0", "v1.10.0", []),
        ("vpc/v3.0.0", "network/v1.0.0", []),
    ],
)
def test_git_refs(before, after, rules):
    assert [finding.rule for finding in review(git_call(before), git_call(after)).findings] == rules
