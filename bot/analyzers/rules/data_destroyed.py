"""Something that holds data, or is hard to rebuild, is deleted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bot.analyzers.drafts.blame import blame, departure, in_base
from bot.analyzers.drafts.drafting import OBJECTS, ROOTS, THEM, code, draft, listing, objects_at, shown
from bot.analyzers.faults.refused import follows_from_refusal
from bot.analyzers.fixes.forgetting import how_to_forget
from bot.analyzers.losses.aftermath import containers, how_it_goes, is_abandoned, real_names
from bot.analyzers.losses.causes import repetitions_around
from bot.analyzers.losses.intent import is_plainly_deleted
from bot.analyzers.losses.stakes import (
    has_state,
    holds_data,
    is_guarded,
    is_left_behind,
    is_protected,
    loss,
    prevents_destroy,
)
from bot.diff.change import Change
from bot.diff.outcome import Doubt, Outcome
from bot.diff.pairing.spelling import STOCK_LABELS
from bot.findings import Finding, GapKind, Rule, Severity, Unchecked, agreeing
from bot.providers.catalogue import is_precious
from bot.terraform.addresses import MODULE, BlockPath, block_path, show
from bot.terraform.config.declarations import Resource
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.root import Root

RULE = Rule(
    "data-destroyed", Severity.WARNING, "Something that holds data or is hard to rebuild is deleted", goes_first=True
)

_SIDE_EFFECT = "No line of the diff deletes this: it is a side effect."


def check(change: Change) -> Iterator[Finding | Unchecked]:
    yield from _undecided(change)
    yield from _off_by_default(change)
    if not any(is_precious(outcome.address[-1].kind) for outcome in change.forecast.departures):
        return
    by_cause: dict[BlockPath, list[Outcome]] = {}
    for outcome in change.pairing.deleted:
        # What the policy protects is an error of its own.
        is_own = is_precious(outcome.address[-1].kind) and not is_guarded(change, outcome.old, outcome.address)
        if is_own and not _is_spared(change, outcome) and not follows_from_refusal(change, outcome):
            by_cause.setdefault(block_path(outcome.address[: outcome.kept_steps + 1]), []).append(outcome)
    for cause, outcomes in _with_their_parts(change, by_cause).items():
        addresses = shown(outcome.address for outcome in outcomes)
        lost = [outcome.old for outcome in outcomes]
        them = agreeing(lost, "it", "them")
        precaution = (
            "the data is no longer needed or has a backup" if any(map(holds_data, lost)) else f"nothing uses {them}"
        )
        is_side_effect = not _unloaded(change) and any(_is_side_effect(change, outcome) for outcome in outcomes)
        facts = _SIDE_EFFECT * is_side_effect, loss(lost), how_it_goes(change, lost), _successor(change, outcomes)
        precaution += ", and have this finding accepted" * is_side_effect
        proviso = "" if any(outcome.old.is_certain for outcome in outcomes) else f", wherever it finds {THEM}"
        yield draft(
            change,
            RULE,
            f"{change.head.nodes[cause[:-1]].origin} {cause[-1]}",
            blame(change, departure(change, outcomes[0])),
            Severity.ERROR if is_side_effect else Severity.WARNING,
            consequence=f"Terraform will destroy {OBJECTS} in {ROOTS}{proviso}.",
            evidence=" ".join(filter(None, facts)),
            cure=(
                f"If that is meant, make sure that {precaution}. To keep {them} and only stop managing {them}, "
                f"{how_to_forget(change, outcomes)}."
            ),
            addresses=addresses,
            loses_data=any(map(holds_data, lost)),
            objects=objects_at(outcome.address for outcome in outcomes),
            real_names=real_names(change, outcomes),
        )


def _with_their_parts(change: Change, by_cause: dict[BlockPath, list[Outcome]]) -> dict[BlockPath, list[Outcome]]:
    """To delete a server and its database, or a group and what is in it, is one cause. A side effect stands alone."""
    if len(by_cause) < 2:
        return by_cause
    plain = [cause for cause, lost in by_cause.items() if not any(_is_side_effect(change, each) for each in lost)]
    causes = {outcome.old.address: cause for cause in plain for outcome in by_cause[cause]}
    leaders: dict[BlockPath, BlockPath] = {}

    def leader(cause: BlockPath) -> BlockPath:
        return leader(leaders[cause]) if cause in leaders else cause

    for cause in plain:
        around = [{causes[at] for at in containers(change, each.old) if at in causes} for each in by_cause[cause]]
        others = sorted({leader(other) for found in around for other in found} - {cause})
        if others and all(around):
            leaders[cause] = others[0]
    joined = {cause: [*lost] for cause, lost in by_cause.items() if cause not in leaders}
    for cause in leaders:
        joined[leader(cause)] += by_cause[cause]
    return joined


def _off_by_default(change: Change) -> Iterator[Finding]:
    """The inputs of a published module are not known, but its users leave most of them at their defaults."""
    doubted = (each for each in change.forecast.outcomes if each.doubt is Doubt.KEYS) if change.head.published else ()
    for outcome in {each.old.block: each for each in doubted if is_precious(each.address[-1].kind)}.values():
        path, new = block_path(outcome.address), outcome.successor
        if new and _exists_by_default(change.base, outcome.old) and not _exists_by_default(change.head, new):
            yield draft(
                change,
                RULE,
                f"{show(path)} default",
                blame(change, repetitions_around(change, change.head, new)),
                consequence=f"Users of {ROOTS} who keep its defaults will see {code(show(path))} destroyed.",
                evidence=f"By default the module made it, and now it does not. {loss([outcome.old])}",
                cure="Have the default keep it, or release this as a major version and tell users what to set.",
                addresses=(show(path),),
                loses_data=holds_data(outcome.old),
            )


def _exists_by_default(root: Root, instance: Instance) -> bool:
    scope = root.detached(root.top, with_defaults=True)
    for step in instance.address:
        block = scope.module.block(step.block)
        if not block or not (keys := list(scope.expansion(block))):
            return False
        scope = scope.child(step.name, keys[0]) if step.kind == MODULE else scope
    return True


def _is_side_effect(change: Change, outcome: Outcome) -> bool:
    """Whether data is surely lost, and the diff does not say so."""
    return has_state(change) and outcome.is_sure and holds_data(outcome.old) and not is_plainly_deleted(change, outcome)


def _is_spared(change: Change, outcome: Outcome) -> bool:
    block = change.head.block_at(block_path(outcome.address))
    if isinstance(block, Resource):
        node = change.head.nodes[block_path(outcome.address[:-1])]
        if node.is_comparable and is_protected(change.head.scope_of(node), block):
            return True
    return is_left_behind(change, outcome) or is_abandoned(change, outcome.old)


def _unloaded(change: Change) -> tuple[str, ...]:
    return shown(instance.address for instance in change.pairing.added if instance.is_module and instance.is_object)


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
    for path in sorted(blocks):
        outcome = blocks[path]
        suspects = repetitions_around(change, change.head, outcome.successor) if outcome.successor else ()
        place = blame(change, suspects, in_base(outcome.old.sites))
        cause = f"it may destroy instances of {path[-1].kind}: a count or for_each changes, and its value is unknown"
        yield Unchecked(place.path, cause, kind=GapKind.FATE)


def _successor(change: Change, outcomes: Sequence[Outcome]) -> str:
    has = agreeing(outcomes, "it has", "they have")
    needs = agreeing(outcomes, "it needs a `moved` block", "they need `moved` blocks")
    if unloaded := _unloaded(change):
        return f"If {has} gone into {listing(unloaded)}, which could not be loaded, {needs}."
    # Their arguments did not pair them, as where one block becomes a module for several environments.
    paths = {block_path(outcome.address) for outcome in outcomes}
    labels = {path[-1] for path in paths if path[-1].name not in STOCK_LABELS}
    added = (each.address for each in change.pairing.added if each.block.name in labels)
    if namesakes := shown(address for address in added if block_path(address) not in paths):
        return f"New blocks have the same type and label: {listing(namesakes)}. If {has} moved there, {needs}."
    return f"Nothing new looks like {agreeing(outcomes, 'its', 'their')} successor."
