"""Each family of analyzers, from two commits of a Terragrunt repository to the report."""

import json
import subprocess

import pytest

from bot.pipeline import analyse
from bot.sources.git.comparison import compare_commits
from bot.sources.git.repository import Repository
from bot.sources.modules.fetcher import Fetcher
from tests.reviewing import requires
from tests.stacks.terragrunt.reviewing import destroyed, review, summary

DEV, PROD = "live/dev/app", "live/prod/app"
MAIN, ROOT = "modules/app/main.tf", "live/root.hcl"
UNIT = """include "root" {
  path = find_in_parent_folders("root.hcl")
}
terraform {
  source = "../../..//modules/app"
}
inputs = {
  buckets = ["logs", "media"]
}
"""
BASE = {
    ROOT: """locals {
  env = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals
}
generate "provider" {
  path      = "provider.tf"
  if_exists = "overwrite_terragrunt"
  contents  = <<EOF
provider "aws" {
  region  = "${local.env.region}"
  profile = "${get_env("PROFILE")}"
}
provider "aws" {
  alias  = "cdn"
  region = "us-east-1"
}
EOF
}
generate "versions" {
  path      = "versions.tf"
  if_exists = "overwrite"
  contents  = <<EOF
terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 5.0" }
  }
}
EOF
}
remote_state {
  backend = "s3"
  config = {
    bucket = "state"
    key    = "${path_relative_to_include()}/terraform.tfstate"
  }
}
inputs = local.env
""",
    "live/dev/env.hcl": 'locals {\n  region   = "eu-west-1"\n  database = false\n}\n',
    "live/prod/env.hcl": 'locals {\n  region   = "eu-west-1"\n  database = true\n}\n',
    f"{DEV}/terragrunt.hcl": UNIT,
    f"{PROD}/terragrunt.hcl": UNIT,
    f"{PROD}/.terraform.lock.hcl": 'provider "registry.terraform.io/hashicorp/aws" {\n  version = "5.40.0"\n}\n',
    MAIN: """variable "buckets" { type = set(string) }
variable "database" { type = bool }
resource "aws_s3_bucket" "this" {
  for_each = var.buckets
  bucket   = each.key
}
resource "aws_db_instance" "main" {
  count      = var.database ? 1 : 0
  identifier = "main"
}
resource "aws_acm_certificate" "cdn" {
  provider    = aws.cdn
  domain_name = "example.com"
}
module "queue" {
  source = "../queue"
}
""",
    "modules/queue/main.tf": 'resource "aws_sqs_queue" "jobs" {\n  name = "jobs"\n}\n',
}
CDN_PROVIDER = 'provider "aws" {\n  alias  = "cdn"\n  region = "us-east-1"\n}\n'
CERTIFICATE = 'resource "aws_acm_certificate" "cdn" {\n  provider    = aws.cdn\n  domain_name = "example.com"\n}\n'
NESTED = {"modules/queue/provider.tf": 'provider "aws" {\n  region = "eu-west-1"\n}\n'}
NEWER = 'terraform {\n  required_providers {\n    aws = { version = ">= 6.0" }\n  }\n}\n'
RENAME = ('"aws_db_instance" "main"', '"aws_db_instance" "primary"')
FROM_A_COMMAND = {
    ROOT: BASE[ROOT]
    .replace("<<EOF\nprovider", 'run_cmd("../../providers.sh", <<EOF\nprovider')
    .replace("EOF\n}", "EOF\n)\n}", 1)
}

CASES = {
    "an alias leaves with its resource": (
        {ROOT: (CDN_PROVIDER, ""), MAIN: (CERTIFICATE, "")},
        [("provider-orphaned", "error", f"{ROOT}:13", DEV, PROD)],
    ),
    "an alias is renamed under a resource": (
        {ROOT: ('"cdn"', '"edge"')},
        [("provider-wiring", "error", f"{ROOT}:13", DEV, PROD)],
    ),
    "an alias is renamed with its resource": ({ROOT: ('"cdn"', '"edge"'), MAIN: ("aws.cdn", "aws.edge")}, []),
    "one environment changes region": (
        {"live/prod/env.hcl": ("eu-west-1", "eu-north-1")},
        [("provider-retargeted", "warning", "live/prod/env.hcl:2", PROD)],
    ),
    "a rename hits only the unit that has the resource": (
        {MAIN: RENAME},
        [("missing-moved", "error", f"{MAIN}:7", PROD)],
    ),
    "a rename with its moved block": (
        {
            MAIN: RENAME,
            "modules/app/moved.tf": "moved {\n  from = aws_db_instance.main\n  to = aws_db_instance.primary\n}\n",
        },
        [],
    ),
    "an input drops a bucket": (
        {f"{PROD}/terragrunt.hcl": (', "media"', "")},
        [("data-destroyed", "warning", f"{PROD}/terragrunt.hcl:8", PROD)],
    ),
    "a file that is read drops the database": (
        {"live/prod/env.hcl": ("true", "false")},
        [("data-destroyed", "error", "live/prod/env.hcl:3", PROD)],
    ),
    "the key of every state changes": (
        {ROOT: ("/terraform.tfstate", ".tfstate")},
        [("state-abandoned", "warning", f"{ROOT}:33", DEV, PROD)],
    ),
    "a provider in the unit's own module is not nested": (
        {"modules/app/dns.tf": 'provider "aws" {\n  alias = "dns"\n  region = "a"\n}\n'},
        [],
    ),
    "a provider below it is": (
        {"modules/queue/provider.tf": 'provider "tls" {\n  proxy {}\n}\n'},
        [("nested-provider", "warning", "modules/queue/provider.tf:1", DEV, PROD)],
    ),
    "a module outgrows the generated constraint": (
        {"modules/queue/versions.tf": NEWER},
        [("version-conflict", "error", "modules/queue/versions.tf:3", DEV, PROD)],
    ),
    "the generated constraint excludes one unit's lock": (
        {ROOT: ("~> 5.0", "~> 5.50")},
        [("lockfile-mismatch", "error", f"{ROOT}:24", PROD)],
    ),
    "a generated file replaces the module's": ({"modules/app/versions.tf": NEWER}, []),
    "a generated file does not parse": (
        {ROOT: ('alias  = "cdn"', 'alias  = = "cdn"')},
        [("invalid-config", "error", f"{ROOT}:13", DEV, PROD)],
    ),
    "an included file does not parse": (
        {ROOT: ("inputs = local.env", "inputs = = 1")},
        [("invalid-config", "error", f"{ROOT}:36", DEV, PROD)],
    ),
    "a source names no module": (
        {f"{DEV}/terragrunt.hcl": ("modules/app", "modules/ap")},
        [("invalid-config", "error", f"{DEV}/terragrunt.hcl:5", DEV)],
    ),
    "an input moves to the included file": (
        {
            ROOT: ("inputs = local.env", 'inputs = merge(local.env, { buckets = ["logs", "media"] })'),
            f"{DEV}/terragrunt.hcl": ('  buckets = ["logs", "media"]\n', ""),
        },
        [],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_findings(name, tmp_path):
    changes, expected = CASES[name]
    report = review(tmp_path, BASE, changes)
    assert summary(report) == expected
    assert not any("unknown.u" in finding.message for finding in report.findings)
    if not expected:
        assert report.roots
        assert (destroyed(report), report.unchecked) == ({}, ())


def test_a_resource_that_passes_to_a_nested_provider_is_blamed_on_it(tmp_path):
    places = {finding.place.path for finding in review(tmp_path, BASE, NESTED).findings}
    assert places == {"modules/queue/provider.tf"}


def test_a_nested_provider_comes_under_count(tmp_path):
    report = review(tmp_path, BASE | NESTED, {MAIN: ('"../queue"\n', '"../queue"\n  count = 1\n')})
    assert ("nested-provider-conflict", "error", f"{MAIN}:17", DEV, PROD) in summary(report)


def test_a_change_reaches_only_its_units(tmp_path):
    report = review(tmp_path, BASE, {"live/prod/env.hcl": ("true", "false")})
    assert [root.path for root in report.roots] == [PROD]
    assert destroyed(report) == {PROD: ["aws_db_instance.main[0]"]}


def test_a_unit_that_moves_leaves_its_state_behind(tmp_path):
    report = review(tmp_path, BASE, {f"{DEV}/terragrunt.hcl": None, "live/dev/web/terragrunt.hcl": UNIT})
    assert [finding.rule for finding in report.findings] == ["state-abandoned"]


def test_a_new_unit_with_a_state_of_its_own_is_not_taken_for_a_deleted_one(tmp_path):
    other = UNIT.replace('"../../..//modules/app"', "local.nowhere")
    report = review(tmp_path, BASE, {f"{DEV}/terragrunt.hcl": None, "live/dev/web/terragrunt.hcl": other})
    assert [each for each in summary(report) if each[0] == "state-abandoned"] == [
        ("state-abandoned", "warning", f"{DEV}/terragrunt.hcl:1", DEV)
    ]


def test_a_unit_that_moves_with_a_fixed_key_does_not(tmp_path):
    base = BASE | {ROOT: BASE[ROOT].replace("path_relative_to_include()", "dirname(path_relative_to_include())")}
    report = review(tmp_path, base, {f"{DEV}/terragrunt.hcl": None, "live/dev/web/terragrunt.hcl": UNIT})
    assert (summary(report), destroyed(report)) == ([], {})


def test_a_missing_source_is_quoted_and_is_no_gap_besides(tmp_path):
    report = review(tmp_path, BASE, CASES["a source names no module"][0])
    assert "` `" not in report.findings[0].message
    assert report.unchecked == ()


def test_a_deleted_unit_leaves_its_state_behind(tmp_path):
    report = review(tmp_path, BASE, {f"{DEV}/terragrunt.hcl": None})
    assert summary(report) == [("state-abandoned", "warning", f"{DEV}/terragrunt.hcl:1", DEV)]


def test_providers_from_a_command_are_taken_as_given(tmp_path):
    report = review(tmp_path, BASE | FROM_A_COMMAND, {MAIN: ("aws.cdn", "aws.edge")})
    assert (summary(report), [root.path for root in report.roots]) == ([], [DEV, PROD])


@pytest.mark.parametrize("changes", [{ROOT: ('"cdn"', '"edge"')}, {"live/providers.sh": "changed"}])
def test_a_change_to_what_cannot_be_computed_is_unchecked(changes, tmp_path):
    base = BASE | FROM_A_COMMAND | {"live/providers.sh": ""}
    assert [gap.path for gap in review(tmp_path, base, changes).unchecked] == list(changes)
    assert review(tmp_path, base, {MAIN: RENAME}).unchecked == ()


def test_providers_that_go_out_of_sight_are_not_taken_as_deleted(tmp_path):
    report = review(tmp_path, BASE, FROM_A_COMMAND | {MAIN: (CERTIFICATE, "")})
    assert summary(report) == [("unreadable-change", "error", f"{ROOT}:7", DEV, PROD)]
    assert list(destroyed(report)) == [DEV, PROD]


def test_instances_from_a_dependency_stay_or_are_undecided(tmp_path):
    unit = UNIT.replace('["logs", "media"]', "dependency.names.outputs.all")
    unit += 'dependency "names" {\n  config_path = "../names"\n  mock_outputs = { all = ["mock"] }\n}\n'
    base = BASE | {f"{PROD}/terragrunt.hcl": unit}
    (same,) = review(tmp_path, base, {f"{PROD}/terragrunt.hcl": ('"mock"', '"other"')}).roots
    assert (same.destroyed, same.undecided) == ((), ())
    (other,) = review(tmp_path, base, {f"{PROD}/terragrunt.hcl": ("outputs.all", "outputs.some")}).roots
    assert (other.destroyed, len(other.undecided)) == ((), 1)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({f"{DEV}/terragrunt.hcl": ("../../..", '${get_env("MODULES")}')}, "terraform.source cannot be computed"),
        ({f"{DEV}/terragrunt.hcl": ("../../..", "git::https://example.com/m.git")}, "offline"),
        ({"live/qa/terragrunt.stack.hcl": "other {}\n"}, "not followed"),
    ],
)
def test_a_unit_that_is_not_understood_is_unchecked_and_loses_nothing(changes, cause, tmp_path):
    report = review(tmp_path, BASE, changes)
    assert any(cause in gap.reason for gap in report.unchecked), report.unchecked
    rules = {"offline": [], "not followed": ["invalid-config"]}.get(cause, ["unreadable-change"])
    assert ([one.rule for one in report.findings], destroyed(report)) == (rules, {})


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("tfr:///acme/app/aws?version=2.0.0", "tfr:///acme/app/aws?version=1.0.0", "version-downgrade"),
        ("git::https://example.com/m.git?ref=v2.0.0", "git::https://example.com/m.git?ref=v1.0.0", "version-downgrade"),
        ("git::https://example.com/m.git?ref=v2.0.0", "git::https://example.com/m.git?ref=main", "version-unpinned"),
    ],
)
def test_the_version_of_a_source(old, new, rule, tmp_path):
    base = BASE | {f"{DEV}/terragrunt.hcl": UNIT.replace("../../..//modules/app", old)}
    report = review(tmp_path, base, {f"{DEV}/terragrunt.hcl": (old, new)})
    assert summary(report) == [(rule, "warning", f"{DEV}/terragrunt.hcl:5", DEV)]


def test_a_unit_pinned_to_this_repository_meets_a_rename_when_its_ref_moves(tmp_path):
    top = tmp_path / "top"

    def commit(files):
        for path, text in files.items():
            (top / path).parent.mkdir(parents=True, exist_ok=True)
            (top / path).write_text(text)
        git = ["git", "-C", top, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for words in (["init", "-q"], ["add", "."], ["commit", "-q", "--no-gpg-sign", "-m", "test"]):
            subprocess.run([*git, *words], check=True)
        return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True)

    def reviewed(base, head):
        with (
            Repository.open(top) as repository,
            compare_commits(repository, base.strip(), head.strip()) as comparison,
            Fetcher(tmp_path / "cache", offline=True, own=repository) as fetcher,
        ):
            return analyse(comparison, fetcher)

    unit = UNIT.replace("../../..//modules/app", 'git::../../..//modules/app?ref=${trimspace(file("../ref"))}')
    pinned = commit({f"{PROD}/terragrunt.hcl": unit, "live/prod/ref": commit(BASE)})
    renamed = commit({MAIN: BASE[MAIN].replace(*RENAME)})
    assert [root.path for root in reviewed(pinned, renamed).roots] == [DEV]
    report = reviewed(renamed, commit({"live/prod/ref": renamed}))
    assert summary(report) == [("missing-moved", "error", "live/prod/ref:1", PROD)]
    assert destroyed(report) == {PROD: ["aws_db_instance.main[0]"]}


def test_an_optional_file_that_is_missing_gives_its_fallback(tmp_path):
    base = {
        "live/terragrunt.hcl": 'terraform {\n  source = try(yamldecode(file("own.yaml")).source, "../usual")\n}\n',
        "usual/main.tf": 'resource "terraform_data" "a" {}\n',
        "other/main.tf": "locals {}\n",
    }
    for changes in ({"usual/main.tf": "locals {}\n"}, {"live/own.yaml": "source: ../other\n"}):
        report = review(tmp_path, base, changes)
        assert destroyed(report) == {"live": ["terraform_data.a"]}
        assert not report.unchecked


@pytest.mark.parametrize(
    ("edit", "is_listed"),
    [(("# old", "# new"), False), (("size = 1", "size = 2"), True), (('"RELEASE"', '"OTHER"'), True)],
)
def test_a_release_that_the_pipeline_chooses_is_a_gap_only_where_the_change_bears_on_it(edit, is_listed, tmp_path):
    source = 'git::https://modules.invalid/m.git//db?ref=v${get_env("RELEASE")}'
    unit = f'# old\nterraform {{\n  source = "{source}"\n}}\ninputs = {{\n  size = 1\n}}\n'
    report = review(tmp_path, {"live/terragrunt.hcl": unit}, {"live/terragrunt.hcl": edit})
    assert bool(report.unchecked) is is_listed
    assert all("cannot be computed" in gap.cause for gap in report.unchecked)


@pytest.mark.parametrize("address", ["git::https://modules.invalid/m.git?ref=v", "tfr:///acme/m/aws?version="])
def test_a_release_that_comes_to_be_chosen_by_the_pipeline_is_not_taken_for_none(address, tmp_path):
    unit = f'terraform {{\n  source = "{address}1.0.0"\n}}\n'
    report = review(tmp_path, {"live/terragrunt.hcl": unit}, {"live/terragrunt.hcl": ("1.0.0", '${get_env("V")}')})
    assert summary(report) == []
    assert report.unchecked


@pytest.mark.parametrize(
    ("provider", "expected"),
    [
        ('{ region = "us-east-1", token = get_env("T") }', "provider-retargeted"),
        ('{ region = "eu-west-1", alias = get_env("A") }', "unreadable-change"),
    ],
)
def test_generated_json_is_read_where_only_settings_are_unknown(provider, expected, tmp_path):
    old = '{ region = "eu-west-1", token = get_env("T") }'
    contents = f"jsonencode({{ provider = {{ aws = {old} }} }})"
    unit = f'generate "p" {{\n  path = "p.tf.json"\n  if_exists = "overwrite"\n  contents = {contents}\n}}\n'
    base = {"live/terragrunt.hcl": unit, "live/main.tf": 'resource "aws_vpc" "a" {}\n'}
    assert expected in {each[0] for each in summary(review(tmp_path, base, {"live/terragrunt.hcl": (old, provider)}))}


@pytest.mark.parametrize("path", ["part/made.tf", "${get_repo_root()}/app/part/made.tf"])
def test_a_file_that_is_generated_into_a_called_module_is_part_of_it(path, tmp_path):
    def unit(name):
        contents = f'output \\"{name}\\" {{ value = 1 }}'
        return f'generate "made" {{\n  path = "{path}"\n  if_exists = "overwrite"\n  contents = "{contents}"\n}}\n'

    files = {
        "app/terragrunt.hcl": unit("size"),
        "app/main.tf": 'module "part" {\n  source = "./part"\n}\noutput "o" {\n  value = module.part.size\n}\n',
        "app/part/main.tf": "# The rest is generated.\n",
    }
    added = review(tmp_path, {}, files)
    assert (added.findings, added.unchecked) == ((), ())
    assert review(tmp_path, files, {"app/terragrunt.hcl": unit("other")}).would_fail


def test_a_bound_that_is_generated_into_a_called_module_caps_no_other_root(tmp_path):
    contents = json.dumps(requires("5.1.0"))
    files = {
        "app/terragrunt.hcl": f'generate "v" {{\npath = "part/v.tf"\nif_exists = "skip"\ncontents = {contents}\n}}\n',
        "app/main.tf": 'module "part" {\n  source = "./part"\n}\n',
        "app/part/main.tf": 'resource "aws_sqs_queue" "a" {}\n',
    }
    assert review(tmp_path, files, {"app/more.tf": 'resource "aws_sqs_queue" "b" {}\n'}).findings == ()
