import subprocess

import pytest
import yaml
from click.testing import CliRunner

from bot.cli import main
from bot.policy import parse_policy
from bot.policy.drafting import Draft
from bot.sources.trees.memory import MemoryTree
from bot.terraform.config.description import Deployment
from tests.oracle.casefile import write_tree
from tests.reviewing import BACKEND, resource

ROOT = BACKEND + 'variable "n" {}\n' + resource("aws_s3_bucket", "b", count="var.n")
FILES = {
    "app/main.tf": ROOT,
    "app/dev.tfvars": "n = 1\n",
    "elsewhere/live.tfvars": "n = 1\n",
    "old/gone.tfvars": "other = 1\n",
}


@pytest.fixture
def top(tmp_path, monkeypatch):
    monkeypatch.setenv("FORESHOCK_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "top"


def commit(top, files, remote=None):
    write_tree(top, files)
    steps = ["init -q -b main", "add .", "-c user.name=a -c user.email=a@example.com commit -qm a"]
    for words in (*steps, *([f"remote add origin {remote}"] if remote else [])):
        subprocess.run(["git", *words.split()], cwd=top, check=True)


def run(*words):
    result = CliRunner().invoke(main, [*map(str, words), "--offline"])
    assert result.exit_code == 0, result.output
    return " ".join(result.output.split())


def test_the_drafted_policy_closes_the_gap_that_it_prints(top):
    commit(top, FILES)
    commit(top, {"elsewhere/live.tfvars": "n = 0\n"})
    commit(top, {"old/gone.tfvars": "other = 2\n"})
    commit(top, {"app/dev.tfvars": "n = 2\n"})
    said = run("init", top / "app")
    assert "No root is known to read 2 files" in said
    assert "Of the last 3 changes, 3 affected Terraform. Of those, 1 would have been checked in full" in said
    assert "2 changes no root is known to use this variable file" in said
    replayed = run("replay", top, "--policy", top / ".foreshock.hcl")
    assert "0 left something unchecked" in replayed
    assert "in `app (live)`" in replayed


@pytest.mark.parametrize(
    ("remote", "files", "written"),
    [
        (
            "git@github.com:a/gitlab.git",
            {},
            {".github/workflows/foreshock.yml", ".github/workflows/foreshock-forks.yml"},
        ),
        ("https://gitlab.example.com/a/b", {".github/x": ""}, {".gitlab/foreshock.yml", ".gitlab-ci.yml"}),
        ("https://git.example.com/a/b", {".gitlab-ci.yml": "a: {script: b}\n"}, {".gitlab/foreshock.yml"}),
        ("https://github.com/a/b", {".github/workflows/a.yml": "- uses: a/foreshock@v1\n"}, set()),
        ("https://codeberg.org/a/b", {}, set()),
        (None, {}, set()),
    ],
)
def test_the_ci_file_is_for_the_forge_that_it_sees(top, remote, files, written):
    files = {"main.tf": ROOT} | files
    commit(top, files, remote)
    run("init", top, "--source", "acme/checker")
    paths = (path for path in top.rglob("*") if path.is_file() and ".git" not in path.parts)
    texts = {str(path.relative_to(top)): path.read_text() for path in paths}
    assert texts.items() >= files.items()
    assert texts.keys() - files.keys() == written
    for path in written:
        assert list(yaml.safe_load_all(texts[path]))
        assert "OWNER" not in texts[path]


@pytest.mark.parametrize("flags", [["--dry-run"], []])
def test_nothing_is_overwritten(top, flags):
    own = {".foreshock.hcl": "advisory = true\n", ".github/workflows/foreshock.yml": "# Mine.\n"}
    write_tree(top, FILES | own)
    assert "old/gone.tfvars" in run("init", top, *flags)
    assert {path: (top / path).read_text() for path in own} == own
    assert (top / ".github/workflows/foreshock-forks.yml").exists() == (not flags)


@pytest.mark.parametrize("name", ["prod", 'a"b${c}%{d}', "a*[b]", "a\nb", "é"])
def test_any_name_is_drafted_as_text(name):
    found = [Deployment(each, each, (f"v/{each}.tfvars",)) for each in (name, "dev")]
    draft = Draft([f"{name}/x.tfvars"], {name: found}, {"other": found})
    policy = parse_policy(draft.text().encode())
    assert policy.ignores(f"{name}/x.tfvars")
    assert set(policy.deployments_of(name, MemoryTree({}))) == set(found)
    assert policy.deployments_of("other", MemoryTree({})) == []


@pytest.mark.parametrize(("source", "ignored"), [('"../m"', True), ('get_env("SOURCE")', False)])
def test_a_file_of_terragrunt_is_unused_only_if_every_unit_is_understood(top, source, ignored):
    unit = f"terraform {{\n  source = {source}\n}}\n"
    commit(top, {"live/terragrunt.hcl": unit, "m/main.tf": ROOT, "common/old.hcl": "inputs = {\n  n = 1\n}\n"})
    run("init", top)
    draft = top / ".foreshock.hcl"
    assert (draft.exists() and parse_policy(draft.read_bytes()).ignores("common/old.hcl")) is ignored
