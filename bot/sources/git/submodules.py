"""Finding out where a git submodule comes from."""

from __future__ import annotations

import posixpath
import tempfile
from urllib.parse import urlsplit

from msgspec import Struct

from bot.sources.address import GitSource, InvalidSource, parse_git_url
from bot.sources.git import cli as git
from bot.sources.trees.base import decode
from bot.sources.trees.tree import EntryKind, Tree, Unavailable


class Submodule(Struct, frozen=True):
    name: str
    url: str


def enclosing_submodule(tree: Tree, path: str) -> tuple[str, str, str] | None:
    """The submodule's path and commit, and where `path` lies within it."""
    real = place = tree.real_path(path)
    while place:
        if entry := tree.entry(place):
            return (place, entry.id, posixpath.relpath(real, place)) if entry.kind is EntryKind.SUBMODULE else None
        place = place.rpartition("/")[0]
    return None


def declared_submodules(gitmodules: bytes) -> dict[str, Submodule]:
    """The submodules that `.gitmodules` declares, by path."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(gitmodules)
        file.flush()
        result = git.run(["config", "--no-includes", "--file", file.name, "-z", "--list"], git.isolated_environment())
    if result.status:
        raise Unavailable(".gitmodules has a syntax error")
    settings = dict(record.partition("\n")[::2] for record in decode(result.output).split("\0"))
    names = [
        key[len("submodule.") : -len(".url")]
        for key in settings
        if key.startswith("submodule.") and key.endswith(".url")
    ]
    return {
        posixpath.normpath(settings.get(f"submodule.{name}.path", name)): Submodule(
            name, settings[f"submodule.{name}.url"]
        )
        for name in names
    }


def submodule_source(url: str, parent_url: str | None) -> GitSource:
    try:
        if not url.startswith(("./", "../")):
            return parse_git_url(url)
        if parent_url is None:
            raise Unavailable("the submodule's address is relative, and this repository has no remote")
        parent = urlsplit(parse_git_url(parent_url).url)
        return parse_git_url(f"{parent.scheme}://{parent.netloc}{posixpath.normpath(f'{parent.path}/{url}')}")
    except InvalidSource as error:
        raise Unavailable(f"the submodule's address cannot be used: {error}") from None
