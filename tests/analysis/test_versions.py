import pytest

from bot.diff.releases import version_in
from tests.analysis.reviewing import call, placed, requires, resource, review
from tests.oracle import subject
from tests.oracle.casefile import Case


def git(ref):
    return call("m", f"git::https://example.com/m.git{f'?ref={ref}' if ref else ''}")


@pytest.mark.parametrize(
    ("before", "after", "rules"),
    [
        ("v1.10.0", "v1.9.0", ["version-downgrade"]),
        ("tags/1.10.0", "1.9.0", ["version-downgrade"]),
        ("v1.9.0", "v1.10.0", []),
        ("vpc/v3.0.0", "network/v1.0.0", []),
        ("v1.9.0", "main", ["version-unpinned"]),
        ("v1.9.0", "", ["version-unpinned"]),
        ("v1.9.0", "0123abc" * 5 + "01234", []),
        ("main", "develop", []),
    ],
)
def test_git_refs(before, after, rules):
    assert [finding.rule for finding in review(git(before), git(after)).findings] == rules


@pytest.mark.parametrize(
    ("ref", "version"), [("v2", "2"), ("vpc-v1.2.3", "1.2.3"), ("fix-123", "None"), ("1234567", "None")]
)
def test_the_version_in_a_ref(ref, version):
    assert str(version_in(ref)) == version


def test_a_clash_names_the_oldest_release_that_would_fit(tmp_path):
    allows = {"1.0.0": "~> 2.0", "1.1.0": "~> 2.1", "1.2.0": ">= 2.0, < 4.0", "1.3.0": ">= 3.0", "2.0.0": ">= 4.0"}
    registry = {f"acme/m/null@{release}": {"main.tf": requires(text, "null")} for release, text in allows.items()}
    base = {"main.tf": call("m", "acme/m/null", version='"1.0.0"')}
    case = Case("", "", base, {"versions.tf": requires("~> 3.1", "null")}, [], registry=registry)
    (finding,) = subject.report(case, case.head_tree, tmp_path).findings
    assert "The oldest release of `module.m` that would fit is `1.2.0`" in finding.evidence


def test_a_clash_of_three_is_found():
    base = {"main.tf": requires(">= 3.1.0, <= 3.1.1") + call("a", "./a") + call("b", "./b")}
    base |= {"a/main.tf": requires("!= 3.1.0"), "b/main.tf": requires(">= 1.0")}
    report = review(base, {"b/main.tf": requires("!= 3.1.1")})
    assert placed(report) == [("version-conflict", "error", "b/main.tf:3")]
    assert report.findings[0].addresses == ("module.b", "module.a")


def test_an_old_clash_stays_quiet():
    base = {"main.tf": requires("~> 5.0") + call("a", "./a"), "a/main.tf": requires("~> 4.0")}
    assert review(base, requires("~> 5.1") + call("a", "./a")).findings == ()


def test_a_deleted_lock_file_is_one_finding():
    lock = "".join(
        f'provider "registry.terraform.io/hashicorp/{name}" {{\n  version = "3.0.0"\n}}\n' for name in ("aws", "tls")
    )
    base = {"main.tf": resource("aws_x", "a") + resource("tls_x", "a"), ".terraform.lock.hcl": lock}
    (finding,) = review(base, {".terraform.lock.hcl": None}).findings
    assert "`hashicorp/aws` and `hashicorp/tls`" in finding.consequence
