"""A repository's objects, seen through a temporary repository that borrows them.

The temporary one has none of the original's configuration, so git runs none of its merge or diff drivers and
fetches nothing for a partial clone. New objects, such as a merge result, land there and vanish with it.
"""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
import threading
import weakref
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import IO, NamedTuple, NoReturn

from bot.sources.git import cli as git
from bot.sources.git.damage import suspect, watched
from bot.sources.trees.base import DIRECTORY, FILE, LINK, MAX_FILE_BYTES, SUBMODULE, FileTooLarge, GitEntry, decode
from bot.sources.trees.tree import SourceError, Unavailable

# How many files of earlier walks stay in memory.
MAX_WALKED_FILES = 50_000
# For so few objects, another git process would cost more than it saves.
_MOST_READ_SINGLY = 16
# Every instance and deployment that renders a template reads it again, so this many small objects are kept.
_MOST_RECENT, _SMALL_BYTES = 256, 2**16

_MODES = {b"40000": DIRECTORY, b"040000": DIRECTORY, b"120000": LINK, b"160000": SUBMODULE}


class _Header(NamedTuple):
    type: bytes
    size: int


class Objects:
    """Reads and writes git objects without touching the repository that holds them."""

    def __init__(self, git_dir: Path, algorithm: str = "sha1") -> None:
        self.algorithm = algorithm
        self._source = git_dir
        self._git_dir = Path(tempfile.mkdtemp(prefix="foreshock-"))
        self._remove = weakref.finalize(self, _remove_if_ours, self._git_dir, os.getpid())
        git.create_bare(self._git_dir, algorithm)
        (self._git_dir / "objects/info/alternates").write_bytes(bytes(git_dir.absolute() / "objects") + b"\n")
        with suppress(FileNotFoundError):
            shutil.copyfile(git_dir / "shallow", self._git_dir / "shallow")
        self._env = git.isolated_environment() | {"GIT_DIR": str(self._git_dir)}
        self._lock = threading.Lock()
        self._reader: subprocess.Popen[bytes] | None = None
        self._reader_parent = 0
        self._listings: dict[str, dict[str, GitEntry]] = {}
        self._differences: dict[tuple[str, str], dict[str, GitEntry | None]] = {}
        self._walked: dict[str, dict[str, GitEntry]] = {}
        self._present: dict[str, bool] = {}
        self._recent: dict[str, bytes] = {}

    def close(self) -> None:
        with self._lock:
            self._stop_reader()
        self._remove()

    def run(self, *arguments: str) -> git.Result:
        return watched(self._source, git.run(arguments, self._env))

    def has(self, id: str) -> bool:
        if id not in self._present:
            self._present[id] = self.run("cat-file", "-e", id).status == 0
        return self._present[id]

    def read(self, id: str) -> bytes:
        with self._lock:
            if id in self._recent:
                return self._recent[id]
            # A forked process that shared the pipe would get its parent's answers.
            if self._reader is None or self._reader_parent != os.getpid():
                self._reader_parent = os.getpid()
                self._reader = git.start(
                    ["cat-file", "--batch"], self._env, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
                )
            assert self._reader.stdin and self._reader.stdout
            try:
                os.write(self._reader.stdin.fileno(), f"{id}\n".encode())
                header = self._next_header(self._reader.stdout)
                if header and header.size > MAX_FILE_BYTES:
                    raise FileTooLarge
                content = self._next_content(self._reader.stdout, id, header) if header else None
            except BaseException:
                # What is left of this answer would be taken for the next.
                self._stop_reader()
                raise
            if content is not None and len(content) <= _SMALL_BYTES:
                self._recent = {} if len(self._recent) >= _MOST_RECENT else self._recent
                self._recent[id] = content
        if content is None:
            raise Unavailable("its content is missing from this partial clone")
        return content

    def read_many(self, ids: Iterable[str]) -> Iterator[tuple[str, bytes | None]]:
        """Much faster than `read` for thousands. Leaves out what is missing, and gives None for what is too large."""
        ids = list(ids)
        if len(ids) <= _MOST_READ_SINGLY:
            for id in ids:
                with suppress(Unavailable):
                    yield id, self._unless_too_large(id)
            return
        with tempfile.TemporaryFile() as questions:
            questions.write("".join(f"{id}\n" for id in ids).encode())
            questions.seek(0)
            arguments = ["cat-file", "--batch", "--buffer"]
            with git.start(arguments, self._env, stdin=questions, stderr=subprocess.DEVNULL, bufsize=2**16) as process:
                assert process.stdout
                for id in ids:
                    header = self._next_header(process.stdout)
                    if header and header.size > MAX_FILE_BYTES:
                        for offset in range(0, header.size + 1, 2**20):
                            process.stdout.read(min(2**20, header.size + 1 - offset))
                        yield id, None
                    elif header:
                        yield id, self._next_content(process.stdout, id, header)

    def write(self, type: str, content: bytes) -> str:
        header = b"%s %d\0" % (type.encode(), len(content))
        id = self._id(header, content)
        place = self._git_dir / "objects" / id[:2] / id[2:]
        place.parent.mkdir(exist_ok=True)
        place.write_bytes(zlib.compress(header + content, 1))
        return id

    def tree_of(self, commit: str) -> str:
        return self.read(commit).split(b"\n", 1)[0].removeprefix(b"tree ").decode()

    def parents_of(self, commit: str) -> list[str]:
        headers = takewhile(lambda line: line.startswith(b"parent "), self.read(commit).split(b"\n")[1:])
        return [decode(line.removeprefix(b"parent ")) for line in headers]

    def records(self, tree: str) -> list[tuple[bytes, bytes, bytes]]:
        """The mode, name and binary id of each item, as stored."""
        try:
            content = self.read(tree)
        except Unavailable:
            raise SourceError(f"this clone lacks the tree {tree}; clone it again without --filter=tree:0") from None
        return re.findall(rb"(?s)(\d+) ([^\0]*)\0(.{%d})" % (len(tree) // 2), content)

    def listing(self, tree: str) -> dict[str, GitEntry]:
        if tree not in self._listings:
            self._listings[tree] = {
                decode(name): GitEntry(_MODES.get(mode, FILE), id.hex())
                for mode, name, id in self.records(tree)
                if b"/" not in name and name not in (b"", b".", b"..")
            }
        return self._listings[tree]

    def walk(self, tree: str) -> dict[str, GitEntry]:
        """Every file, symlink and submodule below `tree`."""
        if (nodes := self._walked.get(tree)) is None:
            nodes = {}
            for record in decode(self.run("ls-tree", "-r", "-z", tree).checked().output).split("\0")[:-1]:
                facts, _, path = record.partition("\t")
                nodes[path] = GitEntry(_leaf_mode(facts[:6]), facts[-len(tree) :])
            _check_paths(nodes)
            # A replay walks a new tree for each commit.
            is_full = sum(map(len, self._walked.values())) > MAX_WALKED_FILES
            self._walked = {tree: nodes} if is_full else self._walked | {tree: nodes}
        return nodes

    def difference(self, old: str, new: str) -> dict[str, GitEntry | None]:
        """What `new` has at each path where the trees differ in more than permissions."""
        if old == new:
            return {}
        if (old, new) not in self._differences:
            fields = decode(self.run("diff-tree", "-r", "-z", "--no-renames", old, new).checked().output).split("\0")
            changes = {}
            for facts, path in zip(fields[:-1:2], fields[1::2], strict=True):
                old_mode, new_mode, old_id, new_id, status = facts[1:].split()
                node = None if status == "D" else GitEntry(_leaf_mode(new_mode), new_id)
                if node != GitEntry(_leaf_mode(old_mode), old_id):
                    changes[path] = node
            _check_paths(changes)
            self._differences[old, new] = changes
        return self._differences[old, new]

    def _unless_too_large(self, id: str) -> bytes | None:
        with suppress(FileTooLarge):
            return self.read(id)
        return None

    def _id(self, header: bytes, content: bytes) -> str:
        return hashlib.new(self.algorithm, header + content, usedforsecurity=False).hexdigest()

    def _next_header(self, answers: IO[bytes]) -> _Header | None:
        line = answers.readline()
        if line.endswith(b" missing\n"):
            suspect(self._source)
            return None
        if not line:
            self._unreadable()
        _, type, size = line.split()
        return _Header(type, int(size))

    def _next_content(self, answers: IO[bytes], id: str, header: _Header) -> bytes:
        content = answers.read(header.size)
        # Git does not check that what a damaged index leads to is the object that was asked for.
        if answers.read(1) != b"\n" or self._id(b"%s %d\0" % header, content) != id:
            self._unreadable()
        return content

    def _unreadable(self) -> NoReturn:
        suspect(self._source)
        raise SourceError("git could not read an object; check the repository with `git fsck`")

    def _stop_reader(self) -> None:
        if (reader := self._reader) and self._reader_parent == os.getpid():
            self._reader = None
            reader.kill()
            reader.communicate()


def _remove_if_ours(directory: Path, creator: int) -> None:
    if os.getpid() == creator:
        shutil.rmtree(directory, ignore_errors=True)


def _leaf_mode(mode: str) -> str:
    return mode if mode in (LINK, SUBMODULE) else FILE


def _check_paths(paths: Iterable[str]) -> None:
    joined = f"/{'/'.join(paths)}/"
    if "/../" in joined or "/./" in joined:
        raise SourceError('a commit holds a file or directory named "." or "..", which git itself refuses to check out')
