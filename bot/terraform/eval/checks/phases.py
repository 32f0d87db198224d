"""The scopes in which Terraform evaluates an argument.

It first validates every block once, whatever its instances, with all variables and resources unknown. It then plans
each instance, with their values.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from bot.hcl.conversion import ANY, ListType, MapType, typed
from bot.hcl.evaluate import Scope
from bot.hcl.functions import OTHER_FUNCTIONS, functions_for
from bot.hcl.functions.files import IsMissed
from bot.hcl.scope import Function, Manner
from bot.hcl.secrets import reveal
from bot.hcl.values import EvaluationError, LazyObject, Unknown, Value
from bot.terraform.addresses import MODULE, Key, Name, SomeKey, is_managed
from bot.terraform.config.declarations import Declaration, Repeatable, Resource
from bot.terraform.config.inputs import Input, Inputs
from bot.terraform.config.language.schema import near_miss
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.checks.evident import with_evident_types
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.provider_tables import tables_for
from bot.terraform.eval.root import Root
from bot.terraform.eval.scope import Environment, ModuleScope
from bot.terraform.eval.uses import OUTPUT, VARIABLE

_REPLACED_FUNCTIONS = {"list": "tolist([…])", "map": "tomap({…})"}


class Secret(NamedTuple):
    """The symbol of a sensitive value. `source` is the variable, output or resource that marks it, if one does."""

    source: Vertex | None
    attribute: str = ""


class _Functions(dict[str, Function]):
    """The languages keep gaining functions, so only a name that is close to a known one is surely none."""

    def get(self, name: str, default: None = None) -> Function | None:  # type: ignore[override]
        if name in self or name in OTHER_FUNCTIONS or "::" in name:
            return super().get(name)
        if name in _REPLACED_FUNCTIONS:
            return partial(_fail, f'it was replaced by "{_REPLACED_FUNCTIONS[name]}"', "Error in function call")
        meant = near_miss(name, dict.fromkeys([*self, *OTHER_FUNCTIONS]))
        return (
            partial(_fail, f'there is no such function, only "{meant}"', "Call to unknown function") if meant else None
        )


def _fail(reason: str, title: str, *_: Value) -> Value:
    raise EvaluationError(reason, title)


@dataclass
class _Environment(Environment):
    """It assumes nothing of where the repository is checked out."""

    is_missed: IsMissed | None = None
    # Set where sensitive values are kept as `Secret` leaves.
    secrets_of: Root | None = None

    @cached_property
    def functions(self) -> Mapping[str, Function]:
        functions = _Functions(functions_for(self.workdir, self.is_missed or (lambda *_: False)))
        functions["sensitive"] = (lambda *_: Unknown.of(Secret(None))) if self.secrets_of else functions["nonsensitive"]
        if self.secrets_of:
            del functions["nonsensitive"]
        return functions

    @property
    def cwd(self) -> Value:
        return Unknown.of(Input("path.cwd"))


class _AnyName(frozenset[str]):
    def __contains__(self, name: object) -> bool:
        return True


class _PlanScope(ModuleScope):
    """Sensitive values are computed like any other, since no check prints a value."""

    manner = Manner.CAUTIOUS

    def _object(self, name: str, keys: Collection[str], compute: Callable[[str], Value]) -> Value:
        # A name that is not declared is a fault of its own, or lies in a file that was not seen.
        return LazyObject(_AnyName(keys), lambda key: compute(key) if key in keys else Unknown("unread", (name, key)))

    def given(self, name: str) -> tuple[Value] | None:
        given = super().given(name)
        return (with_evident_types(given[0]),) if given else None

    def _variable(self, name: str) -> Value:
        value = super()._variable(name)
        return reveal(value) if self.module.variables[name].is_sensitive else value

    def _output(self, name: str) -> Value:
        value = with_evident_types(super()._output(name))
        return reveal(value) if self.module.outputs[name].is_sensitive else value


class _ValidationScope(_PlanScope):
    def _variable(self, name: str) -> Value:
        try:
            return typed(Unknown.of(Input(f"var.{name}")), self.module.variables[name].type)
        except EvaluationError:
            return Unknown("invalid", (name,))

    def _instances(self, block: Repeatable) -> Value:
        whole = Unknown.of(Input(str(block.name)))
        if isinstance(block, Resource) or not (child := self.node.children[block.name.name]).is_complete:
            return whole
        assert child.module
        outputs = LazyObject(child.module.outputs, lambda name: Unknown("get", (whole, name)), child)
        match block.repetition:
            case None:
                return outputs
            case ("count" | "for_each" as keyword, _):
                return whole.twin(lambda _: outputs, (ListType if keyword == "count" else MapType)(ANY))
        return whole


class _SecretScope(_PlanScope):
    """A sensitive value is one opaque leaf, so that a term shows what is computed from it."""

    def _variable(self, name: str) -> Value:
        if is_marked_sensitive(self.module.variables[name]):
            return Unknown.of(Secret(Vertex(self.node, Name(VARIABLE, name))))
        return super()._variable(name)

    def _output(self, name: str) -> Value:
        if is_marked_sensitive(self.module.outputs[name]):
            return Unknown.of(Secret(Vertex(self.node, Name(OUTPUT, name))))
        return super()._output(name)

    def _instance(self, block: Repeatable, key: Key) -> Value:
        whole = super()._instance(block, key)
        if not isinstance(block, Resource) or not isinstance(whole, Unknown) or not is_managed(block.name.kind):
            return whole

        def attribute(name: Value) -> Value:
            assert isinstance(self.environment, _Environment) and self.environment.secrets_of
            plain = Unknown("get", (whole, name))
            if not isinstance(name, str):
                return plain
            tables = tables_for(self.environment.secrets_of, self.module.provider_named(block.provider.name))
            fields = tables.fields(block.name.kind, (name,))
            if fields and not tables.is_distant and all(field.sensitive for field in fields):
                return Unknown.of(Secret(Vertex(self.node, block.name), name))
            # An attribute keeps the marks of what it is set to.
            written = block.arguments.get(name) if name not in block.meta else None
            return attributes[name] if written else plain

        attributes = LazyObject(
            block.arguments, lambda name: evaluate_or_unknown(block.arguments[name], self.within(block, key))
        )
        return whole.twin(attribute, None)


def is_marked_sensitive(block: Declaration) -> bool:
    return "sensitive" in block.arguments and block.arguments["sensitive"].literal in (True, "true")


class Context(NamedTuple):
    """One evaluation of a block. `hcl` has `each` and `count`, and `key` says for which instance."""

    module: ModuleScope
    hcl: Scope
    key: Key = None

    @property
    def is_plan(self) -> bool:
        return not isinstance(self.module, _ValidationScope)


class Phases:
    def __init__(
        self, root: Root, is_missed: IsMissed | None = None, inputs: Inputs | None = None, state: Root | None = None
    ) -> None:
        """`inputs` stands in for the root's own, and `state` is the commit that was last applied."""
        self.root, self.state = root, state
        given = root.environment
        self.inputs = inputs or given.inputs
        self._environment = _Environment(given.workdir, self.inputs, given.workspace, is_missed=is_missed)
        self.budget = self._environment.budget
        self._validating: dict[ModuleNode, ModuleScope] = {}
        # With each instance, whether it surely exists.
        self._instances: dict[ModuleNode, list[tuple[ModuleScope, bool]]] = {
            root.top: [(_PlanScope(root.top, self._environment), True)]
        }

    def validation(self, node: ModuleNode) -> ModuleScope:
        if node not in self._validating:
            self._validating[node] = _ValidationScope(node, self._environment)
        return self._validating[node]

    def contexts(self, node: ModuleNode, block: Repeatable | None = None) -> Iterator[Context]:
        """Validation, and then each instance that surely exists."""
        yield Context(self.validation(node), self.validation(node).hcl)
        yield from (context for context, is_sure in self.planned(node, block) if is_sure)

    def may_exist(self, node: ModuleNode, block: Repeatable | None = None) -> bool:
        return any(True for _ in self.planned(node, block))

    def surely_exists(self, node: ModuleNode, block: Repeatable | None = None) -> bool:
        return any(is_sure for _, is_sure in self.planned(node, block))

    def with_secrets(self, node: ModuleNode) -> Iterator[Scope]:
        """The scopes of a module in which sensitive values are `Secret` leaves."""
        sure = [scope for scope, is_sure in self._instances_of(node) if is_sure]
        for scope in sure:
            yield self._secret_top.at(scope.address).hcl
        if not sure:
            yield _SecretScope(node, self._tracking_secrets(None)).hcl

    @cached_property
    def _secret_top(self) -> ModuleScope:
        return _SecretScope(self.root.top, self._tracking_secrets(self.inputs))

    def _tracking_secrets(self, inputs: Inputs | None) -> Environment:
        plain = self._environment
        return _Environment(plain.workdir, inputs, plain.workspace, self.budget, secrets_of=self.root)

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
