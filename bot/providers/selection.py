"""Chooses the tables that could describe the release that a root uses, and asks them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache

from msgspec import Struct

from bot.hcl.values import Value
from bot.providers.answers import Answer, ArgumentPath, Cause, CompareUnknown
from bot.providers.certainty import newest_allowed
from bot.providers.conditions import TYPES_WITH_CONDITIONS, condition_on
from bot.providers.releases import Table
from bot.providers.replacement import causes_of_replacement, changed_arguments, may_replace
from bot.providers.schema import ANY_TYPE, FOREIGN_TYPE, Field, Schema
from bot.versions import Constraint, Version


class Selection(Struct, frozen=True):
    """The tables that could apply to one provider in one root. It answers "maybe" where they disagree."""

    tables: tuple[Table, ...] = ()
    # Set where the release is of a major that has no table. Only what all tables agree on is then sure.
    is_distant: bool = False
    # The provider's other tables, oldest first.
    others: tuple[Table, ...] = ()

    def schemas(self, kind: str) -> list[Schema]:
        """A type that is newer than the selected tables is described by the first that has it."""
        return _schemas(self.tables, kind) or _schemas(self._later, kind)[:1]

    @property
    def _later(self) -> list[Table]:
        return [table for table in self.others if table.version > self.tables[-1].version]

    def knows(self, kind: str) -> bool:
        return bool(self.schemas(kind))

    def fields(self, kind: str, path: ArgumentPath) -> list[Field]:
        return [found for schema in self.schemas(kind) if (found := schema.at(path))]

    def causes(
        self, kind: str, old: Mapping[str, Value], new: Mapping[str, Value], compare_unknown: CompareUnknown
    ) -> list[Cause]:
        """The changes from the old arguments to the new that replace the object, or may; the sure ones first."""
        by_schema = [
            [
                cause
                for cause in causes_of_replacement(schema, old, new, compare_unknown)
                if cause.answer is Answer.YES or not self._is_harmless_elsewhere(schema, cause)
            ]
            for schema in self._fitting(kind, new, True)
        ]
        is_sure = all(any(cause.answer is Answer.YES for cause in causes) for causes in by_schema)
        found: dict[ArgumentPath, Cause] = {}
        for cause in sorted((cause for causes in by_schema for cause in causes), key=lambda cause: -cause.answer):
            found.setdefault(cause.path, cause if is_sure else cause._replace(answer=Answer.MAYBE))
        return list(found.values())

    def _is_harmless_elsewhere(self, schema: Schema, cause: Cause) -> bool:
        """Where a table lacks an argument or a verdict on it, the provider's other tables may settle it."""
        field = schema.at(cause.path)
        if (field and field.replaces) or condition_on(schema.name, cause.path):
            return False
        others = [*filter(None, (each.at(cause.path) for each in _schemas((*self.tables, *self.others), schema.name)))]
        is_leaf = not any(each.fields for each in others)
        return is_leaf and {said for each in others for said in each.replaces.values()} == {"no"}

    def updates(
        self, kind: str, old: Mapping[str, Value], new: Mapping[str, Value], compare_unknown: CompareUnknown
    ) -> dict[str, Answer]:
        """The top-level arguments in which a plan shows a change of any kind, or may."""
        by_schema = [changed_arguments(schema, old, new, compare_unknown) for schema in self._fitting(kind, new)]
        by_schema = by_schema or [changed_arguments(Schema(), old, new, compare_unknown)]
        names = dict.fromkeys(name for changed in by_schema for name in changed)
        return {name: Answer.agreed(changed.get(name, Answer.NO) for changed in by_schema) for name in names}

    def may_replace(self, kind: str, name: str) -> bool:
        """Whether a top-level argument can have any part in a replacement."""
        return _may_replace(self, kind, name)

    def bearing_on_others(self, kind: str, names: Iterable[str]) -> list[str]:
        """Those of the unchanged arguments that may decide what a change to another does."""
        schemas = self.schemas(kind)
        has_conditions = any(schema.name in TYPES_WITH_CONDITIONS for schema in schemas)
        return [name for name in names if has_conditions or any(name not in schema.fields for schema in schemas)]

    def _fitting(self, kind: str, arguments: Mapping[str, Value], widely: bool = False) -> list[Schema]:
        """A release that does not take one of the arguments cannot be the one in use. `widely` heeds all from afar."""

        def fitting(schemas: Iterable[Schema]) -> list[Schema]:
            return [schema for schema in schemas if all(map(schema.takes, arguments))]

        near = self.schemas(kind)
        far = _schemas(self.others, kind) if widely and self.is_distant and near else []
        return fitting(near + far) or fitting(_schemas(self._later, kind)) or near

    def replacing_arguments(self, kind: str) -> frozenset[str]:
        """The top-level arguments that make an object's identity: in every table, any other value replaces it."""
        names = [
            frozenset(name for name, field in schema.fields.items() if field.answer("change") is Answer.YES)
            for schema in self.schemas(kind)
        ]
        return frozenset.intersection(*names) if names else frozenset()

    def unknown_when_new(self, kind: str, path: ArgumentPath) -> Answer:
        """Whether a plan that creates the object leaves this attribute unknown, if the block does not set it."""
        fields = self.fields(kind, path)
        return Answer.agreed(
            Answer.of(field.use in ("computed", "output") and not field.known and field.default is None)
            for field in fields
        )

    def unknown_when_updated(self, kind: str, path: ArgumentPath) -> Answer:
        """The same for some update in place."""
        fields = self.fields(kind, path)
        return Answer.agreed(Answer.of(field.recomputed) for field in fields) if fields else Answer.NO

    def takes_move(self, source: str, target: str) -> Answer:
        """Whether the provider of the target type converts an object of the source type for a moved block."""
        if source == target:
            return Answer.YES
        if self.is_distant:
            return Answer.MAYBE
        answers = []
        for table in self.tables:
            if schema := table.schema(target):
                is_open = ANY_TYPE in schema.moves or (FOREIGN_TYPE in schema.moves and not table.schema(source))
                answers.append(Answer.MAYBE if is_open else Answer.of(source in schema.moves))
        return Answer.agreed(answers)


@lru_cache(maxsize=1 << 14)
def _may_replace(tables: Selection, kind: str, name: str) -> bool:
    schemas = tables.schemas(kind) + (_schemas(tables.others, kind) if tables.is_distant else [])
    fields = (schema.fields[name] for schema in schemas if name in schema.fields)
    return any(map(may_replace, fields)) or bool(tables.bearing_on_others(kind, (name,)))


def _schemas(tables: Iterable[Table], kind: str) -> list[Schema]:
    return [schema for table in tables if (schema := table.schema(kind))]


@lru_cache(maxsize=256)
def select(tables: tuple[Table, ...], locked: Version | None, allowed: Constraint) -> Selection:
    """`tables` are all of a provider's, oldest first. A lock that the constraints exclude is about to change."""
    if not tables or allowed.is_empty:
        return Selection()
    chosen, is_distant = _choose(tables, locked, allowed)
    return Selection(chosen, is_distant, tuple(table for table in tables if table not in chosen))


def _choose(tables: tuple[Table, ...], locked: Version | None, allowed: Constraint) -> tuple[tuple[Table, ...], bool]:
    if locked and allowed.allows(locked):
        return _around(tables, locked)
    fitting = tuple(table for table in tables if allowed.allows(table.version))
    if not (newest := newest_allowed(allowed)):
        return (fitting, False) if fitting else _around(tables, allowed.floor or tables[-1].version)
    # The newest release that fits is the one that init takes, and it may lie between two tables.
    if fitting and fitting[-1].version.major == newest.major:
        return fitting, False
    near, is_distant = _around(tables, newest)
    return tuple(table for table in tables if table in fitting or table in near), is_distant and not fitting


def _around(tables: tuple[Table, ...], version: Version) -> tuple[tuple[Table, ...], bool]:
    """The release's own table; or the one before it, and the one after it if that is of its major."""
    before = [table for table in tables if table.version <= version][-1:]
    if before and before[0].version == version:
        return tuple(before), False
    after = [table for table in tables if table.version > version and table.version.major == version.major][:1]
    near = (*before, *after) or tables[:1]
    return near, near[-1].version.major != version.major
