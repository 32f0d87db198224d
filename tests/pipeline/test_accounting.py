import pytest

from tests.reviewing import BACKEND, review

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
