import pytest

from bot.hcl.syntax.parse import parse_expression
from bot.hcl.syntax.traversals import Dynamic, Key, calls, traversal, traversals


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("module.vpc.id", [("module", "vpc", "id")]),
        ('a.b["k"][0].c', [("a", "b", Key("k"), Key(0), "c")]),
        ("module.m[each.key].id", [("module", "m", Dynamic.INDEX, "id"), ("each", "key")]),
        ("a.b[*].c[i].d", [("a", "b", Dynamic.SPLAT, "c", Dynamic.INDEX, "d"), ("i",)]),
        ("f(a.b).c", [("a", "b")]),
        ("[for k, v in v.all : v[k].x + w if k]", [("v", "all"), ("w",)]),
        ('"%{ for x in a }${x}${b}%{ endfor }${x}"', [("a",), ("b",), ("x",)]),
        ("{ key = a, (b) = !a ? c : null }", [("a",), ("b",), ("c",)]),
    ],
)
def test_references(source, expected):
    assert [*traversals(parse_expression(source))] == expected


def test_a_reference_knows_its_line_and_is_equal_wherever_it_stands():
    spread = parse_expression('[\n  a.b,\n  # c.d\n  "x${c.d}",\n  a.b,\n]')
    assert traversals(spread) == {("a", "b"): 2, ("c", "d"): 4}
    assert spread == parse_expression('[a.b, "x${c.d}", a.b]')


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('module.a["x.y"].t.b[0]', ("module", "a", Key("x.y"), "t", "b", Key(0))),
        ("a.0", ("a", Key(0))),
        ("a[b]", None),
        ("a[true]", None),
        ("a[*].b", None),
        ("f().b", None),
        ('"a.b"', None),
    ],
)
def test_traversal(source, expected):
    assert traversal(parse_expression(source)) == expected


def test_calls():
    assert calls(parse_expression('[for x in f(a) : "${g(x)[p::q::h()]}"]')) == {"f", "g", "p::q::h"}
