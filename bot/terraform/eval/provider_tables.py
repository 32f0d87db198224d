"""The tables that describe the providers of a root."""

from __future__ import annotations

from bot.providers.selection import Selection, select
from bot.terraform.addresses import Provider
from bot.terraform.eval.root import Root


def tables_for(root: Root, provider: Provider) -> Selection:
    locked = root.lock.entries.get(provider)
    return select(provider, locked.version if locked else None, root.allowed(provider))
