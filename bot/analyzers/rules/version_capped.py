"""A shared module puts an upper bound on a provider, or lowers it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bot.analyzers.calls.pins import fetching_call
from bot.analyzers.drafts.blame import blame, in_head
from bot.analyzers.drafts.drafting import code, draft, named, shown
from bot.analyzers.fixes.edits import replace_string
from bot.diff.change import Change
from bot.findings import Finding, Rule, Severity
from bot.terraform.addresses import Provider, show
from bot.terraform.config.constraints import ConstraintInTree
from bot.terraform.config.module import Module
from bot.terraform.config.module_tree import ModuleNode
from bot.versions import Bound

RULE = Rule("version-capped", Severity.WARNING, "A shared module puts an upper bound on a provider")


def check(change: Change) -> Iterator[Finding]:
    # All that one upgrade of a fetched module brings is one cause, on one line.
    upgrades: dict[ModuleNode, list[tuple[Provider, ConstraintInTree]]] = {}
    for provider, required in _new_caps(change):
        if call := fetching_call(required.node):
            upgrades.setdefault(call, []).append((provider, required))
        else:
            yield _finding(change, provider, required)
    for call, caps in upgrades.items():
        yield _upgrade(change, call, sorted(caps, key=lambda cap: (cap[1].node.origin, str(cap[0]))))


def _new_caps(change: Change) -> Iterator[tuple[Provider, ConstraintInTree]]:
    for provider, constraints in change.head.constraints.items():
        if change.head.allowed(provider).is_empty:
            continue
        for required in constraints:
            ceiling, node = required.constraint.ceiling, required.node
            if not ceiling or not _holds_back(change, provider, required):
                continue
            before = _module_before(change, node)
            if before and not before.unread and ((old := _ceiling(before, provider)) is None or ceiling < old):
                yield provider, required


def _holds_back(change: Change, provider: Provider, cap: ConstraintInTree) -> bool:
    """Whether someone could take a newer release without it. Nobody calls a published module that is new."""
    ceiling, node = cap.constraint.ceiling, cap.node
    if change.head.published:
        # Its callers are held by whatever it calls, so a new submodule that repeats their bound takes nothing.
        held = change.base.allowed(provider).ceiling if node.parent else None
        return not change.is_new and not (ceiling and held and ceiling >= held)
    # What a wrapper generates into a module is there for its own root alone.
    if node.module and any(file.generated_at and file.path == cap.site.path for file in node.module.files):
        return False
    # To bring a provider into a root's own module, with a bound, takes no release from anyone.
    if node.directory and not change.base.uses(provider) and provider not in change.base.constraints:
        return False
    was, now = (_ceiling(root.top.module, provider) if root.top.module else None for root in (change.base, change.head))
    # A root's own bound is raised one day, and then a module that it has long shared with others is in the way.
    if node.directory and change.base_module(node.directory).files and was == now:
        return bool(node.parent)
    return all(ceiling < other for other in (now, change.base.allowed(provider).ceiling) if ceiling and other)


def _module_before(change: Change, node: ModuleNode) -> Module | None:
    """A first call to a module that was capped already is not what capped it."""
    call = change.predecessors.get(node)
    if node.directory is None:
        return call.module if call and call.origin == node.origin else None
    same_place = change.base_module(node.directory)
    # A directory that is new may have been moved, or copied in.
    return call.module if call and not same_place.files else same_place


def _ceiling(module: Module, provider: Provider) -> Bound | None:
    ceilings = (bound.constraint.ceiling for bounded, bound in module.provider_constraints if bounded == provider)
    return min(filter(None, ceilings), default=None)


def _finding(change: Change, provider: Provider, required: ConstraintInTree) -> Finding:
    constraint, node = required.constraint, required.node
    module = f"the module in {code(node.directory)}" if node.directory else named(node)
    floor = f">= {constraint.floor}" if constraint.floor else None
    cure = f"Ask only for {code(floor)} here" if floor else "Ask only for a minimum here"
    return draft(
        change,
        RULE,
        f"{node.origin} {provider}",
        blame(change, in_head(required.sites)),
        consequence=f"Every root that calls {module} is now held to {code(provider)} {code(constraint.ceiling)}.",
        evidence=f"The module now asks for {code(constraint.text)}, and a root gets one version for all its modules.",
        cure=f"{cure}, and leave the upper bound to each root and its lock file.",
        addresses=(show(node.path),) if node.path else (),
        fix_is_guess=True,
        folds_with=f"{provider} {constraint.ceiling}",
        edits=replace_string(change, required.site, constraint.text, floor)
        if floor and "!=" not in constraint.text
        else (),
    )


def _upgrade(change: Change, call: ModuleNode, caps: Sequence[tuple[Provider, ConstraintInTree]]) -> Finding:
    ceilings: dict[Provider, list[Bound]] = {}
    for provider, required in caps:
        ceilings.setdefault(provider, []).extend(filter(None, [required.constraint.ceiling]))
    held = " and ".join(f"{code(provider)} {code(min(bounds))}" for provider, bounds in ceilings.items())
    asked = dict.fromkeys(
        f"- {named(required.node)} asks for {code(provider)} {code(required.constraint.text)}"
        for provider, required in caps
    )
    provider, first = caps[0]
    return draft(
        change,
        RULE,
        f"{first.node.origin} {provider}",
        blame(change, in_head(first.sites)),
        consequence=f"Every root that calls {named(call)} is now held to {held}.",
        evidence="\n".join(("A root gets one version for all its modules, and in this release:", *asked)),
        cure="Stay on the earlier release of the module, or ask its authors for a minimum only.",
        addresses=shown(required.node.path for _, required in caps if required.node.path),
    )
