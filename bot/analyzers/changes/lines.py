"""One record for each instance that the plan does something to, with its cause."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

from msgspec.structs import replace

from bot.analyzers.changes.routes import route
from bot.analyzers.changes.values import argument_name, differing_arguments
from bot.analyzers.drafts.blame import Suspect, blame, departure, in_head, instances_of, selection, value_of
from bot.analyzers.faults.refused import follows_from_refusal
from bot.analyzers.losses.causes import by_place
from bot.analyzers.losses.listed import losses
from bot.diff.actions import Action
from bot.diff.change import Change
from bot.diff.outcome import Doubt, Outcome
from bot.diff.plan.cases import repetitions_of
from bot.diff.plan.comparing import tables_describing
from bot.diff.plan.defaults import names_for
from bot.diff.plan.doubts import Doubts
from bot.forecasts import Cause, CauseKind, InstanceChange, Place
from bot.hcl.values import Value, is_known
from bot.hcl.values.marks import marks_within
from bot.providers.answers import Answer
from bot.terraform.addresses import Address, BlockPath, block_path, enclosing, show
from bot.terraform.config.declarations import Repeatable
from bot.terraform.eval.existence import entails
from bot.terraform.eval.instances import Instance

_MOST_AWAITED = 5
_UNNAMED = "a value that cannot be computed"


class Lines:
    """The instances of a block share their causes, so each is looked for once."""

    def __init__(self, change: Change) -> None:
        self._change, self._plan, self._forecast = change, change.plan, change.forecast
        self._causes: dict[Hashable, Cause] = {}
        self._doubts = Doubts()

    def __iter__(self) -> Iterator[InstanceChange]:
        changing = [outcome for outcome in self._plan.outcomes if outcome.changes]
        self._plan.cascade.add(outcome.new.address for outcome in changing)
        lost = losses(self._change)
        yield from map(self._leaving, lost.leaving)
        superseded = {*lost.superseded}
        for outcome in (each for each in changing if not follows_from_refusal(self._change, each)):
            line = self._changing(outcome)
            actions = (Action.FORGET, Action.CREATE) if outcome in superseded else (line.action,)
            yield from (replace(line, action=action) for action in actions)
        yield from map(self._arriving, self._forecast.newcomers.values())
        yield from map(self._spreading, self._forecast.spreading)
        told = {outcome.old for outcome in changing}
        for outcome in self._forecast.outcomes:
            if outcome.is_moved and outcome.old not in told:
                yield self._moving(outcome)
        yield from map(self._deferred, filter(self._plan.cascade.__contains__, [*self._plan.deferrals]))

    def _leaving(self, outcome: Outcome) -> InstanceChange:
        change, is_forgotten = self._change, outcome.is_forgotten
        path = block_path(outcome.address[: outcome.kept_steps + 1])
        if outcome.successor:
            path = block_path(_first_unsure(change, outcome))
        block = change.head.block_at(path)
        key = "leaving", path, outcome.old.block, outcome.doubt, is_forgotten, outcome.tracked.via
        # In a long list or map, each key has a line of its own.
        if key not in self._causes or (block and len(self._forecast.leaving) < 100):
            suspects = departure(change, replace(outcome, kept_steps=len(path) - 1))
            self._causes[key] = self._by_block(outcome.address, path, block, suspects)
        cause = self._causes[key]
        if is_forgotten:
            word = "removed" if self._forecast.is_removed(block_path(outcome.address)) else "lifecycle"
            cause = Cause(CauseKind.STATEMENT, blame(change, self._removals(outcome)), word)
        elif outcome.doubt is Doubt.UNREAD:
            cause = Cause(CauseKind.UNREAD, cause.place)
        if not (is_sure := outcome.is_sure or is_forgotten):
            cause = self._awaiting(cause, outcome, ["what that module holds"] if outcome.old.is_module else [])
        return InstanceChange(show(outcome.address), outcome.action if is_forgotten else Action.DELETE, is_sure, cause)

    def _removals(self, outcome: Outcome) -> Iterator[Suspect]:
        path = block_path(outcome.address)
        for node, module in self._change.head.loaded:
            for removed in module.removed:
                if path[: len(target := node.path + removed.source)] == target:
                    yield from in_head(node.sites(removed.site))
        yield from departure(self._change, outcome)

    def _arriving(self, outcome: Outcome) -> InstanceChange:
        change, new = self._change, outcome.new
        reached, _ = change.base.scope.follow(new.address)
        step = change.head.instances[new.address[: len(reached) + 1]]
        path = block_path(step.address)
        if (key := ("arriving", path, new.block, outcome.action)) not in self._causes:
            self._causes[key] = self._of_arrival(outcome, step)
        cause = self._causes[key]
        is_sure = new.is_certain and (outcome.action is Action.IMPORT or self._plan.creates(new) is Answer.YES)
        cause = cause if is_sure else self._awaiting(cause, outcome, [])
        return InstanceChange(show(new.address), outcome.arrival or Action.CREATE, is_sure, cause)

    def _spreading(self, outcome: Outcome) -> InstanceChange:
        change, new = self._change, outcome.new
        steps = ([root.instances.get(start) for root in (change.base, change.head)] for start in enclosing(new.address))
        step = next((now for was, now in steps if was and now and not entails(now.guard, was.guard)), new)
        if (key := ("spreading", block_path(step.address), new.block)) not in self._causes:
            self._causes[key] = self._of_arrival(outcome, step)
        return InstanceChange(show(new.address), Action.CREATE, False, self._awaiting(self._causes[key], outcome, []))

    def _of_arrival(self, outcome: Outcome, step: Instance) -> Cause:
        change, node, path = self._change, step.scope.node, block_path(step.address)
        if outcome.arrival is Action.IMPORT:
            imports = (each for each in change.head.scope.module.imports if each.target == block_path(outcome.address))
            sites = (site for each in imports for site in change.head.top.sites(each.declaration.site))
            return Cause(CauseKind.STATEMENT, blame(change, in_head(sites)), "import")
        old = change.base.block_at(path)
        suspects = [
            instances_of(change, change.head, node, step.block if old else None),
            instances_of(change, change.base, change.base.nodes.get(path[:-1], node), old),
            in_head(node.sites(step.block.site.header)),
            selection(change, node),
        ]
        return self._by_block(outcome.address, path, old and step.block, *suspects)

    def _by_block(
        self, address: Address, path: BlockPath, kept: Repeatable | None, *suspects: Iterable[Suspect]
    ) -> Cause:
        """`path` is the first block on the way that comes, goes or has other keys. `kept` is it, if it stays."""
        change, call = self._change, show(path) if len(path) < len(address) else ""
        place = blame(change, *suspects)
        if not kept:
            return Cause(CauseKind.BLOCK, place, call=call)
        blocks = (root.block_at(path) for root in (change.head, change.base))
        keyword = next((block.repetition[0] for block in blocks if block and block.repetition), "")
        return Cause(CauseKind.KEYS, place, keyword, call, through=route(change, path, keyword, place))

    def _changing(self, outcome: Outcome) -> InstanceChange:
        plan, new = self._plan, outcome.new
        arguments = tuple(differing_arguments(plan, outcome))
        follows, origin = self._links(new.address)
        is_triggered = bool(outcome.reasons) and not outcome.reasons[0].path
        kind = CauseKind.TRIGGER if is_triggered else CauseKind.ARGUMENT
        name = "" if is_triggered else arguments[0].name
        place, through = self._placed(outcome)
        cause = Cause(kind, place, name, follows=follows, origin=origin, through=through)
        has_data = tables_describing(self._change.head, new).knows(new.block.name.kind) or bool(outcome.reasons)
        action = Action.REPLACE if outcome.reasons else Action.UPDATE
        is_sure = outcome.is_surely_replaced if outcome.reasons else outcome.is_sure and has_data
        if not is_sure:
            cause = self._awaiting(cause, outcome, _open_questions(outcome, has_data, self._doubts))
        moved_from = show(outcome.old.address) if outcome.is_moved else ""
        return InstanceChange(show(new.address), action, is_sure, cause, arguments, moved_from)

    def _placed(self, outcome: Outcome) -> tuple[Place, tuple[Place, ...]]:
        """The changed line at the start of its cascade, and for that start, the lines that lead to it."""
        change, plan = self._change, self._plan
        start = plan.cascade.origin(outcome.new.address)
        origin = plan.outcome_at(start)
        setting = str(origin.paths[0][0]) if origin and origin.paths and origin.paths[0] else ""
        if (key := ("changing", block_path(start), *(origin.paths[:1] if origin else ()))) not in self._causes:
            place = origin and self._default_tags(origin, setting)
            place = place or next(iter(by_place(change, [outcome])))
            self._causes[key] = Cause(
                CauseKind.ARGUMENT, place, through=route(change, block_path(start), setting, place)
            )
        cause = self._causes[key]
        return cause.place, cause.through if start == outcome.new.address else ()

    def _default_tags(self, outcome: Outcome, setting: str) -> Place | None:
        change = self._change
        names = names_for(change.head.binding_of(outcome.new))
        if not names or setting != names[2] or setting in outcome.new.block.settings:
            return None
        suspects: list[Suspect] = []
        for root, instance in ((change.head, outcome.new), (change.base, outcome.old)):
            binding = root.binding_of(instance)
            suspects += value_of(change, root, binding.node, binding.block.all_arguments() if binding.block else ())
        return blame(change, suspects, in_head(outcome.new.sites), selection(change, outcome.new.scope.node))

    def _moving(self, outcome: Outcome) -> InstanceChange:
        change, new, via = self._change, outcome.new, outcome.tracked.via
        if (key := ("moving", via, new.block)) not in self._causes:
            sites = [site for each in via if each.written and each.node for site in each.node.sites(each.written.site)]
            others = instances_of(change, change.head, new.scope.node, new.block), selection(change, new.scope.node)
            place = blame(change, in_head(sites), *others, departure(change, replace(outcome, kept_steps=0)))
            self._causes[key] = (
                Cause(CauseKind.STATEMENT, place, "moved") if sites else Cause(CauseKind.KEYS, place, "count")
            )
        return InstanceChange(
            show(outcome.address), Action.MOVE, True, self._causes[key], (), show(outcome.old.address)
        )

    def _deferred(self, address: Address) -> InstanceChange:
        follows, origin = self._links(address)
        below = map(self._plan.outcome_at, self._plan.cascade.below([address]))
        place, _ = self._placed(next(filter(None, below)))
        is_sure = self._plan.deferrals[address][0] is Answer.YES
        waits_for = () if is_sure else (f"whether {follows} changes",)
        cause = Cause(CauseKind.DEPENDENCY, place, follows=follows, origin=origin, waits_for=waits_for)
        return InstanceChange(show(address), Action.READ, is_sure, cause)

    def _links(self, address: Address) -> tuple[str, str]:
        parent = self._plan.cascade.parent(address)
        return (show(parent), show(self._plan.cascade.origin(address))) if parent else ("", "")

    def _awaiting(self, cause: Cause, outcome: Outcome, first: list[str]) -> Cause:
        """Adds what decides its own change, and then what decides whether it exists."""
        if (key := ("awaiting", outcome.old.scope, outcome.old.block, outcome.successor)) not in self._causes:
            old, new = (tuple(repetitions_of(side)) if side else () for side in (outcome.old, outcome.successor))
            if not outcome.successor:
                new = tuple(self._repetitions_at(outcome.address))
            is_open = outcome.doubt or not outcome.old.is_certain or not outcome.stays or not outcome.new.is_certain
            self._causes[key] = replace(cause, waits_for=tuple(self._doubts.awaited(old, new) if is_open else ()))
        names = [*dict.fromkeys((*first, *self._causes[key].waits_for))]
        if not names:
            names = ["a file that could not be read" if outcome.doubt is Doubt.UNREAD else _UNNAMED]
        return replace(cause, waits_for=tuple(names[:_MOST_AWAITED]))

    def _repetitions_at(self, address: Address) -> Iterator[Value]:
        reached, _ = self._change.head.scope.follow(address)
        return repetitions_of(self._change.head.instances[reached]) if reached else iter(())


def _first_unsure(change: Change, outcome: Outcome) -> Address:
    """The start of its address, as far as the first block whose instances may be others now."""
    new = outcome.new
    for length in range(1, len(new.address)):
        start = new.address[:length]
        if outcome.address[:length] != start or not entails(outcome.old.guard, change.head.instances[start].guard):
            return start
    return new.address


def _open_questions(outcome: Outcome, has_data: bool, doubts: Doubts) -> list[str]:
    """What would tell whether its arguments make the plan do that."""
    kind = outcome.new.block.name.kind
    if not has_data:
        return [f"whether its provider can update {kind} in place"]
    if (outcome.replaces or outcome.changes) is Answer.YES:
        return []
    first = outcome.reasons[0] if outcome.reasons else outcome.edits[0]
    if not first.path:
        return [f"whether {show(upstream)} changes" for upstream in filter(None, [outcome.upstream])]
    values = (outcome.reasons[0].all_cases if outcome.reasons else None) or (first.old, first.new)
    if names := doubts.awaited(*values):
        return names
    if not is_known(values):
        return ["a sensitive value" if marks_within(values) else _UNNAMED]
    return [f"the present {argument_name(first.path)}" if first.old is None else "how the provider treats that change"]
