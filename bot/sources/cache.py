"""The cache on disk. Any process may write to it or prune it at any time, and losing an item costs only time."""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import re
import shutil
import tempfile
import time
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from bot.sources.trees.tree import SourceError, Unavailable

DEFAULT_MAX_BYTES = 5 * 2**30
# What a killed process left half-written is removed once it is this old.
ABANDONED_AFTER_SECONDS = 3600
PRUNE_EVERY_SECONDS = 24 * 3600

# Part of every name, so that a release that stores things differently does not meet the old ones.
_FORMAT = 2
_CHECKSUM_BYTES = 4
_NAME = "[0-9a-f]{40}"

Key = tuple[str, ...]


def _setting(name: str) -> str:
    """As the server reads it: from the variable, or from the file that `NAME_FILE` names."""
    if given := os.environ.get(name, "").strip():
        return given
    if file := os.environ.get(f"{name}_FILE"):
        try:
            given = Path(file).expanduser().read_text(encoding="utf-8-sig").strip()
        except (OSError, UnicodeError) as error:
            raise SourceError(f"cannot read {name}_FILE: {error}") from None
        if not given:
            raise SourceError(f"{name}_FILE names {file}, which is empty")
    return given


def _configured_size() -> int:
    if not (given := _setting("FORESHOCK_CACHE_SIZE")):
        return DEFAULT_MAX_BYTES
    # Imported late, for a quick start.
    from pydantic import ByteSize, TypeAdapter

    return TypeAdapter(ByteSize).validate_python(given)


def default_cache_dir() -> Path:
    if given := _setting("FORESHOCK_CACHE_DIR"):
        return Path(given).expanduser()
    shared = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (shared if shared.is_absolute() else Path.home() / ".cache") / "foreshock"


class Cache:
    """Items by key. Only a key's hash is stored, so a key may hold a secret."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory.absolute()

    def load(self, key: Key) -> bytes | None:
        """None if the item is missing or damaged."""
        place = self.directory / "items" / _name(key)
        try:
            with place.open("rb") as file:
                checksum, content = file.read(_CHECKSUM_BYTES), file.read()
        except OSError:
            return None
        if checksum != _checksum(place.name, content):
            return None
        with suppress(OSError):
            os.utime(place)
        return content

    def store(self, key: Key, content: bytes) -> None:
        name = _name(key)
        # A cache that is read-only or full must not fail a review.
        with suppress(OSError):
            items = self.area("items")
            descriptor, partial = tempfile.mkstemp(dir=self.area("partial"))
            try:
                with os.fdopen(descriptor, "wb") as file:
                    file.write(_checksum(name, content) + content)
                Path(partial).replace(items / name)
            except OSError:
                Path(partial).unlink()
            self._prune_now_and_then()

    def load_json(self, key: Key) -> Any:
        return json.loads(self.load(key) or b"null")

    def store_json(self, key: Key, value: object) -> None:
        self.store(key, json.dumps(value, separators=(",", ":")).encode())

    def area(self, name: str) -> Path:
        area = self.directory / name
        if not area.is_dir():
            # It holds private code.
            area.mkdir(mode=0o700, parents=True, exist_ok=True)
        return area

    def clone_dir(self, url: str, spare: int = 0) -> Path:
        return self.area("clones") / _name(("clone", url, str(spare)))

    def remove_clone(self, clone: Path) -> bool:
        """False if it is in use, or cannot be removed."""
        in_use, fetching = clone.with_suffix(".use"), clone.with_suffix(".fetch")
        with suppress(OSError, Unavailable), locked(in_use), locked(fetching):
            # It is moved aside first, so that a kill cannot leave half of it in place.
            with tempfile.TemporaryDirectory(dir=self.area("partial")) as aside:
                clone.rename(Path(aside) / "discarded")
            fetching.unlink()
            in_use.unlink()
            return True
        return False

    def _prune_now_and_then(self) -> None:
        """At a terminal nothing else would. Clones are left to whoever keeps them."""
        stamp = self.directory / "partial" / "pruned"
        if not stamp.exists() or _age(stamp) > PRUNE_EVERY_SECONDS:
            stamp.touch()
            try:
                prune(self.directory, _configured_size(), clones=False)
            except (SourceError, ValueError):
                warnings.warn("FORESHOCK_CACHE_SIZE is no size such as 20GiB, so nothing is pruned", stacklevel=1)


def is_clone(git_dir: Path) -> bool:
    return git_dir.parent.name == "clones" and bool(re.fullmatch(_NAME, git_dir.name))


@contextmanager
def locked(place: Path, *, shared: bool = False, timeout: float = 0) -> Iterator[int]:
    """Holds a lock file, and gives its descriptor. The system lets go of it when the last holder dies."""
    deadline = time.monotonic() + timeout
    while True:
        with place.open("a") as file:
            try:
                fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise Unavailable("another process is holding the clone", temporary=True) from None
                time.sleep(0.02)
                continue
            # Pruning may have removed the file before the lock was won.
            if os.fstat(file.fileno()).st_nlink:
                yield file.fileno()
                return


def prune(cache_dir: Path, max_bytes: int, *, clones: bool = True) -> None:
    """Removes what was used longest ago until the rest fits. Clones that are in use stay."""
    for place in _children(cache_dir / "partial"):
        with suppress(OSError):
            if _age(place) > ABANDONED_AFTER_SECONDS:
                remove = shutil.rmtree if place.is_dir() else os.remove
                remove(place)
    found = []
    for place in _children(cache_dir / "items"):
        with suppress(OSError):
            status = place.stat()
            found.append((status.st_mtime, status.st_size, place))
    for place in _children(cache_dir / "clones") if clones else ():
        with suppress(OSError):
            found.append((place.stat().st_mtime, disk_usage(place), place))
    excess = sum(size for _, size, _ in found) - max_bytes
    for _, size, place in sorted(found):
        if excess <= 0:
            break
        with suppress(OSError):
            if not is_clone(place):
                place.unlink(missing_ok=True)
            elif not Cache(cache_dir).remove_clone(place):
                continue
            excess -= size


def disk_usage(directory: Path) -> int:
    total = 0
    for parent, _, names in os.walk(directory):
        for name in names:
            with suppress(OSError):
                total += os.lstat(f"{parent}/{name}").st_size
    return total


def _children(directory: Path) -> list[Path]:
    """Only what the cache itself made: the directory is the user's choice, and may hold other things."""
    names = "tmp.*" if directory.name == "partial" else _NAME
    return [place for place in directory.glob("*") if re.fullmatch(names, place.name)]


def _age(place: Path) -> float:
    return time.time() - place.stat().st_mtime


def _checksum(name: str, content: bytes) -> bytes:
    # The name is part of it, so that one item cannot pass for another.
    return zlib.crc32(content, zlib.crc32(name.encode())).to_bytes(_CHECKSUM_BYTES)


def _name(key: Key) -> str:
    return hashlib.sha256(json.dumps([_FORMAT, *key]).encode()).hexdigest()[:40]
