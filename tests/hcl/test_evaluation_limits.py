import pytest

from bot.hcl import syntax
from bot.hcl.evaluation import Budget
from bot.limits import LimitExceeded
from tests.hcl.evaluation import run


def doubled(value, times):
    for _ in range(times):
        value = (value, value)
    return value


ALIASES = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("expression", "limit"),
    [
        ("[for a in range(999) : [for b in range(999) : b]]", "steps"),
        ("try(setproduct(range(999), range(999), range(999)), [])", "steps"),
        ("flatten(huge)", "steps"),
        ("jsonencode(huge)", "steps"),
        ("yamlencode(huge)", "steps"),
        ("huge == huge", "steps"),
        ("toset(huge)", "steps"),
        ("true ? huge : []", "steps"),
        ('regexall("a*b|a", long)', "steps"),
        ('replace(long, "a", long)', "string is longer"),
        ('indent(1e12, "a\\nb")', "string is longer"),
        ('format("%999999999s", "a")', "width"),
        ("1e900 * 1e900", "digits"),
        ('tonumber("1e999999999999999999999")', "digits"),
        ('parseint(replace(substr(long, 0, 2000), "a", "1"), 2)', "digits"),
        ('yamldecode("${replace(substr(long, 0, 201), "a", "- ")}1")', "YAML document is nested"),
        ("yamldecode(aliases)", "aliases expanded"),
        ('yamldecode(replace(long, "a", "- "))', "nested"),
        ('jsondecode(replace(long, "a", "["))', "nested"),
    ],
)
def test_refused(expression, limit):
    with pytest.raises(LimitExceeded, match=limit):
        run(expression, budget=Budget(50_000), huge=doubled(1, 60), long="a" * 100_000, aliases=ALIASES)


def test_a_duration_past_what_terraform_holds_is_an_error():
    assert run('can(timeadd("2020-01-01T00:00:00Z", "3000000h"))') is False


def test_a_pattern_that_would_backtrack_is_answered():
    assert run('can(regex("^(a+)+$", text))', text="a" * 5000 + "!") is False


def test_a_long_chain_of_operators_is_evaluated():
    chain = syntax.Literal(0)
    for _ in range(20_000):
        chain = syntax.Binary("+", chain, syntax.Literal(1))
    assert run(chain) == 20_000


def test_deep_nesting_is_refused():
    nest = syntax.Literal(0)
    for _ in range(20_000):
        nest = syntax.TupleOf((nest,))
    with pytest.raises(LimitExceeded, match="nested"):
        run(nest)
