"""A type or an argument is used that the selected release of its provider is known to lack."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

from msgspec import Struct

from bot.analyzers.drafts.blame import Suspect, blame, in_base, in_head
from bot.analyzers.drafts.drafting import ROOTS, code, draft, fails, failure, listing, shown
from bot.diff.change import Change
from bot.findings import Finding, Place, Rule, Severity, counted
from bot.providers.absence import Absence, Feature, absence_of
from bot.terraform.addresses import Provider, is_managed
from bot.terraform.config.declarations import Declaration, Resource
from bot.terraform.config.files import Site
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.provider_tables import release_terms
from bot.terraform.eval.root import Root
from bot.terraform.eval.uses import resolve, uses_by_target

RULE = Rule("provider-schema", Severity.ERROR, "The selected provider release lacks a type or an argument")

_MOST_LISTED = 25
# The escaping block, and a dynamic block as JSON spells it.
_NOT_THE_PROVIDERS = frozenset({"_", "dynamic"})


class _Fault(Struct, frozen=True):
    provider: Provider
    feature: Feature
    absence: Absence
    node: ModuleNode
    resource: Resource
    site: Site
    # An attribute that is only read fails only if the expression is evaluated.
    is_read: bool = False


def check(change: Change) -> Iterator[Finding]:
    base, head = change.base, change.head
    providers = {provider for root in (base, head) for provider in (*root.constraints, *root.lock.entries)}
    repinned = {provider for provider in providers if release_terms(base, provider) != release_terms(head, provider)}
    suspects = [
        (vertex.node, declared) for vertex in change.reach.edited if isinstance(declared := vertex.declared, Resource)
    ]
    if repinned:
        suspects += [pair for pair in _resources(head) if _provider_of(*pair) in repinned]
    faults = list(_faults(head, dict.fromkeys(suspects)))
    if not faults:
        return
    kinds = {fault.feature.kind for fault in faults}
    related = [pair for pair in _resources(base) if pair[1].name.kind in kinds]
    old_kinds = {resource.name.kind for _, resource in related}
    old = {(fault.provider, fault.feature): fault.absence.is_sure for fault in _faults(base, related)}
    faults = [fault for fault in faults if old.get((fault.provider, fault.feature), -1) < fault.absence.is_sure]

    by_type: dict[tuple[str, bool], list[_Fault]] = {}
    by_upgrade: dict[Provider, list[_Fault]] = {}
    for fault in faults:
        is_sure = fault.absence.is_sure and not fault.is_read
        is_removed = fault.absence.having is not None and fault.absence.having < fault.absence.lacking
        is_upgraded = is_removed and fault.provider in repinned and fault.feature.kind in old_kinds
        if is_upgraded:
            by_upgrade.setdefault(fault.provider, []).append(fault)
        if is_sure or not (is_upgraded or fault.is_read or _may_be_held_back(head)):
            by_type.setdefault((fault.feature.kind, is_sure), []).append(fault)
    yield from (_lacking(change, group, is_sure) for (_, is_sure), group in by_type.items())
    yield from (_upgrade(change, group) for group in by_upgrade.values())


def _may_be_held_back(root: Root) -> bool:
    """Whether constraints that cannot be seen may select an older release."""
    return root.providers_given or bool(root.unread) or not all(node.is_complete for node in root.nodes.values())


def _resources(root: Root) -> Iterator[tuple[ModuleNode, Resource]]:
    return ((node, resource) for node, module in root.loaded for resource in module.resources.values())


def _provider_of(node: ModuleNode, resource: Resource) -> Provider:
    assert node.module
    return node.module.provider_named(resource.provider.name)


def _faults(root: Root, resources: Iterable[tuple[ModuleNode, Resource]]) -> Iterator[_Fault]:
    lookup = cache(lambda provider: cache(partial(absence_of, provider, *release_terms(root, provider))))
    for node, resource in resources:
        kind = resource.name.kind
        # A file that was not read may give the provider's name another source.
        is_seen = node.is_complete and (node.parent or not root.description.generates_unknown)
        if not node.module or not is_seen or not (is_managed(kind) or kind.startswith("data.")):
            continue
        provider = _provider_of(node, resource)
        absence_in_root = lookup(provider)
        if absence := absence_in_root(Feature(kind)):
            yield _Fault(provider, Feature(kind), absence, node, resource, resource.site.header)
            continue
        for feature, absence, site in _absent_within(resource, Feature(kind), absence_in_root):
            yield _Fault(provider, feature, absence, node, resource, site)
        for _, use in uses_by_target(node.module, resource.name):
            attribute = resolve(node.module, use).attribute
            if attribute and (absence := absence_in_root(read := Feature(kind, (attribute,)))):
                yield _Fault(provider, read, absence, node, resource, use.argument.site, is_read=True)


def _absent_within(
    block: Declaration, whole: Feature, absence_of_feature: Callable[[Feature], Absence | None]
) -> Iterator[tuple[Feature, Absence, Site]]:
    skipped = block.meta | _NOT_THE_PROVIDERS
    for name, argument in block.arguments.items():
        feature = Feature(whole.kind, (*whole.path, name))
        if name not in skipped and (absence := absence_of_feature(feature)):
            yield feature, absence, argument.site
    for name, blocks in block.blocks.items():
        feature = Feature(whole.kind, (*whole.path, name), as_block=True)
        for nested in () if name in skipped else blocks:
            if absence := absence_of_feature(feature):
                yield feature, absence, nested.site.header
                continue
            for content in nested.blocks.get("content", ()) if nested.block.type == "dynamic" else [nested]:
                yield from _absent_within(content, feature, absence_of_feature)


def _lacking(change: Change, faults: list[_Fault], is_sure: bool) -> Finding:
    first = faults[0]
    kind, provider = first.feature.kind, first.provider
    users = shown((*fault.node.path, fault.resource.name) for fault in faults)
    if first.feature.path:
        names = list(dict.fromkeys(".".join(fault.feature.path) for fault in faults))
        noun = "block" if all(fault.feature.as_block for fault in faults) else "argument"
        what = f"the {noun}{'s' * (len(names) > 1)} {listing(names)}"
        error = "Unsupported block type" if first.feature.as_block else "Unsupported argument"
    elif is_managed(kind):
        what, error = f"the resource type {code(kind)}", "Invalid resource type"
    else:
        what, error = f"the data source {code(kind.removeprefix('data.'))}", "Invalid data source"
    selected = _selected(change.head, provider)
    fields = {
        "evidence": f"{listing(users)} {'uses' if len(users) == 1 else 'use'} {what}. {selected} {_seen(first)}",
        "cure": _cure(first),
        "addresses": users,
    }
    place = _place(change, provider, in_head(site for fault in faults for site in fault.node.sites(fault.site)))
    if is_sure:
        return failure(change, RULE, kind, place, consequence=fails(change, "plan", error), **fields)
    consequence = fails(change, "plan", error).replace(" will fail ", " may fail ")
    return draft(change, RULE, f"{kind} newest", place, Severity.WARNING, consequence=consequence, **fields)


def _upgrade(change: Change, faults: list[_Fault]) -> Finding:
    provider = faults[0].provider
    by_name: dict[str, list[_Fault]] = {}
    for fault in faults:
        by_name.setdefault(str(fault.feature), []).append(fault)
    lines = [
        f"- {code(name)}, gone by {code(group[0].absence.lacking)}: "
        + listing(shown((*fault.node.path, fault.resource.name) for fault in group))
        for name, group in sorted(by_name.items())
    ]
    if len(lines) > _MOST_LISTED:
        lines[_MOST_LISTED:] = [f"- and {len(lines) - _MOST_LISTED} more"]
    return draft(
        change,
        RULE,
        f"{provider} upgrade",
        _place(change, provider),
        Severity.WARNING,
        consequence=f"The newer releases of {code(provider)} remove {counted(len(by_name), 'name')} used in {ROOTS}.",
        evidence="\n".join((_selected(change.head, provider), *lines)),
        cure="Follow the provider's upgrade guide for each of them, and merge that before the upgrade or with it.",
        addresses=shown((*fault.node.path, fault.resource.name) for fault in faults),
    )


def _place(change: Change, provider: Provider, uses: Iterable[Suspect] = ()) -> Place:
    """The use if it is new, and else what selects another release."""

    def selecting(root: Root) -> Iterator[Site]:
        if locked := root.lock.entries.get(provider):
            yield locked.site
        yield from (site for required in root.constraints.get(provider, ()) for site in required.sites)

    return blame(change, uses, in_head(selecting(change.head)), in_base(selecting(change.base)))


def _selected(root: Root, provider: Provider) -> str:
    locked, allowed = release_terms(root, provider)
    if locked and allowed.allows(locked):
        return f"The lock file holds {code(provider)} at {code(locked)}."
    fitting = f" that fits {code(allowed.text)}" if allowed.text else ""
    return f"`init` takes the newest release of {code(provider)}{fitting}."


def _seen(fault: _Fault) -> str:
    lacking, having = fault.absence.lacking, fault.absence.having
    if having is None:
        return f"Release {code(lacking)} has no {code(fault.feature)}."
    return f"Release {code(having)} has {code(fault.feature)}, and {code(lacking)} does not."


def _cure(fault: _Fault) -> str:
    lacking, having = fault.absence.lacking, fault.absence.having
    if having is None:
        return "Check the name against the provider's documentation for that release."
    if having > lacking:
        return f"Leave it out, or move to a release that has it, such as {code(having)}."
    return f"Follow the provider's upgrade guide, or keep to a release that has it, such as {code(having)}."
