"""The sentences that tell a replacement, from the change that starts it."""

from __future__ import annotations

from collections.abc import Sequence

from bot.analyzers.drafts.drafting import changes, code, listing, quoted, shown
from bot.analyzers.secrecy.public_values import is_public
from bot.diff.change import Change
from bot.diff.outcome import Outcome, Reason
from bot.diff.plan.lifecycle import IGNORED
from bot.hcl.values import Unknown, is_known
from bot.providers.answers import Answer, ArgumentPath
from bot.redaction import safe_text
from bot.terraform.addresses import Address, show

# A longer chain is told by its ends.
_MOST_LINKS = 4


def explain_replacement(change: Change, outcome: Outcome) -> str:
    """Why the object is replaced, from the first cause on."""
    links = change.plan.cascade.chain(outcome.new.address)
    skipped = links[2:-1] if len(links) > _MOST_LINKS else []
    sentences = [_link(change, address) for address in ((*links[:2], links[-1]) if skipped else links)]
    if skipped:
        sentences.insert(2, f"That goes on through {listing(shown(skipped))}.")
    return " ".join(sentences)


def along_with(change: Change, outcomes: Sequence[Outcome]) -> str:
    """A sentence about the other objects that are replaced because these are."""
    below = map(change.plan.outcome_at, change.plan.cascade.below(outcome.new.address for outcome in outcomes))
    others = [other.new.address for other in below if other and other.replaces]
    return f"That may in turn replace {listing(shown(others))}." if others else ""


def argument_name(path: ArgumentPath) -> str:
    return code(".".join(step for step in path if isinstance(step, str)))


def renamed_from(change: Change, address: Address) -> Address | None:
    """The old address of a new object that seems to be a rename without its moved block."""
    if change.forecast.departures:
        for old, new in change.pairing.successors().items():
            if new == address and not change.plan.predecessor(change.head.instances[new]):
                return old
    return None


def _link(change: Change, address: Address) -> str:
    name = code(show(address))
    if address in change.plan.deferrals:
        is_sure = change.plan.deferrals[address][0] is Answer.YES
        return f"{name} depends on it, and so {'is' if is_sure else 'may be'} read only during the apply."
    if address not in change.head.instances:
        return f"{name} is destroyed."
    if not (outcome := change.plan.outcome_at(address)):
        old = renamed_from(change, address)
        return f"{name} is a new object{f', as no `moved` block leads to it from {code(show(old))}' if old else ''}."
    if not outcome.reasons:
        verb = "is" if outcome.changes is Answer.YES else "may be"
        return f"{name} {verb} updated in place ({', '.join(map(argument_name, outcome.paths[:3]))})."
    reason = outcome.reasons[0]
    if not reason.path:
        return f"{name} has it in `replace_triggered_by`."
    argument = f"{argument_name(reason.path)} of {name}"
    if reason.upstream:
        verb = "is then" if reason.answer is Answer.YES else "may then be"
        return f"The {argument} {verb} known only after the apply, which forces a new object."
    return _edit(argument, reason, outcome.new.block.name.kind)


def _edit(argument: str, reason: Reason, kind: str) -> str:
    setting = str(reason.path[-1])
    if isinstance(reason.old, Unknown) and reason.old.op == IGNORED:
        return f"The {argument} is no longer ignored. If the object has another value by now, that forces a new one."
    if reason.old != reason.new and all(is_public(kind, setting, value) for value in (reason.old, reason.new)):
        edit = f"changes from {code(reason.old)} to {code(reason.new)}"
    elif reason.old is None:
        edit = f"is now set to {quoted(reason.new, setting)}" if safe_text(reason.new, setting) else "is now set"
    else:
        edit = "is no longer set" if reason.new is None else changes(reason.old, reason.new, setting)
    if reason.answer is Answer.YES:
        return f"The {argument} {edit}, which forces a new object."
    if reason.is_one_case:
        return f"Depending on values that are not in the files, the {argument} {edit}, which forces a new object."
    if not is_known((reason.old, reason.new)):
        edit = "is computed in another way" if edit == "changes" else edit
        return f"The {argument} {edit}. The files do not tell whether its value changes, which may force a new object."
    if reason.old is None:
        return f"The {argument} {edit}, which may force a new object unless it has that value already."
    return f"The {argument} {edit}, which forces a new object in some cases or provider releases."
