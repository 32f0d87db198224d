"""Chooses the tables that could describe the release that a root uses, and asks them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache

from msgspec import Struct

from bot.hcl.values import Value
from bot.providers.answers import Answer, ArgumentPath, Cause, CompareUnknown
from bot.providers.conditions import TYPES_WITH_CONDITIONS
from bot.providers.releases import Table, tables_of
from bot.providers.replacement import causes_of_replacement, changed_arguments, may_replace
from bot.providers.schema import ANY_TYPE, FOREIGN_TYPE, Field, Schema
from bot.versions import Constraint, Version

# The namespaces in which the public registries serve the probed providers. Any other holds a fork.
_NAMESPACES = {"github": ("integrations", "hashicorp", "opentofu"), "terraform": ("builtin",)}
_USUAL_NAMESPACES = ("hashicorp", "opentofu")
# Built from the same source as the other, with more types and arguments.
_SUPERSETS = {"google-beta": "google"}


class Selection(Struct, frozen=True):
    """The tables that could apply to one provider in one root. It answers "maybe" where they disagree."""

    tables: tuple[Table, ...] = ()
    # Set where the release is of a major that has no table, so that the nearest one can only hint.
    is_distant: bool = False

    def schemas(self, kind: str) -> list[Schema]:
        return [schema for table in self.tables if (schema := table.schema(kind))]

    def knows(self, kind: str) -> bool:
        return bool(self.schemas(kind))

    def fields(self, kind: str, path: ArgumentPath) -> list[Field]:
        return [found for schema in self.schemas(kind) if (found := schema.at(path))]

    def causes(
        self, kind: str, old: Mapping[str, Value], new: Mapping[str, Value], compare_unknown: CompareUnknown
    ) -> list[Cause]:
        """The changes from the old arguments to the new that replace the object, or may; the sure ones first."""
        by_schema = [causes_of_replacement(schema, old, new, compare_unknown) for schema in self._fitting(kind, new)]
        is_sure = not self.is_distant and all(
            any(cause.answer is Answer.YES for cause in causes) for causes in by_schema
        )
        found: dict[ArgumentPath, Cause] = {}
        for cause in sorted((cause for causes in by_schema for cause in causes), key=lambda cause: -cause.answer):
            found.setdefault(cause.path, cause if is_sure else cause._replace(answer=Answer.MAYBE))
        return list(found.values())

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

    def _fitting(self, kind: str, arguments: Mapping[str, Value]) -> list[Schema]:
        """A release that lacks one of the arguments cannot be the one in use."""
        schemas = self.schemas(kind)
        return [schema for schema in schemas if arguments.keys() <= schema.fields.keys()] or schemas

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
        """The same for an update in place. It is never sure, since it depends on which arguments change."""
        return Answer.MAYBE if any(field.recomputed for field in self.fields(kind, path)) else Answer.NO

    def may_recompute(self, kind: str, name: str) -> bool:
        """Whether an update may leave any part of a top-level attribute unknown."""
        return any(field.recomputed or field.nested is not None for field in self.fields(kind, (name,)))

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
    return any(map(may_replace, tables.fields(kind, (name,)))) or bool(tables.bearing_on_others(kind, (name,)))


def probed_name(host: str, namespace: str, name: str) -> str | None:
    """The name under which a provider's tables would be shipped."""
    is_builtin = (host, namespace) == ("terraform.io", "builtin")
    is_original = (not host or is_builtin) and namespace in _NAMESPACES.get(name, _USUAL_NAMESPACES)
    return name if is_original else None


@lru_cache(maxsize=256)
def select(source: tuple[str, str, str], locked: Version | None, allowed: Constraint) -> Selection:
    """`source` is a provider's host, namespace and type. A lock that the constraints exclude is about to change."""
    name = probed_name(*source)
    tables = tables_of(_SUPERSETS.get(name, name)) if name else ()
    if not tables or allowed.is_empty:
        return Selection()
    if locked and allowed.allows(locked):
        return _around(tables, locked)
    fitting = tuple(table for table in tables if allowed.allows(table.version))
    ceiling = allowed.ceiling
    if ceiling is None:
        return Selection(fitting) if fitting else _around(tables, allowed.floor or tables[-1].version)
    # The newest release that fits is the one that init takes, and it may lie between two tables.
    top = _major_below(ceiling.version, ceiling.inclusive)
    if fitting and fitting[-1].version.major == top:
        return Selection(fitting)
    newest = ceiling.version if ceiling.version.major == top else Version.parse(f"{top}.99999")
    near = _around(tables, newest)
    chosen = tuple(table for table in tables if table in fitting or table in near.tables)
    return Selection(chosen, near.is_distant and not fitting)


def _major_below(version: Version, inclusive: bool) -> int:
    return version.major - 1 if not inclusive and not version.minor and not version.patch else version.major


def _around(tables: tuple[Table, ...], version: Version) -> Selection:
    """The release's own table; or the one before it, and the one after it if that is of its major."""
    before = [table for table in tables if table.version <= version][-1:]
    if before and before[0].version == version:
        return Selection(tuple(before))
    after = [table for table in tables if table.version > version and table.version.major == version.major][:1]
    near = (*before, *after) or tables[:1]
    return Selection(near, is_distant=near[-1].version.major != version.major)
