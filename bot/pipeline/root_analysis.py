"""Analysing one root, in each of its deployments."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from bot.analyzers.between_roots import exchanged_types
from bot.analyzers.registry import run_rules
from bot.diff.affected import AffectedRoots
from bot.diff.change import Change
from bot.diff.lines import TreeDiff
from bot.diff.releases import Releases
from bot.diff.relocation import Target, follow_deployments
from bot.findings import Finding, GapKind, RootForecast, Unchecked
from bot.hcl.syntax import HclSyntaxError
from bot.limits import LimitExceeded
from bot.pipeline.root_forecast import filled, united
from bot.stacks.checkout import Checkout
from bot.stacks.deployments import Deployment
from bot.terraform.config.files import is_config_name, parent_of
from bot.terraform.eval.root import Root


@dataclass
class RootResult:
    """What was found in one root, over all its deployments."""

    findings: list[Finding] = field(default_factory=list)
    forecast: RootForecast | None = None
    unchecked: list[Unchecked] = field(default_factory=list)
    # The resource types that leave it and that come to it, which may be passing between roots.
    leaving: set[str] = field(default_factory=set)
    coming: set[str] = field(default_factory=set)


@dataclass
class RootAnalyser:
    """Loads a root at both commits, and runs the rules on each of its deployments."""

    base: Checkout
    head: Checkout
    trees: TreeDiff
    changed: frozenset[str]
    affected: AffectedRoots

    @cached_property
    def _configured(self) -> set[str]:
        """The directories whose configuration changes."""
        return {parent_of(path) for path in self.changed if is_config_name(path.rpartition("/")[2])}

    def examine(self, candidate: Target) -> RootResult:
        result = RootResult()
        forecasts: list[RootForecast] = []
        try:
            if target := self.affected.with_role(candidate):
                for change in self.changes(target):
                    change.head.environment.budget.run(self._add, change, target, result, forecasts)
        except (LimitExceeded, HclSyntaxError) as error:
            return RootResult(
                unchecked=[Unchecked(candidate.path, f"it was not analysed: {error}", kind=GapKind.LIMIT)]
            )
        if len(forecasts) == 1 and not forecasts[0].deployment:
            result.forecast = forecasts[0]
        elif forecasts:
            result.forecast = united(forecasts)
        return result

    def _add(self, change: Change, target: Target, result: RootResult, forecasts: list[RootForecast]) -> None:
        if not target.certain and not _reads_a_changed_path(change, self._configured):
            return
        findings, unchecked = run_rules(change)
        result.findings += findings
        result.unchecked += unchecked
        blank = RootForecast(change.path, published=target.published, deployment=change.head.deployment)
        forecasts.append(blank if change.is_deleted else filled(blank, change.forecast))
        leaving, coming = exchanged_types(change)
        result.leaving |= leaving
        result.coming |= coming

    def changes(self, target: Target) -> Iterator[Change]:
        for old, new in self._deployments(target):
            base = self._load(self.base, target.base, old, target)
            head = self._load(self.head, target.head, new, target)
            releases = Releases(self.head.modules, head.tofu)
            yield Change(
                base,
                head,
                self.trees,
                releases,
                self.changed,
                self.base.module_at,
                not (target.base and old),
                not target.head,
            )

    def exchanging(self, results: dict[Target, RootResult]) -> Iterator[Change]:
        """The roots that lose a type of resource which another gains, or the reverse."""
        losers = Counter(kind for result in results.values() for kind in result.leaving)
        gainers = Counter(kind for result in results.values() for kind in result.coming)
        for target, result in results.items():
            gives = any(gainers[kind] > (kind in result.coming) for kind in result.leaving)
            if gives or any(losers[kind] > (kind in result.leaving) for kind in result.coming):
                yield from self.changes(target)

    def _deployments(self, target: Target) -> Sequence[tuple[Deployment | None, Deployment]]:
        """Each deployment as it was, unless it is new and so has no state, and as it is."""
        if target.published or not target.base or not target.head:
            is_live = target.head and not target.published
            return [
                (Deployment(), deployment)
                for deployment in (self.head.deployments_of(target.path) if is_live else [Deployment()])
            ]
        old, new = self.base.deployments_of(target.base), self.head.deployments_of(target.head)
        return follow_deployments(old, new, self.base.tree, self.head.tree)

    @staticmethod
    def _load(checkout: Checkout, directory: str | None, deployment: Deployment | None, target: Target) -> Root:
        if directory is None or deployment is None:
            return checkout.nothing(target.path)
        return checkout.published(directory) if target.published else checkout.root(directory, deployment)


def _reads_a_changed_path(change: Change, directories: set[str]) -> bool:
    """Whether its modules, instances or provider settings come from one."""
    if any(node.directory in directories for root in (change.head, change.base) for node in root.nodes.values()):
        return True
    # The configuration is the same on both sides, so they read the same until one reads something that changed.
    root = change.head
    for node, module in root.loaded:
        for local in module.providers:
            root.settings(root.binding(node, local))
    root.expand()
    return any(map(root.environment.workdir.touches, change.changed))
