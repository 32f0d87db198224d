"""What a variable's type rules out is told before any caller gives the value that meets it."""

import pytest

from tests.reviewing import BACKEND, call, placed, review

VARIABLES = """
variable "m" {
  type = map(object({ a = string
    rules = optional(set(object({ a = string })))
    one   = optional(object({ a = string }))
  }))
}
variable "o" {
  type = object({ a = string })
}
variable "on" {}
locals {
  kept = { for k, v in var.m : k => v if var.on }
}
"""


def group(body, name):
    return 'resource "aws_security_group" "g" {\n' + body.replace(";", "\n").replace("@", name) + "\n}\n"


def rules(collection):
    return f'dynamic "ingress" {{;for_each = {collection};content {{;description = ingress.value.@;}};}}'


def verdicts(report):
    return [(rule, severity) for rule, severity, _ in placed(report)]


@pytest.mark.parametrize(
    "body",
    [
        "for_each = var.m;name = each.value.@",
        "for_each = var.on ? var.m : {};name = each.value.@",
        "for_each = local.kept;name = each.value.one.@",
        "for_each = { for v in values(var.m) : v.@ => v }",
        'name = join("", [for v in var.m : v.a if v.@ != ""])',
        "name = var.on ? var.o.@ : null",
        "for_each = { for v in var.m.k.rules : v.a => v };name = each.value.@",
        rules("var.m"),
        "for_each = var.m;" + rules("each.value.rules != null ? each.value.rules : []"),
        "for_each = var.m;" + rules("each.value.one == null ? [] : [each.value.one]"),
    ],
)
@pytest.mark.parametrize(("name", "expected"), [("a", []), ("b", [("invalid-expression", "warning")])])
def test_an_element_or_a_branch_reads_only_what_the_type_has(body, name, expected):
    assert verdicts(review(BACKEND + VARIABLES, {"g.tf": group(body, name)})) == expected


@pytest.mark.parametrize(
    "body",
    [
        "for_each = var.m;name = try(each.value.@, null)",
        "for_each = var.m;name = can(each.value.@) ? each.value.@ : null",
        'for_each = var.m;name = lookup(each.value, "@", null) == null ? null : each.value.@',
        "for_each = { for k, v in var.m : k => merge(v, { @ = 1 }) };name = each.value.@",
        "for_each = var.on;name = each.value.@",
        "for_each = var.m;name = [for each in [{ value = { @ = 1 } }] : each.value.@][0]",
        'name = var.on ? tobool("Not with this.") : null',
        "count = 0;name = var.on ? var.o.@ : null",
    ],
)
def test_what_is_guarded_or_has_another_type_is_quiet(body):
    assert verdicts(review(BACKEND + VARIABLES, {"g.tf": group(body, "b")})) == []


@pytest.mark.parametrize(
    "body",
    [
        'for_each = var.m;name = "for ${each.value}"',
        "for_each = var.m;name = each.value.a.@",
        "for_each = var.m;" + rules("each.value.one != null ? each.value.one : []"),
    ],
)
def test_an_element_is_used_as_its_type_allows(body):
    assert verdicts(review(BACKEND + VARIABLES, {"g.tf": group(body, "a")})) == [("invalid-expression", "warning")]


READER = {"m/main.tf": VARIABLES + group("for_each = var.m;name = each.value.@", "a")}


def caller(given):
    return {"main.tf": BACKEND + 'variable "u" {}\n' + call("m", "./m", m=given, o='{ a = "a" }', on="true")}


@pytest.mark.parametrize(("given", "severity"), [("var.u", "warning"), ('{ k = { a = "a", b = "b" } }', "error")])
def test_a_type_that_loses_an_attribute_leaves_its_readers_behind(given, severity):
    renamed = READER["m/main.tf"].replace("map(object({ a", "map(object({ b")
    report = review(caller(given) | READER, {"m/main.tf": renamed})

    assert ("invalid-expression", severity) in verdicts(report)
    assert report.would_fail == (severity == "error")


def test_an_old_slip_blocks_once_a_caller_gives_an_element():
    slip = {"m/main.tf": VARIABLES + group("for_each = var.m;name = each.value.@", "b")}

    assert verdicts(review(caller("var.u") | slip, caller("var.u.other"))) == []
    assert verdicts(review(caller("var.u") | slip, caller('{ k = { a = "a" } }'))) == [("invalid-expression", "error")]
