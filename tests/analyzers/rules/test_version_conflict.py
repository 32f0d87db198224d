import pytest

from tests.oracle import subject
from tests.oracle.casefile import Case
from tests.reviewing import BACKEND, call, placed, requires, review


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


def core(constraint):
    return f'terraform {{ required_version = "{constraint}" }}\n' + BACKEND


ROOTS = {"envs/dev/main.tf": core("~> 1.9.0"), "envs/prod/main.tf": core("~> 1.9.0"), "tools/main.tf": core(">= 1.9")}


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        (".terraform-version", "%s\n", 1),
        ("envs/.terraform-version", "\ufeffv%s\r\n", 1),
        (".tool-versions", "nodejs 20.1.0\r\nterraform   %s # pinned\r\n", 2),
        ("mise.toml", '[tools]\nnode = "20"\nterraform = "%s"\n', 3),
        (".mise.toml", '[tools]\nterraform = { version = "%s" }\n', 2),
    ],
)
def test_a_pinned_release_that_the_roots_exclude(name, text, line):
    base = ROOTS | {name: text % "1.9.5"}
    report = review(base, {name: text % "1.10.0"})
    assert placed(report) == [("version-conflict", "warning", f"{name}:{line}")]
    assert report.findings[0].roots == ("envs/dev", "envs/prod")
    assert review(base, {name: text % "1.9.8"}).findings == ()
    raised = review(base, {"tools/main.tf": core(">= 1.10"), "envs/dev/main.tf": core(">= 1.10")})
    assert ("version-conflict", "warning", "envs/dev/main.tf:1") in placed(raised)


@pytest.mark.parametrize(
    ("base", "head"),
    [
        ({".terraform-version": "1.5.7"}, {".terraform-version": "1.6.0"}),
        ({".terraform-version": "1.9.5"}, {".terraform-version": "latest:^1.9"}),
        ({".terraform-version": "1.9.5", "envs/.terraform-version": "1.9.5"}, {".terraform-version": "1.10.0"}),
        ({".opentofu-version": "1.9.5"}, {".opentofu-version": "1.10.0"}),
        ({"mise.toml": '[tools]\nterraform = "1.9.5"'}, {"mise.toml": "[tools"}),
    ],
    ids=["was not in use", "not exact", "a nearer file", "the other tool", "does not parse"],
)
def test_a_pin_that_says_nothing(base, head):
    assert review(ROOTS | base, head).findings == ()


def test_another_tool_in_the_same_file_reaches_no_root():
    text = "nodejs %s\nterraform 1.9.5\n"
    assert review(ROOTS | {".tool-versions": text % "20.1.0"}, {".tool-versions": text % "22.0.0"}).roots == ()
