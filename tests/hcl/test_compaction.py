"""tree-sitter is given less than the file, and must make the same of it."""

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.hcl.syntax import Literal, sitter
from bot.hcl.syntax.compaction import Skeleton
from bot.hcl.syntax.parse import parse
from tests.differential.front_ends import outline

PIECES = [
    'name   = "plain é"',
    "name=var.a.b",
    'name = "a ${var.b} c" # note',
    'name = [\n  "a",\n\t"b"\n]',
    'name = {\n  a   = "x",\n  b = c.d\n  "e" = "*/"\n}',
    'name = <<-EOT\n    a = "b"\n      "c",\n    EOT',
    "name = <<EOT\n  a = b.c\nEOT",
    '/*\n  a = "b"\n  "c"\n*/',
    'block "label" {\n  a = "b"\n\n  inner { c = "d" }\n}',
    'name = (\n  "a"\n)',
    'block  "a.b é"\t""{\n}',
    'block bare "label" {\n}',
    'block "label" { # note\n}',
    'block "$${a}" {\n}',
    "b{\n}",
    'name = try(a.b[0].c[*].d, "e", [], {}, 1,)',
    "name = {\n  a = f(b[count.index]),\n  c = d[each.key]\n}",
    "/*\n  a = b[*]\n*/",
    'name = <<EOT\nblock "label" {\nEOT',
]


class Whole:
    def __init__(self, data):
        self.data = data

    def header(self, row):
        return None

    def in_file(self, byte, row, column):
        return byte


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from(["", "  ", "\t"]), st.sampled_from(PIECES)), max_size=6),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_file_reads_as_it_would_whole(pieces, ending):
    text = "".join(f"{indent}{piece.replace('name', f'a{n}')}\n" for n, (indent, piece) in enumerate(pieces))
    data = text.replace("\n", ending).encode()
    short = outline(parse(data))
    try:
        sitter.Skeleton = Whole
        assert outline(parse(data)) == short
    finally:
        sitter.Skeleton = Skeleton


def test_plain_values_are_left_out_and_still_read():
    data = b'\nblock "label" {\n  description = "long text"\n}\n'
    assert Skeleton(data).data == b"\nb{\na=0\n}\n"
    assert parse(data).blocks[0].labels == ("label",)
    assert parse(data).blocks[0].body.attributes["description"].expression == Literal("long text")
