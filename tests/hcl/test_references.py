import pytest

from bot.hcl.syntax.parse import parse_expression
from bot.hcl.syntax.traversals import Key, calls, references, traversal


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("module.vpc.id", [("module", "vpc", "id")]),
        ('a.b["k"][0].c', [("a", "b", "k", 0, "c")]),
        ("module.m[each.key].id", [("module", "m", "id"), ("each", "key")]),
        ("a.b[*].c[i].d", [("a", "b", "c", "d"), ("i",)]),
        ("f(a.b).c", [("a", "b")]),
        ("[for k, v in v.all : v[k].x + w if k]", [("v", "all"), ("w",)]),
        ('"%{ for x in a }${x}${b}%{ endfor }${x}"', [("a",), ("b",), ("x",)]),
        ("{ key = a, (b) = !a ? c : null }", [("a",), ("b",), ("c",)]),
    ],
)
def test_references(source, expected):
    assert references(parse_expression(source)) == expected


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
