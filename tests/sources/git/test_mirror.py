import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.sources.cache import Cache, default_cache_dir, disk_usage, prune
from bot.sources.git import mirror as mirror_module
from bot.sources.git.mirror import mirror
from bot.sources.trees.tree import NoSuchRef, SourceError, Unavailable
from tests.sources.support import write

MAIN = "refs/heads/main"


@pytest.fixture
def url(server, repo):
    repo.commit({"main.tf": "1"})
    return server.host_repository("a/b", repo)


def fetch(cache, url, ref=MAIN, **options):
    with mirror(cache, url, [ref], None, **options) as clone:
        return clone.repository.tree(clone.commits[ref]).read("main.tf").decode()


def the_clone(cache):
    return next(place for place in (cache / "clones").iterdir() if place.is_dir())


def test_follows_pushes_and_fetches_only_what_is_new(url, repo, cache):
    first = repo.commit({"large": os.urandom(200_000)})
    assert fetch(cache, url) == "1"
    size = disk_usage(cache)
    repo.commit({"main.tf": "2"})
    assert fetch(cache, url) == "2"
    assert disk_usage(cache) - size < 20_000
    repo.git("reset", "-q", "--hard", first)
    assert fetch(cache, url) == fetch(cache, url, first) == "1"
    repo.git("branch", "-m", "main", "main/next")
    assert fetch(cache, url, f"{MAIN}/next") == "1"


def test_tells_a_missing_ref_from_an_outage(url, server, cache):
    for ref in ("refs/pull/9/head", "f" * 40, "--upload-pack=x"):
        with pytest.raises(NoSuchRef):
            fetch(cache, url, ref)
    for status, temporary in ((503, True), (429, True), (403, False)):
        server.serve("/a/b.git/info/refs", status=status)
        with pytest.raises(Unavailable) as failure:
            fetch(cache, url)
        assert failure.value.temporary == temporary


def test_many_users_and_pruning_at_once(url, cache):
    def use(number):
        prune(cache, 0)
        return fetch(cache, url)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(use, range(12))) == ["1"] * 12


def test_a_killed_fetch_leaves_nothing_in_the_way(url, server, repo, cache):
    fetch(cache, url)
    repo.commit({"main.tf": "2"})
    arrived, release = threading.Event(), threading.Event()
    server.pages["/a/b.git/git-upload-pack"] = lambda _: (arrived.set(), release.wait(60))
    code = f"from tests.sources.git.test_mirror import *; import pathlib; fetch(pathlib.Path({str(cache)!r}), {url!r})"
    with subprocess.Popen(
        [sys.executable, "-c", code], env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    ) as child:
        assert arrived.wait(60)
        child.kill()
    # Its git lives on, and nothing may write beside it.
    with pytest.raises(Unavailable, match="another process"):
        fetch(cache, url, timeout=0.1)
    server.pages.clear()
    release.set()
    [ref] = (the_clone(cache) / "refs/fetched").iterdir()
    ref.with_suffix(".lock").touch()
    assert fetch(cache, url) == "2"


def test_a_damaged_clone_is_replaced(url, repo, cache):
    fetch(cache, url)
    for pack in the_clone(cache).glob("objects/pack/*"):
        pack.unlink()
    repo.commit({"other.tf": ""})
    assert fetch(cache, url) == "1"


def test_packs_do_not_pile_up(url, repo, cache, monkeypatch):
    monkeypatch.setattr(mirror_module, "MAX_PACKS", 2)
    with mirror(cache, url, [MAIN], None) as early:
        tree = early.repository.tree(early.commits[MAIN])
        for number in range(2, 8):
            repo.commit({"main.tf": str(number)})
            assert fetch(cache, url) == str(number)
        assert tree.read("main.tf") == b"1"
    assert len(list(the_clone(cache).glob("objects/pack/*.pack"))) <= 4


def test_pruning_spares_what_is_in_use_and_what_is_not_ours(url, cache):
    write(cache, {"items/notes.txt": "mine"})
    with mirror(cache, url, [MAIN], None) as clone:
        prune(cache, 0)
        assert clone.repository.tree(clone.commits[MAIN]).read("main.tf") == b"1"
    prune(cache, 0)
    assert [place.name for place in cache.rglob("*") if place.is_file()] == ["notes.txt"]


def test_pruning_removes_what_was_used_longest_ago(cache):
    items = Cache(cache)
    for name in "abc":
        items.store((name,), bytes(100))
    write(cache, {"partial/tmpleft/item": ""})
    for place in (*cache.glob("items/*"), cache / "partial/tmpleft"):
        os.utime(place, (0, 0))
    items.load(("b",))
    prune(cache, 150)
    assert [name for name in "abc" if items.load((name,))] == ["b"]
    assert not (cache / "partial/tmpleft").exists()


def test_where_the_cache_is(home, monkeypatch):
    assert default_cache_dir() == home / ".cache/foreshock"
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "xdg"))
    assert default_cache_dir() == home / "xdg/foreshock"
    monkeypatch.setenv("FORESHOCK_CACHE_DIR_FILE", str(home / "setting"))
    with pytest.raises(SourceError, match="FORESHOCK_CACHE_DIR_FILE"):
        default_cache_dir()
    write(home, {"setting": f"{home}/from-file\r\n"})
    assert default_cache_dir() == home / "from-file"
    monkeypatch.setenv("FORESHOCK_CACHE_DIR", "~/given")
    assert default_cache_dir() == home / "given"


@pytest.mark.parametrize(("size", "kept"), [(None, False), ("7GiB", True), (" 7 gib\r\n", True), ("1GiB", False)])
def test_the_size_setting_holds_for_modules(cache, monkeypatch, size, kept):
    if size:
        monkeypatch.setenv("FORESHOCK_CACHE_SIZE", size)
    large = Cache(cache).area("items") / ("a" * 40)
    with large.open("wb") as sparse:
        sparse.truncate(6 * 2**30)
    Cache(cache).store(("another",), b"")
    assert large.exists() == kept


def test_a_mistyped_size_removes_nothing(cache, monkeypatch):
    monkeypatch.setenv("FORESHOCK_CACHE_SIZE", "plenty")
    with pytest.warns(UserWarning, match="FORESHOCK_CACHE_SIZE"):
        Cache(cache).store(("item",), b"1")
    assert Cache(cache).load(("item",)) == b"1"
