"""The way from an argument to the changed line that its value comes from."""

from __future__ import annotations

from bot.analyzers.drafts.blame import blame, in_base, in_head, selection, value_of
from bot.diff.change import Change
from bot.diff.outcome import Outcome
from bot.forecasts import Place
from bot.providers.answers import ArgumentPath
from bot.terraform.addresses import BlockPath
from bot.terraform.config.files import Site
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.uses import Settings, setting_of

# A way that is not found among so many declarations is left out.
_MOST_VISITED = 200


def place_of_argument(change: Change, outcome: Outcome, path: ArgumentPath) -> Place:
    """The changed line that makes one argument of an object differ."""
    values = (
        value_of(
            change,
            root,
            side.scope.node,
            (each for each in side.block.all_arguments() if each.attribute.name in path[-1:]),
        )
        for root, side in ((change.head, outcome.new), (change.base, outcome.old))
    )
    blocks = in_head(outcome.new.sites), in_base(outcome.old.sites)
    return blame(change, *values, *blocks, selection(change, outcome.new.scope.node))


def route(change: Change, block: BlockPath, setting: str, end: Place) -> tuple[Place, ...]:
    """The repository's lines on the shortest way, from the argument on. `end` itself is not among them."""
    root = change.head if end.side == "head" else change.base
    if not setting or not (node := root.nodes.get(block[:-1])):
        return ()
    start = Vertex(node, block[-1])
    queue: list[tuple[Vertex, Settings, tuple[Site, ...]]] = [(start, {setting_of(setting)}, ())]
    seen = {start}
    for vertex, only, way in queue:
        for _, placed in vertex.arguments(only):
            site = placed.argument.site
            if site.local and site.path == end.path and site.line <= end.line <= site.end_line:
                return tuple(Place(each.path, each.line, end.side) for each in way if each.local)
        for edge in vertex.references(only) if len(seen) < _MOST_VISITED else ():
            if edge.use and edge.vertex not in seen:
                seen.add(edge.vertex)
                queue.append((edge.vertex, None, (*way, edge.use.argument.site)))
    return ()
