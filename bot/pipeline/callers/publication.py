"""How a module's repository is known to its callers: its addresses, the branch that changes, and its releases."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from msgspec import Struct

from bot.forecasts.release import Bump
from bot.sources.address import GitSource, InvalidSource, RegistrySource, Source, parse_git_url, parse_source
from bot.sources.git.repository import Repository
from bot.sources.trees.tree import SourceError
from bot.versions import Constraint, InvalidVersion, Version

_GITHUB = "github.com"
# Where a forge spells one repository otherwise over ssh than over https.
_HOST_PREFIX = re.compile(r"\A(?:ssh|altssh|www)\.")
_TRANSPORT_STEPS = re.compile(r"\A/(?:v3|scm)(?=/.+/)|/_git(?=/)")
_BRANCH_PREFIX = re.compile(r"\A(?:refs/)?(?:heads/|remotes/[^/]+/|origin/)")
_PUBLISHED_AS = re.compile(r"terraform-([0-9a-z]+)-(.+)")


def repository_name(source: GitSource) -> str:
    """The same for every spelling of one repository's address, such as `github.com/acme/network`."""
    parts = urlsplit(source.url)
    path = parts.path.rstrip("/").removesuffix(".git").rstrip("/")
    if not parts.hostname:
        return path
    return _HOST_PREFIX.sub("", parts.hostname) + _TRANSPORT_STEPS.sub("", path.lower())


def remotes_of(repository: Repository | None) -> list[GitSource]:
    found = []
    for url in repository.remote_urls() if repository else ():
        with suppress(InvalidSource):
            found.append(parse_git_url(url))
    return found


def parse_address(text: str) -> GitSource | RegistrySource:
    """As a `module` block spells it, or as git does. Raises InvalidSource."""
    with suppress(InvalidSource):
        if isinstance(source := parse_source(text.strip()), GitSource | RegistrySource):
            return source
    return parse_git_url(text.strip())


class Pin(Struct, frozen=True):
    """What one call asks for: a git ref, or else a range of a registry's versions."""

    ref: str | None = None
    versions: Constraint | None = None


class Publication(Struct, frozen=True):
    # As `repository_name` and `RegistrySource.package` spell them.
    repositories: tuple[str, ...]
    packages: frozenset[str]
    # The names of the branch that the change goes to. `HEAD` is among them if that is the default branch.
    branches: frozenset[str]
    latest: Version | None

    @classmethod
    def of(
        cls, repository: Repository | None, base: str | None, given: Sequence[GitSource | RegistrySource]
    ) -> Publication:
        """`base` is the revision that the change is compared with, if one was named."""
        addresses = [*given, *remotes_of(repository)]
        if not addresses:
            raise SourceError("this repository has no remote; give the address by which it is called with --source")
        names = (repository_name(each) if isinstance(each, GitSource) else _home(each) for each in addresses)
        packages = frozenset(each.package for each in addresses if isinstance(each, RegistrySource))
        default = _default_branch(repository)
        commit = repository and (repository.find(base or default or "HEAD") or repository.find(f"origin/{base}"))
        latest = latest_release(repository.tags(commit)) if repository and commit else None
        return cls(tuple(dict.fromkeys(filter(None, names))), packages, _branches(repository, base, default), latest)

    @property
    def name(self) -> str:
        return self.repositories[0].rpartition("/")[2] if self.repositories else min(self.packages).split("/")[-2]

    def is_named_by(self, source: Source | None) -> bool:
        if isinstance(source, GitSource):
            return repository_name(source) in self.repositories
        if not isinstance(source, RegistrySource):
            return False
        return source.package in self.packages or any(_is_published_as(name, source) for name in self.repositories)

    def next_release(self, bump: Bump, after: Version | None = None) -> Version | None:
        """`after` stands in for the latest release, if no tag tells which that is."""
        if not (last := self.latest or after):
            return None
        numbers = {
            Bump.MAJOR: (last.major + 1, 0, 0),
            Bump.MINOR: (last.major, last.minor + 1, 0),
            Bump.PATCH: (last.major, last.minor, last.patch + 1),
        }
        return Version.parse(".".join(map(str, numbers[bump])))

    def is_followed_by(self, pin: Pin, bump: Bump) -> bool:
        """Whether the call takes the change at its next `init`, with no edit to it."""
        if pin.versions is None:
            return _BRANCH_PREFIX.sub("", pin.ref or "HEAD") in self.branches
        if self.latest is None and (pin.versions.ceiling is None or bump is Bump.MAJOR):
            return pin.versions.ceiling is None
        release = self.next_release(bump, pin.versions.floor)
        return release is not None and pin.versions.allows(release)


def _home(source: RegistrySource) -> str | None:
    """The public registries take modules only from GitHub, and only from repositories of this name."""
    is_public = source.package.count("/") == 2
    return f"{_GITHUB}/{source.namespace}/terraform-{source.system}-{source.name}".lower() if is_public else None


def _is_published_as(repository: str, source: RegistrySource) -> bool:
    """Private registries name a module after its repository too."""
    if home := _home(source):
        return home == repository
    _, *steps = repository.split("/")
    named = _PUBLISHED_AS.fullmatch(steps[-1]) if steps else None
    return named is not None and source.package.endswith(f"/{steps[0]}/{named[2]}/{named[1]}")


def _default_branch(repository: Repository | None) -> str | None:
    try:
        return repository.branch_named(repository.default_branch()) if repository else None
    except SourceError:
        return None


def _branches(repository: Repository | None, base: str | None, default: str | None) -> frozenset[str]:
    """A base that is no branch, such as a tag or a directory, is taken to lie on the default branch."""
    named = repository and base and base != "HEAD" and repository.branch_named(base)
    target, usual = (_BRANCH_PREFIX.sub("", name or "") for name in (named or default, default))
    if not target:
        return frozenset({"HEAD", "main", "master"})
    return frozenset({target, "HEAD"} if target == usual or not usual else {target})


def latest_release(tags: Iterable[str]) -> Version | None:
    """A registry takes only tags of three numbers for releases."""
    versions = []
    for tag in tags:
        with suppress(InvalidVersion):
            versions += [Version.parse(tag)] if re.fullmatch(r"v?\d+\.\d+\.\d+", tag) else []
    return max(versions, default=None)
