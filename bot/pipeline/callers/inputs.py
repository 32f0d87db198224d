"""The inputs of a call that go into one line of its module."""

from __future__ import annotations

from collections.abc import Iterator

from bot.findings import Place
from bot.terraform.config.files import Site
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.graph import vertices
from bot.terraform.eval.root import Root
from bot.terraform.eval.trace import trace
from bot.terraform.references import VARIABLE


def deciding_inputs(root: Root, call: ModuleNode, place: Place) -> Iterator[tuple[str, Site]]:
    """Each one's name, and where it is set, the nearest to the module's line first."""
    if call.call:
        given = {argument.site: name for name, argument in call.call.arguments.items() if name not in call.call.meta}
    else:
        given = {value.site: name for name, value in root.inputs.given.items() if value.site}
    for node in call.walk():
        for vertex in vertices(node):
            if not vertex.declared or not _covers(vertex.declared.site, place):
                continue
            if vertex.name.kind == VARIABLE and node is call:
                yield from ((name, site) for site, name in given.items() if name == vertex.name.name)
            written = [
                each.argument for at, each in vertex.arguments() if at is node and _covers(each.argument.site, place)
            ]
            yield from ((given[site], site) for site in trace(root, node, written) if site in given)


def _covers(site: Site, place: Place) -> bool:
    return site.path == place.path and site.line <= place.line <= site.end_line
