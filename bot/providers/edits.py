"""What differs between two sets of arguments of one resource, in the eyes of its provider."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from bot.hcl.values import SetValue, Value
from bot.providers.answers import ArgumentPath, CompareUnknown, Difference
from bot.providers.comparison import MOST_PAIRS, converted, difference, is_empty
from bot.providers.schema import EditKind, Field, Schema

# A block that a `dynamic` block makes from an unknown collection has this key, which holds that collection.
REPEATED = "for_each"

# Nested blocks are tuples of objects, and what is not set is left out.
Arguments: TypeAlias = Mapping[str, Value]
_Block: TypeAlias = dict[str, Value]

_UNDESCRIBED = Field(type="dynamic", use="computed")


class Edit(Struct, frozen=True):
    """One argument or block that differs, or may. The values are converted, with defaults filled in."""

    path: ArgumentPath
    field: Field
    # None where blocks may come or go in a way that the files do not give.
    kind: EditKind | None
    old: Value
    new: Value
    is_sure: bool
    is_described: bool = True


class Differ(Struct):
    schema: Schema
    compare_unknown: CompareUnknown

    def within(self, block: Field, path: ArgumentPath, old: Arguments, new: Arguments) -> Iterator[Edit]:
        for name in {**old, **new}:
            field, inner, before, after = block.fields.get(name), (*path, name), old.get(name), new.get(name)
            if field is None:
                if name != REPEATED:
                    yield from self._undescribed(inner, before, after)
            elif field.nested is not None:
                yield from self._blocks(field, inner, before, after)
            elif field.use != "output":
                yield from self._argument(field, inner, before, after)

    def _undescribed(self, path: ArgumentPath, old: Value, new: Value) -> Iterator[Edit]:
        before, after = converted(old, ""), converted(new, "")
        if found := difference(_UNDESCRIBED, before, after, self.compare_unknown):
            is_sure = found is not Difference.UNSURE and before is not None and after is not None
            yield Edit(path, _UNDESCRIBED, "change", before, after, is_sure, is_described=False)

    def _argument(self, field: Field, path: ArgumentPath, old: Value, new: Value) -> Iterator[Edit]:
        before, after = self._effective(field, old), self._effective(field, new)
        found = difference(field, before, after, self.compare_unknown)
        if found is Difference.SAME:
            return
        kind: EditKind = "set" if before is None else "unset" if after is None else "change"
        is_sure = found is not Difference.UNSURE
        if found is Difference.AFTER_APPLY:
            kind = "unknown"
        elif kind == "set" and field.use == "computed":
            # The object holds what the cloud chose, which may be just what is now spelled out.
            kind, is_sure = "change", False
        elif kind == "unset" and field.use == "computed" and field.replaces.get("unset", "no") == "no":
            return
        yield Edit(path, field, kind, before, after, is_sure)

    def _effective(self, field: Field, value: Value) -> Value:
        if value is None:
            value = tuple(field.default) if isinstance(field.default, list) else field.default
        value = converted(value, field.type)
        if self.schema.legacy and is_empty(value):
            if field.type not in ("bool", "number"):
                return None
            if value is None and field.use != "computed":
                return False if field.type == "bool" else 0
        return value

    def _blocks(self, field: Field, path: ArgumentPath, old: Value, new: Value) -> Iterator[Edit]:
        before, after = _as_blocks(old, field), _as_blocks(new, field)
        if field.use == "computed" and after == []:
            return
        if before is None or after is None:
            if difference(field, converted(old, ""), converted(new, ""), self.compare_unknown):
                yield Edit(path, field, None, old, new, is_sure=False)
            return
        repeated = [tuple(block[REPEATED] for block in side if REPEATED in block) for side in (before, after)]
        is_counted = not difference(field, repeated[0], repeated[1], self.compare_unknown)
        if not is_counted:
            yield Edit(path, field, None, old, new, is_sure=False)
        # Blocks that the cloud chose may be just those that are now spelled out.
        is_sure = is_counted and not (field.use == "computed" and not before)
        for index, earlier, later in self._matched(field, before, after):
            inner = path if field.type == "object" else (*path, index)
            edits = list(self.within(field, inner, earlier or {}, later or {}))
            if earlier is None or later is None:
                kind: EditKind = ("more" if before else "set") if earlier is None else ("fewer" if after else "unset")
                edits.insert(0, Edit(inner, field, kind, earlier, later, is_sure=True))
            # An unknown collection may be empty, and then its block is on neither side.
            exists = any(block is not None and REPEATED not in block for block in (earlier, later))
            yield from (edit if is_sure and exists else replace(edit, is_sure=False) for edit in edits)

    def _matched(
        self, field: Field, before: list[_Block], after: list[_Block]
    ) -> list[tuple[int, _Block | None, _Block | None]]:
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


def _as_blocks(value: Value, field: Field) -> list[_Block] | None:
    """None where the value does not show its blocks."""
    if value is None:
        return []
    if isinstance(value, Mapping):
        value = tuple(value[key] for key in sorted(value)) if field.type == "map" else (value,)
    if not isinstance(value, tuple | SetValue):
        return None
    blocks = [dict(block) for block in value if isinstance(block, Mapping)]
    return blocks if len(blocks) == len(value) else None
