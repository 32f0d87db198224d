"""Which arguments the plan may see otherwise, told from the graph so that the others need not be evaluated."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Protocol

from bot.diff.outcome import Outcome
from bot.diff.plan.attributes import ECHO_OF_INPUT, repeated_by
from bot.diff.plan.comparing import tables_describing
from bot.diff.reach import AffectedDeclarations
from bot.hcl.syntax.traversals import Dynamic, Key
from bot.terraform.addresses import MODULE
from bot.terraform.config.declarations import Repeatable
from bot.terraform.eval.graph import END, Edge, Vertex
from bot.terraform.eval.root import Root
from bot.terraform.eval.uses import Settings, Use


class Facts(Protocol):
    """What the plan knows of the head's blocks."""

    def is_reached(self, vertex: Vertex) -> bool: ...

    def is_held_up(self, source: Vertex) -> bool: ...

    def outcomes_of(self, resource: Vertex) -> list[Outcome | None]: ...

    def loses_instances(self, resource: Vertex) -> bool: ...


class Exposure:
    """Follows references upstream, as far as the objects that change. It errs only by saying yes."""

    def __init__(self, head: Root, reach: AffectedDeclarations, facts: Facts) -> None:
        self._head, self._reach, self._facts = head, reach, facts
        self._settings: dict[tuple[Vertex, str], bool] = {}
        self._carriers: dict[Vertex, bool] = {}
        self._attributes: dict[tuple[Vertex, str | None], bool] = {}

    def anywhere(self, block: Vertex) -> bool:
        """Whether the block may have other instances or values, or take one from an object that changes."""
        return block in self._reach.reevaluated or (block in self._reach.downstream and self._carries(block))

    def at(self, block: Vertex, setting: str) -> bool:
        """The same for one argument or nested block."""
        if _has(self._reach.reevaluated, block, setting):
            return True
        if (block, setting) not in self._settings:
            # This is what a resource sees that depends on itself.
            self._settings[block, setting] = False
            is_downstream = _has(self._reach.downstream, block, setting)
            self._settings[block, setting] = is_downstream and self._reads_a_change(block, {setting})
        return self._settings[block, setting]

    def shows_a_change(self, resource: Vertex, use: Use) -> bool:
        """Whether a reference to a resource may give another value. One to its id does not after an update."""
        attribute = _attribute_read(resource, use)
        if (resource, attribute) not in self._attributes:
            self._attributes[resource, attribute] = False
            # Each instance is asked now, as a long cascade would exhaust the stack if it were asked from its end.
            answers = [
                not outcome or self._may_alter(outcome, attribute) for outcome in self._facts.outcomes_of(resource)
            ]
            self._attributes[resource, attribute] = any(answers) or self._facts.loses_instances(resource)
        return self._attributes[resource, attribute]

    def _may_alter(self, outcome: Outcome, attribute: str | None) -> bool:
        kind = outcome.new.block.name.kind
        if outcome.replaces:
            return True
        if attribute and (kind, attribute) != ECHO_OF_INPUT:
            name = str(repeated_by(kind, (attribute,))[0])
            is_set = any(name in each.block.settings for each in (outcome.old, outcome.new))
            if not is_set and not tables_describing(self._head, outcome.new).may_recompute(kind, attribute):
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
            if self.shows_a_change(source, use) if use and source.is_managed else self._carries(source):
                return True
        return False

    def _carries(self, vertex: Vertex) -> bool:
        """Whether it takes a value from an object that changes, or is a data source that waits for one."""
        if vertex not in self._carriers:
            self._carriers[vertex] = False
            if vertex.name.kind in (END, MODULE):
                self._carriers[vertex] = self._lead_to_a_change(vertex.sources())
            else:
                reached = self._reach.downstream.get(vertex)
                self._carriers[vertex] = self._reads_a_change(vertex, reached) or self._facts.is_held_up(vertex)
        return self._carriers[vertex]


def _attribute_read(resource: Vertex, use: Use) -> str | None:
    """None where it may read any. A name can stand for a key, as in `a.b.key`, and an index for an attribute."""
    block = resource.declared
    keyword = block.repetition[0] if isinstance(block, Repeatable) and block.repetition else None
    match use.rest:
        case (str(name), *_) if keyword not in ("count", "for_each"):
            return name
        case (Dynamic.SPLAT, str(name), *_) if keyword != "for_each":
            return name
        case (Key() | Dynamic.INDEX, str(name), *_) if keyword in ("count", "for_each"):
            return name
    return None


def _has(reached: Mapping[Vertex, Settings], block: Vertex, setting: str) -> bool:
    settings = reached.get(block, frozenset())
    return settings is None or setting in settings
