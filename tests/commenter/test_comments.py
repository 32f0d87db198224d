"""What a pull request shows for a given report."""

import pytest

from bot.commenter.threads import MAX_OPEN_THREADS
from bot.findings import Edit, Gate, Place, Report, Severity, Unchecked
from bot.forecasts import ModuleUpgrade, RootForecast
from tests.bench import TENTH_CHANGED, TWENTY_LINES, finding, report
from tests.review.terraform import SECRET, SIZED_FIX, sized
from tests.standins.model import MAINTAINER, OUTSIDER

two_forges = pytest.mark.parametrize("bench", ["github", "gitlab"], indirect=True)

ARGUMENTS = "".join(f"a{number} = 1\n" for number in range(1, 21))
CHANGED = ARGUMENTS.replace("a10 = 1", "a10 = 2")
UNKNOWN = "Not checked: what this change does is not known"


def test_a_clean_pull_request_gets_a_status_and_no_comment(bench):
    pull = bench.small_pull()
    bench.review(pull, Report())
    assert (pull.status.name, pull.status.state) == ("foreshock", "success")
    assert pull.status.description == "No Terraform root is affected"
    assert pull.notes == []


@two_forges
def test_findings_stand_on_added_removed_and_unchanged_lines_and_the_rest_in_the_summary(bench):
    pull = bench.small_pull()
    removed = finding("removed", place=Place("main.tf", 10, "base"))
    outside = finding("outside", 2, evidence="Far from the change.")
    note = finding("note", severity=Severity.NOTE, evidence="Only a note.")
    bench.review(pull, report(finding("added"), removed, finding("unchanged", 12), outside, note))
    assert sorted((thread.side, thread.line) for thread in pull.threads) == [("base", 10), ("head", 10), ("head", 12)]
    assert (pull.notes[0].body, bool(pull.reviews)) == (pull.summary, bench.kind == "github")
    assert "Far from the change." in pull.summary
    assert "Only a note." in pull.summary
    assert pull.summary.count("Cure.") == 2
    assert f"blob/{pull.head}/main.tf#L2)" in pull.summary
    assert f"blob/{pull.merge_base}/main.tf#L10)" in pull.summary


@two_forges
def test_a_renamed_file_with_an_odd_name_takes_comments_on_both_sides(bench):
    old, new = 'a "b".tf', "é dir/c\td.tf"
    repo = bench.forge.add_repo(files={old: TWENTY_LINES})
    pull = repo.open_pull({old: None, new: TENTH_CHANGED})
    bench.review(pull, report(finding("a", place=Place(old, 10, "base")), finding("b", place=Place(new, 10))))
    assert [thread.path for thread in pull.threads] == [new, new]


@two_forges
def test_the_same_findings_on_shifted_lines_write_no_comment(bench):
    pull = bench.small_pull()
    cure = {"edits": (Edit("other.tf", 5, 0, ("moved {", "}")),)}
    bench.review(pull, report(finding(**cure), finding("outside", 2)))
    pull.push({"main.tf": f"new first line\n{TENTH_CHANGED}"})
    cure = {"edits": (Edit("other.tf", 6, 0, ("moved {", "}")),)}
    roots = (RootForecast("."), RootForecast("other"))
    bench.review(pull, report(finding(line=11, **cure), finding("outside", 20), roots=roots))
    assert bench.comment_writes == []
    assert pull.status.state == "failure"


@two_forges
def test_a_thread_is_edited_cured_and_reopened_in_place(bench):
    pull = bench.small_pull()
    bench.review(pull, report(finding()))
    [thread] = pull.threads
    reply = pull.comment(MAINTAINER, "Are you sure?", thread)
    bench.review(pull, report(finding(evidence="Better evidence.")))
    assert "Better evidence." in thread.body
    bench.review(pull, report())
    assert (thread.resolved, "No longer found" in thread.body, "No findings" in pull.summary) == (True, True, True)
    bench.review(pull, report())
    assert bench.comment_writes == []
    bench.review(pull, report(finding()))
    assert (thread.resolved, "No longer found" in thread.body) == (False, False)
    assert pull.threads == [thread]
    assert thread.notes[1:] == [reply]


@pytest.mark.parametrize("bench", ["github-app"], indirect=True)
@pytest.mark.parametrize("contents", ["read", "write"])
def test_an_app_resolves_only_with_the_permission(bench, contents):
    bench.forge.app_permissions["contents"] = contents
    pull = bench.small_pull()
    bench.review(pull, report(finding()))
    bench.review(pull, report())
    assert "No longer found" in pull.threads[0].body
    assert pull.threads[0].resolved == (contents == "write")


@two_forges
def test_a_thread_that_a_person_resolved_stays_so(bench):
    pull = bench.small_pull()
    bench.review(pull, report(finding()))
    pull.threads[0].resolved = True
    bench.review(pull, report(finding(evidence="Other words.")))
    assert pull.threads[0].resolved


@two_forges
def test_pasted_markers_are_not_the_bots(bench):
    first, second = bench.small_pull(), bench.small_pull()
    bench.review(first, report(finding()))
    pasted = [second.comment(OUTSIDER, first.summary), second.comment(OUTSIDER, first.threads[0].body)]
    bench.review(second, report(finding()))
    bench.review(second, report())
    assert [note.updated for note in pasted] == [note.created for note in pasted]
    assert (len(second.threads), len(second.summaries), len(second.notes)) == (1, 1, 4)


@two_forges
def test_its_own_comments_are_found_on_later_pages(bench):
    bench.forge.max_page_size = 2
    pull = bench.small_pull()
    for _ in range(3):
        pull.comment(MAINTAINER, "Looks fine")
    findings = [finding(name) for name in "abc"]
    bench.review(pull, report(*findings))
    bench.review(pull, report())
    assert [thread.resolved for thread in pull.threads] == [True] * 3
    assert "No findings" in pull.summary


@two_forges
def test_the_policy_chooses_what_goes_inline(bench):
    pull = bench.small_pull()
    warning = finding(severity=Severity.WARNING)
    bench.review(pull, report(warning))
    bench.review(pull, report(warning, finding("b", severity=Severity.WARNING), inline=frozenset({Severity.ERROR})))
    assert [thread.resolved for thread in pull.threads] == [True]
    assert pull.summary.count("Cure.") == 2


def test_a_huge_report_fits_and_threads_are_capped_with_errors_first(bench):
    pull = bench.small_pull()
    paths = tuple(f"envs/région-{number}" for number in range(300))
    roots = tuple(RootForecast(path, destroyed=(f"module.{path}.aws_s3_bucket.x",)) for path in paths)
    warnings = [finding(f"w{n}", severity=Severity.WARNING, evidence="é" * 900, roots=paths) for n in range(600)]
    huge = report(*warnings, finding("the error"), roots=roots, unchecked=tuple(Unchecked(p, f"no {p}") for p in paths))
    bench.review(pull, huge)
    assert len(pull.threads) == MAX_OPEN_THREADS
    assert "the error" in pull.threads[0].body
    assert "1 error, 600 warnings, 300 not checked" in pull.summary
    assert "Destroys 300 resources" in pull.summary
    assert len(pull.summary.encode()) < 65536
    assert pull.status.state == "failure"
    bench.review(pull, huge)
    assert bench.comment_writes == []


@two_forges
@pytest.mark.parametrize(
    ("place", "edits", "expected"),
    [
        (Place("main.tf", 10), [Edit("main.tf", 10, 1, ("cured",))], CHANGED.replace("a10 = 2", "cured")),
        (Place("main.tf", 10), [Edit("main.tf", 14, 0, ("new",))], CHANGED.replace("a14", "new\na14")),
        (
            Place("main.tf", 10, "base"),
            [Edit("main.tf", 8, 0, ("a", "")), Edit("main.tf", 12, 1, ())],
            CHANGED.replace("a8", "a\n\na8").replace("a12 = 1\n", ""),
        ),
    ],
    ids=["replace", "insert", "from a deleted line"],
)
def test_one_click_applies_the_cure(bench, place, edits, expected):
    pull = bench.forge.add_repo(files={"main.tf": ARGUMENTS}).open_pull({"main.tf": CHANGED})
    bench.review(pull, report(finding(place=place, edits=tuple(edits))))
    pull.apply_suggestion(pull.threads[0])
    assert pull.read("main.tf") == expected
    bench.review(pull, report())
    assert "```suggestion" not in pull.threads[0].body


@two_forges
def test_a_cure_that_no_suggestion_can_hold_is_a_block_to_copy(bench):
    pull = bench.small_pull()
    cures = {
        "outside the hunk": [Edit("main.tf", 21, 0, ("moved {}",))],
        "in two files": [Edit("main.tf", 10, 1, ("moved {}",)), Edit("moved.tf", 1, 0, ("more",))],
        "with a fence": [Edit("main.tf", 10, 1, ("moved {}", "```", "/merge"))],
    }
    bench.review(pull, report(*(finding(name, edits=tuple(edits)) for name, edits in cures.items())))
    assert [("suggestion" in each.body, "moved {}" in each.body) for each in pull.threads] == [(False, True)] * 3


@two_forges
def test_a_suggestion_is_withdrawn_when_the_cure_is_for_other_lines(bench):
    pull = bench.small_pull()
    bench.review(pull, report(finding(edits=(Edit("main.tf", 10, 1, ("one",)),))))
    bench.review(pull, report(finding(edits=(Edit("main.tf", 10, 1, ("two",)),))))
    assert "\ntwo\n```" in pull.threads[0].body
    bench.review(pull, report(finding(edits=(Edit("main.tf", 10, 3, ("three",)),))))
    assert "```suggestion" not in pull.threads[0].body
    assert "three" in pull.threads[0].body


@two_forges
def test_a_repositorys_text_runs_no_quick_action(bench):
    text = "x\n/merge\r\n```\n/approve\n@all <img src=x>"
    pull = bench.small_pull()
    edits = (Edit("main.tf", 1, 0, tuple(text.split("\n"))),)
    awkward = [finding(str(n), n, consequence=text, evidence=text, cure=text, edits=edits) for n in (2, 10)]
    bench.review(pull, report(*awkward, unchecked=(Unchecked(text, text),)))
    assert len(pull.notes) == 2
    assert not [line for note in pull.notes for line in note.body.splitlines() if line.startswith(("/", "@"))]


@pytest.mark.parametrize(
    ("given", "state", "description"),
    [
        (report(finding(severity=Severity.WARNING)), "success", "1 warning"),
        (report(unchecked=(Unchecked("a", "no"), Unchecked("b", "no"))), "neutral", UNKNOWN),
        (
            report(roots=(RootForecast(".", ("t.a", "t.b"), replaced=("t.c",)),)),
            "success",
            "Destroys 2 resources, and replaces 1",
        ),
        (report(finding(), gate=Gate(advisory=True)), "neutral", "Advisory: 1 error"),
        (
            report(unchecked=(Unchecked("a", "no"),), gate=Gate(fail_on_unchecked=True)),
            "failure",
            UNKNOWN,
        ),
    ],
)
def test_the_status_follows_the_gate(bench, given, state, description):
    pull = bench.small_pull()
    bench.review(pull, given)
    assert (pull.status.state, pull.status.description) == (bench.shown_as(state), description)


@pytest.mark.parametrize("bench", ["github-app"], indirect=True)
def test_a_check_run_has_each_annotation_once(bench):
    pull = bench.small_pull()
    for _ in range(2):
        bench.review(pull, report(finding(), finding("gone", place=Place("main.tf", 10, "base"))))
    assert [(each["start_line"], each["annotation_level"]) for each in pull.status.annotations] == [(10, "failure")]
    assert "It destroys `gone`." in pull.status.details


@two_forges
@pytest.mark.parametrize("line", [10, 2], ids=["in a thread", "in the summary"])
def test_an_edits_line_follows_a_push(bench, line):
    pull = bench.small_pull()
    for at in (5, 6):
        bench.review(pull, report(finding(line=line, edits=(Edit("other.tf", at, 0, ("  x = 1",)),))))
    assert ("`other.tf:5`" in pull.notes[-1].body, "`other.tf:6`" in pull.notes[-1].body) == (False, True)


@two_forges
def test_a_fix_shows_a_machine_size_and_its_present_line_and_never_a_mask(bench):
    pull = bench.forge.add_repo(files=sized("big")).open_pull(sized("large"))
    bench.review(pull)
    assert ("`db.tf:2`" in pull.threads[0].body, SIZED_FIX in pull.threads[0].body) == (True, True)
    pull.push(sized("large", above="# One.\n# Two.\n"))
    bench.review(pull)
    assert ("db.tf:2" in pull.threads[0].body, "`db.tf:4`" in pull.threads[0].body) == (False, True)
    pull.push(sized("large", otherwise=SECRET))
    bench.review(pull)
    [thread] = pull.threads
    assert ("```" in thread.body, "hunter2" in thread.body, "may be secret" in thread.body) == (False, False, True)


@two_forges
def test_a_guess_says_so_and_takes_more_than_one_click(bench):
    pull = bench.small_pull()
    bench.review(pull, report(finding(edits=(Edit("main.tf", 10, 1, ("cured",)),), fix_is_guess=True)))
    assert ("```suggestion" in pull.threads[0].body, "is a guess" in pull.threads[0].body) == (False, True)


@two_forges
@pytest.mark.parametrize(
    ("fields", "always", "expected"),
    [
        ({"destroyed": ("t.a",)}, False, "1 to destroy"),
        ({"replaced": ("t.a",)}, False, "1 to replace"),
        ({"upgrades": (ModuleUpgrade("module.m", "1.0.0", "2.0.0"),)}, False, "goes from"),
        ({"created": ("t.a",), "updated": ("t.b",)}, True, "1 to add, 1 to change"),
        ({"created": ("t.a",), "updated": ("t.b",)}, False, None),
    ],
)
def test_what_gets_a_summary_without_a_finding(bench, fields, always, expected):
    pull = bench.small_pull()
    bench.review(pull, report(roots=(RootForecast(".", **fields),), always_comment=always))
    assert expected in pull.summary if expected else pull.notes == []
    assert bool(pull.status.url) == bool(expected)


@two_forges
def test_a_new_error_displaces_a_warnings_thread(bench, monkeypatch):
    monkeypatch.setattr("bot.commenter.threads.MAX_OPEN_THREADS", 2)
    pull, warnings = bench.small_pull(), [finding(name, severity=Severity.WARNING) for name in "bca"]
    bench.review(pull, report(*warnings[:2]))
    bench.review(pull, report(*warnings))
    assert [thread.resolved for thread in pull.threads] == [False, False]
    bench.review(pull, report(*warnings, finding("error")))
    assert [(thread.resolved, "now in the summary" in thread.body) for thread in pull.threads] == [
        (False, False), (True, True), (False, False)
    ]  # fmt: skip


@pytest.mark.parametrize("bench", ["github"], indirect=True)
@pytest.mark.parametrize(("lines", "reviews"), [((9, 10, 11), 1), ((11, 9, 10), 2)])
def test_a_second_review_keeps_the_worst_thread_on_top(bench, lines, reviews):
    pull = bench.small_pull()
    bench.review(
        pull, report(*(finding(name, line, loses_data=name == "a") for name, line in zip("abc", lines, strict=True)))
    )
    assert (pull.threads[0].line, len(pull.reviews)) == (lines[0], reviews)
