"""The values of one module instance: variables, locals, outputs, and the instances of its blocks."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache, cached_property, partial
from itertools import islice

from msgspec import Struct, field

from bot.hcl.evaluation import Scope, constant
from bot.hcl.evaluation.scope import Manner
from bot.hcl.evaluation.type_constraints import parse_type
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.syntax.traversals import references
from bot.hcl.values import EvaluationError, LazyObject, Unknown, Value
from bot.hcl.values.budget import Budget
from bot.hcl.values.conversion import convert
from bot.hcl.values.marks import conceal
from bot.terraform.addresses import MODULE, Address, Key, Name, Step, is_managed
from bot.terraform.config.declarations import Declaration, Repeatable
from bot.terraform.config.files import join
from bot.terraform.config.inputs import Input, Inputs
from bot.terraform.config.module import Module
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.arguments import evaluate_arguments, evaluate_or_unknown
from bot.terraform.eval.expansion import SINGLE, Expansion, expand, key_value
from bot.terraform.eval.workdir import WorkingDirectory

_NOTHING = Module(())


class Managed(Struct, frozen=True):
    """The symbol of a resource instance, or of an instance of a module that could not be loaded."""

    address: Address


class Environment(Struct, dict=True):
    """What all module instances of a root share."""

    workdir: WorkingDirectory
    # None where the callers are unknown, and with them every variable.
    inputs: Inputs | None
    workspace: str | None = None
    budget: Budget = field(default_factory=Budget)

    @cached_property
    def functions(self) -> Mapping[str, Callable[..., Value]]:
        functions = self.workdir.functions()
        unknown = functions["abspath"]

        def abspath(*paths: Value) -> Value:
            if isinstance(self.cwd, str) and len(paths) == 1 and isinstance(paths[0], str):
                return join(self.cwd, paths[0])
            return unknown(*paths)

        return {**functions, "abspath": abspath}

    @property
    def cwd(self) -> Value:
        """The value of `path.cwd`, which is unknown for a published module and for a root that runs in a copy."""
        is_in_place = self.inputs is not None and not self.workdir.is_copy
        return self.workdir.absolute if is_in_place else Unknown.of(Input("path.cwd"))


class ModuleScope:
    """Evaluates the names of one module instance, each at most once."""

    manner = Manner.PRECISE

    def __init__(self, node: ModuleNode, environment: Environment, parent: ModuleScope | None = None, key: Key = None):
        self.node = node
        self.module = node.module or _NOTHING
        self.environment = environment
        self.parent = parent
        self.key = key
        self.address: Address = (*parent.address, Step(MODULE, node.path[-1].name, key)) if parent else ()
        self._names: dict[str, Value] = {}
        self._expansions: dict[Name, Expansion] = {}
        self._repetitions: dict[Name, Value] = {}
        self._calling: dict[tuple[Name, Key], Scope] = {}
        self._children: dict[tuple[str, Key], ModuleScope] = {}

    @cached_property
    def hcl(self) -> Scope:
        scope = Scope(self._lookup, self.environment.functions, self.environment.budget)
        scope.manner, scope.kept = self.manner, {}
        return scope

    @cached_property
    def outputs(self) -> LazyObject:
        return LazyObject(self.module.outputs, self._output, self.node)

    def at(self, module: Address) -> ModuleScope:
        return self.child(module[0].name, module[0].key).at(module[1:]) if module else self

    def child(self, name: str, key: Key) -> ModuleScope:
        if (name, key) not in self._children:
            self._children[name, key] = type(self)(self.node.children[name], self.environment, self, key)
        return self._children[name, key]

    def expansion(self, block: Repeatable) -> Expansion:
        if not block.repetition:
            return SINGLE
        if block.name not in self._expansions:
            keyword, argument = block.repetition
            # What a block that refers to itself sees.
            self._expansions[block.name] = expand(keyword, Unknown("cycle", ()))
            value = self._repetitions[block.name] = evaluate_or_unknown(argument, self.hcl)
            self._expansions[block.name] = expand(keyword, value)
        return self._expansions[block.name]

    def follow(self, address: Address) -> tuple[Address, ModuleScope]:
        """The steps of the address that are, or may be, here, and the module instance in which they end."""
        scope = self
        reached: Address = ()
        for step in address:
            block = scope.module.block(step.block)
            keys = scope.expansion(block).that_may_be(step.key) if block else []
            if not keys:
                break
            reached = (*reached, step.keyed(keys[0]))
            if step.kind == MODULE:
                scope = scope.child(step.name, keys[0])
        return reached, scope

    def within(self, block: Repeatable, key: Key) -> Scope:
        """The scope of one instance's arguments."""
        if not block.repetition:
            return self.hcl
        if block.name.kind != MODULE:
            return self._repeating(block, key)
        if (block.name, key) not in self._calling:
            scope = self._calling[block.name, key] = self._repeating(block, key)
            scope.kept = {} if scope.kept is None else scope.kept
        return self._calling[block.name, key]

    def _repeating(self, block: Repeatable, key: Key) -> Scope:
        keyword = block.repetition[0] if block.repetition else None
        if keyword == "count":
            return self.hcl.child({"count": {"index": key_value(key)}})
        if keyword == "for_each" and (member := self.expansion(block).get(key)):
            each = LazyObject(("key", "value"), lambda name: key_value(key) if name == "key" else member.value())
            return self.hcl.child({"each": each})
        return self.hcl

    def arguments(self, block: Repeatable, key: Key) -> dict[str, Value]:
        return evaluate_arguments(block, self.within(block, key))

    def _lookup(self, name: str) -> Value:
        if name not in self._names:
            self._names[name] = self._build(name)
        return self._names[name]

    def _build(self, name: str) -> Value:
        module = self.module
        match name:
            case "var":
                return self._object(name, module.variables, self._variable)
            case "local":
                return self._object(name, module.locals, self._local)
            case "module":
                return self._object(name, module.calls, lambda key: self._instances(module.calls[key]))
            case "data" | "ephemeral":
                kinds = {kind.partition(".")[2] for kind in module.names_by_kind if kind.startswith(f"{name}.")}
                return self._object(name, kinds, lambda kind: self._lookup(f"{name}.{kind}"))
            case "path":
                here = self.environment.workdir.path_of(self.node)
                return {"module": here, "root": ".", "cwd": self.environment.cwd}
            case "terraform" | "tofu":
                workspace = self.environment.workspace or Unknown.of(Input("terraform.workspace"))
                return {"workspace": workspace, "env": workspace, "applying": Unknown.of(Input("terraform.applying"))}
        if name not in module.names_by_kind:
            return Unknown.of(Input(name))
        names = module.names_by_kind[name]
        return self._object(name, names, lambda key: self._instances(module.resources[Name(name, key)]))

    def _object(self, name: str, keys: Collection[str], compute: Callable[[str], Value]) -> Value:
        if self.node.is_complete:
            return LazyObject(keys, compute)
        # What is not declared here may be in the file that could not be read.
        known = LazyObject(keys, compute)
        return Unknown(
            "unread", (name,), lambda key: known[key] if isinstance(key, str) and key in known else _unread(name, key)
        )

    def _local(self, name: str) -> Value:
        return evaluate_or_unknown(self.module.locals[name], self.hcl)

    def _variable(self, name: str) -> Value:
        declaration = self.module.variables[name]
        try:
            given = self.given(name)
            if given and (given[0] is not None or declaration.is_nullable):
                return declaration.converted(given[0])
            return declaration.default[0] if declaration.default else Unknown.of(Input(f"var.{name}"))
        except (EvaluationError, HclSyntaxError):
            return Unknown("invalid", (name,))

    def given(self, name: str) -> tuple[Value] | None:
        """What the variable is set to, before it is converted."""
        if self.parent and (call := self.node.call):
            argument = call.arguments.get(name)
            return (evaluate_or_unknown(argument, self.parent.within(call, self.key)),) if argument else None
        inputs = self.environment.inputs
        if inputs is None:
            return (Unknown.of(Input(f"var.{name}")),)
        if name in inputs.given:
            return (inputs.given[name].value(),)
        return (_unread(inputs.hidden, name),) if inputs.hidden is not None else None

    def _instances(self, block: Repeatable) -> Value:
        """What a reference to the whole block gives."""
        expansion = self.expansion(block)
        keyword = block.repetition[0] if block.repetition else None
        if keyword in (None, "enabled"):
            return self._instance(block, None) if expansion else None
        instance = partial(self._instance, block)
        if expansion.is_exact:
            if keyword == "count":
                return tuple(map(instance, expansion))
            return LazyObject({str(key): None for key in expansion}, instance)
        instance_of = cache(instance)
        fallback = next(iter(expansion.symbolic or expansion))
        identity = Unknown.of(Managed((*self.address, Step(*block.name, fallback))))
        return Unknown(
            "instances",
            (self._repetitions.get(block.name), identity if self._is_managed(block) else str(block.name)),
            lambda key: instance_of(key if isinstance(key, str | int) and key in expansion else fallback),
        )

    def _is_managed(self, block: Repeatable) -> bool:
        if block.name.kind == MODULE:
            return block.name.name not in self.node.children or not self.node.children[block.name.name].module
        return is_managed(block.name.kind)

    def _instance(self, block: Repeatable, key: Key) -> Value:
        if self._is_managed(block):
            return Unknown.of(Managed((*self.address, Step(*block.name, key))))
        if block.name.kind == MODULE:
            child = self.child(block.name.name, key)
            if child.node.is_complete:
                return child.outputs
            return child._object(str(block.name), child.module.outputs, child._output)
        # Named by what it asks for, so that a renamed data source still gives the same value.
        alias = self.module.resources[block.name].provider.alias
        term = Unknown(block.name.kind, (self.arguments(block, key), alias, tuple(self._awaited(block))))
        # The address is no part of the term's identity.
        term.symbol = (*self.address, Step(*block.name, key))
        return term

    def _output(self, name: str) -> Value:
        output = self.module.outputs[name]
        value = evaluate_or_unknown(output.arguments["value"], self.hcl) if "value" in output.arguments else None
        if written := output.arguments.get("type"):
            try:
                value = convert(value, parse_type(written.attribute.static_expression, constant))
            except (EvaluationError, HclSyntaxError):
                return Unknown("invalid", (name,))
        return conceal(value) if output.is_sensitive else value

    def _awaited(self, block: Declaration) -> Iterator[Value]:
        """The resources that depends_on, here or on a call above, makes a data source wait for."""
        if written := block.arguments.get("depends_on"):
            for reference in references(written.attribute.static_expression):
                if len(reference) > 1 and (target := self.module.block(Name(*map(str, reference[:2])))):
                    yield from islice(self._resources_of(target), 1)
        if self.parent and self.node.call:
            yield from self.parent._awaited(self.node.call)

    def _resources_of(self, block: Repeatable) -> Iterator[Value]:
        for key in self.expansion(block):
            if self._is_managed(block):
                yield self._instance(block, key)
            elif block.name.kind == MODULE:
                child = self.child(block.name.name, key)
                for inner in (*child.module.managed, *child.module.calls.values()):
                    yield from child._resources_of(inner)


class PlanningScope(ModuleScope):
    manner = Manner.PLANNING


def _unread(where: Value, name: Value) -> Unknown:
    return Unknown("get", (where, name))
