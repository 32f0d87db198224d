"""An item comes or goes before the end of a list that count runs over, and the others change places."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bot.analyzers.drafts.drafting import code, draft, listing, shown
from bot.analyzers.fixes.rekeying import rekeying
from bot.analyzers.losses.causes import by_place
from bot.analyzers.losses.chains import explain_replacement
from bot.analyzers.losses.replacements import consequence, is_evident, severity, stakes
from bot.analyzers.losses.shifts import Shift, shifts_of
from bot.analyzers.losses.stakes import holds_data, loss
from bot.diff.change import Change
from bot.findings import Finding, Place, Rule, Severity
from bot.providers.answers import Answer
from bot.providers.catalogue import is_precious
from bot.terraform.addresses import show, with_key

RULE = Rule("index-shift", Severity.WARNING, "The items of a counted list change places, and are replaced")


def check(change: Change) -> Iterator[Finding]:
    groups: dict[Place, list[Shift]] = {}
    for shift in shifts_of(change):
        if any(is_evident(change, outcome) for outcome in shift.outcomes):
            (place,) = by_place(change, shift.outcomes[:1])
            groups.setdefault(place, []).append(shift)
    for place, shifts in groups.items():
        yield _finding(change, place, shifts)


def _finding(change: Change, place: Place, shifts: Sequence[Shift]) -> Finding:
    everything = [outcome for shift in shifts for outcome in shift.outcomes]
    outcomes = [outcome for outcome in everything if outcome.replaces is Answer.YES] or everything
    outcomes.sort(key=lambda outcome: not holds_data(outcome.old))
    unsure = shown(outcome.new.address for outcome in everything if outcome.replaces is not outcomes[0].replaces)
    blocks = shown(with_key(shift.counted.address, None) for shift in shifts)
    old, new = (
        code(show(with_key(shifts[0].counted.address, index))) for index in next(iter(shifts[0].indexes.items()))
    )
    precious = [outcome.old for outcome in outcomes if is_precious(outcome.old.block.name.kind)]
    sentences = (
        f"The items that `count` runs over in {listing(blocks)} change places: what was {old} is now {new}.",
        "Terraform knows an instance only by its index.",
        explain_replacement(change, outcomes[0]),
        loss(precious if len(precious) == len(outcomes) else precious[:1] * holds_data(outcomes[0].old)),
        f"It may also replace {listing(unsure)}." if unsure else "",
    )
    cures = [rekeying(change, shift.counted) for shift in shifts]
    return draft(
        change,
        RULE,
        min(f"{shift.counted.scope.node.origin} {shift.counted.block.name}" for shift in shifts),
        place,
        severity(outcomes),
        consequence=consequence(outcomes),
        evidence=" ".join(filter(None, sentences)),
        cure=(
            "Use `for_each` with a key that names each item, and add a `moved` block from each old index to its key. "
            "Or keep every item where it is, and change the list only at its end."
        ),
        addresses=shown(outcome.new.address for outcome in everything),
        moves=tuple(move for cure in cures for move in cure.moves),
        edits=tuple(edit for cure in cures for edit in cure.edits),
        **stakes(outcomes),
    )
