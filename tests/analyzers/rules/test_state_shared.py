import pytest

from tests.reviewing import placed, resource, review

BACKEND = 'terraform {\n  backend "s3" {\n    bucket = "state"\n    key = "prod"\n  }\n}\n'
BASE = {"prod/backend.tf": BACKEND, "prod/main.tf": resource("aws_db_instance", "main")}
UNIT = 'remote_state {\n  backend = "s3"\n  config = { bucket = "state", key = "prod" }\n}\n'


@pytest.mark.parametrize(
    ("base", "head", "place"),
    [
        ({}, {"copy/backend.tf": BACKEND}, "copy/backend.tf:2"),
        ({"copy/backend.tf": BACKEND.replace("prod", "copy")}, {"copy/backend.tf": BACKEND}, "copy/backend.tf:4"),
        ({}, {"copy/main.tf": "", "copy/terragrunt.hcl": UNIT}, "copy/terragrunt.hcl:1"),
    ],
)
def test_the_newcomer_is_forecast_against_the_state_that_it_takes(base, head, place):
    report = review(BASE | base, head)
    assert placed(report) == [("state-shared", "error", place)]
    assert [(root.path, root.destroyed) for root in report.roots] == [("copy", ("aws_db_instance.main",))]


def test_two_new_roots_are_one_finding():
    assert placed(review({"x.md": ""}, {"a/main.tf": BACKEND, "b/main.tf": BACKEND})) == [
        ("state-shared", "error", "b/main.tf:2")
    ]


@pytest.mark.parametrize(
    ("base", "head"),
    [
        pytest.param({}, {"copy/main.tf": BACKEND + "locals {\n  env = terraform.workspace\n}\n"}, id="workspaces"),
        pytest.param({}, {"examples/copy/main.tf": BACKEND}, id="example"),
        pytest.param({"dev/main.tf": BACKEND}, {"copy/main.tf": BACKEND}, id="already the custom"),
        pytest.param({"dev/main.tf": BACKEND}, {"dev/other.tf": ""}, id="old debt"),
        pytest.param({}, {**dict.fromkeys(BASE), **{f"new/{path}": text for path, text in BASE.items()}}, id="moved"),
    ],
)
def test_what_is_no_new_sharing(base, head):
    assert review(BASE | base, head).findings == ()


@pytest.mark.parametrize(("more", "fails"), [("", False), ('resource "terraform_data" "b" {}\n', True)])
def test_a_backend_that_is_kept_below_the_root_for_copying_is_no_other_root(more, fails):
    backend = 'terraform {\n  backend "s3" {\n    bucket = "states"\n    key = "app"\n  }\n}\n'
    base = {"app/main.tf": 'resource "terraform_data" "a" {}\n', "app/vars/dev/backend.tf": backend + more}
    assert review(base, {"app/backend.tf": backend}).fails is fails
