"""A database, bucket, disk, key or zone is deleted."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.blame import blame, departure
from bot.analyzers.drafting import OBJECTS, ROOTS, draft, objects_at, shown
from bot.diff.change import Change
from bot.diff.forecast import InstanceOutcome
from bot.findings import Finding, Rule, Severity, listing
from bot.providers.catalogue import DATA_HOLDERS
from bot.terraform.addresses import BlockPath, block_path

RULE = Rule("data-destroyed", Severity.WARNING, "A database, bucket, disk, key or DNS zone is deleted")


def check(change: Change) -> Iterator[Finding]:
    if not any(outcome.address[-1].kind in DATA_HOLDERS for outcome in change.forecast.departures):
        return
    by_cause: dict[BlockPath, list[InstanceOutcome]] = {}
    for outcome in change.pairing.deleted:
        if outcome.address[-1].kind in DATA_HOLDERS:
            by_cause.setdefault(block_path(outcome.address[: outcome.kept_steps + 1]), []).append(outcome)
    for cause, outcomes in by_cause.items():
        addresses = shown(outcome.address for outcome in outcomes)
        kinds = " and a ".join(dict.fromkeys(DATA_HOLDERS[outcome.address[-1].kind] for outcome in outcomes))
        proviso = "" if any(outcome.instance.is_certain for outcome in outcomes) else ", where it exists"
        yield draft(
            change,
            RULE,
            f"{change.head.nodes[cause[:-1]].origin} {cause[-1]}",
            blame(change, departure(change, outcomes[0])),
            consequence=f"Terraform will destroy {OBJECTS} in {ROOTS}{proviso}.",
            evidence=f"That is a {kinds}, and what it holds goes with it. {_successor(change)}",
            cure=(
                "If that is meant, make sure that the data is no longer needed or has a backup. To keep the object and "
                "only stop managing it, add a `removed` block with `destroy = false`."
            ),
            addresses=addresses,
            objects=objects_at(outcome.address for outcome in outcomes),
        )


def _successor(change: Change) -> str:
    unloaded = shown(instance.address for instance in change.pairing.added if instance.is_module and instance.is_object)
    if not unloaded:
        return "Nothing new looks like its successor."
    return f"If it has gone into {listing(unloaded)}, which could not be loaded, it needs a `moved` block."
