"""Analysing every root that a change reaches."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterable
from typing import TypeAlias

from bot.analyzers.between_roots import moves_between_roots
from bot.diff.affected import AffectedRoots
from bot.diff.lines import TreeDiff, text_of
from bot.findings import GapKind, Report, Unchecked
from bot.limits import LimitExceeded
from bot.pipeline.parallel import spread
from bot.pipeline.root_analysis import RootAnalyser
from bot.policy import Policy
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.tree import Tree
from bot.stacks.atlantis import ATLANTIS_FILES
from bot.stacks.checkout import Checkout
from bot.stacks.deployments import Deployment
from bot.terraform.config.files import CONFIG_SUFFIXES, join, parent_of

# Called with the number of roots that are done, and the number in all.
Progress: TypeAlias = Callable[[int, int], None]


class Analysis:
    """Compares one base with any number of heads: the pull request's, and that with each cure."""

    def __init__(self, base: Tree, fetcher: Fetcher, policy: Policy, processes: int = 1) -> None:
        self._fetcher = fetcher
        self._policy = policy
        self._processes = processes
        self._base = Checkout(base, fetcher, self._declared)

    def run(
        self, tree: Tree, changed: frozenset[str], progress: Progress | None = None, focus: Iterable[str] | None = None
    ) -> Report:
        """The report holds drafts. With `focus`, it covers only the roots that those of the changed paths reach."""
        trees = TreeDiff(self._base.tree, tree)
        head = Checkout(
            tree, self._fetcher, self._declared, lambda path: text_of(trees.old, path) if path in changed else None
        )
        affected = AffectedRoots(self._base, head, self._policy.role)
        targets = affected.targets(changed, self._declared_readers(tree, changed))
        if focus is not None:
            wanted = {target.path for target in affected.targets(focus)}
            targets = [target for target in targets if target.path in wanted]
        targets = [target for target in targets if not self._policy.ignores(target.path)]
        analyser = RootAnalyser(self._base, head, trees, changed, affected)
        results = {}
        for target, result in zip(targets, spread(analyser.examine, targets, self._processes), strict=True):
            results[target] = result
            if progress:
                progress(len(results), len(targets))

        findings = [finding for result in results.values() for finding in result.findings]
        unchecked = [gap for result in results.values() for gap in result.unchecked]
        atlantis = next((name for name in ATLANTIS_FILES if tree.entry(name)), None)
        if atlantis and (targets or atlantis in changed) and (problem := head.deployments.problem):
            unchecked.append(Unchecked(atlantis, problem, kind=GapKind.SETUP))
        try:
            findings = moves_between_roots(findings, [*analyser.exchanging(results)])
        except LimitExceeded as error:
            unchecked.append(Unchecked(".", f"moves between roots were not looked for: {error}", kind=GapKind.LIMIT))
        return Report(
            findings=tuple(findings),
            roots=tuple(result.forecast for result in results.values() if result.forecast),
            unchecked=tuple(dict.fromkeys(unchecked)),
        )

    def _declared_readers(self, tree: Tree, changed: frozenset[str]) -> set[str]:
        """The roots for which the policy names a changed variable file."""
        names = {posixpath.basename(path) for setting in self._policy.deployments for path in setting.var_files}
        if names.isdisjoint(map(posixpath.basename, changed)):
            return set()
        directories = {parent_of(path) for path in tree.files() if path.endswith(CONFIG_SUFFIXES)}
        return {
            directory
            for directory in directories
            if any(changed.intersection(each.var_files) for each in self._declared(directory))
        }

    def _declared(self, directory: str) -> list[Deployment]:
        return [
            Deployment(setting.name, setting.workspace, tuple(join(directory, path) for path in setting.var_files))
            for setting in self._policy.deployments_of(directory)
        ]
