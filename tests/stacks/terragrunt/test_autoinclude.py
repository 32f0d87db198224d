"""`autoinclude` and `include` in stacks, as Terragrunt 1.1 has them."""

import json

import pytest

from bot.sources.trees.memory import MemoryTree
from bot.stacks.terragrunt import Units
from tests.stacks.terragrunt.reviewing import destroyed, review, summary
from tests.stacks.terragrunt.test_against_terragrunt import UNIT, terragrunt
from tests.stacks.terragrunt.test_refusals import with_terragrunt

STACK, MADE = f"{UNIT}/terragrunt.stack.hcl", f"{UNIT}/.terragrunt-stack"


def block(kind, name, *lines):
    source = f'source = "${{get_repo_root()}}/catalog/{kind}"'
    return "\n".join((f'{kind} "{name}" {{', source, f'path = "{name}"', *lines, "}\n"))


def autoinclude(*lines):
    return "\n".join(("autoinclude {", *lines, "}"))


BASE = {
    "catalog/unit/terragrunt.hcl": 'inputs = { n = 1, kept = "unit", map = { a = 1 } }\n',
    "catalog/unit/main.tf": 'variable "n" {}\nresource "aws_s3_bucket" "b" {\n  count = var.n\n}\n',
    "catalog/stack/terragrunt.stack.hcl": block("unit", "inner"),
    f"{UNIT}/more.hcl": block("unit", "net"),
    STACK: 'locals {\n  n = 2\n}\ninclude "more" {\n  path = "more.hcl"\n}\n'
    + block("unit", "app", autoinclude("inputs = { n = local.n, map = { b = 2 } }")),
}


def test_it_overrides_the_unit_key_by_key():
    units = Units(MemoryTree(BASE))
    assert units.directories()[-2:] == [f"{MADE}/app", f"{MADE}/net"]
    assert units.load(f"{MADE}/app").inputs == {"n": 2, "kept": "unit", "map": {"b": 2}}


@with_terragrunt
def test_terragrunt_generates_the_same(tmp_path):
    # Before 1.1 this is an experiment, which merges maps deeply.
    experiment = {"TG_EXPERIMENT": "stack-dependencies"}
    terragrunt(tmp_path / "top", BASE, "stack", "generate", **experiment)
    assert sorted(path.name for path in (tmp_path / "top" / MADE).iterdir()) == ["app", "net"]
    said = terragrunt(tmp_path / "top", {}, "render", "--json", "--working-dir", ".terragrunt-stack/app", **experiment)
    inputs = json.loads(said)["inputs"]
    assert (inputs["n"], inputs["kept"]) == (2, "unit")


def test_a_local_of_the_stack_reaches_the_unit(tmp_path):
    report = review(tmp_path, BASE, {STACK: ("n = 2", "n = 1")})
    assert (destroyed(report), report.unchecked) == ({f"{MADE}/app": ["aws_s3_bucket.b[1]"]}, ())
    assert [place for *_, place, _ in summary(report)] == [f"{STACK}:2"]


def test_an_included_file_reaches_its_units(tmp_path):
    report = review(tmp_path, BASE, {f"{UNIT}/more.hcl": block("unit", "net", autoinclude("inputs = { n = 0 }"))})
    assert (destroyed(report), report.unchecked) == ({f"{MADE}/net": ["aws_s3_bucket.b[0]"]}, ())


@pytest.mark.parametrize("path", ["unit.net.path", '"../net"'])
def test_its_dependency_is_a_contract(path, tmp_path):
    reading = f'dependency "net" {{\nconfig_path = {path}\n}}\ninputs = {{ x = dependency.net.outputs.id,'
    report = review(tmp_path, BASE, {STACK: ("inputs = {", reading)})
    assert [(rule, root) for rule, *_, root in summary(report)] == [("broken-reference", f"{MADE}/app")]


def test_a_stack_is_given_units_and_one_of_the_same_name_gives_way():
    injected = block("unit", "inner", autoinclude("inputs = { n = local.n }")) + block("unit", "extra")
    units = Units(MemoryTree(BASE | {STACK: "locals {\n  n = 3\n}\n" + block("stack", "s", autoinclude(injected))}))
    counts = {directory.rpartition("/")[2]: units.load(directory).inputs["n"] for directory in units.directories()}
    assert counts == {"extra": 1, "inner": 3}
