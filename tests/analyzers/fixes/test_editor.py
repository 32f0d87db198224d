from types import SimpleNamespace

import pytest

from bot.analyzers.fixes.applying import apply_edits
from bot.analyzers.fixes.editor import Editor
from bot.diff.lines import TreeDiff
from bot.sources.trees.memory import MemoryTree
from bot.terraform.config.files import Site

WHOLE = Site("main.tf", 1, 99)


def after(data, step):
    tree = MemoryTree({"main.tf": data})
    editor = Editor(SimpleNamespace(head_file=TreeDiff(tree, tree).file), WHOLE)
    return apply_edits(tree, step(editor).edits()).get("main.tf")


def block(*lines):
    return "b {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


EDITS = {
    "a value": (block("a = [", "  1,", "] # c"), lambda e: e.set_value(2, "a", "2"), block("a = 2 # c")),
    "a name, and the lines beside it": (
        block("count = 1 # one", "a     = 22 # two", "", "z   = 3"),
        lambda e: e.rename(2, "count", "for_each"),
        block("for_each = 1  # one", "a        = 22 # two", "", "z   = 3"),
    ),
    "a heredoc is not padded": (
        "b {\n  a = <<EOT\nx = 1\n${f({\ny = 1\nlong = 2\n})}\nEOT\n  c = 1\n}\n",
        lambda e: e.add(1, "long", "0"),
        "b {\n  long = 0\n  a    = <<EOT\nx = 1\n${f({\ny = 1\nlong = 2\n})}\nEOT\n  c    = 1\n}\n",
    ),
    "a key that is a template": (
        block("o = {", '  "${k}" = 1', "}"),
        lambda e: e.add(2, "a", "2", to="o"),
        block("o = {", "  a      = 2", '  "${k}" = 1', "}"),
    ),
    "a block on one line": ("b { a = 1 }\n", lambda e: e.add(1, "cc", "2", after="a"), block("a  = 1", "cc = 2")),
    "an empty block": ("b {}\n", lambda e: e.add(1, "a", "1"), block("a = 1")),
    "an object on one line": (
        block("o = { a = 1 } # c"),
        lambda e: e.add(2, "v", "2", to="o", after="a"),
        block("o = { a = 1, v = 2 } # c"),
    ),
    "a removal": (block("long = 1", "a    = 2"), lambda e: e.remove(2, "long"), block("a = 2")),
    "a removal keeps the comment": (block("a = 1 # c"), lambda e: e.remove(2, "a"), block("# c")),
    "references, and nothing that looks like one": (
        block('a = ["t.x ${t.x.id} $${t.x}", data.t.x, t.xy, t.x] # t.x'),
        lambda e: e.substitute(WHOLE, "t.x", "t.y"),
        block('a = ["t.x ${t.y.id} $${t.x}", data.t.x, t.xy, t.y] # t.x'),
    ),
    "two changes on one line": (
        block("count = f(l)"),
        lambda e: e.rename(2, "count", "for_each").set_value(2, "count", "g(l)"),
        block("for_each = g(l)"),
    ),
}


@pytest.mark.parametrize(("before", "step", "expected"), EDITS.values(), ids=EDITS)
def test_edit(before, step, expected):
    assert after(before, step).decode() == expected


@pytest.mark.parametrize(
    "step",
    [
        lambda e: e.set_value(2, "a", "2"),
        lambda e: e.rename(2, "a", "b").rename(2, "absent", "c"),
        lambda e: e.rename(2, "a", "b").substitute(WHOLE, "absent", "c"),
    ],
)
def test_what_would_lose_a_comment_or_be_half_done_is_not_done(step):
    assert after(block("a = [", "  1, # one", "]"), step) is None


def test_other_encodings_mixed_line_ends_and_an_open_last_line_stay():
    before = b"\xef\xbb\xbfa = 1\n\nb = 1 # \xe9\r\n\nc = 1"
    written = after(before, lambda e: e.set_value(3, "b", "2").set_value(5, "c", "2"))
    assert written == b"\xef\xbb\xbfa = 1\n\nb = 2 # \xe9\r\n\nc = 2"
