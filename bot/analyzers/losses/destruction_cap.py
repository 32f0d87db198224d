"""The policy's cap on how many objects one change may destroy. Each root counts its own, and they are added up."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from bot.analyzers.drafts.blame import blame, departure
from bot.analyzers.drafts.drafting import OBJECTS, ROOTS, draft, objects_at, shown
from bot.analyzers.losses.causes import by_place
from bot.analyzers.losses.replacements import is_routine
from bot.analyzers.losses.stakes import has_state
from bot.diff.change import Change
from bot.findings import Finding, Rule, counted
from bot.providers.answers import Answer

_SUBJECT = "max_destroyed"


def tally(change: Change, rule: Rule) -> Iterator[Finding]:
    """A draft that lists all that the root destroys or replaces, for `capped` to keep or drop."""
    if change.protections.max_destroyed is None or not has_state(change):
        return
    gone = [outcome for outcome in change.forecast.departures if outcome.is_object]
    replaced = [
        action for action in change.plan.replacements if action.replaces is Answer.YES and not is_routine(action)
    ]
    if addresses := [*(outcome.address for outcome in gone), *(action.new.address for action in replaced)]:
        place = blame(change, departure(change, gone[0])) if gone else next(iter(by_place(change, replaced[:1])))
        finding = draft(
            change,
            rule,
            _SUBJECT,
            place,
            consequence=f"Terraform will destroy or replace {OBJECTS} in {ROOTS}.",
            evidence="",
            cure="If that is meant, split the change into smaller ones, or have this finding accepted.",
            addresses=shown(addresses),
            objects=objects_at(addresses),
        )
        yield replace(finding, subject=_SUBJECT)


def capped(drafts: Iterable[Finding], max_destroyed: int | None) -> list[Finding]:
    """The drafts, without the tallies unless they add up to more than the cap."""
    drafts = list(drafts)
    tallies = [each for each in drafts if each.subject == _SUBJECT]
    others = [each for each in drafts if each.subject != _SUBJECT]
    total = len({(each.deployments, address) for each in tallies for address in each.addresses})
    if max_destroyed is None or total <= max_destroyed:
        return others
    evidence = f"That makes {counted(total, 'object')}, and `max_destroyed` in `.foreshock.hcl` is {max_destroyed}."
    return [*others, *(replace(each, evidence=evidence) for each in tallies)]
