"""What a change to the versions and provider configurations that a module asks for means for its release."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bot.findings import Place, code
from bot.forecasts.release import Bump, Reason
from bot.terraform.addresses import BUILT_IN, Provider
from bot.terraform.config.constraints import ConstraintInTree, combined, core_constraints
from bot.terraform.config.module import Module
from bot.terraform.eval.root import Root


def requirement_reasons(base: Root, head: Root) -> Iterator[Reason]:
    """The modules that it calls count too, as their constraints bind its callers."""
    yield from _of_versions(head.path, "Terraform", core_constraints(base.top), core_constraints(head.top))
    for provider in sorted({each for _, module in head.loaded for each in module.used_providers} - {BUILT_IN}, key=str):
        name, constraints = _named(head, provider), head.constraints.get(provider, [])
        if base.uses(provider):
            yield from _of_versions(head.path, name, base.constraints.get(provider, []), constraints)
        else:
            yield Reason(Bump.MINOR, f"It now uses {name}.", head.path, _place(constraints))
    old, new = base.scope.module.requirements, head.scope.module.requirements
    had = {alias for entry in old.values() for alias in entry.aliases}
    for entry in new.values():
        for alias in (alias for alias in entry.aliases if alias not in had):
            text = f"Callers must now pass the provider configuration {code(alias)}."
            yield Reason(Bump.MAJOR, text, head.path, Place(entry.site.path, entry.site.line))


def demands(module: Module) -> object:
    """All that one directory adds to the requirements of a tree. With a computed version, it equals nothing."""
    return (
        module.used_providers,
        [bound.constraint for bound in module.core_constraints],
        [(provider, bound.constraint) for provider, bound in module.provider_constraints],
        [entry.aliases for entry in module.requirements.values()],
        {
            name: [call.arguments[key].literal or object() for key in ("source", "version") if key in call.arguments]
            for name, call in module.calls.items()
        },
        module.unread,
    )


def _named(head: Root, provider: Provider) -> str:
    users = (node for node, module in head.loaded if provider in module.used_providers)
    is_public = any(not any(each.code and each.code.is_private for each in node.lineage()) for node in users)
    return code(provider) if is_public else "a provider of a private module"


def _of_versions(
    module: str, name: str, old: Sequence[ConstraintInTree], new: Sequence[ConstraintInTree]
) -> Iterator[Reason]:
    was, now = combined(old), combined(new)
    if was == now or was.is_empty:
        return
    known = {required.identity for required in old}
    place = _place([required for required in new if required.identity not in known] or new)
    if now.is_empty:
        yield Reason(Bump.MAJOR, f"No version of {name} meets its constraints.", module, place)
        return
    if now.floor and (not was.floor or now.floor > was.floor):
        bump = Bump.MAJOR if now.floor.major > (was.floor.major if was.floor else 0) else Bump.MINOR
        before = f"{code(was.floor)} was enough" if was.floor else "any version would do"
        yield Reason(bump, f"It needs {name} {code(now.floor)} or newer, where {before}.", module, place)
    elif was & now == was:
        yield Reason(Bump.MINOR, f"It allows more versions of {name}.", module, place)
    if now.ceiling and (not was.ceiling or now.ceiling < was.ceiling):
        yield Reason(Bump.MAJOR, f"It now takes only {name} {code(now.ceiling)}.", module, place)


def _place(constraints: Sequence[ConstraintInTree]) -> Place | None:
    return next((Place(site.path, site.line) for required in constraints for site in required.sites), None)
