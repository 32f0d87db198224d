"""What is known of the providers of a root."""

from __future__ import annotations

from functools import lru_cache

from bot.caching import cached_on_owner
from bot.hcl.values.types import ANY
from bot.providers.certainty import Witnesses, witnesses_among
from bot.providers.history import type_named
from bot.providers.library import ProviderData, data_on
from bot.providers.selection import Selection, select
from bot.sources.learned import learned_directories
from bot.terraform.addresses import Provider
from bot.terraform.config.declarations import Resource
from bot.terraform.config.module import Module
from bot.terraform.eval.configured import PlannedAttribute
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


def planned_attribute(root: Root, module: Module, block: Resource, name: str) -> PlannedAttribute:
    return _planned(tables_for(root, module.provider_named(block.provider.name)), block.name.kind, name)


@lru_cache(maxsize=1 << 12)
def _planned(tables: Selection, kind: str, name: str) -> PlannedAttribute:
    fields, schemas = [] if tables.is_distant else tables.fields(kind, (name,)), tables.schemas(kind)
    if len({field.type for field in fields}) != 1:
        return PlannedAttribute()
    if fields[0].type.endswith("object") or fields[0].nested is not None:
        # A block's type is only how it nests.
        nesting = fields[0].type.partition("/")[0]
        return PlannedAttribute(type_named(f"{nesting}/object") if nesting in ("list", "set", "map") else ANY)
    is_altered = any({*each.ignores} - {"empty"} or each.use in ("computed", "output") for each in fields)
    # The older plugin SDK may respell a text, and it and some others take what is empty for null.
    is_loose = any(schema.legacy for schema in schemas) or any(field.ignores for field in fields)
    is_null = not is_loose and all(field.use == "optional" and field.default is None for field in fields)
    return PlannedAttribute(type_named(fields[0].type), not is_altered, is_loose, is_null)
