import pytest

from bot.hcl.syntax import HclSyntaxError, sitter
from bot.hcl.syntax.parse import parse
from bot.sources.cache import Cache
from tests.differential.front_ends import outline

TEXT = b"".join(
    b'resource "aws_x" "n\xc3\xa9%d" {\r\n  a = <<E\r\n${b}\r\nE\r\n  inner {\r\n    c = [1]\r\n  }\r\n}\r\n' % number
    for number in range(40)
)


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path)


def test_a_stored_outline_spares_the_parser_and_gives_the_same_syntax(cache, monkeypatch):
    plain = outline(parse(TEXT))
    assert outline(parse(TEXT, cache)) == plain
    monkeypatch.setattr(sitter, "parse_tree", lambda _: pytest.fail("the file was parsed again"))
    assert outline(parse(TEXT, cache)) == plain


def test_another_text_or_a_damaged_outline_is_parsed_afresh(cache):
    parse(TEXT, cache)
    other = TEXT.replace(b"inner", b"in")
    assert outline(parse(other, cache)) == outline(parse(other))
    for item in cache.area("items").iterdir():
        item.write_bytes(item.read_bytes()[:-9])
    assert outline(parse(TEXT, cache)) == outline(parse(TEXT))


def test_a_text_that_does_not_parse_fails_each_time(cache):
    for _ in range(2):
        with pytest.raises(HclSyntaxError):
            parse(TEXT + b"resource {", cache)
