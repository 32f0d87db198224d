"""Noticing that a clone in the cache is damaged, so that no verdict rests on it and it is fetched again."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from bot.patterns import deferred
from bot.sources.cache import is_clone
from bot.sources.git import cli as git
from bot.sources.trees.tree import SourceError

_FATAL = 128
# Git goes on after some of these, and then gives an ordinary answer such as "no merge base".
_COMPLAINT = deferred(
    r"^(error|fatal): .*(corrupt|inflate|bad (object|config|tree|pack)|(unable to|could not|failed to) "
    r"(read|unpack|parse|apply|validate)\b(?! from remote)|packfile|pack index|index file"
    r"|index v\d|non-monotonic|hash mismatch|broken ref|reference broken|packed-refs|not a git repository"
    r"|did not send all necessary|unresolved delta|collision found)",
    re.IGNORECASE | re.MULTILINE,
)


class DamagedClone(SourceError):
    def __init__(self, reason: str = "the cached clone was damaged, and is fetched again") -> None:
        super().__init__(reason)


def tells_of_damage(errors: str) -> bool:
    return bool(errors and _COMPLAINT.search(errors))


def condemn(clone: Path) -> None:
    """Tells every process that uses the clone. Removing a file works even on a full disk."""
    with suppress(OSError):
        (clone / "HEAD").unlink()


def is_condemned(clone: Path) -> bool:
    return clone.exists() and not (clone / "HEAD").is_file()


def suspect(git_dir: Path) -> None:
    """Raises if it is a clone in the cache. Those are whole, while a user's own may lack objects by design."""
    if is_clone(git_dir):
        condemn(git_dir)
        raise DamagedClone


def watched(git_dir: Path, result: git.Result) -> git.Result:
    if result.status == _FATAL or result.status < 0 or tells_of_damage(result.errors):
        suspect(git_dir)
    return result
