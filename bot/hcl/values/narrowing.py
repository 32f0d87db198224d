"""Leaves out of a term what a step into it cannot read.

`each.value.name` then stays the same term where a change edits another attribute of the items.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from operator import is_

from bot.hcl.values import Unknown, Value, terms
from bot.hcl.values.budget import spend


def narrowed(value: Value, name: str) -> Value:
    """An object that has this attribute as the given one does, and as few others as can be."""
    if isinstance(value, dict):
        return value if value.keys() <= {name} else {name: value[name]} if name in value else {}
    if not isinstance(value, Unknown) or value.op not in ("get", "merge", "merge...", "conditional"):
        return value
    if value.op == "get" and not isinstance(value.args[1], Unknown):
        return value
    if value.narrowings is None:
        value.narrowings = {}
    if name not in value.narrowings:
        narrow = partial(narrowed, name=name)
        if value.op == "get":
            items, key = value.args
            value.narrowings[name] = terms.rebuilt(value, (_each_item(items, narrow), key))
        else:
            value.narrowings[name] = _each_map(value, narrow)
    return value.narrowings[name]


def narrowings_of(term: Unknown) -> Iterable[Value]:
    return term.narrowings.values() if term.narrowings else ()


def _each_item(items: Value, change: Callable[[Value], Value]) -> Value:
    """A list is left as it is: it may be made a set, whose order hangs on every attribute."""
    match items:
        case dict():
            spend(len(items))
            changed = {key: change(item) for key, item in items.items()}
            return items if all(map(is_, changed.values(), items.values())) else changed
        case Unknown(op="for", args=(current, condition, key, item, False)) if key is not None:
            return terms.rebuilt(items, (current, condition, key, change(item), False))
        case Unknown():
            return _each_map(items, partial(_each_item, change=change))
    return items


def _each_map(term: Unknown, change: Callable[[Value], Value]) -> Value:
    """Changes the maps that the term merges, or chooses between. The result is as evaluation would give it."""
    spend(1)
    match term.op, term.args:
        case "merge", parts:
            kept = tuple(filter(None, map(change, parts)))
            unknown = [part for part in kept if isinstance(part, Unknown)]
            is_computable = not unknown or (len(unknown) == 1 and terms.is_choice(unknown[0]))
            return term if is_computable else terms.rebuilt(term, kept)
        case "conditional", (Unknown() as condition, *branches):
            changed = [*map(change, branches)]
            return term if all(map(is_, changed, branches)) else terms.conditional(condition, *changed)
        case "merge...", _:
            return terms.with_expanded_maps(term, change)
    return term
