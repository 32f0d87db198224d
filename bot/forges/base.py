"""What the bot needs from a forge, and the plain data that passes either way.

A client serves one job in one thread. It never retries and never waits out a limit: it raises, and its caller decides.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum, StrEnum
from typing import Literal, Protocol
from urllib.parse import urlsplit

STATUS_NAME = "foreshock"
REQUEST_TIMEOUT_SECONDS = 30
PAGE_SIZE = 100

ForgeName = Literal["github", "gitlab", "gitea"]
# How far the bot's status on a commit has come.
Stage = Literal["missing", "running", "final"]

# Called before each write. It raises to stop a job that may no longer write.
WriteGuard = Callable[[], None]

# GitHub names a merge queue's branch after its pull request and the commit that it is built on.
QUEUE_BRANCHES = "heads/gh-readonly-queue/"
_QUEUE_BRANCH = re.compile(rf"refs/{QUEUE_BRANCHES}.+/pr-(?P<pull>\d+)-(?P<base>[0-9a-f]{{40}})")


def unguarded() -> None:
    pass


class ForgeError(Exception):
    """The text names the cause and holds no secret."""


class Temporary(ForgeError):
    """An outage. If the call was a write, it may have taken effect."""


class RateLimited(Temporary):
    def __init__(self, reason: str, wait: float = 60) -> None:
        super().__init__(reason)
        self.wait = wait


class NotReady(Temporary):
    """The forge has not yet caught up with a push."""


class Refused(ForgeError):
    """The forge understood and said no, so the same call will fail again."""

    def __init__(self, reason: str, status: int = 0) -> None:
        super().__init__(reason)
        self.status = status


@dataclass(frozen=True)
class Connection:
    """Where a forge is and who the bot is there: the owner of `token`, or a GitHub App."""

    forge: ForgeName
    # GitHub's API base, or another forge's own address.
    url: str
    token: str = field(default="", repr=False)
    app_id: str = ""
    private_key: str = field(default="", repr=False)
    # The gaps between calls that GitHub asks of its clients.
    pauses: bool = True


@dataclass(frozen=True)
class PullRef:
    # "owner/name", or a GitLab project's whole path.
    repository: str
    number: int


@dataclass(frozen=True)
class MergeGroupRef:
    """An entry of GitHub's merge queue, with the fields of its event."""

    repository: str
    head_ref: str
    head_sha: str
    base_sha: str

    @classmethod
    def of_branch(cls, repository: str, head_ref: str, head_sha: str) -> MergeGroupRef | None:
        branch = _QUEUE_BRANCH.fullmatch(head_ref)
        return cls(repository, head_ref, head_sha, branch["base"]) if branch else None

    @property
    def pull(self) -> PullRef:
        if not (branch := _QUEUE_BRANCH.fullmatch(self.head_ref)):
            raise Refused("the merge group's branch names no pull request")
        return PullRef(self.repository, int(branch["pull"]))


Ref = PullRef | MergeGroupRef


@dataclass(frozen=True)
class TrainCar:
    """A merge request on GitLab's merge train. Its commit holds the merge requests ahead of it too."""

    head_sha: str
    # The commit of the car just ahead. Empty for the first, which is built on the target branch.
    base_sha: str


@dataclass(frozen=True)
class User:
    login: str
    id: int


@dataclass(frozen=True)
class Pull:
    ref: PullRef
    open: bool
    author: User
    head_sha: str
    # The git refs, in the target repository, of the head and of the branch that it would join.
    head_ref: str
    base_ref: str
    url: str
    from_fork: bool


class Visibility(IntEnum):
    """Who can read a repository's code: its members, everyone who is signed in, or anyone."""

    PRIVATE = 0
    INTERNAL = 1
    PUBLIC = 2


@dataclass(frozen=True)
class CloneAccess:
    """A repository's git address, built from the configured forge, and what opens it."""

    url: str
    username: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class Comment:
    id: int
    author: User
    body: str
    created: datetime
    # More than an edit moves this.
    updated: datetime
    # Written by the identity that the bot runs as.
    own: bool
    url: str
    # The thread that it stands in, if any.
    thread: str | None = None


@dataclass(frozen=True)
class Anchor:
    """A line of the diff. An added line has no `old_line`, and a removed one no `new_line`."""

    old_path: str
    new_path: str
    old_line: int | None
    new_line: int | None
    # The head lines around it that a suggestion replaces too.
    above: int = 0
    below: int = 0


@dataclass(frozen=True)
class Draft:
    anchor: Anchor
    body: str


class State(StrEnum):
    """Final states, from best to worst."""

    SUCCESS = "success"
    # Passes, with something unchecked or only advised.
    NEUTRAL = "neutral"
    ERROR = "error"
    FAILURE = "failure"


@dataclass(frozen=True)
class Annotation:
    path: str
    line: int
    level: Literal["notice", "warning", "failure"]
    title: str
    message: str


@dataclass(frozen=True)
class Status:
    state: State
    # One line of plain text.
    title: str
    # These two are shown only by a check run. `details` is Markdown.
    details: str = ""
    annotations: tuple[Annotation, ...] = ()
    url: str = ""


@dataclass(frozen=True)
class Fact:
    """One line of `foreshock doctor`. `remedy` says what to change."""

    level: Literal["ok", "warning", "error"]
    text: str
    remedy: str = ""


@dataclass(frozen=True)
class Hook:
    """A webhook that leads to a foreshock server."""

    active: bool
    # The HTTP status of its latest delivery, or 0 for no answer. None if the forge has no delivery on record.
    answered: int | None = None


@dataclass(frozen=True)
class Wiring:
    """How a repository is set up for the bot. None stands for what the forge does not show to the bot."""

    default_branch: str
    # Whether a failing status keeps a pull request from merging into that branch.
    is_required: bool | None
    hooks: Sequence[Hook] | None
    # Whether something else shows that the repository's people want the bot's reviews.
    names_the_bot: bool

    @property
    def asks_for_reviews(self) -> bool:
        return self.names_the_bot or any(hook.active for hook in self.hooks or ())


def is_webhook_address(url: str, forge: ForgeName) -> bool:
    return urlsplit(url).path.rstrip("/").endswith(f"/webhooks/{forge}")


class Forge(Protocol):
    """The calls that a review makes to a forge."""

    connection: Connection
    web_url: str

    def repositories(self) -> Iterator[str]:
        """The repositories that the bot is installed on or may write to, without the archived."""

    def open_pulls(self, repository: str, base_ref: str = "") -> Iterator[Pull]:
        """All of them, or those into one branch."""

    def merge_groups(self, repository: str) -> Iterator[MergeGroupRef]: ...

    def train_car(self, pull: Pull) -> TrainCar | None:
        """Its place on a merge train, if that is where its status would now go."""

    def status_stage(self, ref: Ref, sha: str) -> Stage: ...

    def shows(self, ref: Ref, sha: str, status: Status) -> bool:
        """Whether finishing with this status would tell nobody anything new."""

    def pulls_with_head(self, repository: str, sha: str) -> Sequence[PullRef]:
        """The open ones."""

    def diagnose(self) -> Sequence[Fact]:
        """Checks the credentials and their permissions. Reports a failure as a fact, and does not raise."""

    def wiring(self, repository: str) -> Wiring:
        """Raises Refused if the bot cannot read the repository's code."""

    def pull(self, ref: PullRef) -> Pull: ...

    def peers(self, pull: Pull) -> Sequence[Pull]:
        """The open pull requests that now share a status with this head, itself included if it still has that head."""

    def remote(self, repository: str) -> CloneAccess: ...

    def file_url(self, repository: str, sha: str, path: str, line: int) -> str: ...

    def can_write(self, repository: str, user: User) -> bool | None:
        """None where the forge will not tell the bot."""

    def can_read(self, repository: str, user: User) -> bool:
        """False alike for a repository that does not exist and for one that the bot or the user cannot see."""

    def visibility(self, repository: str) -> Visibility: ...

    def is_bot(self, user: User) -> bool: ...

    def suggestion_tag(self, anchor: Anchor) -> str | None:
        """What follows the opening fence of a suggestion. None where the forge has none."""

    def comments(self, pull: Pull) -> Sequence[Comment]:
        """Everyone's, oldest first: on lines, in the conversation, and as the text of a review."""

    def was_edited(self, pull: Pull, comment: Comment) -> bool:
        """Whether its text has changed. True where the forge will not say."""

    def add_comment(self, pull: Pull, body: str) -> Comment: ...

    def reply(self, pull: Pull, comment: Comment, body: str) -> None:
        """To a comment that stands in a thread."""

    def edit_comment(self, pull: Pull, comment: Comment, body: str) -> None: ...

    def delete_comment(self, pull: Pull, comment: Comment) -> None: ...

    def add_threads(self, pull: Pull, drafts: Sequence[Draft]) -> Sequence[Draft]:
        """Returns the drafts whose place the forge refused."""

    def set_resolved(self, pull: Pull, threads: Sequence[Comment], resolved: bool) -> None:
        """Does nothing where the forge's release has no such call, or the bot lacks the permission."""

    def start_status(self, ref: Ref, sha: str) -> None: ...

    def finish_status(self, ref: Ref, sha: str, status: Status) -> None: ...
