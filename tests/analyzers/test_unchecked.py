from pathlib import Path

import pytest

from tests.reviewing import BACKEND, call, placed, requires, resource, review

SAMPLES = Path(__file__).parents[1] / "hcl" / "samples"
VARIABLES = 'variable "a" {}\nvariable "b" {}\n'
REMOTE = call("vpc", "acme/vpc/aws", version='"1.0.0"', cidr="local.cidr")
LOCALS = 'locals {\n  cidr = "10.0.0.0/16"\n}\n'


@pytest.mark.parametrize(
    ("before", "after", "undecided"),
    [
        ({"count": "var.a"}, {"count": "local.a"}, ()),
        ({"count": "var.a"}, {"count": "var.b"}, ("aws_x.x[*]",)),
        ({"count": "var.a && var.b ? 1 : 0"}, {"count": "var.b ? 1 : 0"}, ()),
        ({"count": "var.b ? 1 : 0"}, {"count": "var.a && var.b ? 1 : 0"}, ("aws_x.x[0]",)),
        ({"for_each": "{ k = var.a }"}, {"for_each": "{ k = var.b }"}, ()),
        ({"for_each": "{ for k, v in var.a : k => 1 }"}, {"for_each": "{ for n, m in var.a : n => m }"}, ()),
        ({}, {"count": 'terraform.workspace == "prod" ? 1 : 0'}, ("aws_x.x[0]",)),
    ],
)
def test_what_cannot_be_computed_is_compared_symbolically(before, after, undecided):
    shared = VARIABLES + "locals {\n  a = var.a\n}\n"
    report = review({"main.tf": resource("aws_x", "x", **before), "vars.tf": shared}, resource("aws_x", "x", **after))
    assert (report.findings, report.roots[0].destroyed, report.roots[0].undecided) == ((), (), undecided)


@pytest.mark.parametrize(
    ("changes", "is_listed"),
    [
        ({"other.tf": resource("aws_x", "x")}, False),
        ({"locals.tf": LOCALS + "locals {\n  unused = 1\n}\n"}, False),
        ({"locals.tf": LOCALS.replace("16", "8")}, True),
        ({"main.tf": REMOTE.replace("1.0.0", "1.1.0")}, True),
        ({"main.tf": ""}, True),
        ({"versions.tf": requires(">= 6.0")}, True),
        ({"other.tf": "moved {\n  from = module.vpc.aws_x.a\n  to = module.vpc.aws_x.b\n}\n"}, True),
    ],
)
def test_an_unloaded_module_is_listed_if_the_change_could_affect_it(changes, is_listed):
    report = review({"main.tf": REMOTE, "locals.tf": LOCALS}, changes)
    assert any(gap.reason.startswith("module.vpc") for gap in report.unchecked) == is_listed


def test_an_alias_that_goes_with_an_unloaded_module_is_a_guess():
    before = 'provider "aws" {\n  alias = "us"\n}\n' + call("m", "acme/m/aws", providers="{ aws = aws.us }")
    assert placed(review(before, "")) == [("provider-orphaned", "warning", "main.tf:2")]


def test_repairing_a_file_does_not_make_its_contents_new():
    module = 'provider "aws" {\n  region = "eu-west-1"\n}\n' + resource("aws_x", "x")
    report = review({"main.tf": call("m", "./m"), "m/main.tf": module + "}"}, {"m/main.tf": module})
    assert (report.findings, report.roots[0].created) == ((), ())
    assert [gap.path for gap in report.unchecked] == ["m/main.tf"]


def test_a_target_that_changes_between_unknowns_is_unchecked():
    def main(name):
        return VARIABLES + f'provider "aws" {{\n  region = var.{name}\n}}\n' + resource("aws_x", "x")

    report = review(main("a"), main("b"))
    assert report.findings == ()
    assert "whether aws keeps its region" in report.unchecked[0].reason


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(resource("aws_x", "x", count=10**9), id="count"),
        pytest.param(call("m", "./m", count=1000), id="instances"),
    ],
)
def test_a_root_past_a_limit_is_unchecked_and_the_limit_named(text):
    report = review({"main.tf": "", "m/main.tf": resource("aws_x", "x", count=1000)}, text)
    assert report.roots == ()
    assert "200,000" in report.unchecked[0].reason


def test_modules_nested_past_the_limit_are_unchecked():
    chain = {f"m{n}/main.tf": call("m", f"../m{n + 1}") for n in range(40)} | {"m40/main.tf": ""}
    report = review({"main.tf": "", **chain}, call("m", "./m0"))
    assert "nested more than 32 deep" in report.unchecked[0].reason


def test_calls_that_multiply_past_the_limit_are_unchecked():
    fan = {f"m{n}/main.tf": "".join(call(f"c{k}", f"../m{n + 1}") for k in range(30)) for n in range(6)}
    report = review({"main.tf": "", "m6/main.tf": "", **fan}, call("m", "./m0"))
    assert "20,000 module calls" in report.unchecked[0].reason


def test_a_root_past_a_limit_does_not_stop_the_search_for_moved_roots():
    fan = {f"m{n}/main.tf": "".join(call(f"c{k}", f"../m{n + 1}") for k in range(30)) for n in range(6)}
    head = {"main.tf": BACKEND + call("m", "./m0"), "new/main.tf": BACKEND}
    report = review({"main.tf": BACKEND, "m6/main.tf": "", **fan}, head)
    assert [(gap.path, "20,000 module calls" in gap.reason) for gap in report.unchecked] == [(".", True)]


def test_a_module_that_calls_itself_is_invalid():
    report = review({"main.tf": call("m", "./m"), "m/main.tf": ""}, {"m/main.tf": call("again", "../m")})
    assert placed(report) == [("invalid-config", "error", "m/main.tf:2")]


def test_a_file_outside_the_repository_is_never_read():
    before = resource("aws_x", "x", for_each='toset(["a"])')
    report = review(before, resource("aws_x", "x", for_each='toset([file("../../../../etc/hostname")])'))
    assert (report.roots[0].created, report.roots[0].undecided) == ((), ('aws_x.x["a"]',))


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("invalid/*.tf")), ids=lambda path: path.stem)
def test_a_file_that_is_not_valid_never_forecasts_a_deletion(sample):
    report = review(resource("aws_s3_bucket", "kept", bucket='"logs"'), {"main.tf": sample.read_bytes()})
    assert [root.destroyed for root in report.roots] == [()]
    assert [finding.rule for finding in report.findings] == ["invalid-config"]


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("valid/*.tf")), ids=lambda path: path.stem)
def test_a_valid_file_is_never_refused(sample):
    """The samples show syntax, and refer to names that they do not declare."""
    report = review({"m/main.tf": ""}, {"sample.tf": sample.read_bytes()})
    assert {finding.rule for finding in report.findings if finding.breaks_plan} <= {"broken-reference"}


@pytest.mark.parametrize(
    ("unread", "links", "rules"),
    [
        pytest.param({}, {"main.tf": "../outside/main.tf"}, [], id="a link that leaves the repository"),
        pytest.param({"main.tf": b"\0GITCRYPT\0"}, None, [], id="encrypted"),
        pytest.param({"main.tf": ""}, None, ["invalid-config"], id="read"),
    ],
)
def test_an_override_may_have_its_target_in_a_file_that_could_not_be_read(unread, links, rules):
    report = review({"backend.tf": BACKEND, **unread}, {"override.tf": resource("aws_x", "a", size=2)}, links)
    assert [finding.rule for finding in report.findings] == rules
    assert bool(report.unchecked) != bool(rules)


def by_workspace(prod='["logs", "assets"]', dev='["logs"]', size=1):
    table = f"{{ prod = {{ buckets = {prod}, size = {size}, id = 1 }}, dev = {{ buckets = {dev}, id = 2 }} }}"
    provider = 'provider "aws" {\n  assume_role {\n    role_arn = "arn:${local.env.id}"\n  }\n}\n'
    buckets = resource("aws_s3_bucket", "b", for_each="toset(local.env.buckets)", bucket="each.value")
    return f"locals {{\n  env = {table}[terraform.workspace]\n}}\n" + provider + buckets


def test_an_edit_to_a_table_of_workspaces_leaves_alone_what_does_not_read_it():
    report = review(by_workspace(), by_workspace(size=2, dev='["logs", "assets"]'))
    assert (report.findings, report.unchecked, report.roots[0].undecided) == ((), (), ())


@pytest.mark.parametrize(
    ("changes", "destroyed", "hit"),
    [
        pytest.param({"prod": '["logs"]'}, "assets", ["prod"], id="from its only workspace"),
        pytest.param({"prod": '["assets"]', "dev": "[]"}, "logs", ["dev", "prod"], id="from all"),
        pytest.param({"dev": "[]"}, "logs", ["dev"], id="from one of two"),
    ],
)
def test_a_key_that_leaves_a_table_of_workspaces(changes, destroyed, hit):
    report = review(by_workspace(), by_workspace(**changes))
    assert [(one.rule, one.deployments) for one in report.findings] == [
        ("data-destroyed", tuple(f". ({name})" for name in hit))
    ]
    assert (report.roots[0].destroyed, report.roots[0].undecided) == ((f'aws_s3_bucket.b["{destroyed}"]',), ())


@pytest.mark.parametrize(
    ("path", "file", "is_listed"),
    [("var.path", "a.json", True), ("var.path", "README.md", False), ('"${var.path}/README.md"', "README.md", True)],
)
def test_a_readme_is_data_only_if_the_path_ends_like_it(path, file, is_listed):
    root = f'variable "path" {{}}\nresource "terraform_data" "a" {{\n  input = file({path})\n}}\n'
    report = review({"main.tf": root, f"notes/{file}": "1\n"}, {f"notes/{file}": "2\n"})
    assert bool(report.unchecked) == is_listed
