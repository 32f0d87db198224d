"""Which arguments the plan may see otherwise, told from the graph so that the others need not be evaluated."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Protocol

from bot import shortcuts
from bot.diff.outcome import Outcome
from bot.diff.plan.attributes import repeated_by
from bot.diff.plan.comparing import tables_describing
from bot.diff.plan.defaults import ALL_TAGS, DEFAULT_TAGS_SOURCE
from bot.diff.reach import AffectedDeclarations
from bot.terraform.addresses import MODULE
from bot.terraform.eval.graph import END, Edge, Vertex
from bot.terraform.eval.root import Root
from bot.terraform.eval.uses import Settings


class Facts(Protocol):
    """What the plan knows of the head's blocks."""

    @property
    def downstream(self) -> Mapping[Vertex, Settings]: ...

    def is_reached(self, vertex: Vertex) -> bool: ...

    def is_held_up(self, source: Vertex) -> bool: ...

    def outcomes_of(self, resource: Vertex) -> list[Outcome | None]: ...

    def loses_instances(self, resource: Vertex) -> bool: ...


class Exposure:
    """Follows references upstream, as far as the objects that change. It errs only by saying yes."""

    def __init__(self, head: Root, reach: AffectedDeclarations, facts: Facts) -> None:
        self._head, self._reach, self._facts = head, reach, facts
        self._carriers: dict[tuple[Vertex, str | None], bool] = {}
        self._attributes: dict[tuple[Vertex, str | None], bool] = {}

    def at(self, block: Vertex, setting: str | None = None) -> bool:
        """Whether a setting, or any, may have another value, or take one from an object that changes."""
        is_edited, is_downstream = (
            block in reached and (not setting or (settings := reached[block]) is None or setting in settings)
            for reached in (self._reach.reevaluated, self._facts.downstream)
        )
        return is_edited or (is_downstream and (not shortcuts.ENABLED or self._carries(block, setting)))

    def shows_a_change(self, resource: Vertex, attribute: str | None) -> bool:
        """Whether a reference to a resource may give another value. One to its id does not after an update."""
        if (resource, attribute) not in self._attributes:
            self._attributes[resource, attribute] = False
            # Each instance is asked now, as a long cascade would exhaust the stack if it were asked from its end.
            answers = [not each or self._may_alter(each, attribute) for each in self._facts.outcomes_of(resource)]
            self._attributes[resource, attribute] = any(answers) or self._facts.loses_instances(resource)
        return self._attributes[resource, attribute] or not shortcuts.ENABLED

    def _may_alter(self, outcome: Outcome, attribute: str | None) -> bool:
        kind = outcome.new.block.name.kind
        if outcome.replaces:
            return True
        if attribute:
            name = str(repeated_by(kind, (attribute,))[0])
            is_set = name in ALL_TAGS or any(name in each.block.settings for each in (outcome.old, outcome.new))
            fields = tables_describing(self._head, outcome.new).fields(kind, (attribute,))
            if not is_set and not any(field.recomputed or field.nested is not None for field in fields):
                return False
        return bool(outcome.changes)

    def _reads_a_change(self, vertex: Vertex, only: Settings) -> bool:
        if self._lead_to_a_change(vertex.references(only)):
            return True
        if not any(placed.reads_its_instance for _, placed in vertex.arguments(only)):
            return False
        # What a call gives to a variable is written in the call.
        repeated = Vertex(vertex.node.parent, vertex.node.path[-1]) if vertex.given and vertex.node.parent else vertex
        return self._lead_to_a_change(repeated.references({"count", "for_each"}))

    def _lead_to_a_change(self, edges: Iterable[Edge]) -> bool:
        for edge in edges:
            source, use = edge.vertex, edge.use
            if (use and use.placed.name == "depends_on") or not self._facts.is_reached(source):
                continue
            if self.shows_a_change(source, edge.attribute) if use and source.is_managed else self._carries(source):
                return True
        return False

    def _carries(self, vertex: Vertex, setting: str | None = None) -> bool:
        """Whether it takes a value from an object that changes, or is a data source that waits for one."""
        if (key := (vertex, setting)) not in self._carriers:
            # This is what a declaration sees that depends on itself.
            self._carriers[key] = False
            if vertex.name.kind in (END, MODULE):
                self._carriers[key] = self._lead_to_a_change(vertex.sources())
            elif vertex.name.kind == DEFAULT_TAGS_SOURCE:
                self._carriers[key] = True
            else:
                only = {setting} if setting else self._facts.downstream.get(vertex)
                self._carriers[key] = self._reads_a_change(vertex, only) or self._facts.is_held_up(vertex)
        return self._carriers[key]
