"""Edits that keep every object, whatever the unknown values are, and their near twins that may not."""

import itertools
import random

import pytest

from bot.hcl.values.logic import implies
from tests.hcl.evaluation import run
from tests.reviewing import BACKEND, call, requires, resource, review

ROOT = BACKEND + requires("6.46.0") + "".join(f'variable "{name}" {{}}\n' for name in "lmnopqst")


def actions(argument, old, new):
    report = review(*(ROOT + resource("aws_sqs_queue", "q", **{argument: side}) for side in (old, new)))
    return [line.action for root in report.roots for line in root.changes]


WIDER_CONDITIONS = [
    ("var.p", "var.p || var.q"),
    ("var.p && var.q", "var.p"),
    ("var.p && var.q", "var.p && (var.q || var.s == var.t)"),
    ("var.p", "(var.p ? true : var.q)"),
    ("var.p == true", "anytrue([var.q, var.p])"),
    ('var.s == "a"', 'contains(["a", "b"], var.s)'),
    ('var.s == "a"', 'var.s != "b"'),
    ('contains(["a", "b"], var.s)', 'contains(toset(["c", "b", "a"]), var.s)'),
    ('!contains(["a", "b"], var.s)', 'var.s != "a"'),
]
WIDER_LOOPS = [
    ("{ for k, v in var.m : k => v if v.on }", "var.m"),
    ("{ for k, v in var.m : k => v if v.on }", "{ for k, v in var.m : k => v if v.on || var.p }"),
    ("{ for x in var.l : x.name => x if x.on }", "{ for x in var.l : x.name => x }"),
    ("{ for x in var.l : x.name => x }", "{ for x in concat(var.l, var.n) : x.name => x }"),
    ('{ for x in concat(["a"], var.l) : x => 1 }', '{ for x in distinct(concat(["a", "b", "a"], var.l)) : x => 1 }'),
    ("{ for x in sort(var.l) : x => 1 }", "{ for x in setunion(var.l, var.n) : x => 1 }"),
    ("toset([for x in var.l : x.name if x.on])", "toset([for x in var.l : x.name])"),
    ("{ for k, v in var.m : k => 1 }", "{ for k, v in merge(var.m, { a = 1 }) : k => 1 }"),
]
WIDER = [
    *(("count", f"{narrow} ? 1 : 0", f"{wide} ? 1 : 0") for narrow, wide in WIDER_CONDITIONS),
    *(("for_each", *pair) for pair in WIDER_LOOPS),
]


@pytest.mark.parametrize(("argument", "narrow", "wide"), WIDER)
def test_what_only_gives_more_instances_destroys_none(argument, narrow, wide):
    assert actions(argument, narrow, wide) == ["create"]
    assert "delete" in actions(argument, wide, narrow)


def test_a_call_that_is_made_in_more_cases_is_the_cause_of_what_it_adds():
    def files(condition):
        return {
            "main.tf": ROOT + call("m", "./m", count=f"{condition} ? 1 : 0"),
            "m/main.tf": resource("aws_s3_bucket", "b"),
        }

    report = review(files("var.p"), files("var.p || var.q"))
    ((line,),) = (root.changes for root in report.roots)
    assert (report.findings, report.unchecked, report.roots[0].created) == ((), (), ("module.m[0].aws_s3_bucket.b",))
    assert (line.sure, line.cause.call, line.cause.waits_for[0]) == (False, "module.m", "var.q")


@pytest.mark.parametrize(
    ("argument", "one", "other"),
    [
        ("name", "var.s", "lookup({}, var.t, var.s)"),
        ("name", "var.s", "try({}[var.t], var.s)"),
        ("name", "var.s", 'coalesce(null, "", var.s)'),
        ("name", "var.l[0]", "element(concat(var.l, []), 0)"),
        ("name", "var.m[var.s]", "lookup(var.m, var.s)"),
        ("for_each", "toset(var.l)", "setsubtract(var.l, [])"),
        ("for_each", "var.m", "{ for k, v in var.m : k => merge(v, { more = 1 }) }"),
        ("for_each", "var.p ? var.m : {}", "{ for k, v in var.m : k => v if var.p }"),
        ("for_each", "toset(keys(var.m))", "toset([for k, v in var.m : k])"),
        (
            "for_each",
            "{ for k, v in var.m : k => v if v.on }",
            "{ for k, v in { for j, w in var.m : j => merge(w, { more = 1 }) } : k => v if v.on }",
        ),
        (
            "for_each",
            'merge(flatten([for x in var.l : [for y in x.all : { "${x.name}${y}" = 1 }]])...)',
            'merge(flatten([for x in var.l : [for y in x.all : { "${x.name}${y}" = 2 }]])...)',
        ),
    ],
)
def test_another_spelling_changes_nothing(argument, one, other):
    assert actions(argument, one, other) == actions(argument, other, one) == []


@pytest.mark.parametrize(
    ("argument", "old", "new", "action"),
    [
        ("name", 'try(var.s, "a")', 'try(coalesce(null, var.s), "a")', "replace"),
        # The text "true" passes for a condition, and equals no bool.
        ("count", "var.p ? 1 : 0", "var.p == true ? 1 : 0", "delete"),
        ("for_each", "var.m", "{ for x in var.m : x => x }", "delete"),
        # The second map may turn an item off.
        (
            "for_each",
            "{ for k, v in var.m : k => v if v.on }",
            "{ for k, v in merge(var.m, var.o) : k => v if v.on }",
            "delete",
        ),
    ],
)
def test_what_only_looks_alike_is_a_maybe(argument, old, new, action):
    assert action in actions(argument, old, new)


def condition(rng, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice(['u == "a"', 'u == "b"', 'contains(["a", "c"], u)', "v", "w"])
    form = rng.choice(["!({})", "({} && {})", "({} || {})", "({} ? {} : {})", "alltrue([{}, {}])", "anytrue([{}, {}])"])
    return form.format(*(condition(rng, depth - 1) for _ in range(3)))


@pytest.mark.parametrize("seed", range(4))
def test_a_condition_implies_another_exactly_where_no_values_tell_otherwise(seed):
    rng = random.Random(seed)
    cases = [dict(zip("uvw", each, strict=True)) for each in itertools.product("abcd", (True, False), (True, False))]
    for _ in range(50):
        premise, conclusion = condition(rng, 2), condition(rng, 2)
        follows = all(run(conclusion, **case) for case in cases if run(premise, **case))
        assert implies([run(premise)], run(conclusion)) == follows, (premise, conclusion)
