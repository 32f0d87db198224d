"""What a verdict rested on, kept so that it can be told later whether the verdict still holds."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel

from bot.forges.base import Pull, State, Status
from bot.review.footprint import Footprint


class Position(BaseModel, frozen=True):
    """What a pull request would merge, and where."""

    number: int
    head_sha: str
    base_ref: str

    @classmethod
    def of(cls, pull: Pull) -> Position:
        return cls(number=pull.ref.number, head_sha=pull.head_sha, base_ref=pull.base_ref)


class Basis(BaseModel, frozen=True):
    version: Literal[1] = 1
    position: Position
    # A tip of the target branch at which the verdict is known to hold.
    base_sha: str
    state: State
    title: str
    # None if any move of the target branch may change the verdict.
    footprint: Footprint | None = None
    # The other pull requests with this head, whose verdicts count too.
    peers: tuple[Position, ...] = ()
    # A digest of the commands in the comments. None if there are none, and none could change the verdict.
    commands: str | None = None
    has_acceptances: bool = False

    @property
    def status(self) -> Status:
        return Status(self.state, self.title)
