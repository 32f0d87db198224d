"""A changed argument forces a new object in the place of one that holds data or is hard to rebuild."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bot.analyzers.blame import blame, in_head
from bot.analyzers.causes import by_place, moved_sites
from bot.analyzers.chains import along_with, told
from bot.analyzers.drafting import draft, objects_at, shown
from bot.analyzers.replacements import (
    consequence,
    how_to_keep,
    is_evident,
    is_forbidden,
    never_created,
    severity,
    subject,
)
from bot.analyzers.shifts import shifts_of
from bot.analyzers.stakes import holds_data, loss
from bot.diff.change import Change
from bot.diff.plan import Action
from bot.diff.plan.comparing import tables_describing
from bot.findings import Finding, GapKind, Place, Rule, Severity, Unchecked, code
from bot.hcl.values import fingerprint
from bot.providers.catalogue import is_precious
from bot.terraform.addresses import block_path, show
from bot.terraform.eval.instances import Instance

RULE = Rule("resource-replaced", Severity.WARNING, "Something that holds data or is hard to rebuild is replaced")


def check(change: Change) -> Iterator[Finding | Unchecked]:
    yield from _without_table(change)
    precious = [
        action
        for action in change.plan.replacements
        if is_precious(action.new.block.name.kind) and is_evident(change, action) and not is_forbidden(change, action)
    ]
    shifted = {action for shift in shifts_of(change) for action in shift.actions} if precious else set()
    for place, actions in by_place(change, (action for action in precious if action not in shifted)).items():
        for answer in sorted({action.replaces for action in actions}):
            yield _finding(change, place, [action for action in actions if action.replaces is answer])


def _finding(change: Change, place: Place, actions: Sequence[Action]) -> Finding:
    leading = max(actions, key=lambda action: holds_data(action.old))
    precaution = "back up the data first" if holds_data(leading.old) else "plan for the time without it"
    evidence, cure = told(change, leading), f"{how_to_keep(change, leading)} If a new one is meant, {precaution}."
    if rightful := _rightful_place(change, leading):
        old, new = code(show(leading.old.address)), code(show(rightful.address))
        place = blame(change, in_head(moved_sites(change, leading)))
        evidence = f"A `moved` block brings {old} here, though it is {new} that has its old value. {evidence}"
        cure = f"Correct the `moved` blocks, so that {old} goes to {new}."
    stake = never_created(leading) if len(actions) == 1 else ""
    stake = stake or loss([action.old for action in actions])
    return draft(
        change,
        RULE,
        subject(actions),
        place,
        severity(change, actions),
        consequence=consequence(actions),
        evidence=f"{evidence} {stake} {along_with(change, actions)}".strip(),
        cure=cure,
        addresses=shown(action.new.address for action in actions),
        objects=objects_at(action.new.address for action in actions),
    )


def _rightful_place(change: Change, action: Action) -> Instance | None:
    """Where a moved block should have led, if another instance of the block now has the value that changes."""
    reason, plan = action.reasons[0], change.plan
    if not reason.path or not moved_sites(change, action):
        return None
    name = str(reason.path[0])
    was = fingerprint(plan.prior(action.old.arguments.get(name)))
    siblings = change.head.instances.of_block(block_path(action.new.address))
    found = [other for other in siblings if fingerprint(plan.planned(other.arguments.get(name))) == was]
    return found[0] if len(found) == 1 else None


def _without_table(change: Change) -> Iterator[Unchecked]:
    kinds: dict[str, dict[str, None]] = {}
    for action in change.plan.actions:
        kind = action.new.block.name.kind
        if not action.reasons and not tables_describing(change.head, action.new).knows(kind) and action.updates:
            sites = action.new.sites
            kinds.setdefault(sites[0].path if sites else change.path, {})[kind] = None
    for path, names in kinds.items():
        cause = f"whether the new arguments force a replacement is not known, for want of a table of {', '.join(names)}"
        yield Unchecked(path, cause, kind=GapKind.VALUE)
