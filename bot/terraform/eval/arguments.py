"""The values of a block's arguments."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from hashlib import blake2b

from bot import shortcuts
from bot.hcl.evaluation import Scope, evaluate
from bot.hcl.syntax import HclSyntaxError, Literal
from bot.hcl.values import EvaluationError, SetValue, Unknown, Value
from bot.hcl.values.marks import conceal, mark, unmark
from bot.hcl.values.narrowing import without_attributes
from bot.hcl.values.terms import some_element
from bot.providers.edits import REPEATED
from bot.terraform.config.declarations import Argument, Declaration
from bot.terraform.eval.uses import iterator_of


def value_of(argument: Argument, scope: Scope) -> Value:
    """Raises what `evaluate` does, and HclSyntaxError."""
    attribute, kept = argument.attribute, scope.kept
    if not shortcuts.ENABLED or type(attribute.expression) is Literal:
        return evaluate(attribute.expression, scope)
    if kept is not None and attribute in kept:
        return kept[attribute]
    value = scope.memo(attribute, scope) if scope.memo else evaluate(attribute.expression, scope)
    if kept is not None:
        kept[attribute] = value
    return value


def evaluate_or_unknown(argument: Argument, scope: Scope) -> Value:
    """An expression that fails is unknown to whatever reads it, so that its fault is told once, by `checks`."""
    try:
        return value_of(argument, scope)
    except HclSyntaxError as error:
        return Unknown("invalid", (argument.file.id, error.line))
    except EvaluationError:
        return Unknown("invalid", (blake2b(repr(argument.expression).encode()).hexdigest(),))


def evaluate_arguments(block: Declaration, scope: Scope) -> dict[str, Value]:
    """Meta-arguments, and nulls, which mean "not set", are left out."""
    return {name: value for name in block.settings if (value := evaluate_setting(block, name, scope)) is not None}


def evaluate_setting(block: Declaration, name: str, scope: Scope) -> Value:
    """Nested blocks become a tuple of objects."""
    if name in block.blocks and (nested := [item for each in block.blocks[name] for item in _objects(each, scope)]):
        return tuple(nested)
    return conceal(evaluate_or_unknown(block.arguments[name], scope)) if name in block.arguments else None


def _objects(block: Declaration, scope: Scope) -> Iterator[Value]:
    if block.block.type != "dynamic":
        yield evaluate_arguments(block, scope)
        return
    if not block.block.labels or "for_each" not in block.arguments or "content" not in block.blocks:
        return
    iterator = iterator_of(block)
    collection, marks = unmark(evaluate_or_unknown(block.arguments["for_each"], scope))
    for key, value in items_of(collection):
        item = mark({"key": key, "value": value}, marks)
        content = evaluate_arguments(block.blocks["content"][0], scope.child({iterator: item}))
        # This one block then stands for any number of them.
        yield {**content, REPEATED: without_attributes(collection)} if isinstance(collection, Unknown) else content


def items_of(collection: Value) -> Iterator[tuple[Value, Value]]:
    if isinstance(collection, Mapping):
        yield from ((key, collection[key]) for key in sorted(collection))
    elif isinstance(collection, SetValue):
        yield from ((member, member) for member in collection)
    elif isinstance(collection, tuple):
        yield from enumerate(collection)
    elif isinstance(collection, Unknown):
        key = Unknown("key", (without_attributes(collection),))
        yield key, some_element(collection, key)
