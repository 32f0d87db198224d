"""A changed argument forces a new object in the place of one that holds data or is hard to rebuild."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bot.analyzers.drafts.blame import blame, in_head
from bot.analyzers.drafts.drafting import OBJECTS, ROOTS, code, draft, objects_at, shown
from bot.analyzers.fixes.import_ids import name_in_id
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
from bot.terraform.addresses import block_path, show, spelled
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.imports import import_targets
from bot.terraform.eval.instances import Instance

RULE = Rule("resource-replaced", Severity.WARNING, "Something that holds data or is hard to rebuild is replaced")


def check(change: Change) -> Iterator[Finding | Unchecked]:
    yield from _without_table(change)
    yield from _wrong_imports(change)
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
    precaution = "back up the data first" if holds_data(leading.old) else "plan for the downtime"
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
        severity(outcomes),
        consequence=consequence(outcomes),
        evidence=f"{evidence} {stake} {along_with(change, outcomes)}".strip(),
        cure=cure,
        addresses=shown(outcome.new.address for outcome in outcomes),
        **stakes(outcomes),
    )


def _wrong_imports(change: Change) -> Iterator[Finding]:
    """An `import` block whose id names another object than the arguments of its resource do."""
    for target in import_targets(change.head) if change.forecast.imported else ():
        new, written = change.head.instances.get(target.address), target.block.declaration.arguments.get("id")
        if not new or not written or target.address not in change.forecast.imported:
            continue
        given, name = evaluate_or_unknown(written, target.scope), name_in_id(change.head, new)
        # An id may be spelled in several ways, and each of them has the name.
        if name and isinstance(given, str) and name.casefold() not in given.casefold():
            yield draft(
                change,
                RULE,
                f"{spelled(target.address)} import",
                blame(change, in_head([written.site]), in_head(new.sites)),
                is_sure=False,
                consequence=f"Terraform may import another object as {OBJECTS} in {ROOTS}, and then replace it.",
                evidence=f"The `id` to import lacks the name that the resource gives. {loss([new])}".strip(),
                cure="Correct the `id`, or give the resource the name of the object that is to be imported.",
                addresses=(show(new.address),),
                objects=objects_at([new.address]),
                loses_data=holds_data(new),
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
        cause = f"new arguments of {', '.join(sorted(names))} may force a replacement; `foreshock learn` finds that out"
        yield Unchecked(path, cause, kind=GapKind.PROVIDER)
