"""What a change to a published module means for its next release, as plain data.

Texts are sentences, in which whatever comes from a repository stands in a code span.
"""

from __future__ import annotations

from enum import StrEnum

from msgspec import Struct

from bot.forecasts import Place


class Bump(StrEnum):
    """The part of the version number to raise, the gravest first."""

    MAJOR = "major"
    MINOR = "minor"
    PATCH = "patch"

    @property
    def rank(self) -> int:
        return list(Bump).index(self)


class Reason(Struct, frozen=True):
    bump: Bump
    text: str
    # The directory of the module.
    module: str
    place: Place | None = None
    # False if it depends on what callers pass.
    sure: bool = True


class UpgradeNote(Struct, frozen=True):
    """What some callers must do before they take the release."""

    text: str
    # Each one's name, and the line of its repository to look at.
    callers: tuple[tuple[str, Place], ...]


class Reception(Struct, frozen=True):
    """How the roots that call the module take the change. Each count but the first is a part of `total`."""

    repositories: int
    total: int
    # Those with a finding, and those of them that take the change at their next `init`.
    affected: int
    unasked: int
    # Those that do not fit the module as it was, and so say nothing about the change.
    behind: int
    unchecked: int
    notes: tuple[UpgradeNote, ...] = ()
    # The `moved` blocks that the module should ship: each one's directory, `from` and `to`.
    moves: tuple[tuple[str, str, str], ...] = ()
    # The name of each caller that is behind, and why it is. One that may not be named is left out.
    why_behind: tuple[tuple[str, str], ...] = ()


class Release(Struct, frozen=True):
    # The gravest first.
    reasons: tuple[Reason, ...]
    # False if a part of the change was not checked, so that the bump is only a lower bound.
    is_complete: bool = True
    callers: Reception | None = None

    @property
    def bump(self) -> Bump:
        return self.reasons[0].bump if self.reasons else Bump.PATCH
