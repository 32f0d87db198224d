"""Which provider configuration a name leads to, by inheritance, providers maps and proxy blocks."""

from __future__ import annotations

from msgspec import Struct

from bot.terraform.addresses import LocalProvider, Provider, ProviderConfig
from bot.terraform.config.declarations import PassedProvider, ProviderBlock
from bot.terraform.config.files import Site
from bot.terraform.config.module_tree import ModuleNode


class Hop(Struct, frozen=True):
    """An entry in the providers map of the call to `node`."""

    node: ModuleNode
    passed: PassedProvider


class Binding(Struct, frozen=True):
    config: ProviderConfig
    # The module that the configuration belongs to, and its block there, unless it is implied.
    node: ModuleNode
    block: ProviderBlock | None
    hops: tuple[Hop, ...] = ()

    @property
    def wiring(self) -> list[Site]:
        return [site for hop in self.hops if hop.node.parent for site in hop.node.parent.sites(hop.passed.site)]


def bind(node: ModuleNode, local: LocalProvider) -> Binding:
    provider = node.module.provider_named(local.name) if node.module else Provider.implied(local.name)
    alias = local.alias
    hops: list[Hop] = []
    while True:
        block, passed = block_for(node, provider, alias), passed_to(node, provider, alias)
        if passed and node.parent and node.parent.module and not (block and block.is_configured):
            hops.append(Hop(node, passed))
            provider, alias = node.parent.module.provider_named(passed.local.name), passed.local.alias
        elif block or alias or not node.parent:
            return Binding(ProviderConfig(node.path, provider, alias), node, block, tuple(hops))
        node = node.parent


def block_for(node: ModuleNode, provider: Provider, alias: str) -> ProviderBlock | None:
    if module := node.module:
        for local, block in module.providers.items():
            if local.alias == alias and module.provider_named(local.name) == provider:
                return block
    return None


def passed_to(node: ModuleNode, provider: Provider, alias: str) -> PassedProvider | None:
    if node.call and node.parent and (naming := node.module or node.parent.module):
        for local, passed in node.call.providers.items():
            if local.alias == alias and naming.provider_named(local.name) == provider:
                return passed
    return None
