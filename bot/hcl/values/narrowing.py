"""Leaves out of a term what a step into it cannot read.

`each.value.name` then stays the same term where a change edits another attribute of the items.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from operator import is_

from bot.hcl.values import Unknown, Value, terms
from bot.hcl.values.budget import spend
from bot.hcl.values.types import ListType, MapType, ObjectType, Type, typed

# These give the items of their arguments in an order that no attribute affects. A set's order hangs on them all.
LISTING = frozenset({"for", "concat", "flatten", "reverse", "tolist", "values"})
_COMBINING = frozenset({"merge", "merge...", "conditional"})


def narrowed(value: Value, name: str) -> Value:
    """An object that has this attribute as the given one does, and as few others as can be."""
    if isinstance(value, dict):
        return value if value.keys() <= {name} else {name: value[name]} if name in value else {}
    if not isinstance(value, Unknown):
        return value
    if value.op in _COMBINING or (value.op == "get" and isinstance(value.args[1], Unknown)):
        return _remembered(value, _object, name)
    return value


def without_attributes(collection: Value) -> Value:
    """A collection with the same keys, whose items hold as little as can be."""
    return _items(collection, "")


def narrowings_of(term: Unknown) -> Iterable[Value]:
    return term.narrowings.values() if term.narrowings else ()


def _remembered(term: Unknown, narrow: Callable[[Unknown, str], Value], name: str) -> Value:
    if term.narrowings is None:
        term.narrowings = {}
    if (narrow, name) not in term.narrowings:
        spend(1)
        result = narrow(term, name)
        # The type gives the attribute its default, should the term come to be computed.
        if term.type and result is not term and isinstance(result, Unknown):
            result = typed(result, _narrowed_type(term.type, name, narrow is _object))
        term.narrowings[narrow, name] = result
    return term.narrowings[narrow, name]


def _narrowed_type(declared: Type, name: str, is_item: bool) -> Type | None:
    match declared:
        case ObjectType(attributes, defaults) if is_item:
            kept = [name] if name in attributes else []
            return ObjectType(
                {each: attributes[each] for each in kept}, {each: defaults[each] for each in kept if each in defaults}
            )
        case ListType(element) | MapType(element) if not is_item:
            inner = _narrowed_type(element, name, not isinstance(element, ListType))
            return inner and type(declared)(inner)
        case ObjectType():
            return None
    return declared


def _object(term: Unknown, name: str) -> Value:
    if term.op == "get":
        return terms.rebuilt(term, (_items(term.args[0], name), term.args[1]))
    return _each_part(term, partial(narrowed, name=name))


def _items(items: Value, name: str) -> Value:
    match items:
        case dict():
            spend(len(items))
            changed = {key: narrowed(item, name) for key, item in items.items()}
            return items if all(map(is_, changed.values(), items.values())) else changed
        case tuple():
            return terms.with_leaves(items, partial(narrowed, name=name))
        case Unknown() if items.op in LISTING or items.op in _COMBINING or items.op == "object":
            return _remembered(items, _collection, name)
    return items


def _collection(term: Unknown, name: str) -> Value:
    each = partial(_items, name=name)
    match term.op, term.args:
        case "for", (current, condition, key, item, False):
            return terms.rebuilt(term, (current, condition, key, narrowed(item, name), False))
        case "for", _:
            return term
        case "object", (keys, items):
            return terms.rebuilt(term, (keys, each(items)))
        case "flatten", lists:
            return terms.rebuilt(term, tuple(terms.with_leaves(part, partial(narrowed, name=name)) for part in lists))
        case op, parts if op in LISTING:
            return terms.rebuilt(term, tuple(map(each, parts)))
    return _each_part(term, each)


def _each_part(term: Unknown, change: Callable[[Value], Value]) -> Value:
    """Changes what the term merges, or chooses between. The result is as evaluation would give it."""
    spend(1)
    match term.op, term.args:
        case "merge", parts:
            kept = tuple(filter(None, map(change, parts)))
            unknown = [part for part in kept if isinstance(part, Unknown)]
            is_computable = not unknown or (len(unknown) == 1 and terms.is_choice(unknown[0]))
            return term if is_computable else kept[0] if len(kept) == 1 else terms.rebuilt(term, kept)
        case "conditional", (Unknown() as condition, *branches):
            changed = [*map(change, branches)]
            return term if all(map(is_, changed, branches)) else terms.conditional(condition, *changed)
        case "merge...", _:
            return terms.with_expanded_maps(term, change)
    return term
