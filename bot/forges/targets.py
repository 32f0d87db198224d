"""What an event asks the bot to look at. Nothing but names, numbers and commit ids is taken from a payload."""

from __future__ import annotations

import zlib
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from bot.forges.base import MergeGroupRef, PullRef, Ref

# These end up in URLs, paths and git's arguments, so no part may be a dot segment or look like an option.
_SEGMENT = r"\.*[A-Za-z0-9_-][A-Za-z0-9_.-]*"
Repository = Annotated[str, Field(pattern=rf"^{_SEGMENT}(/{_SEGMENT})+$", max_length=1000)]
Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?$")]
BranchRef = Annotated[str, Field(pattern=r"^refs/heads/[^\x00-\x20\x7f~^:?*\[\\]+$", max_length=1000)]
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
    head_ref: BranchRef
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
    """The open pull requests whose status is missing or out of date, in one repository or in all."""

    kind: Literal["sweep"] = "sweep"
    repository: Repository | None = None
    # Looks among the repositories that have sent no webhook yet, whose first may have come while the server was down.
    unheard: bool = False

    def __str__(self) -> str:
        return (self.repository or "*") + ("#unheard" if self.unheard else "")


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
    """A pipeline, which lacks the status if it started after the review. A branch's names no merge request."""

    kind: Literal["pipeline"] = "pipeline"
    repository: Repository
    sha: Sha
    number: Number | None = None

    def __str__(self) -> str:
        return f"{self.repository}#pipeline-{self.number or self.sha}"


class BranchTarget(BaseModel, frozen=True):
    """The open pull requests into a branch that may have moved."""

    kind: Literal["branch"] = "branch"
    repository: Repository
    base_ref: BranchRef

    def __str__(self) -> str:
        # Branches can differ by case alone, and the keys of jobs cannot.
        checksum = zlib.crc32(self.base_ref.encode())
        return f"{self.repository}#branch-{self.base_ref.removeprefix('refs/heads/')}-{checksum:08x}"


class CommandsTarget(BaseModel, frozen=True):
    """A pull request whose commands may have changed, where no event says so."""

    kind: Literal["commands"] = "commands"
    repository: Repository
    number: Number

    def __str__(self) -> str:
        return f"{self.repository}#commands-{self.number}"


class CallersTarget(BaseModel, frozen=True):
    """The callers in one repository, for which a module's review waits. No event asks for this."""

    kind: Literal["callers"] = "callers"
    review: PullTarget | MergeGroupTarget
    # The pull request whose author's access counts, and the commits that are compared.
    number: Number
    base_sha: Sha
    head_sha: Sha
    # Stands for the repository.
    part: str = ""

    @property
    def repository(self) -> str:
        return self.review.repository

    @property
    def round(self) -> str:
        return f"{self.number}-{self.base_sha}-{self.head_sha}"

    def __str__(self) -> str:
        return f"{self.review}-callers-{self.round}-{self.part}"


class IndexTarget(BaseModel, frozen=True):
    """A repository that some module's policy names as a caller, and that has been pushed to."""

    kind: Literal["index"] = "index"
    repository: Repository

    def __str__(self) -> str:
        return f"{self.repository}#index"


# These only find out what there is to review.
Lookup = CommitTarget | SweepTarget | StatusTarget | MergeQueueTarget | PipelineTarget | BranchTarget | CommandsTarget
Target = PullTarget | MergeGroupTarget | CallersTarget | IndexTarget | Lookup


def target_of(ref: Ref) -> Target:
    return PullTarget(**vars(ref)) if isinstance(ref, PullRef) else MergeGroupTarget(**vars(ref))
