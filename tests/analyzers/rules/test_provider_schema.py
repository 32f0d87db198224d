import pytest

from tests.reviewing import BACKEND, call, placed, requires, resource, review

EIP = resource("aws_eip", "nat", vpc="true")


def root(version, text=""):
    return {"versions.tf": BACKEND + requires(version), "main.tf": text}


def lock(version):
    return {".terraform.lock.hcl": f'provider "registry.terraform.io/hashicorp/aws" {{\n  version = "{version}"\n}}\n'}


def found(report):
    return [(severity, place) for rule, severity, place in placed(report) if rule == "provider-schema"]


@pytest.mark.parametrize(
    ("text", "line", "error"),
    [
        (resource("aws_sqs_queue", "q", nmae='"q"'), 2, "Unsupported argument"),
        (resource("aws_sqs_queue", "q", count=0, nmae="null"), 3, "Unsupported argument"),
        (resource("aws_sqs_queu", "q"), 1, "Invalid resource type"),
        ('data "aws_subnet_ids" "s" {}\n', 1, "Invalid data source"),
        ('data "aws_vpc" "v" {\n  filter {\n    nmae = "a"\n  }\n}\n', 3, "Unsupported argument"),
        ('resource "aws_instance" "i" {\n  root_disk {}\n}\n', 2, "Unsupported block type"),
        (
            'resource "aws_instance" "i" {\n  dynamic "ebs_block_device" {\n    for_each = []\n'
            "    content {\n      size = 1\n    }\n  }\n}\n",
            5,
            "Unsupported argument",
        ),
    ],
)
def test_a_name_that_the_release_lacks(text, line, error):
    report = review(root("6.46.0"), {"main.tf": text})
    assert found(report) == [("error", f"main.tf:{line}")]
    assert error in report.findings[0].consequence


def test_the_languages_own_names_are_not_the_providers():
    text = """
        resource "aws_security_group" "g" {
          count      = 1
          provider   = aws
          depends_on = []
          dynamic "ingress" {
            for_each = [1]
            iterator = port
            content { from_port = port.value }
          }
          timeouts { create = "5m" }
          lifecycle { create_before_destroy = true }
          provisioner "local-exec" { command = "true" }
        }
    """
    assert found(review(root("6.46.0"), {"main.tf": text})) == []


def test_an_upgrade_gets_an_error_for_each_type_and_one_list():
    used = resource("aws_opsworks_stack", "s") + 'output "o" { value = aws_ssm_association.a.instance_id }\n'
    base = root("~> 5.0", call("m", "./m") + used + resource("aws_ssm_association", "a")) | {"m/main.tf": EIP}
    report = review(base, {"versions.tf": BACKEND + requires("~> 6.0")})
    assert found(report) == [("error", "versions.tf:8")] * 2 + [("warning", "versions.tf:8")]
    assert report.findings[-1].evidence.splitlines()[1:] == [
        "- `aws_eip.vpc`, gone by `6.0.0`: `module.m.aws_eip.nat`",
        "- `aws_opsworks_stack`, gone by `6.0.0`: `aws_opsworks_stack.s`",
        "- `aws_ssm_association.instance_id`, gone by `6.0.0`: `aws_ssm_association.a`",
    ]


def test_an_upgrade_in_the_lock_file_stands_there():
    report = review(root(">= 5.0", EIP) | lock("5.90.0"), lock("6.3.0"))
    assert found(report) == [("error", ".terraform.lock.hcl:2"), ("warning", ".terraform.lock.hcl:2")]


def test_constraints_that_still_allow_the_old_major_only_warn():
    assert found(review(root("~> 5.0", EIP), root(">= 5.0", EIP))) == [("warning", "versions.tf:8")]
    assert found(review(root(">= 5.0"), {"main.tf": EIP})) == [("warning", "main.tf:2")]


def test_an_old_fault_stays_quiet():
    assert found(review(root("~> 6.0", EIP), {"main.tf": resource("aws_eip", "nat", vpc="false")})) == []


def test_a_fork_of_the_provider_is_not_judged():
    fork = {"versions.tf": BACKEND + requires("6.46.0").replace("hashicorp/", "acme/")}
    assert found(review(fork, {"main.tf": EIP})) == []


def test_a_block_that_became_an_attribute():
    text = 'resource "helm_release" "r" {\n  set {\n    name = "a"\n  }\n}\n'
    base = {"versions.tf": BACKEND + requires("~> 2.0", "helm"), "main.tf": text}
    report = review(base, {"versions.tf": BACKEND + requires("~> 3.0", "helm")})
    assert found(report) == [("error", "versions.tf:8"), ("warning", "versions.tf:8")]
