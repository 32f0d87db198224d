"""The cache on disk. Any process may write to it or prune it at any time, and losing an item costs only time."""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import shutil
import tempfile
import time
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
_FORMAT = 1

Key = tuple[str, ...]


def default_cache_dir() -> Path:
    if given := os.environ.get("FORESHOCK_CACHE_DIR"):
        return Path(given).expanduser()
    if file := os.environ.get("FORESHOCK_CACHE_DIR_FILE"):
        try:
            given = Path(file).read_text(encoding="utf-8-sig").strip()
        except (OSError, UnicodeError) as error:
            raise SourceError(f"cannot read FORESHOCK_CACHE_DIR_FILE: {error}") from None
        if not given:
            raise SourceError(f"FORESHOCK_CACHE_DIR_FILE names {file}, which is empty")
        return Path(given).expanduser()
    shared = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (shared if shared.is_absolute() else Path.home() / ".cache") / "foreshock"


class Cache:
    """Items by key. Only a key's hash is stored, so a key may hold a secret."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory.absolute()

    def load(self, key: Key) -> bytes | None:
        place = self.directory / "items" / _name(key)
        try:
            content = place.read_bytes()
        except OSError:
            return None
        with suppress(OSError):
            os.utime(place)
        return content

    def store(self, key: Key, content: bytes) -> None:
        # A cache that is read-only or full must not fail a review.
        with suppress(OSError), tempfile.TemporaryDirectory(dir=self.area("partial")) as partial:
            written = Path(partial) / "item"
            written.write_bytes(content)
            written.replace(self.area("items") / _name(key))
            self._prune_now_and_then()

    def load_json(self, key: Key) -> Any:
        try:
            return json.loads(self.load(key) or b"null")
        except ValueError:
            return None

    def store_json(self, key: Key, value: object) -> None:
        self.store(key, json.dumps(value, separators=(",", ":")).encode())

    def area(self, name: str) -> Path:
        self.directory.mkdir(parents=True, exist_ok=True)
        # It holds private code.
        (self.directory / name).mkdir(mode=0o700, exist_ok=True)
        return self.directory / name

    def clone_dir(self, url: str) -> Path:
        return self.area("clones") / _name(("clone", url))

    def _prune_now_and_then(self) -> None:
        """At a terminal nothing else would. Clones are left to whoever keeps them."""
        stamp = self.directory / "partial" / "pruned"
        if not stamp.exists() or _age(stamp) > PRUNE_EVERY_SECONDS:
            stamp.touch()
            prune(self.directory, DEFAULT_MAX_BYTES, clones=False)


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
                shutil.rmtree(place)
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
        with suppress(OSError, Unavailable):
            if place.parent.name == "clones":
                _remove_clone(Cache(cache_dir), place)
            else:
                place.unlink(missing_ok=True)
            excess -= size


def disk_usage(directory: Path) -> int:
    total = 0
    for parent, _, names in os.walk(directory):
        for name in names:
            with suppress(OSError):
                total += os.lstat(f"{parent}/{name}").st_size
    return total


def discard(cache: Cache, directory: Path) -> None:
    """Moves it aside first, so that a kill cannot leave half of it in place."""
    with tempfile.TemporaryDirectory(dir=cache.area("partial")) as aside:
        directory.rename(Path(aside) / "discarded")


def _remove_clone(cache: Cache, clone: Path) -> None:
    in_use, fetching = clone.with_suffix(".use"), clone.with_suffix(".fetch")
    with locked(in_use), locked(fetching):
        discard(cache, clone)
        fetching.unlink()
        in_use.unlink()


def _children(directory: Path) -> list[Path]:
    """Only what the cache itself made: the directory is the user's choice, and may hold other things."""
    return list(directory.glob("tmp*" if directory.name == "partial" else "[0-9a-f]" * 40))


def _age(place: Path) -> float:
    return time.time() - place.stat().st_mtime


def _name(key: Key) -> str:
    return hashlib.sha256(json.dumps([_FORMAT, *key]).encode()).hexdigest()[:40]
