"""The values that a provider lists for an argument. They are public, so showing one gives nothing away."""

from __future__ import annotations

from bot.providers.library import history_of


def is_choice(kind: str, name: str, value: object) -> bool:
    """Whether any shipped release lists the value for an argument of this name, anywhere in the resource type."""
    provider = kind.partition("_")[0]
    if not (isinstance(value, str) and provider.isalnum() and (history := history_of(provider))):
        return False
    nodes = history.nodes(kind)
    arguments = {node.parts[name] for node in nodes if name in node.parts}
    return any(value in rules.one_of for number in arguments for _, rules in nodes[number].rules)
