"""Compares the arguments of one object, as the state holds them and as the plan sees them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from bot.diff.plan.actions import Action, Reason
from bot.diff.plan.cases import cases, repetitions_of, with_known_blocks
from bot.diff.plan.differences import Differences, pending
from bot.diff.plan.lifecycle import ignoring, is_ignored
from bot.diff.plan.views import Planned, Prior
from bot.hcl.values import Value, is_known
from bot.providers.answers import Answer, Cause
from bot.providers.catalogue import RENAMED_ARGUMENTS
from bot.providers.selection import Selection
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.provider_tables import tables_for
from bot.terraform.eval.root import Root
from bot.terraform.eval.uses import Settings, among


def tables_describing(root: Root, instance: Instance) -> Selection:
    return tables_for(root, root.binding_of(instance).config.provider)


def compare(
    old: Instance, new: Instance, reached: Settings, prior: Prior, planned: Planned, differences: Differences
) -> Action:
    """The table, and the arguments that the change does not reach, are read only if some argument differs."""
    before, after = (
        with_known_blocks(view.arguments(side, among(side.block.settings, reached)))
        for view, side in ((prior, old), (planned, new))
    )
    kind = new.block.name.kind
    if old.block.name.kind != kind:
        # What a provider makes of the arguments that only one of the types has is not known.
        renamed = RENAMED_ARGUMENTS.get(old.block.name.kind, {})
        before = {renamed.get(name, name): value for name, value in before.items()}
        before = after | {name: before[name] for name in after if name in before}
    after = ignoring(new.block, before, after)
    if differences.are_equal(before, after):
        return Action(old, new)
    if reached is not None:
        rest = with_known_blocks(prior.arguments(old, (name for name in old.block.settings if name not in reached)))
        before, after = (_in_order(rest | side, new.block.settings) for side in (before, after))
    tables = tables_describing(planned.root, new)
    causes = tables.causes(kind, before, after, differences)
    reasons = [*map(_reason, causes)]
    if causes and causes[0].answer is Answer.MAYBE:
        repetitions = (*map(prior, repetitions_of(old)), *map(planned, repetitions_of(new)))
        reasons = [
            reason
            for name in dict.fromkeys(str(cause.path[0]) for cause in causes)
            for reason in _by_case(tables, kind, name, before, after, repetitions, differences)
        ]
    # While changes were ignored, the object may have come to have the very value that is now written.
    reasons = [
        reason._replace(answer=Answer.MAYBE) if is_ignored(old.block, reason.path) and not reason.upstream else reason
        for reason in reasons
    ]
    reasons.sort(key=lambda reason: (-reason.answer, bool(reason.upstream), not reason.is_one_case))
    updates = tables.updates(kind, before, after, differences)
    # An update that the change makes itself is a better explanation than one that follows from another.
    waiting = [pending(after.get(name)) for name, answer in updates.items() if answer == max(updates.values())]
    return Action(old, new, reasons, updates, waiting[0][0].address if waiting and all(waiting) else None)


def _by_case(
    tables: Selection,
    kind: str,
    name: str,
    before: Mapping[str, Value],
    after: Mapping[str, Value],
    repetitions: tuple[Value, ...],
    differences: Differences,
) -> Iterator[Reason]:
    """One argument is a sure reason if it is one in every case, and none if it is one in no case."""
    found: list[Cause | None] = []
    for values in cases(before.get(name), after.get(name), repetitions):
        old, new = (_with(side, name, value) for side, value in zip((before, after), values, strict=True))
        causes = tables.causes(kind, old, new, differences)
        found.append(next((cause for cause in causes if cause.path[0] == name), None))
    if surest := max(filter(None, found), key=lambda cause: (cause.answer, is_known(cause[1:3])), default=None):
        answer = Answer.agreed(cause.answer if cause else Answer.NO for cause in found)
        yield _reason(surest)._replace(answer=answer, is_one_case=len(found) > 1 and surest.answer is Answer.YES)


def _in_order(arguments: Mapping[str, Value], names: Iterable[str]) -> dict[str, Value]:
    return {name: arguments[name] for name in names if name in arguments}


def _with(arguments: Mapping[str, Value], name: str, value: Value) -> dict[str, Value]:
    return {key: member for key, member in {**arguments, name: value}.items() if member is not None}


def _reason(cause: Cause) -> Reason:
    return Reason(*cause, next((symbol.address for symbol in pending(cause.new)), None))
