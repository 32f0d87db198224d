"""What the plan does to the objects that stay: which it updates, which it replaces, and what follows from that.

An instance is compared only if the change reaches it, and only in the arguments that it reaches.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property, partial

from msgspec.structs import replace

from bot.diff.forecast import Forecast
from bot.diff.outcome import Action, Outcome, Reason
from bot.diff.plan.attributes import traversed
from bot.diff.plan.cascade import Cascade
from bot.diff.plan.comparing import ArgumentComparison, MayDiffer, tables_describing
from bot.diff.plan.defaults import with_edited_provider
from bot.diff.plan.deferral import awaited, resources_behind
from bot.diff.plan.differences import Differences, pending
from bot.diff.plan.exposure import Exposure
from bot.diff.plan.lifecycle import triggers
from bot.diff.plan.views import Planned, Prior, Renames, Settled
from bot.diff.reach import AffectedDeclarations
from bot.diff.statements import Patterns
from bot.hcl.evaluation.substitution import terms_in
from bot.hcl.values import Unknown, Value
from bot.providers.answers import Answer, ArgumentPath
from bot.providers.catalogue import is_precious
from bot.providers.comparison import is_switched_on
from bot.providers.recomputing import RECOMPUTING
from bot.terraform.addresses import Address, Name, SomeKey, block_path
from bot.terraform.config.declarations import Resource
from bot.terraform.eval.graph import END, Edge, Vertex, walk
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.symbols import Managed
from bot.terraform.eval.uses import Settings


class Plan:
    """Answers for the instances of the head, each on demand and once."""

    def __init__(self, forecast: Forecast, reach: AffectedDeclarations) -> None:
        self.forecast, self._reach = forecast, reach
        self._head = forecast.head
        self._differences = Differences()
        self._outcomes: dict[Instance, Outcome | None] = {}
        self._sharpened: set[Outcome] = set()
        # By data source, whether it is read only during the apply, and the object or data source that it waits for.
        self.deferrals: dict[Address, tuple[Answer, Address | None]] = {}
        self._exposure = Exposure(forecast.head, reach, self)
        self._changes_behind: dict[Vertex, list[tuple[Vertex, Answer, Address]]] = {}

    @cached_property
    def prior(self) -> Prior:
        return Prior(self.forecast.base, Renames(self.forecast))

    @cached_property
    def planned(self) -> Planned:
        """Turns a value of the head into what the plan sees, with a `Pending` symbol for each attribute that waits."""
        return Planned(self.prior, self)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """All that may update or replace an object, and some that do nothing; those nearest to the change first."""
        if self.forecast.keeps_nothing and not self._head.scope.module.imports:
            return []
        visited = walk(
            [*self._reach.resources, *self._unedited_starts, *self._retagged, *self.held_up], self._consequences
        )
        return [outcome for vertex in visited for outcome in self.outcomes_of(vertex) if outcome]

    @cached_property
    def held_up(self) -> list[Vertex]:
        """The data sources that wait for an object which changes."""
        return [*filter(self.is_held_up, dict.fromkeys((*self.downstream, *self._further)))]

    @cached_property
    def downstream(self) -> Mapping[Vertex, Settings]:
        """What the change reaches, through the default tags of a provider too."""
        return self._reach.downstream_with(self._retagged) if self._retagged else self._reach.downstream

    @cached_property
    def replacements(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.replaces]

    @cached_property
    def cascade(self) -> Cascade:
        """Leads from each replacement back to what the change itself touches."""
        return Cascade((outcome.new.address for outcome in self.replacements), self._upstream)

    def settled_values(self, outcome: Outcome, name: str) -> tuple[Value, Value]:
        """An argument before and after the apply, which tells more of a change than "known after apply" does."""
        return self.prior(outcome.old.argument(name)), self._settled(outcome.new.argument(name))

    def outcome_at(self, address: Address) -> Outcome | None:
        instance = self._head.instances.get(address)
        return self.outcome(instance) if instance else None

    def origin(self, outcome: Outcome) -> Outcome | None:
        """What sets a replacement off, which may be itself. None where it is that an object comes or goes."""
        return self.outcome_at(self.cascade.origin(outcome.new.address))

    def sharpen(self, outcome: Outcome) -> None:
        """Looks for a case in which a possible replacement is sure. That is dear, and changes no answer."""
        if outcome.replaces is Answer.MAYBE and outcome not in self._sharpened:
            self._sharpened.add(outcome)
            sharper = self._compared(outcome, wants_sure_case=True)
            if sharper.upstream == outcome.upstream:
                outcome.reasons = sharper.reasons

    def awaited_chain(self, address: Address) -> list[Address]:
        """From a data source to what defers it, and so on to an object that changes."""
        chain = [address]
        while (deferral := self.deferrals.get(chain[-1])) and deferral[1] and deferral[1] not in chain:
            chain.append(deferral[1])
        return chain

    def predecessor(self, instance: Instance) -> Instance | None:
        return outcome.old if (outcome := self.forecast.origin_of(instance)) else None

    def outcome(self, instance: Instance) -> Outcome | None:
        """None for an object that is new, or that the change cannot reach."""
        if instance not in self._outcomes:
            # This is what an object sees that depends on itself.
            self._outcomes[instance] = None
            if not self._may_change(_vertex(instance)):
                return None
            outcome = self.forecast.origin_of(instance)
            if outcome and _is_comparable(outcome):
                self._outcomes[instance] = self._compared(outcome)
            elif (new := self.forecast.newcomers.get(instance)) and _loses_triggers(new):
                reason = Reason(("triggers_replace",), None, instance.arguments["triggers_replace"], Answer.YES)
                self._outcomes[instance] = replace(new, reasons=[reason])
        return self._outcomes[instance]

    def creates(self, instance: Instance) -> Answer:
        forecast = self.forecast
        if not (outcome := forecast.newcomers.get(instance)) or outcome.action is Action.IMPORT:
            return Answer.NO
        # A move or an import whose keys cannot be computed may bring an object here.
        sources = (block_path(move.source) for _, move in self._move_targets.around(instance.address))
        imports = self._head.scope.module.imports
        is_new = (
            forecast.base.lacks_instance(instance.address)
            and all(map(forecast.base.lacks, sources))
            and all(written.target != block_path(instance.address) for written in imports)
        )
        return Answer.YES if is_new else Answer.MAYBE

    def renews(self, instance: Instance) -> Answer:
        """Whether there is a new object at its address after the apply."""
        return outcome.replaces if (outcome := self.outcome(instance)) else self.creates(instance)

    def leaves_unknown(self, instance: Instance, attribute: ArgumentPath) -> Answer:
        """Whether an attribute that the block does not set is known only after the apply."""
        outcome, renews = self.outcome(instance), self.renews(instance)
        if not attribute or not (outcome or renews):
            return min(outcome.changes if outcome else renews, Answer.MAYBE)
        tables, kind = tables_describing(self._head, instance), instance.block.name.kind
        # Whatever its type, a new object gets its id when it is made.
        is_id = attribute == ("id",) and not tables.knows(kind)
        when_new = Answer.YES if is_id else tables.unknown_when_new(kind, attribute)
        when_updated = tables.unknown_when_updated(kind, attribute)
        updated = self._recomputes(outcome, attribute[0]) if when_updated and outcome else Answer.NO
        # A release that does not recompute it may be the one in use.
        return max(min(renews, when_new), min(updated, when_updated))

    def _recomputes(self, outcome: Outcome, attribute: str | int) -> Answer:
        if not (rule := RECOMPUTING.get((outcome.new.block.name.kind, str(attribute)))):
            return min(outcome.changes, Answer.MAYBE)
        is_on = is_switched_on(self.planned(outcome.new.argument(rule.switch))) if rule.switch else Answer.YES
        return min(is_on, max(map(outcome.alters, filter(None, (*rule.arguments, rule.switch)))))

    def defers(self, address: Address, arguments: Value) -> Answer:
        """Whether a data source with these planned arguments is read only during the apply."""
        if address not in self.deferrals:
            self.deferrals[address] = Answer.NO, None
            found = [(Answer.NO, None), *self._awaited_changes(address)]
            if waiting := pending(arguments):
                found.append(
                    (Answer.YES if self._differences.surely_waits(arguments) else Answer.MAYBE, waiting[0].address)
                )
            self.deferrals[address] = max(found, key=lambda each: each[0])
        return self.deferrals[address][0]

    def is_reached(self, vertex: Vertex) -> bool:
        # The end of a call declares nothing, so the reach does not list it.
        return vertex in self.downstream or vertex in self._further or vertex.name.kind == END

    def is_held_up(self, source: Vertex) -> bool:
        is_data = source.name.kind.startswith("data.")
        return is_data and self._has_instances(source) and any(self._changes_before(source))

    def outcomes_of(self, resource: Vertex) -> list[Outcome | None]:
        """One for each instance that the plan may do something to."""
        return [*map(self.outcome, self._instances(resource))]

    def loses_instances(self, resource: Vertex) -> bool:
        return resource in self._departures

    def _may_change(self, vertex: Vertex) -> bool:
        return vertex in self._further or vertex in self._retagged or self._exposure.at(vertex)

    def _compared(self, outcome: Outcome, wants_sure_case: bool = False) -> Outcome:
        old, new = outcome.old, outcome.new
        may_differ = self._reached_settings(old, new)
        reasons = [*self._compare.reasons(old, new, may_differ, wants_sure_case), *self._triggered(new)]
        reasons.sort(key=lambda each: -each.answer)
        if outcome.doubt:
            reasons = [replace(reason, answer=Answer.MAYBE) for reason in reasons]
        return replace(outcome, reasons=reasons, find_updates=partial(self._compare.updates, old, new, may_differ))

    def _upstream(self, address: Address) -> Address | None:
        if address in self.deferrals:
            return self.deferrals[address][1]
        return outcome.upstream if (outcome := self.outcome_at(address)) else None

    def _awaited_changes(self, address: Address) -> Iterator[tuple[Answer, Address | None]]:
        source = Vertex(self._head.nodes[block_path(address[:-1])], address[-1].block)
        for vertex, answer, changed in self._changes_before(source):
            # Another instance of the data source's own module does not hold it up.
            if vertex.node is not source.node or not vertex.is_managed or changed[:-1] == address[:-1]:
                yield answer, changed

    def _changes_before(self, source: Vertex) -> Iterator[tuple[Vertex, Answer, Address]]:
        for target in awaited(source) if self.is_reached(source) else ():
            if target not in self._changes_behind:
                resources = resources_behind(target, self.is_reached)
                self._changes_behind[target] = []
                self._changes_behind[target] = [
                    (vertex, *change) for vertex in resources for change in self._pending_changes(vertex) if change[0]
                ]
            yield from self._changes_behind[target]

    def _pending_changes(self, vertex: Vertex) -> Iterator[tuple[Answer, Address]]:
        for instance in self._instances(vertex):
            answer = outcome.changes if (outcome := self.outcome(instance)) else self.creates(instance)
            yield answer if instance.is_certain else min(answer, Answer.MAYBE), instance.address
        for outcome in self._departures.get(vertex, ()):
            yield Answer.YES if outcome.old.is_certain else Answer.MAYBE, outcome.address

    def _triggered(self, instance: Instance) -> Iterator[Reason]:
        for watched in triggers(instance):
            subject, attribute = traversed(watched) if isinstance(watched, Unknown) else (watched, ())
            for term in terms_in(subject):
                other = self._head.instances.get(term.symbol.address) if isinstance(term.symbol, Managed) else None
                if other and (outcome := self.outcome(other)):
                    answer = self._alters(outcome, attribute) if attribute else outcome.changes
                    if answer:
                        yield Reason((), None, None, answer, other.address)

    def _alters(self, outcome: Outcome, attribute: ArgumentPath) -> Answer:
        updated = outcome.alters(str(attribute[0]))
        if updated and len(attribute) > 1:
            old, new = self.prior.attribute(outcome.old, attribute), self.planned.attribute(outcome.new, attribute)
            updated = min(updated, Answer.of(old != new))
        is_set = outcome.new.argument(str(attribute[0])) is not None
        return updated if is_set else max(updated, self.leaves_unknown(outcome.new, attribute))

    def _consequences(self, vertex: Vertex) -> Iterator[Edge]:
        edges = vertex.consumers(but=lambda reader, _: not self.is_reached(reader))
        if not vertex.is_managed:
            yield from edges
        elif any(self.outcomes_of(vertex)) or any(answer for answer, _ in self._pending_changes(vertex)):
            yield from (edge for edge in edges if not edge.use or self._exposure.shows_a_change(vertex, edge.attribute))

    def _instances(self, vertex: Vertex) -> list[Instance]:
        return self._head.instances.of_block(vertex.path) if vertex.is_managed and self._may_change(vertex) else []

    def _has_instances(self, vertex: Vertex) -> bool:
        block = self._head.block_at(vertex.path)
        return bool(block and any(scope.expansion(block) for scope in self._head.scopes_of(vertex.node)))

    def _reached_settings(self, old: Instance, new: Instance) -> MayDiffer:
        is_in_place = old.address == new.address and _vertex(new) not in self._further
        return partial(self._exposure.at, _vertex(new)) if is_in_place else lambda _: True

    @cached_property
    def _settled(self) -> Settled:
        return Settled(self._head, self.prior.renames)

    @cached_property
    def _compare(self) -> ArgumentComparison:
        return ArgumentComparison(self.prior, self.planned, self._differences)

    @cached_property
    def _departures(self) -> dict[Vertex, list[Outcome]]:
        """What goes, by its block, or else by the end of the innermost call around it that stays."""
        found: dict[Vertex, list[Outcome]] = {}
        for outcome in (outcome for outcome in self.forecast.departures if outcome.is_object):
            path, nodes = block_path(outcome.address), self._head.nodes
            node = next(nodes[path[:length]] for length in reversed(range(len(path))) if path[:length] in nodes)
            if node.path == path[:-1] and (vertex := Vertex(node, path[-1])).is_managed:
                found.setdefault(vertex, []).append(outcome)
            elif node.parent:
                found.setdefault(Vertex(node.parent, Name(END, node.path[-1].name)), []).append(outcome)
        return found

    @cached_property
    def _unedited_starts(self) -> list[Vertex]:
        """Where a move brings an object that was made from other arguments, or a module loses one."""
        carried = (_vertex(new) for new, outcome in self.forecast.survivors.items() if outcome.tracked.via)
        starts = dict.fromkeys((*carried, *self._departures))
        return [vertex for vertex in starts if vertex not in self._reach.reevaluated]

    @cached_property
    def _retagged(self) -> dict[Vertex, None]:
        return dict.fromkeys(with_edited_provider(self.forecast.base, self._head, self._reach))

    @cached_property
    def _further(self) -> dict[Vertex, None]:
        return dict.fromkeys(walk(self._unedited_starts, Vertex.dependents))

    @cached_property
    def _move_targets(self) -> Patterns:
        return Patterns((statement.target, statement) for statement in self.forecast.written)


def _vertex(instance: Instance) -> Vertex:
    return Vertex(instance.scope.node, instance.block.name)


def _loses_triggers(outcome: Outcome) -> bool:
    """Whether an import leaves it without the triggers that its block sets."""
    block = outcome.new.block
    if outcome.action is not Action.IMPORT or block.name.kind != "terraform_data":
        return False
    return "triggers_replace" in outcome.new.arguments and not block.ignores(("triggers_replace",))


def _is_comparable(outcome: Outcome) -> bool:
    """Where only one side has keys that can be computed, it is not known which instance becomes which."""
    assert outcome.successor
    # In a module whose instances are all undecided, only what holds data is worth a second "maybe".
    if outcome.address[:-1] != outcome.successor.address[:-1] and not _is_at_stake(outcome.successor):
        return False
    steps = zip(outcome.address, outcome.successor.address, strict=False)
    return not outcome.successor.is_module and all(
        old.key == new.key or (isinstance(old.key, SomeKey) and isinstance(new.key, SomeKey)) for old, new in steps
    )


def _is_at_stake(instance: Instance) -> bool:
    block = instance.block
    is_protected = isinstance(block, Resource) and block.protection is not None
    return is_protected or is_precious(block.name.kind)
