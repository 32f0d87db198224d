"""Small additions to a root, each with the error that Terraform gives it, or none."""

from pathlib import Path

import pytest
import yaml

from tests.oracle import tool
from tests.oracle.casefile import Case
from tests.reviewing import review

BASE = {"terraform.tfvars": "\n", "keep.tf": 'resource "terraform_data" "k" {}\n'}
SAMPLES = yaml.load(Path(__file__).with_name("plan_failures.yaml").read_bytes(), yaml.CSafeLoader)


@pytest.mark.parametrize("name", SAMPLES)
def test_foreshock_quotes_the_error(name):
    sample = SAMPLES[name]
    said = [finding.consequence for finding in review(BASE, sample["files"]).findings if finding.breaks_plan]
    assert any(f'"{sample["error"]}"' in text for text in said) if "error" in sample else said == []


@pytest.mark.real_tools
@pytest.mark.parametrize("name", SAMPLES)
def test_terraform_gives_the_error(name):
    if reason := tool.why_unavailable("terraform"):
        pytest.skip(reason)
    sample = SAMPLES[name]
    case = Case(name, "", BASE, sample["files"], [])
    errors = [
        error.partition(":")[0] for error in tool.judge_once(case, case.head_tree, quickly=True)["."].get("errors", ())
    ]
    assert sample["error"] in errors if "error" in sample else errors == []
