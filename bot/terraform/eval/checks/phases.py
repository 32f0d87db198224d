"""The scopes in which Terraform evaluates an argument.

It first validates every block once, whatever its instances, with all variables and resources unknown. It then plans
each instance, with their values.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from bot.hcl.evaluation import Scope
from bot.hcl.functions.files import IsMissed
from bot.hcl.values import Value
from bot.terraform.addresses import MODULE, Key, SomeKey
from bot.terraform.config.declarations import Repeatable
from bot.terraform.config.inputs import Inputs
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.checks.scopes import (
    PlanScope,
    SecretScope,
    SecretValidationScope,
    StrictEnvironment,
    ValidationScope,
)
from bot.terraform.eval.root import Root
from bot.terraform.eval.scope import Environment, ModuleScope


class Context(Struct, frozen=True):
    """One evaluation of a block. `hcl` has `each` and `count`, and `key` says for which instance."""

    module: ModuleScope
    hcl: Scope
    key: Key = None

    def local(self, name: str) -> Value:
        assert isinstance(self.module, PlanScope)
        return self.module.checked_local(name)

    @property
    def is_plan(self) -> bool:
        return not isinstance(self.module, ValidationScope)


class Phases:
    def __init__(
        self, root: Root, is_missed: IsMissed | None = None, inputs: Inputs | None = None, state: Root | None = None
    ) -> None:
        """`inputs` stands in for the root's own, and `state` is the commit that was last applied."""
        self.root, self.state = root, state
        given = root.environment
        self.inputs = inputs or given.inputs
        self._environment = StrictEnvironment(given.workdir, self.inputs, given.workspace, is_missed=is_missed)
        self.budget = self._environment.budget
        self._validating: dict[ModuleNode, ModuleScope] = {}
        # With each instance, whether it surely exists.
        self._instances: dict[ModuleNode, list[tuple[ModuleScope, bool]]] = {
            root.top: [(PlanScope(root.top, self._environment), True)]
        }

    def validation(self, node: ModuleNode) -> ModuleScope:
        if node not in self._validating:
            scope = self._validating[node] = ValidationScope(node, self._environment)
            scope.planned = next((each for each, _ in self._instances_of(node) if isinstance(each, PlanScope)), None)
        return self._validating[node]

    def contexts(self, node: ModuleNode, block: Repeatable | None = None) -> Iterator[Context]:
        """Validation, and then each instance that surely exists."""
        yield Context(self.validation(node), self.validation(node).hcl)
        yield from (context for context, is_sure in self.planned(node, block) if is_sure)

    def may_exist(self, node: ModuleNode, block: Repeatable | None = None) -> bool:
        return any(True for _ in self.planned(node, block))

    def surely_exists(self, node: ModuleNode, block: Repeatable | None = None) -> bool:
        return any(is_sure for _, is_sure in self.planned(node, block))

    def with_secrets(self, node: ModuleNode) -> Iterator[tuple[Scope, bool]]:
        """The scopes of a module in which sensitive values are `Secret` leaves, and whether each is surely met."""
        sure = [scope for scope, is_sure in self._instances_of(node) if is_sure]
        for scope in sure:
            yield self._secret_top.at(scope.address).hcl, True
        if not sure:
            yield SecretValidationScope(node, self._tracking_secrets(None)).hcl, True
        if not sure and self.may_exist(node):
            yield SecretScope(node, self._tracking_secrets(None)).hcl, False

    @cached_property
    def _secret_top(self) -> ModuleScope:
        return SecretScope(self.root.top, self._tracking_secrets(self.inputs))

    def _tracking_secrets(self, inputs: Inputs | None) -> Environment:
        plain = self._environment
        return StrictEnvironment(plain.workdir, inputs, plain.workspace, self.budget, secrets_of=self.root)

    def planned(self, node: ModuleNode, block: Repeatable | None) -> Iterator[tuple[Context, bool]]:
        """Each instance, and whether it surely exists."""
        for scope, is_sure in self._instances_of(node):
            if not block:
                yield Context(scope, scope.hcl), is_sure
                continue
            for key, member in scope.expansion(block).items():
                is_known = is_sure and not member.guard and not isinstance(key, SomeKey)
                yield Context(scope, scope.within(block, key), key), is_known

    def _instances_of(self, node: ModuleNode) -> list[tuple[ModuleScope, bool]]:
        if node not in self._instances:
            assert node.parent and node.path[-1].kind == MODULE
            calls = self.planned(node.parent, node.call)
            self._instances[node] = [(call.module.child(node.path[-1].name, call.key), sure) for call, sure in calls]
        return self._instances[node]
