import pickle
import subprocess
from base64 import b64encode

import pytest

from bot.sources.access import Access, Login
from bot.sources.address import parse_source
from bot.sources.git.mirror import mirror
from bot.sources.git.repository import Repository
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.memory import MemoryTree
from bot.sources.trees.tree import Unavailable
from tests.sources.support import main_tf, module, tar_gz, write

TOKEN = "ghs_SECRET"
HEADER = "Basic " + b64encode(f"bot:{TOKEN}".encode()).decode()
ARCHIVE = tar_gz({"main.tf": "1"})


def everything(host, repository):
    return True


@pytest.fixture
def forge(server, repo):
    repo.commit({"main.tf": "private"}, tag="v1.0.0")
    server.host_repository("acme/private", repo)
    server.required = HEADER
    return server


def bot(forge, may_read=everything, **options):
    return Access(logins=[Login(forge.url, "bot", TOKEN)], may_read=may_read, **options)


def refusal(cache, access, source):
    with pytest.raises(Unavailable) as failure:
        module(Fetcher(cache, access=access), source)
    return str(failure.value)


@pytest.mark.parametrize("spelling", ["{url}/a.tgz", "git::{url}/a/b.git", "git::http://github.com@{host}/a/b.git"])
def test_only_listed_hosts_are_asked(elsewhere, repo, cache, spelling):
    repo.commit({"main.tf": "1"})
    elsewhere.host_repository("a/b", repo)
    elsewhere.serve("/a.tgz", ARCHIVE)
    source = spelling.format(url=elsewhere.url, host=elsewhere.host)
    assert main_tf(module(Fetcher(cache, access=Access(hosts=[elsewhere.host])), source)) == "1"
    elsewhere.requests.clear()
    assert "not among the hosts" in refusal(cache, Access(hosts=["127.0.0.1"]), source)
    assert "not among the hosts" in refusal(cache, Access(), f"{elsewhere.host}/a/b/c")
    assert elsewhere.requests == []


def test_host_patterns():
    access = Access(hosts=["*.Example.com", "other.example:443"])
    for url in ("https://a.example.com/", "https://OTHER.example:443/", "https://codeload.github.com/"):
        access.check_url(url)
    for url in (
        "https://badexample.com/",
        "https://github.com.example/",
        "https://github.com:8443/",
        "ftp://github.com/",
    ):
        with pytest.raises(Unavailable):
            access.check_url(url)


def test_addresses_that_parsers_read_differently(server, elsewhere, cache):
    source = f"{elsewhere.url}\\@{server.host}/a.tgz"
    assert "malformed" in refusal(cache, Access(hosts=[server.host]), source)
    assert elsewhere.requests == []


def test_redirects_and_answers_cannot_name_another_host(registry, elsewhere, cache):
    registry.serve("/a.tgz", status=302, Location=f"{elsewhere.url}/a.tgz")
    registry.serve("/page", X_Terraform_Get=f"{elsewhere.url}/a.tgz")
    registry.serve(
        "/a/b.git/info/refs", status=301, Location=f"{elsewhere.url}/a/b.git/info/refs?service=git-upload-pack"
    )
    registry.serve("/m/a/b/moved/versions", status=307, Location=f"{elsewhere.url}/versions")
    registry.publish("a/b/archive", "1.0.0", location=f"{elsewhere.url}/a.tgz")
    registry.publish("a/b/git", "1.0.0", location=f"git::{elsewhere.url}/a/b.git")
    sources = [f"{registry.url}/a.tgz", f"{registry.url}/page", f"git::{registry.url}/a/b.git"]
    for source in (*sources, "a/b/moved", "a/b/archive", "a/b/git"):
        assert "not among the hosts" in refusal(cache, Access(hosts=[registry.host]), source)
    assert elsewhere.requests == []


def test_discovery_cannot_name_another_host(secure, elsewhere, cache):
    secure.serve("/.well-known/terraform.json", {"modules.v1": f"{elsewhere.url}/m/"})
    assert "not among the hosts" in refusal(cache, Access(hosts=[secure.host]), f"{secure.host}/a/b/c")
    assert elsewhere.requests == []


def test_a_host_block_opens_its_address_to_that_registry_alone(registry, cache):
    registry.publish("a/b/c", "1.0.0")
    assert main_tf(module(Fetcher(cache, access=Access()), "a/b/c")) == "# 1.0.0"
    assert "not among the hosts" in refusal(cache, Access(), f"{registry.url}/files/a/b/c/1.0.0.tar.gz")


def test_local_transports_are_never_used(registry, repo, cache):
    repo.commit({"main.tf": "1"})
    registry.publish("a/b/c", "1.0.0", location=f"git::file://{repo.path}")
    for source in (f"git::{repo.path}", f"git::file://{repo.path}", "a/b/c"):
        assert main_tf(module(Fetcher(cache), source)) == "1"
        assert '"file:" addresses are not fetched' in refusal(cache, Access(), source)


def test_the_operators_own_git_settings_and_netrc_are_not_lent(server, repo, cache, home):
    repo.commit({"main.tf": "1"})
    repo.git("config", "--global", f"url.{repo.path}.insteadOf", f"{server.url}/local.git")
    write(home, {".netrc": f"machine 127.0.0.1 login bot password {TOKEN}"})
    server.required = HEADER
    for source in (
        f"git::{server.url}/local.git",
        f"git::{server.host_repository('a/b', repo)}",
        f"{server.url}/a.zip",
    ):
        refusal(cache, Access(hosts=[server.host]), source)
    assert {token for _, token in server.requests} == {None}


@pytest.mark.parametrize("url", ["{other}/a/b.git", "{path}", "ext::touch {marker}", "--upload-pack=touch {marker}"])
def test_submodule_addresses_are_checked(elsewhere, repo, cache, tmp_path, url):
    commit = repo.commit({"main.tf": "1"})
    url = url.format(other=elsewhere.url, path=repo.path, marker=tmp_path / "ran")
    repo.write({".gitmodules": f'[submodule "s"]\npath = s\nurl = {url}\n'})
    repo.git("add", ".gitmodules")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},s")
    repo.git("commit", "-q", "-m", "submodule")
    with Repository.open(repo.path) as own, pytest.raises(Unavailable, match=r"not among|not fetched|cannot be used"):
        Fetcher(cache, access=Access(), own=own).submodule(own.tree("HEAD"), "s")
    assert elsewhere.requests == [] and not (tmp_path / "ran").exists()
    with pytest.raises(Unavailable, match="not in a git submodule"):
        Fetcher(cache).submodule(MemoryTree({"s/main.tf": ""}), "s")


@pytest.mark.parametrize("ref", ["--upload-pack=x", "main:refs/heads/x", "main~1", "*"])
def test_a_ref_is_only_a_name(forge, cache, ref):
    assert "is not the name of" in refusal(cache, bot(forge), f"git::{forge.url}/acme/private.git?ref={ref}")
    assert forge.requests == []


def test_every_spelling_uses_the_login_and_the_token_is_kept_nowhere(forge, cache, monkeypatch):
    commands, asked, start = [], [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda command, **rest: commands.append(command) or start(command, **rest))
    access = bot(forge, lambda *names: asked.append(names) or True)
    fetcher = Fetcher(cache, access=access)
    for start_of_url in (f"git::{forge.url}/", "git@127.0.0.1:", "git::ssh://git@127.0.0.1/"):
        assert main_tf(module(fetcher, f"{start_of_url}acme/private.git?ref=v1.0.0")) == "private"
    assert asked == [(forge.host, "acme/private")]
    with mirror(cache, f"{forge.url}/acme/private.git", ["refs/heads/main"], access.logins[0]):
        pass
    forge.serve("/acme/echo.git/info/refs", f"you sent {HEADER}".encode(), 400, Content_Type="text/plain")
    error = refusal(cache, access, f"git::{forge.url}/acme/echo.git")
    stored = b"".join(place.read_bytes() for place in cache.rglob("*") if place.is_file())
    seen = f"{commands} {error} {access} {stored}"
    assert TOKEN not in seen and HEADER[6:] not in seen


def test_what_the_author_cannot_read_gives_one_answer_cached_or_not(forge, registry, cache):
    source = f"git::{forge.url}/acme/private.git?ref=v1.0.0"
    registry.publish("a/b/c", "1.0.0", location=source)
    stranger = bot(forge, lambda *_: False)
    before = refusal(cache, stranger, source)
    assert {token for _, token in forge.requests} == {None}
    for spelling in (source, "a/b/c"):
        assert main_tf(module(Fetcher(cache, access=bot(forge)), spelling)) == "private"
        assert refusal(cache, stranger, spelling) == before
        # A review for another forge has no login here, and so no callback is asked.
        assert "cannot read it" in refusal(cache, Access(hosts=[forge.host]), spelling)
    assert refusal(cache, stranger, source.replace("private", "missing")) == before.replace("private", "missing")
    assert refusal(cache, Access(logins=stranger.logins), source) == before


@pytest.mark.parametrize(
    "path", ["public/../private.git", "public/%2e%2e/private.git", "private.git/x", "private.git.git"]
)
def test_a_path_cannot_pass_for_another_repository(forge, cache, path):
    access = bot(forge, lambda _, repository: repository != "acme/private")
    assert "names no repository" in refusal(cache, access, f"git::{forge.url}/acme/{path}")
    assert forge.requests == []


def test_tags_are_checked_like_files(forge, cache):
    source = parse_source(f"git::{forge.url}/acme/private.git")
    assert Fetcher(cache, access=bot(forge)).tags(source) == ["v1.0.0"]
    for offline in (False, True):
        with pytest.raises(Unavailable, match="author cannot read"):
            Fetcher(cache, offline=offline, access=bot(forge, lambda *_: False)).tags(source)


def test_the_forges_rate_limit_is_temporary(forge, cache):
    forge.serve("/acme/private.git/info/refs", status=403)
    with pytest.raises(Unavailable) as failure:
        module(Fetcher(cache, access=bot(forge)), f"git::{forge.url}/acme/private.git")
    assert failure.value.temporary


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_public_repository_is_read_where_the_token_is_refused(server, repo, cache, status):
    repo.commit({"main.tf": "public"}, tag="v1.0.0")
    source = f"git::{server.host_repository('acme/open', repo)}?ref=v1.0.0"
    server.refuses_tokens = status
    for offline, may_read in ((False, everything), (False, lambda *_: False), (True, everything)):
        fetcher = Fetcher(cache, offline=offline, access=bot(server, may_read))
        assert (main_tf(module(fetcher, source)), fetcher.tags(parse_source(source))) == ("public", ["v1.0.0"])


def test_a_review_is_told_what_its_login_has_read(forge, cache):
    for _ in ("fetched", "cached"):
        told = []
        access = bot(forge, opened=lambda name, tree, told=told: told.append((name, tree.read("main.tf"))))
        module(Fetcher(cache, access=access), f"git::{forge.url}/acme/private.git?ref=v1.0.0")
        assert told == [("acme/private", b"private")]


def test_a_token_allows_its_registry_and_that_registrys_download_host(secure, elsewhere, cache, tmp_path, monkeypatch):
    monkeypatch.setattr("bot.sources.modules.registry.DOWNLOAD_HOSTS", {secure.host: (elsewhere.host,)})
    secure.serve("/.well-known/terraform.json", {"modules.v1": "/m/"})
    secure.publish("a/b/c", "1.0.0", location=elsewhere.serve("/a.tgz", ARCHIVE))
    source, trusted = f"{secure.host}/a/b/c", Access(private_registries=True)
    assert "not among the hosts" in refusal(cache, trusted, source)
    write(tmp_path, {"rc": f'credentials "{secure.host}" {{\n  token = "{TOKEN}"\n}}\n'})
    monkeypatch.setenv("TF_CLI_CONFIG_FILE", str(tmp_path / "rc"))
    assert "is not used for this pull request's author" in refusal(cache, Access(), source)
    assert secure.requests == []
    assert main_tf(module(Fetcher(cache, access=trusted), source)) == "1"
    assert "not among the hosts" in refusal(cache, trusted, f"{elsewhere.url}/a.tgz")
    assert elsewhere.requests == [("/a.tgz", None)]


def test_what_a_public_review_may_not_show(forge, elsewhere, repo, cache):
    def is_private(source, **options):
        access = bot(forge, hosts=[elsewhere.host], **{"is_public": True, **options})
        return module(Fetcher(cache, access=access), source).is_private

    source = f"git::{forge.url}/acme/private.git?ref=v1.0.0"
    assert [is_private(source) for _ in ("fetched", "cached")] == [True, True]
    assert not is_private(source, is_public=False)
    assert not is_private(source, may_show=everything)
    assert is_private(forge.serve("/page", X_Terraform_Get=source))
    # That a listed host asks for no login does not show that outsiders can reach it.
    assert is_private(f"git::{elsewhere.host_repository('a/b', repo)}")
    assert is_private(elsewhere.serve("/a.tgz", ARCHIVE))
    forge.required = None
    assert not is_private(source)


@pytest.mark.parametrize("has_token", [True, False])
def test_a_public_review_may_not_show_what_a_registrys_token_fetched(registry, cache, monkeypatch, has_token):
    monkeypatch.setenv("TF_TOKEN_registry_terraform_io", TOKEN if has_token else "")
    registry.publish("a/b/c", "1.0.0")
    for offline in (False, True):
        fetcher = Fetcher(cache, offline=offline, access=Access(private_registries=True, is_public=True))
        assert module(fetcher, "a/b/c").is_private == has_token


def test_a_renamed_repository_is_checked_again(forge, cache):
    forge.serve("/acme/old.git/info/refs", status=301, Location="/acme/private.git/info/refs?service=git-upload-pack")
    source = f"git::{forge.url}/acme/old.git"
    assert main_tf(module(Fetcher(cache, access=bot(forge)), source)) == "private"
    assert "cannot read" in refusal(cache, bot(forge, lambda _, repository: repository == "acme/old"), source)


def test_the_forges_token_goes_to_no_other_host(forge, elsewhere, repo, cache):
    moved = f"{elsewhere.host_repository('a/b', repo)}/info/refs?service=git-upload-pack"
    forge.serve("/acme/old.git/info/refs", status=301, Location=moved)
    access = bot(forge, hosts=[elsewhere.host])
    assert main_tf(module(Fetcher(cache, access=access), f"git::{forge.url}/acme/old.git")) == "private"
    with mirror(cache, f"{elsewhere.url}/a/b.git", ["refs/heads/main"], access.logins[0]):
        pass
    with pytest.raises(Unavailable), mirror(cache, f"{forge.url}/acme/old.git", ["refs/heads/main"], access.logins[0]):
        pass
    assert {token for _, token in elsewhere.requests} == {None}


def test_downloads_from_the_forge_are_anonymous(forge, cache):
    module(Fetcher(cache, access=bot(forge)), forge.serve("/acme/private/archive/main.tgz", ARCHIVE))
    assert [token for _, token in forge.requests] == [None]


def test_a_registrys_token_stays_with_it(registry, elsewhere, cache, monkeypatch):
    monkeypatch.setenv("TF_TOKEN_registry_terraform_io", TOKEN)
    elsewhere.publish("a/b/c", "1.0.0")
    registry.serve("/m/a/b/c/versions", status=302, Location=f"{elsewhere.url}/m/a/b/c/versions")
    registry.serve(
        "/m/a/b/c/1.0.0/download", {"location": "/get.tgz?signature=SIGNED", "use_registry_credentials": True}
    )
    registry.serve("/get.tgz", status=302, Location=f"{elsewhere.url}/files/a/b/c/1.0.0.tar.gz")
    assert main_tf(module(Fetcher(cache), "a/b/c")) == "# 1.0.0"
    assert {token for _, token in registry.requests} == {f"Bearer {TOKEN}"}
    assert {token for _, token in elsewhere.requests} == {None}
    stored = b"".join(place.read_bytes() for place in (cache / "items").iterdir())
    assert TOKEN.encode() not in stored and b"SIGNED" not in stored


def test_a_private_registry_and_its_cache_are_for_trusted_reviews(registry, cache, monkeypatch):
    monkeypatch.setenv("TF_TOKEN_registry_terraform_io", TOKEN)
    registry.publish("a/b/c", "1.0.0")
    source = "tfr:///a/b/c?version=1.0.0"
    module(Fetcher(cache, access=Access(private_registries=True)), source)
    registry.serve("/m/a/b/c/versions", status=401)
    registry.requests.clear()
    assert "refused access" in refusal(cache, Access(), source)
    assert [token for _, token in registry.requests] == [None]


def test_credentials_in_an_address_are_sent_and_not_shown(forge, cache):
    source = f"git::http://bot:{TOKEN}@{forge.host}/acme/private.git?ref=v1.0.0"
    access = Access(hosts=[forge.host])
    assert main_tf(module(Fetcher(cache, access=access), source)) == "private"
    assert "WRONG" not in refusal(cache, access, source.replace(TOKEN, "WRONG"))


def test_access_reaches_a_child_process(forge):
    assert pickle.loads(pickle.dumps(bot(forge))) == bot(forge)
    assert pickle.loads(pickle.dumps(Unavailable("down", temporary=True))).temporary
