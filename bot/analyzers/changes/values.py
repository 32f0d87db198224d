"""The arguments that differ, as they may be shown."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.changes.grants import grants
from bot.analyzers.secrecy.public_values import is_public
from bot.diff.outcome import Outcome
from bot.diff.plan import Plan
from bot.diff.plan.comparing import tables_describing
from bot.diff.plan.differences import pending
from bot.diff.plan.doubts import reference_to
from bot.forecasts import AFTER_APPLY, ValueChange
from bot.hcl.values import SetValue, Value
from bot.hcl.values.marks import marks_within
from bot.providers.answers import Answer, ArgumentPath
from bot.redaction import MASK, safe_text

_MOST_MEMBERS = 6


def shown_value(value: Value, setting: str = "") -> str | None:
    """`setting` is the name that a provider gives the argument."""
    if value is None:
        return None
    if isinstance(value, tuple | SetValue) and len(value) <= _MOST_MEMBERS:
        members = [_scalar(member, setting) for member in value]
        return MASK if MASK in members else f"[{', '.join(members)}]"
    return "{}" if value == {} else _scalar(value, setting)


def differing_arguments(plan: Plan, outcome: Outcome) -> Iterator[ValueChange]:
    """Those that force a replacement come first, and then the sure ones."""
    told: list[ArgumentPath] = []
    forcing = [(each.path, each.old, each.new, each.answer is Answer.YES, True) for each in outcome.reasons]
    edits = sorted(outcome.edits, key=lambda edit: (not edit.is_sure, bool(pending(edit.new))))
    tables, kind = tables_describing(plan.forecast.head, outcome.new), outcome.new.block.name.kind
    for path, old, new, is_sure, forces in (
        *forcing,
        *((edit.path, edit.old, edit.new, edit.is_sure, False) for edit in edits),
    ):
        # A block that comes or goes stands for its arguments.
        if not path or any(path[: len(other)] == other for other in told):
            continue
        told.append(path)
        is_secret = any(field.sensitive for field in tables.fields(kind, path))
        # What is sensitive at one commit may be the same secret at the other.
        is_secret |= bool(marks_within([old, new]))
        before, after = (
            MASK if is_secret and side is not None else _of_argument(side, kind, str(path[-1])) for side in (old, new)
        )
        said = grants(*plan.settled_values(outcome, str(path[0]))) if len(path) == 1 and not is_secret else ()
        yield ValueChange(argument_name(path), before, AFTER_APPLY if pending(new) else after, is_sure, forces, said)


def argument_name(path: ArgumentPath) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


def _of_argument(value: Value, kind: str, name: str) -> str | None:
    shown = shown_value(value, name)
    return str(value) if shown == MASK and is_public(kind, name, value) else shown


def _scalar(value: Value, setting: str) -> str:
    text = safe_text(value, setting)
    return reference_to(value) or MASK if text is None else text
