"""The scopes in which Terraform evaluates an argument.

It first validates every block once, whatever its instances, with all variables and resources unknown. It then plans
each instance, with their values.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from bot.caching import cached_on_owner
from bot.hcl.evaluation import Scope
from bot.hcl.evaluation.scope import Phase
from bot.hcl.functions.files import IsMissed
from bot.hcl.values.budget import Budget
from bot.terraform.addresses import MODULE, Key, SomeKey
from bot.terraform.config.declarations import Repeatable
from bot.terraform.config.inputs import Inputs
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.root import Root
from bot.terraform.eval.scope import ModuleScope


class Context(Struct, frozen=True):
    """One evaluation of a block. `hcl` has `each` and `count`, and `key` says for which instance."""

    module: ModuleScope
    hcl: Scope
    key: Key = None
    # False for an instance that only some values of an unknown bring.
    is_sure: bool = True

    @property
    def is_plan(self) -> bool:
        return self.hcl.phase is Phase.PLAN

    def follows(self, other: Context | None) -> bool:
        """Whether all that does not read `each` or `count` has been seen there, and as surely."""
        return other is not None and other.module is self.module and other.is_sure >= self.is_sure


class Phases:
    def __init__(
        self, root: Root, is_missed: IsMissed | None = None, inputs: Inputs | None = None, state: Root | None = None
    ) -> None:
        """`inputs` stands in for the root's own, and `state` is the commit that was last applied."""
        self.root, self.state, self.is_missed = root, state, is_missed
        given = root.environment
        self.inputs = inputs or given.inputs
        self.budget = Budget()
        planning = replace(given, inputs=self.inputs, budget=self.budget, phase=Phase.PLAN, is_missed=is_missed)
        planning.is_supposed = inputs is not None
        self._validating = replace(planning, phase=Phase.VALIDATE, waits=_always, is_supposed=True)
        # With each instance of a module, whether it surely exists.
        self._instances = {root.top: [(ModuleScope(root.top, planning), True)]}

    @cached_on_owner
    def validation(self, node: ModuleNode) -> ModuleScope:
        return ModuleScope(node, self._validating)

    def contexts(self, node: ModuleNode, block: Repeatable | None = None) -> Iterator[Context]:
        """Validation, and then each instance that may exist."""
        yield Context(self.validation(node), self.validation(node).hcl)
        yield from self.planned(node, block)

    def may_exist(self, node: ModuleNode, block: Repeatable | None = None) -> bool:
        return any(True for _ in self.planned(node, block))

    def surely_exists(self, node: ModuleNode, block: Repeatable | None = None) -> bool:
        return any(context.is_sure for context in self.planned(node, block))

    def likeliest(self, node: ModuleNode, block: Repeatable | None) -> Context | None:
        """The first instance that surely exists, or else the first that may."""
        sure = (context for context in self.planned(node, block) if context.is_sure)
        return next(chain(sure, self.planned(node, block)), None)

    def planned(self, node: ModuleNode, block: Repeatable | None) -> Iterator[Context]:
        for scope, is_sure in self._instances_of(node):
            if not block:
                yield Context(scope, scope.hcl, None, is_sure)
                continue
            for key, member in scope.expansion(block).items():
                is_known = is_sure and not member.guard and not isinstance(key, SomeKey)
                yield Context(scope, scope.within(block, key), key, is_known)

    def _instances_of(self, node: ModuleNode) -> list[tuple[ModuleScope, bool]]:
        if node not in self._instances:
            assert node.parent and node.path[-1].kind == MODULE
            calls = self.planned(node.parent, node.call)
            self._instances[node] = [(call.module.child(node.path[-1].name, call.key), call.is_sure) for call in calls]
        return self._instances[node]


def _always(_: object) -> bool:
    return True
