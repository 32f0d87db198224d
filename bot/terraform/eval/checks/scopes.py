"""The values that a module has for the checks: during validation, in the plan, and with secrets as leaves."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from functools import cached_property, lru_cache, partial

from msgspec import Struct

from bot.hcl.evaluation import evaluate
from bot.hcl.evaluation.scope import Function, Manner
from bot.hcl.functions import OTHER_FUNCTIONS, functions_for
from bot.hcl.functions.files import IsMissed
from bot.hcl.messages import Message
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.values import EvaluationError, LazyObject, Unknown, Value
from bot.hcl.values.marks import reveal
from bot.hcl.values.types import ANY, ListType, MapType, typed
from bot.terraform.addresses import Key, Name, is_managed
from bot.terraform.config.declarations import Declaration, Repeatable, Resource
from bot.terraform.config.inputs import Input
from bot.terraform.config.language.schema import near_miss
from bot.terraform.config.module import Module
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.checks.evident import with_evident_attributes, with_evident_types
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.provider_tables import tables_for
from bot.terraform.eval.root import Root
from bot.terraform.eval.scope import Environment, ModuleScope
from bot.terraform.eval.uses import LOCAL, OUTPUT, VARIABLE, uses_of

_REPLACED_FUNCTIONS = {"list": "tolist([…])", "map": "tomap({…})"}


class Secret(Struct, frozen=True):
    """The symbol of a sensitive value. `source` is the variable, output or resource that marks it, if one does."""

    source: Vertex | None
    attribute: str = ""


class _Functions(dict[str, Function]):
    """The languages keep gaining functions, so only a name that is close to a known one is surely none."""

    def get(self, name: str, default: None = None) -> Function | None:  # type: ignore[override]
        if name in self or name in OTHER_FUNCTIONS or "::" in name:
            return super().get(name)
        if name in _REPLACED_FUNCTIONS:
            return partial(_fail, Message("it was replaced by {}", _REPLACED_FUNCTIONS[name]), "Error in function call")
        meant = near_miss(name, dict.fromkeys([*self, *OTHER_FUNCTIONS]))
        reason = Message("there is no such function, only {}", meant)
        return partial(_fail, reason, "Call to unknown function") if meant else None


def _fail(reason: Message, title: str, *_: Value) -> Value:
    raise EvaluationError(reason, title)


class StrictEnvironment(Environment):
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


class PlanScope(ModuleScope):
    """Sensitive values are computed like any other, since no check prints a value."""

    manner = Manner.CAUTIOUS

    def _object(self, name: str, keys: Collection[str], compute: Callable[[str], Value]) -> Value:
        # A name that is not declared is a fault of its own, or lies in a file that was not seen.
        return LazyObject(_AnyName(keys), lambda key: compute(key) if key in keys else Unknown("unread", (name, key)))

    @cached_property
    def _errors(self) -> dict[str, EvaluationError]:
        return {}

    def checked_local(self, name: str) -> Value:
        """Raises the error that its readers are spared. A local value may be costly, so it is computed once."""
        values = self._lookup(LOCAL)
        assert isinstance(values, LazyObject)
        value = values[name]
        if name in self._errors:
            raise self._errors[name]
        return value

    def _local(self, name: str) -> Value:
        try:
            return evaluate(self.module.locals[name].expression, self.hcl)
        except EvaluationError as error:
            self._errors[name] = error
        except HclSyntaxError:
            pass
        return Unknown("invalid", (name,))

    def _instance(self, block: Repeatable, key: Key) -> Value:
        whole = super()._instance(block, key)
        return with_evident_attributes(whole) if isinstance(whole, Unknown) and is_managed(block.name.kind) else whole

    def given(self, name: str) -> tuple[Value] | None:
        given = super().given(name)
        return (with_evident_types(given[0]),) if given else None

    def _variable(self, name: str) -> Value:
        value = super()._variable(name)
        return reveal(value) if self.module.variables[name].is_sensitive else value

    def _output(self, name: str) -> Value:
        value = with_evident_types(super()._output(name))
        return reveal(value) if self.module.outputs[name].is_sensitive else value


class ValidationScope(PlanScope):
    manner = Manner.VALIDATING
    # An instance of the module in the plan, with which it shares the local values that read nothing else.
    planned: PlanScope | None = None

    def _local(self, name: str) -> Value:
        if not self.planned or not _is_constant(self.module, name):
            return super()._local(name)
        try:
            return self.planned.checked_local(name)
        except EvaluationError as error:
            self._errors[name] = error
            return Unknown("invalid", (name,))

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


class SecretScope(PlanScope):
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
        if not isinstance(block, Resource) or not isinstance(whole, Unknown):
            return whole

        def attribute(name: Value) -> Value:
            assert isinstance(self.environment, StrictEnvironment) and self.environment.secrets_of
            plain = Unknown("get", (whole, name))
            if not isinstance(name, str):
                return plain
            if name in secret_attributes(self.environment.secrets_of, Vertex(self.node, block.name)):
                return Unknown.of(Secret(Vertex(self.node, block.name), name))
            # An attribute keeps the marks of what it is set to.
            written = block.arguments.get(name) if name not in block.meta and is_managed(block.name.kind) else None
            return attributes[name] if written else plain

        attributes = LazyObject(
            block.arguments, lambda name: evaluate_or_unknown(block.arguments[name], self.within(block, key))
        )
        return whole.twin(attribute, None)


class SecretValidationScope(SecretScope):
    """Validation sees no mark on what a resource or a call gives."""

    def _instances(self, block: Repeatable) -> Value:
        return Unknown.of(Input(str(block.name)))


def secret_attributes(root: Root, vertex: Vertex) -> list[str]:
    """The attributes of a resource or a data source that every release which may be selected marks as sensitive."""
    block, module = vertex.declared, vertex.node.module
    if not isinstance(block, Resource) or not module:
        return []
    tables = tables_for(root, module.provider_named(block.provider.name))
    schemas = [] if tables.is_distant else tables.schemas(block.name.kind)
    marked = {name for schema in schemas for name, field in schema.fields.items() if field.sensitive}
    return sorted(name for name in marked if all(field.sensitive for field in tables.fields(block.name.kind, (name,))))


@lru_cache(maxsize=1 << 14)
def _is_constant(module: Module, name: str) -> bool:
    names = [name]
    for each in names:
        for target in (use.target for use in uses_of(module.locals[each]) if use.target):
            if target.kind != LOCAL or target.name not in module.locals:
                return False
            names += [target.name] if target.name not in names else []
    return True


def is_marked_sensitive(block: Declaration) -> bool:
    return "sensitive" in block.arguments and block.arguments["sensitive"].literal in (True, "true")
