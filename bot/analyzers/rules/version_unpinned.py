"""What held a version is removed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from bot.analyzers.calls.pins import repinned_calls, restore_call, restore_requirement
from bot.analyzers.drafts.blame import blame, in_base, in_head, selection
from bot.analyzers.drafts.drafting import ROOTS, code, draft, listing, named
from bot.diff.change import Change
from bot.diff.releases import version_in
from bot.findings import Finding, Rule, Severity
from bot.sources.address import GitSource
from bot.terraform.addresses import Provider, show
from bot.terraform.config.module_tree import ModuleNode

RULE = Rule("version-unpinned", Severity.WARNING, "What held a version is removed")


def check(change: Change) -> Iterator[Finding]:
    top = change.head.top
    # Which constraints a module has that does not load is anyone's guess.
    is_seen = top.is_comparable and not (top.module and top.module.problems) and not change.head.lock.unread
    if is_seen and not change.head.published:
        yield from _providers(change)
    for old, new in repinned_calls(change):
        if _is_held(old) and not _is_held(new):
            yield _module(change, old, new)


def _providers(change: Change) -> Iterator[Finding]:
    base, head = change.base, change.head
    unlocked: list[Provider] = []
    for provider in {**base.constraints, **base.lock.entries}:
        # A cap in a child module is no pin: dropping it is the advice, and the root never chose it.
        own = [
            required
            for required in base.constraints.get(provider, ())
            if required.constraint.ceiling and not required.node.parent
        ]
        locked = base.lock.entries.get(provider)
        if not (own or locked) or head.allowed(provider).ceiling or provider in head.lock.entries:
            continue
        if not head.uses(provider) or (not own and head.lock.entries):
            continue
        if not own:
            unlocked.append(provider)
            continue
        now = [
            site
            for required in head.constraints.get(provider, ())
            if not required.node.parent
            for site in required.sites
        ]
        was = [site for required in own for site in required.sites] + ([locked.site] if locked else [])
        yield draft(
            change,
            RULE,
            provider,
            blame(change, in_head(now), in_base(was)),
            consequence=_takes_the_newest([provider]),
            evidence=f"This removes {code(own[0].constraint.text)}, and no other upper bound or lock file holds it.",
            cure="Put the bound back, or commit `.terraform.lock.hcl`.",
            fix_is_guess=True,
            edits=restore_requirement(change, provider),
        )
    if unlocked:
        yield draft(
            change,
            RULE,
            "lock",
            blame(change, in_base(base.lock.entries[provider].site for provider in unlocked)),
            consequence=_takes_the_newest(unlocked),
            evidence="This removes the lock file, and no upper bound takes its place.",
            cure="Commit `.terraform.lock.hcl`, or give each provider an upper bound.",
        )


def _takes_the_newest(providers: Iterable[Provider]) -> str:
    return f"The next init in {ROOTS} takes the newest {listing(map(str, providers))}, even a new major version."


def _is_held(node: ModuleNode) -> bool:
    if isinstance(node.source, GitSource):
        ref = node.source.ref or ""
        return bool(version_in(ref) or re.fullmatch(r"[0-9a-f]{7,64}|(refs/)?tags/.+|v?[\d.-]+", ref))
    return bool(node.constraint and node.constraint.ceiling)


def _module(change: Change, old: ModuleNode, new: ModuleNode) -> Finding:
    if isinstance(old.source, GitSource) and isinstance(new.source, GitSource):
        follows = f"{code(new.source.ref)}, which looks like a branch" if new.source.ref else "the default branch"
        evidence = f"It was fixed at {code(old.source.ref)}, and now follows {follows}."
    else:
        now = f"{code(new.constraint.text)}, which has no upper bound" if new.constraint else "no `version`"
        evidence = f"It had {code(old.constraint.text if old.constraint else '')}, and now has {now}."
    written = new.call.arguments.get("version") if new.call else None
    return draft(
        change,
        RULE,
        show(new.path[-1:]),
        blame(
            change,
            in_head([written.site] if written else ()),
            in_base(old.call_sites()[:1] if old.constraint else ()),
            selection(change, new),
        ),
        consequence=f"Every init in {ROOTS} may take another release of {named(new)}, with no pull request.",
        evidence=f"{evidence} The lock file does not hold modules.",
        cure="Pin it to a release, a tag or a commit.",
        addresses=(show(new.path),) if new.path else (),
        fix_is_guess=True,
        edits=restore_call(change, old, new),
    )
