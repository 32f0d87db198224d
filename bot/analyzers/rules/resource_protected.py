"""An object is destroyed or replaced although `prevent_destroy` or the policy forbids it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bot.analyzers.drafts.blame import blame, departure
from bot.analyzers.drafts.drafting import OBJECTS, ROOTS, draft, fails, failure, listing, objects_at, run, shown
from bot.analyzers.fixes.forgetting import how_to_forget
from bot.analyzers.losses.causes import by_place, repetitions_around
from bot.analyzers.losses.chains import explain_replacement
from bot.analyzers.losses.destruction_cap import tally
from bot.analyzers.losses.replacements import consequence, how_to_keep, is_evident, is_forbidden, stakes, subject
from bot.analyzers.losses.stakes import any_data, is_guarded, is_protected, prevents_destroy
from bot.diff.change import Change
from bot.diff.outcome import Doubt, Outcome
from bot.findings import Finding, Place, Rule, Severity, agreeing
from bot.providers.answers import Answer
from bot.terraform.addresses import BlockPath, block_path
from bot.terraform.config.declarations import Resource

RULE = Rule("resource-protected", Severity.ERROR, "A protected object would be destroyed or replaced")

_ERROR = "Instance cannot be destroyed"
_BY_POLICY = "A `protect` block in `.foreshock.hcl` forbids that."
_PAST_POLICY = "If the loss is meant, have this finding accepted, or first change the policy on the target branch."


def check(change: Change) -> Iterator[Finding]:
    yield from _destroyed(change)
    if change.protections.types or change.protections.addresses:
        yield from _destroyed_against_policy(change)
    forbidden = [
        outcome for outcome in change.plan.replacements if is_forbidden(change, outcome) and is_evident(change, outcome)
    ]
    for place, outcomes in by_place(change, forbidden).items():
        groups: dict[object, list[Outcome]] = {}
        for outcome in outcomes:
            groups.setdefault((outcome.replaces, prevents_destroy(outcome.new)), []).append(outcome)
        yield from (_replaced(change, place, group) for group in groups.values())
    yield from tally(change, RULE)


def _destroyed(change: Change) -> Iterator[Finding]:
    head = change.head
    leaving: dict[BlockPath, list[Outcome]] = {}
    for outcome in change.forecast.departures:
        leaving.setdefault(block_path(outcome.address), []).append(outcome)
    for path, outcomes in leaving.items():
        block = head.block_at(path)
        if not isinstance(block, Resource) or not block.protection:
            continue
        node = head.nodes[path[:-1]]
        if not node.is_comparable or not is_protected(head.scope_of(node), block):
            continue
        addresses = shown(outcome.address for outcome in outcomes)
        yield failure(
            change,
            RULE,
            f"{node.origin} {block.name}",
            blame(change, departure(change, outcomes[0])),
            consequence=fails(change, "plan", _ERROR),
            evidence=f"This leaves no place for {listing(addresses)}, and the block has `prevent_destroy`.",
            cure=(
                "To keep an instance, keep its key or give it a `moved` block to its new one. To destroy it, set "
                "`prevent_destroy = false` for this apply."
            ),
            addresses=addresses,
        )


def _destroyed_against_policy(change: Change) -> Iterator[Finding]:
    by_cause: dict[tuple[BlockPath, bool], list[Outcome]] = {}
    for outcome in change.forecast.outcomes:
        if (outcome.is_deleted or outcome.doubt is Doubt.KEYS) and is_guarded(change, outcome.old, outcome.address):
            steps = outcome.kept_steps + 1 if outcome.is_deleted else len(outcome.address)
            by_cause.setdefault((block_path(outcome.address[:steps]), outcome.is_deleted), []).append(outcome)
    for (cause, is_sure), outcomes in by_cause.items():
        first = outcomes[0]
        forget = f"To only stop managing the object, {how_to_forget(change, outcomes)}. " if is_sure else ""
        kept = first.successor
        suspects = repetitions_around(change, change.head, kept) if kept else departure(change, first)
        yield draft(
            change,
            RULE,
            f"{first.old.scope.node.origin} {cause[-1]} policy",
            blame(change, suspects),
            Severity.ERROR if is_sure else Severity.WARNING,
            consequence=f"Terraform {'will' if is_sure else 'may'} destroy {OBJECTS} in {ROOTS}.",
            evidence=_BY_POLICY if is_sure else f"Which instances stay cannot be computed from the files. {_BY_POLICY}",
            cure=(f"For a rename, add a `moved` block. {forget}{_PAST_POLICY}"),
            addresses=shown(outcome.address for outcome in outcomes),
            objects=objects_at(outcome.address for outcome in outcomes),
            loses_data=any_data(outcomes),
            is_sure=is_sure,
        )


def _replaced(change: Change, place: Place, actions: Sequence[Outcome]) -> Finding:
    first = actions[0]
    is_sure, is_prevented = first.replaces is Answer.YES, prevents_destroy(first.new)
    addresses = shown(action.new.address for action in actions)
    if not is_prevented:
        outcome, ban, way_out = consequence(actions), _BY_POLICY, _PAST_POLICY
    else:
        may_fail = f'{run(change, "plan")} may fail in {ROOTS} with "{_ERROR}".'
        outcome = fails(change, "plan", _ERROR) if is_sure else may_fail
        ban = f"{listing(addresses)} {agreeing(addresses, 'has', 'have')} `prevent_destroy`."
        way_out = "If a new one is meant, set `prevent_destroy = false` for this apply."
    return draft(
        change,
        RULE,
        f"{subject(actions)} replaced{'' if is_prevented else ' policy'}",
        place,
        Severity.ERROR if is_sure else Severity.WARNING,
        breaks_plan=is_sure and is_prevented,
        consequence=outcome,
        evidence=f"{explain_replacement(change, first)} {ban}",
        cure=f"{how_to_keep(change, first)} {way_out}",
        addresses=addresses,
        **stakes(actions) | ({"loses_data": False} if is_prevented else {}),
    )
