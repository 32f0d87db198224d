import json
import re

import pytest

from bot.hcl.evaluation.substitution import Substitution
from bot.hcl.syntax.parse import parse
from bot.hcl.values import Unknown
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.memory import MemoryTree
from bot.stacks.terragrunt import Units
from bot.terraform.config.files import Site

CONFIG = "live/app/terragrunt.hcl"
INCLUDE = 'include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\n'
ENCRYPTED = b"\0GITCRYPT\0\xff\xfe"


def load(text, files=None):
    return Units(MemoryTree({CONFIG: text, **(files or {})})).load("live/app")


def sourced(source):
    return f'terraform {{\n  source = "{source}"\n}}\n'


def generating(contents, path="provider.tf", more='if_exists = "overwrite"'):
    return f'generate "it" {{\n  path = "{path}"\n  {more}\n  contents = <<EOF\n{contents}\nEOF\n}}\n'


def test_a_parent_is_no_unit():
    child = "include {\n  path = find_in_parent_folders()\n}\n"
    files = {
        "a/terragrunt.hcl": "inputs = {}",
        "a/variables.tf": "# For the units to generate a file from.",
        "a/one/terragrunt.hcl": child,
        "b/terragrunt.hcl": sourced("../../m"),
        "b/two/terragrunt.hcl": child,
        "broken/terragrunt.hcl": "inputs = = 1",
        "broken/three/terragrunt.hcl": child,
        "base/terragrunt.hcl": sourced("../m"),
        "beside/terragrunt.hcl": 'include { path = "../base/terragrunt.hcl" }',
        "alone/terragrunt.hcl": sourced("../m"),
        "own/terragrunt.hcl": "# Its own module.",
        "own/main.tf": "",
        "json/terragrunt.hcl.json": '{"terraform": {"source": "../m"}}',
        "other/not-terragrunt.hcl": sourced("../m"),
        "m/main.tf": "",
    }
    units = Units(MemoryTree(files, {"linked/terragrunt.hcl": "../alone/terragrunt.hcl"}))
    assert units.directories() == ["a/one", "alone", "b/two", "beside", "broken/three", "json", "linked", "own"]
    assert units.sourcing("m") == {"alone", "b/two", "beside", "json", "linked"}
    assert units.sourcing("own") == {"own"}
    assert not units.is_root("m")


@pytest.mark.parametrize(
    ("source", "directory", "ref"),
    [
        ("../../modules/app", "modules/app", None),
        ("../..//modules/app/", "modules/app", None),
        ("../../modules///app", "modules/app", None),
        ("modules/aws/vpc", "live/app/modules/aws/vpc", None),
        (".", "live/app", None),
        ("", "live/app", None),
        ("${get_repo_root()}//modules/app", "modules/app", None),
        ("${get_terragrunt_dir()}/../../modules/app?ref=ignored", "modules/app", None),
        ("git::../..//modules/app?ref=v1", "modules/app", "v1"),
        ("git::file://${get_repo_root()}//modules/app?ref=a/b", "modules/app", "a/b"),
        ("git::https://example.com/m.git//app?ref=v1", None, None),
        ("git::git@example.com:org/m.git", None, None),
        ("git@example.com:org/m.git//app", None, None),
        ("github.com/org/m//app", None, None),
        ("tfr:///org/vpc/aws?version=1.0.0", None, None),
    ],
)
def test_sources(source, directory, ref):
    unit = load(sourced(source))
    assert (unit.module_directory, unit.own_ref, unit.errors) == (directory, ref, ())
    assert "/repository" not in (unit.source or "")


def test_of_sources_that_the_environment_picks_the_local_one_is_followed():
    def unit(other):
        return load(sourced(f'${{get_env("STAGE") == "prod" ? "{other}" : "../../m"}}'))

    pinned = unit("git::https://example.com/m.git?ref=v1")
    assert (pinned.module_directory, pinned.errors) == ("m", ())
    assert pinned.opaque != unit("git::https://example.com/m.git?ref=v2").opaque
    assert "cannot be computed" in unit("../../n").errors[0].reason


def test_the_lines_behind_a_source():
    root = 'locals {\n  other = 1\n  ref = trimspace(file("ref"))\n}\n' + sourced("git::../..//m?ref=${local.ref}")
    unit = load(INCLUDE, {"root.hcl": root, "ref": "v2\n"})
    assert unit.own_ref == "v2"
    assert unit.source_sites == (Site("root.hcl", 6, 6), Site("root.hcl", 3, 3), Site("ref", 1, 1), Site(CONFIG, 1, 3))


DOUBLING = "".join(f"  a{n + 1} = concat(local.a{n}, local.a{n})\n" for n in range(40))
CHAIN = "".join(f"  a{n} = local.a{n + 1}\n" for n in range(5000))


@pytest.mark.parametrize(
    ("text", "files", "where", "reason", "fatal"),
    [
        (sourced('${get_env("M")}'), {}, (CONFIG, 2), "terraform.source cannot be computed: it depends", False),
        (sourced("${local.no}"), {}, (CONFIG, 2), 'cannot be computed: an object has no attribute "no"', False),
        ("terraform {\n  source = []\n}", {}, (CONFIG, 2), "terraform.source is not a string", False),
        (sourced("../../../m"), {}, (CONFIG, 2), "outside the repository", False),
        (sourced("../..//../m"), {}, (CONFIG, 2), "outside the repository", False),
        (sourced("/opt/m"), {}, (CONFIG, 2), "outside the repository", False),
        (sourced("git::../other?ref=a"), {}, (CONFIG, 2), "other than this one", False),
        (INCLUDE, {}, (CONFIG, 2), "no parent folder holds root.hcl", False),
        ('include { path = "no.hcl" }', {}, (CONFIG, 1), "live/app/no.hcl cannot be read: there is no such", False),
        ('include { path = "/opt/root.hcl" }', {}, (CONFIG, 1), "outside the repository", False),
        ("include {}", {}, (CONFIG, 1), "an include has no path", False),
        ('include { path = "terragrunt.hcl" }', {}, (CONFIG, 1), "one level only", False),
        (INCLUDE, {"root.hcl": ENCRYPTED}, (CONFIG, 1), "root.hcl cannot be read: it is encrypted", False),
        (INCLUDE, {"root.hcl": "\na = = 1"}, ("root.hcl", 2), "", True),
        ('locals { a = read_terragrunt_config("a.hcl") }', {"live/app/a.hcl": "= 1"}, ("live/app/a.hcl", 1), "", True),
        ("inputs = {}\ninputs = {}", {}, (CONFIG, 2), "inputs is set twice", True),
        (generating('resource "a" "b" {\n${run_cmd("x")}\n}'), {}, (CONFIG, 1), "declares resources", False),
        (f"locals {{\n  a0 = [1]\n{DOUBLING}}}", {}, (CONFIG, None), "more than 1,000,000 steps", False),
        (f"locals {{\n{CHAIN}}}", {}, (CONFIG, None), "nested too deeply", False),
    ],
    ids=range(19),
)
def test_errors(text, files, where, reason, fatal):
    (error,) = load(text, files).errors
    assert (error.site.path, where[1] and error.site.line, error.fatal_syntax) == (*where, fatal)
    assert reason in error.reason


def test_a_stack_that_is_not_understood_stands_as_one_unit():
    units = Units(MemoryTree({"prod/terragrunt.stack.hcl": 'unit "a" {}'}))
    assert units.directories() == ["prod"]
    assert units.roots_using(["prod/terragrunt.stack.hcl"]) == {"prod"}


@pytest.mark.parametrize(
    "expression",
    [
        "dependency.vpc.outputs.id",
        'get_env("A", "default")',
        'run_cmd("touch", "ran")',
        "get_aws_account_id()",
        'yamldecode(sops_decrypt_file("secret.yaml")).a',
        'file("secret.yaml")',
        'read_terragrunt_config("secret.yaml").locals',
        'read_tfvars_file("secret.yaml")',
        'file("../../../outside")',
        'read_terragrunt_config("/opt/outside.hcl", {})',
        'read_terragrunt_config("terragrunt.hcl").inputs.it',
        'read_terragrunt_config("ignored.hcl").locals.a',
        "values.size",
        "{ a = 1 }.b",
    ],
)
def test_what_cannot_be_known_is_the_same_unknown_on_both_sides(expression):
    text = 'dependency "vpc" {\n  config_path = "../vpc"\n  mock_outputs = { id = "mock" }\n}\n'
    text += f"inputs = {{\n  it = {expression}\n  rest = 1\n}}"
    before, after = (load(start + text, {"live/app/secret.yaml": ENCRYPTED}) for start in ("", "\n\n"))
    assert isinstance(before.inputs["it"], Unknown)
    assert before.inputs == after.inputs
    assert (before.inputs["rest"], before.errors) == (1, ())


def test_a_dependency_is_known_by_its_unit_and_a_secret_by_its_file():
    def value(label, path, secret="a"):
        text = f'dependency "{label}" {{ config_path = "{path}" }}\n'
        text += f'inputs = {{ it = [dependency.{label}.outputs.id, sops_decrypt_file("s")] }}'
        return load(text, {"live/app/s": secret}).inputs["it"]

    assert value("a", "../vpc") == value("b", "${get_repo_root()}/live/vpc")
    assert value("a", "../vpc") != value("a", "../db")
    assert value("a", "../vpc") != value("a", "../vpc", "changed")


def test_inputs_whose_names_are_unknown():
    def unit(size):
        return load(f'inputs = merge({{ weak = 1 }}, jsondecode(run_cmd("x")), {{ size = {size} }})')

    assert unit(1).inputs["size"] == 1
    assert isinstance(unit(1).inputs["weak"], Unknown)
    assert unit(1).open_inputs is not None
    assert (unit(1).open_inputs, unit(1).inputs["weak"]) == (unit(2).open_inputs, unit(2).inputs["weak"])


def test_inputs_chosen_by_an_unknown_keep_what_both_choices_share():
    unit = load('inputs = merge({ size = 1 }, get_env("A") == "" ? { zone = "a" } : { zone = "b" })')
    assert (unit.inputs["size"], unit.open_inputs) == (1, None)
    assert isinstance(unit.inputs["zone"], Unknown)


def test_an_input_stands_where_it_was_last_set():
    unit = load(INCLUDE + "inputs = {\n  b = [\n  ]\n  c = 1\n}", {"root.hcl": "inputs = {\n  a = 1\n  b = 1\n}"})
    assert unit.input_sites == {"a": Site("root.hcl", 2, 2), "b": Site(CONFIG, 5, 6), "c": Site(CONFIG, 7, 7)}


@pytest.mark.parametrize(
    ("setting", "is_open"),
    [
        ('required_var_files = ["written-by-ci.tfvars"]', True),
        ('optional_var_files = ["${get_env("STAGE")}.tfvars"]', True),
        ('arguments = ["-var-file=${get_env("STAGE")}.tfvars"]', True),
        ('optional_var_files = ["absent.tfvars"]', False),
        ('arguments = ["-lock-timeout=${get_env("WAIT")}"]', False),
    ],
)
def test_a_variable_file_that_cannot_be_found_may_set_anything(setting, is_open):
    unit = load(
        f'terraform {{\n extra_arguments "a" {{\n commands = ["plan"]\n {setting}\n }}\n}}\ninputs = {{ a = 1 }}'
    )
    assert (unit.open_inputs is not None, isinstance(unit.inputs["a"], Unknown)) == (is_open, is_open)


def test_unknown_parts_of_a_generated_file_become_references():
    contents = """provider "aws" { # ${get_env("A")}
  region      = "x-${get_env("A")}"
  max_retries = ${get_env("A")}
  ids         = ${jsonencode([get_env("B")])}
  token       = <<T
${get_env("A")}
T
}"""
    unit = load(generating(contents))
    (file,) = unit.generated
    names = list(dict.fromkeys(re.findall(r"u[0-9a-f]{32}", file.text.decode())))
    expected = contents.replace('= ${get_env("A")}', "= unknown.A").replace('get_env("A")', "unknown.A")
    expected = expected.replace('${jsonencode([get_env("B")])}', "unknown.B")
    assert file.text.decode().replace(names[0], "A").replace(names[1], "B") == expected + "\n"
    assert parse(file.text).blocks[0].labels == ("aws",)
    assert (file.site, unit.generates_unknown) == (Site(CONFIG, 5, 12), False)


@pytest.mark.parametrize(
    "text",
    [
        generating('${run_cmd("x")}'),
        generating('provider "aws" {\n%{ if get_env("A") != "" }profile = "a"%{ endif }\n}'),
        generating('provider "aws" {\n  alias = "${get_env("A")}"\n}'),
        generating('provider "${get_env("A")}" {}'),
        generating('terraform {\n  required_version = "${get_env("A")}"\n}'),
        generating("", path='${get_env("A")}'),
        generating("", more='disable = get_env("A") == ""'),
        'generate = jsondecode(run_cmd("x"))',
    ],
)
def test_a_file_that_cannot_be_computed(text):
    unit = load(text)
    assert (unit.generated, unit.generates_unknown, unit.errors) == ((), True, ())


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (generating("", more="disable = true"), []),
        (generating("", "main.tf", 'if_exists = "skip"'), []),
        (generating("", "main.tf"), ["main.tf"]),
        (generating("", "main.tf", 'disable = true\nif_disabled = "remove"'), ["main.tf"]),
        (generating('${run_cmd("x")}', "kubeconfig"), []),
        (generating("", "inner/provider.tf"), ["inner/provider.tf"]),
        (generating("", "${get_terragrunt_dir()}/provider.tf"), ["provider.tf"]),
        (generating("a = 1", "./a.auto.tfvars"), ["a.auto.tfvars"]),
    ],
)
def test_which_files_are_generated(text, names):
    unit = load(sourced("../../m") + text, {"m/main.tf": ""})
    assert ([file.path for file in unit.generated], unit.generates_unknown) == (names, False)


def test_what_cannot_be_computed_is_told_apart_from_commit_to_commit():
    def opaque(start="", script="a", rest=""):
        text = start + generating('${run_cmd("sh", "../make.sh")}' + rest)
        return load(text, {"live/make.sh": script}).opaque

    assert opaque() == opaque(start="\n")
    assert [one.path for one in opaque(script="b") - opaque()] == ["live/make.sh"]
    assert [one.path for one in opaque(rest="\n# more") - opaque()] == [CONFIG]


def test_whether_a_fetched_module_has_the_file_is_left_open():
    unit = load(sourced("tfr:///a/b/c?version=1.0.0") + generating("", more='if_exists = "skip"'))
    assert unit.kept_if_present == {"provider.tf"}


@pytest.mark.parametrize(
    ("text", "site"),
    [
        ('generate = read_terragrunt_config("../g.hcl").generate', Site("live/g.hcl", 5, 5)),
        ('generate "a" {\n  path = "a.tf"\n  contents = file("../a.tpl")\n}', Site("live/a.tpl", 1, 2)),
        ('locals {\n  a = <<E\n\nE\n}\ngenerate "a" {\n  path = "a.tf"\n  contents = local.a\n}', Site(CONFIG, 3, 3)),
        ('generate "a" {\n  path = "a.tf"\n  contents = "# <<"\n}', Site(CONFIG, 3, 3)),
    ],
)
def test_where_a_generated_text_stands(text, site):
    assert load(text, {"live/g.hcl": generating("# a"), "live/a.tpl": "# a\n# b\n"}).generated[0].site == site


@pytest.mark.parametrize(
    ("path", "readers"),
    [
        ("root.hcl", {"live/app", "live/db"}),
        ("live/root.hcl", {"live/app", "live/db"}),
        (CONFIG, {"live/app"}),
        ("live/env.hcl", {"live/app"}),
        ("shared/real.yaml", {"live/app"}),
        ("live/db/users/new/alice.json", {"live/db"}),
        ("live/db/later.tfvars", {"live/db"}),
        ("README.md", set()),
    ],
)
def test_who_reads_a_file(path, readers):
    files = {
        "root.hcl": "",
        "live/env.hcl": 'locals { data = file("data.yaml") }',
        "shared/real.yaml": "a: 1",
        CONFIG: INCLUDE + 'inputs = { env = read_terragrunt_config("../env.hcl") }',
        "live/db/terragrunt.hcl": INCLUDE
        + 'inputs = { users = fileset("users", "**") }\n'
        + 'terraform {\n extra_arguments "a" {\n commands = ["plan"]\n optional_var_files = ["later.tfvars"]\n }\n}',
    }
    assert Units(MemoryTree(files, {"live/data.yaml": "../shared/real.yaml"})).roots_using([path]) == readers


def test_files_as_windows_saves_them():
    files = {CONFIG: INCLUDE + sourced("../../m"), "root.hcl": generating("# a") + "inputs = {\n  a = 1\n}\n"}
    saved = {path: text.replace("\n", "\r\n").encode("utf-8-sig") for path, text in files.items()}
    clean, windows = (Units(MemoryTree(each)).load("live/app") for each in (files, saved))
    assert (windows.source, windows.inputs, windows.trail) == (clean.source, {"a": 1}, clean.trail)
    assert windows.generated[0].site == clean.generated[0].site


@pytest.mark.parametrize("include", [{"path": "../root.hcl"}, {"root": {"path": "../root.hcl"}}])
def test_json_syntax(include):
    config = {"include": include, "locals": {"a": 1}, "inputs": {"b": "${local.a}"}}
    files = {f"{CONFIG}.json": json.dumps(config), "live/root.hcl": sourced("../../m")}
    unit = Units(MemoryTree(files)).load("live/app")
    assert (unit.module_directory, unit.inputs, unit.errors) == ("m", {"b": 1}, ())


def test_a_warm_cache_spares_reading_units_until_their_files_change(tmp_path):
    class Watched(MemoryTree):
        def read(self, path):
            read.add(path)
            return super().read(path)

    def units():
        read.clear()
        return Units(Watched(files), Fetcher(tmp_path, offline=True))

    text = INCLUDE + sourced('../../${file("name")}')
    text += 'inputs = { a = [for f in fileset(".", "*.ref") : file(file(f))] }'
    files = {CONFIG: text, "live/app/name": "old", "live/db/terragrunt.hcl": INCLUDE, "root.hcl": ""}
    read = set()
    assert units().sourcing("old") == {"live/app"}
    assert (units().sourcing("old"), read) == ({"live/app"}, set())
    files["live/app/name"] = "new"
    assert (units().sourcing("new"), read) == ({"live/app"}, {CONFIG, "live/app/name", "root.hcl"})
    assert units().roots_using(["far"]) == set()
    files["live/app/a.ref"] = "../../far"
    assert units().roots_using(["far"]) == {"live/app"}
    files["live/root.hcl"] = 'locals { a = file("../far") }'
    assert units().roots_using(["far"]) == {"live/app", "live/db"}


def test_inputs_hold_nothing_lazy_so_that_a_substitution_can_share_them():
    unit = load('locals {\n  a = 1\n}\ninputs = { all = local, one = local[get_env("NAME")] }\n')
    assert all(Substitution()(value) is value for value in unit.inputs.values())
    assert unit.inputs["all"] == {"a": 1}
