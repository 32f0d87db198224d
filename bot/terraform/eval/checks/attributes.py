"""Attributes that a variable's type lacks, where validation does not look: of an element, or in a branch.

Terraform meets one only for a caller who gives such an element, or whose values take that branch.
"""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from bot.caching import cached_on_owner
from bot.hcl.evaluation import Scope, evaluate
from bot.hcl.syntax import Conditional, Expression, For, GetAttr, Literal
from bot.hcl.syntax.traversals import children
from bot.hcl.values import EvaluationError, Unknown, Value
from bot.hcl.values.marks import unmark
from bot.hcl.values.terms import or_failure
from bot.hcl.values.types import ListType, MapType, ObjectType, SetType, Type, typed
from bot.terraform.config.declarations import Argument, Repeatable
from bot.terraform.config.guards import is_catching, parts
from bot.terraform.config.module import Module
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.checks.dynamic import loops_around
from bot.terraform.eval.checks.errors import fault_of
from bot.terraform.eval.checks.fault import Fault
from bot.terraform.eval.checks.indirect import names_taken
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.uses import REFERENCE_LISTS, NestedArgument, Settings, iterator_of

_PROVISO = "The variable's type lacks it, so that holds for any value with which Terraform comes to this."
_UNTYPED = Unknown("element", ())


def attribute_faults(phases: Phases, vertex: Vertex, only: Settings) -> Iterator[Fault]:
    for node, placed in vertex.arguments(only):
        assert node.module
        if not _declares_objects(node.module) or placed.name in REFERENCE_LISTS or not names_taken(placed):
            continue
        block = vertex.repeated_for(node, placed.argument)
        scope = _with_elements(phases.validation(node).hcl, block, placed)
        for error in _missing_attributes(placed.argument.expression, scope):
            if not _is_tested(placed.argument, error) and phases.may_exist(node, block):
                yield replace(fault_of(error, vertex, node, placed.argument), may_be_idle=True, proviso=_PROVISO)


@cached_on_owner
def _declares_objects(module: Module) -> bool:
    def has_object(declared: Type | None) -> bool:
        if isinstance(declared, ListType | SetType | MapType):
            return has_object(declared.element)
        return isinstance(declared, ObjectType)

    return any(has_object(variable.valid_type) for variable in module.variables.values())


def _with_elements(scope: Scope, block: Repeatable | None, placed: NestedArgument) -> Scope:
    """Binds `each`, and the iterators of the dynamic blocks around the argument."""
    loops = [("each", block.arguments["for_each"])] if block and "for_each" in block.repetitions else []
    loops += ((iterator_of(nested), nested.arguments["for_each"]) for nested in loops_around(placed))
    for name, collection in loops:
        scope = scope.child({name: {"key": _UNTYPED, "value": _element(evaluate_or_unknown(collection, scope))}})
    return scope


def _element(collection: Value) -> Value:
    """A term with the type of any of its elements, as far as that is known."""
    match unmark(collection)[0]:
        case Unknown(type=ListType(element) | SetType(element) | MapType(element)) as whole:
            return typed(Unknown("element", (whole,)), element)
        case Unknown(op="conditional", args=(_, *branches)):
            found = [each for each in map(_element, branches) if each is not _UNTYPED]
            return found[0] if len(found) == 1 else _UNTYPED
        case Unknown(op="for", args=(_, _, _, item, False)) | (item,):
            return item
        case Unknown(op="toset" | "tolist" | "tomap" | "values" | "coalesce" | "wholly", args=(inner, *_)):
            return _element(inner)
    return _UNTYPED


def _missing_attributes(expression: Expression, scope: Scope) -> Iterator[EvaluationError]:
    within = children(expression)
    match expression:
        case _ if is_catching(expression):
            return
        case GetAttr(target, name):
            holder = unmark(or_failure(evaluate, target, scope))[0]
            if (
                isinstance(holder, Unknown)
                and isinstance(holder.type, ObjectType)
                and name not in holder.type.attributes
            ):
                try:
                    evaluate(expression, scope)
                except EvaluationError as error:
                    yield error
        case Conditional(condition, if_true, if_false):
            if isinstance(taken := unmark(or_failure(evaluate, condition, scope))[0], bool):
                within = (condition, if_true if taken else if_false)
        case For(collection=collection):
            yield from _missing_attributes(collection, scope)
            element = _element(or_failure(evaluate, collection, scope))
            bound = {expression.key_name or expression.value_name: _UNTYPED} | {expression.value_name: element}
            within, scope = within[1:], scope.child(bound)
    for part in within:
        yield from _missing_attributes(part, scope)


def _is_tested(argument: Argument, error: EvaluationError) -> bool:
    """Whether the argument may first ask for the name, as with `lookup` or `contains`."""
    return any(part == Literal(error.trail[0].name) for part, _ in parts(argument.expression))
