"""Which findings are shown as one, and in what order."""

from bot.pipeline import analyse
from bot.report.groups import grouped
from bot.report.headline import headline
from bot.report.markdown import render_markdown
from bot.sources.git.comparison import compare_trees
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.memory import MemoryTree
from tests.gitea import estate
from tests.review.terraform import VERSIONS


def review(tmp_path, base, change):
    sides = ({path: text.encode() for path, text in side.items() if text is not None} for side in (base, base | change))
    with Fetcher(tmp_path, offline=True) as fetcher:
        return analyse(compare_trees(*map(MemoryTree, sides)), fetcher)


def sizes(report):
    return [len(group.findings) for group in grouped(report.findings)]


def test_forty_findings_come_to_five_causes_with_lost_data_first(tmp_path):
    report = review(tmp_path, estate.FILES, estate.LARGE)
    assert [(group.first.rule, len(group.findings)) for group in grouped(report.findings)] == [
        ("resource-replaced", 1),
        ("missing-moved", 14),
        ("data-destroyed", 6),
        ("broken-reference", 9),
        ("missing-moved", 10),
    ]
    assert headline(report) == (
        "Replaces a database, destroys 14 databases and 6 buckets, and the plan fails in 9 roots (3 errors, 2 warnings)"
    )


def test_a_line_that_many_plans_have_is_shown_once(tmp_path):
    plan = render_markdown(review(tmp_path, estate.FILES, estate.LARGE)).partition("#### Plan")[2]
    for line in ("aws_iam_role.deploy", "aws_sns_topic.alerts[*]", "aws_s3_bucket.logs", "aws_db_instance.orders"):
        assert plan.count(line) == 1
    assert "Shared with `envs/dev`, `envs/audit` and 7 more:" in plan
    assert "**`envs/qa` and `envs/staging`, each: 1 to add, 21 to destroy**" in plan
    assert plan.count("the shared lines under `envs/prod`.") == 3
    assert "these 8: the block is deleted" in plan


def test_one_address_that_is_lost_for_different_reasons_stays_apart(tmp_path):
    database = 'resource "aws_db_instance" "a" {\n  engine            = "postgres"\n  storage_encrypted = false\n}\n'
    base = {f"{root}/main.tf": VERSIONS + database for root in "abc"}
    edits = {"a": ("false", "true"), "b": ("false", "true"), "c": ("postgres", "mysql")}
    change = {f"{root}/main.tf": VERSIONS + database.replace(*edit) for root, edit in edits.items()}
    assert sizes(review(tmp_path, base, change)) == [2, 1]


def test_different_objects_in_different_roots_stay_apart(tmp_path):
    base = {f"{root}/main.tf": f'{VERSIONS}resource "aws_s3_bucket" "{root}" {{}}\n' for root in "abc"}
    assert sizes(review(tmp_path, base, dict.fromkeys(base, VERSIONS))) == [1, 1, 1]


def test_a_move_into_one_module_is_one_cause_whatever_the_types(tmp_path):
    kinds = "aws_sqs_queue", "aws_sns_topic", "aws_iam_group"
    blocks = "".join(f'resource "{kind}" "a" {{\n  name = "a"\n}}\n' for kind in kinds)
    change = {"main.tf": f'{VERSIONS}module "m" {{\n  source = "./m"\n}}\n', "m/main.tf": blocks}
    assert sizes(review(tmp_path, {"main.tf": VERSIONS + blocks}, change)) == [3]


def test_faults_that_wait_for_one_new_object_are_one_cause(tmp_path):
    waiting = 'resource "aws_sqs_queue" "{}" {{\n  count = length(aws_sns_topic.new.arn)\n}}\n'
    change = {"main.tf": VERSIONS + 'resource "aws_sns_topic" "new" {}\n' + "".join(map(waiting.format, "abc"))}
    assert sizes(review(tmp_path, {"main.tf": VERSIONS}, change)) == [3]
