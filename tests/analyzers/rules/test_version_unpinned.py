import pytest

from tests.reviewing import git_call, resource, review


@pytest.mark.parametrize(
    ("before", "after", "rules"),
    [
        ("v1.9.0", "main", ["version-unpinned"]),
        ("v1.9.0", "", ["version-unpinned"]),
        ("v1.9.0", "0123abc" * 5 + "01234", []),
        ("main", "develop", []),
    ],
)
def test_git_refs(before, after, rules):
    assert [finding.rule for finding in review(git_call(before), git_call(after)).findings] == rules


def test_a_deleted_lock_file_is_one_finding():
    lock = "".join(
        f'provider "registry.terraform.io/hashicorp/{name}" {{\n  version = "3.0.0"\n}}\n' for name in ("aws", "tls")
    )
    base = {"main.tf": resource("aws_x", "a") + resource("tls_x", "a"), ".terraform.lock.hcl": lock}
    (finding,) = review(base, {".terraform.lock.hcl": None}).findings
    assert "`hashicorp/aws` and `hashicorp/tls`" in finding.consequence
