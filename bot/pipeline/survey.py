"""Analysing every root that a change reaches."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection
from typing import TypeAlias

from bot.analyzers.between_roots import moves_between_roots
from bot.analyzers.drafting import merge
from bot.diff.affected import Reach
from bot.diff.lines import TreeDiff
from bot.findings import Report, Unchecked
from bot.pipeline.sides import Sides
from bot.policy import Policy
from bot.sources.fetcher import Fetcher
from bot.sources.tree import Tree
from bot.terraform.commit import Commit
from bot.terraform.deployments import Deployment
from bot.terraform.files import join

# Called with the number of roots that are done, and the number in all.
Progress: TypeAlias = Callable[[int, int], None]

# Each reference from one local to the next takes several frames.
_STACK_DEPTH = 8000


class Survey:
    """Compares one base with any number of heads: the pull request's, and that with each cure."""

    def __init__(self, base: Tree, fetcher: Fetcher, policy: Policy) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _STACK_DEPTH))
        self._fetcher = fetcher
        self._policy = policy
        self._base = Commit(base, fetcher, self._declared)

    def run(
        self, tree: Tree, changed: frozenset[str], progress: Progress | None = None, only: Collection[str] | None = None
    ) -> Report:
        """With `only`, just the roots of those paths."""
        head = Commit(tree, self._fetcher, self._declared)
        targets = Reach(self._base, head, self._policy.role).targets(changed)
        targets = [one for one in targets if (only is None or one.path in only) and not self._policy.ignores(one.path)]
        sides = Sides(self._base, head, TreeDiff(self._base.tree, tree), changed)
        results = {}
        for target in targets:
            results[target] = sides.examine(target)
            if progress:
                progress(len(results), len(targets))

        findings = [finding for result in results.values() for finding in result.findings]
        unchecked = [gap for result in results.values() for gap in result.unchecked]
        if targets and (problem := head.deployments.problem):
            unchecked.append(Unchecked("atlantis.yaml", problem))
        return Report(
            findings=tuple(merge(moves_between_roots(findings, [*sides.exchanging(results)]))),
            roots=tuple(result.forecast for result in results.values() if result.forecast),
            unchecked=tuple(dict.fromkeys(unchecked)),
        )

    def _declared(self, directory: str) -> list[Deployment]:
        return [
            Deployment(one.name, one.workspace, tuple(join(directory, path) for path in one.var_files))
            for one in self._policy.deployments_of(directory)
        ]
