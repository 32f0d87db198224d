import pytest

from bot.hcl.values import Fingerprinter, Unknown, fingerprint, symbols
from bot.hcl.values.terms import shape
from tests.differential.expressions import grammar, soundness
from tests.hcl.evaluation import run


@pytest.mark.parametrize(
    ("expression", "same"),
    [
        ("false && u", "false"),
        ("u || true", "true"),
        ("true && u", "u"),
        ("u ? [1] : [1]", "[1]"),
        ("true ? 1 : u", "1"),
        ("!u ? 1 : 0", "u ? 0 : 1"),
        ("u != v ? 1 : 0", "u == v ? 0 : 1"),
        ("(u == v) == true", "u == v"),
        ("1 == u", "u == 1"),
        ("u > v", "v < u"),
        ("length(u) > 0", "length(u) != 0"),
        ("length(u) >= 1", "length(u) != 0"),
        ("length(u ? [1] : []) > 0", "u"),
        ("length([for x in u : x.id])", "length(u)"),
        ('toset(u ? ["a"] : [])', 'u ? toset(["a"]) : toset([])'),
        ("{for k, x in (u ? {a = 1} : {}) : k => v}", "u ? {a = v} : {}"),
        ("toset(toset(tolist(u)))", "toset(u)"),
        ("u.a", 'u["a"]'),
        ("{a = {x = 1, y = 2}, b = {x = 3, y = 4}}[u].x", "{b = {x = 3, y = 0}, a = {x = 1}}[u].x"),
        ("lookup({a = 1, b = 2}, u, 3)", 'u == "a" ? 1 : u == "b" ? 2 : 3'),
        ("try({a = {x = 1}, b = {}, c = {x = 2}}[u].x, 3)", "lookup({a = 1, b = 3, c = 2}, u, 3)"),
        ("merge({x = 1}, lookup({a = {y = 2}, b = {y = 3}}, u, {})).x", "1"),
        ('{p = 1, q = 2, r = 9}[lookup({a = "p"}, u, "q")]', 'u == "a" ? 1 : 2'),
        ("(v ? {a = {x = 1, y = 2}}[u] : {x = 3, y = 2}).x", "v ? {a = 1}[u] : 3"),
        ('upper({a = "x", b = "y"}[u])', '{a = "X", b = "Y"}[u]'),
        ('format("%s-%s", u, "a")', '"${u}-a"'),
        ('join("-", [u, "a"])', '"${u}-${"a"}"'),
        ('["${u}-a" != "", "${u}-a" == null, "a${u}" == "b"]', "[true, false, false]"),
        ("[for x in u : x.id]", "[for y in u : y.id]"),
        ("[for a in [1] : [for x in u : x]][0]", "[for x in u : x]"),
        ("try({a = u}.a, 1)", "u"),
        ("try({a = u}.b, 1)", "1"),
        ("try(merge({a = u}, {}), 1)", "{a = u}"),
        ("try([for x in [u] : x.a][0], 1)", "try(u.a, 1)"),
        ("can({a = u}.a)", "true"),
        ("keys(merge({a = u}, {b = v}))", '["a", "b"]'),
        ("merge(u, {a = 1}).a", "1"),
        ("length(concat([u], [v]))", "2"),
        ('zipmap(["a"], [u])', "{a = u}"),
        ('lookup({a = u}, "b", 1)', "1"),
        ('lookup(tomap({a = 1, b = u}), "c", "x")', '"x"'),
        ('[for x in (true ? ["a"] : u) : x]', '["a"]'),
        ('(true ? ["a"] : u) == []', "false"),
        ('coalesce("a", u)', '"a"'),
        ('flatten([[{a = u}], "${v}-"])', '[{a = u}, "${v}-"]'),
        ('contains([u, "a"], "a")', "true"),
        ("[alltrue([u, false]), anytrue([u, true])]", "[false, true]"),
        ('{for x in toset([{n = "a", id = u}, {n = "b", id = v}]) : x.n => x.id}', "{a = u, b = v}"),
    ],
)
def test_same_value(expression, same):
    assert fingerprint(run(expression)) == fingerprint(run(same))


@pytest.mark.parametrize(
    ("expression", "other"),
    [
        ("u == true", "u"),
        ("u ? 1 : 0", "u ? true : false"),
        ("u ? 1 : 0", "v ? 1 : 0"),
        ("u[1]", "u[true]"),
        ("{a = {x = 1}, b = {x = 2}}[u].x", "{a = {x = 1}, b = {x = 3}}[u].x"),
        ("can({a = 1, b = 2}[u])", "can({a = 1, c = 2}[u])"),
        ("try([{a = 1}[u], {b = 1}[v]][0], 2)", "try({a = 1}[u], 2)"),
        ('lookup({"1" = "a"}, u, "b")', 'u == "1" ? "a" : "b"'),
        ("try(u.a, 1)", "try(u.a, 2)"),
        ("try(length([u.a]), 0)", "try(length([v.a]), 0)"),
        ("[for x in u : [for y in u : x]]", "[for x in u : [for y in u : y]]"),
        ("[for x in u : x]", "{for x in u : x => x}"),
        ("[for x in u : x if x.a]", "[for x in u : x if x.b]"),
    ],
)
def test_different_terms(expression, other):
    assert run(expression) != run(other)


@pytest.mark.parametrize(
    "expression",
    [
        "try(u.a, 1)",
        "try([u.a], [])",
        "can(tonumber(u))",
        "u == null",
        'length(toset([u, "a"]))',
        '[for x in toset([u, "a"]) : x]',
        "flatten([u])",
        "compact([u])",
        'coalesce(u, "a")',
        "merge({a = 1}, u).a",
        "{(u) = 1}",
        "[for x in [1] : x if u]",
        "u ? [][0] : 0",
    ],
)
def test_stays_unknown(expression):
    assert run(expression).symbols == {"u"}


@pytest.mark.parametrize(
    "expression", ["(true ? [] : u) == []", "(true ? {} : u) == {}", '{for k, x in (true ? ["a"] : u) : k => x}']
)
def test_an_unknown_branch_leaves_the_kind_of_a_collection_open(expression):
    assert isinstance(run(expression), Unknown)


def test_a_loop_depends_only_on_what_its_body_reads():
    assert symbols(run("[for x in u : both.a]", both=run("{a = v, b = w}"))) == {"u", "v"}


def test_shape_keeps_what_fixes_the_keys():
    assert shape(run("{for x in u : x.k => 1}")) == shape(run("{for x in u : x.k => v}"))
    assert shape(run("merge(u, {a = 1})")) == shape(run("merge(u, {a = 2})"))
    assert shape(run("{for x in u : x.k => 1}")) != shape(run("{for x in u : x.j => 1}"))
    assert shape(run("[for x in u : x.k]")) != shape(run("[for x in u : x.j]"))


def test_elements_of_an_unknown_collection():
    many = Unknown("instances", (Unknown.of("count"),), lambda key: {"name": "a", "key": key})
    assert run("many[3].key", many=many) == 3
    assert run("(many[*].name)[0]", many=many) == "a"
    assert run('{for k, x in many : k => x.key}["b"]', many=many) == "b"
    assert run('try(many[0].name, "none")', many=many).symbols == {"count"}


def test_fingerprint_renames_symbols():
    as_v = Fingerprinter(lambda symbol: {"u": "v"}.get(symbol, symbol))
    assert as_v(run("tolist([{a = u.id}])")) == fingerprint(run("[{a = v.id}]"))
    assert as_v(run("u.id")) != fingerprint(run("u.id"))


def test_shared_and_deep_terms_are_walked_once():
    def tower():
        term = Unknown.of("u")
        for _ in range(3000):
            term = Unknown("+", (term, term))
        return term

    assert tower() == tower()
    assert tower().symbols == {"u"}


def test_hiding_a_part_never_gives_a_wrong_value():
    trials = [
        (text, *trial) for text in grammar.expressions(1, 400, ill_typed=0) for trial in soundness.trials(text, 1)
    ]
    assert sum(not isinstance(claim, Unknown) for _, _, claim, _ in trials) > 100
    assert [(text, part) for text, part, claim, actual in trials if not soundness.is_sound(claim, actual)] == []
