"""Whatever befalls the cache, a review ends as it would without one."""

import random
import shutil

import pytest

from bot.forges.base import Temporary
from bot.sources.cache import Cache
from bot.sources.git.damage import DamagedClone
from bot.sources.git.mirror import mirror
from bot.sources.trees.base import blob_id
from bot.sources.trees.tree import Unavailable
from tests.review.terraform import BASE, RENAMED
from tests.sources.support import git

MAIN = "refs/heads/main"


def overwrite(place, draw):
    content = bytearray(place.read_bytes())
    start = draw.randrange(len(content) or 1)
    content[start : start + 8] = draw.randbytes(8)
    place.chmod(0o600)
    place.write_bytes(content)


def truncate(place, draw):
    place.chmod(0o600)
    place.write_bytes(place.read_bytes()[: draw.randrange(place.stat().st_size or 1)])


def delete(place, draw):
    place.unlink()


def damage_object(git_dir, id):
    for index in git_dir.glob("objects/pack/*.idx"):
        for line in git(git_dir, "verify-pack", "-v", index).splitlines():
            if line.startswith(id):
                stored_size, offset = map(int, line.split()[3:5])
                index.with_suffix(".pack").chmod(0o600)
                with index.with_suffix(".pack").open("r+b") as pack:
                    pack.seek(offset + stored_size - 8)
                    pack.write(b"\xff" * 8)
                return
    raise AssertionError("no pack holds it")


def settled(bench, pull):
    """As the server and `foreshock review` do, it tries again after a fault that may pass."""
    try:
        return bench.review(pull, post=False)
    except Temporary:
        return bench.review(pull, post=False)


@pytest.mark.parametrize("bench", ["github", "gitlab"], indirect=True)
def test_a_damaged_pack_is_never_green_and_is_fetched_again(bench):
    pull = bench.forge.add_repo(files=BASE).open_pull(RENAMED)
    clean = bench.review(pull)
    damage_object(clean.request.git_dir, pull.repo.git("rev-parse", f"{pull.head}:prod/main.tf"))
    with pytest.raises(Temporary, match="damaged"):
        bench.review(pull)
    assert pull.status.state != "success"
    assert (bench.review(pull).report, pull.status.state, len(pull.threads)) == (clean.report, "failure", 1)


@pytest.mark.parametrize("bench", ["github"], indirect=True)
def test_damage_to_any_file_changes_no_report(bench, tmp_path, rounds=18):
    repo = bench.forge.add_repo(files=BASE)
    pull = repo.open_pull(RENAMED)
    settled(bench, pull)
    repo.commit({"README.md": "a second pack, and a merge"})
    expected = settled(bench, pull).report
    places = bench.options.mirrors, bench.options.cache
    for place in places:
        shutil.copytree(place, tmp_path / "sound" / place.name)
    draw = random.Random(1)
    for number in range(rounds):
        for place in places:
            shutil.rmtree(place)
            shutil.copytree(tmp_path / "sound" / place.name, place)
        kinds = ["**/*.pack", "**/*.idx", "**/fetched/*", "**/config", "**/HEAD", "items/*"]
        victim = draw.choice(sorted(file for place in places for file in place.glob(kinds[number % len(kinds)])))
        harm = draw.choice([overwrite, overwrite, truncate, delete])
        harm(victim, draw)
        assert settled(bench, pull).report == expected, (harm.__name__, victim)


def test_those_who_hold_a_damaged_clone_delay_nobody(server, repo, cache):
    repo.commit({"main.tf": "the only file"})
    url = server.host_repository("a/b", repo)
    with pytest.raises(Unavailable, match="damaged") as failure, mirror(cache, url, [MAIN], None) as held:
        damage_object(held.repository.git_dir, blob_id(b"the only file"))
        with pytest.raises(DamagedClone):
            held.repository.tree(held.commits[MAIN]).read("main.tf")
        with mirror(cache, url, [MAIN], None) as spare:
            assert spare.repository.tree(spare.commits[MAIN]).read("main.tf") == b"the only file"
    assert failure.value.temporary


def test_an_outage_does_not_cost_the_clone(server, repo, cache):
    repo.commit({"main.tf": "1"})
    url = server.host_repository("a/b", repo)
    with mirror(cache, url, [MAIN], None) as clone:
        packs = list(clone.repository.git_dir.glob("objects/pack/*"))
    for status in (401, 403, 404, 503):
        server.serve("/a/b.git/info/refs", status=status)
        with pytest.raises(Unavailable), mirror(cache, url, [MAIN], None):
            pass
    assert all(pack.exists() for pack in (*packs, clone.repository.git_dir / "HEAD"))


def test_an_item_that_is_still_json_or_is_another_is_not_believed(cache):
    items = Cache(cache)
    items.store_json(("callers",), ["prod"])
    [first] = cache.glob("items/*")
    sound = first.read_bytes()
    first.write_bytes(sound.replace(b"prod", b"prud"))
    assert items.load_json(("callers",)) is None
    items.store_json(("other",), [])
    [second] = set(cache.glob("items/*")) - {first}
    second.write_bytes(sound)
    assert items.load_json(("other",)) is None
