"""The values that a provider's schema shows to be no secret: those that it lists, and its quantities."""

from __future__ import annotations

from decimal import Decimal

from bot.providers.library import history_of

# Enough for a size in bytes. A longer number would only flood a line.
_LARGEST = 10**15


def is_public(kind: str, name: str, value: object) -> bool:
    """Judges by each argument of this name, anywhere in the resource type and in any shipped release."""
    provider = kind.partition("_")[0]
    if not (provider.isalnum() and (history := history_of(provider))):
        return False
    nodes = history.nodes(kind)
    arguments = [nodes[number] for number in {node.parts[name] for node in nodes if name in node.parts}]
    if isinstance(value, str):
        return any(value in rules.one_of for argument in arguments for _, rules in argument.rules)
    facts = [facts for argument in arguments for _, facts in argument.facts if facts]
    is_quantity = bool(facts) and all(each.type == "number" and not each.sensitive for each in facts)
    return is_quantity and not isinstance(value, bool) and isinstance(value, int | Decimal) and 0 <= value < _LARGEST
