"""The release of Terraform or OpenTofu that a version manager picks for a directory: tfenv, tofuenv, asdf or mise."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from bot.patterns import deferred
from bot.sources.trees.tree import Tree, text_of
from bot.terraform.config.files import Site, ancestors, join, parent_of
from bot.versions import InvalidVersion, Version

_TOOLS = ("terraform", "opentofu")
_MISE_FILES = ("mise.toml", ".mise.toml")
_FILES = (*(f".{tool}-version" for tool in _TOOLS), *_MISE_FILES, ".tool-versions")
# `1.9` or `latest` stands for whatever is newest when it is installed.
_EXACT = deferred(r"v?\d+\.\d+\.\d+")


class Pin(NamedTuple):
    version: Version
    site: Site


def pin_for(tree: Tree, directory: str, tofu: bool) -> Pin | None:
    """The nearest file that names the tool decides."""
    tool = _TOOLS[tofu]
    for path in (join(folder, name) for folder in (directory, *ancestors(directory)) for name in _FILES):
        if tree.entry(path) and (written := _written(tree, path, tool)):
            lines = enumerate(text_of(tree, path).splitlines(), 1)
            line = next((number for number, text in lines if written.encode() in text), 1)
            with suppress(InvalidVersion):
                return Pin(Version.parse(written), Site(path, line, line)) if _EXACT.fullmatch(written) else None
    return None


def repinned_folders(old: Tree, new: Tree, changed: Iterable[str]) -> set[str]:
    """Those whose files now name another release. The same files hold other tools' versions too."""
    paths = (path for path in changed if posixpath.basename(path) in _FILES)
    differing = (p for p in paths if any(_written(old, p, tool) != _written(new, p, tool) for tool in _TOOLS))
    return set(map(parent_of, differing))


def _written(tree: Tree, path: str, tool: str) -> str:
    name, text = posixpath.basename(path), text_of(tree, path).decode("utf-8-sig", "replace")
    if name in _MISE_FILES:
        return _in_mise(text, tool)
    rows = [words for line in text.splitlines() if (words := line.partition("#")[0].split())]
    if name == ".tool-versions":
        return next((words[1] for words in rows if words[0] == tool and words[1:]), "")
    return rows[0][0] if rows and name == f".{tool}-version" else ""


def _in_mise(text: str, tool: str) -> str:
    # Imported late, for a quick start.
    import tomllib

    try:
        tools = tomllib.loads(text).get("tools")
    except (tomllib.TOMLDecodeError, RecursionError):
        return ""
    match tools.get(tool) if isinstance(tools, dict) else None:
        case str(version) | [str(version), *_] | {"version": str(version)}:
            return version
    return ""
