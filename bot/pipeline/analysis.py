"""Analysing every root that a change reaches."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import TypeAlias

from msgspec.structs import replace

from bot.analyzers.estate.between_roots import moves_between_roots
from bot.analyzers.estate.contracts import order_notes
from bot.analyzers.estate.setups import Setups
from bot.analyzers.losses.aftermath import with_remaining_users
from bot.analyzers.secrecy.privacy import Privacy
from bot.diff.affected import AffectedRoots, with_redirected_links
from bot.diff.change import Change
from bot.diff.estate import Estate
from bot.diff.flow import Flow, Side
from bot.diff.lines import TreeDiff
from bot.diff.relocation import Target
from bot.diff.roles import Roles, is_sample
from bot.findings import GapKind, Report, Unchecked
from bot.limits import LimitExceeded
from bot.pipeline.parallel import spread
from bot.pipeline.readers import with_other_outputs
from bot.pipeline.result import RootResult
from bot.pipeline.root_analysis import RootAnalyser
from bot.pipeline.setup_checks import with_setup_checks
from bot.policy import Policy
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.tree import Tree, text_of
from bot.stacks.checkout import Checkout
from bot.terraform.config.files import is_within

# Called with the number of roots that are done, and the number in all.
Progress: TypeAlias = Callable[[int, int], None]
_USUAL_ROOT_SECONDS = 0.15


class Analysis:
    """Compares one base with any number of heads: the pull request's, and that with each cure."""

    def __init__(self, base: Tree, fetcher: Fetcher, policy: Policy, processes: int = 1) -> None:
        self._fetcher = fetcher
        self._policy = policy
        self._processes = processes
        self._tree = base
        self._base = Checkout(base, fetcher, policy)
        # Where each root that moves was at the base.
        self.origins: dict[str, str] = {}
        self.privacy: dict[str, Privacy] = {}
        # How long each root took in the latest run.
        self._seconds: dict[str, float] = {}

    def run(
        self,
        tree: Tree,
        changed: frozenset[str],
        progress: Progress | None = None,
        focus: Collection[str] | None = None,
    ) -> Report:
        """The report holds drafts. With `focus`, it covers only the roots that those of the changed paths reach."""
        analyser, roles, flow = self._analyser(tree, changed)
        trees, head, affected, changed = analyser.trees, analyser.head, analyser.affected, analyser.changed
        targets = affected.targets(changed)
        if focus is not None:
            wanted = {target.path for target in affected.targets(focus)}
            targets = [target for target in targets if target.path in wanted]
        ignored = list(filter(self._ignores, targets))
        targets = [target for target in targets if not self._ignores(target)]
        self.origins |= {target.path: target.base for target in targets if target.base and target.base != target.path}
        analyser.tries_a_fix = focus is not None
        results = self._examined(analyser, targets, progress, is_repeated=focus is not None)
        results |= with_other_outputs(results, flow, analyser, self._processes, self._is_out_of_scope)
        self.privacy = {target.path: result.privacy for target, result in results.items()} | self.privacy
        renames = {rename for result in results.values() for rename in result.renames}
        findings = [each for result in results.values() for each in result.findings if each.workspaces not in renames]
        setups = Setups(self._base, head, trees, changed, roles, analyser.estates, targets)
        read = {path for result in results.values() for path in result.read}
        # The roots that are out of focus may read the other files.
        read |= set() if focus is None else changed.difference(focus)
        findings, gaps = with_setup_checks(findings, setups, read, ignored, self._is_out_of_scope)
        unchecked = [*_with_roots(results), *gaps]
        try:
            findings = moves_between_roots(findings, [*analyser.exchanging(results)])
        except LimitExceeded as error:
            unchecked.append(Unchecked(".", f"moves between roots were not looked for: {error}", kind=GapKind.LIMIT))
        return Report(
            findings=tuple(findings if analyser.tries_a_fix else with_remaining_users(findings, tree, changed)),
            roots=tuple(filter(None, (result.forecast for result in results.values()))),
            unchecked=tuple(dict.fromkeys(unchecked)),
            notes=(
                *order_notes(order for result in results.values() for order in result.orders),
                *self._policy.overrides.notes(head, [target.path for target in targets]),
            ),
        )

    def changes(self, tree: Tree, changed: frozenset[str], roots: Collection[str]) -> Iterator[Change]:
        """Each deployment of these roots, with no rule run."""
        analyser, *_ = self._analyser(tree, changed)
        found = (target for target in analyser.affected.targets(analyser.changed) if target.path in roots)
        targets = filter(None, map(analyser.affected.with_role, found))
        return (change for target in targets for pair in analyser._deployments(target) for change in pair.readings())

    def _analyser(self, tree: Tree, changed: frozenset[str]) -> tuple[RootAnalyser, Roles, Flow]:
        trees, changed = TreeDiff(self._tree, tree), with_redirected_links(self._tree, tree, changed)
        head = Checkout(
            tree,
            self._fetcher,
            self._policy,
            lambda path: text_of(trees.old, path) if path in changed else None,
            self._base.is_wrapped,
        )
        head.memo = self._base.memo
        roles = Roles(self._base, head, self._policy.role)
        affected = AffectedRoots(self._base, head, roles)
        estates = Estate(self._base, roles, self._policy.ignores), Estate(head, roles, self._policy.ignores)
        flow = Flow(estates)
        self._base.outputs, head.outputs = Side(flow, is_head=False), Side(flow, is_head=True)
        analyser = RootAnalyser(self._base, head, trees, changed, affected, self._policy, estates, self._processes)
        return analyser, roles, flow

    def _examined(
        self, analyser: RootAnalyser, targets: list[Target], progress: Progress | None, is_repeated: bool
    ) -> dict[Target, RootResult]:
        # An example's inputs are known, which makes it quick, so examples fill the time that is left.
        queue = sorted(targets, key=lambda target: (-self._seconds.get(target.path, 0), is_sample(target.path)))
        examined = spread(analyser.examine, queue, self._processes, self._guess(analyser, queue, is_repeated))
        results = {}
        for target, result in zip(queue, examined, strict=True):
            results[target] = result
            self._seconds[target.path] = result.seconds
            if progress:
                progress(len(results), len(targets))
        return {target: results[target] for target in targets}

    def _guess(self, analyser: RootAnalyser, queue: list[Target], is_repeated: bool) -> float:
        """The seconds that decide whether the first root is shared out too. It may well be the slowest."""
        if is_repeated:
            # Unless it is slow, it had better fill this process's caches, which the workers inherit.
            return self._seconds.get(queue[0].path, 0) if queue else 0
        # What a live directory calls is seldom a root.
        callers = (analyser.head.layout.possible_callers(target.path) for target in queue)
        return _USUAL_ROOT_SECONDS * sum(all(map(is_sample, each)) for each in callers)

    def _is_out_of_scope(self, path: str) -> bool:
        roots = self._policy.overrides.roots
        return self._policy.ignores(path) or (bool(roots) and not any(is_within(path, root) for root in roots))

    def _ignores(self, target: Target) -> bool:
        """A root cannot move out of sight."""
        is_ignored = all(map(self._policy.ignores, filter(None, (target.base, target.head))))
        return is_ignored or not self._policy.overrides.selects(target.base, target.head)


def _with_roots(results: Mapping[Target, RootResult]) -> list[Unchecked]:
    """Each gap once, with the roots that have it."""
    roots: dict[Unchecked, dict[str, None]] = {}
    for target, result in results.items():
        for gap in result.unchecked:
            roots.setdefault(gap, {})[target.path] = None
    return [replace(gap, roots=tuple(paths)) for gap, paths in roots.items()]
