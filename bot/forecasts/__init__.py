"""What a plan will do in one root, as plain data. Every text is raw, and already free of what may be secret."""

from __future__ import annotations

from enum import StrEnum
from typing import Literal

from msgspec import Struct

from bot.diff.actions import Action

AFTER_APPLY = "(known after apply)"
# The fields of a `RootForecast` that list addresses.
ADDRESS_LISTS = (
    *("destroyed", "undecided", "replaced", "maybe_replaced", "updated", "maybe_updated"),
    *("created", "forgotten", "imported"),
)


class Place(Struct, frozen=True):
    """A line as it stands in the pull request's diff: in the head, or in the merge base if it was deleted."""

    path: str
    line: int
    side: Literal["head", "base"] = "head"


class Grant(Struct, frozen=True):
    """What a policy comes to say, or no longer says, of some actions, resources or principals."""

    is_gained: bool
    effect: Literal["allow", "deny"]
    actions: tuple[str, ...] = ()
    resources: tuple[str, ...] = ()
    principals: tuple[str, ...] = ()
    is_conditional: bool = False


class ValueChange(Struct, frozen=True):
    """An argument, a default or a constraint that differs. A value that may not be shown is `MASK`."""

    name: str
    # None where it is not set.
    old: str | None
    new: str | None
    sure: bool = True
    forces_replacement: bool = False
    # For an argument that holds a policy.
    grants: tuple[Grant, ...] = ()


class CauseKind(StrEnum):
    # One of its arguments differs.
    ARGUMENT = "argument"
    # Its `replace_triggered_by` names what it follows.
    TRIGGER = "trigger"
    # It is a data source that waits for what it follows.
    DEPENDENCY = "dependency"
    # Its block, or a call around it, is added or deleted.
    BLOCK = "block"
    # The `count` or `for_each` of its block, or of a call around it, gives other keys.
    KEYS = "keys"
    # A `moved`, `removed` or `import` block says so.
    STATEMENT = "statement"
    # Where it would be, a file or a module could not be read.
    UNREAD = "unread"


class Cause(Struct, frozen=True):
    """Why an instance changes."""

    kind: CauseKind
    # The changed line that it comes from.
    place: Place
    # The argument; `count` or `for_each`; or the keyword of the statement.
    argument: str = ""
    # The call around it whose block or keys are the cause, if its own are not.
    call: str = ""
    # In a cascade, the instance whose change sets off this one, and the first of all. Both have a change too.
    follows: str = ""
    origin: str = ""
    # If it is not sure, the values that would settle it, such as `var.env`.
    waits_for: tuple[str, ...] = ()
    # The lines between the instance and `place`, nearest to the instance first.
    through: tuple[Place, ...] = ()


class InstanceChange(Struct, frozen=True):
    """One line of the plan."""

    address: str
    action: Action
    # An unsure deletion is "undecided", and the others are a "maybe".
    sure: bool
    cause: Cause
    # Those that force a replacement come first.
    arguments: tuple[ValueChange, ...] = ()
    moved_from: str = ""


class ModuleUpgrade(Struct, frozen=True):
    """A call that takes another release of its module, and what that means for this caller."""

    call: str
    # Versions, or git refs.
    old: str
    new: str
    # The variables whose default changes and that the call does not set.
    defaults: tuple[ValueChange, ...] = ()
    # The providers, and `terraform` itself, of which it needs a newer release.
    constraints: tuple[ValueChange, ...] = ()
    # The address of its upgrade guide or changelog, and which of the two that is.
    link: str = ""
    link_title: str = ""


class RootForecast(Struct, frozen=True):
    """Instance addresses as Terraform prints them. A root with several deployments lists their union."""

    path: str
    destroyed: tuple[str, ...] = ()
    undecided: tuple[str, ...] = ()
    created: tuple[str, ...] = ()
    moved: tuple[tuple[str, str], ...] = ()
    forgotten: tuple[str, ...] = ()
    imported: tuple[str, ...] = ()
    # Neither is among the destroyed. The second depends on a value or a condition that cannot be computed.
    replaced: tuple[str, ...] = ()
    maybe_replaced: tuple[str, ...] = ()
    # In place. Neither is among those that are replaced, or may be.
    updated: tuple[str, ...] = ()
    maybe_updated: tuple[str, ...] = ()
    # One for each address above, and for each data source in a cascade; the gravest first.
    changes: tuple[InstanceChange, ...] = ()
    upgrades: tuple[ModuleUpgrade, ...] = ()
    published: bool = False
    # The name of a deployment; and in a root that has some, the forecast of each.
    deployment: str = ""
    deployments: tuple[RootForecast, ...] = ()
