"""Analysing one root, in each of its deployments."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from bot.analyzers.between_roots import exchanged_types
from bot.analyzers.privacy import Privacy, privacy_of
from bot.analyzers.registry import run_rules
from bot.analyzers.rules import unreadable_change
from bot.analyzers.workspaces import Rename, renames_made
from bot.diff.affected import AffectedRoots
from bot.diff.change import Change
from bot.diff.lines import TreeDiff
from bot.diff.relocation import Target, follow_deployments
from bot.findings import Finding, GapKind, RootForecast, Unchecked
from bot.hcl.syntax import HclSyntaxError
from bot.limits import LimitExceeded
from bot.pipeline.accounting import needs_a_reader
from bot.pipeline.provisos import of_readings, presumed_findings
from bot.pipeline.root_forecast import filled, united
from bot.pipeline.sides import Sides
from bot.policy import Policy
from bot.stacks.checkout import Checkout
from bot.terraform.config.description import Deployment
from bot.terraform.config.files import is_config_name, parent_of


@dataclass
class RootResult:
    """What was found in one root, over all its deployments."""

    findings: list[Finding] = field(default_factory=list)
    forecast: RootForecast | None = None
    unchecked: list[Unchecked] = field(default_factory=list)
    # The resource types that leave it and that come to it, which may be passing between roots.
    leaving: set[str] = field(default_factory=set)
    coming: set[str] = field(default_factory=set)
    # The changed paths, other than configuration, that it reads.
    read: set[str] = field(default_factory=set)
    privacy: Privacy = field(default_factory=Privacy)
    # The workspaces that it renames.
    renames: set[Rename] = field(default_factory=set)


@dataclass
class RootAnalyser:
    """Loads a root at both commits, and runs the rules on each of its deployments."""

    base: Checkout
    head: Checkout
    trees: TreeDiff
    changed: frozenset[str]
    affected: AffectedRoots
    policy: Policy

    @cached_property
    def _configured(self) -> set[str]:
        """The directories whose configuration changes."""
        return {parent_of(path) for path in self.changed if is_config_name(path.rpartition("/")[2])}

    @cached_property
    def _data(self) -> list[str]:
        return list(filter(needs_a_reader, self.changed))

    def examine(self, candidate: Target) -> RootResult:
        result = RootResult()
        forecasts: list[RootForecast] = []
        if not (target := self.affected.with_role(candidate)):
            return result
        for pair in self._deployments(target):
            try:
                forecasts += self._examine_deployment(pair, result)
            except (LimitExceeded, HclSyntaxError) as error:
                self._stop(pair, str(error), result)
        if len(forecasts) == 1 and not forecasts[0].deployment:
            result.forecast = forecasts[0]
        elif forecasts:
            result.forecast = united(forecasts)
        return result

    def _examine_deployment(self, pair: Sides, result: RootResult) -> list[RootForecast]:
        changes = [change for change in pair.readings() if self._is_reached(pair.target, change)]
        found, forecasts = [], []
        for change in changes:
            budget = change.head.environment.budget
            findings, unchecked, limit = budget.run(run_rules, change)
            result.privacy |= privacy_of(change)
            found.append(findings)
            result.unchecked += unchecked
            if limit:
                self._stop(pair, limit, result)
            else:
                forecasts.append(budget.run(self._forecast, change, pair.target, result))
                findings += presumed_findings(pair, change, findings)
            result.read.update(filter(partial(_has_read, change), self._data))
        result.findings += of_readings(changes, found)
        if len(forecasts) < 2:
            return forecasts
        either = united(forecasts)
        return [replace(either, published=pair.target.published, deployment=forecasts[0].deployment, deployments=())]

    def _is_reached(self, target: Target, change: Change) -> bool:
        return target.certain or change.head.environment.budget.run(_reads_a_changed_path, change, self._configured)

    @staticmethod
    def _forecast(change: Change, target: Target, result: RootResult) -> RootForecast:
        leaving, coming = exchanged_types(change)
        result.leaving |= leaving
        result.coming |= coming
        result.renames.update(renames_made(change))
        blank = RootForecast(change.path, published=target.published, deployment=change.head.deployment)
        return blank if change.is_deleted else filled(blank, change.forecast, change.plan)

    @staticmethod
    def _stop(pair: Sides, limit: str, result: RootResult) -> None:
        result.unchecked.append(Unchecked(pair.target.path, f"it was not analysed: {limit}", kind=GapKind.LIMIT))
        if change := pair.base_within_limits():
            result.findings.append(unreadable_change.of_limit(change, limit))

    def exchanging(self, results: dict[Target, RootResult]) -> Iterator[Change]:
        """The roots that lose a type of resource which another gains, or the reverse."""
        losers = Counter(kind for result in results.values() for kind in result.leaving)
        gainers = Counter(kind for result in results.values() for kind in result.coming)
        for target, result in results.items():
            gives = any(gainers[kind] > (kind in result.coming) for kind in result.leaving)
            if gives or any(losers[kind] > (kind in result.leaving) for kind in result.coming):
                yield from (change for pair in self._deployments(target) for change in pair.readings()[:1])

    def _deployments(self, target: Target) -> list[Sides]:
        pairs: Sequence[tuple[Deployment | None, Deployment]] = [(Deployment(), Deployment())]
        if target.head and not target.published:
            new = self.head.deployments_of(target.head)
            old = self.base.deployments_of(target.base) if target.base else ()
            pairs = follow_deployments(old, new, self.base.tree, self.head.tree, target)
        protections = self.policy.protections_of(filter(None, (target.base, target.head)))
        return [Sides(self.base, self.head, self.trees, self.changed, target, *pair, protections) for pair in pairs]


def _has_read(change: Change, path: str) -> bool:
    return any(
        path in root.inputs.paths
        or root.environment.workdir.touches(path)
        or any(site.path == path for site in root.description.trail)
        for root in (change.head, change.base)
    )


def _reads_a_changed_path(change: Change, directories: set[str]) -> bool:
    """Whether its modules, instances or provider settings come from one."""
    if any(node.directory in directories for root in (change.head, change.base) for node in root.nodes.values()):
        return True
    if change.head.top.gap:
        return True
    # The configuration is the same on both sides, so they read the same until one reads something that changed.
    root = change.head
    for node, module in root.loaded:
        for local in module.providers:
            root.settings(root.binding(node, local))
    root.expand()
    return any(map(root.environment.workdir.touches, change.changed))
