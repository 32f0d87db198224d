import json

import pytest
from click.testing import CliRunner

from bot.cli import main
from tests.reviewing import BACKEND, call
from tests.sources.support import Repo, git

ADDRESS = "git::https://example.com/acme/terraform-aws-store.git"
OLD = 'output "id" {\n  value = "x"\n}\n'


@pytest.fixture
def store(tmp_path, monkeypatch):
    """A module whose work tree gains a required variable."""
    monkeypatch.setenv("FORESHOCK_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("CI", raising=False)
    made = repository(tmp_path / "store", OLD, "git@example.com:acme/terraform-aws-store.git")
    made.write({"main.tf": OLD + 'variable "owner" {}\n'})
    return made


def repository(path, text, remote=None):
    made = Repo(path)
    made.commit({"main.tf": text})
    if remote:
        made.git("remote", "add", "origin", remote)
    return made


def check(store, *words):
    return CliRunner().invoke(main, ["check", str(store.path), "--format", "json", *map(str, words)])


def broken(result):
    return [root for finding in json.loads(result.stdout)["findings"] for root in finding["roots"] if root != "."]


def test_clones_bare_repositories_and_a_directory_of_them(store, tmp_path):
    text = BACKEND + call("m", ADDRESS)
    one = repository(tmp_path / "all/acme/one", text, "https://token@example.com/acme/live.git")
    git(tmp_path, "clone", "-q", "--bare", repository(tmp_path / "elsewhere", text).path, "all/two.git")
    git(tmp_path / "all/two.git", "remote", "remove", "origin")
    result = check(store, "--offline", "--callers", tmp_path / "all", "--callers", one.path)
    assert (result.exit_code, broken(result)) == (1, ["acme/live", "two"])
    release = json.loads(result.stdout)["release"]
    assert (release["bump"], release["callers"]["repositories"], release["callers"]["unasked"]) == ("major", 2, 2)


def test_repositories_of_one_name_are_told_apart(store, tmp_path):
    for owner in "ab":
        repository(tmp_path / "all" / owner / "live", BACKEND + call("m", ADDRESS))
    assert broken(check(store, "--offline", "--callers", tmp_path / "all")) == ["a/live", "b/live"]


def test_a_git_address_and_one_that_cannot_be_had(store, tmp_path):
    live = repository(tmp_path / "live", BACKEND + call("m", ADDRESS))
    result = check(store, "--callers", live.path.as_uri(), "--callers", (tmp_path / "gone").as_uri())
    assert broken(result) == ["live"]
    assert [gap["path"] for gap in json.loads(result.stdout)["unchecked"]] == ["gone"]


def test_a_call_through_a_module_of_a_third_repository(store, tmp_path):
    repository(tmp_path / "all/wrap", OLD + call("m", ADDRESS), "https://example.com/acme/wrap").git("tag", "v1.0.0")
    repository(tmp_path / "all/live", BACKEND + call("w", "git::ssh://git@example.com/acme/wrap.git?ref=v1.0.0"))
    result = check(store, "--offline", "--callers", tmp_path / "all")
    assert (result.exit_code, broken(result), json.loads(result.stdout)["unchecked"]) == (1, ["acme/wrap", "live"], [])


@pytest.mark.parametrize(("base", "hit"), [("main", ["main", "none"]), ("release/1", ["release"])])
def test_only_callers_on_the_target_branch_get_it_unasked(store, tmp_path, base, hit):
    store.git("branch", "release/1")
    refs = {"main": "?ref=main", "none": "", "release": "?ref=release/1"}
    live = Repo(tmp_path / "live")
    live.commit({f"{name}/main.tf": BACKEND + call("m", ADDRESS + ref) for name, ref in refs.items()})
    (finding,) = json.loads(check(store, "--offline", "--base", base, "--callers", live.path).stdout)["findings"]
    assert (
        " and ".join(f"`live:{name}`" for name in hit) + f" get{'s' * (len(hit) == 1)} this at the next `init`"
        in finding["message"]
    )


@pytest.mark.parametrize(("tag", "status"), [("v1.2.0", 1), ("v2.2.0", 0)])
def test_a_given_registry_address_and_the_next_release_from_the_tags(store, tmp_path, tag, status):
    store.git("tag", tag)
    live = repository(tmp_path / "live", BACKEND + call("m", "tf.example.com/infra/kept/aws", version='"< 3.0"'))
    result = check(store, "--offline", "--callers", live.path, "--source", " TF.example.com/infra/kept/aws ")
    assert (result.exit_code, broken(result)) == (status, ["live"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--callers", "no-such-directory"], "is neither a directory nor a git address"),
        (["--callers", ".", "--source", "what"], "it must be a git or a registry address"),
        (["--source", ADDRESS], "--source has no use without --callers"),
        (["--callers", "."], "give the address by which it is called with --source"),
    ],
)
def test_bad_options(store, words, message):
    store.git("remote", "remove", "origin")
    result = check(store, "--offline", *words)
    assert (result.exit_code, message in result.stderr) == (2, True)
