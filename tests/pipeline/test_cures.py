import os
import subprocess
from pathlib import Path

import pytest

from bot.analyzers.fixes.source import Source
from bot.findings import Edit
from bot.pipeline.cures import keeps_the_rest
from tests.reviewing import BACKEND, call, cured, requires, resource, review

OLD, NEW = (resource("aws_sqs_queue", label, name='"jobs"') for label in ("old", "new"))
ALIAS = 'provider "aws" {\n  alias  = "us"\n  region = "us-east-1"\n}\n'
PINNED = call("vpc", "acme/vpc/aws", version='"2.0.0"', a=1)


def moved(source, target):
    return f"moved {{\n  from = aws_sqs_queue.{source}\n  to   = aws_sqs_queue.{target}\n}}\n"


CURES = {
    "a block goes above the comments of its target": (OLD, f"# Jobs.\n{NEW}", f"{moved('old', 'new')}\n# Jobs.\n{NEW}"),
    "a misspelled target is corrected": (OLD, NEW + moved("old", "nwe"), NEW + moved("old", "new")),
    "a misspelled source is corrected": (OLD, NEW + moved("odl", "new"), NEW + moved("old", "new")),
    "an undone rename is reversed": (OLD + moved("new", "old"), NEW + moved("new", "old"), NEW + moved("old", "new")),
    "an old chain is continued": (
        OLD + moved("first", "old"),
        NEW + moved("first", "old"),
        f"{moved('old', 'new')}\n{NEW}{moved('first', 'old')}",
    ),
    "a provider block is put back": (
        f"{ALIAS}\n{OLD}\n" + resource("aws_x", "x", provider="aws.us"),
        OLD,
        f"{ALIAS}\n{OLD}",
    ),
    "a version is put back": (PINNED, call("vpc", "acme/vpc/aws", a=1), PINNED),
    "a downgrade is undone": (PINNED, PINNED.replace("2.0.0", "1.0.0"), PINNED),
    "comments stay aligned": (
        'module "m" {\n  source  = "acme/m/aws" # ours\n  version = "10.0.0"     # tested\n}\n',
        'module "m" {\n  source  = "acme/m/aws" # ours\n  version = "9.0.0"      # tested\n}\n',
        'module "m" {\n  source  = "acme/m/aws" # ours\n  version = "10.0.0"     # tested\n}\n',
    ),
    "a bound is put back": (requires("~> 5.0"), requires(">= 5.0"), requires("~> 5.0")),
    "a requirement is put back": (requires("~> 5.0") + OLD, OLD, f"{OLD}\n{requires('~> 5.0')}"),
}


@pytest.mark.parametrize(("base", "head", "expected"), CURES.values(), ids=CURES)
def test_cure(base, head, expected):
    assert cured(base, head, unsafe=True) == {"main.tf": expected}
    assert cured(base, expected, unsafe=True) == {}


@pytest.mark.real_tools
def test_cures_are_formatted(tmp_path):
    if "TF_TOOLS" not in os.environ:
        pytest.skip("TF_TOOLS does not name a prefix with Terraform")
    for number, (base, head, _) in enumerate(CURES.values()):
        (tmp_path / f"{number}.tf").write_text(cured(base, head, unsafe=True)["main.tf"])
    command = [Path(os.environ["TF_TOOLS"], "bin", "terraform"), "fmt", "-check", "-diff", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"CHECKPOINT_DISABLE": "1"})
    assert done.returncode == 0, done.stdout


def test_line_ends_and_a_byte_order_mark_are_kept():
    def windows(text):
        return "\ufeff" + text.replace("\n", "\r\n").rstrip()

    assert cured(OLD, {"main.tf": windows(NEW).encode()}) == {"main.tf": windows(f"{moved('old', 'new')}\n{NEW}")}


def test_a_misspelled_target_is_one_finding():
    (finding,) = review(OLD, NEW + moved("old", "nwe")).findings
    assert (finding.rule, finding.cure) == (
        "invalid-moved",
        "It seems to have become `aws_sqs_queue.new`: correct the `to`.",
    )


def test_a_constraint_is_put_back_in_the_block_that_generates_it():
    def unit(version):
        contents = f"  contents = <<EOT\n{requires(version)}EOT\n"
        return {"terragrunt.hcl": f'generate "v" {{\n  path = "v.tf"\n  if_exists = "skip"\n{contents}}}\n'}

    assert cured(unit("~> 5.0") | {"main.tf": OLD}, unit(">= 5.0"), unsafe=True) == unit("~> 5.0")


@pytest.mark.parametrize(
    ("edit", "is_kept"),
    [
        (Edit("a.tf", 1, 1, ("a = 2 # note",), removes=("1",)), True),
        (Edit("a.tf", 1, 1, ("a = 2",), removes=("1",)), False),
        (Edit("a.tf", 1, 1, ("a = 2 # note",)), False),
        (Edit("a.tf", 3, 1, ("c   = 1",), only_aligns=True), False),
        (Edit("a.tf", 3, 0, ("d = 1",)), False),
    ],
)
def test_the_proof_refuses_an_edit_that_changes_another_value_or_a_comment(edit, is_kept):
    assert keeps_the_rest(edit, Source(["a = 1 # note", "b = <<EOT", "c = 1", "EOT"])) == is_kept


def test_a_cap_becomes_a_floor():
    base = {"modules/m/main.tf": requires(">= 5.1")}
    assert cured(base, {"modules/m/main.tf": requires("~> 5.2")}, unsafe=True) == {
        "modules/m/main.tf": requires(">= 5.2.0")
    }


def test_a_json_file_gets_its_moves_beside_it():
    head = {"main.tf": None, "main.tf.json": '{"resource": {"aws_sqs_queue": {"new": {"name": "jobs"}}}}'}
    assert cured(OLD, head) == {"moved.tf": moved("old", "new")}


def test_a_key_cannot_break_out_of_its_block():
    key = r"a\"]\n}\n$${x}"
    head = resource("aws_sqs_queue", "old", for_each=f'toset(["{key}"])', name='"jobs"')
    assert cured(OLD, head) == {"main.tf": moved("old", f'old["{key}"]') + f"\n{head}"}


def test_a_cure_that_would_bring_a_new_finding_is_not_offered():
    base = {"main.tf": requires("~> 5.0") + call("m", "./m"), "m/main.tf": requires(">= 5.0")}
    (finding,) = review(
        base, {"main.tf": requires(">= 6.0") + call("m", "./m"), "m/main.tf": requires(">= 6.0")}
    ).findings
    assert (finding.rule, finding.edits) == ("version-unpinned", ())


def test_a_provider_block_that_refers_to_something_gone_is_not_put_back():
    base = 'variable "r" {}\n' + ALIAS.replace('"us-east-1"', "var.r") + resource("aws_x", "x", provider="aws.us")
    assert [(one.rule, one.edits) for one in review(base, "").findings] == [("provider-orphaned", ())]


def test_moves_that_cure_two_findings_are_written_once():
    def queues(**more):
        return "".join(resource("aws_sqs_queue", label, name=f'"{label}"', **more) for label in "ab")

    main = ALIAS.replace('"us"', '"east"') + call("m", "./m", providers="{ aws = aws.east }")
    written = cured(ALIAS + queues(provider="aws.us"), {"main.tf": main, "m/main.tf": queues()})["main.tf"]
    assert [written.count(f"from = aws_sqs_queue.{label}") for label in "ab"] == [1, 1]


def test_a_finding_says_that_the_edit_of_a_worse_one_cures_it():
    old, new = (resource("aws_x", label, name='"a"', provider=f"aws.{label}") for label in ("us", "east"))
    orphaned, renamed = review(ALIAS + old, ALIAS.replace('"us"', '"east"') + new).findings
    assert ("fixes this too" in orphaned.cure, "`provider-orphaned` fixes this too" in renamed.cure) == (False, True)


def test_the_dropped_moves_of_one_block_are_one_finding_and_all_come_back():
    block = resource("aws_x", "new", for_each='toset(["a", "b"])')
    moved = "".join(f'moved {{\n  from = aws_x.old["{key}"]\n  to   = aws_x.new["{key}"]\n}}\n\n' for key in "ab")
    base, head = {"modules/m/main.tf": moved + block}, {"modules/m/main.tf": block}
    assert [finding.rule for finding in review(base, head).findings] == ["moved-dropped"]
    assert (cured(base, head), cured(base, head, unsafe=True)) == ({}, base)


@pytest.mark.parametrize(
    ("constraint", "is_offered", "says_to_raise"),
    [(">= 1.1", True, False), (">= 1.0", True, True), ("~> 1.0.0", False, False)],
)
def test_a_moved_block_is_offered_if_any_allowed_release_takes_it(constraint, is_offered, says_to_raise):
    settings = f'terraform {{\n  required_version = "{constraint}"\n}}\n'
    found = {
        each.rule: each
        for each in review(settings + OLD + PINNED, settings + NEW + call("vpc", "acme/vpc/aws", a=1)).findings
    }
    rename = found["missing-moved"]
    assert (bool(rename.edits), "raise that too" in rename.cure) == (is_offered, says_to_raise)
    assert found["version-unpinned"].edits
    assert "raise that too" not in found["version-unpinned"].cure


def test_a_cure_is_offered_beside_a_changed_variable_file_of_another_root():
    queue = resource("aws_sqs_queue", "old", name='"jobs"')
    base = {
        "a/main.tf": BACKEND + queue,
        "b/main.tf": BACKEND.replace("app", "b") + 'variable "n" {}\n',
        "b/etc/dev.tfvars": "n = 1\n",
    }
    report = review(base, {"a/main.tf": BACKEND + queue.replace("old", "new"), "b/etc/dev.tfvars": "n = 2\n"})
    assert [(finding.rule, bool(finding.edits)) for finding in report.findings] == [("missing-moved", True)]
