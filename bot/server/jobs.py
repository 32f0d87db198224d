"""What the queue stores. A job only names what to look at: the worker asks the forge how that stands now."""

from __future__ import annotations

import random
from typing import Literal

from pydantic import BaseModel, Field

from bot.forges.base import ForgeName
from bot.forges.targets import (
    CallersTarget,
    IndexTarget,
    MergeGroupTarget,
    MergeQueueTarget,
    PullTarget,
    StatusTarget,
    SweepTarget,
    Target,
)

MAX_ATTEMPTS = 20
BACKOFF_FACTOR = 1.5
# As a multiple of the first wait.
MAX_BACKOFF = 60


class Job(BaseModel, frozen=True):
    """One piece of work in the queue."""

    version: Literal[1] = 1
    forge: ForgeName
    target: Target = Field(discriminator="kind")
    delivery: str = ""
    # How many tries came before this one.
    attempt: int = 0
    # Set once the review is given up: all that is left to do is to post this as an error status.
    failure: str | None = None
    # Nobody asked for this review, so it writes only what has changed, and shows no running status.
    follow_up: bool = False

    @property
    def key(self) -> str:
        """Jobs with one key run one at a time, and any one of them does the work of all."""
        return f"{self.forge}:{self.target}".lower()

    @property
    def retry_rank(self) -> tuple[bool, int, bool]:
        """Of several jobs with one key, the one that has failed least is kept."""
        return self.failure is not None, self.attempt, self.follow_up

    @property
    def is_review(self) -> bool:
        return isinstance(self.target, PullTarget | MergeGroupTarget)

    @property
    def is_sweep(self) -> bool:
        return isinstance(self.target, SweepTarget | StatusTarget | MergeQueueTarget | IndexTarget)

    @property
    def is_last_attempt(self) -> bool:
        return self.attempt + 1 >= MAX_ATTEMPTS

    def backoff(self, first_wait: float) -> float:
        return first_wait * min(BACKOFF_FACTOR**self.attempt, MAX_BACKOFF) * random.uniform(0.75, 1.25)

    def retried(self, reason: str) -> Job | None:
        if self.is_last_attempt:
            return self.given_up(f"Gave up after {MAX_ATTEMPTS} tries: {reason}")
        return self.model_copy(update={"attempt": self.attempt + 1})

    def given_up(self, reason: str) -> Job | None:
        """None if there is no status or waiting review to tell, or if posting it is what failed."""
        if not (self.is_review or isinstance(self.target, CallersTarget)) or self.failure is not None:
            return None
        return self.model_copy(update={"attempt": 0, "failure": reason})
