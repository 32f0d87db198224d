"""How the roots are run at both commits. The checks of this look at no module's resources."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from msgspec import Struct

from bot.diff.estate import Estate
from bot.diff.lines import TreeDiff
from bot.diff.relocation import Target, follow_deployments
from bot.diff.roles import Roles
from bot.findings import Finding, Place, Rule, Severity
from bot.stacks.checkout import Checkout
from bot.terraform.config.description import Deployment, RootDescription
from bot.terraform.config.files import Site, parent_of


class Setup(NamedTuple):
    """One deployment of a root that the change reaches. A new one has no `old`."""

    deployment: Deployment
    old: RootDescription | None
    new: RootDescription


class Setups(Struct, dict=True):
    base: Checkout
    head: Checkout
    trees: TreeDiff
    changed: frozenset[str]
    roles: Roles
    estates: tuple[Estate, Estate]
    targets: Sequence[Target]

    def of(self, target: Target) -> Iterator[Setup]:
        if not target.head or not self.roles.is_root(target.base or target.head):
            return
        old = self.base.deployments_of(target.base) if target.base else ()
        new = self.head.deployments_of(target.head)
        for before, after in follow_deployments(old, new, self.base.tree, self.head.tree, target):
            earlier = self.base.describe(target.base, before) if target.base and before else None
            yield Setup(after, earlier, self.head.describe(target.head, after))

    @cached_property
    def wrapped(self) -> list[Setup]:
        """Those of the wrapped roots whose own configuration the change can alter."""
        reading = self.head.wrapper.roots_using(self.changed)
        return [setup for target in self.targets if target.head in reading for setup in self.of(target)]

    def place(self, *sites: Site) -> Place:
        """The first line of the sites that the change adds."""
        for site in sites:
            if site.path in self.changed and (line := self.trees.file(site.path).first_added(site.line, site.end_line)):
                return Place(site.path, line)
        return Place(sites[0].path, sites[0].line)


def finding(
    rule: Rule, subject: str, place: Place, root: RootDescription | None, severity: Severity, **fields: Any
) -> Finding:
    """A draft, like those that the rules make of a root's change."""
    if root:
        name = f"{root.directory} ({root.deployment})" if root.deployment else root.directory
        fields |= {"roots": (root.directory,), "deployments": (name,)}
    return Finding(rule.name, f"{parent_of(place.path)} {subject}", severity, place, **fields)
