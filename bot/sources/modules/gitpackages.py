"""Packages that live in git repositories."""

from __future__ import annotations

import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar
from urllib.parse import urlsplit

from msgspec.structs import replace

from bot.patterns import deferred
from bot.redaction import public_url
from bot.sources.access import Access, Denied, Remote
from bot.sources.address import PLAIN_REF, GitSource, host_of
from bot.sources.cache import Cache
from bot.sources.git import cli as git
from bot.sources.git.objects import Objects
from bot.sources.git.transport import Redirected, fetch_command, run_remote
from bot.sources.modules.once import Once, Outages
from bot.sources.modules.snapshot import SnapshotWriter, read_snapshot
from bot.sources.modules.web import Web
from bot.sources.trees.base import SUBMODULE, FlatTree
from bot.sources.trees.tree import NoSuchRef, NotCached, Unavailable

LISTING_TIMEOUT_SECONDS = 30
FETCH_TIMEOUT_SECONDS = 180
MAX_FETCH_BYTES = 512 * 2**20
MAX_MOVES = 2
# A release's tag should never move, but now and then one does.
TAG_TRUSTED_FOR_SECONDS = 24 * 3600

_COMMIT = deferred(r"[0-9a-f]{40}")
_ABBREVIATION = deferred(r"[0-9a-fA-F]{4,40}")
_RELEASE_TAG = deferred(r"refs/tags/.*[0-9]+\.[0-9]+\.[0-9]+.*")
_REFS_PAGE = "/info/refs?service=git-upload-pack"

T = TypeVar("T")


class GitPackage(NamedTuple):
    tree: FlatTree
    commit: str
    is_private: bool


class GitPackages:
    def __init__(self, cache: Cache, access: Access, web: Web, offline: bool) -> None:
        self._cache = cache
        self._once = Once()
        self._access = replace(access, may_read=lambda *names: self._once(names, partial(access.may_read, *names)))
        self._web = web
        self._offline = offline
        self._outages = Outages()

    def fetch(self, source: GitSource) -> GitPackage:
        ref = source.ref or "HEAD"
        if not PLAIN_REF.fullmatch(ref):
            raise Unavailable(f'"{ref}" is not the name of a branch, a tag or a commit')

        def fetch_from(remote: Remote) -> GitPackage:
            tree, commit = self._fetch(remote, ref)
            if remote.repository:
                self._access.opened(remote.repository, tree)
            return GitPackage(tree, commit, self._access.is_public and not self._may_show(remote, commit))

        return self._reach(source.url, lambda remote: self._once(("ref", remote, ref), partial(fetch_from, remote)))

    def tags(self, url: str) -> list[str]:
        return self._reach(url, self._tags)

    def tip(self, url: str) -> str:
        if self._offline:
            raise NotCached
        return self._reach(url, lambda remote: self._look_up(remote, "HEAD")[1] or "")

    def _tags(self, remote: Remote) -> list[str]:
        if not self._offline:
            return _tags(self._refs(remote))
        stored: list[str] | None = self._cache.load_json(("tags", *_identity(remote)))
        if stored is None:
            raise NotCached
        return stored

    def _may_show(self, remote: Remote, commit: str) -> bool:
        names = host_of(urlsplit(remote.url)), remote.repository
        if remote.repository and self._once(("shown", names), partial(self._access.may_show, *names)):
            return True
        anonymous = Remote(public_url(re.sub(r"^(ssh|git)://", "https://", remote.url)))
        if not self._access.is_public_host(anonymous.url):
            return False
        key = ("public", *_identity(anonymous), commit)
        if remote == anonymous or self._cache.load(key) is not None:
            return True
        if not self._offline:
            # A credential may have been used, and yet not needed.
            with suppress(Unavailable):
                self._refs(anonymous)
                self._cache.store(key, b"")
                return True
        return False

    def _reach(self, url: str, request: Callable[[Remote], T], moves: int = MAX_MOVES) -> T:
        """Follows a repository that has moved, and reads a public one whose forge refuses the token."""

        def ask(remote: Remote) -> T:
            try:
                return request(remote)
            except Redirected:
                if not moves:
                    raise
            return self._reach(self._once(("moved", remote), partial(self._new_address, remote)), request, moves - 1)

        try:
            return ask(self._access.remote(url))
        except (Denied, NotCached):
            if public := self._access.without_login(url):
                with suppress(Denied, NotCached):
                    return ask(public)
            raise

    def _fetch(self, remote: Remote, ref: str) -> tuple[FlatTree, str]:
        key = ("ref", *_identity(remote), ref)
        known = self._cache.load_json(key)
        cached = self._load(remote, known["commit"]) if known else None
        if cached and (self._offline or time.time() < known["trusted_until"]):
            return cached, known["commit"]
        if self._offline:
            raise NotCached
        try:
            name, commit = self._look_up(remote, ref)
        except Unavailable as error:
            if cached and error.temporary and known["trusted_until"]:
                return cached, known["commit"]
            raise
        tree = self._load(remote, commit) if commit else None
        if not tree or not commit:
            tree, commit = self._download(remote, name, commit)
        trusted_until = 0.0
        if _RELEASE_TAG.fullmatch(name):
            trusted_until = time.time() + TAG_TRUSTED_FOR_SECONDS
        elif _ABBREVIATION.fullmatch(name):
            trusted_until = float("inf")
        self._cache.store_json(key, {"commit": commit, "trusted_until": trusted_until})
        return tree, commit

    def _load(self, remote: Remote, commit: str) -> FlatTree | None:
        snapshot = self._cache.load(("commit", *_identity(remote), commit))
        return read_snapshot(snapshot) if snapshot else None

    def _look_up(self, remote: Remote, ref: str) -> tuple[str, str | None]:
        """The name to fetch, and its commit if that can be told yet."""
        refs = self._refs(remote)
        if _COMMIT.fullmatch(ref):
            return ref, ref
        for name in (ref, f"refs/{ref}", f"refs/tags/{ref}", f"refs/heads/{ref}", _without_origin(ref)):
            if name in refs:
                return name, refs.get(f"{name}^{{}}", refs[name])
        if _ABBREVIATION.fullmatch(ref):
            return ref, None
        # Such as `git describe` prints.
        if described := re.fullmatch(r".+-g([0-9a-f]{4,40})", ref):
            return described[1], None
        raise NoSuchRef(f'{public_url(remote.url)} has no branch or tag "{ref}"')

    def _refs(self, remote: Remote) -> dict[str, str]:
        return self._once(("refs", remote), partial(self._list_refs, remote))

    def _list_refs(self, remote: Remote) -> dict[str, str]:
        with self._empty_repository() as git_dir:
            output = self._run(git_dir, remote, ["ls-remote", "--", "source"], LISTING_TIMEOUT_SECONDS)
        refs = {name: id for id, _, name in (line.partition("\t") for line in output.split("\n")) if name}
        self._cache.store_json(("tags", *_identity(remote)), _tags(refs))
        return refs

    def _download(self, remote: Remote, name: str, commit: str | None) -> tuple[FlatTree, str]:
        with self._empty_repository() as git_dir:
            wanted = "refs/wanted"
            if not commit or not self._fetch_tip(git_dir, remote, f"+{name}:{wanted}"):
                wanted = commit or name
                everything = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]
                self._run(git_dir, remote, fetch_command(everything), FETCH_TIMEOUT_SECONDS)
            env = git.isolated_environment() | {"GIT_DIR": str(git_dir)}
            found = git.run(["rev-parse", "--verify", "--quiet", "--end-of-options", f"{wanted}^{{commit}}"], env)
            if found.status:
                raise NoSuchRef(f'{public_url(remote.url)} has no branch, tag or commit "{name}"')
            snapshot = _snapshot(git_dir, found.text)
        self._cache.store(("commit", *_identity(remote), found.text), snapshot)
        return read_snapshot(snapshot), found.text

    def _fetch_tip(self, git_dir: Path, remote: Remote, refspec: str) -> bool:
        """False if the server cannot give one commit without the history."""
        try:
            self._run(git_dir, remote, fetch_command([refspec], "--depth=1"), FETCH_TIMEOUT_SECONDS)
        except Unavailable as error:
            if isinstance(error, NoSuchRef) or "shallow" in str(error):
                return False
            raise
        return True

    def _new_address(self, remote: Remote) -> str:
        """Where a renamed repository went."""
        page = self._web.get_once(remote.url.rstrip("/") + _REFS_PAGE, remote.authorization)
        location = page.link(page.headers.get("location", ""))
        if location == page.url or not location.startswith(("http://", "https://")):
            raise Unavailable(f"{public_url(remote.url)} redirects to no repository")
        with suppress(ValueError):
            return urlsplit(location.removesuffix(_REFS_PAGE)).geturl()
        raise Unavailable(f"{public_url(remote.url)} redirects to a malformed address")

    def _run(self, git_dir: Path, remote: Remote, arguments: Sequence[str], timeout: float) -> str:
        request = partial(run_remote, git_dir, remote, arguments, timeout=timeout, max_bytes=MAX_FETCH_BYTES)
        parts = urlsplit(remote.url)
        return self._outages.attempt(f"{parts.scheme}://{host_of(parts)}", request)

    @contextmanager
    def _empty_repository(self) -> Iterator[Path]:
        try:
            scratch = tempfile.TemporaryDirectory(dir=self._cache.area("partial"), ignore_cleanup_errors=True)
        except OSError:
            scratch = tempfile.TemporaryDirectory(prefix="foreshock-", ignore_cleanup_errors=True)
        with scratch:
            git.create_bare(Path(scratch.name))
            yield Path(scratch.name)


def _identity(remote: Remote) -> tuple[str, str, str]:
    parts = urlsplit(remote.url)
    return remote.scope, host_of(parts), parts.path.rstrip("/").removesuffix(".git" if parts.hostname else "")


def _tags(refs: dict[str, str]) -> list[str]:
    return sorted(ref.removeprefix("refs/tags/") for ref in refs if ref.startswith("refs/tags/") and ref[-1] != "}")


def _without_origin(ref: str) -> str:
    # Terraform clones and then checks out, so the clone's own name for a branch works too.
    return f"refs/heads/{ref.removeprefix('origin/')}"


def _snapshot(git_dir: Path, commit: str) -> bytes:
    writer = SnapshotWriter()
    with closing(Objects(git_dir)) as objects:
        nodes = objects.walk(objects.tree_of(commit))
        for path, node in nodes.items():
            writer.add_node(path, node)
        for id, content in objects.read_many({node.id for node in nodes.values() if node.mode != SUBMODULE}):
            writer.add_blob(id, content)
    return writer.finish()
