"""A variable gets another type, and the files do not give its value."""

import pytest

from tests.reviewing import BACKEND, call, requires, resource, review

ROOT = BACKEND + requires("6.46.0")
A, AB = "object({ a = string })", "object({ a = string, b = string })"


def optional(*default):
    return f"object({{ a = string, b = optional({', '.join(('string', *default))}) }})"


def actions(old, new, value=None, more="", **others):
    def files(kind, name):
        declared = f'variable "v" {{\n  type = {kind}\n  {more}\n}}\n'
        inputs = {"terraform.tfvars": f"v = {value}\n"} if value else {}
        return {"main.tf": ROOT + declared + resource("aws_sqs_queue", "q", name=name, **others), **inputs}

    report = review(files(*old), files(*new))
    return [line.action for root in report.roots for line in root.changes]


@pytest.mark.parametrize("more", ["", "sensitive = true"])
@pytest.mark.parametrize(
    ("old", "new", "name", "value"),
    [
        # An optional attribute that is not set is null, and no longer an error.
        ("any", optional(), 'try(var.v.b, "d") == "d" ? "x" : "y"', '{ a = "" }'),
        ("any", optional('"e"'), 'lookup(var.v, "b", "d")', '{ a = "" }'),
        ("map(string)", optional('"e"'), 'try(var.v["b"], "d")', '{ a = "" }'),
        ("any", optional(), 'can(var.v.b) ? "x" : "y"', '{ a = "" }'),
        ("any", f"list({optional()})", 'join("", [for x in var.v : try(x.b, "d") == "d"])', '[{ a = "" }]'),
        (A, optional('"e"'), 'try(var.v.b, "d")', '{ a = "" }'),
        # What the type does not name is dropped.
        ("any", A, 'try(var.v.b, "d")', '{ a = "", b = "e" }'),
        (AB, A, 'lookup(var.v, "b", "d")', '{ a = "", b = "e" }'),
        (AB, A, "md5(jsonencode(var.v))", '{ a = "", b = "e" }'),
        (A, optional(), "md5(yamlencode({ all = merge(var.v, {}) }))", '{ a = "" }'),
        (optional('"d"'), optional('"e"'), "md5(jsonencode([var.v]))", '{ a = "" }'),
        ("list(string)", "set(string)", 'join("", var.v)', '["b", "a"]'),
    ],
)
def test_what_some_value_would_replace_is_a_maybe(old, new, name, value, more):
    sides = (old, name), (new, name)
    assert actions(*sides, value, more) == actions(*sides, None, more) == ["replace"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (("any", 'try(var.v.b, "d")'), (optional('"d"'), "var.v.b")),
        (("any", 'lookup(var.v, "b", null)'), (optional(), "var.v.b")),
        (("any", "try(var.v.b, null)"), (optional(), "try(var.v.b, null)")),
        (("any", "var.v.b"), (optional(), "var.v.b")),
        (("any", 'try(var.v.a, "d")'), (optional(), 'try(var.v.a, "d")')),
        (("any", "try(var.v.c.b, null)"), (f"object({{ c = optional({optional()}) }})", "try(var.v.c.b, null)")),
        ((A, "md5(jsonencode([var.v.a]))"), (optional(), "md5(jsonencode([var.v.a]))")),
        (("list(string)", 'contains(var.v, "a")'), ("set(string)", 'contains(var.v, "a")')),
    ],
)
def test_a_type_that_says_what_the_code_did_changes_nothing(old, new):
    assert actions(old, new) == []


def test_each_item_of_a_map_keeps_what_its_type_now_fills_in():
    old, new = ("any", 'try(each.value.b, "d")'), ("map(" + optional('"d"') + ")", "each.value.b")
    assert actions(old, new, for_each="var.v") == []


def test_a_set_in_place_of_a_list_is_the_same_where_a_set_is_taken():
    def files(kind, keys):
        balancer = resource("aws_lb", "b", subnets="var.v") + resource("aws_sqs_queue", "q", for_each=keys)
        return ROOT + f'variable "v" {{\n  type = {kind}\n}}\n' + balancer

    assert not review(files("list(string)", "toset(var.v)"), files("set(string)", "var.v")).roots[0].changes


@pytest.mark.parametrize("whole", ["module.m", "values(module.m)", "{ all = module.m }", "distinct(values(module.m))"])
def test_a_call_with_unknown_keys_that_is_encoded_whole_shows_its_outputs(whole):
    def module(value, other):
        return {"m/main.tf": f'output "o" {{\n  value = {value}\n}}\nlocals {{\n  other = {other}\n}}\n'}

    queue = resource("aws_sqs_queue", "q", name=f"md5(jsonencode({whole}))")
    base = {"main.tf": ROOT + 'variable "v" {}\n' + call("m", "./m", for_each="var.v") + queue} | module(1, 1)
    assert review(base, module(2, 1)).roots[0].maybe_replaced == ("aws_sqs_queue.q",)
    assert not review(base, module(1, 2)).roots[0].changes


def test_a_module_fills_in_what_the_new_type_of_its_caller_lacks():
    def files(default):
        declared = 'variable "v" {\n  type = map(object({ a = optional(string, "%s") }))\n}\n'
        return {"main.tf": ROOT + declared % default + call("m", "./m", v="var.v")}

    inner = 'variable "v" {\n  type = map(' + optional('"d"') + ")\n}\n"
    queues = (resource("aws_sqs_queue", name, for_each="var.v", name=f"each.value.{name}") for name in "ab")
    report = review(files("x") | {"m/main.tf": inner + "".join(queues)}, files("y"))
    assert report.roots[0].maybe_replaced == ("module.m.aws_sqs_queue.a[*]",)


def with_module(declared, given, **arguments):
    """The actions where a module's variable is first declared with `x` in it, and then with `y`."""

    def module(text):
        variable = f'variable "v" {{\n  {declared.replace("DEFAULT", text)}\n}}\n'
        return {"m/main.tf": variable + resource("aws_sqs_queue", "q", **arguments)}

    report = review({"main.tf": ROOT + 'variable "u" {}\n' + call("m", "./m", v=given)} | module('"x"'), module('"y"'))
    return [line.action for root in report.roots for line in root.changes]


ITEM = "object({ a = optional(string, DEFAULT), b = string })"


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [
        (ITEM, {"name": "merge(var.v, { c = 1 }).ATTRIBUTE"}),
        (ITEM, {"name": 'coalesce(var.v, { a = "", b = "" }).ATTRIBUTE'}),
        (ITEM, {"name": '(var.v.b == "" ? { a = "", b = "" } : var.v).ATTRIBUTE'}),
        (f"list({ITEM})", {"name": 'join("", var.v[*].ATTRIBUTE)'}),
        (f"list({ITEM})", {"name": "element(reverse(var.v), 1).ATTRIBUTE"}),
        (f"list({ITEM})", {"name": 'join("", [for x in flatten([for y in var.v : [y]]) : x.ATTRIBUTE])'}),
        (f"map({ITEM})", {"name": "values(var.v)[0].ATTRIBUTE"}),
        (f"map({ITEM})", {"name": 'lookup(var.v, "k", { a = "", b = "" }).ATTRIBUTE'}),
        (f"map({ITEM})", {"name": 'try(var.v.k, { a = "", b = "" }).ATTRIBUTE'}),
        (f"map({ITEM})", {"for_each": 'merge(var.v, { k = { a = "", b = "" } })', "name": "each.value.ATTRIBUTE"}),
    ],
)
def test_another_default_is_followed_through_functions_and_touches_no_other_attribute(kind, arguments):
    def reading(name):
        return {key: text.replace("ATTRIBUTE", name) for key, text in arguments.items()}

    assert with_module(f"type = {kind}", "var.u", **reading("a")) == ["replace"]
    assert with_module(f"type = {kind}", "var.u", **reading("b")) == []


@pytest.mark.parametrize(
    ("declared", "given", "name"),
    [
        ("default = DEFAULT\n  nullable = false", "VALUE", "var.v"),
        (f"type = {ITEM}", '{ a = VALUE, b = "" }', "var.v.a"),
        ("type = object({ c = optional(object({ a = string }), { a = DEFAULT }) })", "{ c = OBJECT }", "var.v.c.a"),
    ],
)
def test_another_default_counts_where_a_caller_may_pass_on_null(declared, given, name):
    def passing(value, whole):
        return with_module(declared, given.replace("VALUE", value).replace("OBJECT", whole), name=name)

    assert (passing("var.u", "var.u"), passing('"a-${var.u}"', "{ a = var.u }")) == (["replace"], [])


def test_a_splat_takes_a_retyped_list_for_a_list():
    old, new = ((f"list({kind})", 'length(var.v[*].a) == 1 ? "x" : "y"') for kind in (A, optional()))
    assert actions(old, new) == []
    assert actions((old[0], '"x"'), new) == ["replace"]
