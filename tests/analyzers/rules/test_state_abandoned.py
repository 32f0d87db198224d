import pytest

from tests.reviewing import BACKEND, call, placed, resource, review

THING = resource("aws_x", "x")


def cloud(workspaces, kind="cloud"):
    return f"terraform {{\n  {kind} {{\n    workspaces {{\n      {workspaces}\n    }}\n  }}\n}}\n{THING}"


@pytest.mark.parametrize(
    ("before", "after", "rule"),
    [
        (cloud('name = "a"'), cloud('name = "a"\n      project = "p"'), None),
        (cloud('name = "a"', 'backend "remote"'), cloud('name = "a"'), None),
        (cloud('name = ""', 'backend "remote"'), cloud('name = "a"', 'backend "remote"'), None),
        (cloud('name = "a"', 'backend "remote"'), cloud('name = "b"'), "state-abandoned"),
    ],
)
def test_where_the_state_lives(before, after, rule):
    assert [finding.rule for finding in review(before, after).findings] == ([rule] if rule else [])


def test_a_deleted_root_names_what_is_precious_in_its_modules():
    base = {"a/main.tf": BACKEND + call("m", "../m"), "m/main.tf": resource("aws_db_instance", "d", count=2)}
    (finding,) = review(base, {"a/main.tf": None}).findings
    assert finding.evidence.endswith("Among what it manages is `module.m.aws_db_instance.d`.")


@pytest.mark.parametrize(
    ("key", "policy", "severities"),
    [
        ("app", "", {"resource-replaced": "error", "data-destroyed": "warning"}),
        ("other", "", {"resource-replaced": "warning", "data-destroyed": "note", "state-abandoned": "warning"}),
        (
            "other",
            'protect "all" {\n  types = ["aws_*"]\n}\n',
            {"resource-protected": "error", "state-abandoned": "warning"},
        ),
    ],
)
def test_a_loss_in_a_root_that_takes_another_state_is_not_sure(key, policy, severities):
    before = BACKEND + resource("aws_s3_bucket", "b", bucket='"old"') + resource("aws_kms_key", "k")
    after = BACKEND.replace("app", key) + resource("aws_s3_bucket", "b", bucket='"new"')
    report = review({"main.tf": before, ".foreshock.hcl": policy}, after)
    assert {rule: severity for rule, severity, _ in placed(report)} == severities


@pytest.mark.parametrize(
    ("bucket", "modal", "loss"),
    [
        ('get_env("OTHER")', "may", "error"),
        ('"${get_env("STATE")}"', None, "error"),
        ('"new-${get_env("STATE")}-b"', "will", "warning"),
    ],
)
def test_only_a_state_that_surely_is_another_makes_a_loss_unsure(bucket, modal, loss):
    def unit(bucket, name):
        state = f'remote_state {{\n  backend = "s3"\n  config  = {{ bucket = {bucket}, key = "app" }}\n}}\n'
        backend = 'terraform {\n  backend "s3" {}\n}\n'
        return {"terragrunt.hcl": state, "main.tf": backend + resource("aws_s3_bucket", "b", bucket=f'"{name}"')}

    was = '"new-${get_env("STATE")}-a"' if modal == "will" else 'get_env("STATE")'
    found = {each.rule: each for each in review(unit(was, "a"), unit(bucket, "b")).findings}
    assert found.pop("resource-replaced").severity == loss
    assert [each.consequence.split()[1] for each in found.values()] == [modal] * bool(modal)
