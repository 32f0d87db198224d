"""missing-moved, for an object that leaves one root and appears in another, which no moved block can follow."""

from __future__ import annotations

from collections.abc import Sequence

from bot.analyzers.drafts.blame import blame, departure, in_head
from bot.analyzers.drafts.drafting import OBJECTS, ROOTS, THEM, code, draft, listing, objects_at, shown
from bot.analyzers.fixes.forgetting import how_to_forget
from bot.analyzers.fixes.handover import forgetting, importing
from bot.analyzers.losses.stakes import any_data, at_stake
from bot.analyzers.registry import RULES
from bot.diff.change import Change
from bot.diff.outcome import Action, Outcome
from bot.diff.pairing.evidence import Comparer, Evidence
from bot.diff.pairing.matching import Arrivals, Match, assign
from bot.diff.pairing.profile import Profile, family
from bot.findings import Finding, Severity
from bot.hcl.values import fingerprint
from bot.terraform.addresses import BlockPath, block_path, show
from bot.terraform.eval.imports import import_targets
from bot.terraform.eval.instances import Instance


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
        Profile(change.base, outcome.old, outcome.address, fingerprint): (change, outcome)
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
    by_root = {change.head: change for change in changes}
    groups: dict[tuple[Change, BlockPath, Action, Change], list[Match]] = {}
    for match in assign(list(origins), arrivals, _compare, exact=False)[0]:
        change, outcome = origins[match.old]
        cause = block_path(outcome.address[: outcome.kept_steps + 1])
        groups.setdefault((change, cause, outcome.action, by_root[match.new.root]), []).append(match)

    found = []
    for (change, _, action, other), matches in groups.items():
        new = [other.head.instances[match.new.address] for match in matches]
        if action is not Action.FORGET:
            found.append(_destroyed(change, [origins[match.old][1] for match in matches], other, new))
        elif unimported := _unimported(other, new):
            found.append(_not_imported(change, other, unimported))
    explained = {(finding.roots, address) for finding in found for address in finding.addresses}
    return found + [
        finding
        for finding in findings
        if finding.rule != "data-destroyed"
        or not all((finding.roots, address) in explained for address in finding.addresses)
    ]


def _leaving(change: Change) -> list[Outcome]:
    if change.is_deleted or change.is_sample or change.head.published:
        return []
    forgotten = [outcome for outcome in change.forecast.outcomes if outcome.is_forgotten]
    deleted = change.pairing.deleted if change.forecast.departures else []
    return [outcome for outcome in (*deleted, *forgotten) if outcome.is_object]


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


def _destroyed(change: Change, outcomes: Sequence[Outcome], other: Change, arrivals: Sequence[Instance]) -> Finding:
    sources, targets = shown(outcome.address for outcome in outcomes), shown(new.address for new in arrivals)
    block = show(block_path(outcomes[0].address[: outcomes[0].kept_steps + 1]))
    unimported = _unimported(other, arrivals)
    steps = [f"- Here, {how_to_forget(change, outcomes)}."]
    steps += (
        [f"- In {code(other.path)}, have an `import` block for {listing(shown(new.address for new in unimported))}."]
        if unimported
        else []
    )
    removals, imports = forgetting(change, outcomes), importing(other, unimported)
    stake = at_stake(change, outcomes)
    return draft(
        change,
        RULES["missing-moved"],
        f"{block} to {other.path}",
        blame(change, departure(change, outcomes[0])),
        severity=Severity.ERROR if stake else Severity.WARNING,
        consequence=f"Terraform will destroy {OBJECTS} in {ROOTS}, instead of handing {THEM} to {code(other.path)}.",
        evidence=f"That root gains {listing(targets)}, with the same type and name. {stake}".strip(),
        cure="\n".join(("A `moved` block cannot reach another state. Instead:", *steps)),
        objects=objects_at(outcome.address for outcome in outcomes),
        addresses=(*sources, *targets),
        loses_data=any_data(outcomes),
        edits=(*removals, *imports) if removals is not None and imports is not None else (),
    )


def _not_imported(change: Change, other: Change, arrivals: Sequence[Instance]) -> Finding:
    block = block_path(arrivals[0].address)
    return draft(
        other,
        RULES["missing-moved"],
        f"{show(block)} from {change.path}",
        blame(other, in_head(arrivals[0].sites), in_head(arrivals[0].scope.node.call_sites())),
        consequence=f"Terraform will try to create {OBJECTS} in {ROOTS} again, instead of adopting {THEM}.",
        evidence=f"{code(change.path)} forgets the same type and name with a `removed` block, and nothing imports it.",
        cure=f"Add an `import` block for {listing(shown(new.address for new in arrivals))}.",
        objects=objects_at(new.address for new in arrivals),
        addresses=shown(new.address for new in arrivals),
        edits=tuple(importing(other, arrivals) or ()),
    )


def _unimported(change: Change, arrivals: Sequence[Instance]) -> list[Instance]:
    """An import block whose keys cannot be computed may be for any instance of its resource."""
    targets = list(import_targets(change.head))
    written = change.head.top.module.imports if change.head.top.module else []
    open_blocks = {block.target for block in written if not any(target.block is block for target in targets)}
    imported = {target.address for target in targets}
    return [new for new in arrivals if new.address not in imported and block_path(new.address) not in open_blocks]
