import pytest

from bot.providers.deletion import ANY_KIND, EFFECTS, OF_PROVIDER
from bot.providers.library import history_of
from tests.reviewing import BACKEND, call, placed, requires, resource, review


def evidence(kind, rest="", others=None, **arguments):
    provider = kind.split("_")[0]
    kept = BACKEND + (rest or requires({"aws": "~> 6.0", "google": "~> 7.0", "azurerm": "~> 4.0"}[provider], provider))
    (finding,) = review({"main.tf": kept + resource(kind, "a", **arguments), **(others or {})}, kept).findings
    assert not finding.real_names
    return finding.evidence


@pytest.mark.parametrize("kind", sorted(EFFECTS.keys() - {ANY_KIND}))
def test_the_provider_has_each_setting(kind):
    release = history_of(kind.split("_")[0]).releases[-1]
    for path in {path for effect in EFFECTS[kind] for path in effect.when}:
        assert release.attribute("provider" if path.startswith(OF_PROVIDER) else kind, path.split(".")), path


@pytest.mark.parametrize(
    ("kind", "arguments", "said"),
    [
        ("aws_s3_bucket", {}, "does not set `force_destroy`, so the apply will fail if it has objects"),
        ("aws_s3_bucket", {"force_destroy": '"true"'}, "has `force_destroy = true`, so all its objects are deleted"),
        ("aws_db_instance", {}, "does not set `final_snapshot_identifier`, so the apply will fail"),
        ("aws_db_instance", {"final_snapshot_identifier": '"x"'}, "sets `final_snapshot_identifier`, so a final"),
        ("aws_db_instance", {"skip_final_snapshot": "true"}, "no final snapshot"),
        ("aws_db_instance", {"skip_final_snapshot": "true", "deletion_protection": "true"}, "the apply will fail"),
        ("aws_secretsmanager_secret", {}, "= 30` by default, so it can be restored for 30 days"),
        ("aws_secretsmanager_secret", {"recovery_window_in_days": "0"}, "it cannot be restored"),
        ("aws_kms_key", {"deletion_window_in_days": "7"}, "restored for 7 days"),
        ("aws_dynamodb_table", {}, "takes no backup"),
        ("google_bigquery_table", {}, "has `deletion_protection = true` by default, so the apply will fail"),
        ("google_project", {}, "has `deletion_policy = PREVENT` by default"),
    ],
)
def test_it_tells_how_the_deletion_goes(kind, arguments, said):
    assert said in evidence(kind, **arguments)


@pytest.mark.parametrize(
    ("kind", "rest", "arguments"),
    [
        ("aws_s3_bucket", 'variable "x" {}\n', {"force_destroy": "var.x"}),
        ("aws_db_instance", 'variable "x" {}\n', {"skip_final_snapshot": "var.x"}),
        # That release deletes the images without being asked.
        ("aws_ecr_repository", requires("~> 3.0"), {}),
        # The default changes between the releases that are allowed.
        ("google_project", requires(">= 5.0", "google"), {}),
    ],
)
def test_it_says_nothing_of_a_setting_that_is_not_known(kind, rest, arguments):
    assert ", so " not in evidence(kind, rest, **arguments)


@pytest.mark.parametrize(
    ("version", "features", "said"),
    [
        ("~> 4.0", "", "the apply will fail if anything else is left"),
        ("~> 4.0", "resource_group {\nprevent_deletion_if_contains_resources = false\n}\n", "all that is in the group"),
        ("~> 2.0", "", "with it. Nothing new"),
    ],
)
def test_the_provider_decides_for_a_resource_group(version, features, said):
    provider = f'provider "azurerm" {{\nfeatures {{\n{features}}}\n}}\n'
    assert said in evidence("azurerm_resource_group", requires(version, "azurerm") + provider)


@pytest.mark.parametrize(("policy", "rules"), [("ABANDON", []), ("DELETE", ["data-destroyed"])])
def test_what_the_provider_abandons_is_not_lost(policy, rules):
    report = review(BACKEND + resource("google_sql_database", "a", deletion_policy=f'"{policy}"'), BACKEND)
    assert [rule for rule, *_ in placed(report)] == rules


def test_it_names_the_files_that_still_name_the_object():
    others = {
        "k8s/job.yaml": "bucket: gs://acme-invoices/2024\n",
        "k8s/other.yaml": "bucket: acme-invoices-old\nand: my-acme-invoices\n",
        "reader/main.tf": 'data "aws_s3_bucket" "b" {\n  bucket = "acme-invoices"\n}\n',
        "twin/main.tf": resource("aws_s3_bucket", "b", bucket='"acme-invoices"'),
    }
    said = evidence("aws_s3_bucket", others=others, bucket='"acme-invoices"')
    assert said.endswith("is still in `k8s/job.yaml` and `reader/main.tf`.")
    assert "acme-invoices" not in said
    assert "still in" not in evidence("aws_s3_bucket", others={"a.yaml": "logs"}, bucket='"logs"')


def test_a_change_cannot_probe_for_the_name():
    base = BACKEND + resource("aws_s3_bucket", "a", bucket='"acme-invoices"')
    (finding,) = review(base, {"main.tf": BACKEND, "guess.yaml": "acme-invoices"}).findings
    assert "guess" not in finding.evidence


def test_a_name_that_the_other_deployments_may_give_too_is_not_looked_for():
    root = (
        BACKEND
        + 'variable "names" {}\n'
        + resource("aws_s3_bucket", "a", for_each="toset(var.names)", bucket="each.key")
    )
    names = 'names = ["acme-dev-files", "acme-any-files"]\n'
    base = {
        "main.tf": root,
        "dev.tfvars": names,
        "prod.tfvars": names,
        "a.sh": "acme-dev-files",
        "b.sh": "acme-any-files",
    }
    (finding,) = review(base, {"dev.tfvars": "names = []\n"}).findings
    assert finding.evidence.endswith("is still in `a.sh`.")


def test_what_lies_in_a_deleted_object_is_told_with_it():
    parts = [
        resource("azurerm_resource_group", "g", name='"g"'),
        resource("azurerm_mssql_server", "s", resource_group_name="azurerm_resource_group.g.name"),
        resource("azurerm_mssql_database", "d", server_id="azurerm_mssql_server.s.id"),
        resource("aws_kms_key", "k"),
        resource("aws_db_instance", "i", kms_key_id="aws_kms_key.k.arn"),
    ]
    assert {each.addresses for each in review(BACKEND + "".join(parts), BACKEND).findings} == {
        ("azurerm_resource_group.g", "azurerm_mssql_server.s", "azurerm_mssql_database.d"),
        ("aws_kms_key.k",),
        ("aws_db_instance.i",),
    }


def test_a_view_is_not_said_to_hold_data_or_to_be_hard_to_rebuild():
    view = 'resource "google_bigquery_table" "v" {\n  view {\n    query = "SELECT 1"\n  }\n}\n'
    (finding,) = review(BACKEND + view, BACKEND).findings
    assert finding.evidence.startswith("That is a database that is made from another")
    assert not finding.loses_data


@pytest.mark.parametrize(
    ("directory", "bucket", "severity"),
    [
        ("samples/a", "<your bucket>", "warning"),
        ("examples/a", "EXAMPLE_BUCKET", "warning"),
        ("examples/a", "acme-state", "error"),
        ("envs/test", "example-state", "error"),
    ],
)
def test_an_example_whose_backend_is_to_be_filled_in_has_no_data_to_lose(directory, bucket, severity):
    backend = f'terraform {{\n  backend "s3" {{\n    bucket = "{bucket}"\n    key = "k"\n  }}\n}}\n'
    old, new = (
        {f"{directory}/main.tf": backend + resource("aws_s3_bucket", "a", bucket=name)} for name in ('"one"', '"two"')
    )
    assert [(each.rule, each.severity.value) for each in review(old, new).findings] == [("resource-replaced", severity)]


@pytest.mark.parametrize(("label", "is_named"), [("files", True), ("this", False)])
def test_a_new_block_of_the_same_label_is_named(label, is_named):
    head = {
        "main.tf": BACKEND + call("env", "./env", for_each='toset(["dev", "prod"])', name="each.key"),
        "env/main.tf": 'variable "name" {}\n' + resource("aws_s3_bucket", label, bucket='"files-${var.name}"'),
    }
    (finding,) = review({"main.tf": BACKEND + resource("aws_s3_bucket", label, bucket='"old"')}, head).findings
    assert (f'`module.env["prod"].aws_s3_bucket.{label}`' in finding.evidence) is is_named
    assert ("Nothing new" in finding.evidence) is not is_named


SIZES = 'variable "names" {}\nvariable "on" {}\nvariable "size" {}\nvariable "usual" {\n  default = %s\n}\n'
COUNTED = "locals {\n  listed = length(var.names)\n  passed = var.size\n}\n"
INPUTS = {"names": '["a", "b"]', "on": "true", "size": "2"}


@pytest.mark.parametrize(
    ("count", "edited", "value", "severity"),
    [
        ("local.listed", "names", '["a"]', "warning"),
        ("var.on ? length(var.names) : 0", "names", '["a"]', "warning"),
        ("var.on ? local.passed : 0", "size", "1", "warning"),
        ("var.on ? length(var.names) : 1", "on", "false", "error"),
        ("var.size > 1 ? local.listed : 0", "size", "1", "error"),
        ("var.usual", "usual", "1", "error"),
    ],
)
def test_to_lower_a_count_is_plain_wherever_its_number_is_written(count, edited, value, severity):
    def files(usual=2, **inputs):
        return {
            "main.tf": BACKEND + SIZES % usual + COUNTED + resource("aws_ebs_volume", "v", count=count),
            "terraform.tfvars": "".join(f"{name} = {given}\n" for name, given in (INPUTS | inputs).items()),
        }

    assert [each[:2] for each in placed(review(files(), files(**{edited: value})))] == [("data-destroyed", severity)]


def test_a_count_that_refers_to_itself_gives_no_number():
    looped = "locals {\n  a = true ? 2 : local.b\n  b = local.a\n}\n" + BACKEND
    base, head = (looped + resource("aws_ebs_volume", "v", count=count) for count in ("local.a", "true ? 1 : local.a"))
    assert not review(base, head).unchecked
