"""`--var`, `--var-file`, `--workspace` and `--root`, `vars` in the policy, and `foreshock why`."""

import json

import pytest
from click.testing import CliRunner

from bot.cli import main
from bot.policy import PolicyError, parse_policy
from tests.reviewing import BACKEND, placed, resource, review

BUCKET = "aws_s3_bucket.b"


def root(name, declared='variable "env" {}\n'):
    return (
        f"locals {{\n  name = {name}\n}}\n" + resource("aws_s3_bucket", "b", bucket="local.name") + declared + BACKEND
    )


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("FORESHOCK_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)

    def command(base, changes, *words):
        for side, files in (("base", base), ("head", base | changes)):
            for path, text in files.items():
                (tmp_path / side / path).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / side / path).write_text(text)
        return CliRunner().invoke(main, [*words, "head", "--base", "base", "--offline"])

    return command


def forecasts(result):
    return {each["path"]: (each["replaced"], each["maybe_replaced"]) for each in json.loads(result.stdout)["roots"]}


JSON = ("check", "--format", "json")
OLD, NEW = {"main.tf": root('"a"')}, {"main.tf": root("var.env")}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ((), ([], [BUCKET])),
        (("--var", "env=a"), ([], [])),
        (("--var", "env=a", "--var", "env=b"), ([BUCKET], [])),
        (("--var-file", "outside.tfvars"), ([BUCKET], [])),
        (("--var-file", "outside.tfvars", "--var", "env=a"), ([], [])),
    ],
)
def test_values_from_the_command_line_settle_a_maybe(words, expected, run, tmp_path):
    (tmp_path / "outside.tfvars").write_bytes(b'\xef\xbb\xbfenv = "b"\r\n')
    assert forecasts(run(OLD, NEW, *JSON, *words)) == {".": expected}


@pytest.mark.parametrize("written", ["prod.tfvars", "head/prod.tfvars"])
def test_a_variable_file_of_the_repository_is_read_at_each_commit(written, run):
    base = NEW | {"prod.tfvars": 'env = "a"\n', "dev.tfvars": 'env = "a"\n'}
    assert forecasts(run(base, {"prod.tfvars": 'env = "b"\n'}, *JSON, "--var-file", written)) == {".": ([BUCKET], [])}


@pytest.mark.parametrize(("workspace", "replaced"), [("a", []), ("b", [BUCKET])])
def test_the_workspace_can_be_given(workspace, replaced, run):
    result = run(OLD, {"main.tf": root("terraform.workspace")}, *JSON, "--workspace", workspace)
    assert forecasts(result) == {".": (replaced, [])}


def test_only_the_named_root_is_checked_and_the_report_says_so(run):
    def files(name):
        return {f"{each}/main.tf": root(name).replace('"app"', f'"{each}"') for each in "ab"}

    result = run(files('"x"'), files('"y"'), *JSON, "--root", "./a/", "--var", "evn=1")
    assert forecasts(result) == {"a": ([BUCKET], [])}
    only, unused = json.loads(result.stdout)["notes"]
    assert "`a`" in only
    assert "`evn`" in unused


@pytest.mark.parametrize(
    "words", [("--var", "hunter2"), ("--var-file", "none"), ("--root", "none"), ("--root", "main.tf")]
)
def test_bad_values_are_refused(words, run):
    result = run(OLD, NEW, "check", *words)
    assert (result.exit_code, words[0] in result.stderr, "hunter2" in result.stderr) == (2, True, False)


def test_a_policy_gives_a_deployment_its_variables():
    policy = 'deployment "all" {\n  root = "."\n  environments = ["a", "b"]\n  vars = { env = "${environment}" }\n}\n'
    report = review(OLD | {".foreshock.hcl": policy}, NEW)
    assert [(each.deployment, each.replaced) for each in report.roots[0].deployments] == [("a", ()), ("b", (BUCKET,))]
    with pytest.raises(PolicyError, match="vars must map"):
        parse_policy(policy.replace('"${environment}"', "[1]").encode())


@pytest.mark.parametrize(("files", "maybe"), [({}, (BUCKET,)), ({"terraform.tfvars": 'env = "dev"\n'}, ())])
def test_a_value_that_changed_code_tests_for_is_a_maybe_unless_a_file_sets_another(files, maybe):
    declared = 'variable "env" {\n  default = "dev"\n}\nlocals {\n  is_live = var.env == "prod"\n}\n'
    report = review(files | {"main.tf": root('"a"', declared)}, root('local.is_live ? "b" : "a"', declared))
    forecast = report.roots[0]
    assert (forecast.replaced, forecast.maybe_replaced, report.fails) == ((), maybe, False)
    assert [each.cause.waits_for for each in forecast.changes] == [("var.env",)] * len(maybe)
    assert placed(report) == [("resource-replaced", "warning", "main.tf:2")] * len(maybe)


def test_why_shows_the_way_from_the_changed_line(run):
    reader = resource("aws_s3_bucket_policy", "p", bucket=f"{BUCKET}.id", policy='"{}"', count=1)
    result = run({"main.tf": root('"a"') + reader}, {"main.tf": root('"b"') + reader}, "why", "aws_s3_bucket_policy.p")
    assert result.stdout.splitlines() == [
        "aws_s3_bucket_policy.p[0] is replaced in the root module.",
        "",
        "  main.tf:2",
        '    name = "…"',
        "  main.tf:5",
        "    bucket = local.name",
        "",
        "  aws_s3_bucket.b is replaced",
        "    bucket: a → b (forces replacement)",
        "  aws_s3_bucket_policy.p[0] is replaced",
        "    bucket is known only after the apply (forces replacement)",
    ]


def test_why_names_what_a_maybe_depends_on(run):
    assert "depends on var.env" in run(OLD, NEW, "why", BUCKET).stdout


def test_why_of_an_address_that_does_not_change_suggests_a_near_one(run):
    result = run(OLD, NEW, "why", "aws_s3_buckt.b")
    assert (result.exit_code, result.stdout) == (1, "")
    assert f"Did you mean {BUCKET}?" in result.stderr


@pytest.mark.parametrize(
    ("words", "replaced"), [((), [BUCKET]), (("--var", "env=a"), []), (("--var-file", "outside.tfvars"), [])]
)
def test_values_from_the_command_line_go_over_a_units_inputs(words, replaced, run, tmp_path):
    (tmp_path / "outside.tfvars").write_text('env = "a"\n')
    unit = 'terraform {\n  source = "../m"\n}\ninputs = { env = "b" }\n'
    base = {"live/terragrunt.hcl": unit, "m/main.tf": OLD["main.tf"]}
    assert forecasts(run(base, {"m/main.tf": NEW["main.tf"]}, *JSON, *words)) == {"live": (replaced, [])}
