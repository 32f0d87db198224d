"""A term for one attribute of an item must hang on all that decides the attribute, and should hang on no more."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.hcl.values import FAILURE, fingerprint
from bot.hcl.values.terms import or_failure
from tests.hcl.evaluation import run

ROWS = "{for k, x in u : k => {name = x.name, size = SIZE}}"
LISTED = "[for x in u : {name = x.name, size = x.size * SIZE}]"
READS = [
    "items[v].name",
    'lookup(items[v], "name", "none")',
    'try(items[v].name, "none")',
    "[for x in items : x.name]",
    '{for k, x in items : x.name => k if x.name != ""}',
    "keys({for k, x in items : k => x.size})",
    '{for x in items : "${x.name}/" => x}[v].name',
    "length(items)",
]


def read(expression, items, **given):
    return or_failure(lambda: run(expression, items=run(items, **given), **given))


@pytest.mark.parametrize("expression", READS)
@pytest.mark.parametrize(
    "items",
    [
        ROWS,
        f"merge(w, {ROWS})",
        f"w.on ? {ROWS} : w.rows",
        f"merge([for y in w : {ROWS}]...)",
        f"{{for j, y in {ROWS} : j => y}}",
        "{for k, x in u : k => merge(x, {size = SIZE})}",
        "{for k, x in u : k => x.on ? {name = k, size = SIZE} : x}",
        LISTED,
        f"flatten([for y in w : {LISTED}])",
        f"flatten([for y in w : y.on ? {LISTED} : [{{name = y.name, size = SIZE}}]])",
        "merge(flatten([for x in u : [for y in w : {(y) = {name = x.name, size = SIZE}}]])...)",
        f"concat(w, {LISTED})",
        f"values({ROWS})",
        f"convert({LISTED}, list(object({{name = string, size = number}})))",
    ],
)
def test_another_attribute_makes_no_difference(expression, items):
    before, after = (read(expression, items.replace("SIZE", size)) for size in "12")
    assert before is not FAILURE
    assert fingerprint(before) == fingerprint(after)


@pytest.mark.parametrize(
    "items",
    [
        "{for k, x in u : k => {name = SIZE}}",
        "{for k, x in u : k => {name = k} if x.size > SIZE}",
        '{for k, x in u : "${k}${SIZE}" => {name = k}}',
        "{for k, x in u : k => merge({name = SIZE}, x)}",
        "{for k, x in u : k => x.size > SIZE ? {name = k} : x}",
        "[for x in u : {name = x.name} if x.size > SIZE]",
        "flatten([for x in u : [for y in range(x.size, SIZE) : {name = x.name}]])",
        # Both attributes decide the order of a set, and which items are duplicates.
        f"tolist(toset({LISTED}))",
        f"distinct({LISTED})",
        f"tolist(convert({LISTED}, set(object({{name = string, size = number}}))))",
        f"flatten([convert({LISTED}, set(any))])",
    ],
)
def test_what_decides_the_attribute_or_the_keys_does(items):
    assert read(READS[0], items.replace("SIZE", "1")) != read(READS[0], items.replace("SIZE", "2"))


def spelled(*forms):
    """Each form with its `<n>` filled from the n-th strategy. An `@` is left for the two sides to fill."""

    def fill(form, parts):
        for position, part in enumerate(parts):
            form = form.replace(f"<{position}>", part)
        return form

    return st.one_of(st.builds(fill, st.just(form), st.tuples(*parts)) for form, *parts in forms)


TEXTS = st.sampled_from(['"a"', '"@"', "k", "x.name", "x.size", '"${x.name}@"'])
OBJECTS = st.recursive(
    spelled(("x",), ("{name = <0>, size = <1>}", TEXTS, TEXTS)),
    lambda inner: spelled(
        ("merge(<0>, {size = <1>})", inner, TEXTS),
        ("merge({name = <0>}, <1>)", TEXTS, inner),
        ("(<0> == <1> ? <2> : <3>)", TEXTS, TEXTS, inner, inner),
    ),
    max_leaves=3,
)
MAPS = st.recursive(
    st.sampled_from(["u", "w"]),
    lambda inner: spelled(
        ("{for k, x in <0> : k => <1>}", inner, OBJECTS),
        ('{for k, x in <0> : "${k}${<1>}" => <2> if <3> != "b"}', inner, TEXTS, OBJECTS, TEXTS),
        ("merge(<0>, <1>)", inner, inner),
        ('(v == "@" ? <0> : <1>)', inner, inner),
        ("merge([for y in w : <0>]...)", inner),
    ),
    max_leaves=4,
)
LETTERS = st.sampled_from("ab")
TABLES = st.dictionaries(LETTERS, st.fixed_dictionaries({"name": LETTERS, "size": LETTERS}), min_size=1)


@settings(derandomize=True, max_examples=600, deadline=None)
@given(st.sampled_from(READS), MAPS.filter(lambda items: "@" in items), TABLES, LETTERS, TABLES)
def test_equal_terms_give_equal_values(expression, items, u, v, w):
    sides = [items.replace("@", letter) for letter in "ab"]
    terms = [read(expression, side) for side in sides]
    if FAILURE not in terms and fingerprint(terms[0]) == fingerprint(terms[1]):
        before, after = (read(expression, side, u=u, v=v, w=w) for side in sides)
        assert fingerprint(before) == fingerprint(after)
