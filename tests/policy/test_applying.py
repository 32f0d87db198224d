import pytest
from msgspec.structs import replace

from bot.analyzers.drafts.merging import merge
from bot.findings import Finding, Place, Report, Severity, Unchecked
from bot.policy import POLICY_FILE, Acceptance, Trust, apply_policy, check_policy_change, load_policy, with_acceptances
from bot.policy.applying import graded
from bot.sources.git.comparison import compare_trees
from bot.sources.trees.memory import MemoryTree
from tests.reviewing import call, resource, review

FINDING = Finding(
    "missing-moved", "t.a", Severity.ERROR, Place("m/main.tf", 1), "Gone.", "Seen.", "Move.", ("dev", "prod"), ("t.a",)
)
BLOCK = 'resource "t" "a" {\n  x = 1 # here\n}\n'
COMMENT = "# foreshock:ignore missing-moved done by hand\n"
STRANGER = Trust("eve", author_can_write=False)
FOUR_EYES = "author_may_waive = false"


def applied(report, policy="", base=None, head=None, trust=None):
    comparison = compare_trees(*(MemoryTree({POLICY_FILE: policy, **(files or {})}) for files in (base, head)))
    policy = load_policy(comparison.target)
    drafts = (replace(finding, roots=roots) for finding in report.findings for roots in [*zip(finding.roots)] or [()])
    report = replace(report, findings=tuple(merge(graded(drafts, policy, {}))))
    return apply_policy(report, policy, comparison, trust or Trust())


def judged(base, head, trust=None, policy="", side="head"):
    """The finding stands on the line that says "here"."""
    text = head if side == "head" else base
    finding = replace(FINDING, place=Place("m/main.tf", text[: text.index("here")].count("\n") + 1, side))
    return applied(Report((finding,)), policy, {"m/main.tf": base}, {"m/main.tf": head}, trust)


def reasons(report):
    assert len(report.findings) + len(report.waived) == 1
    return [waived.reason for waived in report.waived]


def rule(name, severity, paths=None):
    return f'rule "{name}" {{\n severity = "{severity}"\n {f"paths = {paths}" if paths else ""}\n}}\n'


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (rule("Missing-Moved", "NOTE"), [("note", ("dev", "prod"))]),
        (rule("version-*", "off"), [("error", ("dev", "prod"))]),
        (rule("*", "off"), []),
        (rule("missing-moved", "off", '["m"]'), []),
        (rule("missing-moved", "off", '["dev"]'), [("error", ("prod",))]),
        (rule("missing-moved", "note", '["dev"]'), [("error", ("dev", "prod"))]),
        (rule("missing-moved", "off") + rule("missing-moved", "warning", '["prod"]'), [("warning", ("prod",))]),
        (rule("missing-moved", "off", "[]"), [("error", ("dev", "prod"))]),
        ('ignore = ["dev"]', [("error", ("prod",))]),
        ('ignore = ["m"]', [("error", ("dev", "prod"))]),
        ('ignore = ["dev", "prod"]', []),
    ],
)
def test_severity_and_roots(policy, expected):
    assert [(each.severity, each.roots) for each in applied(Report((FINDING,)), policy).findings] == expected


def test_a_finding_without_roots_goes_by_its_file():
    assert not applied(Report((replace(FINDING, roots=()),)), 'ignore = ["m"]').findings


def test_a_gap_in_an_ignored_module_stays_while_a_checked_root_may_call_it():
    base = {f"{name}/main.tf": call("m", "../m") for name in ("dev", "prod")} | {"m/secret.tf": b"\0GITCRYPT\0"}
    head = {"m/main.tf": resource("aws_x", "x")}
    report = review(base | {POLICY_FILE: 'ignore = ["dev", "m"]'}, head)
    assert [(gap.path, gap.roots) for gap in report.unchecked] == [("m/secret.tf", ("prod",))]
    assert not review(base | {POLICY_FILE: 'ignore = ["dev", "prod", "m"]'}, head).unchecked


def test_the_gate():
    assert applied(Report((FINDING,))).fails
    assert not applied(Report((FINDING,)), "advisory = true").fails
    assert applied(Report(unchecked=(Unchecked(".", "why"),)), "fail_on_unchecked = true").fails


@pytest.mark.parametrize(
    "head",
    [
        COMMENT + BLOCK,
        f"{COMMENT}# more\n\n{BLOCK}",
        "\ufeff" + (COMMENT + BLOCK).replace("\n", "\r\n"),
        f"//Foreshock: Ignore  Missing-Moved -- done by hand\n{BLOCK}",
        f"/* foreshock:ignore data-destroyed, missing-moved: done\n by hand */\n{BLOCK}",
        BLOCK.replace("{\n", f"{{ {COMMENT}"),
        BLOCK.replace("}\n", f"  {COMMENT}}}\n"),
    ],
)
def test_a_comment_above_or_inside_the_block_waives(head):
    assert reasons(judged(BLOCK, head)) == ["done by hand"]


@pytest.mark.parametrize(
    "head",
    [
        f"{COMMENT}locals {{}}\n{BLOCK}",
        f"locals {{}} {COMMENT}{BLOCK}",
        BLOCK + COMMENT,
        f"# foreshock:ignore data-destroyed fine\n{BLOCK}",
        f"# never write foreshock:ignore missing-moved like this\n{BLOCK}",
        BLOCK.replace("}\n", f"  y = <<E\n{COMMENT}E\n}}\n"),
        f"{COMMENT}{BLOCK}broken {{",
    ],
)
def test_other_comments_change_nothing(head):
    assert [finding.cure for finding in judged(BLOCK, head).findings] == ["Move."]


@pytest.mark.parametrize(
    ("comment", "trust", "policy", "why"),
    [
        ("# foreshock:ignore missing-moved\n", None, "", "it gives no reason"),
        ("# foreshock:ignore missing_moved fine\n", None, "", "there is no rule `missing_moved`"),
        ("# foreshock:ignore\n", None, "", "it names no rule"),
        (COMMENT, STRANGER, "", f"write access. Someone who has can comment `/foreshock accept {FINDING.id}"),
        (COMMENT, Trust("ann"), FOUR_EYES, "someone other than the author"),
    ],
)
def test_the_cure_says_why_a_comment_does_not_count(comment, trust, policy, why):
    (finding,) = judged(BLOCK, comment + BLOCK, trust, policy).findings
    assert finding.cure.startswith("Move.\n\nThe ignore comment on this block does not count")
    assert why in finding.cure


def test_a_merged_comment_counts_for_anyone_with_its_merged_reason():
    head = "locals {}\n" + COMMENT.replace("by hand", "by magic") + BLOCK
    assert reasons(judged(COMMENT + BLOCK, head, STRANGER, FOUR_EYES)) == ["done by hand"]


def test_a_merged_comment_follows_its_block_to_another_file():
    report = Report((replace(FINDING, place=Place("m/main.tf", 2)),))
    assert applied(report, "", {"m/old.tf": COMMENT + BLOCK}, {"m/main.tf": COMMENT + BLOCK}, STRANGER).waived


@pytest.mark.parametrize(
    ("other", "block"),
    [
        ('resource "t" "b" {}\n', BLOCK),
        ('provider "p" { alias = "a" }\n', 'provider "p" { alias = "b" } # here\n'),
        ("moved { from = t.a }\n", "moved { from = t.b } # here\n"),
    ],
)
def test_a_stranger_cannot_borrow_the_comment_of_another_block(other, block):
    assert reasons(judged(COMMENT + other + block, other + COMMENT + block, STRANGER)) == []


def test_a_comment_that_the_target_has_since_removed_is_an_added_one():
    tree = MemoryTree({"m/main.tf": COMMENT + BLOCK})
    comparison = replace(compare_trees(tree, tree), target=MemoryTree({"m/main.tf": BLOCK}))
    report = Report((replace(FINDING, place=Place("m/main.tf", 2)),))
    assert reasons(apply_policy(report, load_policy(tree), comparison, STRANGER)) == []


def test_a_finding_on_a_deleted_line():
    emptied = COMMENT + 'resource "t" "a" {}\n'
    assert reasons(judged(BLOCK, emptied, side="base")) == ["done by hand"]
    assert reasons(judged(BLOCK, emptied, STRANGER, side="base")) == []
    assert reasons(judged(COMMENT + BLOCK, "", STRANGER, side="base")) == ["done by hand"]
    assert reasons(judged(BLOCK, COMMENT + "locals {}\n", side="base")) == []


@pytest.mark.parametrize(
    ("changes", "policy", "counts"),
    [
        ({}, "", True),
        ({}, FOUR_EYES, True),
        ({"addresses": ("t.a", "t.b")}, "", True),
        ({"by": "ANN"}, "", True),
        ({"by": "ANN"}, FOUR_EYES, False),
        ({"addresses": ("t.b",)}, "", False),
        ({"roots": ("dev",)}, "", False),
        ({"finding_id": "0" * 12}, "", False),
    ],
)
def test_an_acceptance_covers_only_what_it_was_given_for(changes, policy, counts):
    acceptance = Acceptance(FINDING.id, "state mv", "bob", ("t.a",), ("dev", "prod"))._replace(**changes)
    report = with_acceptances(applied(Report((FINDING,)), policy), "ann", [acceptance])
    assert [(each.reason, each.by) for each in report.waived] == [("state mv", acceptance.by)] * counts
    assert report.fails != counts


def test_a_pull_request_that_breaks_the_policy_fails_under_any_policy():
    loose = 'advisory = true\nfail_on = "never"\nignore = ["."]\n' + rule("*", "off")
    comparison = compare_trees(MemoryTree({POLICY_FILE: loose}), MemoryTree({POLICY_FILE: "\nadvisry = true"}))
    (finding,) = check_policy_change(comparison)
    assert (finding.rule, finding.place) == ("invalid-config", Place(POLICY_FILE, 2))
    assert "did you mean 'advisory'?" in finding.evidence
    assert apply_policy(Report((finding,)), load_policy(comparison.target), comparison, Trust()).fails


@pytest.mark.parametrize("head", [{}, {POLICY_FILE: "advisory = true"}, {POLICY_FILE: "broken"}])
def test_a_policy_that_is_deleted_repaired_or_left_alone_is_no_finding(head):
    assert check_policy_change(compare_trees(MemoryTree({POLICY_FILE: "broken"}), MemoryTree(head))) == []
