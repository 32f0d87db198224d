import pytest

from tests.reviewing import BACKEND, call, placed, resource, review


def sourced(name, source):
    return f'terraform {{\n  required_providers {{\n    {name} = {{ source = "{source}" }}\n  }}\n}}\n'


def with_module(root, child):
    return review(root, {"call.tf": call("child", "./child"), "child/main.tf": child})


def test_a_module_does_not_inherit_a_source():
    report = with_module(sourced("datadog", "DataDog/datadog"), resource("datadog_monitor", "a"))
    assert placed(report) == [("provider-wiring", "error", "child/main.tf:1")]
    assert '`datadog = { source = "datadog/datadog" }`' in report.findings[0].cure


@pytest.mark.parametrize(
    ("root", "child"),
    [
        (
            sourced("datadog", "DataDog/datadog"),
            sourced("datadog", "DataDog/datadog") + resource("datadog_monitor", "a"),
        ),
        (sourced("github", "integrations/github"), resource("github_team", "a")),
        ("locals {}\n", resource("datadog_monitor", "a")),
    ],
    ids=["sourced in both", "the name exists under hashicorp", "sourced nowhere"],
)
def test_quiet(root, child):
    assert "provider-wiring" not in [finding.rule for finding in with_module(root, child).findings]


def test_an_unread_file_may_define_a_new_alias_but_not_one_that_the_change_drops():
    alias, user = 'provider "null" { alias = "a" }\n', resource("null_resource", "a", provider="null.a")
    base = {"main.tf": user, "providers.tf": alias, "secret.tf": b"\0GITCRYPT\0"}
    assert not review(base, {"new.tf": resource("null_resource", "b", provider="null.b")}).findings
    assert "provider-wiring" in [finding.rule for finding in review(base, {"providers.tf": None}).findings]


@pytest.mark.parametrize(("setting", "is_blocked"), [('  region = "us-west-2"\n', False), ("", True)])
def test_a_module_may_configure_the_alias_that_it_asks_for(setting, is_blocked):
    asks = "terraform {\n  required_providers {\n    aws = { configuration_aliases = [aws.mail] }\n  }\n}\n"
    head = {"main.tf": call("m", "./m"), "m/main.tf": asks + f'provider "aws" {{\n  alias = "mail"\n{setting}}}\n'}
    report = review(resource("terraform_data", "k"), head)
    assert any(finding.rule == "provider-wiring" for finding in report.findings) == is_blocked


@pytest.mark.parametrize(
    ("start", "alias", "severity"), [("", "dns", "warning"), ("", "other", "error"), (BACKEND, "dns", "error")]
)
def test_a_directory_that_nothing_runs_may_be_meant_for_terragrunt(start, alias, severity):
    generated = f'generate "p" {{\n  contents = <<EOF\nprovider "aws" {{\n  alias = "{alias}"\n}}\nEOF\n}}\n'
    before, after = (start + resource("aws_vpc", "a", **more) for more in ({}, {"provider": "aws.dns"}))
    report = review({"m/main.tf": before, "root.hcl": generated}, {"m/main.tf": after})
    assert [each[:2] for each in placed(report)] == [("provider-wiring", severity)]
