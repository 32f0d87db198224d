"""The version constraints of a whole module tree."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from operator import and_
from typing import NamedTuple

from bot.terraform.addresses import Provider
from bot.terraform.files import Site
from bot.terraform.tree import Node
from bot.versions import Constraint


class Demand(NamedTuple):
    node: Node
    constraint: Constraint
    site: Site

    @property
    def identity(self) -> tuple[str, str]:
        return self.node.origin, self.constraint.text

    @property
    def sites(self) -> list[Site]:
        """Its own line, then those that bring its module in."""
        return [*self.node.sites(self.site), *self.node.call_sites()]


def provider_demands(top: Node) -> dict[Provider, list[Demand]]:
    demands: dict[Provider, list[Demand]] = {}
    for node in top.walk():
        for provider, bound in node.module.provider_bounds if node.module else ():
            demands.setdefault(provider, []).append(Demand(node, *bound))
    return demands


def core_demands(top: Node) -> list[Demand]:
    return [Demand(node, *bound) for node in top.walk() if node.module for bound in node.module.core_bounds]


def combined(demands: Iterable[Demand]) -> Constraint:
    return reduce(and_, {demand.constraint.text: demand.constraint for demand in demands}.values(), Constraint.ANY)
