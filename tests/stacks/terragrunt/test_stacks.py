import json
import os
import subprocess
from pathlib import Path

import pytest

from bot.sources.trees.memory import MemoryTree
from bot.stacks.terragrunt import Units
from tests.oracle.casefile import write_tree
from tests.oracle.tool import why_unavailable
from tests.stacks.terragrunt.reviewing import destroyed, review, summary

STACK = "live/prod/terragrunt.stack.hcl"
DB, INNER = "live/prod/.terragrunt-stack/db", "live/prod/.terragrunt-stack/eu/.terragrunt-stack/data/db"
BASE = {
    "live/root.hcl": """
locals {
  env = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals
}
remote_state {
  backend  = "local"
  config   = { path = "/states/${local.env.name}/${path_relative_to_include()}/state" }
  generate = { path = "backend.tf", if_exists = "overwrite" }
}
""",
    "live/prod/env.hcl": 'locals {\n  name = "prod"\n}\n',
    STACK: """locals {
  env = read_terragrunt_config("env.hcl").locals
}
unit "db" {
  source = "../../units/db"
  path   = "db"
  values = { names = ["orders", "users"], size = 2 }
}
stack "eu" {
  source = "${get_repo_root()}/stacks/region"
  path   = "eu"
  values = { name = "${local.env.name}-eu" }
}
unit "bare" {
  source                  = "../..//units/db"
  path                    = "bare"
  no_dot_terragrunt_stack = true
  values                  = { names = [] }
}
""",
    "stacks/region/terragrunt.stack.hcl": """unit "db" {
  source = "${get_repo_root()}/units/db"
  path   = "data/db"
  values = { names = [values.name] }
}
""",
    "units/db/terragrunt.hcl": """include "root" {
  path = find_in_parent_folders("root.hcl")
}
terraform {
  source = "${get_repo_root()}/modules/db"
}
locals {
  note = file("note.txt")
}
inputs = { names = values.names, size = try(values.size, 1), note = local.note }
""",
    "units/db/note.txt": "copied",
    "modules/db/main.tf": """variable "names" {}
resource "aws_db_instance" "db" {
  for_each   = toset(var.names)
  identifier = each.key
}
""",
}


@pytest.mark.real_tools
def test_units_inputs_and_state_keys_are_those_of_terragrunt(tmp_path):
    if reason := why_unavailable("terragrunt") or why_unavailable("terraform"):
        pytest.skip(reason)
    tools = Path(os.environ["TF_TOOLS"], "bin")
    environment = {**os.environ, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}

    def run(directory, *command):
        return subprocess.run(
            command, cwd=tmp_path / directory, env=environment, check=True, capture_output=True
        ).stdout

    write_tree(tmp_path, BASE)
    run(".", "git", "init", "-q")
    run("live/prod", "terragrunt", "stack", "generate")
    generated = sorted(str(path.parent.relative_to(tmp_path)) for path in tmp_path.glob("live/**/terragrunt.hcl"))
    units = Units(MemoryTree(BASE))
    assert sorted(units.directories()) == generated == [DB, INNER, "live/prod/bare"]
    for directory in generated:
        theirs, ours = json.loads(run(directory, "terragrunt", "render", "--json")), units.load(directory)
        assert json.loads(json.dumps(ours.inputs)) == theirs["inputs"]
        assert ours.backend == (theirs["remote_state"]["backend"], theirs["remote_state"]["config"])


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({STACK: ('"orders", ', "")}, [("data-destroyed", "warning", f"{STACK}:7", DB)]),
        (
            {"stacks/region/terragrunt.stack.hcl": ("[values.name]", "[]")},
            [("data-destroyed", "error", "stacks/region/terragrunt.stack.hcl:4", INNER)],
        ),
        (
            {"modules/db/main.tf": ('"db" {', '"main" {')},
            [("missing-moved", "error", "modules/db/main.tf:2", DB, INNER)],
        ),
        ({STACK: ('path   = "db"', 'path   = "main"')}, [("state-abandoned", "warning")]),
        ({STACK: ('"../../units/db"', 'run_cmd("x")')}, [("unreadable-change", "error", f"{STACK}:5", DB)]),
        ({STACK: ('path   = "db"', 'path   = run_cmd("x")')}, [("unreadable-change", "error", f"{STACK}:6")]),
        ({STACK: ('unit "db" {', 'unit "db" {{')}, [("invalid-config", "error")]),
        ({"units/db/terragrunt.hcl": ("size = try", "more = try")}, []),
    ],
)
def test_a_change_reaches_the_units_that_a_stack_generates(changes, expected, tmp_path):
    report = review(tmp_path, BASE, changes)
    assert [found[: len(wanted)] for found, wanted in zip(summary(report), expected, strict=True)] == expected
    assert not any(root.path.startswith(("units/", "stacks/")) for root in report.roots)


@pytest.mark.parametrize("path", ["live/root.hcl", "live/prod/env.hcl", "units/db/note.txt", "units/db/terragrunt.hcl"])
def test_a_file_that_a_unit_needs_is_deleted(path, tmp_path):
    report = review(tmp_path, BASE, {path: None})
    assert [found[:2] for found in summary(report) if found[1] == "error"] == [("invalid-config", "error")]
    assert destroyed(report) == {}


def test_a_file_that_a_unit_can_do_without_may_go(tmp_path):
    unit = BASE["units/db/terragrunt.hcl"].replace('file("note.txt")', 'try(file("note.txt"), "")')
    assert summary(review(tmp_path, BASE | {"units/db/terragrunt.hcl": unit}, {"units/db/note.txt": None})) == []


@pytest.mark.parametrize(
    "changes", [{"live/root.hcl": ("/states", "/other")}, {STACK: ('"orders", ', "")}, {STACK: ("v1", "v2")}]
)
def test_what_an_unfetched_unit_may_read_is_listed(changes, tmp_path):
    remote = BASE[STACK].replace("../../units/db", "git::https://modules.invalid/c.git//db?ref=v1")
    report = review(tmp_path, BASE | {STACK: remote}, changes)
    assert [gap.path for gap in report.unchecked if DB in gap.roots] == list(changes)
    assert not report.fails


def test_a_module_in_the_folder_of_a_unit_is_no_root_of_its_own(tmp_path):
    contents = json.dumps('variable "env" { default = 1 }')
    generate = f'generate "v" {{\n  path = "v.tf"\n  if_exists = "overwrite"\n  contents = {contents}\n}}\n'
    added = {
        "live/dev/terragrunt.stack.hcl": 'unit "app" {\n  source = "../../units/app"\n  path = "app"\n}\n',
        "units/app/terragrunt.hcl": 'terraform {\n  source = "./module"\n}\n' + generate,
        "units/app/module/main.tf": 'resource "terraform_data" "a" {\n  input = var.env\n}\n',
    }
    report = review(tmp_path, BASE, added)
    assert (summary(report), [root.path for root in report.roots]) == ([], ["live/dev/.terragrunt-stack/app"])
    assert review(tmp_path, BASE | added, {"units/app/module/main.tf": ("var.env", "var.other")}).would_fail


def test_a_unit_of_a_catalogue_that_no_stack_copies_any_more_does_not_block(tmp_path):
    unit = 'include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\ninputs = { a = values.a }\n'
    stack = 'unit "db" {\n  source = "../../units/db"\n  path = "db"\n  values = { a = 1 }\n}\n'
    base = {
        "units/db/terragrunt.hcl": unit,
        "examples/root.hcl": 'remote_state {\n  backend = "s3"\n  config = { key = path_relative_to_include() }\n}\n',
        "examples/one/terragrunt.stack.hcl": stack,
    }
    report = review(
        tmp_path, base, {"examples/one/terragrunt.stack.hcl": None, "units/db/terragrunt.hcl": f"{unit}# More.\n"}
    )
    assert not report.would_fail
    assert [gap.path for gap in report.unchecked][:1] == ["units/db/terragrunt.hcl"]


def test_a_unit_that_waits_for_a_stacks_values_has_nothing_to_hide(tmp_path):
    include = 'include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\n'
    for inputs, blocks in (("inputs = { a = values.a }\n", False), ("inputs = { a = 1 }\n", True)):
        base = {"units/db/terragrunt.hcl": inputs, "units/db/main.tf": 'resource "aws_s3_bucket" "b" {}\n'}
        report = review(tmp_path, base, {"units/db/terragrunt.hcl": include + inputs})
        assert (report.would_fail, bool(report.unchecked)) == (blocks, True)
