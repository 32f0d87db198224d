"""missing-moved, for an object that leaves one root and appears in another, which no moved block can follow."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from bot.analyzers.drafts.blame import blame, departure, in_head
from bot.analyzers.drafts.drafting import OBJECTS, ROOTS, THEM, code, draft, listing, objects_at, shown
from bot.analyzers.fixes.forgetting import how_to_forget
from bot.analyzers.fixes.handover import by_hand, forgets_others, forgetting, importing
from bot.analyzers.losses.stakes import any_data, at_stake
from bot.analyzers.registry import RULES
from bot.diff.change import Change
from bot.diff.outcome import Action, Outcome
from bot.diff.pairing.evidence import Comparer, Evidence
from bot.diff.pairing.matching import Arrivals, assign
from bot.diff.pairing.profile import Profile, family
from bot.findings import Edit, Finding, Severity
from bot.hcl.values import fingerprint
from bot.terraform.addresses import BlockPath, block_path, show
from bot.terraform.eval.imports import import_targets
from bot.terraform.eval.instances import Instance

_Pair: TypeAlias = tuple[Outcome, Instance]
# The root that an object leaves and its outcome there, and the root and the instance that it comes to.
_Passage: TypeAlias = tuple[Change, Outcome, Change, Instance]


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
    matches = assign(list(origins), arrivals, _compare, exact=False)[0]
    pairs = [(*origins[each.old], by_root[each.new.root], each.new.instance) for each in matches]
    groups: dict[tuple[Change, BlockPath, Action, Change], list[_Pair]] = {}
    for change, outcome, other, new in (*pairs, *_companions(pairs)):
        cause = block_path(outcome.address[: outcome.kept_steps + 1])
        groups.setdefault((change, cause, outcome.action, other), []).append((outcome, new))

    found = []
    for (change, _, action, other), group in groups.items():
        if action is not Action.FORGET:
            found.append(_destroyed(change, other, group))
        elif unimported := _unimported(other, group):
            found.append(_not_imported(change, other, unimported))
    explained = {(finding.roots, address) for finding in found for address in finding.addresses}
    return found + [
        finding
        for finding in findings
        if finding.rule != "data-destroyed"
        or not all((finding.roots, address) in explained for address in finding.addresses)
    ]


def _companions(pairs: Sequence[_Passage]) -> Iterator[_Passage]:
    """What has no name of its own goes along with what does, under the same label."""
    taken: set[object] = {part for _, outcome, _, new in pairs for part in (outcome, new)}
    routes = dict.fromkeys((change, gone.address[:-1], other, new.address[:-1]) for change, gone, other, new in pairs)
    for change, source, other, target in routes:
        coming = {new.address[len(target) :]: new for new in _coming(other) if new.address[: len(target)] == target}
        for gone in _leaving(change):
            new = coming.get(gone.address[len(source) :]) if gone.address[: len(source)] == source else None
            if new and not new.is_module and taken.isdisjoint((gone, new)) and _may_be_one(change, gone, other, new):
                taken |= {gone, new}
                yield change, gone, other, new


def _may_be_one(change: Change, gone: Outcome, other: Change, new: Instance) -> bool:
    old = Profile(change.base, gone.old, gone.address, fingerprint)
    return Comparer().compare(old, Profile(other.head, new, new.address, fingerprint)) is not None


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


def _destroyed(change: Change, other: Change, pairs: Sequence[_Pair]) -> Finding:
    outcomes = [outcome for outcome, _ in pairs]
    sources, targets = shown(outcome.address for outcome in outcomes), shown(new.address for _, new in pairs)
    block = show(block_path(outcomes[0].address[: outcomes[0].kept_steps + 1]))
    removals = forgetting(change, outcomes)
    adoption, imports = _adoption(change, other, _unimported(other, pairs))
    steps = [f"- Here, {how_to_forget(change, outcomes)}.", *adoption]
    if not removals and not imports and adoption:
        steps = ["- After `init` in both roots, and before either is applied, run:"]
        steps += by_hand(change, other, pairs, is_copy=False)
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
        edits=(*removals, *imports),
        fix_is_guess=forgets_others(change, outcomes),
    )


def _adoption(change: Change, other: Change, pairs: Sequence[_Pair]) -> tuple[list[str], list[Edit]]:
    """The steps that bring the objects into the other state, and the edits for those that need no command."""
    imports = importing(other, [new for _, new in pairs])
    named, rest = listing(shown(new.address for new in imports)), [pair for pair in pairs if pair[1] not in imports]
    steps = [f"- In {code(other.path)}, add an `import` block for {named}."] if imports else []
    if rest:
        steps += ["- For what has no id in the files, run this after `init` in both roots and before an apply:"]
        steps += by_hand(change, other, rest, is_copy=True)
    return steps, list(imports.values())


def _not_imported(change: Change, other: Change, pairs: Sequence[_Pair]) -> Finding:
    arrivals = [new for _, new in pairs]
    block = block_path(arrivals[0].address)
    steps, imports = _adoption(change, other, pairs)
    return draft(
        other,
        RULES["missing-moved"],
        f"{show(block)} from {change.path}",
        blame(other, in_head(arrivals[0].sites), in_head(arrivals[0].scope.node.call_sites())),
        consequence=f"Terraform will try to create {OBJECTS} in {ROOTS} again, instead of adopting {THEM}.",
        evidence=f"{code(change.path)} forgets the same type and name with a `removed` block, and nothing imports it.",
        cure="\n".join(steps),
        objects=objects_at(new.address for new in arrivals),
        addresses=shown(new.address for new in arrivals),
        edits=tuple(imports),
        may_follow_fix=True,
    )


def _unimported(change: Change, pairs: Sequence[_Pair]) -> list[_Pair]:
    """An import block whose keys cannot be computed may be for any instance of its resource."""
    targets = list(import_targets(change.head))
    written = change.head.top.module.imports if change.head.top.module else []
    open_blocks = {block.target for block in written if not any(target.block is block for target in targets)}
    imported = {target.address for target in targets}
    left = [(gone, new) for gone, new in pairs if new.address not in imported]
    return [(gone, new) for gone, new in left if block_path(new.address) not in open_blocks]
