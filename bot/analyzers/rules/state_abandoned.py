"""A state is left with no configuration."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.drafts.blame import Suspect, blame, in_base, in_head, value_of, whole_files
from bot.analyzers.drafts.drafting import ROOTS, changes, code, draft, run
from bot.analyzers.estate.workspaces import rename_followed
from bot.diff.change import Change
from bot.findings import Finding, Rule, Severity
from bot.hcl.values import Value, fingerprint, is_known
from bot.stacks.atlantis import ATLANTIS_FILES
from bot.terraform.eval.root import Backend

RULE = Rule("state-abandoned", Severity.WARNING, "A root is deleted or pointed at another state", goes_first=True)

_SAME_SERVICE = {"remote", "cloud"}
_OTHER_STATE = f"Terraform will use another state for {ROOTS}, and if it is empty, create everything again."
_LEFT_BEHIND = "The old state, and all that is in it, is left behind."


def check(change: Change) -> Iterator[Finding]:
    old, new = change.base.backend, change.head.backend
    if not old or change.head.published or not (new or change.head.top.is_comparable):
        return
    if change.base.top.is_complete and not any(change.base.objects):
        return
    if change.is_deleted:
        yield draft(
            change,
            RULE,
            "deleted",
            blame(change, in_base(filter(None, (old.site, change.base.description.declared_at)))),
            consequence=f"Whatever the state of {ROOTS} still holds will go on running, with nothing to manage it.",
            evidence=f"This deletes a root with the backend {code(old.type)}. Deleting files destroys nothing.",
            cure=f"Unless it is empty, first run {run(change, 'destroy')} there, or move its resources elsewhere.",
        )
    elif difference := _difference(old, new):
        yield draft(
            change,
            RULE,
            "backend",
            blame(change, _changed_settings(change, old, new), in_head([new.site] if new else ()), in_base([old.site])),
            consequence=_OTHER_STATE,
            evidence=f"{difference} {_LEFT_BEHIND}",
            cure=_cure(change, old, new),
            workspaces=rename_followed(change),
        )
    elif old.type not in _SAME_SERVICE:
        yield from _other_workspace(change)


def _other_workspace(change: Change) -> Iterator[Finding]:
    was, now = change.base.description.workspace, change.head.description.workspace
    if was and now and was != now:
        yield draft(
            change,
            RULE,
            "workspace",
            blame(change, whole_files(ATLANTIS_FILES)),
            consequence=_OTHER_STATE,
            evidence=f"The workspace changes from {code(was)} to {code(now)}. {_LEFT_BEHIND}",
            cure=f"Keep the old workspace, or copy its state: run {_copy(change)}.",
        )


def _copy(change: Change) -> str:
    return f"{run(change, 'state pull')} before this change and {run(change, 'state push')} after it"


def _cure(change: Change, old: Backend, new: Backend | None) -> str:
    """A `cloud` block refuses -migrate-state. Init offers to copy a state into one, and never out or between two."""
    copy = _copy(change)
    if new and new.type == "cloud" and old.type in _SAME_SERVICE:
        return f"Keep the old workspace, rename it where it is hosted, or copy its state: run {copy}."
    if old.type == "cloud":
        return f"Keep the old location, or copy the state: run {copy}."
    command = run(change, "init" if new and new.type == "cloud" else "init -migrate-state")
    return f"Keep the old location, or let {command} copy the state, in a checkout initialised before this change."


def _difference(old: Backend, new: Backend | None) -> str:
    if new is None:
        return (
            "" if old.type == "local" and "path" not in old.settings else f"This removes the {code(old.type)} backend."
        )
    if old.type != new.type and {old.type, new.type} != _SAME_SERVICE:
        return f"The backend changes from {code(old.type)} to {code(new.type)}."
    return " ".join(_describe(name, old.location[name], new.location[name]) for name in _changed(old, new))


def _changed(old: Backend, new: Backend) -> list[str]:
    # A setting that one side leaves out may come from -backend-config.
    return [
        name
        for name, value in old.location.items()
        if name in new.location
        and fingerprint(value) != fingerprint(new.location[name])
        and is_known(value) == is_known(new.location[name])
    ]


def _changed_settings(change: Change, old: Backend, new: Backend | None) -> Iterator[Suspect]:
    top = change.head.top
    if new and new.type == old.type and top.module and top.module.backend:
        names = {name.rpartition(".")[2] for name in _changed(old, new)}
        written = [argument for argument in top.module.backend.all_arguments() if argument.attribute.name in names]
        yield from value_of(change, change.head, top, written)


def _describe(name: str, was: Value, now: Value) -> str:
    return f"The backend's {code(name)} {changes(was, now, f'backend.{name}')}."
