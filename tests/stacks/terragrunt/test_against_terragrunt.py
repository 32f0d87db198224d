"""The same files, evaluated here and by real Terragrunt."""

import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

import pytest

from bot.sources.trees.memory import MemoryTree
from bot.stacks.terragrunt import Units
from bot.terraform.config.files import CHECKOUT
from tests.oracle.tool import why_unavailable

MISSING = why_unavailable("terragrunt") or why_unavailable("terraform")
pytestmark = [pytest.mark.real_tools, pytest.mark.skipif(bool(MISSING), reason=str(MISSING))]

UNIT = "live/prod/app"
PATHS = """{
  dir = get_terragrunt_dir(), original = get_original_terragrunt_dir(), parent = get_parent_terragrunt_dir()
  to = path_relative_to_include(), from = path_relative_from_include(), file = file("name.txt")
  repo = [get_repo_root(), get_path_from_repo_root(), get_path_to_repo_root()]
  found = find_in_parent_folders("name.txt"), exists = fileexists("env.hcl"), set = sort(fileset(".", "*.txt"))
}"""
SHARED = {
    **{f"{directory}/name.txt": directory for directory in ("live", "live/prod", UNIT)},
    "live/prod/env.hcl": f'locals {{\n  paths = {PATHS}\n  name = "prod"\n}}\ninputs = {{ from_env = local.name }}',
    "live/common.tfvars": 'zones = ["a", "b"]\n',
    "live/common.yaml": "tags: {team: core}\n",
    "live/provider.tpl": 'provider "null" {\n%{ for x in xs ~}\n# ${x}\n%{ endfor ~}\n}\n',
    "modules/app/main.tf": "",
    "live/root.hcl": f"""
locals {{
  env = read_terragrunt_config(find_in_parent_folders("env.hcl"))
}}
terraform {{
  source = "../../..//modules/app"
}}
remote_state {{
  backend = "local"
  config  = {{ path = "${{path_relative_to_include()}}/state", workspace_dir = "spaces" }}
}}
generate "provider" {{
  path      = "provider.tf"
  if_exists = "overwrite"
  contents  = templatefile("provider.tpl", {{ xs = [local.env.locals.name, 2] }})
}}
inputs = {{
  in_root = {PATHS}
  in_read = local.env.locals.paths
  map     = {{ a = 1, list = [1], inner = {{ x = 1 }}, nulled = 1, emptied = "a", changed = [1] }}
  list    = [1]
  nulled  = "root"
}}
""",
    "live/second.hcl": 'locals { tag = "v1" }\ninputs = { list = [2], map = { second = true }, only = 2 }',
}
CHILD = """
remote_state {
  backend = "local"
  config  = { path = "own" }
}
inputs = {
  map    = { b = 1, list = [3], inner = { y = 1 }, nulled = null, emptied = "", changed = "text" }
  list   = [3]
  nulled = null
}
"""


def include(label, strategy="shallow"):
    path = f'find_in_parent_folders("{label}.hcl")'
    return f'include "{label}" {{\n  path = {path}\n  merge_strategy = "{strategy}"\n  expose = true\n}}\n'


CASES = {
    "paths": include("root") + f'inputs = {{ in_unit = {PATHS}, absolute = abspath("x") }}',
    "paths without an include": f"inputs = {PATHS}",
    "shallow": include("root") + CHILD,
    "deep": include("root", "deep") + CHILD,
    "deep then shallow": include("root", "deep") + include("second") + CHILD,
    "shallow then deep": include("root") + include("second", "deep") + CHILD,
    "exposed": include("root", "no_merge")
    + include("second")
    + """
terraform { source = "${include.root.terraform.source}?ref=${include.second.locals.tag}" }
inputs = { seen = include.root.inputs.in_root, to = path_relative_to_include("second") }
""",
    "read as attributes": """
locals { root = read_terragrunt_config("../../whole.hcl") }
generate     = local.root.generate
remote_state = local.root.remote_state
inputs       = merge(local.root.inputs, { own = 1 })
""",
    "functions": """
feature "big" { default = 3 }
inputs = {
  fallback = [read_terragrunt_config("no.hcl", 3), find_in_parent_folders("no", "none")]
  caught   = try(find_in_parent_folders("no"), read_terragrunt_config("no.hcl"), "caught")
  folder   = find_in_parent_folders("modules")
  tfvars   = jsondecode(read_tfvars_file("../../common.tfvars"))
  yaml     = yamldecode(file(mark_as_read(find_in_parent_folders("common.yaml"))))
  feature  = feature.big.value
  value    = values.size
  commands = [
    get_terraform_commands_that_need_vars(), get_terraform_commands_that_need_locking(),
    get_terraform_commands_that_need_input(), get_terraform_commands_that_need_parallelism(),
  ]
}
""",
    "generate": include("root", "deep")
    + """
generate "provider" {
  path      = "other.tf"
  if_exists = "overwrite"
  contents  = <<-EOF
    # ${path_relative_to_include()}
      # $${kept}
  EOF
}
""",
}
EXTRA = {
    f"{UNIT}/terragrunt.values.hcl": "size = 7\n",
    "live/whole.hcl": """
include { path = "second.hcl" }
remote_state {
  backend = "local"
  config  = { path = get_original_terragrunt_dir() }
}
generate "versions" {
  path      = "versions.tf"
  if_exists = "overwrite"
  contents  = "terraform {}"
}
inputs = { only = 3 }
""",
}


def terragrunt(top, files, *words, fails=False, **variables):
    for path, text in files.items():
        (top / path).parent.mkdir(parents=True, exist_ok=True)
        (top / path).write_text(text)
    tools = Path(os.environ["TF_TOOLS"]).absolute() / "bin"
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(top.parent),
        "CHECKPOINT_DISABLE": "1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "TG_TELEMETRY_TRACE_EXPORTER": "none",
        "TG_TELEMETRY_METRIC_EXPORTER": "none",
        "TG_NON_INTERACTIVE": "true",
        "TG_TF_PATH": str(tools / "terraform"),
        "GIT_ALLOW_PROTOCOL": "file",
        **variables,
    }
    subprocess.run(["git", "init", "-q", top], check=True, env=environment)
    command = [tools / "terragrunt", *words]
    done = subprocess.run(command, cwd=top / UNIT, env=environment, capture_output=True, text=True, timeout=120)
    assert bool(done.returncode) == fails, done.stderr
    return (done.stderr if fails else done.stdout).replace(str(top.resolve()), CHECKOUT)


def plain(value):
    if isinstance(value, Mapping):
        return {key: plain(value[key]) for key in value}
    return [plain(item) for item in value] if isinstance(value, tuple) else value


@pytest.mark.parametrize("name", CASES)
def test_renders_the_same(name, tmp_path):
    files = {**SHARED, **EXTRA, f"{UNIT}/terragrunt.hcl": CASES[name]}
    real = json.loads(terragrunt(tmp_path / "top", files, "render", "--json"))
    unit = Units(MemoryTree(files)).load(UNIT)
    assert unit.errors == ()
    assert json.dumps(plain(unit.inputs), sort_keys=True) == json.dumps(real["inputs"], sort_keys=True)
    assert unit.source == (real.get("terraform") or {}).get("source")
    state = real.get("remote_state")
    assert plain(unit.backend) == (state and [state["backend"], state["config"]])
    generated = {one["path"]: one["contents"] for one in real["generate"].values()}
    assert {one.path: one.text.decode() for one in unit.generated} == generated


def test_a_plan_is_given_the_same_files_and_values(tmp_path):
    names = "abcde"
    files = {
        "modules/app/main.tf": "".join(f'variable "{name}" {{}}\n' for name in names),
        "modules/app/kept.tf": f'output "seen" {{ value = [{", ".join(f"var.{name}" for name in names)}] }}',
        "modules/app/module.tfvars": 'b = "module"\nc = "module"\nd = "module"\ne = "module"',
        f"{UNIT}/required.tfvars": 'c = "required"\nd = "required"',
        f"{UNIT}/optional.tfvars": 'd = "optional"',
        f"{UNIT}/terragrunt.hcl": """
terraform {
  source = "../../..//modules/app"
  extra_arguments "files" {
    commands           = get_terraform_commands_that_need_vars()
    optional_var_files = ["optional.tfvars", "absent.tfvars"]
    required_var_files = ["required.tfvars"]
    arguments          = ["-var-file", "module.tfvars", "-var", "e=flag"]
    env_vars           = { TF_VAR_a = "environment" }
  }
}
generate "kept" {
  path      = "kept.tf"
  if_exists = "skip"
  contents  = ""
}
inputs = { a = "input", b = "input" }
""",
    }
    terragrunt(tmp_path / "top", files, "apply", "-auto-approve")
    real = json.loads(terragrunt(tmp_path / "top", {}, "output", "-json", "seen"))
    assert real == ["environment", "module", "required", "optional", "flag"]
    unit = Units(MemoryTree(files)).load(UNIT)
    assert unit.var_files == ("modules/app/module.tfvars", f"{UNIT}/required.tfvars", f"{UNIT}/optional.tfvars")
    assert (unit.inputs, unit.overriding) == ({"a": "environment", "b": "input", "e": "flag"}, {"e"})
    assert unit.generated == ()
