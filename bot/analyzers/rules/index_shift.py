"""An item comes or goes before the end of a list that count runs over, and the others change places."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bot.analyzers.causes import by_place
from bot.analyzers.chains import told
from bot.analyzers.drafting import draft, objects_at, shown
from bot.analyzers.rekeying import rekeying
from bot.analyzers.replacements import consequence, is_evident, severity
from bot.analyzers.shifts import Shift, shifts_of
from bot.analyzers.stakes import holds_data, loss
from bot.diff.change import Change
from bot.findings import Finding, Place, Rule, Severity, code, listing
from bot.providers.answers import Answer
from bot.providers.catalogue import is_precious
from bot.terraform.addresses import show, with_key

RULE = Rule("index-shift", Severity.WARNING, "The items of a counted list change places, and are replaced")


def check(change: Change) -> Iterator[Finding]:
    groups: dict[Place, list[Shift]] = {}
    for shift in shifts_of(change):
        if any(is_evident(change, action) for action in shift.actions):
            (place,) = by_place(change, shift.actions[:1])
            groups.setdefault(place, []).append(shift)
    for place, shifts in groups.items():
        yield _finding(change, place, shifts)


def _finding(change: Change, place: Place, shifts: Sequence[Shift]) -> Finding:
    everything = [action for shift in shifts for action in shift.actions]
    actions = [action for action in everything if action.replaces is Answer.YES] or everything
    actions.sort(key=lambda action: not holds_data(action.old))
    unsure = shown(action.new.address for action in everything if action.replaces is not actions[0].replaces)
    blocks = shown(with_key(shift.counted.address, None) for shift in shifts)
    old, new = (
        code(show(with_key(shifts[0].counted.address, index))) for index in next(iter(shifts[0].indexes.items()))
    )
    precious = [action.old for action in actions if is_precious(action.old.block.name.kind)]
    sentences = (
        f"The items that `count` runs over in {listing(blocks)} change places: what was {old} is now {new}.",
        "Terraform knows an instance only by its index.",
        told(change, actions[0]),
        loss(precious if len(precious) == len(actions) else precious[:1] * holds_data(actions[0].old)),
        f"It may also replace {listing(unsure)}." if unsure else "",
    )
    cures = [rekeying(change, shift.counted) for shift in shifts]
    return draft(
        change,
        RULE,
        min(f"{shift.counted.scope.node.origin} {shift.counted.block.name}" for shift in shifts),
        place,
        severity(change, actions),
        consequence=consequence(actions),
        evidence=" ".join(filter(None, sentences)),
        cure=(
            "Use `for_each` with a key that names each item, and add a `moved` block from each old index to its key. "
            "Or keep every item where it is, and change the list only at its end."
        ),
        addresses=shown(action.new.address for action in everything),
        objects=objects_at(action.new.address for action in actions),
        moves=tuple(move for cure in cures for move in cure.moves),
        edits=tuple(edit for cure in cures for edit in cure.edits),
    )
