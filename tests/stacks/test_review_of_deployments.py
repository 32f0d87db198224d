"""Each family of analyzers, from two commits of a root that is applied several times to the report."""

import pytest

from tests.stacks.terragrunt.reviewing import destroyed, review, summary

MAIN, PROD, DEV = "app/main.tf", "app/env/prod.tfvars", "app/env/dev.tfvars"
BASE = {
    MAIN: """variable "region" {}
variable "replica" { default = false }
variable "buckets" { default = [] }
provider "aws" {
  region = var.region
}
provider "aws" {
  alias  = "replica"
  region = "us-east-1"
}
resource "aws_db_instance" "replica" {
  count      = var.replica ? 1 : 0
  provider   = aws.replica
  identifier = "replica"
}
resource "aws_s3_bucket" "this" {
  for_each = toset(var.buckets)
  bucket   = each.key
}
module "queue" {
  source = "../modules/queue"
}
""",
    "app/versions.tf": 'terraform {\n  required_providers {\n    aws = { version = "~> 5.0" }\n  }\n}\n',
    "modules/queue/main.tf": 'resource "aws_sqs_queue" "jobs" {\n  name = "jobs"\n}\n',
    DEV: 'region = "eu-west-1"\nbuckets = ["logs"]\n',
    PROD: 'region = "eu-west-1"\nbuckets = ["logs", "media"]\nreplica = true\n',
}
REPLICA = BASE[MAIN][BASE[MAIN].index('provider "aws" {\n  alias') : BASE[MAIN].index('resource "aws_s3_bucket"')]
RENAME = ('"aws_db_instance" "replica"', '"aws_db_instance" "standby"')
NESTED = {"modules/queue/provider.tf": 'provider "aws" {\n  region = "eu-west-1"\n}\n'}
BY_WORKSPACE = {MAIN: BASE[MAIN].replace("var.replica ?", 'terraform.workspace == "prod" ?')}
ATLANTIS = {"atlantis.yaml": "version: 3\nprojects:\n- {dir: app, workspace: dev}\n- {dir: app, workspace: prod}\n"}
POLICY = {
    ".foreshock.hcl": "".join(
        f'deployment "{name}" {{\n  root = "app"\n  workspace = "{name}"\n  var_files = ["env/{name}.tfvars"]\n}}\n'
        for name in ("dev", "prod")
    )
}
GIT_CRYPT = b"\0GITCRYPT\0\x8f\x01\xfe"
SOPS = '{\n  "data": "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]",\n  "sops": {"version": "3.9.0"}\n}\n'


def named(finding):
    return [name for name in ("dev", "prod") if f"`{name}`" in finding.message or f"({name})" in finding.message]


@pytest.mark.parametrize(
    "declared", [{}, ATLANTIS | BY_WORKSPACE, POLICY | BY_WORKSPACE], ids=["layout", "atlantis", "policy"]
)
@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({MAIN: RENAME}, ("missing-moved", "error", f"{MAIN}:11")),
        ({PROD: ("eu-west-1", "eu-north-1")}, ("provider-retargeted", "warning", f"{PROD}:1")),
        ({PROD: (', "media"', "")}, ("data-destroyed", "warning", f"{PROD}:2")),
    ],
)
def test_a_finding_names_the_one_deployment_that_it_hits(declared, changes, expected, tmp_path):
    report = review(tmp_path, BASE | declared, changes)
    assert summary(report) == [(*expected, "app")]
    assert named(report.findings[0]) == ["prod"]


def test_only_the_deployment_with_the_resource_needs_its_provider(tmp_path):
    report = review(tmp_path, BASE, {MAIN: (REPLICA, "")})
    (orphaned,) = [finding for finding in report.findings if finding.rule == "provider-orphaned"]
    assert named(orphaned) == ["prod"]


def test_each_deployment_has_its_own_forecast(tmp_path):
    report = review(tmp_path, BASE, {MAIN: ('"aws_s3_bucket" "this"', '"aws_s3_bucket" "all"')})
    logs, media = (f'aws_s3_bucket.this["{name}"]' for name in ("logs", "media"))
    assert destroyed(report) == {"dev": [logs], "prod": [logs, media]}
    assert [finding.rule for finding in report.findings] == ["missing-moved"]


@pytest.mark.parametrize(
    ("base", "changes", "expected"),
    [
        ({}, NESTED, ("nested-provider", "warning", "modules/queue/provider.tf:1")),
        (
            NESTED,
            {MAIN: ('queue"\n}', 'queue"\n  depends_on = [aws_s3_bucket.this]\n}')},
            ("nested-provider-conflict", "error", f"{MAIN}:22"),
        ),
        (
            {},
            {"modules/queue/versions.tf": BASE["app/versions.tf"].replace("~> 5.0", ">= 6.0")},
            ("version-conflict", "error", "modules/queue/versions.tf:3"),
        ),
    ],
)
def test_what_hits_every_deployment_is_said_once(base, changes, expected, tmp_path):
    assert summary(review(tmp_path, BASE | base, changes)) == [(*expected, "app")]


def test_a_module_version_that_one_deployment_takes_back(tmp_path):
    module = 'variable "release" {}\nmodule "vpc" {\n  source  = "acme/vpc/aws"\n  version = var.release\n}\n'
    base = BASE | {"app/vpc.tofu": module} | {path: BASE[path] + 'release = "2.0.0"\n' for path in (DEV, PROD)}
    report = review(tmp_path, base, {PROD: ("2.0.0", "1.0.0")})
    assert summary(report) == [("version-downgrade", "warning", f"{PROD}:4", "app")]
    assert named(report.findings[0]) == ["prod"]


@pytest.mark.parametrize(
    "changes",
    [
        {"app/env/qa.tfvars": 'region = "us-east-2"\n'},
        {PROD: None, "app/envs/prod/terraform.tfvars": BASE[PROD]},
        {PROD: None, "app/env/production.tfvars": BASE[PROD]},
        {"app/env/common.tfvars": 'region = "eu-west-1"\n', PROD: ('region = "eu-west-1"\n', "")},
        ATLANTIS,
    ],
)
def test_rearranging_deployments_destroys_nothing(changes, tmp_path):
    report = review(tmp_path, BASE, changes)
    assert (summary(report), destroyed(report), [root.path for root in report.roots]) == ([], {}, ["app"])


def test_a_deployment_is_followed_when_its_file_is_renamed(tmp_path):
    report = review(tmp_path, BASE, {PROD: None, "app/env/production.tfvars": BASE[PROD], MAIN: RENAME})
    assert summary(report) == [("missing-moved", "error", f"{MAIN}:11", "app")]


def test_a_project_is_followed_when_it_gets_a_name(tmp_path):
    report = review(
        tmp_path, BASE | ATLANTIS, {"atlantis.yaml": ("workspace: prod", "workspace: prod, name: live"), MAIN: RENAME}
    )
    assert summary(report) == [("missing-moved", "error", f"{MAIN}:11", "app")]


@pytest.mark.parametrize("encrypted", [GIT_CRYPT, SOPS], ids=["git-crypt", "sops"])
class TestAnEncryptedFile:
    def test_hides_no_rename(self, encrypted, tmp_path):
        report = review(tmp_path, BASE | {PROD: encrypted}, {MAIN: RENAME})
        assert summary(report) == [("missing-moved", "error", f"{MAIN}:11", "app")]

    def test_gives_the_same_instances_on_both_sides(self, encrypted, tmp_path):
        report = review(tmp_path, BASE | {PROD: encrypted}, {MAIN: ('identifier = "replica"', 'identifier = "b"')})
        assert (summary(report), report.roots[0].destroyed, report.roots[0].undecided) == ([], (), ())

    def test_that_changes_is_unchecked_and_no_loss(self, encrypted, tmp_path):
        for base in (BASE, BASE | {PROD: encrypted}):
            report = review(tmp_path, base, {PROD: encrypted + encrypted[-1:]})
            assert destroyed(report) == {}
            opened = [("unreadable-change", "error", f"{PROD}:1", "app")] if base is BASE else []
            assert summary(report) == opened
            assert report.roots[0].undecided
            assert [(gap.path, "encrypted" in gap.reason) for gap in report.unchecked] == [(PROD, True)]


@pytest.mark.parametrize("base", [{}, ATLANTIS])
def test_breaking_the_atlantis_file_is_not_silent(base, tmp_path):
    report = review(tmp_path, BASE | base, {"atlantis.yaml": "projects: ["})
    assert ([gap.path for gap in report.unchecked], summary(report)) == (["atlantis.yaml"], [])


def test_a_declared_file_outside_the_usual_layouts_reaches_its_root(tmp_path):
    policy = 'deployment "prod" {\n  root = "app"\n  var_files = ["../settings/live.tfvars"]\n}\n'
    base = BASE | {".foreshock.hcl": policy, "settings/live.tfvars": BASE[PROD]}
    report = review(tmp_path, base, {"settings/live.tfvars": (', "media"', "")})
    assert destroyed(report) == {"prod": ['aws_s3_bucket.this["media"]']}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"app/config/backend-prod.tf": 'bucket = "b"\nkey = "prod"\n'}, []),
        ({"app/config/backend-dev.tf": 'bucket = "b"\nkey = "other"\n'}, [("state-abandoned", "app")]),
        ({"app/backend-dev.tf": 'bucket = "b"\nkey = "dev"\n'}, [("invalid-config", "app")]),
    ],
)
def test_a_backend_file_may_have_the_suffix_of_configuration_outside_the_root(changes, expected, tmp_path):
    base = {
        MAIN: 'terraform {\n  backend "s3" {}\n}\nresource "aws_sqs_queue" "jobs" {}\n',
        "app/config/backend-dev.tf": 'bucket = "b"\nkey = "dev"\n',
        "deploy.sh": 'terraform -chdir=app init -backend-config="config/backend-${ENV}.tf"\n',
    }
    report = review(tmp_path, base, changes)
    assert [(each.rule, *each.roots) for each in report.findings] == expected
    assert report.fails or report.unchecked == ()
