"""Changes that an unknown value could hide."""

import pytest

from bot.forecasts.reasons import reason
from tests.reviewing import BACKEND, call, placed, resource, review

UNKNOWN = BACKEND + 'variable "u" {}\n'


def lines(report):
    return [(str(each.action), each.sure, reason(each)) for root in report.roots for each in root.changes]


def module(declaration, **arguments):
    return f'variable "v" {{\n{declaration}\n}}\n' + resource("aws_sqs_queue", "q", **arguments)


OBJECT = 'object({ a = optional(string, "@"), b = optional(string, "b") })'


@pytest.mark.parametrize(
    ("kind", "given", "arguments"),
    [
        (OBJECT, "var.u", {"name": "var.v.?"}),
        (f"list({OBJECT})", "[var.u]", {"name": "var.v[0].?"}),
        (f"map({OBJECT})", "var.u", {"for_each": "var.v", "name": "each.value.?"}),
        (f"map({OBJECT})", "var.u", {"for_each": "{ for k, v in var.v : k => v }", "name": "each.value.?"}),
        (f"object({{ inner = {OBJECT} }})", "var.u", {"name": "var.v.inner.?"}),
    ],
)
@pytest.mark.parametrize(("attribute", "actions"), [("a", ["replace"]), ("b", [])])
def test_a_changed_default_may_replace_only_what_reads_that_attribute(kind, given, arguments, attribute, actions):
    arguments = {name: value.replace("?", attribute) for name, value in arguments.items()}
    old, new = (module(f"type = {kind.replace('@', default)}", **arguments) for default in "xy")
    report = review({"main.tf": UNKNOWN + call("m", "./m", v=given), "m/main.tf": old}, {"m/main.tf": new})
    assert [line[:2] for line in lines(report)] == [(action, False) for action in actions]


@pytest.mark.parametrize("given", ['var.u ? "a" : null', "try(var.u.a, null)", 'lookup(var.u, "a", null)'])
def test_a_default_takes_the_place_of_a_null_that_may_be_given(given):
    old, new = (module(f'default = "{default}"\nnullable = false', name="var.v") for default in "xy")
    report = review({"main.tf": UNKNOWN + call("m", "./m", v=given), "m/main.tf": old}, {"m/main.tf": new})
    assert [line[:2] for line in lines(report)] == [("replace", False)]


def test_a_fallback_that_moves_into_the_module_changes_nothing():
    base = {"main.tf": UNKNOWN + call("m", "./m", v='try(var.u.a, "x")'), "m/main.tf": module("", name="var.v")}
    head = {
        "main.tf": UNKNOWN + call("m", "./m", v="try(var.u.a, null)"),
        "m/main.tf": module('default = "x"\nnullable = false', name="var.v"),
    }
    assert lines(review(base, head)) == []


def database(ignored):
    body = resource("aws_db_instance", "d", snapshot_identifier="var.u", tags='{ a = "b" }').removesuffix("}\n")
    return f"{UNKNOWN}{body}  lifecycle {{\n    ignore_changes = {ignored}\n  }}\n}}\n"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("[snapshot_identifier]", "[]", [("replace", "snapshot_identifier")]),
        ("all", "[snapshot_identifier]", [("update", "tags")]),
        ('[tags["a"]]', "[]", [("update", "tags")]),
        ('[tags["other"]]', "[]", []),
        ("[tags]", "all", []),
    ],
)
def test_what_is_no_longer_ignored_may_change(before, after, expected):
    report = review(database(before), database(after))
    assert [(action, why.split()[0]) for action, sure, why in lines(report) if not sure] == expected
    replaced = [("resource-replaced", "warning", "main.tf:11")]
    assert placed(report) == (replaced if before == "[snapshot_identifier]" else [])


@pytest.mark.parametrize(
    "reader",
    [
        'data "local_file" "f" {\n  filename = "conf/${var.u}.yaml"\n}\n',
        call("m", "a/b/c", path='"${path.module}/conf/${var.u}.yaml"'),
        call("m", "a/b/c", path='var.u ? "conf/a.yaml" : "conf/b.yaml"'),
    ],
)
@pytest.mark.parametrize(("edited", "is_listed"), [("conf/a.yaml", True), ("conf/a.json", False)])
def test_a_file_is_listed_if_a_reader_may_be_given_its_path(reader, edited, is_listed):
    report = review({"main.tf": UNKNOWN + reader, edited: "a"}, {edited: "b"})
    assert [gap.path for gap in report.unchecked] == [edited] * is_listed


@pytest.mark.parametrize(
    ("source", "is_listed"), [('data "aws_vpc" "v" {\n  provider = aws.b\n}\n', True), ("", False)]
)
def test_a_provider_that_only_reads_is_listed_if_it_points_elsewhere(source, is_listed):
    old, new = (f'provider "aws" {{\n  alias  = "b"\n  region = "eu-west-{number}"\n}}\n' for number in "12")
    report = review({"main.tf": BACKEND + source, "p.tf": old}, {"p.tf": new})
    assert [gap.path for gap in report.unchecked] == ["p.tf"] * is_listed
