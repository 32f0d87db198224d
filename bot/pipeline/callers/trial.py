"""Analysing the roots of one other repository, first with the module's base and then with its head.

The module's repository is grafted into the caller's, and every address of it leads there. So the rules see a change
to a local module, and place each finding on the module's own line.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from bot import shortcuts
from bot.caching import cached_on_owner
from bot.diff.affected import AffectedRoots
from bot.diff.estate import Estate
from bot.diff.lines import TreeDiff
from bot.diff.relocation import Target
from bot.diff.roles import Roles, is_sample
from bot.findings import Finding, GapKind, Place, Unchecked
from bot.hcl.syntax import HclSyntaxError
from bot.limits import LimitExceeded
from bot.pipeline.callers.fit import misfit, refused_value
from bot.pipeline.callers.inputs import deciding_inputs
from bot.pipeline.callers.publication import Pin, Publication
from bot.pipeline.callers.repositories import Clones, Opened
from bot.pipeline.callers.screening import Screen
from bot.pipeline.callers.search import Search
from bot.pipeline.root_analysis import RootAnalyser
from bot.policy import load_policy
from bot.sources.address import GitSource, Source
from bot.sources.git.comparison import Comparison
from bot.sources.modules.fetcher import Package
from bot.sources.modules.redirecting import Redirecting
from bot.sources.trees.grafted import Grafted, within_graft
from bot.sources.trees.tree import Tree, text_of
from bot.stacks.checkout import Checkout
from bot.terraform.config.files import Site, is_config_name, join
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.root import Root
from bot.versions import Constraint

_KEY = r'(?:\[(?:"(?:[^"\\]|\\.)*"|[^\]]*)\])?'


class Hit(Struct, frozen=True):
    """A draft in one caller. Its place is in the module's repository, and its roots are callers' names."""

    draft: Finding
    # Of the calls that it concerns.
    pins: tuple[Pin, ...]
    # The inputs of those calls that go into the changed line.
    inputs: tuple[str, ...]
    # The caller's line that sets the first of them, or else that makes the call.
    origin: Place
    # The draft's objects, as the module names them.
    objects: tuple[str, ...]
    # The draft's moves that belong in the module, as `Reception` has them. The others stay in the draft.
    shipped: tuple[tuple[str, str, str], ...]
    is_private: bool


class Caller(Struct, frozen=True):
    """One root that calls the module. Plain data, as it passes between processes."""

    # Such as `acme/live:envs/prod`.
    name: str
    # Whether some who read the report may not be able to read all of it.
    is_private: bool
    # The directories of the module's repository that it calls, and those of them that the change reaches.
    called: frozenset[str] = frozenset()
    reached: frozenset[str] = frozenset()
    hits: tuple[Hit, ...] = ()
    unchecked: tuple[Unchecked, ...] = ()
    # Why it could not take the module even before the change.
    behind: str = ""


class Trial:
    """Raises PolicyError if the repository's own policy, which says how its roots are run, is broken."""

    def __init__(
        self, name: str, opened: Opened, comparison: Comparison, publication: Publication, clones: Clones
    ) -> None:
        self._name, self._opened, self._publication, self._clones = name, opened, publication, clones
        self._comparison = comparison
        # Messages quote paths in the module, which this name tells from the caller's own.
        self._graft = f"{publication.name}.git"
        while opened.tree.entry(self._graft):
            self._graft += "_"
        self._policy = policy = load_policy(opened.tree)
        trees = TreeDiff(*(Grafted(opened.tree, self._graft, side) for side in (comparison.base, comparison.head)))
        changed = frozenset(join(self._graft, path) for path in comparison.changed)
        old, new = (Redirecting(opened.fetcher, partial(self._package, tree)) for tree in (trees.old, trees.new))
        self._base = base = Checkout(trees.old, old, policy)
        head = Checkout(
            trees.new, new, policy, lambda path: text_of(trees.old, path) if path in changed else None, base.is_wrapped
        )
        head.memo = base.memo
        # The caller's files are the same on both sides, so one side tells what its directories are.
        roles = Roles(base, base, policy.role)
        self.search = Search(base, roles, publication)
        self._affected = AffectedRoots(base, base, roles)
        estates = Estate(base, roles, policy.ignores), Estate(head, roles, policy.ignores)
        self._analyser = RootAnalyser(base, head, trees, changed, self._affected, policy, estates, 1, tries_a_fix=True)

    def _package(self, tree: Tree, source: Source) -> Package | None:
        if self._publication.is_named_by(source):
            return Package(tree, join(self._graft, getattr(source, "subdir", "")), "")
        return self._clones.package(source)

    def examine(self, directory: str) -> Caller | None:
        """None unless it is a caller. An example or a test with no state is nobody's infrastructure."""
        self._analyser.free_memory()
        base = self._base
        is_idle = is_sample(directory) and not (base.is_wrapped(directory) or base.has_backend(directory))
        if is_idle or self._policy.ignores(directory) or not base.holds_root(directory):
            return None
        caller = Caller(self._named(directory), self._opened.is_private)
        if (cleared := self._cleared(caller, directory)) and shortcuts.ENABLED:
            return cleared
        try:
            target = self._affected.with_role(Target(directory, directory, certain=False))
            found = self._examined(caller, target) if target else None
            # What is amiss in the rest of such a root is no matter of this change.
            return found if not cleared or (found and found.hits) else cleared
        except (LimitExceeded, HclSyntaxError) as error:
            gap = Unchecked(directory, f"it was not analysed: {error}", kind=GapKind.LIMIT)
            return replace(caller, unchecked=(gap,))

    def _cleared(self, caller: Caller, directory: str) -> Caller | None:
        """The caller, if its calls alone show that the change does nothing to it."""
        with suppress(HclSyntaxError, LimitExceeded):
            calls = [
                (call, getattr(source, "subdir", "") or ".") for call, source in self.search.direct_calls(directory)
            ]
            if calls and all(self._screen(subdir).clears(call) for call, subdir in calls):
                called = frozenset(subdir for _, subdir in calls)
                is_reached = any(self._screen(subdir).is_edited for subdir in called)
                return replace(caller, called=called, reached=called if is_reached else frozenset())
        return None

    @cached_on_owner
    def _screen(self, subdir: str) -> Screen:
        analyser = self._analyser
        return Screen(analyser.base, analyser.head, analyser.trees, analyser.changed, join(self._graft, subdir))

    def _examined(self, caller: Caller, target: Target) -> Caller | None:
        base, path = self._base, target.path
        roots = [base.published(path)] if target.published else [base.root(path, d) for d in base.deployments_of(path)]
        is_ours = self._publication.is_named_by
        calls = [(root, node) for root in roots for node in root.nodes.values() if is_ours(node.source)]
        if not calls:
            return None
        is_private = any(node.code and node.code.is_private for root in roots for node in root.nodes.values())
        called = frozenset(getattr(node.source, "subdir", "") or "." for _, node in calls)
        caller = replace(caller, called=called, is_private=caller.is_private or is_private)
        misfits = {node: misfit(root, node) for root, node in calls}
        if all(misfits.values()):
            return replace(caller, behind=misfits[calls[0][1]])
        result = self._analyser.examine(target)
        # Checking every input costs more than the analysis, so it is left for a root that has something to explain.
        for root, node in calls if result.findings else ():
            misfits[node] = misfits[node] or refused_value(root, node)
        if all(misfits.values()):
            return replace(caller, behind=misfits[calls[0][1]])
        hits, behind = [], [_prefix(node) for node, why in misfits.items() if why]
        for draft in result.findings:
            if fitting := [(root, node) for root, node in _concerned(draft, calls) if not misfits[node]]:
                hits.append(self._hit(_without(draft, behind), fitting, caller.is_private))
        reached = called if result.forecasts or hits else frozenset()
        return replace(caller, reached=reached, hits=tuple(hits), unchecked=tuple(result.unchecked))

    def _named(self, directory: str) -> str:
        return self._name if directory == "." else f"{self._name}:{directory}"

    def _hit(self, draft: Finding, calls: Sequence[tuple[Root, ModuleNode]], is_private: bool) -> Hit:
        homes = {move: within_graft(self._graft, move.module) for move in draft.moves}
        own = replace(
            draft,
            place=self._placed(draft.place, calls[0][1]),
            roots=tuple(map(self._named, draft.roots)),
            deployments=tuple(
                self._named(root) + each.removeprefix(root) for root in draft.roots for each in draft.deployments
            ),
            moves=tuple(move for move, home in homes.items() if not home),
            edits=(),
        )
        was = self._was(draft.place)
        inputs = dict(each for root, node in calls for each in deciding_inputs(root, node, was))
        root, call = calls[0]
        sites = (*inputs.values(), *call.call_sites(), *call.anchors, Site(root.path, 1, 1))
        origin = next(site for site in sites if site.local and not within_graft(self._graft, site.path))
        return Hit(
            own,
            tuple(dict.fromkeys(_pin(node) for _, node in calls)),
            tuple(inputs),
            Place(origin.path, origin.line),
            tuple(dict.fromkeys(_inside(address, calls) for address, _ in draft.objects)),
            tuple((home, move.source, move.target) for move, home in homes.items() if home),
            is_private,
        )

    def _was(self, place: Place) -> Place:
        """Where a line of the head stood in the base."""
        if place.side == "base":
            return place
        trees = self._analyser.trees
        return Place(place.path, TreeDiff(trees.new, trees.old).file(place.path).nearest_new(place.line), "base")

    def _placed(self, place: Place, call: ModuleNode) -> Place:
        """A draft that no changed line answers for goes to the first change in the called directory."""
        if inside := within_graft(self._graft, place.path):
            return replace(place, path=inside)
        comparison, directory = self._comparison, f"{getattr(call.source, 'subdir', '')}/".lstrip("/")
        path = min(
            comparison.changed, key=lambda each: (not each.startswith(directory), not is_config_name(each), each)
        )
        diff = TreeDiff(comparison.base, comparison.head).file(path)
        if line := diff.first_added(1, len(diff.new)):
            return Place(path, line)
        return Place(path, diff.first_deleted(1, len(diff.old)) or 1, "base")


def _pin(call: ModuleNode) -> Pin:
    return Pin(call.source.ref) if isinstance(call.source, GitSource) else Pin(None, call.constraint or Constraint.ANY)


def _concerned(draft: Finding, calls: Sequence[tuple[Root, ModuleNode]]) -> Sequence[tuple[Root, ModuleNode]]:
    """The calls that hold one of the draft's addresses. One with no address in any of them may come from each."""
    holding = []
    for address in draft.addresses:
        around = [call for call in calls if _prefix(call[1]).match(address)]
        # The module may call a part of itself by its address, with a pin of its own.
        depth = max((len(node.path) for _, node in around), default=0)
        holding += [call for call in around if len(call[1].path) == depth]
    return [*dict.fromkeys(holding)] or calls


def _without(draft: Finding, calls: Sequence[re.Pattern[str]]) -> Finding:
    kept = tuple(address for address in draft.addresses if not any(call.match(address) for call in calls))
    objects = tuple(each for each in draft.objects if not any(call.match(each[0]) for call in calls))
    return replace(draft, addresses=kept, objects=objects)


def _inside(address: str, calls: Sequence[tuple[Root, ModuleNode]]) -> str:
    found = (match for _, call in calls if (match := _prefix(call).match(address)))
    return next((address[match.end() :] for match in found), "") or address


def _prefix(call: ModuleNode) -> re.Pattern[str]:
    """Matches the start of the addresses in any instance of the call."""
    return re.compile("".join(rf"{re.escape(str(step))}{_KEY}(?:\.|\Z)" for step in call.path))
