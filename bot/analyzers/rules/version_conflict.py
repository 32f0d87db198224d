"""No version of a provider, a module or Terraform meets every constraint."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from bot.analyzers.calls.pins import fetching_call
from bot.analyzers.drafts.blame import blame, in_head, selection
from bot.analyzers.drafts.drafting import PART, ROOTS, code, draft, fails, failure, listing, named, run
from bot.diff.change import Change
from bot.diff.releases import release_of
from bot.findings import Finding, GapKind, Link, Rule, Severity, Unchecked, agreeing
from bot.sources.modules.fetcher import NoSuchVersion
from bot.sources.trees.tree import Unavailable
from bot.stacks.tool_versions import pin_for
from bot.terraform.addresses import Provider, show
from bot.terraform.config.constraints import ConstraintInTree, combined, core_constraints, provider_constraints
from bot.terraform.config.module_tree import ModuleNode
from bot.versions import Bound, Constraint, Dialect, Version

RULE = Rule("version-conflict", Severity.ERROR, "No version meets every constraint")

_MOST_LISTED = 20
_MOST_UPGRADES_SOUGHT = 6
_PROVIDER_ERROR = "Failed to query available provider packages"


def check(change: Change) -> Iterator[Finding | Unchecked]:
    base, head = change.precedent, change.head
    for provider in {**head.constraints, **head.lock.entries}:
        try:
            yield from _narrowed(change, provider)
            yield from _newly_locked(change, provider)
        except Unavailable as error:
            cause = f"whether a release of {provider} meets the constraints: {error}"
            yield Unchecked(change.path, cause, error.temporary, GapKind.RELEASES)
    old, constraints = core_constraints(base.top), core_constraints(head.top)
    if combined(constraints).is_empty and not combined(old).is_empty:
        yield _clash(change, "Terraform", "Unsupported Terraform Core version", old, constraints, core_constraints)
    elif constraints and not head.published:
        yield from _pinned_outside(change, old, constraints)

    absent_before = {(node.origin, node.gap.reason) for node in base.nodes.values() if node.gap}
    for node in head.nodes.values():
        if node.gap and node.gap.absent and (node.origin, node.gap.reason) not in absent_before:
            yield _absent_module(change, node)


def _pinned_outside(
    change: Change, old: Sequence[ConstraintInTree], constraints: Sequence[ConstraintInTree]
) -> Iterator[Finding]:
    """The pipeline may install another release, as it must have done if the base did not take its pin either."""
    pin = pin_for(change.trees.new, change.head.path, change.head.tofu)
    if not pin or not (refusing := [each for each in constraints if not each.constraint.allows(pin.version)]):
        return
    before = pin_for(change.trees.old, change.precedent.path, change.precedent.tofu)
    if before and not combined(old).allows(before.version):
        return
    cause = _introduced(old, refusing)[0]
    yield draft(
        change,
        RULE,
        f"pin {pin.site.path}",
        blame(change, in_head([pin.site]), in_head(cause.sites)),
        Severity.WARNING,
        is_sure=False,
        consequence=f"{run(change, 'init')} will fail in {ROOTS} wherever {code(pin.site.path)} picks the release.",
        evidence=f"That file names {code(pin.version)}, and {_describe(cause)}.",
        cure="Change the two together.",
    )


def _narrowed(change: Change, provider: Provider) -> Iterator[Finding]:
    was, now = change.precedent.allowed(provider), change.head.allowed(provider)
    if was.is_empty or was & now == was:
        return
    old, constraints = change.precedent.constraints.get(provider, []), change.head.constraints[provider]
    none_fits = partial(change.releases.none_fits, provider)
    if now.is_empty:
        yield _clash(change, code(provider), _PROVIDER_ERROR, old, constraints, partial(_constraints_on, provider))
    elif provider not in change.head.lock.entries and none_fits(now) and (was == Constraint.ANY or not none_fits(was)):
        yield _no_release(change, provider, _introduced(old, constraints)[0], constraints)


def _newly_locked(change: Change, provider: Provider) -> Iterator[Finding]:
    head = change.head
    before, locked = change.precedent.lock.entries.get(provider), head.lock.entries.get(provider)
    if not locked or (before and before.version == locked.version) or not head.uses(provider):
        return
    exact = Constraint.parse(str(locked.version), Dialect.PROVIDER)
    if head.allowed(provider).allows(locked.version) and change.releases.none_fits(provider, exact):
        required = ConstraintInTree(head.top, exact, locked.site)
        yield _no_release(change, provider, required, [required])


def _constraints_on(provider: Provider, top: ModuleNode) -> list[ConstraintInTree]:
    return provider_constraints(top).get(provider, [])


def _introduced(old: Sequence[ConstraintInTree], constraints: Sequence[ConstraintInTree]) -> list[ConstraintInTree]:
    known = {required.identity for required in old}
    return [required for required in constraints if required.identity not in known] or list(constraints)


def _clash(
    change: Change,
    what: str,
    error: str,
    old: Sequence[ConstraintInTree],
    constraints: Sequence[ConstraintInTree],
    constraints_in: Callable[[ModuleNode], list[ConstraintInTree]],
) -> Finding:
    introduced = _introduced(old, constraints)
    clash = _smallest_clash(introduced, constraints)
    # Among new constraints, the one that asks for the most recent version is what the change is after.
    cause = max((required for required in clash if required in introduced), key=_recency, default=clash[0])
    others = [
        required
        for required in constraints
        if required is not cause and (required.constraint & cause.constraint).is_empty
    ]
    if cause.constraint.is_empty or not others:
        others = [required for required in clash if required is not cause]

    evidence = f"No version of {what} meets {listing(required.constraint.text for required in clash)}"
    evidence += " at once." if others else "."
    evidence += f" {_capital(_describe(cause))}."
    cure = "Correct the constraint."
    if others:
        sought = list(dict.fromkeys(filter(None, (fetching_call(other.node) for other in others))))[
            :_MOST_UPGRADES_SOUGHT
        ]
        upgrades = {node: _upgrade(change, node, cause.constraint, constraints_in) for node in sought}
        listed = [
            f"- {_describe(other)}{upgrades.pop(fetching_call(other.node) or other.node, '')}" for other in others
        ]
        more = [f"- and {len(listed) - _MOST_LISTED} more"] if len(listed) > _MOST_LISTED else []
        against = "\n".join(("These stand against it:", *listed[:_MOST_LISTED], *more))
        evidence += " " + agreeing(listed, f"Against that, {listed[0].removeprefix('- ')}.", against)
        which = agreeing(listed, "the latter", "each of those")
        cure = f"Upgrade or loosen {which}, or do without {code(cause.constraint.text)} for now."
    return failure(
        change,
        RULE,
        f"{what} {cause.node.origin}",
        blame(change, in_head(cause.sites), in_head(site for other in others for site in other.sites)),
        consequence=fails(change, "init", error),
        evidence=evidence,
        cure=cure,
        addresses=tuple(dict.fromkeys(show(required.node.path) for required in (cause, *others) if required.node.path)),
        diagram=tuple(
            dict.fromkeys(
                link for required in (cause, *others[:5]) for link in _links(required, what.strip(f"`{PART}"))
            )
        ),
    )


def _smallest_clash(
    introduced: Sequence[ConstraintInTree], constraints: Sequence[ConstraintInTree]
) -> list[ConstraintInTree]:
    distinct = list({required.constraint.text: required for required in (*constraints, *reversed(introduced))}.values())
    for required in distinct:
        if required.constraint.is_empty:
            return [required]
    for required in introduced:
        for other in distinct:
            if (required.constraint & other.constraint).is_empty:
                return [required, other]
    # Exclusions can leave a clash that takes three or more.
    for required in list(distinct):
        if combined(other for other in distinct if other is not required).is_empty:
            distinct.remove(required)
    return distinct


def _recency(required: ConstraintInTree) -> tuple[Version, ...]:
    return (required.constraint.floor,) if required.constraint.floor else ()


def _upgrade(
    change: Change, node: ModuleNode, wanted: Constraint, constraints_in: Callable[[ModuleNode], list[ConstraintInTree]]
) -> str:
    def reaches_up(release: ModuleNode) -> bool:
        ceiling, floor = combined(constraints_in(release)).ceiling, wanted.floor
        return ceiling is None or floor is None or ceiling >= Bound(floor, inclusive=True)

    found = None if reaches_up(node) else change.releases.oldest_newer(node, reaches_up)
    if found and not (combined(constraints_in(found[1])) & wanted).is_empty:
        return f". The oldest release of {named(node)} that would fit is {code(found[0])}"
    return ""


def _describe(required: ConstraintInTree) -> str:
    node = required.node
    package = f" of {code(node.origin)}" if not required.site.local else ""
    release = release_of(node)
    package += f" {code(release)}" if package and release else ""
    return f"{named(node)} asks for {code(required.constraint.text)} in {code(required.site.path)}{package}"


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _links(required: ConstraintInTree, what: str) -> Iterator[Link]:
    chain = [show(node.path) or "root" for node in reversed([*required.node.lineage()])]
    yield from map(Link, chain, chain[1:])
    yield Link(chain[-1], what, required.constraint.text)


def _no_release(
    change: Change, provider: Provider, cause: ConstraintInTree, constraints: Sequence[ConstraintInTree]
) -> Finding:
    return failure(
        change,
        RULE,
        f"{code(provider)} {cause.node.origin}",
        blame(change, in_head(cause.sites)),
        consequence=fails(change, "init", _PROVIDER_ERROR),
        evidence="\n".join(
            (
                f"The registry has no release of {code(provider)} that meets {code(combined(constraints).text)}:",
                *(f"- {_describe(required)}" for required in constraints[:_MOST_LISTED]),
            )
        ),
        cure="Ask for a version that is released.",
        addresses=tuple(dict.fromkeys(show(required.node.path) for required in constraints if required.node.path)),
    )


def _absent_module(change: Change, node: ModuleNode) -> Finding:
    assert node.gap
    if isinstance(node.gap.absent, NoSuchVersion):
        newest = max(node.gap.absent.releases, default=None)
        wanted = f"release that meets {code(node.constraint.text)}" if node.constraint else "release"
        error = "Unresolvable module version constraint"
        cure = "Ask for a version that is released" + (f"; the newest is {code(newest)}." if newest else ".")
    else:
        wanted = f"tag, branch or commit {code(getattr(node.source, 'ref', ''))}"
        error, cure = "Failed to download module", "Correct the `ref`, or push it first."
    return failure(
        change,
        RULE,
        f"{node.origin} {show(node.path[-1:])}",
        blame(change, selection(change, node)),
        consequence=fails(change, "init", error),
        evidence=f"{_capital(named(node))} comes from {code(node.origin)}, which has no {wanted}.",
        cure=cure,
        addresses=(show(node.path),) if node.path else (),
    )
