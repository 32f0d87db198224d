import pytest

from bot.hcl.functions import STANDARD
from bot.hcl.values import EvaluationError, LazyObject, Unknown
from tests.differential.expressions import console
from tests.hcl.evaluation import run
from tests.hcl.known_answers import KNOWN_ANSWERS


@pytest.mark.parametrize("expression", KNOWN_ANSWERS)
def test_known_answer(expression):
    assert console.ours(expression) == KNOWN_ANSWERS[expression]


@pytest.mark.parametrize(
    "expression",
    [
        "lazy.a",
        'lazy["a"]',
        "(lazy[*].a)[0]",
        'lookup(lazy, "a", 0)',
        "try(lazy.missing, lazy.a)",
        "(true ? lazy : {}).a",
        "(true ? {x = lazy} : {}).x.a",
        "(u ? lazy : {a = 1}).a",
        "merge({c = 3}, lazy).a",
        "lazy[keys(lazy)[length(lazy) - 2]]",
        '[for k, v in lazy : v if k == "a"][0]',
        "[for each in [lazy] : each.a][0]",
        "lazy != null ? lazy.a : 0",
        "convert(lazy, object({a = number, b = number})).a",
    ],
)
def test_reading_one_attribute_computes_no_other(expression):
    computed = []
    lazy = LazyObject(("a", "b"), lambda key: computed.append(key) or 1)
    assert run(expression, lazy=lazy) == 1
    assert computed == ["a"]


def test_an_attribute_that_needs_itself_is_unknown():
    lazy = LazyObject(("a",), lambda key: run("lazy.a + 1", lazy=lazy))
    assert isinstance(lazy["a"], Unknown)


def test_a_term_may_hold_the_object_that_holds_it():
    lazy = LazyObject(("a",), lambda key: run("lazy[u]", lazy=lazy))
    assert lazy["a"].symbols == {"u"}


@pytest.mark.parametrize("expression", ["timestamp()", "provider::aws::arn_parse(1)", 'pathexpand("~/a")', "1 / 0"])
def test_what_cannot_be_computed_here_is_unknown(expression):
    assert isinstance(run(expression), Unknown)


@pytest.mark.parametrize("name", sorted(STANDARD))
def test_a_function_refuses_wrong_arguments_cleanly(name):
    samples = run('[null, true, -1, 0.5, "", "%", [], [null], [u, "a"], [[1], {}], {a = null}, toset([u, v]), u]')
    calls = [
        (),
        *((one,) for one in samples),
        *((a, b, *rest) for a in samples for b in samples for rest in ((), (b,))),
    ]
    refused = 0
    for arguments in calls:
        try:
            STANDARD[name](*arguments)
        except EvaluationError:
            refused += 1
    assert 0 < refused < len(calls)
