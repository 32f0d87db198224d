import pytest

from bot.pipeline.inventory import take_inventory
from bot.policy import PolicyError
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.memory import MemoryTree
from tests.reviewing import BACKEND, placed, resource, review

DATABASES = resource("aws_db_instance", "db", for_each="toset(local.names)", identifier="each.key")
ROOT = BACKEND + 'variable "names" {}\nvariable "region" {}\nlocals {\n  names = var.names\n}\n' + DATABASES
NAMES, REGION = 'names = ["a", "b"]\n', 'region = "eu"\n'


def deployments(files, tmp_path, root="stacks/rds"):
    with Fetcher(tmp_path, offline=True) as fetcher:
        inventory = take_inventory(MemoryTree(files), fetcher)
    (found,) = (directory for directory in inventory.directories if directory.path == root)
    return {one.name: [*filter(None, [one.workspace]), *one.var_files] for one in found.deployments}


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("variables/prod/rds.tfvars", "prod"),
        ("config/rds/prod.tfvars", "prod"),
        ("envs/prod/rds/terraform.tfvars", "prod"),
        ("envs/prod/eu/RDS.auto.tfvars.json", "prod/eu"),
        ("tfvars/rds-prod.tfvars", "prod"),
        ("tfvars/prod.rds.tfvars", "prod"),
        ("settings/prod/rds.tfvars", "prod"),
        ("prod/rds.tfvars", "prod"),
    ],
)
def test_a_file_is_matched_by_the_roots_name(path, name, tmp_path):
    text = '{"names": []}' if path.endswith(".json") else NAMES
    files = {"stacks/rds/main.tf": ROOT, "stacks/rds-proxy/main.tf": ROOT, path: text}
    assert deployments(files, tmp_path) == {name: [path]}


@pytest.mark.parametrize(
    "files",
    [
        {"variables/prod/rds.tfvars": "other = 1\n"},
        {"tfvars/rds-proxy.tfvars": NAMES},
        {"x/main.tf": "", "x/rds.tfvars": NAMES},
    ],
)
def test_a_file_that_is_meant_for_something_else(files, tmp_path):
    assert deployments({"stacks/rds/main.tf": ROOT, "stacks/rds-proxy/main.tf": ROOT, **files}, tmp_path) == {}


def test_configuration_above_a_tree_hides_it_only_from_roots_elsewhere(tmp_path):
    files = {"stacks/rds/main.tf": ROOT, "stacks/vars/prod/rds.tfvars": NAMES, "other/vars/dev/rds.tfvars": NAMES}
    files |= {"stacks/common.tf": "", "other/main.tf": ""}
    assert deployments(files, tmp_path) == {"prod": ["stacks/vars/prod/rds.tfvars"]}


def test_a_tree_may_hold_declarations_that_roots_link_to():
    files = {"stacks/rds/main.tf": ROOT, "variables/common.tf": "", "variables/prod/rds.tfvars": REGION}
    files["variables/prod/common.tfvars"] = NAMES
    links = {"stacks/rds/common.tf": "../../variables/common.tf"}
    assert review(files, {"variables/prod/common.tfvars": "names = []\n"}, links).roots[0].destroyed


def test_shared_files_come_first_and_reach_the_neighbours(tmp_path):
    shared = ["variables/common.tfvars", "variables/prod/common.tfvars"]
    files = {"stacks/rds/main.tf": ROOT, "stacks/dns/main.tf": ROOT, "variables/prod/rds.tfvars": REGION}
    files |= dict.fromkeys(shared, NAMES)
    assert deployments(files, tmp_path) == {"prod": [*shared, "variables/prod/rds.tfvars"]}
    report = review(files, {shared[1]: 'names = ["a"]\n'})
    assert [one.deployments for one in report.findings] == [("stacks/dns (prod)", "stacks/rds (prod)")]
    assert report.unchecked == ()


PROTECTED = ROOT.replace("each.key\n", "each.key\n  lifecycle {\n    prevent_destroy = true\n  }\n")


@pytest.mark.parametrize(
    ("path", "rival", "severity"),
    [
        ("variables/prod/rds.tfvars", ROOT, "error"),
        ("environments/prod/prod.tfvars", BACKEND + 'variable "region" {}\n', "error"),
        ("environments/prod/prod.tfvars", ROOT, "warning"),
    ],
    ids=["named after it", "no other root has the variable", "either root may read it"],
)
def test_an_error_stands_only_if_the_file_has_one_reading(path, rival, severity):
    base = {"stacks/rds/main.tf": PROTECTED, "stacks/dns/main.tf": rival, path: NAMES + REGION}
    report = review(base, {path: 'names = ["a"]\n' + REGION})
    assert ("resource-protected", severity, f"{path}:1") in placed(report)
    assert (report.fails, report.unchecked) == (severity == "error", ())
    assert review(base, {"stacks/rds/main.tf": PROTECTED.replace('"db"', '"main"')}).fails


def test_a_root_takes_only_the_environment_that_its_own_path_names(tmp_path):
    files = {f"live/{stage}/{name}/main.tf": ROOT for stage in ("dev", "prod") for name in ("a", "b")}
    files |= {"settings/dev.tfvars": NAMES, "settings/prod.tfvars": NAMES}
    assert deployments(files, tmp_path, "live/prod/a") == {"prod": ["settings/prod.tfvars"]}


def test_a_file_that_every_environment_needs_is_shared_whatever_its_name(tmp_path):
    files = {"main.tf": ROOT, "dev.tfvars": NAMES, "prod.tfvars": NAMES, "place.tfvars": REGION}
    assert deployments(files, tmp_path, ".") == {name: ["place.tfvars", f"{name}.tfvars"] for name in ("dev", "prod")}


TABLE = '{ dev = ["a"], prod = ["a", "b"] }'


def by_workspace(names):
    return BACKEND + f'locals {{\n  env = trimprefix(terraform.workspace, "app-")\n  names = {names}\n}}\n' + DATABASES


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (f"{TABLE}[terraform.workspace]", ["dev", "prod"]),
        (f"{TABLE}[local.env]", ["app-dev", "app-prod"]),
        (f"lookup({TABLE}, local.env, [])", ["app-dev", "app-prod"]),
        (f"concat({TABLE}[local.env], {{ prod = [], qa = [] }}[local.env])", ["app-prod"]),
        ('yamldecode(file("${path.module}/env/${terraform.workspace}.yaml"))', ["dev", "prod"]),
        ('local.env == "prod" || substr(terraform.workspace, 3, -1) == "-qa" ? ["a"] : []', ["app-prod", "app-qa"]),
        (f'{TABLE}[lower(replace(terraform.workspace, "_", "-"))]', ["dev", "prod"]),
        (f'{TABLE}[replace(terraform.workspace, "/[de]/", "")]', []),
        (f"{TABLE}[md5(terraform.workspace)]", []),
    ],
)
def test_workspaces_that_the_files_spell_out(names, expected, tmp_path):
    files = {"main.tf": by_workspace(names), "env/dev.yaml": "[a]", "env/prod.yaml": "[a, b]", "env/x.md": ""}
    assert deployments(files, tmp_path, ".") == {name: [name] for name in expected}


def test_a_file_that_is_named_after_the_workspace_reaches_its_root():
    main = by_workspace('yamldecode(file("env/${terraform.workspace}.yaml"))')
    report = review({"main.tf": main, "env/dev.yaml": "[a]", "env/prod.yaml": "[a, b]"}, {"env/prod.yaml": "[b]"})
    assert [(one.rule, one.deployments) for one in report.findings] == [("data-destroyed", (". (prod)",))]
    assert (report.roots[0].destroyed, report.roots[0].undecided) == (('aws_db_instance.db["a"]',), ())


def test_a_table_with_a_default_leaves_other_workspaces_open():
    report = review(*(by_workspace(f"lookup({TABLE}, local.env, {default})") for default in ('["a"]', "[]")))
    assert (report.roots[0].destroyed, report.roots[0].undecided) == ((), ('aws_db_instance.db["a"]',))


def test_a_workspace_whose_row_goes_is_listed():
    report = review(by_workspace(f"{TABLE}[local.env]"), by_workspace('{ dev = ["a"] }[local.env]'))
    assert any("app-prod" in gap.cause for gap in report.unchecked)


@pytest.mark.parametrize(("environments", "names"), [('["prod", "qa"]', ["prod", "qa"]), ('"*"', ["dev", "prod"])])
def test_one_block_declares_them_all(environments, names, tmp_path):
    policy = f"""deployment "all" {{
      root         = "stacks/*"
      environments = {environments}
      workspace    = "${{root}}-${{environment}}"
      var_files    = ["../../values/${{environment}}/for-${{root}}.hcl"]
    }}"""
    files = {"stacks/rds/main.tf": ROOT, ".foreshock.hcl": policy, "values/other/for-dns.hcl": ""}
    files |= {f"values/{name}/for-rds.hcl": NAMES for name in ("dev", "prod")}
    assert deployments(files, tmp_path) == {name: [f"rds-{name}", f"values/{name}/for-rds.hcl"] for name in names}
    assert review(files, {"values/prod/for-rds.hcl": "names = []\n"}).findings[0].deployments == ("stacks/rds (prod)",)


@pytest.mark.parametrize(
    ("line", "reason"),
    [('workspace = "x-${enviroment}"', "did you mean 'environment'"), ('environments = "*"', "must use")],
)
def test_a_mistake_in_the_block_is_named(line, reason, tmp_path):
    with pytest.raises(PolicyError, match=reason):
        deployments({".foreshock.hcl": f'deployment "x" {{\n  root = "."\n  {line}\n}}\n'}, tmp_path)
