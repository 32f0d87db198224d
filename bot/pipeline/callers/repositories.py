"""The repositories in which callers are looked for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from os.path import commonpath
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from bot.pipeline.callers.publication import remotes_of, repository_name
from bot.sources.access import Access
from bot.sources.address import GitSource, Source
from bot.sources.git.repository import Repository
from bot.sources.modules.fetcher import Fetcher, Package
from bot.sources.modules.once import Once
from bot.sources.modules.own import OwnRepository
from bot.sources.trees.directory import DirectoryTree
from bot.sources.trees.tree import SourceError, Tree
from bot.terraform.config.files import join

# Enough for a directory that is laid out as HOST/OWNER/GROUP/NAME.
_MAX_DEPTH = 4


class Origin(Struct, frozen=True):
    """One repository, before it is opened."""

    # Such as `acme/live`.
    name: str
    place: Path | GitSource
    # As `repository_name` spells them.
    addresses: tuple[str, ...] = ()


class Opened(Struct, frozen=True):
    tree: Tree
    fetcher: Fetcher
    # Whether some who read the report may not be able to read it.
    is_private: bool
    repository: Repository | None = None


def origins(places: Sequence[Path | GitSource]) -> list[Origin]:
    """Each repository once, under a name of its own."""
    expanded = (each for place in places for each in (_expanded(place) if isinstance(place, Path) else [place]))
    found = [*map(_origin, dict.fromkeys(expanded))]
    namesakes: dict[str, list[str]] = {}
    for origin in found:
        namesakes.setdefault(origin.name, []).append(str(origin.place))
    return [_told_apart(origin, namesakes[origin.name]) for origin in found]


def _told_apart(origin: Origin, places: Sequence[str]) -> Origin:
    """Namesakes go by the part of their place in which they differ."""
    if len(places) == 1:
        return origin
    shared = commonpath([place.lstrip("/") for place in places])
    return replace(origin, name=str(origin.place).lstrip("/").removeprefix(f"{shared}/"))


def _expanded(place: Path) -> list[Path]:
    """A directory that neither is a repository nor holds one stands for itself."""
    return [*_repositories_in(place.resolve(), _MAX_DEPTH)] or [place.resolve()]


def _is_repository(place: Path) -> bool:
    return (place / ".git").exists() or ((place / "HEAD").is_file() and (place / "objects").is_dir())


def _repositories_in(place: Path, depth: int) -> Iterator[Path]:
    if _is_repository(place):
        yield place.resolve()
    elif depth:
        # `init` keeps clones of modules in a hidden directory.
        for child in sorted(child for child in place.iterdir() if child.is_dir() and not child.name.startswith(".")):
            yield from _repositories_in(child, depth - 1)


def _origin(place: Path | GitSource) -> Origin:
    remotes = [place] if isinstance(place, GitSource) else []
    if isinstance(place, Path) and _is_repository(place):
        # The failure is told when it is opened again.
        with suppress(SourceError), Repository.open(place) as repository:
            remotes = remotes_of(repository)
    addresses = tuple(map(repository_name, remotes))
    host, _, path = (addresses[0] if addresses else str(place)).partition("/")
    return Origin(path if host else path.rpartition("/")[2].removesuffix(".git"), place, addresses)


@contextmanager
def opened(origin: Origin, fetcher: Fetcher, access: Access) -> Iterator[Opened]:
    """Of a clone, the commit that is checked out. Raises SourceError or Unavailable."""
    place, cache = origin.place, fetcher.cache.directory
    with ExitStack() as stack:
        repository = None
        if isinstance(place, Path) and _is_repository(place):
            repository = stack.enter_context(Repository.open(place, cache))
        urls = [place.url] if isinstance(place, GitSource) else []
        own = stack.enter_context(Fetcher(cache, offline=fetcher.offline, access=access, own=repository, own_urls=urls))
        if isinstance(place, GitSource):
            # The repository's own fetcher would take it for one that all readers may read.
            stranger = stack.enter_context(Fetcher(cache, offline=fetcher.offline, access=access))
            package = stranger.module(replace(place, subdir=""))
            yield Opened(package.tree, own, package.is_private)
        else:
            tree = repository.tree("HEAD") if repository else DirectoryTree(place)
            yield Opened(tree, own, access.is_public, repository)


class Clones(ExitStack):
    """Takes a module from a clone that was given, so that one between a root and this module needs no network."""

    def __init__(self, given: Sequence[Origin], is_private: bool) -> None:
        super().__init__()
        self._is_private = is_private
        self._places = {name: each.place for each in given if isinstance(each.place, Path) for name in each.addresses}
        self._once = Once()

    def package(self, source: Source) -> Package | None:
        if not isinstance(source, GitSource) or not (place := self._places.get(repository_name(source))):
            return None
        clone = self._once(place, partial(self._open, place))
        if not (found := self._once((place, source.ref), partial(clone.at, source.ref or "HEAD", as_published=True))):
            return None
        return Package(found[0], join(".", source.subdir), f"{source.package}@{found[1]}", is_private=self._is_private)

    def _open(self, place: Path) -> OwnRepository:
        return OwnRepository(self.enter_context(Repository.open(place)), ())
