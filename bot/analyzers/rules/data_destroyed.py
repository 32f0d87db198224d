"""Something that holds data, or is hard to rebuild, is deleted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bot.analyzers.drafts.blame import blame, departure, in_base
from bot.analyzers.drafts.drafting import OBJECTS, ROOTS, THEM, draft, listing, objects_at, shown
from bot.analyzers.fixes.forgetting import how_to_forget
from bot.analyzers.losses.causes import repetitions_around
from bot.analyzers.losses.stakes import has_state, holds_data, is_guarded, loss, prevents_destroy
from bot.diff.change import Change
from bot.diff.outcome import Doubt, Outcome
from bot.findings import Finding, GapKind, Rule, Severity, Unchecked, agreeing
from bot.providers.catalogue import is_precious
from bot.terraform.addresses import BlockPath, block_path

RULE = Rule(
    "data-destroyed", Severity.WARNING, "Something that holds data or is hard to rebuild is deleted", goes_first=True
)


def check(change: Change) -> Iterator[Finding | Unchecked]:
    yield from _undecided(change)
    if not any(is_precious(outcome.address[-1].kind) for outcome in change.forecast.departures):
        return
    by_cause: dict[BlockPath, list[Outcome]] = {}
    for outcome in change.pairing.deleted:
        # What the policy protects is an error of its own.
        if is_precious(outcome.address[-1].kind) and not is_guarded(change, outcome.old, outcome.address):
            by_cause.setdefault(block_path(outcome.address[: outcome.kept_steps + 1]), []).append(outcome)
    for cause, outcomes in by_cause.items():
        addresses = shown(outcome.address for outcome in outcomes)
        lost = [outcome.old for outcome in outcomes]
        them = agreeing(lost, "it", "them")
        precaution = (
            "the data is no longer needed or has a backup" if any(map(holds_data, lost)) else f"nothing uses {them}"
        )
        proviso = "" if any(outcome.old.is_certain for outcome in outcomes) else f", wherever it finds {THEM}"
        yield draft(
            change,
            RULE,
            f"{change.head.nodes[cause[:-1]].origin} {cause[-1]}",
            blame(change, departure(change, outcomes[0])),
            consequence=f"Terraform will destroy {OBJECTS} in {ROOTS}{proviso}.",
            evidence=f"{loss(lost)} {_successor(change, outcomes)}",
            cure=(
                f"If that is meant, make sure that {precaution}. To keep {them} and only stop managing {them}, "
                f"{how_to_forget(change, outcomes)}."
            ),
            addresses=addresses,
            loses_data=any(map(holds_data, lost)),
            objects=objects_at(outcome.address for outcome in outcomes),
        )


def _undecided(change: Change) -> Iterator[Unchecked]:
    """Nothing says that these go, so there is no finding. Nothing says that they stay, so it is no clean pass."""
    blocks = {
        block_path(outcome.address): outcome
        for outcome in (change.forecast.outcomes if has_state(change) else ())
        if outcome.doubt is Doubt.KEYS
        and (is_precious(outcome.address[-1].kind) or prevents_destroy(outcome.old))
        and not is_guarded(change, outcome.old, outcome.address)
    }
    # A file that could not be read is listed already, as the cause.
    if any(file.path in change.changed for file, _ in change.head.inputs.unread):
        return
    for path, outcome in blocks.items():
        suspects = repetitions_around(change, change.head, outcome.successor) if outcome.successor else ()
        place = blame(change, suspects, in_base(outcome.old.sites))
        cause = f"whether it destroys any {path[-1].kind} hangs on a count or for_each that cannot be computed"
        yield Unchecked(place.path, cause, kind=GapKind.FATE)


def _successor(change: Change, outcomes: Sequence[Outcome]) -> str:
    unloaded = shown(instance.address for instance in change.pairing.added if instance.is_module and instance.is_object)
    if not unloaded:
        return f"Nothing new looks like {agreeing(outcomes, 'its', 'their')} successor."
    gone, needs = (
        agreeing(outcomes, "it has", "they have"),
        agreeing(outcomes, "it needs a `moved` block", "they need `moved` blocks"),
    )
    return f"If {gone} gone into {listing(unloaded)}, which could not be loaded, {needs}."
