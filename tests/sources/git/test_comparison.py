import os
import random
import re
import shutil

import pytest

from bot.limits import LimitExceeded
from bot.sources.git.comparison import compare
from bot.sources.git.repository import Repository
from bot.sources.trees.base import MAX_FILE_BYTES
from bot.sources.trees.tree import EntryKind, SourceError
from tests.sources.support import Link, Repo, git, write

LINES = "".join(f"{number}\n" for number in range(20))


@pytest.fixture
def diverged(repo):
    """Both branches have changed main.tf, at opposite ends."""
    repo.commit({"main.tf": LINES, "sub/a.tf": "a", ".gitignore": "*.log\n"})
    repo.git("branch", "feature")
    repo.commit({"main.tf": "main\n" + LINES, "later.tf": ""})
    repo.git("checkout", "-q", "feature")
    repo.commit({"main.tf": LINES + "feature\n"})
    return repo


def contents(top):
    return {place: place.read_bytes() for place in top.rglob("*") if place.is_file()}


def test_the_tip_is_compared_with_the_merge_result(diverged, cache):
    with compare(diverged.path, "main", "feature", cache) as change:
        assert change.changed == {"main.tf"}
        assert change.base is change.target
        assert change.head.read("main.tf").decode() == f"main\n{LINES}feature\n"
        assert change.shown_base.read("main.tf").decode() == LINES
        assert change.shown_head.read("main.tf").decode() == f"{LINES}feature\n"
        assert change.work_tree is None


def test_a_conflict_falls_back_to_the_merge_base(diverged, cache):
    diverged.write({"main.tf": "mine\n" + LINES})
    with compare(diverged.path, None, None, cache) as change:
        assert (change.base, change.head) == (change.shown_base, change.shown_head)
        assert change.changed == {"main.tf"}
        assert change.target.entry("later.tf")


def test_the_work_tree_is_the_head_and_stays_untouched(diverged, cache):
    diverged.write({"staged.tf": "1"})
    diverged.git("add", "staged.tf")
    diverged.write(
        {"new/b.tf": "found", "x.log": "", "sub/.terraform/modules/m.tf": "", "sub/a.tf": Link("../main.tf")}
    )
    before = contents(diverged.path)
    with compare(diverged.path / "sub", None, None, cache) as change:
        assert change.changed == {"main.tf", "staged.tf", "new/b.tf", "sub/a.tf"}
        assert change.head.entry("later.tf") and not change.shown_head.entry("later.tf")
        assert change.head.search(re.compile(b"found"), (".tf",)) == {"new/b.tf": ["found"]}
        assert (change.base.symlinks(), change.head.symlinks()) == ({}, {"sub/a.tf": "main.tf"})
        assert change.work_tree == diverged.path
    assert contents(diverged.path) == before


@pytest.mark.parametrize("algorithm", ["sha1", "sha256"])
def test_any_work_tree_is_what_git_would_commit(tmp_path, cache, algorithm):
    rng = random.Random(5)
    repo = Repo(tmp_path / "random", f"--object-format={algorithm}")
    repo.commit({"keep": ""})
    names = ["a", "a/b", "a/b/c", "a.b", "a0", "d/e f", 'd/"\n', os.fsdecode(b"d/\xff")]
    for _ in range(8):
        for name in rng.choices(names, k=6):
            place = repo.path / name
            for other in (place, *place.parents):
                if other.is_symlink() or other.is_file():
                    other.unlink()
            if place.is_dir():
                shutil.rmtree(place)
            repo.write({name: rng.choice([None, "1", "2", Link("nowhere")])})
            if rng.random() < 0.2:
                repo.git("add", "-A")
        with compare(repo.path, "main", None, cache) as change:
            repo.commit({})
            assert change.head.id == repo.git("rev-parse", "HEAD^{tree}")


def test_no_hook_filter_or_driver_runs(diverged, cache, tmp_path, home):
    diverged.commit({".gitattributes": "* filter=x merge=x diff=x\n"})
    script = write(tmp_path, {"script": f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n"}) / "script"
    script.chmod(0o755)
    for key in ("filter.x.clean", "merge.x.driver", "diff.x.textconv", "diff.external", "core.fsmonitor"):
        diverged.git("config", key, str(script))
        diverged.git("config", "--global", key, str(script))
    diverged.git("config", "filter.x.required", "true")
    write(home, {".config/git/attributes": "* merge=x diff=x\n"})
    diverged.write({"sub/a.tf": "b", "crlf.tf": "a\r\n", ".git/hooks/post-index-change": Link(script)})
    with compare(diverged.path, None, None, cache) as change:
        assert change.head.read("main.tf").decode() == f"main\n{LINES}feature\n"
    assert not (tmp_path / "ran").exists()


def test_crlf_that_git_would_convert_merges_cleanly(diverged, cache):
    diverged.git("config", "core.autocrlf", "true")
    diverged.write({"main.tf": f"{LINES}edited\n".replace("\n", "\r\n")})
    with compare(diverged.path, None, None, cache) as change:
        assert change.head.read("main.tf").decode() == f"main\n{LINES}edited\n"
    diverged.git("config", "core.autocrlf", "false")
    with compare(diverged.path, None, None, cache) as change:
        assert change.shown_head.read("main.tf").endswith(b"edited\r\n")


def test_a_merge_in_progress_brings_only_the_branch(diverged, cache):
    diverged.git("merge", "--no-commit", "main")
    diverged.write({"later.tf": "resolved"})
    with compare(diverged.path, None, None, cache) as change:
        assert change.shown_base == change.target


def test_sparse_and_linked_work_trees(diverged, cache, tmp_path):
    diverged.git("worktree", "add", "-q", "--detach", str(tmp_path / "linked"))
    git(tmp_path / "linked", "sparse-checkout", "set", "other")
    assert not (tmp_path / "linked/sub").exists()
    with compare(tmp_path / "linked", None, None, cache) as change:
        assert (change.changed, change.head.read("sub/a.tf")) == ({"main.tf"}, b"a")


def test_inside_a_hook_of_another_repository(diverged, cache, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(Repo(tmp_path / "other").path / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "index"))
    with compare(diverged.path, None, None, cache) as change:
        assert change.changed == {"main.tf"}


def test_a_large_untracked_file_counts_and_is_not_read(diverged, cache):
    diverged.write({"big.tf": bytes(MAX_FILE_BYTES + 1)})
    with compare(diverged.path, None, None, cache) as change, pytest.raises(LimitExceeded):
        change.head.read("big.tf")


def test_a_checked_out_submodule_is_the_same_on_both_sides(repo, cache, tmp_path):
    inner = Repo(tmp_path / "inner")
    first = inner.commit({"main.tf": "1"})
    repo.git("submodule", "add", str(inner.path), "shared")
    repo.commit({})
    with compare(repo.path, None, None, cache) as change:
        assert (change.changed, change.head.entry("shared")) == (set(), (EntryKind.SUBMODULE, first))
    git(repo.path / "shared", "commit", "-q", "--allow-empty", "-m", "next")
    with compare(repo.path, None, None, cache) as change:
        assert change.changed == {"shared"}


def test_plain_directories_even_inside_a_repository(repo, cache):
    repo.commit({"old/a.tf": "1", "old/b.tf": "", "new/a.tf": "2", "new/b.tf": "", "new/.terraform/c.tf": ""})
    with compare(repo.path / "new", str(repo.path / "old"), None, cache) as change:
        assert (change.changed, change.repository, change.work_tree) == ({"a.tf"}, None, repo.path / "new")


def test_a_branch_wins_over_a_directory_of_its_name(diverged, cache, monkeypatch):
    monkeypatch.chdir(diverged.path)
    (diverged.path / "main").mkdir()
    with compare(diverged.path, "main", None, cache) as change:
        assert change.changed == {"main.tf"}


def test_clones_bare_and_with_only_remote_branches(diverged, cache, tmp_path):
    diverged.git("branch", "-m", "main", "production")
    diverged.git("checkout", "-q", "production")
    git(tmp_path, "clone", "-q", "--bare", "repo", "bare")
    git(tmp_path, "clone", "-q", "-b", "feature", "repo", "clone")
    for name, base, head in (("bare", None, "feature"), ("clone", None, None), ("clone", "production", None)):
        with compare(tmp_path / name, base, head, cache) as change:
            assert change.changed == {"main.tf"} and change.base.entry("later.tf")


@pytest.mark.parametrize(
    ("place", "base", "head", "message"),
    [
        ("repo", "nope", None, 'unknown revision "nope"'),
        ("repo", "", None, 'unknown revision ""'),
        ("repo", "main", "--all", 'unknown revision "--all"'),
        ("missing", None, None, "is not a directory"),
        ("home", None, None, "not in a git repository.*--base DIR"),
        ("home", "main", None, '"main" is none'),
        ("repo/.git", None, None, "--head"),
    ],
)
def test_bad_input_names_the_cause(diverged, cache, tmp_path, place, base, head, message):
    with pytest.raises(SourceError, match=message), compare(tmp_path / place, base, head, cache):
        pass


def test_shallow_clones_name_the_cure(diverged, cache, tmp_path):
    git(tmp_path, "clone", "-q", "--depth=1", f"file://{diverged.path}", "single")
    git(tmp_path / "single", "remote", "set-head", "origin", "-d")
    git(tmp_path, "clone", "-q", "--depth=1", "--no-single-branch", f"file://{diverged.path}", "both")
    for name, base in (("single", None), ("single", "main"), ("both", "main")):
        with pytest.raises(SourceError, match="fetch-depth: 0"), compare(tmp_path / name, base, None, cache):
            pass


def test_a_repository_without_commits(repo, cache):
    with pytest.raises(SourceError, match="no commits yet"), compare(repo.path, None, None, cache):
        pass


def test_history(diverged):
    diverged.git("merge", "-q", "-m", "Merge it", "main")
    diverged.commit({"sub/a.tf": None, "sub/é.tf": "a"}, "Rename")
    with Repository.open(diverged.path) as repository:
        history = repository.history("HEAD", 3)
        assert [(commit.subject, len(commit.parents)) for commit in history] == [
            ("Rename", 1),
            ("Merge it", 2),
            ("change", 1),
        ]
        with pytest.raises(SourceError, match='unknown revision "nope"'):
            repository.history("nope..HEAD")
