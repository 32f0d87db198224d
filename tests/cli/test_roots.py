import json

import pytest
from click.testing import CliRunner

from bot.cli import main
from tests.oracle.casefile import write_tree
from tests.reviewing import BACKEND, call, resource

FILES = {
    "app/main.tf": BACKEND + 'variable "n" {}\n' + call("m", "../modules/m"),
    "app/prod.tfvars": "n = 1\n",
    "modules/m/main.tf": resource("aws_s3_bucket", "b"),
    "modules/spare/main.tf": "# Nothing yet.\n",
    "values/live.tfvars": "x = 1\n",
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("FORESHOCK_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    write_tree(tmp_path / "old", FILES)
    write_tree(tmp_path / "new", FILES | {"modules/m/main.tf": ""})
    return lambda *words: CliRunner().invoke(main, [*words, "--offline"])


def test_roots_gives_each_directory_its_reason(run):
    assert [" ".join(line.split()) for line in run("roots", "old").output.splitlines()] == [
        "root app: it has a backend",
        "prod: these variable files lie in the root",
        "app/prod.tfvars",
        "published modules/spare: it lies under modules/; no live root reaches it",
        "module modules/m: another directory calls it",
        "unclaimed values/live.tfvars: no root is known to use this variable file; "
        "a deployment block in the policy can name it",
    ]
    assert (
        json.loads(run("roots", "old", "--format", "json").output)["directories"][0]["deployments"][0]["name"] == "prod"
    )


@pytest.mark.parametrize(
    ("policy", "status", "said"),
    [
        ("", 0, "data-destroyed"),
        ('\ufefffail_on = "warning"\r\n', 1, "data-destroyed"),
        ("\nfail = 1", 2, "try.hcl:2: "),
    ],
)
def test_a_policy_can_be_tried(run, tmp_path, policy, status, said):
    (tmp_path / "try.hcl").write_text(policy)
    result = run("check", "new", "--base", "old", "--policy", "try.hcl")
    assert (result.exit_code, said in result.output) == (status, True)
