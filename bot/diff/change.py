"""One deployment of one root, before and after. This is what the analyzers read."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Hashable
from functools import cached_property

from msgspec import Struct, field

from bot.diff.forecast import Forecast
from bot.diff.lines import FileDiff, TreeDiff
from bot.diff.pairing import Pairing, pair_up
from bot.diff.plan import Plan
from bot.diff.proposals import Proposal, propose
from bot.diff.protections import Protections
from bot.diff.reach import AffectedDeclarations, EditedDeclarations
from bot.diff.releases import Releases
from bot.diff.roles import is_example, is_sample
from bot.hcl.values.types import lost_attributes
from bot.stacks.file_names import is_surely_a_sample
from bot.terraform.addresses import Address
from bot.terraform.config.files import join, parent_of
from bot.terraform.config.module import Module
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.root import Root
from bot.terraform.eval.symbols import Managed


class Change(Struct, eq=False, dict=True):
    """One deployment of one root at the base and at the head, with all that rules derive from the pair."""

    base: Root
    head: Root
    trees: TreeDiff
    releases: Releases
    # The paths that differ between the two commits.
    changed: frozenset[str]
    # The configuration in any directory of the base, and of the head.
    base_module: Callable[[str], Module]
    head_module: Callable[[str], Module]
    is_new: bool = False
    is_deleted: bool = False
    # Takes every file that could not be read to be unchanged, so as to see what the others show.
    presuming: bool = False
    protections: Protections = field(default_factory=Protections)
    # The root whose state this one comes to share. `base` is then that root.
    takes_state_of: str = ""
    # The other tool's reading has the same declarations, and nothing was found in it.
    repeats_a_reading: bool = False
    # For a new deployment of a root that the base has, that root in one of its earlier deployments.
    sibling: Root | None = None

    def __post_init__(self) -> None:
        for root, other in ((self.base, self.head), (self.head, self.base)):
            for node, module in root.loaded:
                if (twin := other.nodes.get(node.path)) and twin.module is not module:
                    node.counterpart = twin.module
                if module.unread:
                    node.unread_is_unchanged = self.presuming or _unread_in(node) <= _unread_like(node, other)
        if self.base.published and self.head.published and not self.is_new:
            self.base.top.only_gains_inputs = self.head.top.only_gains_inputs = _only_gains_inputs(self.base, self.head)
        for node, _ in self.precedent.loaded:
            twin = self.head.nodes.get(node.path)
            if twin and node.directory not in (None, twin.directory) and not self.head_module(node.origin).files:
                node.moved_to = twin.directory

    @property
    def path(self) -> str:
        return self.head.path

    @property
    def precedent(self) -> Root:
        """The configuration whose faults are old debt. `base` stands for the state, which a new deployment lacks."""
        return self.sibling or self.base

    @property
    def is_sample(self) -> bool:
        """An example or a test with no state to lose. An example's backend may be there for the reader to fill in."""
        path = self.base.path
        if not is_sample(path):
            return False
        if not (backend := self.base.backend):
            return True
        texts = (value for value in backend.location.values() if isinstance(value, str))
        return is_example(path) and any("<" in text or is_surely_a_sample(text) for text in texts)

    @cached_property
    def reach(self) -> AffectedDeclarations:
        kind = EditedDeclarations if self.repeats_a_reading else AffectedDeclarations
        return kind(self.base, self.head, self.changed)

    @cached_property
    def forecast(self) -> Forecast:
        return Forecast(self.base, self.head, only=self.reach.blocks).widened()

    @cached_property
    def plan(self) -> Plan:
        return Plan(self.forecast, self.reach)

    @cached_property
    def pairing(self) -> Pairing:
        return pair_up(self.forecast)

    @cached_property
    def plan_with_moves(self) -> Plan:
        """The plan if every rename had its moved block."""
        renames = {pair.old.old: pair.new for pair in self.pairing.pairs if not pair.new.is_module}
        return Plan(self.pairing.forecast.supposing(renames), self.reach)

    @cached_property
    def proposals(self) -> list[Proposal]:
        return propose(self.pairing) if self.pairing.pairs else []

    @cached_property
    def survivors(self) -> list[tuple[Instance, Instance]]:
        """One resource instance, before and after, for each pair of blocks that instances pass between."""
        kept = ((outcome.old, outcome.successor) for outcome in self.forecast.outcomes if outcome.successor)
        by_blocks = {(old.scope.node, old.block, new.scope.node, new.block): (old, new) for old, new in kept}
        return [(old, new) for old, new in by_blocks.values() if not old.is_module]

    @cached_property
    def predecessors(self) -> dict[ModuleNode, ModuleNode]:
        """For each module call of the head, what it was in the base, through moves and renames."""
        found = {node: self.base.nodes[path] for path, node in self.head.nodes.items() if path in self.base.nodes}
        for outcome in self.pairing.forecast.outcomes:
            if outcome.successor and outcome.old.is_module:
                found[outcome.successor.called] = outcome.old.called
        return found

    @cached_property
    def _successors(self) -> dict[Address, Address]:
        return self.pairing.successors()

    def respell_address(self, address: Address) -> Address:
        """An instance of the base, as the head names it after moves and renames."""
        return self._successors.get(address, address)

    def respell(self, symbol: Hashable) -> Hashable:
        return Managed(self.respell_address(symbol.address)) if isinstance(symbol, Managed) else symbol

    def head_file(self, path: str) -> FileDiff:
        return self.trees.file(_rebased(path, self.head.path, self.base.path), path)

    def base_file(self, path: str) -> FileDiff:
        return self.trees.file(path, self.head_path(path))

    def head_path(self, base_path: str) -> str:
        return _rebased(base_path, self.base.path, self.head.path)


def _unread_in(node: ModuleNode) -> set[tuple[str, bool]]:
    return {(file.id, file.is_override) for file, _ in node.module.unread} if node.module else set()


def _unread_like(node: ModuleNode, root: Root) -> set[tuple[str, bool]]:
    """What is unread in the same call of the other commit, or failing that in the same module."""
    same = root.nodes.get(node.path) or next((other for other, _ in root.loaded if other.origin == node.origin), None)
    return _unread_in(same) if same else set()


def _rebased(path: str, directory: str, other: str) -> str:
    """Follows a file of a root whose directory moved."""
    return join(other, posixpath.basename(path)) if parent_of(path) == directory else path


def _only_gains_inputs(base: Root, head: Root) -> bool:
    """Where one goes or a required one comes, callers must edit their calls, and may well set what else is new."""
    old, new = base.scope.module.variables, head.scope.module.variables
    if not base.top.is_complete or not old.keys() <= new.keys():
        return False
    if any("default" not in new[name].arguments for name in new.keys() - old.keys()):
        return False
    edited = (name for name in old if old[name].block is not new[name].block)
    return not any(any(lost_attributes(old[name].valid_type, new[name].valid_type)) for name in edited)
