"""The values of one module instance: variables, locals, outputs, and the instances of its blocks."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cache, cached_property, partial
from graphlib import CycleError, TopologicalSorter
from itertools import islice

from msgspec.structs import replace

from bot.hcl.evaluation import Scope, constant
from bot.hcl.evaluation.scope import Phase
from bot.hcl.evaluation.type_constraints import parse_type
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.values import EvaluationError, LazyObject, Unknown, Value
from bot.hcl.values.conversion import convert
from bot.hcl.values.marks import NO_MARKS, Mark, MarkKind, mark, unmark, without_idle_marks
from bot.hcl.values.numbers import to_integer
from bot.hcl.values.operators import one_of
from bot.hcl.values.picks import picked
from bot.hcl.values.retyping import Retyping, instead_of_null, unless_null
from bot.hcl.values.types import ANY_LIST, ANY_MAP, ANY_OBJECT, typed
from bot.terraform.addresses import MODULE, Address, Key, Name, SomeKey, Step, is_managed
from bot.terraform.config.declarations import Declaration, InputVariable, Repeatable, Resource
from bot.terraform.config.inputs import Input
from bot.terraform.config.module import Module
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.arguments import evaluate_arguments, evaluate_or_unknown
from bot.terraform.eval.certificates import DECIDING, VALIDATION_OPTIONS, validation_options
from bot.terraform.eval.configured import ECHO, ConfiguredArguments, as_echoed, is_plain_text, marks_read_from
from bot.terraform.eval.environment import Environment
from bot.terraform.eval.expansion import SINGLE, Expansion, expand, key_value
from bot.terraform.eval.local_files import READ_HERE, attribute_of
from bot.terraform.eval.symbols import TEXT_ATTRIBUTES, DataSource, Managed, with_evident_types
from bot.terraform.eval.uses import spellings, uses_of
from bot.terraform.references import LOCAL, OUTPUT, VARIABLE, WORKSPACE, parse_reference

_NOTHING = Module(())
_LONG_CHAIN = 64


class _AnyName(frozenset[str]):
    def __contains__(self, name: object) -> bool:
        return True


class ModuleScope:
    """Evaluates the names of one module instance, each at most once, as the environment's phase sees them."""

    def __init__(self, node: ModuleNode, environment: Environment, parent: ModuleScope | None = None, key: Key = None):
        self.node = node
        self.module = node.module or _NOTHING
        self.environment = environment
        self.parent = parent
        self.key = key
        self.address: Address = (*parent.address, Step(MODULE, node.path[-1].name, key)) if parent else ()
        self._phase = environment.phase
        self._depth = 0
        self._values: dict[Name, Value] = {}
        self._prefixes: dict[tuple[str, ...], Value] = {}
        self._expansions: dict[Name, Expansion] = {}
        self._repetitions: dict[Name, Value] = {}
        self._calling: dict[tuple[Name, Key], Scope] = {}
        self._children: dict[tuple[str, Key], ModuleScope] = {}
        self._arguments: dict[tuple[Name, Key, str], Value] = {}

    @cached_property
    def hcl(self) -> Scope:
        scope = Scope(self._after, self.environment.functions, self.environment.budget)
        scope.phase, scope.waits, scope.kept = self._phase, self.environment.waits, {}
        scope.memo = self.environment.memo.value_of
        return scope

    @cached_property
    def outputs(self) -> LazyObject:
        return LazyObject(self.module.outputs, lambda name: self.value(Name(OUTPUT, name)), self.node)

    @cached_property
    def as_configured(self) -> ConfiguredArguments:
        """One for the whole root, as its blocks' keys share large terms."""
        return self.parent.as_configured if self.parent else ConfiguredArguments(self.configured)

    def at(self, module: Address) -> ModuleScope:
        return self.child(module[0].name, module[0].key).at(module[1:]) if module else self

    def child(self, name: str, key: Key) -> ModuleScope:
        if (name, key) not in self._children:
            self._children[name, key] = ModuleScope(self.node.children[name], self.environment, self, key)
        return self._children[name, key]

    def expansion(self, block: Repeatable) -> Expansion:
        if not block.repetition:
            return SINGLE
        if block.name not in self._expansions:
            keyword, argument = block.repetition
            # What a block that refers to itself sees.
            self._expansions[block.name] = expand(keyword, Unknown("cycle", ()))
            value = evaluate_or_unknown(argument, self.hcl)
            bare = without_idle_marks if keyword == "for_each" else lambda marked: unmark(marked)[0]
            value = bare(value)
            expansion = expand(keyword, value)
            # Terraform knows in the plan what another resource's argument is set to.
            if not expansion.is_exact and (resolved := self.as_configured(value)) is not value:
                value = bare(resolved)
                expansion = expand(keyword, value)
            self._repetitions[block.name], self._expansions[block.name] = value, expansion
        return self._expansions[block.name]

    def repetition(self, block: Repeatable) -> Value:
        """The value that the block's instances come from."""
        self.expansion(block)
        return self._repetitions.get(block.name)

    def configured(self, address: Address, name: str) -> Value:
        """What an argument of a resource instance anywhere in the root is set to, where the plan takes that value."""
        if self.parent:
            return self.parent.configured(address, name)
        scope, step = self.at(address[:-1]), address[-1]
        block = scope.module.resources[step.block]
        if name not in block.arguments or name in block.meta or block.ignores((name,), in_part=True):
            return None
        if (slot := (step.block, step.key, name)) not in scope._arguments:
            # This is what an argument sees that depends on itself.
            scope._arguments[slot] = None
            scope._arguments[slot] = evaluate_or_unknown(block.arguments[name], scope.within(block, step.key))
        return scope._arguments[slot]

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

    def value(self, name: Name) -> Value:
        """What a reference to a declaration of the module gives. All that the evaluator reads comes through here."""
        values = self._values
        if name not in values:
            # This is what a declaration sees that depends on itself.
            values[name] = Unknown("cycle", (name.name,))
            self._depth += 1
            try:
                if self._depth == _LONG_CHAIN:
                    self._compute_locals_before(name)
                values[name] = self._compute(name)
            except BaseException:
                del values[name]
                raise
            finally:
                self._depth -= 1
        return values[name]

    def _compute_locals_before(self, name: Name) -> None:
        """From the far end of a long chain, which would exhaust the stack from this one."""
        sorter, found = TopologicalSorter[Name](), {name}
        for each in (pending := [name]):
            read = (use.target for use in uses_of(self.module.declarations[each]) if use.target)
            before = {local for local in read if local.kind == LOCAL and local.name in self.module.locals}
            sorter.add(each, *sorted(before))
            pending += sorted(local for local in before - found if local not in self._values)
            found |= before
        with suppress(CycleError):
            for each in sorter.static_order():
                self.value(each)

    def _compute(self, name: Name) -> Value:
        if name.kind == LOCAL:
            return evaluate_or_unknown(self.module.locals[name.name], self.hcl)
        if name.kind in (VARIABLE, OUTPUT):
            is_variable = name.kind == VARIABLE
            declared = (self.module.variables if is_variable else self.module.outputs)[name.name]
            value = self._variable(name.name) if is_variable else self._output(declared)
            return mark(value, frozenset(Mark(kind, (*self.node.path, name)) for kind in declared.mark_kinds))
        block = self.module.block(name)
        assert block
        whole = self._unplanned(block) if self._phase is Phase.VALIDATE else self._instances(block)
        is_ephemeral = name.kind.startswith("ephemeral.")
        return mark(whole, frozenset({Mark(MarkKind.EPHEMERAL, (*self.node.path, name))})) if is_ephemeral else whole

    def _after(self, *steps: str) -> Value:
        """What the first steps of a reference lead to."""
        if steps not in self._prefixes:
            if target := parse_reference(steps).target:
                return self.value(target)
            self._prefixes[steps] = self._prefix(steps)
        return self._prefixes[steps]

    def _prefix(self, steps: tuple[str, ...]) -> Value:
        if (following := spellings(self.module).get(steps)) is not None:
            return self._object(".".join(steps), following, partial(self._after, *steps))
        if steps == ("path",):
            return {"module": self.environment.workdir.path_of(self.node), "root": ".", "cwd": self.environment.cwd}
        if (*steps, "workspace") in WORKSPACE:
            workspace = self.environment.workspace or Unknown.of(Input("terraform.workspace"))
            applying = mark(Unknown.of(Input("terraform.applying")), frozenset({Mark(MarkKind.EPHEMERAL)}))
            return {"workspace": workspace, "env": workspace, "applying": applying}
        return Unknown.of(Input(steps[0]))

    def _object(self, name: str, keys: Collection[str], compute: Callable[[str], Value]) -> Value:
        if self._phase is not Phase.APPLY:
            # A name that is not declared is a fault of its own, or lies in a file that was not seen.
            return LazyObject(
                _AnyName(keys), lambda key: compute(key) if key in keys else Unknown("unread", (name, key))
            )
        known = LazyObject(keys, compute)
        if self.node.is_complete:
            return known
        # What is not declared here may be in the file that could not be read.
        return Unknown(
            "unread", (name,), lambda key: known[key] if isinstance(key, str) and key in known else _unread(name, key)
        )

    def _variable(self, name: str) -> Value:
        declaration = self.module.variables[name]
        try:
            if self._phase is Phase.VALIDATE:
                return typed(Unknown.of(Input(f"var.{name}")), declaration.type)
            given = self.given(name)
            if given and (unmark(given[0])[0] is not None or declaration.is_nullable):
                value = self.environment.memo.applied(declaration.converted, given[0])
                return self._with_defaults(declaration, name, value)
            if declaration.default:
                return declaration.default[0]
            unset = typed(Unknown.of(Input(f"var.{name}")), declaration.type if self._phase is Phase.PLAN else None)
            return self._with_defaults(declaration, name, unset)
        except (EvaluationError, HclSyntaxError):
            return Unknown("invalid", (name,))

    def _with_defaults(self, declaration: InputVariable, name: str, value: Value) -> Value:
        """Only what the commits are compared by needs them."""
        if self._phase is not Phase.APPLY:
            return value
        if not declaration.is_nullable and declaration.default:
            value = instead_of_null(value, declaration.default[0])
        other = self.node.counterpart.variables.get(name) if self.node.counterpart else None
        if other is None or other.block is declaration.block:
            return value
        is_filled = self.parent and not declaration.is_nullable and not other.is_nullable and other.valid_default
        if is_filled and declaration.default and declaration.has_other_default(other):
            value = unless_null(value, declaration.default[0])
        return Retyping(declaration.type, other.valid_type, self._keeps_its_caller).shown(value)

    @property
    def _keeps_its_caller(self) -> bool:
        """Whether its inputs are those of a caller who changes nothing, and so sets nothing that is new."""
        return self.node.only_gains_inputs and self._phase is Phase.APPLY and not self.environment.is_supposed

    def _refined(self, value: Value) -> Value:
        return value if self._phase is Phase.APPLY else with_evident_types(value)

    def given(self, name: str) -> tuple[Value] | None:
        """What the variable is set to, before it is converted."""
        if self.parent and (call := self.node.call):
            argument = call.arguments.get(name)
            return (
                (self._refined(evaluate_or_unknown(argument, self.parent.within(call, self.key))),)
                if argument
                else None
            )
        inputs = self.environment.inputs
        if inputs is None:
            is_new = self.node.counterpart and name not in self.node.counterpart.variables
            return None if is_new and self._keeps_its_caller else (Unknown.of(Input(f"var.{name}")),)
        if name in inputs.given:
            return (inputs.given[name].value(),)
        return (_unread(inputs.hidden, name),) if inputs.hidden is not None else None

    def _unplanned(self, block: Repeatable) -> Value:
        """Validation knows of a block only which outputs a call has."""
        whole = Unknown.of(Input(str(block.name)))
        if isinstance(block, Resource) or not (child := self.node.children[block.name.name]).is_complete:
            return whole
        assert child.module
        outputs = LazyObject(child.module.outputs, lambda name: Unknown("get", (whole, name)), child)
        match block.repetition:
            case None:
                return outputs
            case ("count" | "for_each" as keyword, _):
                return whole.twin(lambda _: outputs, ANY_LIST if keyword == "count" else ANY_MAP)
        return whole

    def _instances(self, block: Repeatable) -> Value:
        """What a reference to the whole block gives."""
        expansion = self.expansion(block)
        keyword = block.repetition[0] if block.repetition else None
        if keyword in (None, "enabled"):
            return self.instance(block, None) if expansion else None
        instance = partial(self.instance, block)
        if expansion.is_exact:
            if keyword == "count":
                return tuple(map(instance, expansion))
            return LazyObject({str(key): None for key in expansion}, instance)
        instance_of = cache(instance)
        fallback = next(iter(expansion.symbolic or expansion))
        identity = Unknown.of(Managed((*self.address, Step(*block.name, fallback))))

        def seen_by(key: Value, own: Key) -> Value:
            stands_for_it = isinstance(own, SomeKey) and self._phase is Phase.APPLY and key != key_value(own)
            return picked(instance_of(own), key) if stands_for_it else instance_of(own)

        def element(key: Value) -> Value:
            if keyword == "count" and isinstance(key, str):
                key = to_integer(key)
            return one_of(key, [seen_by(key, each) for each in expansion.picked_by(key)])

        return Unknown(
            "instances",
            (self._repetitions.get(block.name), identity if self._is_managed(block) else str(block.name)),
            element,
        )

    def _is_managed(self, block: Repeatable) -> bool:
        if block.name.kind == MODULE:
            return block.name.name not in self.node.children or not self.node.children[block.name.name].module
        return is_managed(block.name.kind)

    def instance(self, block: Repeatable, key: Key) -> Value:
        address = (*self.address, Step(*block.name, key))
        if not isinstance(block, Resource):
            if self._is_managed(block):
                return Unknown.of(Managed(address))
            child = self.child(block.name.name, key)
            if child.node.is_complete:
                return child.outputs
            return child._object(str(block.name), child.module.outputs, child.outputs.__getitem__)
        if self._is_managed(block):
            term = Unknown.of(Managed(address))
        else:
            term = Unknown(
                block.name.kind, (self.arguments(block, key), block.provider.alias, tuple(self._awaited(block)))
            )
            term.symbol = DataSource(address)
        term.element = partial(self._attribute, block, term)
        # A file that was not read may give the block a `count`.
        if self._phase is not Phase.APPLY and self.node.is_complete:
            term.type = ANY_OBJECT
        return term

    def _attribute(self, block: Resource, instance: Unknown, name: Value) -> Value:
        """It has the marks that the provider gives it, and those of what it is set to."""
        term = Unknown("get", (instance, name))
        if not isinstance(name, str) or name in TEXT_ATTRIBUTES:
            return self._refined(term)
        marks = NO_MARKS
        if name in self.environment.sensitive_attributes(self.module, block):
            marks = frozenset({Mark(MarkKind.SENSITIVE, (*self.node.path, block.name), name)})
        elif self._phase is Phase.PLAN and isinstance(instance.symbol, Managed):
            planned = self.environment.planned_attribute(self.module, block, name)
            # What is ignored may have any value, and a file that was not read may override the block.
            if block.ignores((name,), in_part=True) or {name, "_"} & block.blocks.keys() or not self.node.is_complete:
                planned = replace(planned, is_null_unless_set=False)
            if (block.name.kind, name) == ECHO:
                return as_echoed(term, self._attribute(block, instance, "input"))
            return planned.value(term, self.configured(instance.symbol.address, name))
        elif self._phase is Phase.APPLY and isinstance(instance.symbol, Managed):
            argument = partial(self.configured, instance.symbol.address)
            if (block.name.kind, name) == VALIDATION_OPTIONS:
                is_ignored = any(block.ignores((each,), in_part=True) for each in DECIDING)
                return term if is_ignored else validation_options(term, *map(argument, DECIDING))
            marks = marks_read_from(argument(name))
        elif self._phase is not Phase.VALIDATE and isinstance(instance.symbol, DataSource):
            given = instance.args[0].get(name) if isinstance(instance.args[0], dict) else None
            if is_plain_text(given):
                return given
            if block.name.kind in READ_HERE and (read := attribute_of(self.environment.workdir, term)) is not term:
                return read
            if self._phase is Phase.PLAN:
                term = typed(term, self.environment.planned_attribute(self.module, block, name).type)
            return self.environment.remote_outputs(block, term)
        return mark(term, marks)

    def _output(self, output: Declaration) -> Value:
        value = evaluate_or_unknown(output.arguments["value"], self.hcl) if "value" in output.arguments else None
        if written := output.arguments.get("type"):
            try:
                value = convert(value, parse_type(written.attribute.static_expression, constant))
            except (EvaluationError, HclSyntaxError):
                return Unknown("invalid", (output.block.labels[0],))
        return self._refined(value)

    def _awaited(self, block: Declaration) -> Iterator[Value]:
        """The resources that depends_on, here or on a call above, makes a data source wait for."""
        for use in uses_of(block.arguments["depends_on"]) if "depends_on" in block.arguments else ():
            if use.target and (target := self.module.block(use.target)):
                yield from islice(self._resources_of(target), 1)
        if self.parent and self.node.call:
            yield from self.parent._awaited(self.node.call)

    def _resources_of(self, block: Repeatable) -> Iterator[Value]:
        for key in self.expansion(block):
            if self._is_managed(block):
                yield self.instance(block, key)
            elif block.name.kind == MODULE:
                child = self.child(block.name.name, key)
                for inner in (*child.module.managed, *child.module.calls.values()):
                    yield from child._resources_of(inner)


def _unread(where: Value, name: Value) -> Unknown:
    return Unknown("get", (where, name))
