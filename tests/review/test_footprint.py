"""Which moves of the target branch can affect a pull request."""

import pytest

from bot.pipeline import analyse
from bot.review.footprint import Recorder
from bot.sources.git.comparison import compare_trees
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.memory import MemoryTree

QUEUE = 'resource "aws_sqs_queue" "jobs" {}\n'
TOPIC = 'resource "aws_sns_topic" "news" {}\n'


def root(key, calls="shared"):
    backend = f'terraform {{\n  backend "s3" {{\n    bucket = "state"\n    key    = "envs/{key}.tfstate"\n  }}\n}}\n'
    return f'{backend}module "m" {{\n  source = "../../modules/{calls}"\n}}\n'


def unit(module, name="a"):
    return f'include {{\n  path = find_in_parent_folders("root.hcl")\n}}\nterraform {{\n  source = "../../modules/{module}"\n}}\ninputs = {{ name = "{name}" }}\n'  # noqa: E501


PLAIN = {
    "envs/a/main.tf": root("a"),
    "envs/a/README.md": "",
    "envs/b/main.tf": root("b"),
    "envs/c/main.tf": root("c", "other"),
    "modules/shared/main.tf": QUEUE,
    "modules/other/main.tf": QUEUE,
}
UNITS = {
    "live/root.hcl": "",
    "live/a/terragrunt.hcl": unit("shared"),
    "live/b/terragrunt.hcl": unit("other"),
    "modules/shared/main.tf": QUEUE,
    "modules/other/main.tf": QUEUE,
}
IN_A = {"envs/a/topic.tf": TOPIC}
IN_UNIT_A = {"live/a/terragrunt.hcl": unit("shared", "b")}


@pytest.mark.parametrize(
    ("base", "one", "other", "meet"),
    [
        pytest.param(PLAIN, IN_A, {"envs/a/more.tf": QUEUE}, True, id="one root"),
        pytest.param(PLAIN, IN_A, {"modules/shared/main.tf": TOPIC}, True, id="a file that has a twin"),
        pytest.param(PLAIN, IN_A, {"modules/shared/more.tf": TOPIC}, True, id="a root and its module"),
        pytest.param(PLAIN, IN_A, {"envs/a/terraform.tfvars": "a = 1\n"}, True, id="a new variable file"),
        pytest.param(PLAIN, {"app.py": ""}, {".foreshock.hcl": "advisory = true\n"}, True, id="the policy"),
        pytest.param(
            PLAIN, {"modules/other/more.tf": TOPIC}, {"envs/d/main.tf": root("d", "other")}, True, id="a new caller"
        ),
        pytest.param(
            PLAIN, {"envs/d/main.tf": root("x")}, {"envs/e/main.tf": root("x", "other")}, True, id="two new roots"
        ),
        pytest.param(PLAIN, IN_A, {"envs/b/topic.tf": TOPIC}, False, id="two callers of a module"),
        pytest.param(PLAIN, IN_A, {"modules/other/more.tf": TOPIC}, False, id="another root's module"),
        pytest.param(PLAIN, IN_A, {"envs/d/main.tf": root("d")}, False, id="a new root"),
        pytest.param(PLAIN, IN_A, {"README.md": "More", "app.py": ""}, False, id="prose and code"),
        pytest.param(PLAIN, IN_A, {"envs/a/README.md": "More"}, True, id="a file that the root may read"),
        pytest.param(PLAIN, {"app.py": ""}, {"lib.py": ""} | IN_A, False, id="no Terraform"),
        pytest.param(UNITS, IN_UNIT_A, {"live/root.hcl": "locals {}\n"}, True, id="a unit and its include"),
        pytest.param(UNITS, IN_UNIT_A, {"modules/shared/more.tf": TOPIC}, True, id="a unit and its module"),
        pytest.param(UNITS, IN_UNIT_A, {"live/b/terragrunt.hcl": unit("other", "b")}, False, id="two units"),
        pytest.param(UNITS, IN_UNIT_A, {"modules/other/more.tf": TOPIC}, False, id="another unit's module"),
    ],
)
def test_two_changes_meet_only_where_one_writes_what_the_other_reads(tmp_path, base, one, other, meet):
    def footprint(files):
        trees = (MemoryTree({path: text.encode() for path, text in side.items()}) for side in (base, base | files))
        recorder = Recorder(compare_trees(*trees))
        with Fetcher(tmp_path, offline=True) as fetcher:
            return recorder.footprint(each.path for each in analyse(recorder.comparison, fetcher).roots)

    assert footprint(one).meets(footprint(other)) == meet
