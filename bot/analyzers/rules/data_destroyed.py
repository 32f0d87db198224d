"""Something that holds data, or is hard to rebuild, is deleted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bot.analyzers.blame import blame, departure
from bot.analyzers.drafting import OBJECTS, ROOTS, THEM, draft, objects_at, shown
from bot.analyzers.forgetting import how_to_forget
from bot.analyzers.stakes import holds_data, is_guarded, loss
from bot.diff.change import Change
from bot.diff.forecast import InstanceOutcome
from bot.findings import Finding, Rule, Severity, agreeing, listing
from bot.providers.catalogue import is_precious
from bot.terraform.addresses import BlockPath, block_path

RULE = Rule("data-destroyed", Severity.WARNING, "Something that holds data or is hard to rebuild is deleted")


def check(change: Change) -> Iterator[Finding]:
    if not any(is_precious(outcome.address[-1].kind) for outcome in change.forecast.departures):
        return
    by_cause: dict[BlockPath, list[InstanceOutcome]] = {}
    for outcome in change.pairing.deleted:
        # What the policy protects is an error of its own.
        if is_precious(outcome.address[-1].kind) and not is_guarded(change, outcome.instance, outcome.address):
            by_cause.setdefault(block_path(outcome.address[: outcome.kept_steps + 1]), []).append(outcome)
    for cause, outcomes in by_cause.items():
        addresses = shown(outcome.address for outcome in outcomes)
        lost = [outcome.instance for outcome in outcomes]
        them = agreeing(lost, "it", "them")
        precaution = (
            "the data is no longer needed or has a backup" if any(map(holds_data, lost)) else f"nothing uses {them}"
        )
        proviso = "" if any(outcome.instance.is_certain for outcome in outcomes) else f", wherever it finds {THEM}"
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
            objects=objects_at(outcome.address for outcome in outcomes),
        )


def _successor(change: Change, outcomes: Sequence[InstanceOutcome]) -> str:
    unloaded = shown(instance.address for instance in change.pairing.added if instance.is_module and instance.is_object)
    if not unloaded:
        return f"Nothing new looks like {agreeing(outcomes, 'its', 'their')} successor."
    gone, needs = (
        agreeing(outcomes, "it has", "they have"),
        agreeing(outcomes, "it needs a `moved` block", "they need `moved` blocks"),
    )
    return f"If {gone} gone into {listing(unloaded)}, which could not be loaded, {needs}."
