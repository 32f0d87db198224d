"""version-conflict: no version of a provider, a module or Terraform meets every constraint."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from bot.analyzers.blame import blame, in_head, selection
from bot.analyzers.drafting import fails, failure, named
from bot.diff.change import Change
from bot.diff.releases import release_of
from bot.findings import Finding, Link, code, listing
from bot.sources.fetcher import NoSuchVersion
from bot.terraform.addresses import Provider, show
from bot.terraform.constraints import Demand, combined, core_demands, provider_demands
from bot.terraform.tree import Node
from bot.versions import Bound, Constraint, Dialect, Version

RULE = "version-conflict"
_MOST_LISTED = 20
_MOST_UPGRADES_SOUGHT = 6
_PROVIDER_ERROR = "Failed to query available provider packages"


def check(change: Change) -> Iterator[Finding]:
    base, head = change.base, change.head
    for provider, demands in head.demands.items():
        was, now = base.allowed(provider), head.allowed(provider)
        if was.is_empty or was & now == was:
            continue
        old = base.demands.get(provider, [])
        if now.is_empty:
            yield _clash(change, code(provider), _PROVIDER_ERROR, old, demands, partial(_demands_on, provider))
        elif provider not in head.lock.entries and _loses_all_releases(change, provider, was, now):
            yield _no_release(change, provider, _introduced(old, demands)[0], demands)

    for provider, locked in head.lock.entries.items():
        before = base.lock.entries.get(provider)
        is_new = not before or before.version != locked.version
        exact = Constraint.parse(str(locked.version), Dialect.PROVIDER) if is_new and head.uses(provider) else None
        if exact and head.allowed(provider).allows(locked.version) and change.releases.none_fits(provider, exact):
            demand = Demand(head.top, exact, locked.site)
            yield _no_release(change, provider, demand, [demand])

    old, demands = core_demands(base.top), core_demands(head.top)
    if combined(demands).is_empty and not combined(old).is_empty:
        yield _clash(change, "Terraform", "Unsupported Terraform Core version", old, demands, core_demands)

    absent_before = {(node.origin, node.gap.reason) for node in base.nodes.values() if node.gap}
    for node in head.nodes.values():
        if node.gap and node.gap.absent and (node.origin, node.gap.reason) not in absent_before:
            yield _absent_module(change, node)


def _loses_all_releases(change: Change, provider: Provider, was: Constraint, now: Constraint) -> bool:
    none_fits = partial(change.releases.none_fits, provider)
    return none_fits(now) and (was == Constraint.ANY or not none_fits(was))


def _demands_on(provider: Provider, top: Node) -> list[Demand]:
    return provider_demands(top).get(provider, [])


def _introduced(old: Sequence[Demand], demands: Sequence[Demand]) -> list[Demand]:
    known = {demand.identity for demand in old}
    return [demand for demand in demands if demand.identity not in known] or list(demands)


def _clash(
    change: Change,
    what: str,
    error: str,
    old: Sequence[Demand],
    demands: Sequence[Demand],
    demands_in: Callable[[Node], list[Demand]],
) -> Finding:
    introduced = _introduced(old, demands)
    clash = _smallest_clash(introduced, demands)
    # Among new constraints, the one that asks for the most recent version is what the change is after.
    cause = max((one for one in clash if one in introduced), key=_recency, default=clash[0])
    others = [one for one in demands if one is not cause and (one.constraint & cause.constraint).is_empty]
    if cause.constraint.is_empty or not others:
        others = [one for one in clash if one is not cause]

    evidence = f"No version of {what} meets {listing(one.constraint.text for one in clash)}"
    evidence += " at once." if others else "."
    evidence += f" {_capital(_describe(cause))}."
    cure = "Correct the constraint."
    if others:
        sought = list(dict.fromkeys(filter(None, (_upgradable(one.node) for one in others))))[:_MOST_UPGRADES_SOUGHT]
        upgrades = {node: _upgrade(change, node, cause.constraint, demands_in) for node in sought}
        listed = [f"- {_describe(one)}{upgrades.pop(_upgradable(one.node) or one.node, '')}" for one in others]
        more = [f"- and {len(listed) - _MOST_LISTED} more"] if len(listed) > _MOST_LISTED else []
        evidence = "\n".join((f"{evidence} These stand against it:", *listed[:_MOST_LISTED], *more))
        cure = f"Upgrade or loosen each of those, or do without {code(cause.constraint.text)} for now."
    return failure(
        change,
        RULE,
        f"{what} {cause.node.origin}",
        blame(change, in_head(cause.sites), in_head(site for one in others for site in one.sites)),
        consequence=fails(change, "init", error),
        evidence=evidence,
        cure=cure,
        addresses=tuple(dict.fromkeys(show(one.node.path) for one in (cause, *others) if one.node.path)),
        diagram=tuple(dict.fromkeys(link for one in (cause, *others[:5]) for link in _links(one, what.strip("`")))),
    )


def _smallest_clash(introduced: Sequence[Demand], demands: Sequence[Demand]) -> list[Demand]:
    distinct = list({one.constraint.text: one for one in (*demands, *reversed(introduced))}.values())
    for one in distinct:
        if one.constraint.is_empty:
            return [one]
    for one in introduced:
        for other in distinct:
            if (one.constraint & other.constraint).is_empty:
                return [one, other]
    # Exclusions can leave a clash that takes three or more.
    for one in list(distinct):
        if combined(other for other in distinct if other is not one).is_empty:
            distinct.remove(one)
    return distinct


def _recency(demand: Demand) -> tuple[Version, ...]:
    return (demand.constraint.floor,) if demand.constraint.floor else ()


def _upgradable(node: Node) -> Node | None:
    """The call in this repository that fetches the module."""
    return next((one for one in node.lineage() if one.call and one.call.file.local and one.directory is None), None)


def _upgrade(change: Change, node: Node, wanted: Constraint, demands_in: Callable[[Node], list[Demand]]) -> str:
    def reaches_up(release: Node) -> bool:
        ceiling, floor = combined(demands_in(release)).ceiling, wanted.floor
        return ceiling is None or floor is None or ceiling >= Bound(floor, inclusive=True)

    found = None if reaches_up(node) else change.releases.oldest_newer(node, reaches_up)
    if found and not (combined(demands_in(found[1])) & wanted).is_empty:
        return f". The oldest release of {named(node)} that would fit is {code(found[0])}"
    return ""


def _describe(demand: Demand) -> str:
    node = demand.node
    package = f" of {code(node.origin)}" if not demand.site.local else ""
    release = release_of(node)
    package += f" {code(release)}" if package and release else ""
    return f"{named(node)} asks for {code(demand.constraint.text)} in {code(demand.site.path)}{package}"


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _links(demand: Demand, what: str) -> Iterator[Link]:
    chain = [show(node.path) or "root" for node in reversed([*demand.node.lineage()])]
    yield from map(Link, chain, chain[1:])
    yield Link(chain[-1], what, demand.constraint.text)


def _no_release(change: Change, provider: Provider, cause: Demand, demands: Sequence[Demand]) -> Finding:
    return failure(
        change,
        RULE,
        f"{code(provider)} {cause.node.origin}",
        blame(change, in_head(cause.sites)),
        consequence=fails(change, "init", _PROVIDER_ERROR),
        evidence="\n".join(
            (
                f"The registry has no release of {code(provider)} that meets {code(combined(demands).text)}:",
                *(f"- {_describe(demand)}" for demand in demands[:_MOST_LISTED]),
            )
        ),
        cure="Ask for a version that is released.",
        addresses=tuple(dict.fromkeys(show(one.node.path) for one in demands if one.node.path)),
    )


def _absent_module(change: Change, node: Node) -> Finding:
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
