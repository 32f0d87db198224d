"""What a plan does to an instance, and why, as plain data."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import Enum, auto
from functools import cached_property
from typing import Literal

from msgspec import Struct, field

from bot.diff.actions import Action as Action
from bot.diff.state import Tracked
from bot.hcl.values import Value, fingerprint
from bot.hcl.values.equivalence import differ_in_kind
from bot.providers.answers import Answer, ArgumentPath
from bot.providers.edits import Edit
from bot.terraform.addresses import Address
from bot.terraform.eval.instances import Instance


class Doubt(Enum):
    # Its key, or whether it has one, cannot be computed.
    KEYS = auto()
    # Where it would be, a file or a module could not be read.
    UNREAD = auto()


class Pending(Struct, frozen=True):
    """The symbol of an attribute that the plan shows as "known after apply", or may show so."""

    # A resource instance or a data source of the head.
    address: Address
    attribute: ArgumentPath
    sure: bool


class Reason(Struct, frozen=True):
    """One thing that replaces an object. An empty path stands for `replace_triggered_by`."""

    path: ArgumentPath
    old: Value
    new: Value
    answer: Answer
    # The resource or data source that the new value waits for, or whose change is the trigger.
    upstream: Address | None = None
    # The whole argument before and after, where `old` and `new` are only those of one case.
    all_cases: tuple[Value, Value] | None = None

    @property
    def is_one_case(self) -> bool:
        """Whether the values are those of one case, such as one workspace, in which the replacement is sure."""
        return self.all_cases is not None


class Updates(Struct, frozen=True):
    edits: tuple[Edit, ...] = ()
    # What one of those arguments waits for.
    waits_for: Address | None = None


class Outcome(Struct, eq=False, dict=True):
    """What becomes of one instance, and why.

    The forecast tells whether it comes, goes or stays, and the plan then how it changes.
    """

    tracked: Tracked
    successor: Instance | None = None
    # Why it may leave its address, where that is not known.
    doubt: Doubt | None = None
    # For one that leaves, how many steps of its address the head still has. The next step is the cause.
    kept_steps: int = 0
    is_forgotten: bool = False
    # How an instance that the base lacks comes to be.
    arrival: Literal[Action.CREATE, Action.IMPORT] | None = None
    # What replaces it; the surest first.
    reasons: list[Reason] = field(default_factory=list)
    # Deferred, as the arguments that cannot replace, such as policies, are the largest, and trying a fix needs few.
    find_updates: Callable[[], Updates] = Updates

    @property
    def old(self) -> Instance:
        """For an object that is created or imported, this is `new`."""
        return self.tracked.instance

    @property
    def new(self) -> Instance:
        assert self.successor
        return self.successor

    @property
    def address(self) -> Address:
        """After moves."""
        return self.tracked.address

    @property
    def is_object(self) -> bool:
        return self.old.is_object

    @property
    def action(self) -> Action:
        """The gravest that the plan may take."""
        if not self.stays:
            return Action.FORGET if self.is_forgotten else Action.DELETE
        if self.reasons:
            return Action.REPLACE
        return self.arrival or (Action.UPDATE if self.changes else Action.NO_OP)

    @property
    def stays(self) -> bool:
        return self.successor is not None and not self.doubt

    @property
    def is_moved(self) -> bool:
        return self.is_object and self.successor is not None and self.old.address != self.address

    @property
    def is_deleted(self) -> bool:
        return not (self.successor or self.doubt or self.is_forgotten)

    @cached_property
    def _updates(self) -> Updates:
        # An object that depends on itself then sees none.
        find, self.find_updates = self.find_updates, Updates
        return find()

    @property
    def edits(self) -> tuple[Edit, ...]:
        return self._updates.edits

    @property
    def updates(self) -> Mapping[str, Answer]:
        """Whether each top-level argument that differs is a change to the provider."""
        sure = {edit.path[0] for edit in self.edits if edit.is_sure}
        return {str(edit.path[0]): Answer.YES if edit.path[0] in sure else Answer.MAYBE for edit in self.edits}

    def alters(self, name: str) -> Answer:
        """Whether an argument gets another value, and not only another mark."""
        edits = (edit for edit in self.edits if edit.path[0] == name)
        is_altered = any(
            fingerprint(edit.old) != fingerprint(edit.new) or differ_in_kind(edit.old, edit.new) for edit in edits
        )
        return self.updates[name] if is_altered else Answer.NO

    @property
    def replaces(self) -> Answer:
        """Where the object exists."""
        return self.reasons[0].answer if self.reasons else Answer.NO

    @property
    def changes(self) -> Answer:
        return Answer.YES if self.replaces is Answer.YES else max([self.replaces, *self.updates.values()])

    @property
    def upstream(self) -> Address | None:
        return self.reasons[0].upstream if self.reasons else self._updates.waits_for

    @property
    def paths(self) -> list[ArgumentPath]:
        """The argument that replaces it, or else those that are updated; the surest first."""
        if self.reasons:
            return [self.reasons[0].path]
        return [(name,) for name, answer in sorted(self.updates.items(), key=lambda entry: -entry[1]) if answer]

    @property
    def is_sure(self) -> bool:
        """Whether the object surely exists, and the plan surely takes that action."""
        if not self.stays:
            return not self.doubt and self.old.is_certain and not self.old.is_module
        answer = self.replaces or (Answer.YES if self.arrival else self.changes)
        return answer is not Answer.MAYBE and self.old.is_certain and self.new.is_certain

    @property
    def is_surely_replaced(self) -> bool:
        return self.replaces is Answer.YES and self.old.is_certain and self.new.is_certain
