import pytest

from tests.reviewing import BACKEND, resource, review

THING = resource("aws_sqs_queue", "jobs", name='"jobs"')


def cloud(name, organization="acme"):
    settings = f'organization = "{organization}"\n    workspaces {{ name = "{name}" }}'
    return f"terraform {{\n  cloud {{\n    {settings}\n  }}\n}}\n{THING}"


def admin(name, label="app"):
    workspace = resource("tfe_workspace", label, name="local.name")
    return f'locals {{ name = "{name}" }}\n' + cloud("admin") + workspace


BASE = {"app/main.tf": cloud("old"), "admin/main.tf": admin("old")}


def test_a_workspace_that_the_change_renames_is_not_abandoned():
    assert review(BASE, {"app/main.tf": cloud("new"), "admin/main.tf": admin("new")}).findings == ()


@pytest.mark.parametrize(
    "head",
    [
        {"app/main.tf": cloud("new")},
        {"app/main.tf": cloud("new"), "admin/main.tf": admin("other")},
        {"app/main.tf": cloud("new"), "admin/main.tf": admin("new", label="another")},
        {"app/main.tf": cloud("new", "other"), "admin/main.tf": admin("new")},
    ],
)
def test_any_other_workspace_is_and_cannot_be_migrated_to(head):
    [finding] = [finding for finding in review(BASE, head).findings if finding.rule == "state-abandoned"]
    assert ("state pull" in finding.cure, "-migrate-state" in finding.cure) == (True, False)


def test_a_workspace_that_can_no_longer_be_planned_has_no_forecast():
    def files(row):
        table = 'locals {\n  sizes = { dev = "small", prod = "large" }\n}\n'
        return BACKEND + table + resource("aws_s3_bucket", "b", bucket=row)

    report = review(
        files('lookup(local.sizes, terraform.workspace, "small")'), files("local.sizes[terraform.workspace]")
    )
    assert (report.findings, report.roots[0].maybe_replaced) == ((), ())
    assert [gap.reason for gap in report.unchecked] == [
        "a plan now fails in any workspace but dev, prod, and others may have a state"
    ]
