"""A provider, a module or a lock entry goes back."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.calls.pins import lies_below, repinned_calls, restore_call, restore_requirement
from bot.analyzers.drafts.blame import blame, in_head, selection
from bot.analyzers.drafts.drafting import ROOTS, code, draft, named, run
from bot.diff.change import Change
from bot.diff.releases import release_of, same_series
from bot.findings import Finding, Rule, Severity
from bot.terraform.addresses import show
from bot.versions import Constraint, Dialect

RULE = Rule("version-downgrade", Severity.WARNING, "A provider, module or lock entry goes back")

_UNREADABLE = "State that a newer release wrote may be unreadable to an older one."


def check(change: Change) -> Iterator[Finding]:
    yield from _locks(change)
    yield from _providers(change)
    yield from _modules(change)


def _locks(change: Change) -> Iterator[Finding]:
    for provider, now in change.head.lock.entries.items():
        was = change.base.lock.entries.get(provider)
        if was and now.version < was.version:
            yield draft(
                change,
                RULE,
                provider,
                blame(change, in_head([now.site])),
                consequence=f"In {ROOTS}, {code(provider)} goes back from {code(was.version)} to {code(now.version)}.",
                evidence=f"That is what the lock file now holds, as it may after a merge. {_UNREADABLE}",
                cure=f"Unless it is meant, restore the lock file or run {run(change, 'init -upgrade')}.",
            )


def _providers(change: Change) -> Iterator[Finding]:
    base, head = change.base, change.head
    for provider, constraints in head.constraints.items():
        was, now = base.allowed(provider), head.allowed(provider)
        locked = base.lock.entries.get(provider)
        if locked:
            was = Constraint.parse(str(locked.version), Dialect.PROVIDER)
        if provider in head.lock.entries or was.is_empty or now.is_empty or not _goes_back(was, now):
            continue
        lowest = [required for required in constraints if required.constraint.ceiling == now.ceiling]
        yield draft(
            change,
            RULE,
            provider,
            blame(change, in_head(site for required in lowest for site in required.sites)),
            consequence=f"In {ROOTS}, {code(provider)} goes back to an older release.",
            evidence=f"The constraints allowed {code(was.text)}, and now allow {code(now.text)}. {_UNREADABLE}",
            cure="Unless it is meant, put the old constraint back.",
            fix_is_guess=True,
            edits=restore_requirement(change, provider),
        )


def _modules(change: Change) -> Iterator[Finding]:
    for old, new in repinned_calls(change):
        was, now = release_of(old), release_of(new)
        if was and now and now < was and same_series(old, new):
            texts = str(was), str(now)
        elif not (was and now) and old.constraint and new.constraint and _goes_back(old.constraint, new.constraint):
            texts = old.constraint.text, new.constraint.text
        else:
            continue
        yield draft(
            change,
            RULE,
            show(new.path[-1:]),
            blame(change, selection(change, new)),
            consequence=f"In {ROOTS}, {named(new)} goes back from {code(texts[0])} to {code(texts[1])}.",
            evidence=(
                f"An older release of {code(new.origin)} undoes whatever the newer one added, and has no `moved` "
                "blocks that lead back from its renames."
            ),
            cure="Unless it is meant, put the old version back.",
            addresses=(show(new.path),) if new.path else (),
            fix_is_guess=True,
            edits=restore_call(change, old, new),
        )


def _goes_back(was: Constraint, now: Constraint) -> bool:
    """Narrowing a range may only write down the release that is in use, so the whole range must move down."""
    if lies_below(now, was):
        return True
    return bool(
        was.ceiling
        and now.ceiling
        and was.floor
        and now.ceiling < was.ceiling
        and (not now.floor or now.floor < was.floor)
    )
