import pytest

from tests.reviewing import BACKEND, placed, review

ROOT = {"app/main.tf": BACKEND + 'variable "size" {}\n'}
DECLARED = 'deployment "prod" {\n  root = "app"\n  var_files = ["../values/live.tfvars"]\n}\n'


@pytest.mark.parametrize(
    ("path", "others", "is_listed"),
    [
        ("values/live.tfvars", {}, True),
        ("app/other.tfvars", {}, True),
        ("app/prod.s3.tfbackend", {}, True),
        ("app/backend/prod.hcl", {}, True),
        ("app/stack.tm.hcl", {}, True),
        ("deployments.tfdeploy.hcl", {}, True),
        ("stacks/catalog/db.yaml", {"atmos.yaml": ""}, True),
        ("stacks/catalog/db.yaml", {}, False),
        ("values/live.tfvars", {".foreshock.hcl": DECLARED}, False),
        ("values/live.tfvars", {".foreshock.hcl": DECLARED + 'ignore = ["app"]\n'}, False),
        ("values/live.tfvars", {".foreshock.hcl": 'ignore = ["values"]\n'}, False),
        ("app/terraform.tfvars", {}, False),
        ("app/example.tfvars", {}, False),
        ("README.md", {}, False),
    ],
)
def test_a_changed_file_is_read_or_listed(path, others, is_listed):
    report = review(ROOT | others | {path: "x = 1\n"}, {path: "x = 2\n"})
    assert [gap.path for gap in report.unchecked] == [path] * is_listed


def test_a_declared_variable_file_that_does_not_exist():
    report = review(ROOT | {".foreshock.hcl": DECLARED}, {"app/more.tf": ""})
    assert [gap.path for gap in report.unchecked] == ["values/live.tfvars"]


def test_a_policy_that_only_the_head_has():
    assert "not yet in force" in review(ROOT, {".foreshock.hcl": DECLARED}).notes[0]


@pytest.mark.parametrize(("path", "is_listed"), [("app/env/prod.yaml", True), ("app/other/prod.yaml", False)])
def test_a_data_file_whose_name_is_not_known(path, is_listed):
    reader = 'resource "aws_x" "x" {\n  for_each = yamldecode(file("env/${var.size}.yaml"))\n}\n'
    report = review(ROOT | {"app/x.tf": reader, path: "a: 1\n"}, {path: "b: 1\n"})
    assert [gap.path for gap in report.unchecked] == [path] * is_listed


@pytest.mark.parametrize(("name", "is_listed"), [('${get_env("STAGE")}', True), ("prod", False)])
def test_terragrunt_settings_whose_name_is_not_known(name, is_listed):
    unit = f'inputs = read_terragrunt_config("../{name}.hcl").inputs\n'
    report = review(
        ROOT | {"app/terragrunt.hcl": unit, "prod.hcl": "inputs = {}\n"}, {"prod.hcl": "inputs = { a = 1 }\n"}
    )
    assert [gap.path for gap in report.unchecked] == ["prod.hcl"] * is_listed


def test_a_terragrunt_value_that_comes_to_fail():
    report = review(
        ROOT | {"app/terragrunt.hcl": "inputs = {}\n"}, {"app/terragrunt.hcl": 'inputs = { size = tonumber("a") }\n'}
    )
    assert [gap.path for gap in report.unchecked] == ["app/terragrunt.hcl"]


@pytest.mark.parametrize(("path", "is_listed"), [("app/env/prod.yaml", True), ("app/other/prod.yaml", False)])
def test_a_terragrunt_data_file_whose_name_is_not_known(path, is_listed):
    unit = 'inputs = yamldecode(file("env/${get_env("STAGE")}.yaml"))\n'
    report = review(ROOT | {"app/terragrunt.hcl": unit, path: "size: 1\n"}, {path: "size: 2\n"})
    assert ([gap.path for gap in report.unchecked], report.findings) == ([path] * is_listed, ())


STACK = ROOT | {
    "live/env.hcl": "locals {\n  size = 1\n}\n",
    "live/prod/terragrunt.stack.hcl": """
        unit "app" {
          source = "../../unit"
          path   = "app"
          values = { size = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals.size }
        }
    """,
    "unit/terragrunt.hcl": 'terraform {\n  source = "${get_repo_root()}/app"\n}\ninputs = { size = values.size }\n',
}


def test_a_value_of_a_stack_that_comes_to_fail():
    report = review(STACK, {"live/env.hcl": "locals {\n  scale = 1\n}\n"})
    assert [gap.path for gap in report.unchecked] == ["live/prod/terragrunt.stack.hcl"]


def test_a_file_that_a_stack_needs_is_deleted():
    assert placed(review(STACK, {"live/env.hcl": None})) == [("invalid-config", "error", "live/env.hcl:1")]
