"""What the types of variables rule out where validation does not look: for an element, and in a branch.

Terraform meets such a fault only for a caller who gives an element, or whose values take that branch.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from bot.caching import cached_on_owner
from bot.hcl.evaluation import Scope, evaluate
from bot.hcl.syntax import Conditional, Expression, For, HclSyntaxError, Literal
from bot.hcl.syntax.traversals import children, traversals
from bot.hcl.values import FAILURE, EvaluationError, Unknown, Value
from bot.hcl.values.marks import unmark
from bot.hcl.values.terms import or_failure
from bot.hcl.values.types import COMPOUND, ListType, MapType, SetType, typed
from bot.terraform.config.declarations import Repeatable
from bot.terraform.config.guards import is_catching, parts
from bot.terraform.config.module import Module
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.checks.dynamic import loops_around
from bot.terraform.eval.checks.errors import fault_of
from bot.terraform.eval.checks.fault import Fault, FaultKind
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.uses import REFERENCE_LISTS, NestedArgument, Settings, iterator_of

_PROVISO = "That follows from the declared types, and holds for any values with which Terraform comes to this."
_UNTYPED = Unknown("element", ())


def type_faults(phases: Phases, vertex: Vertex, only: Settings) -> Iterator[Fault]:
    for node, placed in vertex.arguments(only):
        if not node.module or not _declares_collections(node.module) or not _hides_parts(placed):
            continue
        block, expression = vertex.repeated_for(node, placed.argument), placed.argument.expression
        scope = _with_elements(phases.validation(node).hcl, block, placed)
        whole = [(expression, scope)] if placed.iterators or placed.reads_its_instance else []
        for part, inner in (*whole, *_passed_over(expression, scope)):
            try:
                evaluate(part, inner)
            except EvaluationError as error:
                fault = fault_of(error, vertex, node, placed.argument)
                is_plain = fault.kind is FaultKind.EXPRESSION and not fault.missing_file
                if is_plain and not _is_meant(expression, error) and phases.may_exist(node, block):
                    yield replace(fault, may_be_idle=True, proviso=_PROVISO)


@cached_on_owner
def _declares_collections(module: Module) -> bool:
    return any(isinstance(variable.valid_type, COMPOUND) for variable in module.variables.values())


@cached_on_owner
def _hides_parts(placed: NestedArgument) -> bool:
    """Whether validation passes over any of it."""
    with suppress(HclSyntaxError):
        written = [part for part, _ in parts(placed.argument.expression)]
        if len(written) > 1 and placed.name not in REFERENCE_LISTS:
            has_branches = any(isinstance(part, Conditional | For) for part in written)
            return has_branches or bool(placed.iterators) or placed.reads_its_instance
    return False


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
        case Unknown(op="for", args=(_, _, _, item, False)) | (item,) if item is not FAILURE:
            return item
        case Unknown(op="toset" | "tolist" | "tomap" | "values" | "coalesce" | "wholly", args=(inner, *_)):
            return _element(inner)
    return _UNTYPED


def _passed_over(expression: Expression, scope: Scope) -> Iterator[tuple[Expression, Scope]]:
    """The branches of undecided conditions and the parts of loops, each with the scope for it."""
    within = children(expression)
    match expression:
        case _ if is_catching(expression):
            return
        case Conditional(condition, if_true, if_false):
            if isinstance(taken := unmark(or_failure(evaluate, condition, scope))[0], bool):
                within = (condition, if_true if taken else if_false)
            else:
                yield from ((if_true, scope), (if_false, scope))
        case For(collection=collection):
            yield from _passed_over(collection, scope)
            element = _element(or_failure(evaluate, collection, scope))
            bound = {expression.key_name or expression.value_name: _UNTYPED} | {expression.value_name: element}
            within, scope = within[1:], scope.child(bound)
            yield from ((part, scope) for part in within)
    for part in within:
        yield from _passed_over(part, scope)


def _is_meant(expression: Expression, error: EvaluationError) -> bool:
    """A constant that fails is an assertion, as in `tobool("No.")`, and a missing attribute may be tested for first."""
    if not error.trail or not traversals(error.trail[0]):
        return True
    return isinstance(error.key, str) and any(part == Literal(error.key) for part, _ in parts(expression))
