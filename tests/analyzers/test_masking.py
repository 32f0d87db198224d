import pytest

from bot.analyzers.secrecy.masking import masked
from bot.findings import Unchecked
from bot.redaction import safe_text

KEPT = [
    'resource "aws_s3_bucket" "logs" { bucket = "acme-logs" }',
    'provider "aws" { region = "eu-west-1" }',
    'module "m" { source = "git::ssh://git@host/a/b.git//c?ref=v1.2.0&depth=1" }',
    'module "m" { providers = { aws = aws.us, tls = tls } }',
    'moved { from = module.a["key"].t.b[12345] }',
    'resource "t" "a" { for_each = { for key, each in var.x : key => each if each.on } }',
    'resource "t" "a" { count = var.on ? length(local.x) : 0 }',
    'terraform { backend "s3" { key = "prod/app.tfstate" } }',
    'terraform { required_providers { aws = { source = "hashicorp/aws", version = ">= 5, < 6" } } }',
]


@pytest.mark.parametrize("line", KEPT)
def test_what_is_known_to_be_harmless_is_kept(line):
    assert masked("main.tf", [line]) == [line]


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ('provider "p" { key = "abc" }', 'provider "p" { key = "…" }'),
        ('module "m" { name = "abc" }', 'module "m" { name = "…" }'),
        ('module "m" { source = "git::https://me:abc@host/a" }', 'module "m" { source = "…" }'),
        ('locals { pin = ["1234", 1234, "abc-${var.x}"] }', 'locals { pin = ["…", …, "…${var.x}"] }'),
        ('locals { a = sensitive("1.2.3") }', 'locals { a = sensitive("…") }'),
        ('locals { a = x.y ? "abc" : "def" } /* abc */', 'locals { a = x.y ? "…" : "…" } /* …*/'),
    ],
)
def test_all_else_is_masked(line, shown):
    assert masked("main.tf", [line]) == [shown]


def test_nothing_of_a_sensitive_default_or_a_variable_file_is_shown():
    assert masked("a.tf", ['variable "a" {', "sensitive = true", "default = { abc = 1 }", "}"])[2] == "default = …"
    assert masked("a.tfvars", ['a = "1.2.3"', "b = false"]) == ['a = "…"', "b = false"]


@pytest.mark.parametrize(("path", "line"), [("a.yaml", "a: b"), ("a.tf", 'a = "b')])
def test_what_is_no_hcl_is_not_shown(path, line):
    assert masked(path, [line]) is None


def test_a_naming_setting_vouches_only_for_a_name():
    assert [safe_text(text, "name") for text in ("orders", "a:b@c", "ghp_" + "a" * 20)] == ["orders", None, None]


@pytest.mark.parametrize("user", ["me:abc", "me:p/abc", "me:1/abc", "to/abc"])
def test_a_gap_repeats_no_password(user):
    assert Unchecked("a", f"https://{user}@host/a failed").cause == "https://[redacted]@host/a failed"


def test_deep_nesting_is_masked_and_not_followed():
    [line] = masked("a.tf", ["a = " + "{ a = " * 3000 + '"abc"' + " }" * 3000])
    assert "abc" not in line
