import pytest

from tests.reviewing import BACKEND, call, placed, resource, review

ENCRYPTED = b"\0GITCRYPT\0abc"
DATABASE = resource("aws_db_instance", "main", identifier='"orders"')
RENAMED = DATABASE.replace('"main"', '"orders"')
MOVED = "moved {\n  from = aws_db_instance.main\n  to   = aws_db_instance.orders\n}\n"
BASE = {"backend.tf": BACKEND, "main.tf": DATABASE}
RENAME = [("missing-moved", "error", "main.tf:1")]


def lock(registry):
    return {".terraform.lock.hcl": f'provider "registry.{registry}/hashicorp/aws" {{\n  version = "5.0.0"\n}}\n'}


@pytest.mark.parametrize(
    "twin", [{"main.tofu": DATABASE}, {"moved.tofu": MOVED}, {"moved.tofu": MOVED} | lock("opentofu.org")]
)
def test_a_change_cannot_choose_its_reader(twin):
    report = review(BASE, {"main.tf": RENAMED, **twin})
    assert placed(report) == RENAME
    assert "holds if Terraform runs it" in report.findings[0].evidence


@pytest.mark.parametrize(
    ("evidence", "edited", "expected"),
    [
        (lock("terraform.io"), "main.tf", RENAME),
        (lock("terraform.io"), "main.tofu", []),
        (lock("opentofu.org"), "main.tf", []),
        (lock("opentofu.org"), "main.tofu", [("missing-moved", "error", "main.tofu:1")]),
    ],
)
def test_the_lock_file_of_the_base_settles_the_tool(evidence, edited, expected):
    report = review(BASE | evidence | {"main.tofu": DATABASE}, {edited: RENAMED})
    assert placed(report) == expected
    assert not any("holds if" in finding.evidence for finding in report.findings)


def test_what_holds_for_both_tools_is_said_once():
    report = review(BASE | {"x.tf": "", "x.tofu": ""}, {"main.tf": RENAMED})
    assert placed(report) == RENAME
    assert "holds if" not in report.findings[0].evidence
    assert (report.roots[0].destroyed, report.roots[0].deployments) == (("aws_db_instance.main",), ())


@pytest.mark.parametrize("folder", ["", "m/"])
def test_an_unread_file_that_changes_makes_a_warning_of_what_the_others_show(folder):
    base = {"backend.tf": BACKEND + call("m", "./m"), "m/main.tf": DATABASE, f"{folder}secret.tf": ENCRYPTED}
    assert placed(review(base, {"m/main.tf": RENAMED})) == [("missing-moved", "error", "m/main.tf:1")]
    report = review(base, {"m/main.tf": RENAMED, f"{folder}secret.tf": ENCRYPTED + b"d"})
    assert placed(report) == [("missing-moved", "warning", "m/main.tf:1")]
    assert f"rests on `{folder}secret.tf`" in report.findings[0].evidence
    assert report.roots[0].destroyed == ()


def test_an_unchanged_unread_file_does_not_hide_the_outputs_beside_it():
    def output(count):
        return f'output "n" {{\n  value = {count}\n}}\n'

    base = {"main.tf": call("m", "./m") + resource("aws_x", "x", count="module.m.n"), "m/secret.tf": ENCRYPTED}
    assert review(base | {"m/main.tf": output(2)}, {"m/main.tf": output(1)}).roots[0].destroyed == ("aws_x.x[1]",)


UNIT = """
    terraform {
      source = "git::https://modules.invalid/m.git?ref=v1.0.0"
    }
    generate "all" {
      path      = "all.tf"
      if_exists = "overwrite"
      contents  = <<EOF
    terraform {
      backend "s3" { key = "one" }
    }
    provider "aws" { region = "eu-west-1" }
    EOF
    }
    inputs = { size = 1 }
"""


@pytest.mark.parametrize(
    ("unit", "rules"),
    [
        (UNIT.replace('"one"', '"two"'), ["state-abandoned"]),
        (UNIT.replace("eu-west-1", "us-east-1"), ["provider-retargeted"]),
        (UNIT.replace("size = 1", "size = 2"), []),
        (None, ["state-abandoned"]),
    ],
    ids=["backend", "provider", "input", "deleted"],
)
def test_a_unit_whose_module_is_not_fetched_keeps_its_other_checks(unit, rules):
    report = review({"db/terragrunt.hcl": UNIT}, {"db/terragrunt.hcl": unit})
    assert [finding.rule for finding in report.findings] == rules
    assert report.unchecked or unit is None
