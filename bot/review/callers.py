"""The callers that a module's policy names, as far as the author of a pull request may read them.

The bot can read more than the author, and the author more than some who read the review. So a repository is read only
if the author may read it, and is named only if all those readers may.
"""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from msgspec.structs import replace

from bot.findings import Unchecked, counted
from bot.forges.base import Forge, Pull, Refused, Visibility
from bot.policy import Policy, PolicyError, load_policy
from bot.review.readers import Readers
from bot.sources.access import Access
from bot.sources.address import GitSource, RegistrySource
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.tree import Tree, Unavailable

# This is imported only where there are callers, for a quick start.
if TYPE_CHECKING:
    from bot.pipeline.callers import Callers, Survey
    from bot.pipeline.callers.publication import Publication
    from bot.review.sharing import Shared

# Each costs a few calls to the forge in every review.
MAX_REPOSITORIES = 200
# Of the time that an analysis may take. The rest is for the repository that is being read, and for the report.
_SHARE_OF_TIME = 0.6
_CLOSED = "its callers were not checked: it does not exist, or the bot or the pull request's author cannot read it"


@dataclass(frozen=True)
class Named:
    """What only the bot's own credentials can tell, asked before the analysis has a process of its own."""

    # For each entry of the policy, its repositories. None where the forge will not list them.
    repositories: Mapping[str, tuple[str, ...] | None]
    sources: tuple[GitSource | RegistrySource, ...]
    web_url: str
    is_into_default_branch: bool
    # On a server, other jobs read the repositories.
    shared: Shared | None = None


def named_callers(forge: Forge, pull: Pull, target: Tree, more: Sequence[str]) -> Named | None:
    """`more` has the entries that a CI job adds to the policy's."""
    try:
        policy = load_policy(target)
    except PolicyError:
        # The analysis tells of it.
        policy = Policy()
    if not (entries := (*policy.callers, *more)):
        return None
    listed = None
    with suppress(Refused):
        listed = sorted(forge.repositories()) if any(map(_is_pattern, entries)) else None
    found = {entry: _matching(entry, listed) if _is_pattern(entry) else (entry,) for entry in entries}
    default_branch = forge.wiring(pull.ref.repository).default_branch
    return Named(found, policy.sources, forge.web_url, pull.base_ref == f"refs/heads/{default_branch}")


def _is_pattern(entry: str) -> bool:
    return entry.endswith("/*")


def _matching(pattern: str, listed: list[str] | None) -> tuple[str, ...] | None:
    prefix = pattern.removesuffix("*").lower()
    return None if listed is None else tuple(name for name in listed if name.lower().startswith(prefix))


def callers_of(
    named: Named, readers: Readers, access: Access, fetcher: Fetcher, seconds: float | None, only: str = ""
) -> Callers:
    """`seconds` is what the whole analysis may take. `only` is the one repository to read, if the work is shared."""
    from bot.pipeline.callers import Callers
    from bot.pipeline.callers.publication import Publication, latest_release

    repository = readers.pull.ref.repository
    own = _address(named, repository)
    # Over ssh, the address lacks the path under which the forge is served.
    publication = Publication.of(
        None, None, [own, GitSource(f"ssh://{urlsplit(own.url).hostname}/{repository}"), *named.sources]
    )
    branches, latest = {readers.pull.base_ref.removeprefix("refs/heads/")}, None
    if named.is_into_default_branch:
        branches.add("HEAD")
        with suppress(Unavailable):
            latest = latest_release(fetcher.tags(own))
    guard = _Guard(readers)
    # This lends nobody's access, and leaves no trace of what a private caller asks for in the review's marker.
    strict = Access(
        access.hosts, access.logins, guard.may_read, access.private_registries, is_public=True, may_show=guard.may_show
    )
    deadline = time.monotonic() + seconds * _SHARE_OF_TIME if seconds else None
    publication = replace(publication, branches=frozenset(branches), latest=latest)
    places: Iterator[str | Survey] = iter([only]) if only else _places(named, guard, repository)
    if named.shared:
        places = _from_other_jobs(places, named, publication, fetcher, strict, deadline)
    sources = (_address(named, place) if isinstance(place, str) else place for place in places)
    return Callers(sources, publication, strict, deadline=deadline)


def _address(named: Named, repository: str) -> GitSource:
    return GitSource(f"{named.web_url}/{repository}.git")


def _from_other_jobs(
    places: Iterator[str | Survey],
    named: Named,
    publication: Publication,
    own: Fetcher,
    access: Access,
    deadline: float | None,
) -> Iterator[Survey]:
    """Raises Postponed while a repository is still to be read."""
    from bot.pipeline.callers import Survey
    from bot.review.sharing import Postponed, stored

    shared = named.shared
    assert shared
    new: dict[str, str | None] = {}
    with Fetcher(own.cache.directory, offline=own.offline, access=access) as fetcher:
        for place in places:
            has_time = not deadline or time.monotonic() < deadline
            if not isinstance(place, str):
                yield place
            elif place in shared.surveys:
                yield shared.survey(place)
            elif has_time and shared.is_no_caller(place, _address(named, place), publication, fetcher):
                new[place] = stored(Survey(repositories=1))
                yield Survey(repositories=1)
            else:
                new[place] = None
    if None in new.values():
        raise Postponed(new)


class _Guard:
    def __init__(self, readers: Readers) -> None:
        self._readers = readers
        self._readable: dict[str, bool] = {}

    def may_read(self, host: str, repository: str) -> bool:
        if repository not in self._readable:
            with self._readers.asking() as forge:
                self._readable[repository] = forge.can_read(repository, self._readers.pull.author)
        return self._readable[repository]

    def may_show(self, host: str, repository: str) -> bool:
        """Two private repositories may have other members, and no forge tells the bot who they all are."""
        if repository.lower() == self._readers.pull.ref.repository.lower():
            return True
        with self._readers.asking() as forge, suppress(Refused):
            return forge.visibility(repository) >= max(self._readers.visibility, Visibility.INTERNAL)
        return False


def _places(named: Named, guard: _Guard, own: str) -> Iterator[str | Survey]:
    """The gaps, and each repository once. A gap names only what the policy itself spells."""
    from bot.pipeline.callers import Survey

    found: dict[str, str] = {}
    gaps = []
    for entry, repositories in named.repositories.items():
        if repositories is None:
            gaps.append(Unchecked(entry, "the forge does not list repositories for this token; name each in full"))
        elif len(repositories) > MAX_REPOSITORIES:
            gaps.append(Unchecked(entry, f"it matches more than the limit of {MAX_REPOSITORIES} repositories"))
        else:
            try:
                readable = [name for name in repositories if guard.may_read("", name)]
            except Unavailable as error:
                gaps.append(Unchecked(entry, "the forge did not say who may read it", error.temporary))
                continue
            found |= {name.lower(): name for name in readable}
            gaps += _closed(entry, len(repositories) - len(readable), bool(readable), own)
    yield Survey(gaps=gaps)
    yield from found.values()


def _closed(entry: str, count: int, is_any_read: bool, own: str) -> Iterator[Unchecked]:
    if not _is_pattern(entry):
        yield from [Unchecked(entry, _CLOSED)] if count else []
    # One server may serve many owners, and even the number of another's private repositories is theirs.
    elif count and entry.lower().partition("/")[0] == own.lower().partition("/")[0]:
        closed = counted(count, "repository", "repositories")
        yield Unchecked(entry, f"the pull request's author cannot read {closed}, where callers were not looked for")
    elif not is_any_read:
        yield Unchecked(entry, "it matches no repository that the bot and the pull request's author can read")
