"""An object stays, and loses what protects its data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bot.analyzers.changes.routes import place_of_argument
from bot.analyzers.drafts.blame import blame, selection, value_of
from bot.analyzers.drafts.drafting import OBJECTS, ROOTS, changes, draft, objects_at, shown
from bot.analyzers.losses.chains import argument_name
from bot.analyzers.losses.replacements import subject
from bot.analyzers.losses.stakes import prevents_destroy
from bot.diff.change import Change
from bot.diff.outcome import Outcome
from bot.findings import Finding, Rule, Severity
from bot.hcl.values import Unknown
from bot.providers.edits import Edit
from bot.providers.safeguards import SAFEGUARDED_TYPES, SAFEGUARDS, Safeguard
from bot.terraform.config.declarations import Resource
from bot.terraform.eval.arguments import evaluate_or_unknown

RULE = Rule("safeguard-removed", Severity.WARNING, "What protects existing data is turned off")


def check(change: Change) -> Iterator[Finding]:
    if change.is_sample or change.is_new:
        return
    groups: dict[object, list[Outcome]] = {}
    for outcome in change.plan.outcomes:
        if not outcome.reasons and (lost := [edit.path for edit, _ in _turned_off(outcome)]):
            groups.setdefault((outcome.new.block, *lost), []).append(outcome)
    yield from (_of_arguments(change, outcomes) for outcomes in groups.values())
    groups = {}
    for outcome in change.forecast.survivors.values():
        if outcome.stays and _loses_prevent_destroy(outcome) and not change.plan.renews(outcome.new):
            groups.setdefault(outcome.new.block, []).append(outcome)
    yield from (_of_lifecycle(change, outcomes) for outcomes in groups.values())


def _turned_off(outcome: Outcome) -> Iterator[tuple[Edit, Safeguard]]:
    kind = outcome.new.block.name.kind
    for edit in outcome.edits if kind in SAFEGUARDED_TYPES else ():
        safeguard = SAFEGUARDS.get((kind, *(step for step in edit.path if isinstance(step, str))))
        if safeguard and edit.is_sure and edit.new in safeguard.off and edit.old not in safeguard.off:
            yield edit, safeguard


def _loses_prevent_destroy(outcome: Outcome) -> bool:
    block = outcome.new.block
    if not prevents_destroy(outcome.old) or prevents_destroy(outcome.new) or not outcome.new.scope.node.is_comparable:
        return False
    assert isinstance(block, Resource)
    return not block.protection or not isinstance(evaluate_or_unknown(block.protection, outcome.new.scope.hcl), Unknown)


def _of_arguments(change: Change, outcomes: Sequence[Outcome]) -> Finding:
    first = outcomes[0]
    lost = [*_turned_off(first)]
    names = _and([*dict.fromkeys(safeguard.name for _, safeguard in lost)])
    return draft(
        change,
        RULE,
        f"{subject(outcomes)} {' '.join(sorted({str(edit.path[0]) for edit, _ in lost}))}",
        place_of_argument(change, first, lost[0][0].path),
        consequence=f"This turns off {names} for {OBJECTS} in {ROOTS}.",
        evidence=" ".join(_sentence(edit) for edit, _ in lost) + " The plan shows only an update in place.",
        cure="If that is not meant, set the old value again. If it prepares a deletion, back up first.",
        addresses=shown(outcome.new.address for outcome in outcomes),
        objects=objects_at(outcome.new.address for outcome in outcomes),
    )


def _sentence(edit: Edit) -> str:
    what = "is no longer set" if edit.new is None else changes(edit.old, edit.new, str(edit.path[-1]))
    return f"{argument_name(edit.path)} {what}."


def _of_lifecycle(change: Change, outcomes: Sequence[Outcome]) -> Finding:
    old, new = outcomes[0].old, outcomes[0].new
    assert isinstance(old.block, Resource) and isinstance(new.block, Resource) and old.block.protection
    now = value_of(change, change.head, new.scope.node, filter(None, [new.block.protection]))
    before = value_of(change, change.base, old.scope.node, [old.block.protection])
    return draft(
        change,
        RULE,
        f"{subject(outcomes)} prevent_destroy",
        blame(change, now, before, selection(change, new.scope.node)),
        consequence=f"This turns off `prevent_destroy` for {OBJECTS} in {ROOTS}.",
        evidence="No plan shows that, and Terraform will no longer refuse a plan that destroys or replaces the object.",
        cure="If that is not meant, set `prevent_destroy = true` again. If it prepares a deletion, back up first.",
        addresses=shown(outcome.new.address for outcome in outcomes),
        objects=objects_at(outcome.new.address for outcome in outcomes),
    )


def _and(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))
