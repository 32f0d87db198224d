"""missing-moved, for an object that leaves one root and appears in another, which no moved block can follow."""

from __future__ import annotations

from collections.abc import Sequence

from bot.analyzers.blame import blame, departure
from bot.analyzers.drafting import OBJECTS, ROOTS, draft, objects_at, shown
from bot.analyzers.rules import data_destroyed
from bot.analyzers.rules.missing_moved import RULE
from bot.analyzers.stakes import at_stake
from bot.diff.change import Change
from bot.diff.forecast import InstanceOutcome
from bot.diff.pairing.evidence import Comparer, Evidence
from bot.diff.pairing.matching import Arrivals, Match, assign
from bot.diff.pairing.profile import Profile, family
from bot.findings import Finding, Severity, code, listing
from bot.hcl.values import fingerprint
from bot.terraform.addresses import BlockPath, block_path, show
from bot.terraform.eval.imports import import_targets
from bot.terraform.eval.root import Instance


def exchanged_types(change: Change) -> tuple[set[str], set[str]]:
    """The types that leave a root and that come to it."""
    leaving, coming = _leaving(change), _coming(change)
    return {family(outcome.address[-1].kind) for outcome in leaving}, {
        family(instance.address[-1].kind) for instance in coming
    }


def moves_between_roots(findings: list[Finding], changes: Sequence[Change]) -> list[Finding]:
    """Adds its findings, each in place of a data-destroyed finding that it explains."""
    kinds = {kind for change in changes for kind in exchanged_types(change)[0]}
    origins = {
        Profile(change.base, outcome.instance, outcome.address, fingerprint): (change, outcome)
        for change in changes
        for outcome in _leaving(change)
    }
    coming = (
        (change.head, instance)
        for change in changes
        for instance in _coming(change)
        if family(instance.address[-1].kind) in kinds
    )
    arrivals = Arrivals(Profile(root, instance, instance.address, fingerprint) for root, instance in coming)
    groups: dict[tuple[Change, BlockPath, str], list[Match]] = {}
    for match in assign(list(origins), arrivals, _compare, exact=False)[0]:
        change, outcome = origins[match.old]
        groups.setdefault(
            (change, block_path(outcome.address[: outcome.kept_steps + 1]), match.new.root.path), []
        ).append(match)

    found = [
        _finding(change, [origins[match.old][1] for match in matches], matches)
        for (change, _, _), matches in groups.items()
    ]
    explained = {(finding.roots, address) for finding in found for address in finding.addresses}
    return found + [
        finding
        for finding in findings
        if finding.rule != data_destroyed.RULE.name
        or not all((finding.roots, address) in explained for address in finding.addresses)
    ]


def _leaving(change: Change) -> list[InstanceOutcome]:
    if change.is_deleted or change.is_sample or change.head.published or not change.forecast.departures:
        return []
    return [outcome for outcome in change.pairing.deleted if outcome.is_object]


def _coming(change: Change) -> list[Instance]:
    if change.is_deleted or change.is_sample or change.head.published:
        return []
    return [instance for instance in change.pairing.added if instance.is_object]


def _compare(old: Profile, new: Profile) -> Evidence | None:
    """Roots often look alike, so only a name that is written out and equal will do."""
    if old.root.path == new.root.path or not old.naming or not isinstance(old.leaves[old.naming[0]].value, str):
        return None
    evidence = Comparer().compare(old, new)
    return evidence if evidence and evidence.same_name and not evidence.rekeyed and evidence.share > 0.5 else None


def _finding(change: Change, outcomes: Sequence[InstanceOutcome], matches: Sequence[Match]) -> Finding:
    other = matches[0].new.root.path
    sources, targets = shown(outcome.address for outcome in outcomes), shown(match.new.address for match in matches)
    block = show(block_path(outcomes[0].address[: outcomes[0].kept_steps + 1]))
    # Two accounts may each have an object of that name, but an import says that it is this one.
    imported = {target.address for target in import_targets(matches[0].new.root)}
    sure = [outcome for outcome, match in zip(outcomes, matches, strict=True) if match.new.address in imported]
    stake = at_stake(change, outcomes)
    return draft(
        change,
        RULE,
        f"{block} to {other}",
        blame(change, departure(change, outcomes[0])),
        severity=Severity.ERROR if at_stake(change, sure) else Severity.WARNING,
        consequence=f"Terraform will destroy {OBJECTS} in {ROOTS}, though it seems to move to {code(other)}.",
        evidence=f"There it is {listing(targets)}, with the same type and name. {stake}".strip(),
        cure=(
            "A `moved` block cannot reach another state. Instead:\n"
            f"- Here, add a `removed` block with {code(f'from = {block}')} and `destroy = false` in its `lifecycle`.\n"
            f"- In {code(other)}, have an `import` block for {listing(targets)}."
        ),
        objects=objects_at(outcome.address for outcome in outcomes),
        addresses=(*sources, *targets),
    )
