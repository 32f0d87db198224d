"""Finds out between which types a provider takes a moved block."""

from __future__ import annotations

import re

from bot.prober.plugin import Plugin, Refused
from bot.providers.schema import ANY_TYPE, FOREIGN_TYPE

_TAKES_NONE = re.compile(r"Not Supported|does not include move|does not support moving resource state")
_TAKES_OTHERS = re.compile(r"does not include support for the given source")


def sources_of(plugin: Plugin, address: str, target: str) -> list[str]:
    """Those of the types with a word of its name that the target takes. Any other error is about the made-up state."""

    def complaints(source: str) -> str:
        try:
            return " ".join(complaint.text for complaint in plugin.move(address, source, target))
        except Refused as refusal:
            return str(refusal)

    if not plugin.can_move or not _TAKES_OTHERS.search(first := complaints("no_such_type")):
        # A type that does not look at the source's name takes whatever fits.
        return [] if not plugin.can_move or _TAKES_NONE.search(first) else [ANY_TYPE]
    words = set(target.split("_")[1:])
    related = [kind for kind in plugin.resource_types if kind != target and words & set(kind.split("_"))]
    return [*(source for source in related if not _TAKES_OTHERS.search(complaints(source))), FOREIGN_TYPE]
