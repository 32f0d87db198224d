"""What Terragrunt itself refuses or does otherwise. Where it is installed, it is asked too."""

import subprocess

import pytest

from bot.sources.address import parse_source
from bot.sources.trees.memory import MemoryTree
from bot.stacks.terragrunt import Units
from tests.oracle.casefile import write_tree
from tests.stacks.terragrunt.reviewing import review, summary
from tests.stacks.terragrunt.test_against_terragrunt import MISSING, UNIT, terragrunt

APP, NET = f"{UNIT}/terragrunt.hcl", "live/prod/net/terragrunt.hcl"
OUTPUTS = "live/prod/net/main.tf"
BASE = {
    APP: "inputs = {}\n",
    f"{UNIT}/main.tf": 'variable "x" {\n  default = ""\n}\n',
    NET: "inputs = {}\n",
    OUTPUTS: 'output "id" {\n  value = "n"\n}\n',
}


def with_terragrunt(test):
    return pytest.mark.real_tools(pytest.mark.skipif(bool(MISSING), reason=str(MISSING))(test))


def dependency(unit, *lines):
    return "\n  ".join((f'dependency "d" {{\n  config_path = "../{unit}"', *lines)) + "\n}\n"


REFUSED = [
    (dependency("net", "skip_outputs = true", "mock_outputs {\n  }"), "`mock_outputs` is an argument"),
    (dependency("net", "skip_outputs = true", "mock_output = {}"), "Write `mock_outputs`"),
    ("inputs {\n}\n", "`inputs` is an argument"),
    ("input = {}\n", "Write `inputs`"),
    ("terraform = {}\n", "`terraform` is a block"),
    ('generate "a" {\n  path = "a.tf"\n  contents = ""\n}\n', "needs `if_exists`"),
    ('terraform {\n  before_hook {\n    commands = []\n    execute = ["a"]\n  }\n}\n', "takes one label"),
    ('remote_state {\n  backend = "local"\n  config {\n  }\n}\n', "`config` is an argument"),
]


@pytest.mark.parametrize(("text", "said"), REFUSED)
def test_what_its_schema_refuses_blocks_once(text, said, tmp_path):
    report = review(tmp_path, BASE, {APP: text})
    assert [(rule, severity) for rule, severity, *_ in summary(report)] == [("invalid-config", "error")]
    assert said in report.findings[0].message
    assert summary(review(tmp_path, BASE | {APP: text}, {APP: f"# More.\n{text}"})) == []


@with_terragrunt
@pytest.mark.parametrize("text", [text for text, _ in REFUSED])
def test_terragrunt_refuses_the_same(text, tmp_path):
    assert "terragrunt.hcl" in terragrunt(tmp_path / "top", BASE | {APP: text}, "plan", fails=True)


def test_a_name_that_a_later_release_may_have_only_warns(tmp_path):
    assert summary(review(tmp_path, BASE, {APP: "brand_new = 1\n"})) == [
        ("invalid-config", "warning", f"{APP}:1", UNIT)
    ]


def test_a_file_that_is_only_read_as_text_has_no_schema(tmp_path):
    base = BASE | {APP: 'inputs = { x = file("policy.hcl") }\n', f"{UNIT}/policy.hcl": ""}
    assert summary(review(tmp_path, base, {f"{UNIT}/policy.hcl": 'path "a" {\n}\n'})) == []


ORDERS = [dependency("net", "skip_outputs = true"), 'dependencies {\n  paths = ["../net"]\n}\n']
BACK = BASE | {NET: dependency("app", "skip_outputs = true")}


@pytest.mark.parametrize("text", ORDERS)
def test_a_cycle_of_units(text, tmp_path):
    assert summary(review(tmp_path, BACK, {APP: text})) == [("dependency-cycle", "error", f"{APP}:1", UNIT)]
    assert summary(review(tmp_path, BACK | {APP: text}, {APP: f"# More.\n{text}"})) == []
    assert summary(review(tmp_path, BACK, {APP: dependency("net", "enabled = false")})) == []


@with_terragrunt
@pytest.mark.parametrize("text", ORDERS)
def test_terragrunt_refuses_the_cycle(text, tmp_path):
    said = terragrunt(tmp_path / "top", BACK | {APP: text}, "run", "--all", "--working-dir", "..", "plan", fails=True)
    assert "cycle" in said.lower()


MERGED = 'mock_outputs_merge_strategy_with_state = "shallow"'
MOCKS = [
    (['mock_outputs = { name = "m" }'], True),
    (['mock_outputs = { id = "m" }', MERGED], True),
    (['mock_outputs = { name = "m" }', MERGED], False),
]


def reading_a_new_output(lines):
    reader = dependency("net", *lines) + "inputs = { x = dependency.d.outputs.name }\n"
    return {APP: reader, OUTPUTS: BASE[OUTPUTS] + 'output "name" {\n  value = "n"\n}\n'}


@pytest.mark.parametrize(("lines", "fails"), MOCKS)
def test_a_new_output_that_mocks_do_not_cover(lines, fails, tmp_path):
    report = review(tmp_path, BASE, reading_a_new_output(lines))
    assert [(rule, severity) for rule, severity, *_ in summary(report)] == [("broken-reference", "warning")] * fails


@with_terragrunt
@pytest.mark.parametrize(("lines", "fails"), MOCKS)
def test_terragrunt_uses_mocks_alike(lines, fails, tmp_path):
    terragrunt(tmp_path / "top", BASE, "apply", "-auto-approve", "--working-dir", "../net")
    said = terragrunt(tmp_path / "top", reading_a_new_output(lines), "plan", fails=fails)
    assert ("Unsupported attribute" in said) == fails


@pytest.mark.parametrize(
    ("role", "rules", "gaps"),
    [
        ('"arn:aws:iam::222222222222:role/a"', ["provider-retargeted"], 0),
        ('"arn:aws:iam::111111111111:role/b"', [], 0),
        ('get_env("ROLE")', [], 1),
    ],
)
def test_another_iam_role(role, rules, gaps, tmp_path):
    base = BASE | {APP: 'include {\n  path = "../root.hcl"\n}\n'}
    base["live/prod/root.hcl"] = 'iam_role = "arn:aws:iam::111111111111:role/a"\n'
    report = review(tmp_path, base, {"live/prod/root.hcl": f"iam_role = {role}\n"})
    assert ([each.rule for each in report.findings], len(report.unchecked)) == (rules, gaps)


SHORTHANDS = ["gitlab.com/acme/modules//app?ref=v1", "gitlab.com/acme/modules.git//app?ref=v1"]


@pytest.mark.parametrize("source", SHORTHANDS)
def test_the_shorthand_for_gitlab(source):
    unit = Units(MemoryTree({APP: f'terraform {{\n  source = "{source}"\n}}\n'})).load(UNIT)
    assert parse_source(unit.source) == parse_source("git::https://gitlab.com/acme/modules.git//app?ref=v1")


@with_terragrunt
@pytest.mark.parametrize("source", SHORTHANDS)
def test_terragrunt_reads_the_shorthand_alike(source, tmp_path):
    write_tree(clone := tmp_path / "acme/modules.git", {"app/main.tf": BASE[OUTPUTS]})
    for words in ("init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm a", "tag v1"):
        subprocess.run(["git", *words.split()], cwd=clone, check=True)
    (tmp_path / ".gitconfig").write_text(f'[url "file://{tmp_path}/"]\n  insteadOf = https://gitlab.com/\n')
    assert "id" in terragrunt(tmp_path / "top", {APP: f'terraform {{\n  source = "{source}"\n}}\n'}, "plan")


ENV = "live/prod/env.hcl"
WITH_ENV = BASE | {ENV: 'locals {\n  stage = "prod"\n  region = "eu"\n}\n'}
INCLUDE = 'include "env" {\n  path = "../env.hcl"\n  expose = true\n}\n'
UNDECLARED = [
    ("locals {\n  name = 1\n}\ninputs = {\n  x = local.nmae\n}\n", 5, "Refer to `name`"),
    (dependency("net", "skip_outputs = true") + "inputs = { x = dependency.net.outputs.id }\n", 5, "block `net`"),
    ('feature "a" {\n  default = 1\n}\ninputs = { x = feature.b.value }\n', 4, "`feature` block `b`"),
    (INCLUDE + "inputs = { x = include.env.locals.zone }\n", 5, f"`{ENV}` does not have"),
    (
        'locals {\n  env = read_terragrunt_config("../env.hcl")\n  unused = local.env.locals.zone\n}\n',
        3,
        "local `zone`",
    ),
]


@pytest.mark.parametrize(("text", "line", "said"), UNDECLARED)
def test_an_undeclared_name_blocks_once_in_an_old_unit_and_in_a_new_one(text, line, said, tmp_path):
    for base in (WITH_ENV, {path: content for path, content in WITH_ENV.items() if not path.startswith(UNIT)}):
        report = review(tmp_path, base, WITH_ENV | {APP: text})
        assert (summary(report), report.unchecked) == ([("broken-reference", "error", f"{APP}:{line}", UNIT)], ())
        assert said in report.findings[0].message
    assert summary(review(tmp_path, WITH_ENV | {APP: text}, {APP: f"# More.\n{text}"})) == []


@with_terragrunt
@pytest.mark.parametrize("text", [text for text, *_ in UNDECLARED])
def test_terragrunt_refuses_the_undeclared_name(text, tmp_path):
    said = terragrunt(tmp_path / "top", WITH_ENV | {APP: text}, "plan", fails=True)
    assert "Unsupported attribute" in said or "Can't evaluate" in said


def test_a_local_that_leaves_a_shared_file_is_one_finding_there(tmp_path):
    reader = INCLUDE + "inputs = { x = include.env.locals.region }\n"
    report = review(tmp_path, WITH_ENV | {APP: reader, NET: reader}, {ENV: ('  region = "eu"\n', "")})
    assert summary(report) == [("broken-reference", "error", f"{ENV}:3", UNIT, "live/prod/net")]


@pytest.mark.parametrize("read", ['try(include.env.locals.zone, "a")', 'get_env("A") == "" ? "a" : local.zone'])
def test_a_name_that_may_not_be_needed_does_not_block(read, tmp_path):
    assert summary(review(tmp_path, WITH_ENV, {APP: INCLUDE + f"inputs = {{ x = {read} }}\n"})) == []
