"""What the rules about replacements share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from bot.analyzers.chains import argument_name, renamed_from
from bot.analyzers.drafting import OBJECTS, ROOTS, THEM
from bot.analyzers.stakes import holds_data, is_guarded, prevents_destroy
from bot.diff.change import Change
from bot.diff.pairing import Pair
from bot.diff.plan import Action
from bot.diff.plan.lifecycle import is_ignored
from bot.findings import Severity, code
from bot.providers.answers import Answer
from bot.providers.catalogue import ROUTINELY_REPLACED, refused_argument
from bot.terraform.addresses import show


def is_evident(change: Change, action: Action) -> bool:
    """Whether it is worth a finding. Nearly all is unknown in a published module, so there a guess is not."""
    if origin := change.plan.origin(action):
        change.plan.sharpen(origin)
    if action.replaces is Answer.YES or not change.head.published:
        return True
    return bool(origin and any(reason.answer is Answer.YES or reason.is_one_case for reason in origin.reasons))


def is_routine(action: Action) -> bool:
    return action.new.block.name.kind in ROUTINELY_REPLACED


def _breaks_policy(change: Change, action: Action) -> bool:
    """To protect a module is not to freeze its task definitions, so a routine type counts only if it is named."""
    is_named = change.protections.covers_type(action.new.block.name.kind)
    return is_guarded(change, action.old, action.new.address) and (is_named or not is_routine(action))


def is_forbidden(change: Change, action: Action) -> bool:
    return prevents_destroy(action.new) or _breaks_policy(change, action)


def never_created(action: Action) -> str:
    """A sentence, if the cloud cannot have made the object that the base describes."""
    name = refused_argument(action.old.block.name.kind, action.old.arguments)
    # An object whose changes to it are ignored may have been made with another value.
    if not name or is_ignored(action.old.block, (name,)):
        return ""
    return f"The cloud refuses the old {code(name)}, so it has probably never been created."


def severity(change: Change, actions: Sequence[Action]) -> Severity:
    sure = (action for action in actions if action.replaces is Answer.YES and not never_created(action))
    loses_data = any(holds_data(action.old) for action in sure)
    return Severity.ERROR if loses_data and not change.is_sample else Severity.WARNING


def subject(actions: Sequence[Action]) -> str:
    return min(f"{action.new.scope.node.origin} {action.new.block.name}" for action in actions)


def consequence(actions: Sequence[Action]) -> str:
    if any(action.replaces is not Answer.YES for action in actions):
        return f"Terraform may destroy {OBJECTS} in {ROOTS} and create {THEM} again."
    proviso = "" if all(action.is_certain for action in actions) else f", wherever it finds {THEM},"
    return f"Terraform will destroy {OBJECTS} in {ROOTS}{proviso} and create {THEM} again."


def how_to_keep(change: Change, action: Action) -> str:
    path = action.reasons[0].path
    if renamed_from(change, change.plan.cascade.origin(action.new.address)):
        return "To keep the object, add that `moved` block."
    if not path:
        return "To keep the object, undo the change, or take that entry out of `replace_triggered_by`."
    return f"To keep the object, undo the change, or add {argument_name(path[:1])} to its `ignore_changes`."


def replaced_anyway(change: Change, pairs: Iterable[Pair]) -> list[Action]:
    """What would surely replace renamed resources even if they had their moved blocks."""
    actions = ((pair, change.plan_with_moves.action(pair.new)) for pair in pairs if not pair.new.is_module)
    return [
        action
        for pair, action in actions
        if action and action.old is pair.old.instance and action.replaces is Answer.YES
    ]


def not_kept(action: Action) -> str:
    reason = action.reasons[0]
    cause = f"its {argument_name(reason.path)} changes too" if reason.path else "its `replace_triggered_by` fires"
    return f"That alone does not keep {code(show(action.old.address))}: {cause}, which forces a new object."
