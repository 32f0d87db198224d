import json
import os
from pathlib import Path
from xml.etree import ElementTree

import click
import jsonschema
import pytest
from msgspec.structs import replace

from bot.findings import Edit, Finding, Gate, Move, Place, Report, Severity, Unchecked, Waived
from bot.forecasts import RootForecast
from bot.report import FORMATS, render
from bot.sources.git.comparison import compare_trees
from bot.sources.trees.memory import MemoryTree

COMPARISON = compare_trees(
    MemoryTree({"my app/main.tf": 'resource "t" "a" {\n  x = 1\n  y = 2\n  z = 3\n}\n', "my app/old.tf": "locals {}"}),
    MemoryTree({"my app/main.tf": 'resource "t" "b" {\r\n  x = 1\r\n  y = 2\r\n}\r\n'}),
)
RENAME = Finding(
    "missing-moved",
    "t.a",
    Severity.ERROR,
    Place("my app/main.tf", 1),
    "`t.a` will be destroyed.",
    "It seems to have become:\n- `t.b`",
    "Add a moved block.",
    roots=("prod",),
    addresses=("t.a", "t.b"),
    moves=(Move("my app", "t.a", "t.b"),),
    edits=(Edit("my app/main.tf", 4, 1, ("}", "", "moved {}")),),
)
DELETION = Finding("data-destroyed", "z", Severity.WARNING, Place("my app/main.tf", 4, "base"), "Data goes.", "", "")
BLUE = RootForecast("prod", destroyed=("t.a",), moved=(("t.c", "t.d"),), deployment="blue")
REPORT = Report(
    (RENAME, DELETION),
    (replace(BLUE, deployment="", deployments=(BLUE,)), RootForecast("lib", published=True)),
    (Unchecked("prod/main.tf", "module.vpc: the registry did not answer"),),
    (Waived(replace(RENAME, subject="other"), "moved by hand", "bob"),),
)


def document(format, report=REPORT):
    return json.loads(render(report, format, COMPARISON))


def text_on(line, **changes):
    comparison = compare_trees(MemoryTree({}), MemoryTree({"a.tf": line}))
    return render(Report((replace(DELETION, place=Place("a.tf", 1), **changes),)), "text", comparison)


def test_text():
    assert render(REPORT, "text", COMPARISON) == f"""\
error[missing-moved]: `t.a` will be destroyed.
 --> my app/main.tf:1
  |
1 | resource "t" "b" {{
  | ^^^^^^^^^^^^^^^^^^
  = why: It seems to have become:
         - `t.b`
  = fix: Add a moved block.
  = edit: `foreshock fix` makes this change:
    @@ my app/main.tf:4
    - }}
    + }}
    +
    + moved {{}}
  = more: `foreshock explain missing-moved` (finding {RENAME.id})

warning[data-destroyed]: Data goes.
 --> my app/main.tf:4 (deleted by this change)
  |
1 | resource "t" "a" {{
  :
4 |   z = 3
  |   ^^^^^
  = more: `foreshock explain data-destroyed` (finding {DELETION.id})

Plan
  prod (blue): 1 to destroy, 1 to move
    -    t.a
         t.d  moved from t.c

Waived
  missing-moved at my app/main.tf:1 (accepted by bob): moved by hand

Not checked
  prod/main.tf: module.vpc: the registry did not answer

Failed: destroys a resource (1 error, 1 warning, 1 waived, 1 not checked). Checked 1 root and 1 published module.
"""  # fmt: skip


def test_verdicts():
    assert render(Report(), "text", COMPARISON) == "Nothing to check: the change reaches no root or module.\n"
    unread = Report(roots=(RootForecast("."),), unchecked=REPORT.unchecked)
    assert render(unread, "text", COMPARISON).endswith("\nNot checked: what this change does is not known.\n")
    advised = render(Report((RENAME,), gate=Gate(advisory=True)), "text", COMPARISON)
    assert advised.endswith("Passed: 1 error. It would fail if the policy were not advisory.\n")


@pytest.mark.parametrize("format", FORMATS)
def test_only_text_has_colour_and_only_on_request(format):
    plain, coloured = (render(REPORT, format, COMPARISON, colour=colour) for colour in (False, True))
    assert click.unstyle(coloured) == plain
    assert (coloured != plain) == (format == "text")


@pytest.mark.parametrize("format", FORMATS)
def test_control_characters_from_the_repository_never_get_out(format):
    bad = "a\x1b]0;title\x07\x9b\u202e\udcff"
    comparison = compare_trees(MemoryTree({}), MemoryTree({bad: bad.encode(errors="surrogateescape")}))
    finding = replace(RENAME, place=Place(bad, 1), consequence=bad, evidence=bad, edits=(Edit(bad, 1, 1, (bad,)),))
    report = Report((finding,), (RootForecast(bad, (bad,)),), (Unchecked(bad, bad),), (Waived(finding, bad, bad),))
    assert render(report, format, comparison).replace("\n", "").isprintable()


def test_text_holds_no_command_for_a_ci_runner():
    text = text_on("# ##[error]x", evidence="Seen.\n::error::x", cure="::stop-commands::x " * 20)
    assert "##[" not in text
    assert not [line for line in text.splitlines() if line.lstrip().startswith("::")]


def test_an_excerpt_is_masked():
    assert '1 | uri = "…" # …\n' in text_on('uri = "hunter2" # hunter2')


def test_prose_is_wrapped_between_code_spans():
    lines = text_on("x", evidence="It has `a = b` here. " * 30).splitlines()
    assert max(map(len, lines)) <= 100
    assert sum(line.count("`a = b`") for line in lines) == 30


def test_json():
    result = document("json")
    assert (result["version"], result["fails"]) == (1, True)
    assert result["findings"][0] == {
        "id": RENAME.id,
        "rule": "missing-moved",
        "severity": "error",
        "path": "my app/main.tf",
        "line": 1,
        "side": "head",
        "message": "`t.a` will be destroyed.\n\nIt seems to have become:\n- `t.b`\n\nAdd a moved block.",
        "breaks_plan": False,
        "roots": ["prod"],
        "addresses": ["t.a", "t.b"],
        "moves": [{"module": "my app", "from": "t.a", "to": "t.b"}],
        "fixable": True,
        "edits": [{"path": "my app/main.tf", "line": 4, "count": 1, "lines": ["}", "", "moved {}"]}],
    }
    forecast = {"destroyed": ["t.a"], "moved": [{"from": "t.c", "to": "t.d"}]}
    forecast |= {kind: [] for kind in ("undecided", "replaced", "maybe_replaced", "created", "forgotten", "imported")}
    forecast |= {kind: [] for kind in ("updated", "maybe_updated", "changes", "upgrades")}
    assert result["roots"][0] == {
        "path": "prod",
        "published": False,
        **forecast,
        "deployments": [{"name": "blue", **forecast}],
    }
    assert result["unchecked"] == [{"path": "prod/main.tf", "reason": REPORT.unchecked[0].reason, "temporary": False}]
    assert [(each["rule"], each["reason"], each["by"]) for each in result["waived"]] == [
        ("missing-moved", "moved by hand", "bob")
    ]


def test_sarif():
    (run,) = document("sarif")["runs"]
    first, second = run["results"]
    assert (first["level"], first["partialFingerprints"]) == ("error", {"primaryLocationLineHash": RENAME.id})
    assert run["tool"]["driver"]["rules"][first["ruleIndex"]]["id"] == first["ruleId"] == "missing-moved"
    assert first["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20app/main.tf"},
        "region": {"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 19},
    }
    assert second["message"]["text"].endswith("the deleted line 4 of `my app/main.tf`.")
    assert "did not answer" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]


@pytest.mark.parametrize("report", [REPORT, Report()])
def test_sarif_meets_its_schema(report):
    if not (contracts := os.environ.get("FORESHOCK_CONTRACTS")):
        pytest.skip("FORESHOCK_CONTRACTS does not name the directory with the SARIF schema")
    schema = json.loads((Path(contracts) / "sarif-schema-2.1.0.json").read_bytes())
    jsonschema.validate(document("sarif", report), schema, format_checker=jsonschema.FormatChecker())


def test_codequality():
    items = document("codequality")
    assert items[0] == {
        "description": RENAME.message,
        "check_name": "missing-moved",
        "fingerprint": RENAME.id,
        "severity": "critical",
        "location": {"path": "my app/main.tf", "lines": {"begin": 1}},
    }
    assert [(item["check_name"], item["severity"]) for item in items[1:]] == [
        ("data-destroyed", "minor"),
        ("unchecked", "info"),
    ]


@pytest.mark.parametrize(
    ("deleted", "expected"),
    [
        (("my app/main.tf", 4), ("my app/main.tf", 4)),
        (("my app/main.tf", 5), ("my app/main.tf", 4)),
        (("my app/old.tf", 1), ("my app/main.tf", 1)),
        (("gone/main.tf", 7), ("gone/main.tf", 1)),
    ],
)
def test_a_deleted_line_is_shown_at_the_nearest_place_in_the_head(deleted, expected):
    (item,) = document("codequality", Report((replace(DELETION, place=Place(*deleted, "base")),)))
    assert (item["location"]["path"], item["location"]["lines"]["begin"]) == expected


def test_lines():
    assert render(REPORT, "lines", COMPARISON).splitlines() == [
        "my app/main.tf:1: error: `t.a` will be destroyed. It seems to have become: - `t.b` Add a moved block. "
        "[missing-moved]",
        "my app/main.tf:4: warning: Data goes. The cause is the deleted line 4 of `my app/main.tf`. [data-destroyed]",
        "prod/main.tf:1: note: Not checked: module.vpc: the registry did not answer",
    ]


@pytest.mark.parametrize(
    ("report", "outcomes"),
    [
        (REPORT, ["failure", "skipped", "skipped", "skipped"]),
        (replace(REPORT, gate=Gate(Severity.WARNING, True)), ["failure", "failure", "skipped", "failure"]),
        (replace(REPORT, gate=Gate(advisory=True)), ["skipped"] * 4),
        (Report((replace(RENAME, evidence="\x00]]></a>é\udcff"),)), ["failure"]),
        (Report(), [""]),
    ],
)
def test_a_junit_test_fails_where_the_check_does(report, outcomes):
    [suite] = ElementTree.fromstring(render(report, "junit", COMPARISON).encode())
    assert ["".join(child.tag for child in case) for case in suite] == outcomes
    assert (int(suite.get("tests")), int(suite.get("failures"))) == (len(outcomes), outcomes.count("failure"))
