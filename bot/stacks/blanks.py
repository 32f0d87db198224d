"""Texts with named blanks, such as `env/$STAGE.tfvars`, and the files that such a path can name."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from bot.patterns import deferred
from bot.sources.trees.tree import EntryKind, Tree
from bot.terraform.config.files import join, leaves_tree

# The value of each blank, by its name.
Filling: TypeAlias = Mapping[str, str]

# Characters for private use, which no path holds and no shell splits at.
BLANK = deferred("\ue000([^\ue000\ue001]*)\ue001")
_LEADING = deferred(f"^(?:(?:{BLANK.pattern})+(?:/|$))+")
_MOST_BLANKS = 6


def blank(name: str) -> str:
    return "\ue000" + re.sub(r"\W+", "_", name).strip("_") + "\ue001"


def has_blank(text: str) -> bool:
    return "\ue000" in text


def filled(text: str, filling: Filling) -> str:
    return BLANK.sub(lambda match: filling.get(match[1], match[0]), text)


def without_leading_blanks(path: str) -> str:
    """What follows a start such as `$GITHUB_WORKSPACE/`."""
    return _LEADING.sub("", path)


def filling_of(text: str, whole: str) -> Filling | None:
    """What makes the one the other. A blank stands within one name, and holds no dot, which would start a suffix."""
    pieces = BLANK.split(text)
    names = pieces[1::2]
    # Each further blank multiplies the ways in which a long name could be split.
    if len(names) > _MOST_BLANKS:
        return None
    match = re.fullmatch("([^/.]{1,64})".join(map(re.escape, pieces[::2])), whole)
    found = dict(zip(names, match.groups(), strict=True)) if match else None
    return found if found is not None and filled(text, found) == whole else None


def files_named(tree: Tree, path: str) -> Iterator[tuple[str, Filling]]:
    """Each file that the path can name, with what its blanks then stand for."""
    found: list[tuple[str, Filling]] = [] if leaves_tree(path) else [(".", {})]
    for step in path.split("/"):
        found = [
            (join(directory, name), {**filling, **more})
            for directory, filling in found
            for name, more in _entries_named(tree, directory, filled(step, filling))
        ]
    return (each for each in found if (entry := tree.entry(each[0])) and entry.kind is EntryKind.FILE)


def _entries_named(tree: Tree, directory: str, step: str) -> list[tuple[str, Filling]]:
    if not has_blank(step):
        return [(step, {})]
    fillings = ((name, filling_of(step, name)) for name in sorted(tree.entries(directory)))
    return [(name, filling) for name, filling in fillings if filling is not None]
