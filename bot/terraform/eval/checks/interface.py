"""Calls and variable files that do not fit the variables of their module."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from bot.hcl.messages import Raw, names_in
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.values import FAILURE, EvaluationError, LazyObject, SetValue, Value
from bot.hcl.values.conversion import convert
from bot.hcl.values.types import ANY, ListType, MapType, ObjectType, SetType, Simple, Type, describe_type
from bot.redaction import KEY
from bot.terraform.addresses import Name
from bot.terraform.config.declarations import Argument, InputVariable
from bot.terraform.config.files import Site
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.checks.fault import Fault, FaultKind, line_of
from bot.terraform.eval.checks.phases import Context, Phases
from bot.terraform.eval.checks.values import Evaluation
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.scope import ModuleScope
from bot.terraform.eval.symbols import with_evident_types
from bot.terraform.references import VARIABLE

UNSUPPORTED, MISSING = "Unsupported argument", "Missing required argument"


def call_faults(node: ModuleNode) -> Iterator[Fault]:
    """The arguments that the call has and its module lacks, and the reverse."""
    call, module, caller = node.call, node.module, node.parent
    if not (call and module and caller and node.is_complete and caller.is_complete):
        return
    for name, argument in call.arguments.items():
        if name not in call.meta and name not in module.variables:
            text = "The call sets {0}, which the module does not have."
            yield variable_fault(node, name, argument.site.header, UNSUPPORTED, text, "Delete it.", argument=argument)
    for name, variable in module.variables.items():
        if "default" not in variable.arguments and name not in call.arguments:
            text = "The module requires {0}, which the call does not set."
            yield variable_fault(
                node,
                name,
                call.site.header,
                MISSING,
                text,
                "Set {0} in the call, or give the variable a default." if node.directory else "Set {0} in the call.",
            )


def variable_faults(phases: Phases, vertex: Vertex) -> list[Fault]:
    node, variable = vertex.node, vertex.declared
    assert isinstance(variable, InputVariable)
    faults: list[Fault] = []
    try:
        default = variable.default
        _ = variable.type
    except (EvaluationError, HclSyntaxError):
        return faults
    if not vertex.given and node.parent and "validation" not in variable.blocks:
        return faults
    for context in phases.contexts(node.parent or node, node.call):
        evaluation = Evaluation(phases, vertex, node.parent or node, context, faults)
        inner = _scope_inside(phases, node, context)
        given = _given(evaluation, inner)
        if given and (given[0] is not None or variable.is_nullable):
            value: tuple[Value] | None = _converted(evaluation, variable, given[0])
        elif given and not default:
            text = "{0} is set to null, and it is not nullable and has no default."
            _refuse(evaluation, "Required variable not set", text, "Give {0} a value.")
            continue
        else:
            value = default if node.parent else None
        _validate(evaluation, variable, inner, value)
        if context.is_plan and context.is_sure and any(fault.kind is not FaultKind.DROPPED for fault in faults):
            break
    return faults


def _scope_inside(phases: Phases, node: ModuleNode, context: Context) -> ModuleScope:
    if not context.is_plan:
        return phases.validation(node)
    return context.module.child(node.path[-1].name, context.key) if node.parent else context.module


def _given(evaluation: Evaluation, inner: ModuleScope) -> tuple[Value] | None:
    vertex, context = evaluation.vertex, evaluation.context
    if vertex.node.parent:
        return (evaluation.value(vertex.given, context.hcl),) if vertex.given else None
    try:
        given = inner.given(vertex.name.name) if context.is_plan else None
    except (EvaluationError, HclSyntaxError):
        return None
    if given and evaluation.phases.root.description.wrapper and _changes_in_passing(given[0], vertex):
        return (FAILURE,)
    return given


def _changes_in_passing(value: Value, vertex: Vertex) -> bool:
    """A wrapper passes its inputs as text, which Terraform parses only for a variable of a compound type."""
    assert isinstance(vertex.declared, InputVariable)
    wanted = vertex.declared.type
    is_compound = isinstance(value, tuple | dict | SetValue | LazyObject)
    return value is None or is_compound == (wanted is None or isinstance(wanted, Simple))


def _converted(evaluation: Evaluation, variable: InputVariable, value: Value) -> tuple[Value]:
    if not variable.type or value is FAILURE:
        return (value,)
    for path in dict.fromkeys(dropped_attributes(value, variable.type)):
        text = "{0} is given the attribute {1}, which its type lacks, so Terraform drops that without a word."
        _refuse(evaluation, "", text, "Rename or delete {1}.", Raw.of(".".join(path), KEY), kind=FaultKind.DROPPED)
    try:
        converted = convert(value, variable.type)
        if evaluation.context.is_plan and variable.type is not ANY:
            checked = convert(with_evident_types(value), variable.type)
            # A module's outputs are converted only as they are read.
            _ = [*checked.values()] if isinstance(checked, LazyObject) else ()
    except EvaluationError as error:
        text = f"The value of {{0}} does not fit its type, which is {describe_type(variable.type)}: {{1}}."
        cure = "Give {0} a value of the type that the module declares at {2}."
        _refuse(evaluation, "Invalid value for input variable", text, cure, error, variable.arguments["type"].site)
        return (FAILURE,)
    return (converted,)


def dropped_attributes(value: Value, wanted: Type, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    if isinstance(wanted, ObjectType) and isinstance(value, dict):
        for name, member in value.items():
            if name in wanted.attributes:
                yield from dropped_attributes(member, wanted.attributes[name], (*path, name))
            elif member is not None:
                yield (*path, name)
    elif isinstance(wanted, ListType | SetType | MapType) and not isinstance(wanted.element, Simple):
        members = value.values() if isinstance(value, dict) else value if isinstance(value, tuple | SetValue) else ()
        for member in members:
            yield from dropped_attributes(member, wanted.element, (*path, "*"))


def _validate(evaluation: Evaluation, variable: InputVariable, inner: ModuleScope, value: tuple[Value] | None) -> None:
    if not (rules := variable.blocks.get("validation")) or (value and value[0] is FAILURE):
        return
    scope, own = inner.hcl, evaluation.vertex.name.name
    if value and not evaluation.context.is_plan and not variable.mark_kinds:
        # Validation knows the value of the variable that it is checking, and of no other.
        others = scope.variables(VARIABLE)
        assert isinstance(others, LazyObject)
        scope = scope.child({VARIABLE: LazyObject(others, lambda name: value[0] if name == own else others[name])})
    for rule in rules:
        if not replace(evaluation, node=inner.node).holds(rule, scope):
            is_given = evaluation.vertex.given or (not inner.node.parent and own in evaluation.phases.root.inputs.given)
            text = f"The {'value' if is_given else 'default'} of {{0}} fails its validation."
            _refuse(
                evaluation,
                "Invalid value for variable",
                text,
                "Give {0} a value that the validation at {1} takes.",
                rule.site,
            )


def _refuse(
    evaluation: Evaluation, title: str, text: str, cure: str, *parts: object, kind: FaultKind = FaultKind.INTERFACE
) -> None:
    vertex = evaluation.vertex
    node, name, given = vertex.node, vertex.name.name, vertex.given
    assert isinstance(vertex.declared, InputVariable)
    if given:
        site = line_of(given, *(part.text.rpartition(".")[2] for part in parts if isinstance(part, Raw)))
    elif node.call:
        site = node.call.site.header
    else:
        supplied = evaluation.phases.root.inputs.given.get(name)
        site = supplied.site if supplied and supplied.site else vertex.declared.site.header
    evaluation.add(variable_fault(node, name, site, title, text, cure, parts, given, kind))


def variable_fault(
    callee: ModuleNode,
    name: str,
    site: Site,
    title: str,
    text: str,
    cure: str,
    parts: tuple[object, ...] = (),
    argument: Argument | None = None,
    kind: FaultKind = FaultKind.INTERFACE,
) -> Fault:
    target = Name(VARIABLE, name)
    names = names_in(part for part in parts if not isinstance(part, Site))
    key = " ".join((title or "dropped", callee.home, name, *names))
    caller = callee.parent or callee
    parts = (Raw.undeclared(name) if title == UNSUPPORTED else name, *parts)
    return Fault(kind, Vertex(callee, target), caller, site, title, text, cure, parts, key, argument, target, callee)
