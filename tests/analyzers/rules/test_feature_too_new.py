import pytest

from tests.reviewing import BACKEND, call, placed, review
from tests.trials.validator import lock_of

OPTIONAL = 'variable "a" {\n  default = {}\n  type    = object({ port = optional(number) })\n}\n'
NULLABLE = 'variable "b" {\n  default  = 1\n  nullable = false\n}\n'


def needs(constraint):
    return f'terraform {{\n  required_version = "{constraint}"\n}}\n'


def test_it_stands_on_the_newest_part_and_lists_all():
    report = review(needs(">= 1.0"), {"new.tf": NULLABLE + OPTIONAL})
    assert placed(report) == [("feature-too-new", "warning", "new.tf:7")]
    assert (
        "- an `optional` attribute, from 1.3\n- `nullable` in `variable` blocks, from 1.1"
        in report.findings[0].evidence
    )
    assert "`>= 1.3`" in report.findings[0].cure


@pytest.mark.parametrize(
    ("text", "tool", "release"),
    [
        ('locals { a = templatestring(local.b, {}) }\nlocals { b = "" }', "terraform", "1.9"),
        ('locals { a = templatestring(local.b, {}) }\nlocals { b = "" }', "tofu", "1.7"),
        ('resource "terraform_data" "a" {}', "terraform", "1.4"),
        ("removed {\n  from = null_resource.gone\n}", "terraform", "1.7"),
        ('resource "null_resource" "a" {\n  lifecycle { enabled = true }\n}', "tofu", "1.11"),
    ],
)
def test_each_tool_has_its_own_releases(text, tool, release):
    report = review({"main.tf": needs(">= 1.0")} | lock_of(tool), {"new.tf": text})
    assert [finding.cure.split("`")[3] for finding in report.findings] == [f">= {release}"]


@pytest.mark.parametrize(
    "base",
    [
        {"main.tf": needs(">= 1.3")},
        {"main.tf": needs("< 2.0")},
        {"main.tf": "locals {}\n"},
        {"main.tf": needs(">= 1.0") + 'locals { a = startswith("a", "b") }\n'},
        {"main.tf": needs(">= 1.0")} | lock_of("tofu"),
        {"main.tf": needs(">= 1.0") + call("child", "./child"), "child/main.tf": needs(">= 1.5")},
    ],
    ids=["new enough", "no floor", "no constraint", "old debt", "OpenTofu always had it", "a module asks for more"],
)
def test_quiet(base):
    assert not review(base, {"new.tf": OPTIONAL}).findings


def test_lowering_the_floor_is_the_cause():
    report = review({"main.tf": OPTIONAL, "versions.tf": needs(">= 1.3")}, {"versions.tf": needs(">= 1.1")})
    assert ("feature-too-new", "warning", "versions.tf:2") in placed(report)


def test_it_says_when_no_allowed_release_will_do():
    (finding,) = review(needs("~> 1.2.0"), {"new.tf": OPTIONAL}).findings
    assert finding.consequence.startswith("No release of Terraform")


@pytest.mark.parametrize(
    ("root", "is_told"),
    [(needs(">= 1.0"), True), (needs(">= 1.5"), False), (needs(">= 1.0") + OPTIONAL, False)],
    ids=["an old release may run it", "the root asks for more", "the root uses as much"],
)
def test_a_module_is_judged_by_who_runs_it(root, is_told):
    base = {"main.tf": BACKEND + root + call("child", "./child"), "child/main.tf": needs(">= 1.0")}
    assert bool(review(base, {"child/new.tf": OPTIONAL}).findings) is is_told


def test_a_first_call_brings_no_old_debt():
    base = {"main.tf": BACKEND, "child/main.tf": needs(">= 1.0") + OPTIONAL}
    assert not review(base, {"new.tf": call("child", "./child")}).findings
