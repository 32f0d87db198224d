"""What a provider refuses beyond the change's reach: under another release, or in a block that is no vertex."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from bot import shortcuts
from bot.caching import cached_on_owner
from bot.providers.certainty import Witnesses
from bot.providers.history import PROVIDER_BLOCK
from bot.terraform.addresses import Name, Provider
from bot.terraform.config.declarations import ProviderBlock, Resource
from bot.terraform.eval.checks.fault import Fault
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.checks.provider import ProviderFault, block_faults, is_used, provider_faults, provider_of
from bot.terraform.eval.graph import Vertex, holder
from bot.terraform.eval.provider_tables import release_terms, witnesses_for
from bot.terraform.eval.root import Root
from bot.terraform.eval.uses import Settings, uses_by_target
from bot.terraform.references import PROVIDER


def faults_beyond_reach(head: Phases, base: Phases, checked: Mapping[Vertex, Settings]) -> list[Fault]:
    """In what another release of a provider bears on, and in the blocks that are no vertices."""
    found: list[Fault] = []
    for vertex in _reselected(base.root, head):
        if vertex not in checked or checked[vertex] is not None:
            valued = _altered(base.root, head.root, vertex)
            found += head.budget.run(_listed, provider_faults(head, vertex, valued=valued))
    if apart := head.budget.run(_listed, _apart(head)):
        old = base.budget.run(_listed, _apart(base))
        found += [fault for fault in apart if not any(map(fault.repeats, old))]
    return found


def _altered(base: Root, head: Root, vertex: Vertex) -> Settings:
    """The settings of a block whose values the head's releases may refuse, though the base's took them."""
    block = vertex.declared
    provider = provider_of(head, vertex.node, block) if isinstance(block, Resource) else None
    return _altered_in(base, head, provider, vertex.name.kind) if provider and shortcuts.ENABLED else None


@cached_on_owner
def _altered_in(base: Root, head: Root, provider: Provider, kind: str) -> Settings:
    by_schema, by_rules = (new.altered_since(old, kind) for old, new in _witness_pairs(base, head, provider))
    return None if by_schema is None or by_rules is None else by_schema | by_rules


def _witness_pairs(base: Root, head: Root, provider: Provider) -> Iterator[tuple[Witnesses, Witnesses]]:
    """Those of the base and the head: first of the schema, and then of the rules."""
    for of_rules in (False, True):
        yield witnesses_for(base, provider, of_rules), witnesses_for(head, provider, of_rules)


def _listed(faults: Iterable[ProviderFault]) -> list[ProviderFault]:
    return list(faults)


def reselected_providers(base: Root, head: Root) -> set[Provider]:
    providers = {provider for root in (base, head) for provider in (*root.constraints, *root.lock.entries)}
    return {provider for provider in providers if release_terms(base, provider) != release_terms(head, provider)}


def _reselected(base: Root, head: Phases) -> Iterable[Vertex]:
    found: dict[Vertex, None] = {}
    providers = reselected_providers(base, head.root)

    @cache
    def is_judged_anew(provider: Provider, kind: str) -> bool:
        sides = _witness_pairs(base, head.root, provider)
        return not shortcuts.ENABLED or not all(old.judges_alike(new, kind) for old, new in sides)

    for node, module in head.root.loaded if providers else ():
        blocks: list[Resource | ProviderBlock] = [*module.providers.values(), *module.resources.values()]
        for block in blocks:
            provider = provider_of(head.root, node, block)
            if not provider or provider not in providers:
                continue
            if isinstance(block, ProviderBlock):
                vertex = Vertex(node, Name(PROVIDER, str(block.local)))
                found |= {vertex: None} if is_judged_anew(provider, PROVIDER_BLOCK) and is_used(head, vertex) else {}
            elif is_judged_anew(provider, block.name.kind):
                found[Vertex(node, block.name)] = None
                found |= {holder(node, name, use.placed): None for name, use in uses_by_target(module, block.name)}
    return found


def _apart(phases: Phases) -> Iterator[ProviderFault]:
    """Actions, and the data sources in checks."""
    for node, module in phases.root.loaded:
        for block in (*module.actions.values(), *module.scoped_data.values()):
            yield from block_faults(phases, Vertex(node, block.name), block, None)
