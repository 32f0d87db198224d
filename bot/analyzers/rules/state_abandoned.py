"""A state is left with no configuration."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec.structs import replace

from bot.analyzers.drafts.blame import Suspect, blame, in_base, in_head, value_of, whole_files
from bot.analyzers.drafts.drafting import ROOTS, as_guess, changes, code, draft, failure, listing, run, shown
from bot.analyzers.estate.workspaces import rename_followed
from bot.diff.change import Change
from bot.diff.partial_strings import differ_in_text
from bot.findings import Finding, Rule, Severity, agreeing
from bot.hcl.values import Value, fingerprint, is_known
from bot.providers.catalogue import is_precious
from bot.redaction import public_url
from bot.stacks.atlantis import ATLANTIS_FILES
from bot.terraform.addresses import block_path
from bot.terraform.config.description import UNKNOWN_BACKEND
from bot.terraform.eval.encryption import PLAIN, encryption_of
from bot.terraform.eval.root import Backend, Root
from bot.terraform.eval.states import DEFAULT_WORKSPACE, state_of

RULE = Rule("state-abandoned", Severity.WARNING, "A root is deleted or pointed at another state", goes_first=True)

_PREFIX = "workspace_key_prefix"
_SAME_SERVICE = {"remote", "cloud"}
_OTHER_STATE = f"Terraform {{}} use another state for {ROOTS}, and if it is empty, create everything again."
_LEFT_BEHIND = "The old state, and all that is in it, is left behind."
_COMPUTED = "is computed in another way"
_NOT_TOLD = "The files do not tell whether that names the same state. If not, the old one is left behind."


def check(change: Change) -> Iterator[Finding]:
    found = list(_findings(change))
    if found and (not change.base.top.is_complete or any(change.base.objects)):
        yield from found


def _findings(change: Change) -> Iterator[Finding]:
    old, new = change.base.backend, change.head.backend
    if old and new and (_PREFIX in old.settings) != (_PREFIX in new.settings) and _has_workspaces(change.base):
        old, new = (replace(each, settings={_PREFIX: "env:", **each.settings}) for each in (old, new))
    if not old or change.head.published or not (new or change.head.top.is_comparable):
        return
    if change.is_deleted:
        kind = "a backend" if old.type == UNKNOWN_BACKEND else f"the backend {code(old.type)}"
        yield draft(
            change,
            RULE,
            "deleted",
            blame(change, in_base(filter(None, (old.site, change.base.description.declared_at)))),
            consequence=f"Whatever the state of {ROOTS} still holds will go on running, with nothing to manage it.",
            evidence=f"This deletes a root with {kind}. Deleting files destroys nothing." + _holdings(change.base),
            cure=f"Unless it is empty, first run {run(change, 'destroy')} there, or move its resources elsewhere.",
        )
    elif difference := _difference(old, new):
        is_sure = _surely_differ(old, new)
        yield draft(
            change,
            RULE,
            "backend",
            blame(change, _changed_settings(change, old, new), in_head([new.site] if new else ()), in_base([old.site])),
            consequence=_OTHER_STATE.format("will" if is_sure else "may"),
            evidence=f"{difference} {_LEFT_BEHIND if is_sure else _NOT_TOLD}",
            is_sure=is_sure,
            cure=_cure(change, old, new),
            workspaces=rename_followed(change),
        )
    elif old.type not in _SAME_SERVICE:
        yield from _other_workspace(change)
    if not change.is_deleted and change.head.top.is_complete:
        yield from _unreadable(change)


def _holdings(root: Root) -> str:
    """Much of it may lie in modules, of which the diff shows nothing."""
    precious = shown(block_path(each.address) for each in root.objects if is_precious(each.address[-1].kind))
    return f" Among what it manages {agreeing(precious, 'is', 'are')} {listing(precious)}." if precious else ""


def _has_workspaces(root: Root) -> bool:
    state = state_of(root)
    return state is not None and state.workspace != DEFAULT_WORKSPACE


def _location(backend: Backend) -> dict[str, Value]:
    """Of a connection string for PostgreSQL, in either of its forms, only the host and the database count."""
    if not isinstance(connection := backend.settings.get("conn_str"), str):
        return backend.location
    settings = dict(re.findall(r"(?:^|\s)(host|dbname)\s*=\s*'?([^\s']*)", connection))
    url = re.sub(r"^\w+://|:\d+(?=/|$)", "", public_url(connection))
    database = url if "://" in connection else f"{settings.get('host', '')}/{settings.get('dbname', '')}"
    return backend.location | {"conn_str": database}


def _unreadable(change: Change) -> Iterator[Finding]:
    """OpenTofu files the key of an encrypted state under the name of its key provider."""
    old, new = encryption_of(change.base), encryption_of(change.head)
    if not (old or new) or (old and new and old.writes in new.reads) or (not old and new and PLAIN in new.reads):
        return
    if old and not new and old.writes == PLAIN:
        return
    place = blame(change, in_head([new.site] if new else ()), in_base([old.site] if old else ()))
    was = f"encrypted under the key provider {code(old.writes)}" if old and old.writes != PLAIN else "not encrypted"
    finding = failure(
        change,
        RULE,
        "encryption",
        place,
        consequence=f"OpenTofu will no longer be able to read the state of {ROOTS}.",
        evidence=f"The state is {was}, and neither the `method` of `state` nor a `fallback` reads that any more.",
        cure="Keep the old method, with its key provider under the old name, as a `fallback` until the next apply.",
    )
    yield finding if old and new else as_guess(finding, "That holds unless `TF_ENCRYPTION` makes up for it.")


def _other_workspace(change: Change) -> Iterator[Finding]:
    was, now = change.base.description.workspace, change.head.description.workspace
    if was and now and was != now:
        yield draft(
            change,
            RULE,
            "workspace",
            blame(change, whole_files(ATLANTIS_FILES)),
            consequence=_OTHER_STATE.format("will"),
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
        kind = "" if old.type == UNKNOWN_BACKEND else f"{code(old.type)} "
        return "" if old.type == "local" and "path" not in old.settings else f"This removes the {kind}backend."
    if _is_of_another_type(old, new):
        is_computed = UNKNOWN_BACKEND in (old.type, new.type)
        return f"The backend {_COMPUTED if is_computed else f'changes from {code(old.type)} to {code(new.type)}'}."
    was, now = _location(old), _location(new)
    told = {
        name: changes(was[name], now[name], f"backend.{name}") if differ_in_text(was[name], now[name]) else _COMPUTED
        for name in _changed(old, new)
    }
    return " ".join(f"The backend's {code(name)} {how}." for name, how in told.items())


def _is_of_another_type(old: Backend, new: Backend) -> bool:
    return old.type != new.type and {old.type, new.type} != _SAME_SERVICE


def _surely_differ(old: Backend, new: Backend | None) -> bool:
    """Two expressions that cannot be computed may well give one value."""
    if new is None:
        return True
    if _is_of_another_type(old, new):
        return UNKNOWN_BACKEND not in (old.type, new.type)
    was, now = _location(old), _location(new)
    return any(differ_in_text(was[name], now[name]) for name in _changed(old, new))


def _changed(old: Backend, new: Backend) -> list[str]:
    # A setting that one side leaves out or empty may come from -backend-config.
    return [
        name
        for name, value in _location(old).items()
        if name in _location(new)
        and "" not in (value, _location(new)[name])
        and fingerprint(value) != fingerprint(_location(new)[name])
        and is_known(value) == is_known(_location(new)[name])
    ]


def _changed_settings(change: Change, old: Backend, new: Backend | None) -> Iterator[Suspect]:
    top = change.head.top
    if new and new.type == old.type and top.module and top.module.backend:
        names = {name.rpartition(".")[2] for name in _changed(old, new)}
        written = [argument for argument in top.module.backend.all_arguments() if argument.attribute.name in names]
        yield from value_of(change, change.head, top, written)
