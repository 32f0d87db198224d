"""An example has no state, and may be ahead of the release that it calls."""

import pytest

from bot.report.groups import grouped
from bot.sources.modules.fetcher import Fetcher, Package
from bot.sources.trees.memory import MemoryTree
from tests.reviewing import BACKEND, call, placed, resource, review

ALIAS = 'provider "aws" {\n  alias  = "other"\n  region = "eu-west-1"\n}\n'
PROTECTED = 'resource "terraform_data" "a" {\n  count = %d\n  lifecycle {\n    prevent_destroy = true\n  }\n}\n'


def verdicts(report):
    return [(rule, severity) for rule, severity, _ in placed(report)]


@pytest.mark.parametrize(
    ("rule", "old", "new"),
    [
        ("provider-orphaned", ALIAS + resource("aws_sns_topic", "t", provider="aws.other"), "\n"),
        ("resource-protected", PROTECTED % 1, PROTECTED % 0),
    ],
)
@pytest.mark.parametrize(("backend", "severity"), [("", "warning"), (BACKEND, "error")])
def test_a_plan_that_fails_only_against_a_state_blocks_only_where_there_is_one(rule, old, new, backend, severity):
    report = review({"examples/a/main.tf": backend + old}, {"examples/a/main.tf": backend + new})

    assert verdicts(report) == [(rule, severity)]


def module(*names):
    return "".join(f'variable "{name}" {{\n  default = 1\n}}\n' for name in names)


@pytest.mark.parametrize(
    ("root", "released", "severity"),
    [("examples/a", "abc", "warning"), ("examples/a", "abcxyz", "error"), ("live", "abc", "error")],
)
def test_an_example_may_set_what_only_the_next_release_of_its_own_module_has(monkeypatch, root, released, severity):
    package = Package(MemoryTree({"modules/m/main.tf": module(*released).encode()}), "modules/m", "acme/m/aws@1", None)
    monkeypatch.setattr(Fetcher, "module", lambda *_, **__: package)
    source = "acme/m/aws//modules/m"
    base = {"modules/m/main.tf": module(*"abc"), f"{root}/main.tf": call("m", source)}
    head = {"modules/m/main.tf": module(*"abcd"), f"{root}/main.tf": call("m", source, d=2)}

    assert verdicts(review(base, head)) == [("module-interface", severity)]


def test_a_fault_of_a_published_module_and_of_its_example_is_one_cause():
    base = {"m/main.tf": module("a"), "m/examples/x/main.tf": call("m", "../..")}
    (group,) = grouped(review(base, {"m/x.tf": 'output "o" {\n  value = local.gone\n}\n'}).findings)

    assert set(group.roots) == {"m", "m/examples/x"}
