import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.diff.actions import Action
from bot.findings import Edit, Finding, Gate, Link, Place, Report, Severity, Unchecked, Waived, code
from bot.forecasts import Cause, CauseKind, InstanceChange, ModuleUpgrade, RootForecast, ValueChange
from bot.report.markdown import render_markdown, render_summary
from bot.report.markdown_text import diagram, fenced, inline
from tests.bench import finding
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
    evidence = f"Because. {sentence}".replace("\n", " ")
    finding = Finding(
        "missing-moved", "s", Severity.ERROR, Place(text, 3), sentence, evidence, "Cure.",
        roots=(f"a{text}", f"b{text}"), edits=edits, diagram=(Link(f"a{text}", f"b{text}", text),),
    )  # fmt: skip
    upgrade = ModuleUpgrade(text, text, text, (ValueChange(text, "a", f"b{text}"),), (), f"https://x/{text}", "guide")
    root = RootForecast(f"a{text}", destroyed=(text,), moved=((text, text),), upgrades=(upgrade,))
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
    assert re.findall(r" - (\S+)", visible) + re.findall(r" - (\S+)", rest) == list(addresses)
    assert addresses[-1] not in visible


def test_roots_with_one_plan_share_a_block_with_a_cause_on_each_line():
    def root(path):
        def change(address, action, kind, **fields):
            return InstanceChange(address, action, True, Cause(kind, Place(f"{path}/main.tf", 1)), **fields)

        topics = tuple(f'aws_sns_topic.a["{key}"]' for key in "vwxyz")
        encrypted = ValueChange("storage_encrypted", "false", "true", forces_replacement=True)
        changes = (
            *(change(address, Action.DELETE, CauseKind.BLOCK) for address in topics),
            change("aws_db_instance.b", Action.REPLACE, CauseKind.ARGUMENT, arguments=(encrypted,)),
        )
        defaults = (ValueChange("days", "90", "30"),)
        upgrade = ModuleUpgrade("module.m", "1.0.0", "2.0.0", defaults, link="https://x/a b)", link_title="changelog")
        lists = {"replaced": ("aws_db_instance.b",), "maybe_updated": ("t.c",), "moved": (("t.d", "t.e"),)}
        return RootForecast(path, topics, changes=changes, upgrades=(upgrade,), **lists)

    text = render_markdown(Report(roots=tuple(root(f"envs/{number:03}") for number in range(300))))
    assert text.partition("#### Plan\n\n")[2] == """\
**`envs/000`, `envs/001` and 298 more, each: 1 to replace, 5 to destroy, 1 to move, and perhaps 1 to change**

`module.m` goes from `1.0.0` to `2.0.0` ([changelog](https://x/a%20b%29)). New defaults: `days: 90 → 30`.

 ```diff
 -/+ aws_db_instance.b
       storage_encrypted: false → true
 -   aws_sns_topic.a[*]
       5 instances; the block is deleted
     t.e
       moved from t.d
 ~?  t.c
       may change
 ```
"""  # fmt: skip


@pytest.mark.parametrize(
    ("gate", "icon", "words"),
    [
        (Gate(), "🛑", "fails until each error is"),
        (Gate(advisory=True), "⚠️", "passes only because"),
        (Gate(None, True), "🛑", "fails, because the policy"),
    ],
)
def test_the_verdict_comes_first(gate, icon, words):
    full = report_with("word")
    text = render_markdown(Report(full.findings, full.roots, full.unchecked, full.waived, gate))
    gist = "Changes the version of a module, and destroys a resource"
    opening = f"### {icon} {gist}\n\n1 error, 1 waived, 1 not checked. The foreshock check {words}"
    assert (text.startswith(opening), "`foreshock explain missing-moved`" in text) == (True, True)


def test_a_clean_report_is_one_line():
    assert render_markdown(Report(roots=(RootForecast("."),))) == "### ✅ No findings\n"


def test_modules_that_are_unchecked_for_one_cause_share_a_row():
    gaps = tuple(Unchecked("main.tf", "the registry did not answer", module=f"module.{name}") for name in "ab")
    row = "- `module.a` and `module.b` in `main.tf`: the registry did not answer"
    assert render_markdown(Report(unchecked=gaps)).endswith(f"\n\n{row}\n")


@pytest.mark.parametrize(
    ("report", "headline"),
    [
        (Report(roots=(RootForecast(".", destroyed=("t.a", "t.b")),)), "Destroys 2 resources"),
        (Report(roots=(RootForecast(".", undecided=("t.a[*]",)),)), "May destroy a resource"),
        (Report(roots=(RootForecast(".", replaced=("t.a",)),)), "Replaces a resource"),
        (Report(unchecked=(Unchecked("a", "no"),)), "Not checked: what this change does is not known"),
        (Report(roots=(RootForecast(".", created=("t.a",)),), unchecked=(Unchecked("a", "no"),)), "1 not checked"),
    ],
)
def test_a_loss_or_a_gap_is_never_headed_as_a_clean_pass(report, headline):
    assert render_markdown(report).startswith(f"### ⚠️ {headline}\n")


def test_the_forecast_names_what_matters_most_first():
    many = tuple(f"aws_iam_role.r{number}" for number in range(9))
    database = 'module.z["a.b"].aws_db_instance.x["]."]'
    roots = RootForecast("a", (*many, "t.a", "t.b")), RootForecast("b", (*many, database))
    assert f"#### Plan\n\n**`b`: 10 to destroy**\n\n ```diff\n - {database}\n" in render_markdown(Report(roots=roots))


def test_edits_can_be_made_in_the_order_in_which_they_are_shown():
    edits = (Edit("a.tf", 2, 0, ("  x = 1",)), Edit("a.tf", 5, 0, ("moved {", "}", "")), Edit("a.tf", 9, 1, ()))
    text = render_markdown(Report((finding(edits=edits),)))
    assert re.findall(r"^(?:Insert|Delete|Add).*", text, re.M) == [
        "Delete the line at `a.tf:9`.", "Insert before the line at `a.tf:2`:", "Add to `a.tf`:"
    ]  # fmt: skip


def test_masked_text_is_never_offered_to_paste():
    edit = Edit("a.tf", 2, 1, ('  token = "hunter2"',), masked=('  token = "…"',))
    text = render_markdown(Report((finding(edits=(edit,)),)))
    assert ("token" in text, "`foreshock fix` writes the edit" in text) == (False, True)


def test_production_is_named_first_among_roots_with_one_plan():
    roots = tuple(RootForecast(path, ("t.a",)) for path in ("a", "b", "non-prod", "product", "x/prod"))
    assert "**`x/prod`, `a` and 3 more, each: 1 to destroy**" in render_markdown(Report(roots=roots))
