"""A provider name leads nowhere, or to something that Terraform refuses."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from msgspec import Struct

from bot.analyzers.drafts.blame import blame, in_base, in_head
from bot.analyzers.drafts.drafting import as_guess, code, fails, failure, named
from bot.analyzers.faults.mixins import may_be_generated
from bot.diff.change import Change
from bot.findings import Finding, Rule, Severity
from bot.providers.namespace import UNDER_HASHICORP
from bot.terraform.addresses import MODULE, LocalProvider, Provider, quote, show
from bot.terraform.config.declarations import Declaration, Resource
from bot.terraform.config.files import Site
from bot.terraform.config.module import Module
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.config.requirements import Requirement
from bot.terraform.eval.bindings import block_for, passed_to
from bot.terraform.eval.provider_instances import instance_key, provider_keys
from bot.terraform.eval.root import Root

RULE = Rule(
    "provider-wiring", Severity.ERROR, "A module or resource is not given the provider configuration that it names"
)

_GENERATED = "That holds unless it is run by Terragrunt, which generates that alias, though no unit is known to run it."


class Fault(Struct, frozen=True):
    kind: str
    # The module that lacks, or is wrongly given, the configuration that it calls `local`.
    node: ModuleNode
    local: LocalProvider
    user: str
    sites: list[Site]
    command: str
    error: str
    evidence: str
    cure: str

    @property
    def key(self) -> tuple[str, ...]:
        caller = self.node.parent.home if self.node.parent else ""
        return self.kind, caller, self.node.home, str(self.local)


def check(change: Change) -> Iterator[Finding]:
    faults = list(_faults(change.head))
    old = {fault.key for fault in _faults(change.precedent)} if faults else set()
    for fault in faults:
        if fault.key in old:
            continue
        before = change.predecessors.get(fault.node)
        # An unread file may define any name but one that the base defines elsewhere.
        if not fault.node.is_complete and fault.kind == "undefined" and not _configures(before, fault.local):
            continue
        found = failure(
            change,
            RULE,
            f"{fault.kind} {fault.node.origin} {fault.local}",
            blame(
                change,
                in_head(fault.sites),
                in_base(_definitions(before, fault.local) if before else ()),
                in_head(fault.node.call_sites()),
            ),
            consequence=fails(change, fault.command, fault.error),
            evidence=fault.evidence,
            cure=fault.cure,
            addresses=(fault.user,),
        )
        is_doubtful = (
            fault.kind == "undefined" and not fault.node.parent and may_be_generated(change, fault.local.alias)
        )
        yield as_guess(found, _GENERATED) if is_doubtful else found


def _faults(root: Root) -> Iterator[Fault]:
    for node, module in root.loaded:
        if node.is_comparable and (node.parent or not root.providers_given):
            yield from _undefined(root, node, module)
        if node.parent and node.parent.is_complete and node.is_complete:
            yield from _badly_passed(root, node, module)
    yield from _unsourced(root)
    if any("for_each" in block.arguments for _, module in root.loaded for block in module.providers.values()):
        yield from _absent_instances(root)


def _unsourced(root: Root) -> Iterator[Fault]:
    """A source is not inherited, so a name that has none in its own module means a provider under `hashicorp/`."""
    sourced = {
        (name, entry.provider): node
        for node, module in root.loaded
        for name, entry in module.requirements.items()
        if entry.has_source
    }
    existing = {*root.lock.entries, *(provider for _, provider in sourced)}
    elsewhere = {
        Provider.implied(name): (provider, node)
        for (name, provider), node in sourced.items()
        if name not in UNDER_HASHICORP and Provider.implied(name) not in existing
    }
    for node, module in root.loaded if elsewhere else ():
        if not node.is_complete or (not node.parent and root.providers_given):
            continue
        passed = {local.name for local in node.call.providers} if node.call else set()
        for implied in sorted(module.used_providers & elsewhere.keys()):
            if implied.type in passed:
                continue  # That is a mismatch, if the caller has the source.
            (provider, owner), name = elsewhere[implied], implied.type
            users: tuple[Requirement | Declaration, ...] = (
                *(entry for local_name, entry in module.requirements.items() if local_name == name),
                *(block for local, block in module.providers.items() if local.name == name),
                *(block for block in module.resources.values() if block.provider.name == name),
            )
            yield Fault(
                "unsourced",
                node,
                LocalProvider(name),
                show(node.path) or name,
                [site for user in users for site in node.sites(user.site)],
                "init",
                "Failed to query available provider packages",
                f"{code(name)} has no `source` in {named(node)}, so there it means {code(implied)}, which is not known "
                f"to exist. In {named(owner)} it is {code(provider)}, and one module does not take that from another.",
                f"Add {code(f'{name} = {{ source = {quote(str(provider))} }}')} to the module's `required_providers`.",
            )


def _absent_instances(root: Root) -> Iterator[Fault]:
    for instance in root.instances.values():
        if (
            isinstance(instance.block, Resource)
            and instance.is_certain
            and (binding := root.binding_of(instance)).block
        ):
            key = instance_key(instance, binding)
            if isinstance(key, str) and not provider_keys(root, binding.node, binding.block).that_may_be(key):
                user, local = show(instance.address), binding.block.local
                yield Fault(
                    f"instance {key}",
                    binding.node,
                    local,
                    user,
                    [*instance.sites, *binding.wiring, *binding.node.sites(binding.block.site)],
                    "plan",
                    "Provider instance not present",
                    f"{code(user)} uses the instance {code(key)} of the provider {code(local)}, which has no such key.",
                    "Add the key to the provider's `for_each`, or correct it where it is used.",
                )


def _undefined(root: Root, node: ModuleNode, module: Module) -> Iterator[Fault]:
    demanded = {alias for requirement in module.requirements.values() for alias in requirement.aliases}
    uses = chain(
        (
            (block.provider, block.name, block.arguments["provider"].site)
            for block in module.resources.values()
            if block.provider.alias
        ),
        (
            (passed.local, call.name, passed.site)
            for call in module.calls.values()
            for passed in call.providers.values()
        ),
    )
    for local, name, site in uses:
        provider = module.provider_named(local.name)
        if block_for(node, provider, local.alias) or passed_to(node, provider, local.alias):
            continue
        # A default configuration is inherited by resources but not by a providers map, and implied only in the root.
        if (
            not local.alias
            and not node.parent
            and any(entry.provider == provider for entry in module.requirements.values())
        ):
            continue
        if node.parent and local in demanded:
            continue
        user = show((*node.path, name))
        cure = f"Name an alias that exists, or add a provider block with {code(f'alias = {quote(local.alias)}')}."
        if not local.alias:
            cure = f"Pass {code(local)} to this module in its own call's `providers`: a map does not inherit it."
            cure = cure if node.parent else f"Add {code(local)} to `required_providers`, or a provider block for it."
        elif node.parent:
            cure = f"Add {code(local)} to the module's `configuration_aliases` and to each call's `providers`."
        evidence = f"{code(user)} uses the provider configuration {code(local)}, which {named(node)} does not have."
        error = "missing provider" if name.kind == MODULE else "Provider configuration not present"
        yield Fault("undefined", node, local, user, node.sites(site), "plan", error, evidence, cure)


def _badly_passed(root: Root, node: ModuleNode, module: Module) -> Iterator[Fault]:
    call, caller = node.call, node.parent
    assert call and caller and caller.module
    user = show(node.path)
    for requirement in module.requirements.values():
        for alias in requirement.aliases:
            own = module.providers.get(alias)
            if alias not in call.providers and not (own and own.is_configured):
                yield Fault(
                    "not passed",
                    node,
                    alias,
                    user,
                    node.sites(requirement.site),
                    "init",
                    "Missing required provider configuration",
                    f"{named(node)} asks for {code(alias)} in `configuration_aliases`, and its call does not pass it.",
                    f"Add {code(f'{alias} = …')} to the `providers` of the call.",
                )
    for local, passed in call.providers.items():
        sites = caller.sites(passed.site)
        own = module.providers.get(local)
        if own and own.is_configured:
            yield Fault(
                "override",
                node,
                local,
                user,
                [*node.sites(own.site), *sites],
                "init",
                "Cannot override provider configuration",
                f"{named(node)} configures {code(local)} itself, and its call passes one too.",
                "Delete the module's provider block, or the entry in the call's `providers`.",
            )
        wanted, given = module.provider_named(local.name), caller.module.provider_named(passed.local.name)
        is_seen = (
            passed.local.name in caller.module.requirements
            or caller.parent
            or root.published
            or not root.providers_given
        )
        if wanted != given and is_seen:
            entries = (
                (caller, caller.module.requirements.get(passed.local.name)),
                (node, module.requirements.get(local.name)),
            )
            yield Fault(
                "mismatch",
                node,
                local,
                user,
                [*sites, *(site for owner, entry in entries if entry for site in owner.sites(entry.site))],
                "init",
                "Provider type mismatch",
                f"In {named(node)}, {code(local)} means {code(wanted)}. Its call passes it {code(passed.local)}, "
                f"which is {code(given)}.",
                "Give the provider the same `source` in the `required_providers` of both modules.",
            )


def _configures(node: ModuleNode | None, local: LocalProvider) -> bool:
    return bool(node and node.module and local in node.module.providers)


def _definitions(node: ModuleNode, local: LocalProvider) -> Iterator[Site]:
    """The lines that gave a name its meaning."""
    if node.module and (block := node.module.providers.get(local)):
        yield from node.sites(block.site)
    if node.call and node.parent and (passed := node.call.providers.get(local)):
        yield from node.parent.sites(passed.site)
    for owner in filter(None, (node, node.parent)):
        if owner.module and (requirement := owner.module.requirements.get(local.name)):
            yield from owner.sites(requirement.site)
