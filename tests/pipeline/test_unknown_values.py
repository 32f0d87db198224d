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


def blocks(text):
    """Blocks whose keys cannot be computed, each holding the text."""
    return {
        "blocks.tf": resource("aws_subnet", "c", count="var.u", vpc_id='"v"', tags=f'{{ t = "{text}" }}')
        + resource("aws_subnet", "e", for_each="var.u", cidr_block="each.value", tags=f'{{ t = "{text}" }}')
        + resource("aws_vpc", "d", for_each="var.u", id="each.key", state=f'"{text}"').replace("resource", "data")
        + call("c", "./m", count="var.u", key="count.index", text=f'"{text}"')
        + call("e", "./m", for_each="var.u", key="each.key", text=f'"{text}"'),
        "m/main.tf": "".join(
            f'variable "{name}" {{}}\noutput "{name}" {{\n  value = var.{name}\n}}\n' for name in ("key", "text")
        )
        + 'output "chosen" {\n  value = var.key == "a" ? "x" : "y"\n}\n',
    }


def reading(value):
    return {"main.tf": UNKNOWN + 'variable "w" {}\n' + resource("aws_sqs_queue", "q", name=value)}


@pytest.mark.parametrize(
    ("value", "differs"),
    [
        ("aws_subnet.c[@].id", True),
        ('aws_subnet.e["@"].cidr_block', True),
        ("aws_subnet.e[var.w[@]].id", True),
        ('data.aws_vpc.d["@"].arn', True),
        ('module.e["@"].key', True),
        ('module.e["@"].chosen', True),
        ("(aws_subnet.c[*].id)[@]", True),
        ('{ for key, each in aws_subnet.e : key => each.id }["@"]', True),
        ("values(aws_subnet.e)[@].id", True),
        ("aws_subnet.c[@].vpc_id", False),
        ('module.e["@"].text', False),
    ],
)
def test_another_key_may_lead_to_another_value(value, differs):
    report = review(blocks("a") | reading(value.replace("@", "0")), reading(value.replace("@", "1")))
    assert [line[:2] for line in lines(report)] == [("replace", False)] * differs


@pytest.mark.parametrize(
    "instance",
    [
        "values(%s.e)[0]",
        "one(%s.c)",
        "element(%s.c, 0)",
        "lookup(%s.e, var.w)",
        'merge(%s.e, var.w)["a"]',
        "concat(%s.c, var.w)[0]",
        "flatten([%s.c])[0]",
        "tolist(values(%s.e))[0]",
        "(var.w ? %s.c : [])[0]",
        'try(%s.e, {})["a"]',
    ],
)
@pytest.mark.parametrize(
    ("kind", "attribute", "differs"),
    [("module", "text", True), ("module", "key", False), ("aws_subnet", "tags.t", True), ("aws_subnet", "id", False)],
)
def test_what_is_read_of_unknown_instances_is_followed_through_functions(instance, kind, attribute, differs):
    report = review(blocks("a") | reading(f"{instance % kind}.{attribute}"), blocks("b"))
    assert report.roots[0].maybe_replaced + report.roots[0].replaced == ("aws_sqs_queue.q",) * differs


@pytest.mark.parametrize(("attribute", "is_listed"), [("tags.t", True), ("id", False)])
def test_an_unloaded_module_is_listed_if_it_reads_what_is_updated(attribute, is_listed):
    old, new = (resource("aws_vpc", "v", tags=f'{{ t = "{text}" }}') for text in "ab")
    report = review(
        {"main.tf": BACKEND + call("m", "a/b/c", given=f"aws_vpc.v.{attribute}"), "v.tf": old}, {"v.tf": new}
    )
    assert [gap.module for gap in report.unchecked] == ["module.m"] * is_listed


def test_a_provider_is_retargeted_through_the_argument_of_a_resource():
    old, new = (resource("terraform_data", "place", input=f'"eu-west-{number}"') for number in "12")
    provider = 'provider "aws" {\n  region = terraform_data.place.input\n}\n'
    report = review({"main.tf": BACKEND + provider + resource("aws_sqs_queue", "q"), "p.tf": old}, {"p.tf": new})
    assert "provider-retargeted" in [each.rule for each in report.findings]


KEYED_MOVE = 'moved {\n  from = aws_sqs_queue.q["old"]\n  to   = aws_sqs_queue.q["new"]\n}\n'
KEYED = UNKNOWN + resource("aws_sqs_queue", "q", for_each="var.u", delay_seconds=1)


@pytest.mark.parametrize(("earlier", "undecided"), [(KEYED_MOVE, ()), ("", ("aws_sqs_queue.q[*]",))])
def test_only_a_new_move_may_take_one_of_the_unknown_keys(earlier, undecided):
    report = review(KEYED + earlier, KEYED.replace("= 1", "= 2") + KEYED_MOVE)
    assert report.roots[0].undecided == undecided


def test_an_old_move_carries_on_what_a_new_one_brings():
    moved = "moved {{\n  from = aws_sqs_queue.{}\n  to   = aws_sqs_queue.{}\n}}\n".format
    base = BACKEND + resource("aws_sqs_queue", "a") + moved("b", "c")
    (root,) = review(base, BACKEND + resource("aws_sqs_queue", "c") + moved("b", "c") + moved("a", "b")).roots
    assert (root.destroyed, root.created, len(root.moved)) == ((), (), 1)


@pytest.mark.parametrize("kind", ["set", "list", "map"])
def test_a_loop_that_reads_another_attribute_of_unknown_members_may_replace(kind):
    declared = f"type = {kind}(object({{ a = string, b = string }}))"
    old, new = (module(declared, name=f'join("", [for each in var.v : each.{name}])') for name in "ab")
    report = review({"main.tf": UNKNOWN + call("m", "./m", v="var.u.x"), "m/main.tf": old}, {"m/main.tf": new})
    assert ([line[:2] for line in lines(report)], placed(report)) == ([("replace", False)], [])


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        (("list", "toset(var.v)"), ("set", "var.v"), "each.value"),
        (("set", "var.v"), ("list", "toset(var.v)"), "each.key"),
        (("map", "toset(keys(var.v))"), ("map", "var.v"), "each.key"),
    ],
)
def test_the_same_unknown_keys_in_another_collection_keep_their_instances(old, new, name):
    before, after = (module(f"type = {kind}(string)", for_each=keys, name=name) for kind, keys in (old, new))
    report = review({"main.tf": UNKNOWN + call("m", "./m", v="var.u.x"), "m/main.tf": before}, {"m/main.tf": after})
    assert lines(report) == []


def test_the_values_of_an_unknown_map_are_not_its_keys():
    old, new = (module("", for_each=keys, name="each.value") for keys in ("toset(keys(var.v))", "var.v"))
    report = review({"main.tf": UNKNOWN + call("m", "./m", v="var.u.x"), "m/main.tf": old}, {"m/main.tf": new})
    assert [line[:2] for line in lines(report)] == [("replace", False)]
