import pytest

from bot.hcl.syntax import BlockShape, HclSyntaxError, Literal
from bot.hcl.syntax.parse import parse_expression, parse_json, parse_json_values
from bot.limits import LimitExceeded

SHAPE = BlockShape(
    blocks={"resource": BlockShape(2, {"lifecycle": BlockShape()}), "provider": BlockShape(1), "locals": BlockShape()}
)
FILE = b"""{
  "//": "a comment",
  "resource": {"t": {
    "a": {
      "//": "another",
      "count": 2,
      "lifecycle": {"prevent_destroy": true}
    },
    "b": {}
  }},
  "provider": [{"aws": [
    {},
    {"alias": "west"}
  ]}],
  "locals": null
}"""


def attribute(value):
    return parse_json(f'{{"x": {value}}}'.encode(), SHAPE).attributes["x"]


@pytest.mark.parametrize("data", [FILE, FILE.replace(b"\n", b"\r\n")])
def test_blocks_in_object_and_array_form(data):
    body = parse_json(data, SHAPE)
    assert [(block.type, block.labels, block.line, block.end_line) for block in body.blocks] == [
        ("resource", ("t", "a"), 4, 8),
        ("resource", ("t", "b"), 9, 9),
        ("provider", ("aws",), 12, 12),
        ("provider", ("aws",), 13, 13),
    ]
    resource = body.blocks[0].body
    assert not body.attributes
    assert [(each.name, each.line, each.expression) for each in resource.attributes.values()] == [
        ("count", 6, Literal(2))
    ]
    assert resource.blocks[0].body.attributes["prevent_destroy"].expression == Literal(True)


def test_strings_are_templates():
    value = attribute(r'{"${k}": ["${a.b}", "x\\n${1}", 1.5, null, "a.b"], "//": 1}')
    assert value.expression == parse_expression(r'{(k) = [a.b, "x\\n${1}", 1.5, null, "a.b"], "//" = 1}')


def test_strings_are_bare_expressions_where_references_are_expected():
    value = attribute('{"aws.east": ["aws.west", "a[0]", "${b.c}", "list(string)", ">= 1"]}')
    assert value.static_expression == parse_expression('{aws.east = [aws.west, a[0], b.c, list(string), ">= 1"]}')


def test_values_are_literal():
    assert parse_json_values(b'{"x": "${a"}').attributes["x"].expression == Literal("${a")


def test_a_block_with_literal_strings_still_has_static_expressions():
    shape = BlockShape(blocks={"variable": BlockShape(1, literal_strings=True)})
    (block,) = parse_json(b'{"variable": {"v": {"default": "${a}", "type": "set(any)"}}}', shape).blocks
    assert block.body.attributes["default"].expression == Literal("${a}")
    assert block.body.attributes["type"].static_expression == parse_expression("set(any)")


def test_a_repeated_attribute_is_listed():
    assert [each.line for each in parse_json(b'{"x": 1,\n"x": 2}', SHAPE).duplicates] == [2]


@pytest.mark.parametrize(
    ("data", "line", "reason"),
    [
        (b"", 1, "not valid JSON"),
        (b'{"x": 1\n"y": 2}', 2, "not valid JSON"),
        (b'{\n"x": NaN}', 2, "not valid JSON"),
        (b'{\n"x": "\xff"}', 2, "not UTF-8"),
        (b"3", 1, "the top level must be a JSON object"),
        (b'{"resource": {"t":\n"a"}}', 2, "a resource block must be a JSON object"),
    ],
)
def test_errors(data, line, reason):
    with pytest.raises(HclSyntaxError, match=reason) as caught:
        parse_json(data, SHAPE)
    assert caught.value.line == line


@pytest.mark.parametrize("depth", [200, 100_000])
def test_nesting_past_the_limit(depth):
    with pytest.raises(LimitExceeded):
        attribute("[" * depth + "]" * depth)
