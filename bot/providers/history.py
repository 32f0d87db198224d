"""A provider's schema, in each of its releases that was read."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

from bot.hcl.values.types import ANY, BOOL, NUMBER, STRING, ListType, MapType, ObjectType, SetType, Type
from bot.providers.archive import Archive
from bot.providers.validation import Rules
from bot.versions import Version

# The kind under which a provider's own block is described.
PROVIDER_BLOCK = "provider"
# These two entries are no types, and are read only where a name is unknown.
WORDS, KINDS = "~words", "~kinds"

_T = TypeVar("_T")
_SIMPLE_TYPES: dict[str, Type] = {"string": STRING, "number": NUMBER, "bool": BOOL}
_COLLECTIONS: dict[str, type[ListType | SetType | MapType]] = {"list": ListType, "set": SetType, "map": MapType}


def type_named(name: str, otherwise: Type = ANY) -> Type:
    """`otherwise` is the innermost type, unless the name ends in a simple one."""
    *outer, innermost = name.split("/")
    found = _SIMPLE_TYPES.get(innermost, otherwise)
    for each in reversed(outer):
        found = _COLLECTIONS[each](found)
    return found


class Facts(Struct, frozen=True, omit_defaults=True):
    """What the schema says of one name."""

    # Such as `string`, `set/string` or `list/object`. Only an object has parts.
    type: str = "string"
    # What is `computed` is optional, and else chosen by the cloud. An `output` cannot be set.
    use: Literal["required", "optional", "computed", "output"] = "optional"
    # The objects in an `argument` must have all their parts. Those in a `nested` attribute need only the required.
    form: Literal["argument", "nested", "block"] = "argument"
    # How many such blocks there may be. A `most` of 0 is no limit.
    least: int = 0
    most: int = 0
    sensitive: bool = False
    write_only: bool = False
    deprecated: bool = False


class Node(Struct, array_like=True, omit_defaults=True):
    """One name through time. Each list has the places in the list of releases at which it changes."""

    facts: list[tuple[int, Facts | None]]
    # The places of its parts in the type's list of nodes. Deep types repeat the same parts many thousand times.
    parts: dict[str, int] = {}
    rules: list[tuple[int, Rules]] = []


class Attribute(Struct, eq=False, dict=True):
    """A type, or one of its arguments, attributes or blocks, in one release."""

    facts: Facts
    node: Node
    _nodes: list[Node]
    _place: int

    @cached_property
    def parts(self) -> dict[str, Attribute]:
        found = {name: _project(self._nodes, number, self._place) for name, number in self.node.parts.items()}
        return {name: part for name, part in found.items() if part}

    @property
    def rules(self) -> Rules | None:
        return _at(self.node.rules, self._place)

    @property
    def all_facts(self) -> list[Facts]:
        """Those that it has had, up to this release."""
        return [facts for place, facts in self.node.facts if facts and place <= self._place]

    @property
    def is_block(self) -> bool:
        return self.facts.form == "block"

    @property
    def takes_blocks(self) -> bool:
        """Terraform also lets a list or a set of objects be written as blocks."""
        facts = self.facts
        return self.is_block or (facts.form == "argument" and facts.type in ("list/object", "set/object"))

    @cached_property
    def type(self) -> Type:
        if not self.facts.type.endswith("object"):
            return type_named(self.facts.type)
        parts = self.parts.items()
        optional = [name for name, part in parts if part.facts.use != "required" and self.facts.form != "argument"]
        innermost = ObjectType({name: part.type for name, part in parts}, dict.fromkeys(optional))
        return type_named(self.facts.type, innermost)

    def at(self, path: Iterable[str | int]) -> Attribute | None:
        found: Attribute | None = self
        for name in path:
            if found and isinstance(name, str):
                found = found.parts.get(name)
        return found


class History(Archive):
    def __init__(self, path: Path, shipped: History | None = None) -> None:
        """A release that was learned has a history of its own, and `shipped` tells what came before and after it."""
        super().__init__(path)
        self.shipped = shipped
        self._nodes: dict[str, list[Node]] = {}

    @cached_property
    def releases(self) -> list[Release]:
        about = self.about
        return [
            Release(Version.parse(text), text in about["validated"], text in about["final"], self, place)
            for place, text in enumerate(about["releases"])
        ]

    @property
    def is_learned(self) -> bool:
        return bool(self.about.get("learned"))

    @cached_property
    def words(self) -> frozenset[str]:
        """The words of which any release makes its names."""
        return frozenset((self.entry(WORDS) or "").strip('"').split())

    def nodes(self, kind: str) -> list[Node]:
        """The last is the type itself."""
        if kind not in self._nodes:
            entry = self.entry(kind)
            self._nodes[kind] = msgspec.json.decode(entry, type=list[Node]) if entry else []
        return self._nodes[kind]

    def ever_has(self, kind: str, path: Sequence[str]) -> bool:
        nodes, number = self.nodes(kind), -1
        for name in path if nodes else ():
            if (number := nodes[number].parts.get(name, -1)) < 0:
                return False
        return bool(nodes)


class Release(Struct, eq=False, dict=True):
    version: Version
    # Whether the provider was asked for its rules on values.
    has_rules: bool
    # Whether its major ended with it.
    is_final: bool
    history: History
    _place: int
    _schemas: dict[str, Attribute | None] = {}

    @property
    def lineage(self) -> History:
        return self.history.shipped or self.history

    def schema(self, kind: str) -> Attribute | None:
        if kind not in self._schemas:
            self._schemas[kind] = self.project(kind)
        return self._schemas[kind]

    def project(self, kind: str) -> Attribute | None:
        """As `schema`, and keeps nothing."""
        nodes = self.history.nodes(kind)
        return _project(nodes, -1, self._place) if nodes else None

    def attribute(self, kind: str, path: Iterable[str | int]) -> Attribute | None:
        return schema.at(path) if (schema := self.schema(kind)) else None

    def last_with(self, kind: str, path: Sequence[str]) -> Release | None:
        """The latest release before this one that has the name."""
        others = reversed(self.lineage.releases) if self.lineage.ever_has(kind, path) else ()
        return next((each for each in others if each.version < self.version and each.attribute(kind, path)), None)

    def first_with(self, kind: str, path: Sequence[str]) -> Release | None:
        """The earliest release after this one that has the name."""
        others = self.lineage.releases if self.lineage.ever_has(kind, path) else ()
        return next((each for each in others if each.version > self.version and each.attribute(kind, path)), None)

    @cached_property
    def kinds(self) -> list[str]:
        spans = msgspec.json.decode(self.history.entry(KINDS) or "{}", type=dict[str, list[int]])
        return [kind for kind, turns in spans.items() if bisect_right(turns, self._place) % 2]


def altered_settings(kind: str, releases: Sequence[Release]) -> set[str] | None:
    """Those whose schema or rules change from the first of the releases to the last. None stands for all."""
    history, places = releases[0].history, [release._place for release in releases]
    if any(release.history is not history for release in releases):
        return None
    span, nodes = range(min(places) + 1, max(places) + 1), history.nodes(kind)
    altered: list[bool] = []
    # A node's parts come before it.
    for node in nodes:
        is_own = any(change[0] in span for change in (*node.facts, *node.rules))
        if is_own and node is nodes[-1]:
            return None
        altered.append(is_own or any(altered[number] for number in node.parts.values()))
    return {name for node in nodes[-1:] for name, number in node.parts.items() if altered[number]}


def _project(nodes: list[Node], number: int, place: int) -> Attribute | None:
    facts = _at(nodes[number].facts, place)
    return Attribute(facts, nodes[number], nodes, place) if facts else None


def _at(changes: Sequence[tuple[int, _T]], place: int) -> _T | None:
    position = bisect_right(changes, place, key=itemgetter(0))
    return changes[position - 1][1] if position else None
