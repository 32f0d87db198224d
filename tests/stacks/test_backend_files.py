"""Backend files give each deployment its state."""

import pytest

from tests.reviewing import placed, resource, review

ROOT = 'terraform {\n  backend "s3" {}\n}\nvariable "size" {}\noutput "id" {\n  value = 1\n}\n' + resource("aws_x", "x")
READER = """data "terraform_remote_state" "net" {
  backend = "s3"
  config  = { bucket = "states", key = "net/prod" }
}
resource "aws_x" "x" {
  id = data.terraform_remote_state.net.outputs.id
}
"""
VALUES = {f"net/env/{name}/terraform.tfvars": "size = 1\n" for name in ("dev", "prod")}
PLACES = [
    "net/{}.s3.tfbackend",
    "net/backend/{}.hcl",
    "net/backend-config/{}.conf",
    "net/env/{}/backend.tfvars",
    "states/{}/net.hcl",
]


def settings(key):
    return f'bucket = "states"\nkey    = "{key}"\n'


def estate(place):
    return {"net/main.tf": ROOT} | {place.format(name): settings(f"net/{name}") for name in ("dev", "prod")}


@pytest.mark.parametrize("values", [{}, VALUES], ids=["alone", "with variable files"])
@pytest.mark.parametrize("place", PLACES)
class TestEachLayout:
    def test_another_key_leaves_the_state_of_that_deployment(self, place, values):
        path = place.format("prod")
        report = review(estate(place) | values, {path: settings("net/live")})
        assert (placed(report), report.unchecked) == ([("state-abandoned", "warning", f"{path}:2")], ())
        assert report.findings[0].deployments == ("net (prod)",)

    def test_the_readers_of_an_output_are_found(self, place, values):
        base = estate(place) | values | {"app/main.tf": READER}
        report = review(base, {"net/main.tf": ROOT.replace('"id"', '"name"')})
        assert [(each.rule, each.roots) for each in report.findings] == [("broken-reference", ("app",))]


def test_a_name_may_be_spelled_with_a_dash_or_without():
    path = "net/backend-pre-prod.conf"
    base = {"net/main.tf": ROOT, "net/preprod.tfvars": "size = 1\n", path: settings("a")}
    assert placed(review(base, {path: settings("b")})) == [("state-abandoned", "warning", f"{path}:2")]


def test_a_copied_root_keeps_the_key():
    report = review(estate(PLACES[0]), {"copy/main.tf": ROOT, "copy/prod.s3.tfbackend": settings("net/prod")})
    assert placed(report) == [("state-shared", "error", "copy/main.tf:2")]


def test_one_file_for_all_deployments_leaves_them_to_their_workspaces():
    base = {"net/main.tf": ROOT, "net/backend.hcl": settings("net")} | VALUES
    report = review(base, {"net/env/qa/terraform.tfvars": "size = 1\n"})
    assert (report.findings, report.unchecked) == ((), ())


def test_a_command_says_whose_a_file_is():
    script = (
        "cd net\nterraform init -backend-config=../where/$1.txt\nterraform apply -var-file=env/$1/terraform.tfvars\n"
    )
    base = estate("where/{}.txt") | VALUES | {"apply.sh": script}
    assert placed(review(base, {"where/prod.txt": settings("x")})) == [
        ("state-abandoned", "warning", "where/prod.txt:2")
    ]


@pytest.mark.parametrize(
    ("path", "text", "is_listed"),
    [
        ("elsewhere/state.conf", settings("a"), True),
        ("shop-backend/.terraform.lock.hcl", 'provider "a/b/c" {\n}\n', False),
        ("backend/nginx.conf", "server {\n}\n", False),
    ],
)
def test_a_file_is_told_by_what_it_sets(path, text, is_listed):
    report = review({"a/main.tf": "", "b/main.tf": "", path: text}, {path: f"{text}# More.\n"})
    assert [gap.path for gap in report.unchecked] == [path] * is_listed
