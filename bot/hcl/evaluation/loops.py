"""`for` expressions and splats, over known and unknown collections.

A loop that cannot be carried out gives one of these terms, whose first three arguments fix its keys and length:
"for" (current key, condition, key, value, grouped), and "for_items" (set, conditions, keys, values, grouped).
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import compress
from typing import Protocol

from bot.hcl import syntax
from bot.hcl.evaluation.scope import Binding, Phase, Scope
from bot.hcl.values import (
    EvaluationError,
    LazyObject,
    ListValue,
    SetValue,
    Unknown,
    Value,
    describe,
    terms,
    to_text,
)
from bot.hcl.values.conversion import convert, has_open_kind, is_settled
from bot.hcl.values.operators import index, truth
from bot.hcl.values.types import ANY, ListType, SetType, Simple, refuse_types, typed

# No variable can have this name.
SPLAT_ITEM = "*"
_NO_ITEM = Unknown("no_item", ())
_REARRANGING = frozenset({"concat", "distinct", "reverse", "setunion", "sort", "tolist", "toset"})


class Evaluator(Protocol):
    def value(self, expression: syntax.Expression, scope: Scope) -> Value: ...

    def later(self, expression: syntax.Expression, scope: Scope) -> Value: ...

    def bare(self, node: syntax.Expression, operand: Value) -> Value: ...

    def may_fail(self, term: Value) -> None: ...


def loop(evaluator: Evaluator, node: syntax.For, scope: Scope, collection: Value) -> Value:
    if not isinstance(collection, Unknown):
        return _known_loop(evaluator, node, scope, collection)
    try:
        refuse_types(collection, "a collection", Simple)
    except EvaluationError as error:
        raise error.titled("Iteration over non-iterable value") from None
    if terms.is_choice(collection):
        result = terms.on_branches(collection, partial(loop, evaluator, node, scope))
        evaluator.may_fail(collection)
    elif lists := _separately(node, scope, collection):
        parts = [loop(evaluator, node, scope, part) for part in lists]
        result = scope.functions["concat" if node.key is None else "merge"](*parts) if parts[1:] else parts[0]
    else:
        result = _symbolic_loop(evaluator, node, scope, collection)
        evaluator.may_fail(result)
    return result


def _separately(node: syntax.For, scope: Scope, collection: Unknown) -> Sequence[Value]:
    """The lists that it may take one by one, so that what one gives stays the same where another is added."""
    if collection.type or collection.element or scope.phase is not Phase.APPLY or node.key_name or node.grouped:
        return ()
    if collection.op == "concat":
        return collection.args
    # An object is the same in whatever order its items come, and however often.
    if node.key is not None and collection.op in _REARRANGING:
        lists = [*_within_rearranging(collection)]
        known = (part for part in lists if not isinstance(part, Unknown))
        if all(isinstance(part, tuple | SetValue) and {*map(type, part)} <= {str} for part in known):
            return [tuple(dict.fromkeys(part)) if isinstance(part, tuple) else part for part in lists]
    return ()


def _within_rearranging(value: Value) -> Iterator[Value]:
    if isinstance(value, Unknown) and value.op in _REARRANGING and not value.type and not value.element:
        for part in value.args:
            yield from _within_rearranging(part)
    else:
        yield value


def _entries(collection: Value) -> Iterable[tuple[Value, Binding]]:
    if isinstance(collection, tuple) and has_open_kind(collection):
        return [(Unknown("position_or_member", entry), entry[1]) for entry in enumerate(collection)]
    if isinstance(collection, tuple):
        return enumerate(collection)
    if isinstance(collection, dict):
        return [(key, collection[key]) for key in sorted(collection)]
    if isinstance(collection, SetValue):
        return zip(collection, collection, strict=True)
    if isinstance(collection, LazyObject):
        return [(key, partial(collection.__getitem__, key)) for key in sorted(collection)]
    title = "Iteration over null value" if collection is None else "Iteration over non-iterable value"
    raise EvaluationError(f"a for expression cannot loop over {describe(collection)}", title)


def _bind(node: syntax.For, scope: Scope, key: Value, item: Binding) -> Scope:
    return scope.child({node.key_name: key, node.value_name: item} if node.key_name else {node.value_name: item})


def _known_loop(evaluator: Evaluator, node: syntax.For, scope: Scope, collection: Value) -> Value:
    value_of = evaluator.value
    conditions: list[bool | Unknown] = []
    keys: list[Value] = []
    values: list[Value] = []
    for position, item in _entries(collection):
        inner = _bind(node, scope, position, item)
        condition = True if node.condition is None else truth(evaluator.bare(node, value_of(node.condition, inner)))
        if condition is False:
            continue
        part: Callable[[syntax.Expression, Scope], Value] = value_of
        if condition is not True:
            part = partial(terms.or_failure, value_of)
        conditions.append(condition)
        if node.key is not None:
            key = evaluator.bare(node, part(node.key, inner))
            keys.append(key if isinstance(key, Unknown) or condition is not True else to_text(key))
        values.append(part(node.value, inner))

    if not collection and node.condition is not None:
        # Terraform checks the condition once even if there is nothing to loop over.
        truth(evaluator.later(node.condition, _bind(node, scope, _NO_ITEM, _NO_ITEM)))

    result = gathered(
        collection, tuple(conditions), None if node.key is None else tuple(keys), tuple(values), node.grouped
    )
    if isinstance(result, Unknown):
        evaluator.may_fail(result)
    return result


def gathered(
    collection: Value,
    conditions: tuple[Value, ...],
    keys: tuple[Value, ...] | None,
    values: tuple[Value, ...],
    grouped: bool,
) -> Value:
    """The result of a loop whose items are each evaluated."""
    is_decided = Unknown not in map(type, (*conditions, *(keys or ())))
    # Members that are partly unknown may change places or coincide, which only distinct keys rule out.
    unsettled = isinstance(collection, SetValue) and len(values) > 1 and not is_settled(collection)
    if unsettled and is_decided and keys is not None and len(set(keys)) == len(keys):
        unsettled = False
    if unsettled or not is_decided:
        return Unknown("for_items", (collection if unsettled else None, conditions, keys, values, grouped))
    kept = [*map(truth, conditions)]
    values = tuple(compress(values, kept))
    return values if keys is None else _object(map(to_text, compress(keys, kept)), values, grouped)


def _object(keys: Iterable[str], values: Sequence[Value], grouped: bool) -> Value:
    if grouped:
        groups: dict[str, list[Value]] = {}
        for key, value in zip(keys, values, strict=True):
            groups.setdefault(key, []).append(value)
        return {key: tuple(group) for key, group in groups.items()}
    result = dict(zip(keys, values, strict=True))
    if len(result) < len(values):
        raise EvaluationError("two items of a for expression have the same key", "Duplicate object key")
    return result


def _item(collection: Unknown, key: Value) -> Value:
    """A set cannot be indexed, but a loop comes to each of its members."""
    match collection:
        case Unknown(op="for", args=(current, True, name, item, False), type=None, element=None) if (
            current == name == key
        ):
            # This loop comes to the same keys as the one that made its collection.
            return item
    if isinstance(declared := collection.type, SetType):
        collection = typed(collection, ListType(declared.element))
    return index(collection, key)


def _symbolic_loop(evaluator: Evaluator, node: syntax.For, scope: Scope, collection: Unknown) -> Value:
    body, current = scope.looping_over(collection)
    inner = _bind(node, body, current, terms.or_failure(_item, collection, current))
    condition, key, value = (
        None if part is None else terms.or_failure(evaluator.later, part, inner)
        for part in (node.condition, node.key, node.value)
    )
    term = Unknown("for", (current, True if condition is None else condition, key, value, node.grouped))

    def element(wanted: Value) -> Value:
        is_same_key = key is current and isinstance(wanted, str | Unknown)
        source = wanted if is_same_key else Unknown("source", (terms.shape(term), wanted))
        return evaluator.later(node.value, _bind(node, body, source, _item(collection, source)))

    if collection.element and not node.grouped:
        term.element = element
    return term


def splat(evaluator: Evaluator, node: syntax.Splat, scope: Scope, target: Value) -> Value:
    if target is None:
        return ()
    # One instance of a resource is no list.
    is_instance = isinstance(target, Unknown) and target.symbol and target.element and not target.retyping
    if isinstance(target, Unknown) and (isinstance(target.type, ListType) or not is_instance):
        if terms.is_choice(target):
            evaluator.may_fail(target)
            return terms.on_branches(target, partial(splat, evaluator, node, scope))
        return _symbolic_splat(evaluator, node, scope, target)
    items = target if isinstance(target, tuple | SetValue) else (target,)
    results = tuple([evaluator.value(node.each, scope.child({SPLAT_ITEM: item})) for item in items])
    if isinstance(target, SetValue) and not is_settled(target):
        return Unknown("splat", (target, results))
    if type(items) is tuple:
        return results
    return ListValue(results) if results or node.each != syntax.SplatItem() else convert(items, ListType(ANY))


def _symbolic_splat(evaluator: Evaluator, node: syntax.Splat, scope: Scope, target: Unknown) -> Value:
    body, current = scope.looping_over(target)

    is_listed = isinstance(target.type, ListType | SetType)
    # A splat takes a set as a list, and anything else as its only element.
    listed = typed(target, ListType(target.type.element) if is_listed else None) if target.type else target

    def element(position: Value) -> Value:
        return evaluator.later(node.each, body.child({SPLAT_ITEM: index(listed, position)}))

    # Terraform works out the type of the result even if there are no elements.
    each = element(current) if is_listed else terms.or_failure(element, current)
    term = Unknown("splat", (target, each), element if target.element else None)
    evaluator.may_fail(term)
    return term
