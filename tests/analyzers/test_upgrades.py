"""What an upgrade of a module means for its caller."""

import pytest

from bot.forecasts import ModuleUpgrade, ValueChange
from tests.analyzers.test_concealing import told
from tests.oracle.casefile import Case
from tests.reviewing import call, requires, resource


def release(days, provider, **others):
    variables = "".join(f'variable "{name}" {{\n  default = {days}\n}}\n' for name in ("initech_days", "given"))
    used = resource("terraform_data", "initech", input="var.initech_days")
    return {"main.tf": variables + used + requires(provider, "null"), **others}


def upgrade(version, files):
    def caller(version):
        return {"main.tf": call("m", "acme/app/null", version=f'"{version}"', given=1)}

    registry = {"acme/app/null@1.0.0": release(7, ">= 3.0"), f"acme/app/null@{version}": release(30, ">= 3.2") | files}
    return Case("upgrade", "", caller("1.0.0"), caller(version), [], registry=registry)


DOCS = dict.fromkeys(("CHANGELOG.md", "docs/UPGRADE-1.0.md", "docs/UPGRADE-2.0.md", "docs/UPGRADE-3.0.md"), "")


@pytest.mark.parametrize(
    ("version", "files", "page", "title"),
    [
        ("3.1.0", DOCS, "docs/UPGRADE-2.0.md", "upgrade guide"),
        ("1.1.0", DOCS, "CHANGELOG.md", "changelog"),
        ("2.0.0", {}, "", ""),
    ],
)
def test_an_upgrade_has_the_defaults_that_the_caller_relies_on(version, files, page, title, tmp_path):
    report, _ = told(upgrade(version, files), tmp_path, "nothing is private")
    link = page and f"https://github.com/acme/terraform-null-app/blob/HEAD/{page}"
    defaults, constraints = (
        (ValueChange("initech_days", "7", "30"),),
        (ValueChange("hashicorp/null", ">= 3.0.0", ">= 3.2.0"),),
    )
    assert report.roots[0].upgrades == (
        ModuleUpgrade("module.m", "1.0.0", version, defaults, constraints, link, title),
    )


def test_of_a_private_module_only_the_releases_and_counts_are_told(tmp_path):
    report, printed = told(upgrade("2.0.0", DOCS), tmp_path, "acme/app")
    root = report.roots[0]
    assert root.upgrades == (ModuleUpgrade("module.m", "1.0.0", "2.0.0"),)
    assert [(each.address, each.arguments) for each in root.changes] == [(root.updated[0], ())]
    assert "initech" not in printed


@pytest.mark.parametrize(("name", "lost"), [("user", ("module.user.terraform_data.a",)), ("_first", ())])
def test_a_path_into_the_package_of_an_earlier_call_follows_its_release(name, lost, tmp_path):
    def caller(version):
        package = call("all", "acme/app/null", version=f'"{version}"')
        return {"main.tf": package + call(name, "./.terraform/modules/all/modules/x")}

    registry = {
        "acme/app/null@1.0.0": {"main.tf": "locals {}\n", "modules/x/main.tf": resource("terraform_data", "a")},
        "acme/app/null@2.0.0": {"main.tf": "locals {}\n", "modules/x/main.tf": "locals {}\n"},
    }
    report, _ = told(Case("path", "", caller("1.0.0"), caller("2.0.0"), [], registry=registry), tmp_path, "none")
    assert report.roots[0].destroyed == lost
    assert [each.cause.place.line for each in report.roots[0].changes] == [3] * len(lost)
