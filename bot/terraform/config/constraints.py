"""The version constraints of a whole module tree."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from operator import and_
from typing import NamedTuple

from bot.caching import cached_on_owner
from bot.terraform.addresses import Provider
from bot.terraform.config.files import Site
from bot.terraform.config.module_tree import ModuleNode
from bot.versions import Constraint


class ConstraintInTree(NamedTuple):
    """A version constraint, with the module of the tree that writes it."""

    node: ModuleNode
    constraint: Constraint
    site: Site

    @property
    def identity(self) -> tuple[str, str]:
        return self.node.origin, self.constraint.text

    @property
    def sites(self) -> list[Site]:
        """Its own line, then those that bring its module in."""
        return [*self.node.sites(self.site), *self.node.call_sites()]


@cached_on_owner
def provider_constraints(top: ModuleNode) -> dict[Provider, list[ConstraintInTree]]:
    constraints: dict[Provider, list[ConstraintInTree]] = {}
    for node in top.walk():
        for provider, bound in node.module.provider_constraints if node.module else ():
            constraints.setdefault(provider, []).append(ConstraintInTree(node, *bound))
    return constraints


@cached_on_owner
def allowed_releases(top: ModuleNode, provider: Provider) -> Constraint:
    return combined(provider_constraints(top).get(provider, ()))


@cached_on_owner
def core_constraints(top: ModuleNode) -> list[ConstraintInTree]:
    return [
        ConstraintInTree(node, *bound) for node in top.walk() if node.module for bound in node.module.core_constraints
    ]


def combined(constraints: Iterable[ConstraintInTree]) -> Constraint:
    return reduce(
        and_, {required.constraint.text: required.constraint for required in constraints}.values(), Constraint.ANY
    )
