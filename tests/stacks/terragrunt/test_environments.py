"""A path that get_env chooses gives one deployment for each file that it can name."""

import pytest

from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.memory import MemoryTree
from bot.stacks.terragrunt import Units
from tests.reviewing import resource
from tests.stacks.terragrunt.reviewing import destroyed, review, summary

STAGE = '${get_env("STAGE", "dev")}'
MODULE = {"app/main.tf": 'variable "n" {}\n' + resource("aws_s3_bucket", "b", count="var.n")}
ARGUMENTS = 'terraform {{\n  extra_arguments "x" {{\n    commands = ["plan"]\n    {}\n  }}\n}}\n'
WAYS = {
    "config": (
        f'inputs = read_terragrunt_config("../v/{STAGE}.hcl").locals\n',
        "v/{}.hcl",
        "locals {{\n  n = {}\n}}\n",
    ),
    "include": (f'include {{\n  path = "../v/{STAGE}/env.hcl"\n}}\n', "v/{}/env.hcl", "inputs = {{ n = {} }}\n"),
    "file": (f'inputs = yamldecode(file("../v/{STAGE}.yaml"))\n', "v/{}.yaml", '"n": {}\n'),
    "parents": (f'inputs = yamldecode(file(find_in_parent_folders("{STAGE}.yaml")))\n', "{}.yaml", '"n": {}\n'),
    "tfvars": (f'inputs = jsondecode(read_tfvars_file("../{STAGE}_x.tfvars"))\n', "{}_x.tfvars", "n = {}\n"),
    "required": (ARGUMENTS.format(f'required_var_files = ["../v/{STAGE}.tfvars"]'), "v/{}.tfvars", "n = {}\n"),
    "flag": (ARGUMENTS.format(f'arguments = ["-var-file=../v/{STAGE}.tfvars"]'), "v/{}.tfvars", "n = {}\n"),
}


def estate(way):
    unit, path, text = WAYS[way]
    return MODULE | {"app/terragrunt.hcl": unit} | {path.format(name): text.format(1) for name in ("dev", "prod")}


@pytest.mark.parametrize("way", WAYS)
def test_a_change_to_one_file_hits_its_deployment(way, tmp_path):
    _, path, text = WAYS[way]
    report = review(tmp_path, estate(way), {path.format("prod"): text.format(0)})
    assert (destroyed(report), report.unchecked) == ({"prod": ["aws_s3_bucket.b[0]"]}, ())


def test_a_new_environment_has_no_state_and_one_that_goes_is_listed(tmp_path):
    report = review(tmp_path, estate("file"), {"v/qa.yaml": "n: 0\n", "v/prod.yaml": None})
    assert (summary(report), ["prod" in gap.cause for gap in report.unchecked]) == ([], [True])


def names(files, unit="app"):
    return [each.name for each in Units(MemoryTree(files)).deployments_of(unit)]


def test_only_the_files_of_environments_count():
    unit = f'include {{\n  path = "../root.hcl"\n}}\ninputs = read_terragrunt_config("../{STAGE}.hcl").locals\n'
    files = {f"{name}.hcl": "" for name in ("root", "common", "example", "dev", "prod")}
    assert names(files | {"app/terragrunt.hcl": unit}) == ["dev", "prod"]
    assert names(files | {"prod/terragrunt.hcl": unit}, "prod") == ["prod"]
    units = Units(MemoryTree(files | {"prod/terragrunt.hcl": unit}))
    assert [units.roots_using([f"{name}.hcl"]) for name in ("dev", "prod")] == [set(), {"prod"}]


def test_two_variables_and_too_many_files():
    unit = f'inputs = {{ a = file("../{STAGE}/a"), b = file("../{STAGE}/${{get_env("REGION")}}.b") }}\n'
    files = MODULE | {"app/terragrunt.hcl": unit} | dict.fromkeys(["dev/a", "dev/eu.b", "live/a", "live/us.b"], "")
    assert names(files) == ["dev/eu", "live/us"]
    assert names(files | {f"n{number}/a": "" for number in range(70)}) == [""]


def test_what_is_kept_of_a_unit_does_not_outlast_a_new_environment(tmp_path):
    files = estate("config")
    more = {"v/qa.hcl": 'locals {\n  n = file("../n.txt")\n}\n', "n.txt": "1"}
    with Fetcher(tmp_path, offline=True) as fetcher:
        found = [Units(MemoryTree(tree), fetcher).roots_using(["n.txt"]) for tree in (files, files | more)]
    assert found == [set(), {"app"}]


def generating(contents):
    unit = f'generate "g" {{\n  path = "g.tf"\n  if_exists = "overwrite"\n  contents = {contents}\n}}\n'
    texts = {f"texts/{name}.txt": resource("aws_s3_bucket", name) for name in ("dev", "qa", "live")}
    return {"app/terragrunt.hcl": unit, "app/main.tf": resource("terraform_data", "a")} | texts


LIVE = 'file("../texts/live.txt")'
CHOICE = f'get_env("E") == "dev" ? file("../texts/dev.txt") : get_env("E") != "qa" ? {LIVE} : file("../texts/qa.txt")'


@pytest.mark.parametrize(("text", "deployment"), [("dev", "dev"), ("qa", "qa"), ("live", "app")])
def test_each_text_that_the_environment_may_generate_is_a_deployment(text, deployment, tmp_path):
    report = review(tmp_path, generating(CHOICE), {f"texts/{text}.txt": "\n"})
    assert (destroyed(report), report.unchecked) == ({deployment: [f"aws_s3_bucket.{text}"]}, ())


def test_a_new_choice_of_texts_keeps_the_state_with_the_one_that_no_test_names(tmp_path):
    report = review(tmp_path, generating(LIVE), generating(CHOICE))
    assert (summary(report), report.unchecked) == ([], ())


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('git::https://ci:${get_env("T")}@example.com/m.git?ref=v1', "git::https://example.com/m.git?ref=v1"),
        ('git::https://${get_env("HOST")}/m.git?ref=a@b', None),
    ],
)
def test_a_token_from_the_environment_does_not_hide_a_source(source, expected):
    unit = Units(MemoryTree({"app/terragrunt.hcl": f'terraform {{\n  source = "{source}"\n}}\n'})).load("app")
    assert (unit.source, bool(unit.errors)) == (expected, not expected)


@pytest.mark.parametrize(("default", "found"), [(', "v/dev.hcl"', ["v/dev.hcl", "v/prod.hcl"]), ("", [""])])
def test_a_variable_that_is_the_whole_name_chooses_only_the_kin_of_its_default(default, found):
    unit = f'inputs = read_terragrunt_config("${{get_repo_root()}}/${{get_env("VALUES"{default})}}").locals\n'
    assert names(estate("config") | {"app/terragrunt.hcl": unit, "LICENSE": "(c)", "v/README": ""}) == found
