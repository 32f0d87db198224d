"""What the queue stores. A job only names what to look at: the worker asks the forge how that stands now."""

from __future__ import annotations

import random
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from bot.forges.base import ForgeName, MergeGroupRef, PullRef, Ref

MAX_ATTEMPTS = 20
BACKOFF_FACTOR = 1.5
# As a multiple of the first wait.
MAX_BACKOFF = 60

# These end up in URLs, paths and git's arguments, so no part may be a dot segment or look like an option.
_SEGMENT = r"\.*[A-Za-z0-9_-][A-Za-z0-9_.-]*"
Repository = Annotated[str, Field(pattern=rf"^{_SEGMENT}(/{_SEGMENT})+$", max_length=1000)]
Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?$")]
Number = Annotated[int, Field(gt=0, lt=2**63, strict=True)]


class PullTarget(BaseModel, frozen=True):
    kind: Literal["pull"] = "pull"
    repository: Repository
    number: Number

    @property
    def ref(self) -> Ref:
        return PullRef(self.repository, self.number)

    def __str__(self) -> str:
        return f"{self.repository}#{self.number}"


class MergeGroupTarget(BaseModel, frozen=True):
    kind: Literal["merge_group"] = "merge_group"
    repository: Repository
    head_ref: str = Field(pattern=r"^refs/heads/[^\x00-\x20\x7f~^:?*\[\\]+$", max_length=1000)
    head_sha: Sha
    base_sha: Sha

    @property
    def ref(self) -> Ref:
        return MergeGroupRef(self.repository, self.head_ref, self.head_sha, self.base_sha)

    def __str__(self) -> str:
        return f"{self.repository}#queue-{self.head_sha}"


class CommitTarget(BaseModel, frozen=True):
    """Every open pull request with this head."""

    kind: Literal["commit"] = "commit"
    repository: Repository
    sha: Sha

    def __str__(self) -> str:
        return f"{self.repository}@{self.sha}"


class SweepTarget(BaseModel, frozen=True):
    """The open pull requests that lack a final status, in one repository or in all."""

    kind: Literal["sweep"] = "sweep"
    repository: Repository | None = None

    def __str__(self) -> str:
        return self.repository or "*"


class StatusTarget(BaseModel, frozen=True):
    """One pull request of a sweep. Each is a job, so that a fault or a rate limit does not undo the sweep so far."""

    kind: Literal["status"] = "status"
    repository: Repository
    number: int
    sha: Sha

    def __str__(self) -> str:
        return f"{self.repository}#status-{self.number}"


class MergeQueueTarget(BaseModel, frozen=True):
    """The part of a sweep that looks for merge groups with no final status."""

    kind: Literal["merge_queue"] = "merge_queue"
    repository: Repository

    def __str__(self) -> str:
        return f"{self.repository}#queue"


class PipelineTarget(BaseModel, frozen=True):
    """A GitLab pipeline, which lacks the status if it started after the review. A branch's names no merge request."""

    kind: Literal["pipeline"] = "pipeline"
    repository: Repository
    sha: Sha
    number: Number | None = None

    def __str__(self) -> str:
        return f"{self.repository}#pipeline-{self.number or self.sha}"


# These only find out what there is to review.
Lookup = CommitTarget | SweepTarget | StatusTarget | MergeQueueTarget | PipelineTarget
Target = PullTarget | MergeGroupTarget | Lookup


def target_of(ref: Ref) -> Target:
    return PullTarget(**vars(ref)) if isinstance(ref, PullRef) else MergeGroupTarget(**vars(ref))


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

    @property
    def key(self) -> str:
        """Jobs with one key run one at a time, and any one of them does the work of all."""
        return f"{self.forge}:{self.target}".lower()

    @property
    def retry_rank(self) -> tuple[bool, int]:
        """Of several jobs with one key, the one that has failed least is kept."""
        return self.failure is not None, self.attempt

    @property
    def is_review(self) -> bool:
        return isinstance(self.target, PullTarget | MergeGroupTarget)

    @property
    def is_sweep(self) -> bool:
        return isinstance(self.target, SweepTarget | StatusTarget | MergeQueueTarget)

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
        """None if there is no status to put the reason in, or if posting it is what failed."""
        if not self.is_review or self.failure is not None:
            return None
        return self.model_copy(update={"attempt": 0, "failure": reason})
