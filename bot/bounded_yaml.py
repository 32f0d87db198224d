"""Reading YAML that nobody vouches for. A few aliases can stand for billions of nodes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bot.limits import LimitExceeded

# With every alias expanded.
MAX_YAML_NODES = 1_000_000


def events(source: str | bytes, max_depth: int, subject: str) -> Iterator[Any]:
    """PyYAML's events, until a limit is passed. `subject` is what the error calls the text."""
    import yaml

    total = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(source, yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = total - start
        if isinstance(event, yaml.NodeEvent):
            total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if total > MAX_YAML_NODES:
            raise LimitExceeded(f"{subject} expands to more than {MAX_YAML_NODES:,} nodes")
        if len(opened) > max_depth:
            raise LimitExceeded(f"{subject} is nested more than {max_depth} deep")
        yield event
