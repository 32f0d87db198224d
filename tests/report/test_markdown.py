import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.findings import Edit, Finding, Gate, Link, Place, Report, Severity, Unchecked, Waived, code
from bot.forecasts import RootForecast
from bot.report.markdown import render_markdown, render_summary
from bot.report.markdown_text import diagram, fenced, inline
from tests.standins.gitlab import quick_actions

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *"`*_~|\\[]()<>!#@&$:%^-+=.\"' \t\n\r\x00\x1b\u202e\u2028\udcffé1a",
    *["```", "``", "\n/merge", "\n\n", "\n- ", "@all", "#12", "GH-12", ":tada:", "&lt;", "-->", "</details>", "1. "],
    *["<img src=x>", "[a](b)", "https://example.com", "www.example.com", "a@example.com", "    ", "\n```\n", "\\|"],
]
awkward = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
seeded = settings(max_examples=300, deadline=None, derandomize=True, database=None)
# What either forge acts on in text outside code.
LIVE = re.compile(r"[@#!&~$^<>\[\]*_\\]|%[\w\"]|://|www\.|:\w+:|\w-\d")


def report_with(text):
    edits = (Edit(text, 3, 1, (f"x{text}", text)),)
    sentence = f"Before {code(text)} and {text} after."
    finding = Finding(
        "missing-moved", "s", Severity.ERROR, Place(text, 3), sentence, sentence.replace("\n", " "), "Cure.",
        roots=(f"a{text}", f"b{text}"), edits=edits, diagram=(Link(f"a{text}", f"b{text}", text),),
    )  # fmt: skip
    root = RootForecast(text, destroyed=(text,), moved=((text, text),))
    return Report((finding,), (root,), (Unchecked(text, text),), (Waived(finding, text, f"a{text}"),))


def structure(markdown):
    tokens = [child for token in PARSER.parse(markdown) for child in (token, *(token.children or ()))]
    plain = ("text", "text_special", "code_inline")
    return [(token.type, token.content if "html" in token.type else "") for token in tokens if token.type not in plain]


@seeded
@given(awkward)
def test_no_text_changes_the_structure_of_a_summary(text):
    summary, harmless = (render_summary(report_with(each), lambda _: "https://x", (), 65535) for each in (text, "word"))
    assert structure(summary) == structure(harmless)
    assert quick_actions(summary) == []
    assert all(line.replace("\t", "").isprintable() for line in summary.split("\n"))


@seeded
@given(awkward)
def test_whatever_a_forge_would_act_on_is_in_code(text):
    blocks = PARSER.parse(inline(text))
    assert [token.type for token in blocks] in ([], ["paragraph_open", "inline", "paragraph_close"])
    for token in blocks[1].children if blocks else ():
        assert token.type == "code_inline" or (token.type == "text" and not LIVE.search(token.content))


@seeded
@given(awkward.filter(lambda text: text.isprintable() and text.strip()))
def test_quoted_text_is_shown_as_it_is(text):
    [_, span, _] = PARSER.parse(inline(f"See {code(text)}."))[1].children
    assert span.content.strip() == text.strip()
    [block] = PARSER.parse(fenced([text, "/merge"], "hcl"))
    assert block.content == f"{text}\n/merge\n"


@seeded
@given(awkward)
def test_a_diagrams_labels_hold_nothing_that_mermaid_reads(text):
    label = r'"(?:[A-Za-z0-9 ,./=-]|#\d+;)+"'
    assert re.fullmatch(
        rf"```mermaid\nflowchart LR\n  n0\[{label}\]\n  n1\[{label}\]\n  n0 -->\|{label}\| n1\n```",
        diagram([Link(text, f"{text}b", f"{text}c")]),
    )


def test_ordinary_prose_is_left_alone():
    sentence = 'The plan fails with "Provider configuration not present" (in `a`, and `b`\'s re-keyed 2.5 blocks, 68%).'
    assert inline(sentence) == sentence
    assert inline("module.vpc: ask @bob (see #12).") == "`module.vpc`: ask `@bob` (see `#12`)."


def test_the_whole_forecast_is_there_folded():
    addresses = tuple(f"aws_x.x[{number}]" for number in range(30))
    visible, _, rest = render_markdown(Report(roots=(RootForecast(".", destroyed=addresses),))).partition("<details>")
    assert addresses[-1] not in visible
    assert all(f"destroy     {address}\n" in rest for address in addresses)


def test_roots_with_one_forecast_share_a_row():
    roots = tuple(
        RootForecast(f"envs/{number:03}", destroyed=("module.db.aws_db_instance.x",)) for number in range(300)
    )
    row = "| `envs/000`, `envs/001`, `envs/002` and 297 more | **Destroys** `module.db.aws_db_instance.x` |"
    assert render_markdown(Report(roots=roots)).endswith(f"| :-- | :-- |\n{row}\n")


@pytest.mark.parametrize(
    ("gate", "opening"),
    [
        (
            Gate(),
            "### 🛑 foreshock: 1 error, 1 waived, 1 unchecked\n\nThe check fails until each error is",
        ),
        (
            Gate(advisory=True),
            "### ⚠️ foreshock: 1 error, 1 waived, 1 unchecked\n\nThe check passes only because",
        ),
        (
            Gate(None, True),
            "### 🛑 foreshock: 1 error, 1 waived, 1 unchecked\n\nThe check fails, because the policy",
        ),
    ],
)
def test_the_verdict_comes_first(gate, opening):
    full = report_with("word")
    text = render_markdown(Report(full.findings, full.roots, full.unchecked, full.waived, gate))
    assert text.startswith(opening)
    assert "`foreshock explain missing-moved`" in text


def test_a_clean_report_is_one_line():
    assert render_markdown(Report(roots=(RootForecast("."),))) == "### ✅ foreshock: no findings\n"


def test_modules_that_are_unchecked_for_one_cause_share_a_row():
    gaps = tuple(Unchecked("main.tf", "the registry did not answer", module=f"module.{name}") for name in "ab")
    row = "| `main.tf` | `module.a` and `module.b`: the registry did not answer |"
    assert render_markdown(Report(unchecked=gaps)).endswith(f"| :-- | :-- |\n{row}\n")


@pytest.mark.parametrize(
    ("report", "headline"),
    [
        (Report(roots=(RootForecast(".", destroyed=("t.a", "t.b")),)), "2 to destroy"),
        (Report(roots=(RootForecast(".", undecided=("t.a[*]",)),)), "1 may be destroyed"),
        (Report(roots=(RootForecast(".", replaced=("t.a",)),)), "1 to replace"),
        (Report(unchecked=(Unchecked("a", "no"),)), "1 unchecked"),
    ],
)
def test_a_loss_or_a_gap_is_never_headed_as_a_clean_pass(report, headline):
    assert render_markdown(report).startswith(f"### ⚠️ foreshock: {headline}\n")


def test_the_forecast_names_what_matters_most_first():
    many = tuple(f"aws_iam_role.r{number}" for number in range(9))
    database = 'module.z["a.b"].aws_db_instance.x["]."]'
    text = render_markdown(
        Report(roots=(RootForecast("a", (*many, "t.a", "t.b")), RootForecast("b", (*many, database))))
    )
    assert f"| :-- | :-- |\n| `b` | **Destroys** 10: `{database}`, " in text
