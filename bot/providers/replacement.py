"""Which changes to a resource's arguments replace it, under one release of its provider."""

from __future__ import annotations

from decimal import Decimal

from bot.hcl.values import SetValue, is_known
from bot.providers.answers import Answer, Cause, CompareUnknown
from bot.providers.comparison import is_empty
from bot.providers.conditions import condition_on
from bot.providers.edits import Arguments, Differ, Edit
from bot.providers.schema import EditKind, Field, Schema

_ARGUMENT_EDITS: tuple[EditKind, ...] = ("change", "set", "unset", "unknown")
_BLOCK_EDITS: tuple[EditKind, ...] = ("set", "unset", "more", "fewer")


def causes_of_replacement(
    schema: Schema, old: Arguments, new: Arguments, compare_unknown: CompareUnknown
) -> list[Cause]:
    causes = []
    for edit in Differ(schema, compare_unknown).within(schema, (), old, new):
        condition = condition_on(schema.name, edit.path)
        written = condition(edit, old, new) if condition and edit.is_described else None
        answer = _probed(edit) if written is None else written
        if answer:
            causes.append(Cause(edit.path, edit.old, edit.new, answer if edit.is_sure else Answer.MAYBE))
    return causes


def changed_arguments(
    schema: Schema, old: Arguments, new: Arguments, compare_unknown: CompareUnknown
) -> dict[str, Answer]:
    changed: dict[str, Answer] = {}
    for edit in Differ(schema, compare_unknown).within(schema, (), old, new):
        name = str(edit.path[0])
        changed[name] = max(changed.get(name, Answer.MAYBE), Answer.of(edit.is_sure))
    return changed


def may_replace(field: Field) -> bool:
    """Whether `causes_of_replacement` can name the field or a part of it, where its type has no conditions."""
    kinds = _ARGUMENT_EDITS if field.nested is None else _BLOCK_EDITS
    is_open = field.pairs or _can_replace(field) or any(map(field.answer, kinds))
    return bool(field.use != "output" and is_open) or any(map(may_replace, field.fields.values()))


def _probed(edit: Edit) -> Answer:
    field, old, new = edit.field, edit.old, edit.new
    if not edit.is_described:
        # An argument that is newer than the table may force anything. Where it is first set, provider-schema says so.
        return Answer.NO if old is None else Answer.MAYBE
    if edit.path[0] == "timeouts":
        # These tell the provider how long to wait, and are no part of the object.
        return Answer.NO
    if edit.kind is None:
        return Answer.MAYBE if _can_replace(field) else Answer.NO
    if edit.kind == "change" and is_known((old, new)):
        if field.replaces.get("change") == "shrinks":
            if isinstance(old, int | Decimal) and isinstance(new, int | Decimal):
                return Answer.of(new < old)
            if isinstance(old, tuple | SetValue) and isinstance(new, tuple | SetValue):
                if any(member not in new for member in old):
                    return Answer.YES
                return Answer.NO if isinstance(new, SetValue) or new[: len(old)] == old else Answer.MAYBE
        if old in field.values and new in field.values:
            return Answer.of([field.values.index(old), field.values.index(new)] in field.pairs)
    if "empty" in field.ignores and is_empty(old) and is_empty(new):
        return Answer.NO
    # What a block must have is set only with that block, which has a verdict of its own.
    if field.use == "required" and edit.kind in ("set", "unset") and len(edit.path) > 1:
        return Answer.NO
    return field.answer(edit.kind)


def _can_replace(field: Field) -> bool:
    if field.use == "output":
        return False
    is_harmless = set(field.replaces.values()) == {"no"} or (field.use == "required" and field.nested is not None)
    return not is_harmless or any(map(_can_replace, field.fields.values()))
