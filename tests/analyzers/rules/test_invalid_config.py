import json

import pytest

from tests.reviewing import BACKEND, call, placed, resource, review
from tests.trials.validator import lock_of

ROOT = 'variable "stage" { default = "live" }\n' + resource("null_resource", "a")
QUOTED_TYPE = 'variable "{}" {{\n  type    = "string"\n  default = ""\n}}\n'
COMPUTED_BACKEND = 'terraform {\n  backend "local" {\n    path = var.stage\n  }\n}\n'
COMPUTED_PROTECTION = 'resource "null_resource" "{}" {{\n  lifecycle {{ prevent_destroy = var.stage == "live" }}\n}}\n'


def needs(constraint):
    return f'terraform {{\n  required_version = "{constraint}"\n}}\n'


def outcome(base, new):
    report = review(base, {"new.tf": new})
    return "fails" if report.fails else "unchecked" if report.unchecked else "passes"


@pytest.mark.parametrize(
    ("constraint", "new", "expected"),
    [
        (">= 1.5", 'policy "a" {}\n', "unchecked"),
        ("~> 1.5.0", 'policy "a" {}\n', "fails"),
        (">= 1.5", 'variable "a" {\n  default = 1\n  unit = "GB"\n}\n', "fails"),
        (">= 1.30", 'variable "a" {\n  default = 1\n  unit = "GB"\n}\n', "unchecked"),
        (">= 1.5", 'terraform {\n  backend "tape" {}\n}\n', "unchecked"),
        (">= 1.5", 'terraform {\n  backend "S3" {}\n}\n', "fails"),
        (">= 1.5", QUOTED_TYPE.format("a"), "fails"),
        (">= 0.12", QUOTED_TYPE.format("a"), "passes"),
    ],
)
def test_the_releases_that_a_root_allows_decide_what_is_sure(constraint, new, expected):
    assert outcome(needs(constraint) + ROOT, new) == expected


@pytest.mark.parametrize("form", [QUOTED_TYPE, COMPUTED_PROTECTION])
def test_a_form_that_the_root_already_has_shows_that_its_tool_takes_it(form):
    assert outcome(ROOT, form.format("b")) == "fails"
    assert outcome(ROOT + form.format("c"), form.format("b")) == "passes"


@pytest.mark.parametrize(
    ("lock", "expected"), [(lock_of("terraform"), "fails"), (lock_of("tofu"), "passes"), ({}, "unchecked")]
)
def test_a_variable_in_the_backend_hangs_on_the_tool(lock, expected):
    assert outcome({"main.tf": ROOT} | lock, COMPUTED_BACKEND) == expected


def test_the_backend_of_a_called_module_is_not_read():
    base = {"main.tf": call("child", "./child"), "child/main.tf": ROOT} | lock_of("terraform")
    report = review(base, {"child/backend.tf": COMPUTED_BACKEND})
    assert not [finding for finding in report.findings if "." in finding.roots]


def test_an_old_fault_stays_quiet_when_its_block_is_edited():
    old = 'variable "a" {\n  default  = 1\n  required = true\n}\n'
    assert not review(old, old.replace("= 1", "= 2")).findings


def test_a_misspelt_block_type_deletes_nothing():
    bucket = resource("aws_s3_bucket", "logs")
    report = review(bucket, bucket.replace("resource", "resouce"))
    assert placed(report) == [("invalid-config", "error", "main.tf:1")]
    assert not report.roots[0].destroyed


def test_a_fault_in_a_module_that_is_newly_called_stands_on_the_call():
    base = {"main.tf": ROOT, "child/main.tf": 'variable "version" { default = 1 }\n'}
    assert placed(review(base, {"new.tf": call("child", "./child")})) == [("invalid-config", "error", "new.tf:2")]


def test_json_syntax_has_the_same_blocks():
    check = {"condition": "${var.a > 0}", "error_message": "No."}
    lifecycle = {"ignore_changes": ["triggers"], "create_before_destroy": True, "precondition": [check]}
    valid = {
        "//": "A comment.",
        "variable": {"a": {"type": "number", "default": 1, "description": "${text}", "validation": [check]}},
        "resource": {"null_resource": {"b": {"depends_on": ["null_resource.a"], "lifecycle": lifecycle}}},
        "output": {"a": {"value": 1, "precondition": check}},
    }
    assert not review(ROOT, {"new.tf.json": json.dumps(valid)}).findings
    misspelt = json.dumps(valid).replace("ignore_changes", "ignore_change")
    assert placed(review(ROOT, {"new.tf.json": misspelt})) == [("invalid-config", "error", "new.tf.json:1")]


@pytest.mark.parametrize("saved", [lambda text: text.replace("\n", "\r\n"), lambda text: f"\ufeff{text}"])
def test_how_a_file_is_saved_plays_no_part(saved):
    text = 'variable "a" {\n  defualt = 1\n}\n'
    assert ("invalid-config", "error", "new.tf:2") in placed(review(ROOT, {"new.tf": saved(text).encode()}))


@pytest.mark.parametrize("value", ["hunter2", "var.other", 'upper("hunter2")'])
def test_a_variable_file_takes_only_constants(value):
    report = review(ROOT, {"terraform.tfvars": f"undeclared = {value}\nstage = {value}\n"})
    assert placed(report) == [("invalid-config", "error", "terraform.tfvars:2")]
    assert "hunter2" not in report.findings[0].message


PROVIDER = 'provider "aws" {\n  region = "eu-west-1"\n}\n'


@pytest.mark.parametrize(
    ("folder", "beside", "text", "severity"),
    [
        ("mixins", "", PROVIDER, "warning"),
        ("Mixins/aws", "", call("roles", "../roles"), "warning"),
        ("mixins", "", 'variable "a" {}\nvariable "a" {}\n', "error"),
        ("mixins", "", "locals {", "error"),
        ("live/snippets", BACKEND, PROVIDER, "error"),
        ("live/app", "", PROVIDER, "error"),
    ],
)
def test_the_files_in_a_folder_of_mixins_need_not_fit_together(folder, beside, text, severity):
    report = review({f"{folder}/first.tf": PROVIDER + beside}, {f"{folder}/second.tf": text})
    assert {str(finding.severity) for finding in report.findings if finding.rule == "invalid-config"} == {severity}
    assert report.fails == (severity == "error")


@pytest.mark.parametrize(
    ("ignored", "severities"),
    [
        ("*_override.tf\n.terraform/\n*\n", ["error", "error"]),
        ("\ufeffvendor/\r\napp/generated.tf\r\n", ["warning", "warning"]),
        ("vendor/m\n", ["error", "warning"]),
        ("**/vendor\nother/generated.tf\n", ["error", "warning"]),
    ],
)
def test_what_git_ignores_may_come_from_the_pipeline(ignored, severities):
    root = BACKEND + call("m", "../vendor/m") + resource("terraform_data", "a", input="local.account")
    found = sorted(placed(review({".gitignore": ignored}, {"app/main.tf": root})))
    assert [each[:2] for each in found] == [*zip(("broken-reference", "invalid-config"), severities, strict=True)]


@pytest.mark.parametrize(
    ("line", "severity"),
    [
        ("mv root.aws.hcl root.hcl", "warning"),
        ('cp "root.$CLOUD.hcl" "${TOP}/root.hcl"\r', "warning"),
        ("envsubst < root.tpl > ./root.hcl", "warning"),
        ("# mv root.aws.hcl root.hcl", "error"),
        ("cp root.hcl backup/", "error"),
        ("cp a.hcl other-root.hcl", "error"),
    ],
)
def test_a_script_may_put_a_deleted_file_back(line, severity):
    unit = 'include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\n'
    base = {"root.hcl": "inputs = {}\n", "app/terragrunt.hcl": unit, "app/main.tf": ROOT, "ci/run.sh": f"{line}\n"}
    assert [each[:2] for each in placed(review(base, {"root.hcl": None}))] == [("invalid-config", severity)]


@pytest.mark.parametrize(("target", "severity"), [("app/vendor", "warning"), ("app", "error"), ("vendors", "error")])
def test_a_script_may_clone_a_module(target, severity):
    base = {"app/main.tf": BACKEND, "Makefile": f"fetch:\n\tgit clone --depth=1 $(URL) {target}\n"}
    report = review(base, {"app/call.tf": call("m", "./vendor/modules/m")})
    assert [each[:2] for each in placed(report)] == [("invalid-config", severity)]
