import hashlib
import io
import subprocess
import threading
import zipfile

import pytest

from bot.sources.address import parse_source
from bot.sources.git.repository import Repository
from bot.sources.modules import archives, gitpackages, snapshot, web
from bot.sources.modules.fetcher import Fetcher, NoSuchVersion
from bot.sources.trees.tree import EntryKind, NoSuchRef, Unavailable
from tests.sources.support import Link, Repo, git, main_tf, module, tar_gz, write


def test_selects_a_release_and_serves_it_offline(registry, cache):
    for version in ("1.9.0", "v1.10.0", "2.0.0", "3.0.0-rc1", "nonsense"):
        registry.publish("a/b/c", version)
    package = module(Fetcher(cache), "a/b/c", "~> 1.0")
    assert (main_tf(package), str(package.version), package.identity) == ("# v1.10.0", "1.10.0", "a/b/c@1.10.0")
    assert main_tf(module(Fetcher(cache), "tfr:///a/b/c?version=1.9.0")) == "# 1.9.0"
    assert main_tf(module(Fetcher(cache), "a/b/c")) == "# 2.0.0"
    registry.requests.clear()
    assert main_tf(module(Fetcher(cache, offline=True), "a/b/c", "~> 1.0")) == "# v1.10.0"
    assert main_tf(module(Fetcher(cache), "a/b/c", "1.9.0")) == "# 1.9.0"
    assert registry.requests == []


def test_a_version_is_missing_only_after_a_fresh_listing(registry, cache):
    registry.publish("a/b/c", "1.0.0")
    with pytest.raises(NoSuchVersion, match=r"newest is 1\.0\.0"):
        module(Fetcher(cache), "a/b/c", "2.0.0")
    with pytest.raises(Unavailable, match="offline"):
        module(Fetcher(cache, offline=True), "a/b/c", "2.0.0")
    registry.publish("a/b/c", "2.0.0")
    assert main_tf(module(Fetcher(cache), "a/b/c", "2.0.0")) == "# 2.0.0"


def test_one_fetcher_gives_one_answer(registry, cache):
    fetcher = Fetcher(cache)
    registry.publish("a/b/c", "1.0.0")
    registry.serve("/m/a/b/down/versions", status=503)
    for version in ("2.0.0", "3.0.0"):
        assert main_tf(module(fetcher, "a/b/c", f"< {version}")) == "# 1.0.0"
        with pytest.raises(Unavailable, match="503") as failure:
            module(fetcher, "a/b/down")
        assert failure.value.temporary
        registry.publish("a/b/c", version)
        registry.publish("a/b/down", version)


def test_provider_releases(registry, cache):
    def releases(offline=False, fresh=False):
        found = Fetcher(cache, offline=offline).provider_releases("registry.terraform.io", "a", "b", fresh=fresh)
        return [str(version) for version in found]

    registry.serve("/p/a/b/versions", {"versions": [{"version": "1.10.0"}, {"version": "1.9.0"}]})
    assert releases() == ["1.9.0", "1.10.0"]
    registry.serve("/p/a/b/versions", {"versions": [{"version": "2.0.0"}]})
    assert releases() == releases(offline=True) == ["1.9.0", "1.10.0"]
    assert releases(fresh=True) == ["2.0.0"]
    with pytest.raises(Unavailable, match="offline"):
        releases(offline=True, fresh=True)


@pytest.mark.parametrize("answer", [b"<html>", [], {"modules": []}, {"modules": [{"versions": [1]}]}])
def test_a_senseless_listing_is_not_an_empty_one(registry, cache, answer):
    registry.serve("/m/a/b/c/versions", answer)
    with pytest.raises(Unavailable, match="list of releases"):
        module(Fetcher(cache), "a/b/c")


def test_opentofu_location_with_both_subdirectories(registry, cache):
    registry.publish("a/b/c", "1.0.0", {"top-123/modules/x/main.tf": "x"})
    registry.serve("/m/a/b/c/1.0.0/download", {"location": "../../../../../files/a/b/c/1.0.0.tar.gz//*?k=v"})
    for offline in (False, True):
        package = module(Fetcher(cache, offline=offline), "a/b/c//modules/x", tofu=True)
        assert (package.directory, main_tf(package)) == ("top-123/modules/x", "x")
    with pytest.raises(Unavailable, match='no directory "modules/y"'):
        module(Fetcher(cache), "a/b/c//modules/y", tofu=True)


def test_discovery_and_tokens_over_https(secure, cache, home, monkeypatch):
    secure.serve("/.well-known/terraform.json", status=302, Location="/moved/terraform.json")
    secure.serve("/moved/terraform.json", {"modules.v1": "../m/", "login.v1": {}})
    secure.publish("a/b/c", "1.0.0")
    write(home, {".terraform.d/credentials.tfrc.json": f'{{"credentials": {{"{secure.host}": {{"token": "T"}}}}}}'})
    assert main_tf(module(Fetcher(cache), f"{secure.host}/a/b/c")) == "# 1.0.0"
    assert [token for _, token in secure.requests] == ["Bearer T"] * 4 + [None]
    monkeypatch.delenv("REQUESTS_CA_BUNDLE")
    with pytest.raises(Unavailable, match="certificate"):
        module(Fetcher(cache), f"{secure.host}/a/b/c")


def test_the_environment_beats_the_configuration_file(server, cache, home, monkeypatch):
    server.publish("a/b/c", "1.0.0")
    text = f'\ufeffhost "My-Host.example" {{\nservices = {{ "modules.v1" = "{server.url}/m" }}\n}}\n'
    write(home, {".terraformrc": (text + 'credentials "my-host.example" {\ntoken = "file"\n}').replace("\n", "\r\n")})
    source = parse_source("my-host.example/a/b/c")
    Fetcher(cache).module_releases(source)
    monkeypatch.setenv("TF_TOKEN_my__host_example", "variable")
    Fetcher(cache).module_releases(source)
    assert [token for _, token in server.requests] == ["Bearer file", "Bearer variable"]
    write(home, {".terraformrc": 'credentials "a" {\ntoken = SECRET SECRET\n}'})
    with pytest.raises(Unavailable, match=r"^the CLI configuration .terraformrc has a syntax error on line \d$"):
        Fetcher(cache).module_releases(source)


def test_git_refs_of_every_kind(server, repo, cache):
    first = repo.commit({"x/main.tf": "1"}, tag="v1.0.0")
    repo.git("branch", "team/old")
    repo.commit({"x/main.tf": "2"})
    url = server.host_repository("a/b", repo)
    refs = ["v1.0.0", "tags/v1.0.0", "refs/tags/v1.0.0", "team/old", first, first[:8]]
    for offline in (False, True):
        fetcher = Fetcher(cache, offline=offline)
        packages = [module(fetcher, f"git::{url}//x?ref={ref}") for ref in refs]
        assert {(main_tf(package), package.identity) for package in packages} == {("1", f"{server.host}/a/b@{first}")}
        assert main_tf(module(fetcher, f"git::{url}//x")) == "2"
        assert fetcher.tags(parse_source(f"git::{url}")) == ["v1.0.0"]
    for ref in ("v9", "abcdef12", "f" * 40):
        with pytest.raises(NoSuchRef, match=ref):
            module(Fetcher(cache), f"git::{url}?ref={ref}")
    with pytest.raises(Unavailable, match="does not exist") as failure:
        module(Fetcher(cache), f"git::{server.url}/a/none.git?ref=v9")
    assert not isinstance(failure.value, NoSuchRef) and not failure.value.temporary


def test_branches_are_looked_up_again_and_release_tags_are_not(server, repo, cache):
    repo.commit({"main.tf": "1"}, tag="v1.0.0")
    url = server.host_repository("a/b", repo)
    for ref in ("main", "v1.0.0"):
        module(Fetcher(cache), f"git::{url}?ref={ref}")
    repo.commit({"main.tf": "2"})
    server.requests.clear()
    assert (main_tf(module(Fetcher(cache), f"git::{url}?ref=v1.0.0")), server.requests) == ("1", [])
    assert main_tf(module(Fetcher(cache), f"git::{url}?ref=main")) == "2"


def test_a_registry_that_points_at_git_and_the_users_rewrites(registry, repo, cache):
    repo.commit({"main.tf": "1"}, tag="v1.0.0")
    repo.git("config", "--global", f"url.{repo.path}.insteadOf", f"{registry.url}/rewritten")
    registry.publish("a/b/c", "1.0.0", location=f"git::{registry.url}/rewritten?ref=v1.0.0")
    for offline in (False, True):
        assert main_tf(module(Fetcher(cache, offline=offline), "a/b/c")) == "1"


def test_the_users_credential_helper_applies_and_nothing_prompts(server, repo, cache, tmp_path, monkeypatch):
    repo.commit({"main.tf": "1"})
    source, server.required = f"git::{server.host_repository('a/b', repo)}", "Basic dTpw"
    write(tmp_path, {"ask": f"#!/bin/sh\ntouch {tmp_path}/asked\n"})
    (tmp_path / "ask").chmod(0o755)
    monkeypatch.setenv("GIT_ASKPASS", str(tmp_path / "ask"))
    with pytest.raises(Unavailable, match="credentials"):
        module(Fetcher(cache), source)
    assert not (tmp_path / "asked").exists()
    repo.git("config", "--global", "credential.helper", "!printf 'username=u\\npassword=p\\n' #")
    assert main_tf(module(Fetcher(cache), source)) == "1"


def test_offline_starts_nothing(registry, cache, monkeypatch):
    monkeypatch.delattr(subprocess, "Popen")
    for source in ("a/b/c", f"git::{registry.url}/a/b.git?ref=v1", f"{registry.url}/a.zip"):
        with pytest.raises(Unavailable, match="offline"):
            module(Fetcher(cache, offline=True), source)
    assert registry.requests == []


@pytest.mark.parametrize("spelling", ["a/b/{name}", "git::{url}/{name}.git"])
def test_a_silent_host_costs_one_time_out(registry, cache, monkeypatch, spelling):
    monkeypatch.setattr(web, "ANSWER_TIMEOUT_SECONDS", 0.2)
    monkeypatch.setattr(gitpackages, "LISTING_TIMEOUT_SECONDS", 0.2)
    registry.hang("/m/a/b/x/versions")
    registry.hang("/x.git/info/refs")
    fetcher = Fetcher(cache)
    for name in "xyz":
        with pytest.raises(Unavailable, match="did not answer") as failure:
            module(fetcher, spelling.format(name=name, url=registry.url))
        assert failure.value.temporary
    assert len(registry.requests) <= 1


def test_a_download_that_trickles_is_cut_off(server, cache, monkeypatch):
    def trickle(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 99999\r\n\r\n")
        while not server.closing.wait(0.01):
            request.wfile.write(b"x")

    monkeypatch.setattr(web, "DOWNLOAD_TIMEOUT_SECONDS", 0.2)
    server.pages["/a.zip"] = trickle
    with pytest.raises(Unavailable, match="did not finish"):
        module(Fetcher(cache), f"{server.url}/a.zip")


def test_prefetch_is_parallel(server, cache):
    together = threading.Barrier(3)

    def answer(request):
        together.wait(20)
        request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + tar_gz({"main.tf": "1"}))

    server.pages |= {f"/{name}.tgz": answer for name in "abc"}
    sources = [parse_source(f"{server.url}/{name}.tgz") for name in "abcd"]
    fetcher = Fetcher(cache)
    fetcher.prefetch((source, None, False) for source in sources)
    assert [main_tf(fetcher.module(source)) for source in sources[:3]] == ["1"] * 3
    assert len(server.requests) == 4


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def test_pages_archives_and_checksums(server, cache):
    content = zipped({"./x/": "", "./x/main.tf": "1"})
    url = server.serve("/get", content)
    server.serve("/header", X_Terraform_Get=f"{url}?archive=zip")
    server.serve("/meta", f'<meta content="{url}//x?archive=zip" name="terraform-get">'.encode())
    checked = f"{url}//x?archive=zip&checksum=sha256:"
    for source in (f"{server.url}/header//x", f"{server.url}/meta", checked + hashlib.sha256(content).hexdigest()):
        assert main_tf(module(Fetcher(cache), source)) == main_tf(module(Fetcher(cache, offline=True), source)) == "1"
    server.serve("/loop", X_Terraform_Get=f"{server.url}/loop")
    server.serve("/round.zip", status=302, Location="/round.zip")
    for source, reason in (
        (checked + "00", "checksum"),
        (f"{server.url}/loop", "limit of 5 pages"),
        (f"{server.url}/round.zip", "limit of 10 times"),
        (f"s3::{url}", "s3 sources are not fetched"),
    ):
        with pytest.raises(Unavailable, match=reason):
            module(Fetcher(cache), source)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.tgz", tar_gz({"../x": ""}), r'"\.\."'),
        ("a.zip", zipped({"a/../../x": ""}), r'"\.\."'),
        ("a.tgz", tar_gz({"a": "x" * 2**21}), "limit of 1 MiB"),
        ("a.tgz", tar_gz({"a" * 2**21: ""}), "limit of 1 MiB"),
        ("a.zip", zipped({"a": "x" * 2**21}), "limit of 1 MiB"),
        ("a.tgz", tar_gz(dict.fromkeys("abcd", "")), "limit of 3 files"),
        ("a.zip", zipped({"a/" * 99 + "a": ""}), "64 directories"),
        ("a.zip", zipped({"a": ""}, zipfile.ZIP_BZIP2), "not a readable zip"),
        ("a.tgz", tar_gz({"a": "text" * 999})[:60], "not a readable tgz"),
        ("a.zip", b"<html>", "not a readable zip"),
        ("a.zip", bytes(2**21), "larger than the limit of 1 MiB"),
    ],
    ids=range(11),
)
def test_bad_archives_are_refused(server, cache, monkeypatch, name, content, reason):
    monkeypatch.setattr("bot.sources.modules.downloads.MAX_ARCHIVE_BYTES", 2**20)
    for part in (archives, snapshot):
        monkeypatch.setattr(part, "MAX_PACKAGE_BYTES", 2**20)
        monkeypatch.setattr(part, "MAX_PACKAGE_FILES", 3)
    with pytest.raises(Unavailable, match=reason):
        module(Fetcher(cache), server.serve(f"/{name}", content))


def test_empty_directories_count_towards_an_archives_files(server, cache, monkeypatch):
    monkeypatch.setattr(archives, "MAX_PACKAGE_FILES", 3)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in "abcd":
            archive.mkdir(name)
    with pytest.raises(Unavailable, match="limit of 3 files"):
        module(Fetcher(cache), server.serve("/a.zip", packed.getvalue()))


def test_a_repository_with_too_many_files(server, repo, cache, monkeypatch):
    repo.commit({f"{name}.tf": "" for name in "abcd"})
    monkeypatch.setattr(snapshot, "MAX_PACKAGE_FILES", 3)
    with pytest.raises(Unavailable, match="limit of 3 files"):
        module(Fetcher(cache), f"git::file://{repo.path}")


def test_symlinks_in_an_archive_stay_inside(server, cache, home):
    files = {"a.tf": "1", "main.tf": Link("a.tf"), "out": Link(str(home)), "away": Link(str(home)), "away/x": ""}
    package = module(Fetcher(cache), server.serve("/a.tgz", tar_gz(files)))
    assert (main_tf(package), package.tree.entry("out").kind, list(home.iterdir())) == ("1", EntryKind.BROKEN_LINK, [])


def test_a_repository_past_the_limit(server, repo, cache, monkeypatch):
    repo.commit({"main.tf": "1"})
    monkeypatch.setattr(gitpackages, "MAX_FETCH_BYTES", 500)
    with pytest.raises(Unavailable, match="larger than the limit"):
        module(Fetcher(cache), f"git::{server.host_repository('a/b', repo)}")


def test_a_damaged_or_unusable_cache_costs_only_time(registry, repo, cache, tmp_path):
    repo.commit({"main.tf": "# 1.0.0"})
    registry.publish("a/b/c", "1.0.0")
    for source in ("a/b/c", f"git::{repo.path}"):
        module(Fetcher(cache), source)
        for item in (cache / "items").iterdir():
            item.write_bytes(item.read_bytes()[:-2])
        assert main_tf(module(Fetcher(cache), source)) == "# 1.0.0"
        assert main_tf(module(Fetcher(tmp_path / "rc" / "under a file"), source)) == "# 1.0.0"


def test_submodules_fetched_and_checked_out(server, repo, cache, tmp_path):
    inner = Repo(tmp_path / "inner")
    inner.commit({"x/main.tf": "pinned"})
    server.host_repository("a/inner", inner)
    repo.git("submodule", "add", "../inner", "lib/shared")
    repo.commit({"link": Link("lib/shared/x")})
    repo.git("config", "-f", ".gitmodules", "submodule.lib/shared.url", "../inner.git")
    repo.commit({})
    inner.commit({"x/main.tf": "later"})
    with Repository.open(repo.path) as own, Fetcher(cache, offline=True, own=own) as fetcher:
        assert main_tf(fetcher.submodule(own.tree("HEAD"), "link")) == "pinned"
    fetcher = Fetcher(cache)
    outer = module(fetcher, f"git::{server.host_repository('a/outer', repo)}//lib/shared/x")
    assert main_tf(fetcher.submodule(outer.tree, outer.directory)) == "pinned"


def test_refs_of_the_analysed_repository_need_no_network(server, repo, cache, tmp_path):
    repo.commit({"main.tf": "1"}, tag="v1")
    git(tmp_path, "clone", "-q", "repo", "clone")
    repo.commit({"main.tf": "2"}, tag="v2")
    git(tmp_path / "clone", "remote", "set-url", "origin", server.host_repository("a/b", repo))
    with Repository.open(tmp_path / "clone") as own:
        fetcher = Fetcher(cache, own=own)
        assert fetcher.own_ref("v1").read("main.tf") == b"1"
        assert main_tf(module(fetcher, f"git::{server.url}/a/b?ref=v1")) == "1"
        assert server.requests == []
        assert fetcher.own_ref("v2").read("main.tf") == b"2"


def test_a_registry_that_throttles_is_asked_again(registry, cache):
    def throttle(handler):
        registry.pages["/m/a/b/c/versions"] = listing
        handler.send_response(429)
        handler.send_header("Retry-After", "0")
        handler.end_headers()

    registry.publish("a/b/c", "1.0.0")
    listing, registry.pages["/m/a/b/c/versions"] = registry.pages["/m/a/b/c/versions"], throttle
    assert main_tf(module(Fetcher(cache), "a/b/c")) == "# 1.0.0"
