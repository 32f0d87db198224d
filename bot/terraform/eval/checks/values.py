"""Arguments, conditions, counts and for_each values that surely fail."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import product

from msgspec import Struct
from msgspec.structs import replace

from bot.hcl.evaluation import Scope
from bot.hcl.messages import names_in
from bot.hcl.syntax import HclSyntaxError, Literal
from bot.hcl.values import (
    FAILURE,
    EvaluationError,
    LazyObject,
    SetValue,
    Unknown,
    Value,
    describe,
    to_text,
)
from bot.hcl.values.conversion import convert, has_open_kind, to_bool
from bot.hcl.values.marks import unmark
from bot.hcl.values.numbers import to_integer
from bot.hcl.values.terms import or_failure
from bot.hcl.values.types import BOOL, NUMBER, ListType, Simple, TupleType, Type, refuse_types
from bot.terraform.config.declarations import Argument, Declaration, ModuleCall, Repeatable
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.arguments import items_of, value_of
from bot.terraform.eval.checks.errors import fault_of
from bot.terraform.eval.checks.fault import Fault, FaultKind, distinct
from bot.terraform.eval.checks.phases import Context, Phases
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.symbols import with_evident_types
from bot.terraform.eval.uses import REFERENCE_LISTS, NestedArgument, Settings, among, iterator_of, setting_of
from bot.terraform.references import OUTPUT, PROVIDER

_FAILED = Unknown("invalid", ())
_SEQUENCES = (tuple, ListType, TupleType)
_CONDITION_TITLES = {
    "precondition": "Resource precondition failed",
    "postcondition": "Resource postcondition failed",
}


class Evaluation(Struct, frozen=True):
    """Evaluates arguments that are written in `node` for one vertex, and gathers their faults."""

    phases: Phases
    vertex: Vertex
    node: ModuleNode
    context: Context
    faults: list[Fault]

    def value(self, argument: Argument, scope: Scope) -> Value:
        try:
            value = value_of(argument, scope)
        except HclSyntaxError:
            return _FAILED
        except EvaluationError as error:
            # Validation does not try each value of an unknown, so only the plan of an instance meets such a fault.
            if self.context.is_plan or not error.is_by_cases:
                self.add(fault_of(error, self.vertex, self.node, argument))
            return _FAILED
        if self.context.is_plan:
            self._undecided_keys(argument, value)
        return unmark(value)[0]

    def _undecided_keys(self, argument: Argument, value: Value) -> None:
        """A loop's key fails only if its item passes a filter, which the files may leave open."""
        match value:
            case Unknown(op="for_items", args=(_, _, tuple(keys), *_)):
                for key in (key for key in keys if type(key) is not Unknown):
                    try:
                        to_text(key)
                    except EvaluationError as error:
                        fault = fault_of(error.titled("Invalid object key"), self.vertex, self.node, argument)
                        self.add(replace(fault, may_be_idle=True))
                        return

    def add(self, fault: Fault) -> None:
        is_idle = fault.may_be_idle or not self.context.is_sure
        self.faults.append(replace(fault, needs_values=self.context.is_plan, may_be_idle=is_idle))

    def refuse(self, argument: Argument, title: str, text: str, cure: str, *parts: object) -> None:
        """In the sentences, {0} is the declaration."""
        name, kind = self.vertex.name, FaultKind.EXPRESSION
        code = f"{title} {name.kind} {argument.attribute.name}"
        key, parts, former = f"{code} {tuple(names_in(parts))}", (name, *parts), f"{code} {parts}"
        fault = Fault(kind, self.vertex, self.node, argument.site, title, text, cure, parts, key, argument)
        self.add(replace(fault, former_key=former))

    def holds(self, rule: Declaration, scope: Scope) -> bool:
        """Whether the condition of a validation, a precondition or a postcondition may hold."""
        if message := rule.arguments.get("error_message"):
            self.value(message, scope)
        return self.is_true(rule, scope)

    def is_true(self, rule: Declaration, scope: Scope) -> bool:
        """The same, of the condition alone."""
        if not (condition := rule.arguments.get("condition")):
            return True
        result = self.value(condition, scope)
        if self.context.is_plan:
            title = f"Invalid {'variable validation' if rule.block.type == 'validation' else 'condition'} result"
            cure = "Make it a test: compare it with something, or wrap it in `can(…)` or `alltrue(…)`."
            result = self.fitting(condition, result, BOOL, title, cure)
        return result is not False and result != "false"

    def fitting(self, argument: Argument, value: Value, wanted: Type, title: str, cure: str) -> Value:
        """The value of an argument that may not be null, converted to the type that the language wants there."""
        try:
            if value is None:
                raise EvaluationError("it is null")
            return convert(with_evident_types(value) if self.context.is_plan else value, wanted)
        except EvaluationError as error:
            self.refuse(argument, title, f"In {{0}}, the `{argument.attribute.name}` is not valid: {{1}}.", cure, error)
            return _FAILED


def value_faults(phases: Phases, vertex: Vertex, only: Settings) -> list[Fault]:
    """For a local value, an output, a provider, a resource or a call."""
    node, declared = vertex.node, vertex.declared
    assert declared
    faults: list[Fault] = []
    repeated = declared if isinstance(declared, Repeatable) else None
    repetitions = repeated.repetitions if repeated else {}
    if vertex.name.kind == PROVIDER and isinstance(declared, Declaration) and "for_each" in declared.arguments:
        repetitions = {"for_each": declared.arguments["for_each"]}
    for keyword, argument in repetitions.items():
        is_reached = only is None or setting_of(keyword) in only
        for context in phases.contexts(node) if is_reached else ():
            _repetition(Evaluation(phases, vertex, node, context, faults), keyword, argument)
    own = [
        placed
        for _, placed in vertex.arguments(only)
        if _is_plain(placed) and placed.argument not in repetitions.values()
    ]
    # What does not read `each` or `count` is the same for all instances in one module.
    varying = [placed for placed in own if placed.reads_its_instance] if repetitions else own
    previous = None
    for context in phases.contexts(node, repeated):
        evaluation = Evaluation(phases, vertex, node, context, faults)
        for placed in varying if context.follows(previous) else own:
            if not (context.is_plan and placed.is_in("provisioner", "connection")):
                evaluation.value(placed.argument, context.hcl)
        previous = context
        if isinstance(declared, Declaration) and not isinstance(declared, ModuleCall):
            _dynamic_blocks(evaluation, declared, context.hcl, only=only)
            # A postcondition reads the other settings too, through `self`.
            if only is None or "lifecycle" in only or _has_postcondition(declared):
                _conditions(evaluation, declared)
        if faults and not faults[-1].may_be_idle and context.is_plan:
            break
    return faults


def assertion_faults(phases: Phases, vertex: Vertex) -> Iterator[Fault]:
    """A check's condition that is false only warns, but one that cannot be evaluated stops the plan."""
    rules = vertex.declared.blocks.get("assert", ()) if isinstance(vertex.declared, Declaration) else ()
    faults: list[Fault] = []
    for context, rule in product(phases.contexts(vertex.node), rules) if rules else ():
        Evaluation(phases, vertex, vertex.node, context, faults).is_true(rule, context.hcl)
    yield from distinct(faults)


def _is_plain(placed: NestedArgument) -> bool:
    """Whether it is evaluated once for an instance, and has anything to evaluate."""
    if placed.name in REFERENCE_LISTS or placed.is_in("lifecycle", "precondition", "connection"):
        return False
    try:
        is_literal = isinstance(placed.argument.expression, Literal)
    except HclSyntaxError:
        return False
    return not is_literal and all(nested.block.type != "dynamic" for nested in placed.within)


def _repetition(evaluation: Evaluation, keyword: str, argument: Argument) -> None:
    value = evaluation.value(argument, evaluation.context.hcl)
    if evaluation.context.is_plan and isinstance(value, Unknown):
        value = with_evident_types(value)
    try:
        {"count": _require_count, "for_each": _require_keys, "enabled": _require_switch}[keyword](value)
    except EvaluationError as error:
        is_list = keyword == "for_each" and isinstance(getattr(error.subject, "type", error.subject), _SEQUENCES)
        cure = "Wrap it in `toset(…)`, or make a map of it with `for`." if is_list else "Correct its value."
        title = error.title or f"Invalid {keyword} argument"
        evaluation.refuse(argument, title, f"The `{keyword}` of {{0}} is not valid: {{1}}.", cure, error)


def _require_count(value: Value) -> None:
    try:
        number = convert(value, NUMBER)
    except EvaluationError as error:
        raise error.titled("Incorrect value type") from None
    if not isinstance(number, Unknown) and to_integer(number) < 0:
        raise EvaluationError("it is negative")


def _require_keys(value: Value) -> None:
    if isinstance(value, Unknown) and value.op == "conditional":
        branches = [branch for branch in value.args[1:] if branch is not FAILURE]
        if branches and all(or_failure(_require_keys, branch) is FAILURE for branch in branches):
            _require_keys(branches[0])
    required = "a map or a set of strings"
    refuse_types(value, required, Simple, ListType, TupleType)
    match value:
        case Unknown(op="toset", args=(Unknown(op="concat", args=lists),)):
            for member in (member for each in lists if isinstance(each, tuple) for member in each):
                if member is None:
                    raise EvaluationError("the set holds null", "Invalid for_each set argument")
                if isinstance(member, tuple | dict | SetValue):
                    raise EvaluationError(f"the set holds {describe(member)}", "Invalid function argument")
    if isinstance(value, SetValue):
        # Beside an unknown member, the others may yet be converted to strings.
        if not any(isinstance(member, Unknown) for member in value):
            for member in value:
                if not isinstance(member, str):
                    raise EvaluationError(f"the set holds {describe(member)}", "Invalid for_each set argument")
    elif not isinstance(value, Unknown | dict | LazyObject) and not has_open_kind(value):
        raise EvaluationError(f"{required} is required, not {describe(value)}", subject=value)


def _require_switch(value: Value) -> None:
    if not isinstance(value, Unknown):
        to_bool(value)


def _dynamic_blocks(
    evaluation: Evaluation, block: Declaration, scope: Scope, is_content: bool = False, only: Settings = None
) -> None:
    for argument in block.arguments.values() if is_content else ():
        evaluation.value(argument, scope)
    for name in among(block.blocks, only):
        for nested in block.blocks[name] if name not in block.meta else ():
            if nested.block.type != "dynamic":
                _dynamic_blocks(evaluation, nested, scope, is_content)
            elif "for_each" in nested.arguments and "content" in nested.blocks:
                for inner in _iterations(evaluation, nested, scope):
                    _dynamic_blocks(evaluation, nested.blocks["content"][0], inner, True)


def _iterations(evaluation: Evaluation, dynamic: Declaration, scope: Scope) -> Iterator[Scope]:
    argument = dynamic.arguments["for_each"]
    collection = evaluation.value(argument, scope)
    if not isinstance(collection, Unknown | tuple | dict | SetValue | LazyObject):
        text = "In {0}, the `for_each` of the dynamic block {1} is {2}."
        cure = "Give it a collection, which may be empty."
        kind = EvaluationError(describe(collection))
        evaluation.refuse(argument, "Invalid dynamic for_each value", text, cure, "".join(dynamic.block.labels), kind)
    elif isinstance(collection, Unknown):
        # Validation's scope shows what fails for any element, should the plan find one.
        if not evaluation.context.is_plan and collection is not _FAILED:
            yield scope.child({iterator_of(dynamic): {"key": _FAILED, "value": _FAILED}})
    else:
        for key, value in items_of(collection):
            yield scope.child(
                {iterator_of(dynamic): {"key": _FAILED if has_open_kind(collection) else key, "value": value}}
            )


def _has_postcondition(block: Declaration) -> bool:
    return any("postcondition" in holder.blocks for holder in block.blocks.get("lifecycle", ()))


def _conditions(evaluation: Evaluation, block: Declaration) -> None:
    context, scope = evaluation.context, evaluation.context.hcl
    if context.is_plan and evaluation.vertex.is_managed and isinstance(block, Repeatable):
        scope = scope.child({"self": partial(context.module.instance, block, context.key)})
    is_output = evaluation.vertex.name.kind == OUTPUT
    for holder in [block] if is_output else block.blocks.get("lifecycle", ()):
        for kind, title in _CONDITION_TITLES.items():
            for rule in holder.blocks.get(kind, ()):
                # A data source may be read only during the apply, and its postconditions checked then.
                is_checked = evaluation.context.is_plan and (kind == "precondition" or evaluation.vertex.is_managed)
                if not evaluation.holds(rule, scope) and is_checked:
                    evaluation.refuse(
                        rule.arguments["condition"],
                        "Module output value precondition failed" if is_output else title,
                        f"A {kind} of {{0}} is false for the values that it is given.",
                        "Change those values, or the condition. Its `error_message` says what it asks for.",
                    )
