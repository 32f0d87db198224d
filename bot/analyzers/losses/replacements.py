"""What the rules about replacements share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from bot.analyzers.drafts.drafting import OBJECTS, ROOTS, THEM, code, objects_at
from bot.analyzers.faults.comparison import is_in_refused_call
from bot.analyzers.faults.refused import follows_from_refusal
from bot.analyzers.losses.chains import argument_name, renamed_from
from bot.analyzers.losses.stakes import any_data, is_guarded, is_only_forgotten, prevents_destroy
from bot.diff.change import Change
from bot.diff.outcome import Outcome
from bot.diff.pairing import Pair
from bot.findings import Severity
from bot.providers.answers import Answer
from bot.providers.catalogue import ROUTINELY_REPLACED, refused_argument
from bot.terraform.addresses import show


def is_evident(change: Change, outcome: Outcome) -> bool:
    """Whether it is worth a finding. Nearly all is unknown in a published module, so there a guess is not."""
    if is_in_refused_call(change, outcome.new.address) or follows_from_refusal(change, outcome):
        return False
    if origin := change.plan.origin(outcome):
        change.plan.sharpen(origin)
    if outcome.replaces is Answer.YES or not change.head.published:
        return True
    return bool(origin and any(reason.answer is Answer.YES or reason.is_one_case for reason in origin.reasons))


def is_routine(outcome: Outcome) -> bool:
    return outcome.new.block.name.kind in ROUTINELY_REPLACED


def _breaks_policy(change: Change, outcome: Outcome) -> bool:
    """To protect a module is not to freeze its task definitions, so a routine type counts only if it is named."""
    is_named = change.protections.covers_type(outcome.new.block.name.kind)
    return is_guarded(change, outcome.old, outcome.new.address) and (is_named or not is_routine(outcome))


def is_forbidden(change: Change, outcome: Outcome) -> bool:
    return prevents_destroy(outcome.new) or _breaks_policy(change, outcome)


def never_created(outcome: Outcome) -> str:
    """A sentence, if the cloud cannot have made the object that the base describes."""
    name = refused_argument(outcome.old.block.name.kind, outcome.old.arguments)
    # An object whose changes to it are ignored may have been made with another value.
    if not name or outcome.old.block.ignores((name,)):
        return ""
    return f"The cloud refuses the old {code(name)}, so it has probably never been created."


def _destroying(outcomes: Sequence[Outcome]) -> list[Outcome]:
    return [outcome for outcome in outcomes if not is_only_forgotten(outcome.new)]


def severity(outcomes: Sequence[Outcome]) -> Severity:
    sure = (each for each in _destroying(outcomes) if each.replaces is Answer.YES and not never_created(each))
    return Severity.ERROR if any_data(sure) else Severity.WARNING


def stakes(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """The fields of a draft that say what is replaced."""
    return {
        "objects": objects_at(outcome.new.address for outcome in outcomes),
        "loses_data": any_data(_destroying(outcomes)),
        "is_sure": all(outcome.replaces is Answer.YES and not never_created(outcome) for outcome in outcomes),
    }


def subject(outcomes: Sequence[Outcome]) -> str:
    return min(f"{outcome.new.scope.node.origin} {outcome.new.block.name}" for outcome in outcomes)


def consequence(outcomes: Sequence[Outcome]) -> str:
    if any(outcome.replaces is not Answer.YES for outcome in outcomes):
        return f"Terraform may destroy {OBJECTS} in {ROOTS} and create {THEM} again."
    if not _destroying(outcomes):
        return f"Terraform will create {OBJECTS} in {ROOTS} anew, and leave the old behind with nothing to manage it."
    proviso = "" if all(outcome.is_surely_replaced for outcome in outcomes) else f", wherever it finds {THEM},"
    return f"Terraform will destroy {OBJECTS} in {ROOTS}{proviso} and create {THEM} again."


def how_to_keep(change: Change, outcome: Outcome) -> str:
    path = outcome.reasons[0].path
    if renamed_from(change, change.plan.cascade.origin(outcome.new.address)):
        return "To keep the object, add that `moved` block."
    if not path:
        return "To keep the object, undo the change, or take that entry out of `replace_triggered_by`."
    return f"To keep the object, undo the change, or add {argument_name(path[:1])} to its `ignore_changes`."


def replaced_anyway(change: Change, pairs: Iterable[Pair]) -> list[Outcome]:
    """What would surely replace renamed resources even if they had their moved blocks."""
    outcomes = ((pair, change.plan_with_moves.outcome(pair.new)) for pair in pairs if not pair.new.is_module)
    return [
        outcome
        for pair, outcome in outcomes
        if outcome and outcome.old is pair.old.old and outcome.replaces is Answer.YES
    ]


def why_replaced(outcome: Outcome) -> str:
    reason = outcome.reasons[0]
    cause = f"its {argument_name(reason.path)} changes too" if reason.path else "its `replace_triggered_by` fires"
    return f"{cause}, which forces a new object"


def not_kept(outcome: Outcome) -> str:
    return f"That alone does not keep {code(show(outcome.old.address))}: {why_replaced(outcome)}."
