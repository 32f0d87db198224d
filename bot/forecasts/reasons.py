"""Why a line of the forecast is there, in a few words of raw text that every format shares."""

from __future__ import annotations

from collections.abc import Sequence

from bot.diff.actions import Action
from bot.forecasts import AFTER_APPLY, Cause, CauseKind, Grant, InstanceChange, ValueChange
from bot.redaction import MASK

_MOST_NAMED = 3
_VERBS = {"allow": "allows", "deny": "denies"}


def reason(change: InstanceChange) -> str:
    """Such as "storage_encrypted: false → true". It leaves out the changed line, which is `change.cause.place`."""
    cause = change.cause
    parts = [_gist(change)]
    if cause.follows and cause.kind is CauseKind.ARGUMENT:
        parts.append(f"follows {cause.follows}")
    if cause.origin != cause.follows:
        parts.append(f"set off by {cause.origin}")
    if change.moved_from and change.action is not Action.MOVE:
        parts.append(f"moved from {change.moved_from}")
    if cause.waits_for:
        parts.append(f"depends on {_some(cause.waits_for)}")
    return "; ".join(parts)


def difference(value: ValueChange) -> str:
    if value.grants:
        return _some([*map(_granted, value.grants)], "; ")
    if value.new == AFTER_APPLY:
        return f"{value.name} {'is' if value.sure else 'may be'} known only after the apply"
    if (
        value.old == value.new
        or {value.old, value.new} <= {MASK, None}
        or (not value.sure and MASK in (value.old, value.new))
    ):
        verbs = ("is now set", "may now be set") if value.old is None else ("changes", "may change")
        verbs = ("is no longer set", "may no longer be set") if value.new is None else verbs
        return f"{value.name} {verbs[not value.sure]}"
    old, new = ("(not set)" if side is None else side or '""' for side in (value.old, value.new))
    return f"{value.name}: {old} → {new}"


def _gist(change: InstanceChange) -> str:
    cause = change.cause
    match cause.kind:
        case CauseKind.ARGUMENT:
            forcing = [each for each in change.arguments if each.forces_replacement]
            return _some([*map(difference, forcing or change.arguments)]) or "its arguments change"
        case CauseKind.TRIGGER:
            return f"replace_triggered_by names {cause.follows}"
        case CauseKind.DEPENDENCY:
            return f"waits for {cause.follows}"
        case CauseKind.BLOCK:
            return f"{cause.call or 'the block'} is {'new' if change.action is Action.CREATE else 'deleted'}"
        case CauseKind.KEYS:
            return _keys(cause, change.sure)
        case CauseKind.STATEMENT:
            return f"moved from {change.moved_from}" if change.action is Action.MOVE else f"{cause.argument} block"
        case CauseKind.UNREAD:
            return "its module could not be read"


def _keys(cause: Cause, sure: bool) -> str:
    holder = f" of {cause.call}" if cause.call else ""
    return f"{cause.argument or 'the key'}{holder} {'changes' if sure else 'may change'}"


def _granted(grant: Grant) -> str:
    objects = (
        ("", grant.actions),
        ("on ", () if grant.resources == ("*",) and not grant.is_gained else grant.resources),
        ("for ", grant.principals),
    )
    what = " ".join(word + _some(names) for word, names in objects if names)
    proviso = " under a condition" if grant.is_conditional else ""
    return f"{'now' if grant.is_gained else 'no longer'} {_VERBS[grant.effect]} {what}{proviso}"


def _some(items: Sequence[str], separator: str = ", ") -> str:
    rest = len(items) - _MOST_NAMED
    return separator.join(items) if rest <= 1 else f"{separator.join(items[:_MOST_NAMED])} and {rest} more"
