import multiprocessing
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.limits import LimitExceeded
from bot.sources.git import cli as git_module
from bot.sources.git.objects import Objects
from bot.sources.git.repository import Repository
from bot.sources.trees.base import MAX_FILE_BYTES, blob_id
from bot.sources.trees.directory import DirectoryTree
from bot.sources.trees.memory import MemoryTree, Overlay
from bot.sources.trees.tree import Entry, EntryKind, SourceError, Unavailable
from tests.sources.support import Link, git, write

SOURCE = re.compile(rb'source = "(.*?)"')
FILES = {
    "main.tf": 'source = "./a"\nsource = "./b"',
    "shared/é x.tf": 'source = "../c"',
    "shared/notes.md": 'source = "no"',
    "env/common.tf": Link("../shared/é x.tf"),
    "env/all": Link("../shared"),
    "env/back.tf": Link("all/../main.tf"),
    "bad/outside": Link("../../secret"),
    "bad/around": Link("../../repo/main.tf"),
    "bad/absolute": Link("/../main.tf"),
    "bad/loop": Link("loop"),
    "bad/dangling": Link("nothing"),
}


@pytest.fixture(params=["memory", "directory", "git"])
def make(request, repo, cache, tmp_path):
    write(tmp_path, {"secret": "secret"})

    def build(files):
        if request.param == "memory":
            links = {path: text for path, text in files.items() if isinstance(text, Link)}
            return MemoryTree({path: text for path, text in files.items() if path not in links}, links)
        if request.param == "directory":
            return DirectoryTree(write(repo.path, files))
        return repository.tree(repo.commit(files))

    with Repository.open(repo.path, cache) as repository:
        yield build


def test_lists_and_follows_symlinks(make):
    tree = make(FILES)
    assert {name: entry.kind for name, entry in tree.entries("env").items()} == {
        "all": EntryKind.DIRECTORY,
        "back.tf": EntryKind.FILE,
        "common.tf": EntryKind.FILE,
    }
    assert tree.entry("env/all/é x.tf") == Entry(EntryKind.FILE, blob_id(b'source = "../c"'))
    assert tree.read("env/common.tf") == b'source = "../c"'
    assert tree.symlinks() == {"env/all": "shared", "env/back.tf": "main.tf", "env/common.tf": "shared/é x.tf"}
    assert tree.files() == ["env/back.tf", "env/common.tf", "main.tf", "shared/notes.md", "shared/é x.tf"]
    assert tree.files("env/all") == ["env/all/notes.md", "env/all/é x.tf"]
    assert tree.search(SOURCE, (".tf",)) == {"main.tf": ["./a", "./b"], "shared/é x.tf": ["../c"]}


def test_nothing_leaves_the_tree(make, tmp_path):
    tree = make(FILES)
    assert [entry.kind for entry in tree.entries("bad").values()] == [EntryKind.BROKEN_LINK] * 5
    for name in tree.entries("bad"):
        assert tree.real_path(f"bad/{name}") == f"bad/{name}"
        with pytest.raises(Unavailable, match="symlink"):
            tree.read(f"bad/{name}")
    for path in ("../secret", "env/all/../../secret", str(tmp_path / "secret"), "/main.tf", "main.tf/x", ".git/HEAD"):
        assert (tree.entry(path), tree.entries(path), tree.files(path)) == (None, {}, [])
        with pytest.raises(FileNotFoundError):
            tree.read(path)


def test_a_file_past_the_limit_is_refused_and_spoils_no_other(make):
    tree = make({"big.tf": bytes(MAX_FILE_BYTES + 1), "main.tf": 'source = "./a"'})
    with pytest.raises(LimitExceeded, match="16 MiB"):
        tree.read("big.tf")
    assert tree.read("main.tf") == b'source = "./a"'
    assert tree.search(SOURCE, (".tf",)) == {"main.tf": ["./a"]}


def test_an_overlay_equals_the_tree_after_writing(make):
    written = {"env/common.tf": b'source = "./new"', "env/all/moved.tf": b"", "new/deep/a.tf": b'source = "./x"'}
    overlay = Overlay(make(FILES), written)
    files = {path: text for path, text in FILES.items() if not isinstance(text, Link)}
    files |= {"shared/é x.tf": 'source = "./new"', "shared/moved.tf": "", "new/deep/a.tf": 'source = "./x"'}
    expected = MemoryTree(files, {path: text for path, text in FILES.items() if isinstance(text, Link)})
    assert overlay.search(SOURCE, (".tf",)) == expected.search(SOURCE, (".tf",))
    for directory in (".", "env", "env/all", "new"):
        assert overlay.entries(directory).keys() == expected.entries(directory).keys()
        assert overlay.files(directory) == expected.files(directory)
        for path in expected.files(directory):
            assert (overlay.read(path), overlay.entry(path)) == (expected.read(path), expected.entry(path))
    assert overlay.entries("env")["common.tf"] == expected.entry("env/common.tf")


def test_threads_and_forked_processes_get_their_own_answers(repo):
    names = [f"{number}.tf" for number in range(200)]
    with Repository.open(repo.path) as repository:
        tree = repository.tree(repo.commit({name: name * 100 for name in names}))

        def check(name):
            assert tree.read(name) == name.encode() * 100

        child = multiprocessing.get_context("fork").Process(
            target=lambda: (list(map(check, names * 5)), repository.close()), daemon=True
        )
        child.start()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(check, names * 5))
        child.join(60)
        assert child.exitcode == 0
        assert tree.files() == sorted(names)


def test_a_partial_clone_fetches_nothing(repo, tmp_path, cache):
    repo.commit({"main.tf": 'source = "./a"'})
    repo.git("config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--bare", "--filter=blob:none", f"file://{repo.path}", "partial")
    with Repository.open(tmp_path / "partial", cache) as repository:
        assert repository.tree("main").search(SOURCE, (".tf",)) == {}
        assert repository.unsearched == ["main.tf"]
        with pytest.raises(Unavailable, match="partial clone"):
            repository.tree("main").read("main.tf")
    git(tmp_path / "partial", "show", "main:main.tf")
    with Repository.open(tmp_path / "partial", cache) as repository:
        assert repository.tree("main").search(SOURCE, (".tf",)) == {"main.tf": ["./a"]}


def test_a_later_search_reads_only_what_changed(repo, cache, monkeypatch):
    def search():
        with Repository.open(repo.path, cache) as repository:
            return repository.tree("HEAD").search(SOURCE, (".tf",))

    repo.commit({f"{name}.tf": f'source = "{name}"' for name in "abcd"})
    search()
    read, read_many = [], Objects.read_many
    monkeypatch.setattr(Objects, "read_many", lambda self, ids: read.extend(ids) or read_many(self, ids))
    repo.commit({"a.tf": None, "b.tf": 'source = "x"', "c.tf": Link("d.tf")})
    assert search() == {"b.tf": ["x"], "d.tf": ["d"]}
    assert read == [blob_id(b'source = "x"')]

    repo.write({"d.tf": None})
    repo.git("commit", "-q", "-a", "--amend", "-m", "again")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert search() == {"b.tf": ["x"]}


def test_trees_that_git_would_not_make_are_refused(repo, monkeypatch):
    with Repository.open(repo.path) as repository:
        objects = repository.objects
        inner = objects.write("tree", b"100644 a.tf\0" + bytes.fromhex(objects.write("blob", b"")))
        with pytest.raises(SourceError, match="refuses"):
            repository.tree_by_id(objects.write("tree", b"40000 ..\0" + bytes.fromhex(inner))).files()
        for _ in range(12):
            inner = objects.write("tree", b"".join(b"40000 %d\0%s" % (n, bytes.fromhex(inner)) for n in range(10)))
        monkeypatch.setattr(git_module, "MAX_GIT_OUTPUT_BYTES", 2**20)
        with pytest.raises(LimitExceeded, match="1 MiB"):
            repository.tree_by_id(inner).files()
