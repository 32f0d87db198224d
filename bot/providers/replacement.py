"""Which changes to a resource's arguments replace it, under one release of its provider."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import zip_longest

from bot.hcl.values import SetValue, Unknown, Value, is_known
from bot.providers.answers import Answer, ArgumentPath, Cause, CompareUnknown, Difference
from bot.providers.comparison import MOST_PAIRS, converted, difference, is_empty
from bot.providers.conditions import CONDITIONS, Edited
from bot.providers.schema import Edit, Field, Schema

# A block that a `dynamic` block makes from an unknown collection has this key, which holds that collection.
REPEATED = "for_each"

Arguments = Mapping[str, Value]


def causes_of_replacement(
    schema: Schema, old: Arguments, new: Arguments, compare_unknown: CompareUnknown
) -> list[Cause]:
    """Nested blocks are tuples of objects, and what is not set is left out."""
    causes = _Comparison(schema, old, new, compare_unknown).within(schema, (), old, new)
    return [cause for cause in causes if cause.answer]


@dataclass
class _Comparison:
    """Yields a cause for each change, with the answer "no" for those that are made in place."""

    schema: Schema
    old: Arguments
    new: Arguments
    compare_unknown: CompareUnknown

    def within(self, block: Field, path: ArgumentPath, old: Arguments, new: Arguments) -> Iterator[Cause]:
        for name in {**old, **new}:
            field = block.fields.get(name)
            if not field or field.use == "output":
                continue
            inner, before, after = (*path, name), old.get(name), new.get(name)
            if field.nested is None:
                causes = list(self._argument(field, inner, before, after))
            else:
                causes = list(self._blocks(field, inner, before, after))
            dotted = ".".join(step for step in inner if isinstance(step, str))
            if causes and (condition := CONDITIONS.get((self.schema.name, dotted))):
                edited = Edited(converted(before, field.type), converted(after, field.type), self.old, self.new)
                if (answer := condition(edited)) is not None:
                    is_unsure = difference(field, edited.old, edited.new, self.compare_unknown) is Difference.UNSURE
                    causes = [Cause(inner, before, after, min(answer, Answer.MAYBE) if is_unsure else answer)]
            yield from causes

    def _argument(self, field: Field, path: ArgumentPath, old: Value, new: Value) -> Iterator[Cause]:
        before, after = self._effective(field, old), self._effective(field, new)
        found = difference(field, before, after, self.compare_unknown)
        if found is Difference.SAME:
            return
        if found is Difference.AFTER_APPLY:
            answer = field.answer("unknown")
        elif before is None and field.use == "computed":
            # The object holds what the cloud chose, which may be just what is now spelled out.
            answer = min(field.answer("change"), Answer.MAYBE)
        elif before is None or after is None:
            answer = field.answer("set" if before is None else "unset")
        else:
            answer = _on_change(field, before, after)
        yield Cause(path, old, new, min(answer, Answer.MAYBE) if found is Difference.UNSURE else answer)

    def _effective(self, field: Field, value: Value) -> Value:
        if value is None:
            value = tuple(field.default) if isinstance(field.default, list) else field.default
        value = converted(value, field.type)
        if self.schema.legacy and is_empty(value):
            is_scalar = field.type in ("bool", "number")
            if not is_scalar:
                return None
            if value is None and field.use != "computed":
                return False if field.type == "bool" else 0
        return value

    def _blocks(self, field: Field, path: ArgumentPath, old: Value, new: Value) -> Iterator[Cause]:
        before, after = _as_blocks(old, field), _as_blocks(new, field)
        if before is None or after is None or any(REPEATED in block for block in (*before, *after)):
            yield from self._uncounted(field, path, old, new, before, after)
            if before is None or after is None or len(before) != len(after):
                return
        if field.use == "computed" and not after:
            return
        for index, earlier, later in self._matched(field, before, after):
            inner = path if field.type == "object" else (*path, index)
            if earlier is not None and later is not None:
                yield from self.within(field, inner, earlier, later)
                continue
            edit: Edit = ("more" if before else "set") if earlier is None else ("fewer" if after else "unset")
            causes = [
                Cause(inner, earlier, later, field.answer(edit)),
                *self.within(field, inner, earlier or {}, later or {}),
            ]
            if field.use == "computed" and not before:
                causes = [cause._replace(answer=min(cause.answer, Answer.MAYBE)) for cause in causes]
            yield from causes

    def _uncounted(
        self,
        field: Field,
        path: ArgumentPath,
        old: Value,
        new: Value,
        before: list[dict[str, Value]] | None,
        after: list[dict[str, Value]] | None,
    ) -> Iterator[Cause]:
        """Where the number of blocks is not known, any of them may come or go."""
        if before is None or after is None:
            counts = old, new
        else:
            counts = tuple(block.get(REPEATED) for block in before), tuple(block.get(REPEATED) for block in after)
        if difference(field, *counts, self.compare_unknown) is not Difference.SAME:
            yield Cause(path, old, new, Answer.MAYBE if _can_replace(field) else Answer.NO)

    def _matched(
        self, field: Field, before: list[dict[str, Value]], after: list[dict[str, Value]]
    ) -> list[tuple[int, dict[str, Value] | None, dict[str, Value] | None]]:
        """Blocks in a list are matched by position, and those in a set by likeness."""
        if field.type != "set" or len(before) * len(after) > MOST_PAIRS:
            return [(index, *pair) for index, pair in enumerate(zip_longest(before, after))]
        distances = sorted(
            (sum(1 for _ in self.within(field, (), earlier, later)), old_index, new_index)
            for old_index, earlier in enumerate(before)
            for new_index, later in enumerate(after)
        )
        origins: dict[int, int] = {}
        left = dict(enumerate(before))
        for _, old_index, new_index in distances:
            if new_index not in origins and left.pop(old_index, None) is not None:
                origins[new_index] = old_index
        kept = [(index, before[origins[index]] if index in origins else None, new) for index, new in enumerate(after)]
        return [*kept, *((index, block, None) for index, block in left.items())]


def _as_blocks(value: Value, field: Field) -> list[dict[str, Value]] | None:
    """None where the value does not show its blocks."""
    if value is None:
        return []
    if isinstance(value, Mapping):
        value = tuple(value[key] for key in sorted(value)) if field.type == "map" else (value,)
    if not isinstance(value, tuple | SetValue):
        return None
    blocks = [dict(block) for block in value if isinstance(block, Mapping)]
    return blocks if len(blocks) == len(value) else None


def _can_replace(field: Field) -> bool:
    if field.use == "output":
        return False
    is_harmless = bool(field.replaces) and set(field.replaces.values()) == {"no"}
    return not is_harmless or any(map(_can_replace, field.fields.values()))


def _on_change(field: Field, old: Value, new: Value) -> Answer:
    if isinstance(old, Unknown) or isinstance(new, Unknown):
        return field.answer("change")
    if field.replaces.get("change") == "shrinks":
        if isinstance(old, int | Decimal) and isinstance(new, int | Decimal):
            return Answer.of(new < old)
        if isinstance(old, tuple | SetValue) and isinstance(new, tuple | SetValue) and is_known((old, new)):
            return Answer.of(any(member not in new for member in old))
    if old in field.values and new in field.values:
        return Answer.of([field.values.index(old), field.values.index(new)] in field.pairs)
    return field.answer("change")
