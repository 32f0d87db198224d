"""The tables that describe the providers of a root."""

from __future__ import annotations

from bot.providers.selection import Selection, select
from bot.terraform.addresses import Provider
from bot.terraform.eval.root import Root
from bot.versions import Constraint, Version


def tables_for(root: Root, provider: Provider) -> Selection:
    return select(provider, *release_terms(root, provider))


def release_terms(root: Root, provider: Provider) -> tuple[Version | None, Constraint]:
    """What selects the provider's release: the locked version, and the constraints."""
    locked = root.lock.entries.get(provider)
    return locked.version if locked else None, root.allowed(provider)
