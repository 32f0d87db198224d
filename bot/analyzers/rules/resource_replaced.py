"""A changed argument forces a new object in the place of one that holds data or is hard to rebuild."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bot.analyzers.drafts.blame import blame, in_head
from bot.analyzers.drafts.drafting import code, draft, shown
from bot.analyzers.losses.causes import by_place, moved_sites
from bot.analyzers.losses.chains import along_with, explain_replacement
from bot.analyzers.losses.replacements import (
    consequence,
    how_to_keep,
    is_evident,
    is_forbidden,
    never_created,
    severity,
    stakes,
    subject,
)
from bot.analyzers.losses.shifts import shifts_of
from bot.analyzers.losses.stakes import holds_data, loss
from bot.diff.change import Change
from bot.diff.outcome import Outcome
from bot.diff.plan.comparing import tables_describing
from bot.findings import Finding, GapKind, Place, Rule, Severity, Unchecked
from bot.hcl.values import fingerprint
from bot.providers.catalogue import is_precious
from bot.terraform.addresses import block_path, show
from bot.terraform.eval.instances import Instance

RULE = Rule("resource-replaced", Severity.WARNING, "Something that holds data or is hard to rebuild is replaced")


def check(change: Change) -> Iterator[Finding | Unchecked]:
    yield from _without_table(change)
    precious = [
        outcome
        for outcome in change.plan.replacements
        if is_precious(outcome.new.block.name.kind)
        and is_evident(change, outcome)
        and not is_forbidden(change, outcome)
    ]
    shifted = {outcome for shift in shifts_of(change) for outcome in shift.outcomes} if precious else set()
    for place, outcomes in by_place(change, (outcome for outcome in precious if outcome not in shifted)).items():
        for answer in sorted({outcome.replaces for outcome in outcomes}):
            yield _finding(change, place, [outcome for outcome in outcomes if outcome.replaces is answer])


def _finding(change: Change, place: Place, outcomes: Sequence[Outcome]) -> Finding:
    leading = max(outcomes, key=lambda outcome: holds_data(outcome.old))
    precaution = "back up the data first" if holds_data(leading.old) else "plan for the time without it"
    evidence, cure = (
        explain_replacement(change, leading),
        f"{how_to_keep(change, leading)} If a new one is meant, {precaution}.",
    )
    if rightful := _rightful_place(change, leading):
        old, new = code(show(leading.old.address)), code(show(rightful.address))
        place = blame(change, in_head(moved_sites(change, leading)))
        evidence = f"A `moved` block brings {old} here, though it is {new} that has its old value. {evidence}"
        cure = f"Correct the `moved` blocks, so that {old} goes to {new}."
    stake = never_created(leading) if len(outcomes) == 1 else ""
    stake = stake or loss([outcome.old for outcome in outcomes])
    return draft(
        change,
        RULE,
        subject(outcomes),
        place,
        severity(change, outcomes),
        consequence=consequence(outcomes),
        evidence=f"{evidence} {stake} {along_with(change, outcomes)}".strip(),
        cure=cure,
        addresses=shown(outcome.new.address for outcome in outcomes),
        **stakes(outcomes),
    )


def _rightful_place(change: Change, outcome: Outcome) -> Instance | None:
    """Where a moved block should have led, if another instance of the block now has the value that changes."""
    reason, plan = outcome.reasons[0], change.plan
    if not reason.path or not moved_sites(change, outcome):
        return None
    name = str(reason.path[0])
    was = fingerprint(plan.prior(outcome.old.arguments.get(name)))
    siblings = change.head.instances.of_block(block_path(outcome.new.address))
    found = [other for other in siblings if fingerprint(plan.planned(other.arguments.get(name))) == was]
    return found[0] if len(found) == 1 else None


def _without_table(change: Change) -> Iterator[Unchecked]:
    kinds: dict[str, dict[str, None]] = {}
    for outcome in change.plan.outcomes:
        kind = outcome.new.block.name.kind
        if not outcome.reasons and not tables_describing(change.head, outcome.new).knows(kind) and outcome.updates:
            sites = outcome.new.sites
            kinds.setdefault(sites[0].path if sites else change.path, {})[kind] = None
    for path, names in kinds.items():
        cause = f"whether the new arguments force a replacement is not known, for want of a table of {', '.join(names)}"
        yield Unchecked(path, cause, kind=GapKind.VALUE)
