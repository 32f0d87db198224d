import pytest

from bot.hcl.evaluation import constant
from bot.hcl.evaluation.type_constraints import parse_type
from bot.hcl.syntax.parse import parse_expression
from bot.hcl.values import EvaluationError, fingerprint
from bot.hcl.values.conversion import convert
from tests.hcl.evaluation import run


def converted(value, declared):
    return convert(run(value), parse_type(parse_expression(declared), constant))


@pytest.mark.parametrize(
    ("declared", "value", "expected"),
    [
        ("string", "1.50", '"1.5"'),
        ("number", '"1e2"', "100"),
        ("bool", '"true"', "true"),
        ("any", "[1, true]", "[1, true]"),
        ("list(string)", "null", "null"),
        ("list", '[1, "a"]', 'tolist(["1", "a"])'),
        ('"map"', "{a = 1}", "tomap({a = 1})"),
        ("set(string)", '[1, "1", u]', 'toset(["1", u])'),
        ("map(any)", "{a = [1], b = []}", "tomap({a = [1], b = []})"),
        ("tuple([string, number])", '[1, "2"]', '["1", 2]'),
        ("object({a = string})", "{a = 1, extra = 2}", '{a = "1"}'),
        ("object({a = optional(string), b = optional(string, 1)})", "{b = null}", '{a = null, b = "1"}'),
        ("object({a = optional(object({b = optional(bool, true)}), {})})", "{}", "{a = {b = true}}"),
        ("map(object({n = optional(number, 1)}))", "{a = {}, b = {n = u}}", "tomap({a = {n = 1}, b = {n = u}})"),
        ("set(string)", "u", "u"),
        ("set(string)", 'u ? ["a"] : []', 'u ? toset(["a"]) : toset([])'),
    ],
)
def test_conversion(declared, value, expected):
    result = converted(value, declared)
    assert (type(result), fingerprint(result)) == (type(run(expected)), fingerprint(run(expected)))


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ("number", '"a"'),
        ("bool", "1"),
        ("string", "[]"),
        ("list(any)", "[1, {}]"),
        ("map(string)", "[]"),
        ("tuple([string])", "[]"),
        ("object({a = string})", "{}"),
        ("text", "null"),
        ("list(list)", "null"),
        ("optional(string)", "null"),
        ("object({a = optional(string, var.a)})", "null"),
    ],
)
def test_refusal(declared, value):
    with pytest.raises(EvaluationError):
        converted(value, declared)


def test_an_empty_collection_keeps_its_element_type():
    assert run('lookup(settings, "on", true)', settings=converted("{}", "map(string)")) == "true"


def test_the_elements_of_an_unknown_are_converted_too():
    assert run("given.a", given=converted("merge(u, {a = 1})", "map(string)")) == "1"
