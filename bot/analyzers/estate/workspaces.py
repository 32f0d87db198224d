"""A workspace of HCP Terraform keeps its state when it is renamed, and any root may be the one that renames it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from bot.diff.change import Change
from bot.hcl.values import fingerprint

_WORKSPACE = "tfe_workspace"
_NAME = "workspaces.name"


class Rename(NamedTuple):
    old: str
    new: str


def renames_made(change: Change) -> Iterator[Rename]:
    """The workspaces that this root manages and gives another name."""
    if change.is_deleted or not any(_WORKSPACE in each.names_by_kind for _, each in change.head.loaded):
        return
    for outcome in change.forecast.outcomes:
        if outcome.successor and outcome.address[-1].kind == _WORKSPACE:
            old, new = (instance.arguments.get("name") for instance in (outcome.old, outcome.successor))
            if isinstance(old, str) and isinstance(new, str) and old != new:
                yield Rename(old, new)


def rename_followed(change: Change) -> Rename | None:
    """Set if the name of its workspace is all that changes in where this root keeps its state."""
    if not change.base.backend or not change.head.backend:
        return None
    was, now = change.base.backend.location, change.head.backend.location
    differing = {name for name in was.keys() & now.keys() if fingerprint(was[name]) != fingerprint(now[name])}
    old, new = was.get(_NAME), now.get(_NAME)
    return Rename(old, new) if differing == {_NAME} and isinstance(old, str) and isinstance(new, str) else None
