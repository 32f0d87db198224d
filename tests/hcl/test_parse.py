import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from bot.hcl.syntax import (
    Binary,
    Call,
    Conditional,
    For,
    GetAttr,
    HclSyntaxError,
    Index,
    Literal,
    ObjectItem,
    ObjectOf,
    Splat,
    SplatItem,
    Template,
    TemplateJoin,
    Unary,
    Variable,
)
from bot.hcl.syntax.building import MAX_NESTING
from bot.hcl.syntax.parse import MAX_FILE_BYTES, comments, parse, parse_expression, parse_template
from bot.hcl.syntax.traversals import children
from bot.limits import LimitExceeded
from tests.differential.front_ends import by_python_hcl2, outline

a, b, c = map(Variable, "abc")
zero, one, two = map(Literal, range(3))
item = SplatItem()


@pytest.fixture(params=["as usual", "python-hcl2"])
def read(request):
    front_end = by_python_hcl2 if request.param == "python-hcl2" else lambda text: parse(text.encode())
    return lambda source: front_end(f"x = {source}\n").attributes["x"].expression


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a ? 0 : b ? 1 : 2", Conditional(a, zero, Conditional(b, one, two))),
        ("(a ? 0 : b) ? 1 : 2", Conditional(Conditional(a, zero, b), one, two)),
        ("a ? b ? 0 : 1 : 2", Conditional(a, Conditional(b, zero, one), two)),
        ("a - b - c", Binary("-", Binary("-", a, b), c)),
        ("a || b && c", Binary("||", a, Binary("&&", b, c))),
        ("a.x + b[0] * 2", Binary("+", GetAttr(a, "x"), Binary("*", Index(b, zero), two))),
        ("f(a)-1", Binary("-", Call("f", (a,)), one)),
        ("a[0]-1", Binary("-", Index(a, zero), one)),
        ("a.x -1", Binary("-", GetAttr(a, "x"), one)),
        ("2 -1", Binary("-", two, one)),
        ("!a.x == b", Binary("==", Unary("!", GetAttr(a, "x")), b)),
        ("- !a", Unary("-", Unary("!", a))),
        ("!!a", Unary("!", Unary("!", a))),
        ("a[*].x[0]", Splat(a, Index(GetAttr(item, "x"), zero))),
        ("(a[*].x)[0]", Index(Splat(a, GetAttr(item, "x")), zero)),
        ("a.*.x[0]", Index(Splat(a, GetAttr(item, "x")), zero)),
        ("a.*.x.0", Splat(a, Index(GetAttr(item, "x"), zero))),
        ("a[*].x[*].y", Splat(a, Splat(GetAttr(item, "x"), GetAttr(item, "y")))),
        ("provider::p::f(a, b...)", Call("provider::p::f", (a, b), True)),
        ("{for k, v in a : b => c... if true}", For("k", "v", a, b, c, Literal(True), True)),
        ("[for v in a : b]", For(None, "v", a, None, b)),
        ("{a = 0, (b) = 1}", ObjectOf((ObjectItem(Literal("a"), zero), ObjectItem(b, one)))),
        ("{null = 0, a.x = 1}", ObjectOf((ObjectItem(Literal("null"), zero), ObjectItem(GetAttr(a, "x"), one)))),
        ("{a = 1e3\n(b) = 1}", ObjectOf((ObjectItem(Literal("a"), Literal(1000)), ObjectItem(b, one)))),
        (
            "{a = b + 1\n-2 = 1}",
            ObjectOf((ObjectItem(Literal("a"), Binary("+", b, one)), ObjectItem(Literal(-2), one))),
        ),
        ('"${a}"', a),
        ('" ${a} /* ${b} */"', Template((Literal(" "), a, Literal(" /* "), b, Literal(" */")))),
        ('" ${~ a ~} "', Template((a,))),
        ('"%{ if a }${b}%{ endif }"', Template((Conditional(a, Template((b,)), Literal("")),))),
        ('"%{ for k, v in a }x%{ endfor }"', Template((TemplateJoin(For("k", "v", a, None, Literal("x"))),))),
        ("<<-E\n    x\n  ${a}\n  E", Template((Literal("  x\n"), a, Literal("\n")))),
        ("<<-E\n  x\n${a}\n  E", Template((Literal("  x\n"), a, Literal("\n")))),
        ("<<E\n${a ~} \n  x\nE", Template((a, Literal("  x\n")))),
    ],
)
def test_structure(read, source, expected):
    assert read(source) == expected


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("007", 7),
        ("1e3", 1000),
        ("2.0", 2),
        ("- 1", -1),
        ("-1.5E-2", Decimal("-0.015")),
        ("null", None),
        ('" x "', " x "),
        (r'"$${a} %%{b} \\ \" \u00e9 \U0001F600"', '${a} %{b} \\ " é 😀'),
        ('"$$${a}"', "$${a}"),
        ('"e\u0301"', "é"),
        ("<<E\nE", ""),
        ("<<E\n\\q # $${a}\nEx\n E \u00a0", "\\q # ${a}\nEx\n"),
        ("<<E\r\nx\r\nE\r", "x\r\n"),
        ("<<-É\n    x\n\n     y\n É", "x\n\n y\n"),
    ],
)
def test_literals(read, source, value):
    assert repr(read(source)) == repr(Literal(value))


@pytest.mark.parametrize("tail", ["", "y = 1e3\n"])
def test_lines(tail):
    body = parse(f'# c\nb "l" m {{\n  x = 1 + 1\n\n  o = <<E\n${{f({{\n k = 1 }})}}\nE\n}}\n{tail}'.encode())
    (block,) = body.blocks
    assert (block.labels, block.line, block.end_line) == (("l", "m"), 2, 9)
    assert [(each.line, each.end_line) for each in block.body.attributes.values()] == [(3, 3), (5, 8)]
    assert block.body.attributes["o"].expression.parts[0].arguments[0].items[0].line == 7


def test_what_each_parser_lacks_can_meet_in_one_file():
    body = parse('\ufeffgröße = 1e3\nb = "a ${~ core::max(1) }"\nc = (a\n.x # c\n[0])\nd = <<É\nÉ\n'.encode())
    assert list(body.attributes) == ["größe", "b", "c", "d"]
    assert body.attributes["c"].expression == Index(GetAttr(a, "x"), zero)


def test_a_byte_order_mark_and_crlf_change_nothing():
    clean = b'b "l" {\n  x = [\n    1, # c\n  ]\n}\n'
    assert outline(parse(b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n"))) == outline(parse(clean))


def test_bytes_that_are_not_utf8_may_stand_in_a_comment():
    assert parse(b"# caf\xe9\nx = 1\n").attributes["x"].expression == one
    assert comments(b"# caf\xe9\n") == [(1, "# caf\ufffd")]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'\nx = "caf\xe9"\n', "line 2: the file is not UTF-8 text"),
        ("x = 1\n".encode("utf-16"), "line 1: the file is not UTF-8 text"),
        (b"\0GITCRYPT\0\x9f\x01", "line 1: the file is encrypted with git-crypt"),
        (b"b {\n  x = [1,\n}\n", "line 2: this [ is not closed before the } on line 3"),
        (b"b {\n  x = 1\n  y = @\n}\n", "line 3: '@' is not expected here"),
        (b"b {\n  x = 1 }\n", "line 2: a block's } needs a line of its own"),
        (b"\nx =", "line 2: the line ends before its attribute or block is complete"),
        (b'{"x": 1}', "line 1: '{' is not expected here"),
    ],
)
def test_errors(data, message):
    with pytest.raises(HclSyntaxError) as caught:
        parse(data)
    assert str(caught.value) == message


def test_comments_leave_out_what_only_looks_like_one():
    data = b'# a\r\nx = "# no ${1 /* b */} // no" // c\ny = <<E\n# no\nE\n/* d\n*/\n'
    assert comments(data) == [(1, "# a"), (2, "/* b */"), (2, "// c"), (6, "/* d\n*/")]


def test_a_template_file_keeps_quotes_and_backslashes():
    assert parse_template('"\\n${a}') == Template((Literal('"\\n'), a))


@pytest.mark.parametrize("text", ["", "a b", "1) + (2", "1)\nb = (2", "[", '"'])
def test_what_is_no_expression_is_refused(text):
    with pytest.raises(HclSyntaxError):
        parse_expression(text)


def test_a_long_sum_stays_shallow_and_in_order(read):
    def leaves(node):
        return [leaf for child in children(node) for leaf in leaves(child)] or [node.value]

    assert leaves(read(" + ".join(map(str, range(1200))))) == list(range(1200))


def test_nesting_up_to_the_limit_is_read(read):
    assert read("[" * MAX_NESTING + "]" * MAX_NESTING).items


@pytest.mark.parametrize(
    "source",
    [
        "[" * (MAX_NESTING + 1) + "]" * (MAX_NESTING + 1),
        "a" + ".b" * 3000,
        "a" + "[*]" * 200,
        "1" + " - 1" * 1200,
        "a ? 1 : " * 300 + "2",
        "!" * 3000 + "a",
        '"${' * 3000 + "1" + '}"' * 3000,
        '"${f(' * 130 + "1" + ')}"' * 130,
        '"' + "%{if a}" * 1000 + "%{endif}" * 1000 + '"',
        "1e999999999",
    ],
    ids=lambda source: source[:12],
)
def test_past_a_limit(read, source):
    with pytest.raises(LimitExceeded):
        read(source)


@pytest.mark.parametrize("data", [b"b {\n" * 2000 + b"}\n" * 2000, b" " * (MAX_FILE_BYTES + 1)], ids=["deep", "large"])
def test_a_file_past_a_limit(data):
    with pytest.raises(LimitExceeded):
        parse(data)


@pytest.mark.parametrize("front_end", [lambda text: parse(text.encode()), by_python_hcl2])
def test_blocks_just_past_the_limit(front_end):
    with pytest.raises(LimitExceeded):
        front_end("b {\n" * (MAX_NESTING + 1) + "a = 1\n" + "}\n" * (MAX_NESTING + 1))


def test_threads_share_a_body():
    data = b"".join(b'b "%d" {\n  x = "${f(%d)}"\n}\n' % (n, n) for n in range(100))
    body = parse(data)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(outline, [body] * 4)) == [outline(parse(data))] * 4


def test_python_hcl2_is_imported_only_when_needed():
    script = (
        "import sys; from bot.hcl.syntax.parse import parse, warm_up;"
        "parse(b'x = \"${f(1)} \"').attributes['x'].expression; print('lark' in sys.modules);"
        "warm_up(); print('lark' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False", "True"]


@pytest.mark.parametrize("item", ["b = c ?\n1 : 2", "b = c\n? 1\n: 2", "b = c &&\nd", "b =\n1"])
def test_a_line_break_ends_an_item_of_an_object(item):
    with pytest.raises(HclSyntaxError):
        _ = parse(f"a = {{\n{item}\n}}\n".encode()).attributes["a"].expression
