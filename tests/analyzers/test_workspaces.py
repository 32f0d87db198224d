import pytest

from tests.reviewing import resource, review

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
