"""The commands in a repository say how its roots are run."""

import pytest

from bot.pipeline.inventory import take_inventory
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.memory import MemoryTree
from tests.reviewing import placed, resource, review

BUCKET = resource("aws_s3_bucket", "b", for_each="toset(var.names)", bucket='"${var.stage}-${each.key}"')
ROOT = 'terraform {\n  backend "s3" {}\n}\nvariable "stage" {}\nvariable "names" {\n  type = list(string)\n}\n' + BUCKET
NAMES = 'names = ["a"]\n'
ESTATE = {"a/main.tf": ROOT, "b/main.tf": ROOT, "values/dev.tfvars": NAMES, "values/prod.tfvars": NAMES}
WORKFLOW = ".github/workflows/apply.yml"


def found(files, tmp_path, root="a"):
    with Fetcher(tmp_path, offline=True) as fetcher:
        inventory = take_inventory(MemoryTree(files), fetcher)
    (directory,) = (each for each in inventory.directories if each.path == root)
    return {each.name: each for each in directory.deployments}


def steps(*lines):
    return "jobs:\n  apply:\n    steps:\n      - run: |\n" + "".join(f"          {line}\n" for line in lines)


SCRIPTS = {
    "Makefile": """
DIR := a
init:
\tterraform -chdir=$(DIR) init \\
\t  -backend-config=key=$(ENV).tfstate
\tcd a && terraform workspace select -or-create $(ENV)
apply: init
\t@terraform -chdir=$(DIR) apply -var-file ../values/$(ENV).tfvars -var stage=$(ENV)
destroy:
\tterraform -chdir=a destroy -var-file ../values/$(ENV).tfvars -var stage=gone
""",
    "scripts/deploy.sh": """
cd "$(dirname "$0")/../a"
STAGE="${1:-dev}"
export TF_VAR_stage="$STAGE"
FILE="../values/$STAGE.tfvars"
# terraform apply -var stage=old
terraform init -backend-config="key=$STAGE.tfstate"
TF_WORKSPACE=$STAGE tofu apply -var-file="$FILE" | tee log
""",
    WORKFLOW: """
env:
  TF_WORKSPACE: ${{ matrix.stage }}
jobs:
  apply:
    defaults:
      run:
        working-directory: ./a
    steps:
      - run: terraform init -backend-config key=${{ matrix.stage }}.tfstate
      - run: >
          terraform plan -out plan
          -var-file=$GITHUB_WORKSPACE/values/${{ matrix.stage }}.tfvars
        env:
          TF_VAR_stage: ${{ matrix.stage }}
      - run: terraform apply plan
""",
    ".gitlab-ci.yml": """
apply:
  variables:
    TF_CLI_ARGS_apply: -var-file=../values/$STAGE.tfvars -var stage=$STAGE
  before_script:
    - cd ${CI_PROJECT_DIR}/a
    - terraform init -backend-config="key=${STAGE}.tfstate"
  script:
    - terraform workspace select $STAGE || terraform workspace new $STAGE
    - terraform apply -auto-approve
""",
}


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
@pytest.mark.parametrize("path", SCRIPTS)
def test_a_blank_stands_for_each_file_and_is_the_same_in_every_option(path, saved, tmp_path):
    assert {
        name: (each.guessed, each.var_files, each.workspace, each.assignments[0].text, each.backend_settings[0].text)
        for name, each in found(ESTATE | {path: saved(SCRIPTS[path])}, tmp_path).items()
    } == {name: (False, (f"values/{name}.tfvars",), name, name, f"{name}.tfstate") for name in ("dev", "prod")}


def test_what_no_command_pairs_stays_a_guess(tmp_path):
    files = ESTATE | {WORKFLOW: steps("terraform -chdir=a apply -var-file=../values/prod.tfvars")}
    assert {name: each.guessed for name, each in found(files, tmp_path).items()} == {"dev": True, "prod": False}
    assert all(each.guessed for each in found(files, tmp_path, "b").values())


def test_the_inputs_of_an_action_name_a_file_of_any_name():
    workflow = "jobs:\n  a:\n    steps:\n      - uses: x/apply@v1\n        with:\n          path: a\n"
    base = ESTATE | {WORKFLOW: workflow + "          var_file: live.hcl\n", "live.hcl": NAMES}
    report = review(base, {"live.hcl": "names = []\n"})
    assert [(each.rule, each.deployments) for each in report.findings] == [("data-destroyed", ("a (live)",))]


def test_the_command_gives_the_order_of_the_files(tmp_path):
    command = "terraform -chdir=a apply -var-file=../values/prod.tfvars -var-file=../values/dev.tfvars"
    (only,) = found(ESTATE | {WORKFLOW: steps(command)}, tmp_path).values()
    assert only.var_files == ("values/prod.tfvars", "values/dev.tfvars")


def test_a_value_that_a_command_changes_is_forecast_and_blamed():
    script = steps("cd a", "terraform apply -var stage=prod -var 'names=[\"a\"]'")
    report = review({"a/main.tf": ROOT, WORKFLOW: script}, {WORKFLOW: script.replace("=prod", "=live")})
    assert placed(report) == [("resource-replaced", "error", f"{WORKFLOW}:6")]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, steps("terraform -chdir=a apply -var-file=prod.tfvars -var stage=live")),
        (steps("terraform -chdir=a apply -var-file=prod.tfvars -var stage=live"), None),
    ],
)
def test_a_command_that_comes_into_sight_or_leaves_it_changes_nothing(before, after):
    base = {"a/main.tf": ROOT, "a/prod.tfvars": NAMES + 'stage = "prod"\n'} | ({WORKFLOW: before} if before else {})
    report = review(base, {WORKFLOW: after, "a/more.tf": ""})
    assert (report.findings, report.unchecked, report.roots[0].maybe_replaced) == ((), (), ())


def test_a_new_command_neither_hides_a_loss_nor_takes_a_file_away():
    base = {"a/main.tf": ROOT, "a/common.tfvars": NAMES, "a/prod.tfvars": 'stage = "prod"\n', "a/dev.tfvars": ""}
    added = {WORKFLOW: steps("terraform -chdir=a apply -var-file=prod.tfvars -var stage=prod")}
    assert (review(base, added).findings, review(base, added).unchecked) == ((), ())
    assert review(base, added | {"a/prod.tfvars": 'stage = "live"\n'}).fails


def test_a_second_command_with_another_value_changes_nothing():
    command = "terraform -chdir=a apply -var-file=all.tfvars -var stage="
    base = {"a/main.tf": ROOT, "a/all.tfvars": NAMES, WORKFLOW: steps(f"{command}prod")}
    report = review(base, {WORKFLOW: steps(f"{command}prod", f"{command}qa")})
    assert (report.findings, report.unchecked, report.roots[0].maybe_replaced) == ((), (), ())


def test_a_module_that_its_tests_plan_stays_a_module():
    module = 'variable "n" {}\noutput "a" {\n  value = 1\n}\n'
    base = {"main.tf": module, "test/a.tfvars": "n = 1\n", WORKFLOW: steps("terraform plan -var-file=test/a.tfvars")}
    assert review(base, {"main.tf": module.replace('"a"', '"b"')}).roots[0].published


def test_an_edit_to_the_rest_of_a_script_reaches_no_root():
    assert review(ESTATE | SCRIPTS, {path: f"# More.\n{text}" for path, text in SCRIPTS.items()}).roots == ()


def test_one_command_does_not_hide_the_other_ways_in_which_a_root_may_be_run():
    replica = resource("aws_db_instance", "db", count='var.stage == "prod" ? 1 : 0')
    base = {"a/main.tf": ROOT + replica, WORKFLOW: steps("terraform -chdir=a apply -var stage=dev")}
    assert [each.rule for each in review(base, {"a/main.tf": ROOT}).findings] == ["data-destroyed"]


STATES = {f"a/{stage}.tfbackend": f'bucket = "b"\nkey = "{stage}"\n' for stage in ("dev", "prod")}


def by_backend_file(backend, options):
    return f"terraform -chdir=a init -backend-config={backend}\nterraform -chdir=a apply {options}\n"


def test_a_run_that_hides_a_required_value_leaves_it_to_the_run_that_shows_it(tmp_path):
    scripts = {
        "apply.sh": by_backend_file("$ENV.tfbackend", "-var stage=$ENV"),
        "drift.sh": by_backend_file("$ENV.tfbackend", "$EXTRA"),
    }
    deployments = found({"a/main.tf": ROOT} | STATES | scripts, tmp_path)
    stages = {name: [each.text for each in one.assignments] for name, one in deployments.items()}
    assert stages == {"dev": ["dev"], "prod": ["prod"]}


@pytest.mark.parametrize(
    ("backend", "options"), [("dev.tfbackend", "-var stage=dev"), ("d$X.tfbackend", "-var stage=d$X")]
)
def test_a_backend_file_that_no_command_names_is_still_analysed(backend, options):
    replica = resource("aws_db_instance", "db", count='var.stage == "prod" ? 1 : 0')
    base = {"a/main.tf": ROOT + replica, "apply.sh": by_backend_file(backend, options)} | STATES
    assert [each.rule for each in review(base, {"a/main.tf": ROOT}).findings] == ["data-destroyed"]


def test_commands_that_differ_only_in_their_credentials_are_one_deployment(tmp_path):
    scripts = {
        "apply.sh": by_backend_file("key=dev -backend-config=secret_key=$S", "-var stage=$STAGE"),
        "plan.sh": by_backend_file("key=dev -backend-config=profile=$P", ""),
        "local.sh": by_backend_file("$FILE", ""),
    }
    assert list(found({"a/main.tf": ROOT} | scripts, tmp_path)) == ["dev"]


def test_a_new_variable_that_the_pipeline_sets_is_not_missed():
    script = steps("terraform -chdir=a apply -var-file=prod.tfvars")
    base = {"a/main.tf": ROOT, "a/prod.tfvars": NAMES + 'stage = "prod"\n', WORKFLOW: script}
    added = {"a/more.tf": 'variable "token" {}\n'}
    assert [each.rule for each in review(base, added).findings] == ["module-interface"]
    assert review(base, added | {WORKFLOW: "env:\n  TF_VAR_token: ${{ secrets.T }}\n" + script}).findings == ()


@pytest.mark.parametrize(
    "text",
    [
        "a: &a [*a, -var-file=x]",
        "a: [ -var-file",
        steps('terraform apply -var-file="'),
        steps("A=$A$A$A$A", "terraform -chdir=a apply -var-file=" + "$B" * 500),
        steps("terraform -chdir=/etc apply -var-file=../../../$X/$Y"),
        "? [-var-file=x]\n: 1",
    ],
    ids=range(6),
)
def test_a_script_that_makes_no_sense_leaves_the_files_to_speak(text, tmp_path):
    assert list(found(ESTATE | {WORKFLOW: text}, tmp_path)) == ["dev", "prod"]


@pytest.mark.parametrize(
    ("lines", "is_blocked"),
    [
        (["cd a", 'echo "keep = ${{ vars.KEEP }}" >> terraform.tfvars'], False),
        (["cat > a/ci.auto.tfvars <<EOF", "keep = $KEEP", "EOF"], False),
        (["echo 'keep=true' | tee -a \"$DIR/terraform.tfvars\""], False),
        (["cd a", 'echo "other = 1" >> terraform.tfvars'], True),
        (["cd b", 'echo "keep = true" >> terraform.tfvars'], True),
        (["cd a", 'echo "keep = true" >> terraform.tfvars.example'], True),
    ],
)
def test_a_default_does_not_hold_where_the_pipeline_writes_the_variable(lines, is_blocked):
    start = 'terraform {\n  backend "s3" {}\n}\nvariable "keep" {\n  default = false\n}\n'
    before, after = (start + resource("aws_kms_key", "k", count=count) for count in ("1", "var.keep ? 1 : 0"))
    report = review({"a/main.tf": before, "b/main.tf": before, WORKFLOW: steps(*lines)}, {"a/main.tf": after})
    assert report.would_fail is is_blocked
    assert bool(report.unchecked) is not is_blocked
