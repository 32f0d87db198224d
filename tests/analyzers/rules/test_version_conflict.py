from tests.oracle import subject
from tests.oracle.casefile import Case
from tests.reviewing import call, placed, requires, review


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
