"""A git work tree as the commit that `git add --all` would lead to, made without touching the repository."""

from __future__ import annotations

import os
import stat
from collections import defaultdict
from pathlib import Path

from bot.sources.git import cli as git
from bot.sources.git.objects import Objects
from bot.sources.trees.base import DIRECTORY, FILE, LINK, MAX_FILE_BYTES, SKIPPED_DIRECTORIES, SUBMODULE, GitEntry
from bot.sources.trees.directory import file_id
from bot.sources.trees.tree import SourceError

_SKIPPED = frozenset(name.encode() for name in SKIPPED_DIRECTORIES)
# How many fields come before the path in each kind of record of `git status --porcelain=v2`.
_FIELDS = {b"1": 8, b"u": 10, b"?": 1}


def commit_work_tree(top: Path, objects: Objects, parents: list[str]) -> str:
    """A temporary commit on top of `parents`, or the first of them if nothing differs from it."""
    work_tree = _WorkTree(top, objects)
    changes = work_tree.changes()
    if not changes and len(parents) == 1:
        return parents[0]
    tree = _edit_tree(objects, objects.tree_of(parents[0]), changes) or objects.write("tree", b"")
    lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
    lines += [f"{role} foreshock <> 4000000000 +0000" for role in ("author", "committer")]
    return objects.write("commit", "\n".join([*lines, "", "Work tree", ""]).encode())


class _WorkTree:
    def __init__(self, top: Path, objects: Objects) -> None:
        self._top = top
        self._objects = objects
        self._env = git.environment() | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
        # Git passes a file through its clean filter to see whether it has changed, unless the filter is blank.
        keys = self._git("config", "-z", "--name-only", "--get-regexp", r"^filter\.").text.split("\0")[:-1]
        self._env = git.configured(self._env, dict.fromkeys(keys, ""))

    def changes(self) -> dict[bytes, GitEntry | None]:
        options = ["--porcelain=v2", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty"]
        changes: dict[bytes, GitEntry | None] = {}
        for record in self._git("status", *options).checked().output.split(b"\0")[:-1]:
            if record[:1] not in _FIELDS:
                continue
            *facts, path = record.split(b" ", _FIELDS[record[:1]])
            path = path.removesuffix(b"/")
            if facts[0] == b"?" and not _SKIPPED.isdisjoint(path.split(b"/")):
                continue
            if facts[0] == b"1" and facts[1].endswith(b"."):
                # The index is right, and also knows what a sparse checkout leaves off the disk.
                node = None if facts[1] == b"D." else GitEntry(facts[4].decode(), facts[7].decode())
            elif facts[0] == b"1" and facts[1].endswith(b"D"):
                node = None
            else:
                node = self._store(self._top / os.fsdecode(path))
            changes[path] = node or changes.get(path)
        return changes

    def _store(self, place: Path) -> GitEntry | None:
        try:
            status = place.lstat()
            if stat.S_ISLNK(status.st_mode):
                return GitEntry(LINK, self._objects.write("blob", os.readlink(bytes(place))))  # noqa: PTH115
            if stat.S_ISDIR(status.st_mode):
                head = self._git("--git-dir", str(place / ".git"), "rev-parse", "--verify", "--quiet", "HEAD")
                return None if head.status else GitEntry(SUBMODULE, head.text)
            if not stat.S_ISREG(status.st_mode):
                return None
            mode = "100755" if status.st_mode & stat.S_IXUSR else FILE
            if status.st_size > MAX_FILE_BYTES:
                # Nothing will read it, so a stand-in that is also too large saves copying it.
                return GitEntry(mode, self._objects.write("blob", file_id(place).encode() + bytes(MAX_FILE_BYTES)))
            return GitEntry(mode, self._store_content(place, place.read_bytes()))
        except FileNotFoundError:
            return None
        except OSError as error:
            raise SourceError(f"cannot read {place}: {error.strerror}") from None

    def _store_content(self, place: Path, content: bytes) -> str:
        if b"\r\n" in content and b"\0" not in content:
            # Where git would store it with LF, CRLF would make every line conflict with the target branch.
            converted = self._objects.write("blob", content.replace(b"\r\n", b"\n"))
            if self._git("hash-object", "--", str(place)).text == converted:
                return converted
        return self._objects.write("blob", content)

    def _git(self, *arguments: str) -> git.Result:
        return git.run(["-C", str(self._top), *arguments], self._env)


def _edit_tree(objects: Objects, tree: str | None, changes: dict[bytes, GitEntry | None]) -> str | None:
    """Writes only the directories on the way to a change. None if nothing is left."""
    records = objects.records(tree) if tree else []
    items = {name: GitEntry(mode.decode().lstrip("0"), id.hex()) for mode, name, id in records}
    below: dict[bytes, dict[bytes, GitEntry | None]] = defaultdict(dict)
    for path, node in changes.items():
        name, _, rest = path.partition(b"/")
        if rest:
            below[name][rest] = node
        elif node:
            items[name] = node
        elif name in items and items[name].mode != DIRECTORY:
            del items[name]
    for name, inner in below.items():
        existing = items[name].id if name in items and items[name].mode == DIRECTORY else None
        if edited := _edit_tree(objects, existing, inner):
            items[name] = GitEntry(DIRECTORY, edited)
        elif existing:
            del items[name]
    ordered = sorted(items.items(), key=lambda item: item[0] + b"/" * (item[1].mode == DIRECTORY))
    content = b"".join(b"%s %s\0%s" % (node.mode.encode(), name, bytes.fromhex(node.id)) for name, node in ordered)
    return objects.write("tree", content) if content else None
