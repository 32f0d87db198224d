"""Remote modules. One Fetcher serves one review, and gives one answer to each question."""

from __future__ import annotations

import hashlib
import posixpath
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from bot.limits import LimitExceeded
from bot.redaction import public_url
from bot.sources.access import Access
from bot.sources.address import (
    OPENTOFU_REGISTRY,
    TERRAFORM_REGISTRY,
    ArchiveSource,
    GitSource,
    InvalidSource,
    OtherSource,
    RegistrySource,
    Source,
    parse_source,
)
from bot.sources.cache import Cache, Key
from bot.sources.git.repository import Repository
from bot.sources.git.submodules import declared_submodules, enclosing_submodule, submodule_source
from bot.sources.modules.once import Once
from bot.sources.modules.own import OwnRepository
from bot.sources.modules.snapshot import read_snapshot
from bot.sources.trees.base import join
from bot.sources.trees.tree import EntryKind, NoSuchDirectory, NoSuchRef, NotCached, SourceError, Tree, Unavailable
from bot.versions import Constraint, Dialect, InvalidConstraint, Version

# These are imported on first use, for a quick start where all modules are local.
if TYPE_CHECKING:
    from bot.sources.modules.gitpackages import GitPackages
    from bot.sources.modules.registry import Registry
    from bot.sources.modules.web import Authorize, Web

PARALLEL_FETCHES = 8
# How many pages may each name another before the source itself.
MAX_INDIRECTIONS = 5

T = TypeVar("T")


class NoSuchVersion(Exception):
    """The registry has just listed its releases, and none meets the constraint."""

    def __init__(self, releases: Sequence[Version]) -> None:
        super().__init__(releases)
        self.releases = releases

    def __str__(self) -> str:
        return "no release meets the constraint" + (f"; the newest is {max(self.releases)}" if self.releases else "")


class Package(Struct, frozen=True):
    tree: Tree
    directory: str
    # The same for the same files, whichever directory is meant.
    identity: str
    # Of a registry's module.
    version: Version | None = None
    # Whether some who read the review may not be able to read this. Never so at a terminal.
    is_private: bool = False


class Fetcher:
    """Turns a module's source address into its files, through the cache."""

    def __init__(
        self,
        cache_dir: Path,
        *,
        offline: bool = False,
        access: Access = Access.OPEN,
        own: Repository | None = None,
        own_urls: Iterable[str] = (),
    ) -> None:
        """`own` is the analysed repository, and `own_urls` its addresses, by default those of its remotes."""
        self.offline = offline
        self._access = access
        self.cache = Cache(cache_dir)
        self._own = OwnRepository(own, own_urls)
        self._once = Once()
        self._webs: list[Web] = []
        # By the id() of a fetched tree: its repository, which relative submodule addresses start from.
        self._origins: dict[int, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._own.close()
        for web in self._webs:
            web.close()

    def module(self, source: Source, constraint: Constraint | None = None, *, tofu: bool = False) -> Package:
        """Raises Unavailable, of which NoSuchRef is a kind, or NoSuchVersion."""
        if isinstance(source, RegistrySource):
            package = self._from_registry(source, constraint, tofu)
        elif isinstance(source, GitSource | ArchiveSource | OtherSource):
            package = self._ask(replace(source, subdir=""), partial(self._from_address, source))
        else:
            raise Unavailable("a local path is not fetched")
        return self._descend(package, source.subdir)

    def prefetch(self, calls: Iterable[tuple[Source, Constraint | None, bool]]) -> None:
        """Makes `module` quick for these. Their failures are kept for when it is called."""

        def fetch(call: tuple[Source, Constraint | None, bool]) -> None:
            with suppress(Unavailable, NoSuchVersion):
                self.module(call[0], call[1], tofu=call[2])

        distinct = dict.fromkeys(calls)
        if len(distinct) > 1 and not self.offline:
            from concurrent.futures import ThreadPoolExecutor

            pool = ThreadPoolExecutor(PARALLEL_FETCHES)
            # A cancelled job has only seconds to end its status, so an interrupt must not wait for the downloads.
            list(pool.map(fetch, distinct))
            pool.shutdown()

    def module_releases(self, source: RegistrySource, *, tofu: bool = False) -> list[Version]:
        """Oldest first."""
        return sorted(self._registry(source.host, tofu).module_releases(_module_name(source), fresh=not self.offline))

    def provider_releases(self, host: str, namespace: str, type: str, *, fresh: bool = False) -> list[Version]:
        """Oldest first. Unless `fresh`, the list may be of any age, and so cannot show that a release is missing."""
        return sorted(
            self.provider_registry(host, namespace, type).provider_releases(f"{namespace}/{type}", fresh=fresh)
        )

    def provider_registry(self, host: str, namespace: str, type: str) -> Registry:
        if not all(re.fullmatch(r"[\w-]+", name) for name in (namespace, type)):
            raise Unavailable(f'"{namespace}/{type}" is not the name of a provider')
        return self._registry(host.lower(), host == OPENTOFU_REGISTRY)

    def tags(self, source: GitSource) -> list[str]:
        """The names of a git repository's tags, sorted as text."""
        return self._ask(("tags", source.url), partial(self._git.tags, source.url))

    def tip(self, source: GitSource) -> str:
        """The commit of a git repository's default branch, without fetching it."""
        return self._ask(("tip", source.url), partial(self._git.tip, source.url))

    def submodule(self, tree: Tree, path: str) -> Package:
        """`path` is a git submodule of `tree`, or lies within one."""
        found = enclosing_submodule(tree, path)
        if not found:
            raise Unavailable(f"{path} is not in a git submodule")
        place, commit, directory = found
        try:
            gitmodules = tree.read(".gitmodules")
        except (FileNotFoundError, LimitExceeded):
            gitmodules = b""
        declared = self._ask(gitmodules, partial(declared_submodules, gitmodules)).get(place)
        parent_url = self._origins.get(id(tree)) or next((address.url for address in self._own.addresses), None)

        def fetch() -> Package:
            local = None
            if id(tree) not in self._origins and not self._access.restricted:
                local = self._own.checked_out(declared.name if declared else place, place, commit)
            if local:
                with suppress(Unavailable):
                    self._origins[id(local)] = submodule_source(declared.url if declared else "", parent_url).url
                return Package(local, ".", f"{place}@{commit}", is_private=self._access.is_public)
            if not declared:
                raise Unavailable(f".gitmodules gives no address for the submodule {place}")
            return self._from_git(replace(submodule_source(declared.url, parent_url), ref=commit))

        return replace(self._ask((declared, parent_url, place, commit), fetch), directory=directory)

    def own_ref(self, ref: str) -> Tree:
        """A ref of the analysed repository: from its objects, or else from where it was cloned."""

        def find() -> Tree:
            if found := self._own.at(ref, as_published=False):
                return found[0]
            if not self._own.addresses:
                raise Unavailable(f'this clone has no ref "{ref}"')
            return self._from_git(replace(self._own.addresses[0], ref=ref)).tree

        return self._ask(("own", ref), find)

    def _ask(self, key: Hashable, compute: Callable[[], T]) -> T:
        try:
            return self._once(key, compute)
        except (LimitExceeded, SourceError) as error:
            raise Unavailable(str(error)) from None
        except OSError as error:
            raise Unavailable(f"fetching failed on this machine: {error.strerror}", temporary=True) from None

    @property
    def _web(self) -> Web:
        def connect() -> Web:
            from bot.sources.modules.web import Web

            self._webs.append(web := Web(self._access))
            return web

        return self._once("web", connect)

    @property
    def _git(self) -> GitPackages:
        from bot.sources.modules.gitpackages import GitPackages

        return self._once("git", partial(GitPackages, self.cache, self._access, self._web, self.offline))

    def _registry(self, host: str | None, tofu: bool) -> Registry:
        name = host or (OPENTOFU_REGISTRY if tofu else TERRAFORM_REGISTRY)

        def connect() -> Registry:
            from bot.sources.modules.cliconfig import load_cli_config
            from bot.sources.modules.registry import Registry

            config = self._once(("config", tofu), partial(load_cli_config, tofu=tofu))
            registry = Registry(name, config, self._access, self.cache, self.offline)
            self._webs.append(registry.web)
            return registry

        return self._once(("registry", name, tofu), connect)

    def _from_registry(self, source: RegistrySource, constraint: Constraint | None, tofu: bool) -> Package:
        registry, name = self._registry(source.host, tofu), _module_name(source)
        try:
            written = Constraint.parse(source.version, Dialect.MODULE) if source.version else Constraint.ANY
        except InvalidConstraint as error:
            raise Unavailable(f"its version is invalid: {error}") from None
        wanted = constraint or written

        def select() -> tuple[Version, str]:
            # Any new release could be the one that a range selects; an exact version needs only to have existed.
            releases = registry.module_releases(name, fresh=not self.offline and wanted.exact is None)
            if not wanted.select(releases):
                releases = registry.module_releases(name, fresh=True)
            version = wanted.select(releases)
            if version is None:
                raise NoSuchVersion(sorted(releases))
            return version, releases[version]

        version, spelling = self._ask((registry, name, wanted), select)
        package = self._ask((registry, name, spelling), partial(self._release, registry, name, spelling))
        is_private = package.is_private or (self._access.is_public and not registry.is_public)
        return replace(package, identity=f"{source.package}@{version}", version=version, is_private=is_private)

    def _release(self, registry: Registry, name: str, version: str) -> Package:
        def download() -> tuple[Package, dict[str, Any]]:
            location = registry.locate(name, version)
            try:
                return self._follow(_named_source(location.source), registry.web, location.authorize)
            except NoSuchRef as error:
                # The caller asked for a version, and that exists.
                raise Unavailable(str(error)) from None

        return self._remembered(("release", *registry.key, name.lower(), version), download, immutable=True)

    def _from_address(self, source: GitSource | ArchiveSource | OtherSource) -> Package:
        if isinstance(source, GitSource):
            return self._from_git(source)
        if isinstance(source, OtherSource):
            raise Unavailable(f"{source.kind} sources are not fetched")
        self._access.check_url(source.url)
        download = partial(self._follow, replace(source, subdir=""), self._web, None)
        key = ("address", source.url, source.format or "", source.checksum or "")
        package = self._remembered(key, download, immutable=(source.checksum or "").startswith("sha"))
        # Without restrictions, a login from the user's .netrc may have been sent.
        is_open = self._access.restricted and self._access.is_public_host(source.url) and "@" not in source.url
        return replace(package, is_private=package.is_private or (self._access.is_public and not is_open))

    def _from_git(self, source: GitSource) -> Package:
        is_own = any(source.package == address.package for address in self._own.addresses)
        found = self._own.at(source.ref or "HEAD", as_published=True) if is_own else None
        tree, commit, is_private = (*found, False) if found else self._git.fetch(source)
        self._origins[id(tree)] = source.url
        return Package(tree, ".", f"{source.package}@{commit}", is_private=is_private and not is_own)

    def _remembered(
        self, key: Key, download: Callable[[], tuple[Package, dict[str, Any]]], *, immutable: bool
    ) -> Package:
        """The cache holds only where an address led. A repository is then asked for again, with every check."""
        key = (*key, str(self._access.restricted))
        record = self.cache.load_json(key) if immutable or self.offline else None
        if record and "git" in record:
            with suppress(Unavailable):
                package = self._from_git(GitSource(record["git"], record["ref"]))
                return replace(package, directory=record["directory"])
        elif record and (snapshot := self.cache.load(("archive", record["archive"]))):
            return Package(read_snapshot(snapshot), record["directory"], record["identity"])
        if self.offline:
            raise NotCached
        package, record = download()
        self.cache.store_json(key, record | {"directory": package.directory, "identity": package.identity})
        return package

    def _follow(self, source: Source, web: Web, authorize: Authorize | None) -> tuple[Package, dict[str, Any]]:
        """The package, and a note of where it is that holds no credential."""
        # Imported late, for a quick start.
        from bot.sources.modules.downloads import ask_for_source, download_archive

        subdir = ""
        for _ in range(MAX_INDIRECTIONS):
            if not isinstance(source, GitSource | ArchiveSource):
                raise Unavailable(f"it is served from {source}, and that kind of source is not fetched")
            subdir = posixpath.join(source.subdir, subdir)
            if isinstance(source, GitSource):
                note = {"git": public_url(source.url), "ref": source.ref}
                return self._descend(self._from_git(source), subdir), note
            if source.format:
                snapshot = download_archive(web, source, authorize)
                digest = hashlib.sha256(snapshot).hexdigest()
                self.cache.store(("archive", digest), snapshot)
                tree = read_snapshot(snapshot)
                return self._descend(Package(tree, ".", f"{source.package}@{digest[:40]}"), subdir), {"archive": digest}
            source = _named_source(ask_for_source(web, source, authorize))
        raise Unavailable(f"its address leads through more than the limit of {MAX_INDIRECTIONS} pages")

    def _descend(self, package: Package, subdir: str) -> Package:
        """A directory within a submodule is left for the caller, which meets the same in its own repository."""
        if not subdir:
            return package
        tree, found = package.tree, [package.directory]
        for name in filter(None, subdir.split("/")):
            if re.search(r"[*?\[]", name):
                found = [
                    join(parent, child)
                    for parent in found
                    for child, entry in tree.entries(parent).items()
                    if entry.kind is EntryKind.DIRECTORY and fnmatchcase(child, name)
                ]
            else:
                found = [posixpath.normpath(join(parent, name)) for parent in found]
        found = [path for path in found if tree.entries(path) or enclosing_submodule(tree, path)]
        if len(found) != 1:
            error = Unavailable if found else NoSuchDirectory
            raise error(f'the package has {"more than one" if found else "no"} directory "{subdir.rstrip("/")}"')
        return replace(package, directory=found[0])


def _module_name(source: RegistrySource) -> str:
    return f"{source.namespace}/{source.name}/{source.system}"


def _named_source(text: str) -> Source:
    try:
        return parse_source(text)
    except InvalidSource as error:
        raise Unavailable(f"the server named an invalid source: {error}") from None
