import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from bot.cli import main
from tests.reviewing import resource

EXAMPLE = Path(__file__).parents[2] / "docs" / "example"
OLD, NEW = (resource("aws_s3_bucket", label, bucket='"logs"') for label in ("old", "new"))
PADDING = "".join(resource("aws_x", f"x{n}", n=n) for n in range(3))


class Checkout:
    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.git("init", "--initial-branch", "main")

    def git(self, *words, data=None):
        author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *author, *words], cwd=self.path, input=data, check=True, capture_output=True)

    def commit(self, text, subject="change"):
        (self.path / "main.tf").write_text(text)
        self.git("add", "--all")
        self.git("commit", "--message", subject)

    def run(self, command, *words):
        return CliRunner().invoke(main, [command, str(self.path), "--offline", *words])


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    monkeypatch.setenv("FORESHOCK_CACHE_DIR", str(tmp_path / "cache"))
    made = Checkout(tmp_path / "repository")
    made.commit(PADDING + OLD)
    return made


def test_the_example_fails_and_loads_no_server_or_forge_library(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "bot", "check", EXAMPLE / "head", "--base", EXAMPLE / "base"]
    done = subprocess.run(
        [*command, "--offline"],
        capture_output=True,
        text=True,
        env={"FORESHOCK_CACHE_DIR": tmp_path, "PATH": os.environ["PATH"]},
    )
    assert done.returncode == 1
    assert "error[provider-orphaned]" in done.stdout
    assert "\x1b" not in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "bot.pipeline" in imported
    assert imported.isdisjoint({"flask", "github", "gitlab", "dbos", "requests", "pydantic", "lark", "yaml"})


@pytest.mark.parametrize(("words", "status"), [((), 1), (("--fail-on", "never"), 0), (("--head", "main"), 0)])
def test_exit_status(checkout, words, status):
    (checkout.path / "main.tf").write_text(PADDING + NEW)
    assert checkout.run("check", *words).exit_code == status


def test_an_unknown_revision_is_named(checkout):
    result = checkout.run("check", "--base", "mian")
    assert (result.exit_code, "mian" in result.stderr) == (2, True)


def test_a_crash_is_no_finding(checkout, monkeypatch):
    monkeypatch.setattr("bot.cli.check.analyse", lambda *_, **__: 1 / 0)
    result = checkout.run("check")
    assert (result.exit_code, "ZeroDivisionError" in result.stderr) == (2, True)


def test_the_merge_is_analysed_and_the_lines_are_the_pull_requests(checkout):
    checkout.git("checkout", "-b", "feature")
    checkout.commit(PADDING + NEW)
    checkout.git("checkout", "main")
    checkout.commit(resource("aws_s3_bucket", "since", bucket='"since"') + PADDING + OLD)
    report = json.loads(checkout.run("check", "--head", "feature", "--format", "json").stdout)
    assert report["roots"][0]["destroyed"] == ["aws_s3_bucket.old"]
    assert [(one["line"], one["edits"][0]["line"]) for one in report["findings"]] == [(10, 10)]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_fix_writes_once(checkout, ending):
    checkout.git("config", "core.autocrlf", "true")
    file = checkout.path / "main.tf"
    file.write_text(PADDING + NEW, newline=ending)
    assert checkout.run("fix").exit_code == 0
    block = "moved {\n  from = aws_s3_bucket.old\n  to   = aws_s3_bucket.new\n}\n\n"
    assert file.read_bytes() == (PADDING + block + NEW).replace("\n", ending).encode()
    assert "Nothing to write" in checkout.run("fix").stderr
    assert checkout.run("check").exit_code == 0


def test_fix_diff_writes_nothing_and_applies(checkout):
    (checkout.path / "main.tf").write_text(PADDING + NEW.rstrip())
    patch = checkout.run("fix", "--diff").stdout_bytes
    assert checkout.run("check").exit_code == 1
    checkout.git("apply", data=patch)
    assert checkout.run("check").exit_code == 0


def test_fix_never_overwrites_a_file_that_git_ignores(checkout):
    (checkout.path / ".gitignore").write_text("moved.tf\n")
    (checkout.path / "moved.tf").write_text("# mine\n")
    (checkout.path / "main.tf").write_text(PADDING)
    (checkout.path / "new.tf.json").write_text('{"resource": {"aws_s3_bucket": {"new": {"bucket": "logs"}}}}')
    result = checkout.run("fix")
    assert (result.exit_code, "moved.tf" in result.stderr) == (2, True)
    assert (checkout.path / "moved.tf").read_text() == "# mine\n"


def test_replay(checkout):
    checkout.commit(PADDING + NEW, "Rename the \x1b[31mbucket")
    checkout.commit(NEW)
    result = checkout.run("replay")
    assert "BLOCKED  Rename the \\x1b[31mbucket" in result.stdout
    assert "Of 2 changes, 2 reached a root, 1 would have been blocked" in result.stdout
    changes = json.loads(checkout.run("replay", "--format", "json").stdout)["changes"]
    assert [change["blocked"] for change in changes] == [False, True]


def test_explain():
    assert CliRunner().invoke(main, ["explain", "Missing_Moved"]).stdout.startswith("# missing-moved\n")
    assert "did you mean missing-moved?" in CliRunner().invoke(main, ["explain", "mising-moved"]).stderr
