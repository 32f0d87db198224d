"""One bare clone for each reviewed repository, kept in the cache and shared between processes."""

from __future__ import annotations

import hashlib
import itertools
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from bot.sources.access import BOT, Login, Remote
from bot.sources.cache import Cache, locked
from bot.sources.git import cli as git
from bot.sources.git.damage import DamagedClone, condemn, is_condemned, watched
from bot.sources.git.repository import Repository
from bot.sources.git.transport import Garbled, fetch_command, run_remote
from bot.sources.trees.tree import NoSuchRef, Unavailable

FETCH_TIMEOUT_SECONDS = 600
MAX_CLONE_BYTES = 20 * 2**30
# Each fetch adds a pack, and each pack slows every read.
MAX_PACKS = 32

_COMMIT = re.compile(r"[0-9a-f]{40}")
_REF = re.compile(r"refs/[^\x00-\x20\x7f~^:?*\[\\]+")


class Mirror(Struct, frozen=True):
    repository: Repository
    # By the name that was asked for. Another process may since have moved the ref itself.
    commits: Mapping[str, str]


@contextmanager
def mirror(
    cache_dir: Path, url: str, refs: Sequence[str], login: Login | None, *, timeout: float = FETCH_TIMEOUT_SECONDS
) -> Iterator[Mirror]:
    """Fetches full ref names and commits. The clone is safe from pruning until the block ends.

    If any process finds the clone damaged meanwhile, leaving the block raises Unavailable, since nothing that was
    concluded in it can be trusted. The next call then starts from an empty clone.
    """
    for ref in refs:
        if not _COMMIT.fullmatch(ref) and not _REF.fullmatch(ref):
            raise NoSuchRef(f'"{ref}" is neither a commit nor the full name of a ref')
    cache = Cache(cache_dir)
    remote = Remote(url, login.authorization(url), scope=BOT) if login else Remote(url)
    for may_start_again in (True, False):
        with ExitStack() as stack:
            try:
                clone = _sound_clone(cache, url)
                _compact(clone)
                stack.enter_context(locked(clone.with_suffix(".use"), shared=True, timeout=timeout))
                with locked(clone.with_suffix(".fetch"), timeout=timeout) as lock:
                    _prepare(cache, clone)
                    commits = _fetch(clone, remote, refs, timeout, lock)
                repository = stack.enter_context(Repository.open(clone, cache_dir))
            except OSError as error:
                raise Unavailable(f"cannot keep a clone in the cache: {error.strerror}", temporary=True) from None
            except (Garbled, DamagedClone) as error:
                condemn(clone)
                if may_start_again:
                    continue
                raise Unavailable(str(error), temporary=True) from None
            try:
                yield Mirror(repository, commits)
            except Exception:
                if not is_condemned(clone):
                    raise
            if is_condemned(clone):
                raise Unavailable(str(DamagedClone()), temporary=True)
            return


def _sound_clone(cache: Cache, url: str) -> Path:
    """A damaged one that others still hold is passed over for a spare, which is pruned once it falls out of use."""
    clones = (cache.clone_dir(url, spare) for spare in itertools.count())
    return next(clone for clone in clones if not is_condemned(clone) or cache.remove_clone(clone))


def _prepare(cache: Cache, clone: Path) -> None:
    if not clone.exists():
        with tempfile.TemporaryDirectory(dir=cache.area("partial")) as partial:
            git.create_bare(Path(partial) / "clone")
            (Path(partial) / "clone").rename(clone)
    os.utime(clone)
    # Every git that writes here holds the fetch lock, so these were left by one that was killed.
    for pattern in ("*.lock", "*.new", "refs/**/*.lock", "objects/pack/*tmp[_-]*", "objects/pack/*.keep"):
        for leftover in clone.glob(pattern):
            leftover.unlink()


def _fetch(clone: Path, remote: Remote, refs: Sequence[str], timeout: float, lock: int) -> dict[str, str]:
    # Flat names, because the branch `a` may be deleted and `a/b` take its place.
    names = {ref: f"refs/fetched/{_flat(ref)}" for ref in refs}
    command = fetch_command([f"+{ref}:{name}" for ref, name in names.items()])
    try:
        run_remote(clone, remote, command, timeout=timeout, max_bytes=MAX_CLONE_BYTES, lock=lock)
    except Unavailable:
        # Git has too many words for damage to know them all, so it is asked whether it can read the clone by itself.
        watched(clone, git.run(["rev-list", "--all", "--no-walk", "--quiet"], _environment(clone)))
        raise
    found = git.run(["rev-parse", *(f"{name}^{{commit}}" for name in names.values())], _environment(clone))
    return dict(zip(names, watched(clone, found).checked().text.split(), strict=True))


def _flat(ref: str) -> str:
    return hashlib.sha256(ref.encode(errors="replace")).hexdigest()[:32]


def _compact(clone: Path) -> None:
    if len(list(clone.glob("objects/pack/*.pack"))) <= MAX_PACKS:
        return
    # Geometric repacking leaves the large packs alone and drops no object, so readers are not disturbed.
    with suppress(Unavailable), locked(clone.with_suffix(".fetch")) as lock:
        for command in (
            ["repack", "-d", "-q", "-n", "--geometric=2", "--no-write-bitmap-index"],
            ["pack-refs", "--all"],
        ):
            with git.start(command, _environment(clone), pass_fds=(lock,)) as process:
                process.communicate()


def _environment(clone: Path) -> dict[str, str]:
    return git.isolated_environment() | {"GIT_DIR": str(clone)}
