"""A provider is newly needed that its registry does not have."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.drafts.blame import blame, in_head
from bot.analyzers.drafts.drafting import as_guess, code, fails, failure
from bot.diff.change import Change
from bot.findings import Finding, Rule
from bot.providers.library import history_of, shipped_name
from bot.providers.namespace import UNDER_HASHICORP
from bot.sources.trees.tree import Unavailable
from bot.terraform.addresses import Provider
from bot.terraform.config.constraints import combined, core_constraints
from bot.terraform.config.files import Site, join
from bot.terraform.config.module import Module
from bot.terraform.config.module_tree import ModuleNode
from bot.versions import Constraint, Dialect

_NOT_ASKED = "The registry could not be asked."


def missing_providers(change: Change, rule: Rule) -> Iterator[Finding]:
    head = change.head
    known = {
        *head.lock.entries,
        *(provider for _, module in change.precedent.loaded for provider in module.used_providers),
    }
    needed = {
        provider: (node, module)
        for node, module in reversed(head.loaded)
        for provider in sorted(module.used_providers - known)
        # A private registry gives the same answer to whoever lacks its token.
        if not provider.host and node.is_complete and (node.parent or not head.description.generates_unknown)
        if not history_of(shipped_name(provider) or "")
    }
    if not needed or _may_install_otherwise(change):
        return
    # Where another module gives the name a source, provider-wiring tells of it.
    sourced = {name for _, module in head.loaded for name, entry in module.requirements.items() if entry.has_source}
    for provider, (node, module) in needed.items():
        is_implied = not any(entry.has_source and entry.provider == provider for entry in module.requirements.values())
        if not is_implied or (provider.type not in sourced and provider.type not in UNDER_HASHICORP):
            yield from _if_missing(change, rule, provider, node, module, is_implied)


def _may_install_otherwise(change: Change) -> bool:
    """Terraform 0.12 has no sources, and any release looks for plugins in the root first."""
    with_sources = combined(core_constraints(change.head.top)) & Constraint.parse(">= 0.13", Dialect.CORE)
    return with_sources.is_empty or change.trees.new.entry(join(change.path, "terraform.d")) is not None


def _if_missing(
    change: Change, rule: Rule, provider: Provider, node: ModuleNode, module: Module, is_implied: bool
) -> Iterator[Finding]:
    aliased = next((local for local in module.providers if local.alias == provider.type), None) if is_implied else None
    is_sure = True
    try:
        if not aliased and not change.releases.is_missing(provider):
            return
    except Unavailable:
        if not is_implied:
            return
        is_sure = False
    name = code(provider.type)
    if aliased:
        evidence, fix = f"{name} is an alias, and by itself it means {code(provider)}.", f"Write {code(aliased)}."
    elif is_implied:
        evidence = f"{name} has no `source`, so it means {code(provider)}, which is not among HashiCorp's providers."
        fix = f"Correct the name, or give {name} its `source` in `required_providers`."
    else:
        evidence, fix = f"The registry has no provider {code(provider)}.", "Correct its `source`."
    place = blame(change, in_head(site for written in _sites(module, provider) for site in node.sites(written)))
    consequence = fails(change, "init", "Failed to query available provider packages")
    found = failure(change, rule, f"{provider} missing", place, consequence=consequence, evidence=evidence, cure=fix)
    yield found if is_sure else as_guess(found, _NOT_ASKED)


def _sites(module: Module, provider: Provider) -> Iterator[Site]:
    yield from (entry.site for entry in module.requirements.values() if entry.provider == provider)
    for block in module.resources.values():
        if module.provider_named(block.provider.name) == provider:
            yield block.arguments["provider"].site if "provider" in block.arguments else block.site.header
    yield from (block.site.header for local, block in module.providers.items() if local.name == provider.type)
