"""What is known of the providers of a root."""

from __future__ import annotations

from bot.caching import cached_on_owner
from bot.providers.certainty import Witnesses, witnesses_among
from bot.providers.library import ProviderData, data_on
from bot.providers.selection import Selection, select
from bot.sources.learned import learned_directories
from bot.terraform.addresses import Provider
from bot.terraform.config.declarations import Resource
from bot.terraform.config.module import Module
from bot.terraform.eval.root import Root
from bot.versions import Constraint, Version


@cached_on_owner
def provider_data(root: Root, provider: Provider) -> ProviderData:
    return data_on(provider, learned_directories())


@cached_on_owner
def tables_for(root: Root, provider: Provider) -> Selection:
    return select(provider_data(root, provider).tables, *release_terms(root, provider))


@cached_on_owner
def witnesses_for(root: Root, provider: Provider, of_rules: bool) -> Witnesses:
    """Fewer releases were asked for their rules on values than for their schemas."""
    data = provider_data(root, provider)
    releases = [release for release in data.releases if release.has_rules or not of_rules]
    return witnesses_among(releases, *release_terms(root, provider), data.borrowed)


def release_terms(root: Root, provider: Provider) -> tuple[Version | None, Constraint]:
    """What selects the provider's release: the locked version, and the constraints."""
    locked = root.lock.entries.get(provider)
    return locked.version if locked else None, root.allowed(provider)


@cached_on_owner
def sensitive_attributes(root: Root, module: Module, block: Resource) -> list[str]:
    """The attributes of a resource or a data source that every release which may be selected marks as sensitive."""
    tables, kind = tables_for(root, module.provider_named(block.provider.name)), block.name.kind
    schemas = [] if tables.is_distant else tables.schemas(kind)
    marked = {name for schema in schemas for name, field in schema.fields.items() if field.sensitive}
    return sorted(name for name in marked if all(field.sensitive for field in tables.fields(kind, (name,))))
