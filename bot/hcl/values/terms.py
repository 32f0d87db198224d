"""Builds symbolic terms in a normal form, so that common rewrites of an expression give the same term."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence, Set
from functools import partial
from math import prod
from operator import is_
from typing import Any
from unicodedata import normalize

from bot.hcl.values import (
    FAILURE,
    SCALAR_TYPES,
    EvaluationError,
    LazyObject,
    ListValue,
    SetValue,
    Unknown,
    Value,
    is_known,
    to_text,
)
from bot.hcl.values.budget import spend, spend_on_text
from bot.hcl.values.traits import traits_of
from bot.hcl.values.types import BOOL, COMPOUND, describe_type

# Of conditionals within each other, how many are followed branch by branch.
MOST_CHOICES = 32


def hangs_on_unknown(function: str, arguments: Sequence[Value]) -> bool:
    """Whether Terraform needs the value of an unknown before it can tell that the call succeeds, or that it fails."""
    return Unknown in map(type, arguments) if traits_of(function).is_structural else not is_known(tuple(arguments))


def is_test(term: Unknown) -> bool:
    return traits_of(term.op).returns is BOOL


def negation(term: Unknown) -> Value:
    return term.args[0] if term.op == "!" else Unknown("!", (term,))


def conditional(condition: Unknown, if_true: Value, if_false: Value) -> Value:
    while condition.op in ("!", "tobool") and isinstance(inner := condition.args[0], Unknown):
        if condition.op == "!":
            if_true, if_false = if_false, if_true
        condition = inner
    if isinstance(if_true, Unknown) and if_true.op == "conditional" and if_true.args[0] == condition:
        if_true = if_true.args[1]
    if isinstance(if_false, Unknown) and if_false.op == "conditional" and if_false.args[0] == condition:
        if_false = if_false.args[2]
    if identical(if_true, if_false):
        return if_true
    if isinstance(if_true, bool) and isinstance(if_false, bool):
        return condition if if_true else negation(condition)
    return Unknown("conditional", (condition, if_true, if_false))


def identical(left: Value, right: Value) -> bool:
    """Whether the two are surely the same value. Does not look into lazy objects."""
    if left is right:
        return True
    if type(left) is not type(right) or isinstance(left, LazyObject):
        return False
    if isinstance(left, dict) and isinstance(right, dict):
        spend(len(left))
        return left.keys() == right.keys() and all(identical(left[key], right[key]) for key in left)
    if isinstance(left, tuple | SetValue) and isinstance(right, tuple | SetValue):
        spend(len(left))
        return len(left) == len(right) and all(map(identical, left, right))
    return left == right


def is_choice(value: Value) -> bool:
    """Whether this is a conditional, or a few within each other, between values of known structure."""
    if type(value) is not Unknown or value.op != "conditional":
        return False
    undecided: list[Value] = [value]
    for term in undecided:
        if type(term) is not Unknown or term.op != "conditional" or len(undecided) > MOST_CHOICES:
            return False
        undecided += [branch for branch in term.args[1:] if type(branch) is Unknown and branch is not FAILURE]
    return True


def as_conditional(value: Value) -> Unknown | None:
    """A conditional, or a template that holds one as `c ? "x${a}" : "x${b}"`, unless it has too many cases."""
    parts = value.args if isinstance(value, Unknown) and value.op == "template" else (value,)
    cases = [*map(_count_cases, parts)]
    if not 1 < prod(cases) <= MOST_CHOICES:
        return None
    at, choice = next((at, parts[at]) for at, count in enumerate(cases) if count > 1)
    assert isinstance(choice, Unknown)
    if choice is value:
        return choice
    texts = (or_failure(template, (*parts[:at], branch, *parts[at + 1 :])) for branch in choice.args[1:])
    return Unknown("conditional", (choice.args[0], *texts))


def _count_cases(value: Value) -> int:
    """It stops once they are too many."""
    found = [value]
    for each in found:
        if type(each) is Unknown and each.op == "conditional" and len(found) <= 2 * MOST_CHOICES:
            found += each.args[1:]
    return (len(found) + 1) // 2


def on_branches(term: Unknown, operation: Callable[[Value], Value]) -> Value:
    """`f(c ? a : b)` as `c ? f(a) : f(b)`."""
    condition, *branches = term.args
    assert isinstance(condition, Unknown)
    if_true, if_false = (branch if branch is FAILURE else or_failure(operation, branch) for branch in branches)
    return conditional(condition, if_true, if_false)


def fails_only_by_branch(result: Value, risks: Sequence[Value]) -> bool:
    """Whether all that may fail is one chain that ends in a failure, as looking up a row does, or is made from it."""
    tests = set()
    for term in (result, *risks):
        conditions = []
        while isinstance(term, Unknown) and is_choice(term):
            conditions.append(term.args[0])
            term = term.args[2]
        if term is not FAILURE or not conditions:
            return False
        tests.add(tuple(conditions))
    return len(tests) == 1


def with_fallback(choice: Value, fallback: Value) -> Value:
    if choice is FAILURE or not isinstance(choice, Unknown):
        return fallback if choice is FAILURE else choice
    condition, *branches = choice.args
    assert isinstance(condition, Unknown)
    return conditional(condition, *(with_fallback(branch, fallback) for branch in branches))


def tried(result: Value, fallback: Value, *risks: Value) -> Value:
    """`try`, whose first choice fails where its result or one of the risks does."""
    if result is FAILURE or is_known((result, *risks)):
        return fallback if result is FAILURE else result
    return Unknown("try", (result, fallback, *risks))


def succeeds(result: Value, *risks: Value) -> Value:
    """The same for `can`."""
    is_settled = result is FAILURE or is_known((result, *risks))
    return result is not FAILURE if is_settled else Unknown("can", (result, *risks))


def through_choice(operation: Callable[..., Value], op: str, arguments: Sequence[Value]) -> Value:
    """The result of an operation that its unknown arguments hold up."""
    for argument in arguments:
        if type(argument) is Unknown:
            if argument.op != "conditional":
                break
            if (kinds := [*map(type, arguments)]).count(Unknown) == 1 and is_choice(argument):
                return _in_each_branch(operation, arguments, kinds.index(Unknown))
    return Unknown(op, tuple(arguments))


def _in_each_branch(operation: Callable[..., Value], arguments: Sequence[Value], position: int) -> Value:
    choice = arguments[position]
    assert isinstance(choice, Unknown)
    return on_branches(choice, lambda branch: operation(*arguments[:position], branch, *arguments[position + 1 :]))


def or_failure(operation: Callable[..., Value], *arguments: object) -> Value:
    """Computes a part of a term that may never be needed, so that its error may never happen."""
    try:
        return operation(*arguments)
    except EvaluationError:
        return FAILURE


def template(parts: Iterable[Value]) -> Value:
    merged: list[Value] = []
    texts: list[str] = []
    for part in parts:
        if isinstance(part, str):
            texts.append(part)
        elif not isinstance(part, Unknown):
            texts.append(to_text(part))
        else:
            if isinstance(part.type, COMPOUND):
                error = EvaluationError(f"a string is required, not {describe_type(part.type)}", subject=part)
                # Terraform does not look at the type of a part until it knows the part.
                error.is_by_cases = True
                raise error
            pieces = part.args if part.op in ("template", "tostring") else (part,)
            spend(len(pieces))
            for piece in pieces:
                if isinstance(piece, str):
                    texts.append(piece)
                    continue
                if text := joined(texts):
                    merged.append(text)
                merged.append(piece)
                texts = []
    text = joined(texts)
    if not merged:
        return text
    return Unknown("template", (*merged, text) if text else tuple(merged))


def joined(texts: Sequence[str], separator: str = "") -> str:
    spend_on_text(sum(map(len, texts)) + len(separator) * len(texts))
    return normalize("NFC", separator.join(texts))


def could_spell(term: Unknown, text: str) -> bool:
    """Whether a template could give this text, judged by its ASCII parts, which normalisation leaves alone."""
    if not text.isascii():
        return True
    first, last = term.args[0], term.args[-1]
    return (
        (not isinstance(first, str) or text.startswith(first))
        and (not isinstance(last, str) or text.endswith(last))
        and all(part in text for part in term.args if isinstance(part, str))
    )


def shape(value: Value, sequences: bool = False) -> Value:
    """A map without its values, as far as they can be told from its keys: equal shapes have equal keys.

    A sequence keeps its elements, which become keys if it is made a set, unless only its length is of interest.
    """
    spend(1)
    if isinstance(value, dict | LazyObject):
        spend(len(value))
        return dict.fromkeys(value)
    if isinstance(value, tuple) and sequences:
        spend(len(value))
        return (None,) * len(value)
    if not isinstance(value, Unknown):
        return value
    if sequences:
        return _shape_of_term(value, sequences)
    if value.shape is None:
        value.shape = _shape_of_term(value, sequences)
    return value.shape


def _shape_of_term(value: Unknown, sequences: bool) -> Value:
    op, arguments = value.op, value.args
    inner = partial(shape, sequences=sequences)
    if op == "conditional":
        return on_branches(value, inner)
    if op == "instances":
        return Unknown(op, (shape(arguments[0]), *arguments[1:]))
    if op == "tomap":
        return inner(arguments[0])
    if op == "merge" or (op == "concat" and sequences):
        return Unknown(op, tuple(map(inner, arguments)))
    if op == "merge...":
        return with_expanded_maps(value, inner)
    if op in ("zipmap", "object") or (op == "splat" and sequences):
        return Unknown(op, arguments[:1])
    if op in ("for", "for_items") and (sequences or arguments[2] is not None):
        return Unknown(op, arguments[:3])
    return value


def some_element(collection: Value, key: Value) -> Value:
    """What a key picks from a collection that cannot be computed."""
    if isinstance(collection, Unknown) and collection.element:
        return or_failure(collection.element, key)
    return Unknown("get", (collection, key))


def source_of_keys(collection: Value) -> Value:
    """Its shape, or for a loop that keeps each key, that of what it loops over, which need not be a map."""
    match outline := shape(collection):
        case Unknown(op="for", args=(Unknown(op="key", args=(looped, _)) as current, True, key)) if key == current:
            return looped
    return outline


def with_expanded_maps(term: Unknown, change: Callable[[Value], Value]) -> Unknown:
    """Changes each map of `merge([for …]...)`."""
    return rebuilt(term, tuple(with_leaves(part, change) for part in term.args))


def with_leaves(value: Value, change: Callable[[Value], Value]) -> Value:
    """Changes all that is no list, in lists within lists, as far as their terms show it."""
    spend(1)
    inner = partial(with_leaves, change=change)
    match value:
        case ListValue(kind_is_open=True) | Unknown(op="values" | "splat" | "instances"):
            return value
        case Unknown(op="for_items", args=(_, _, None, *_)):
            return value
        case tuple():
            members = tuple(map(inner, value))
            return value if all(map(is_, members, value)) else members
        case Unknown(op="for", args=(current, condition, None, item, False)):
            return rebuilt(value, (current, condition, None, inner(item), False))
        case Unknown(op="concat" | "flatten" | "reverse" | "tolist", args=parts):
            # Its type may give the items their defaults, once it can be computed.
            return value if value.type else rebuilt(value, tuple(map(inner, parts)))
        case Unknown(op="conditional", args=(Unknown() as condition, *branches)):
            changed = [*map(inner, branches)]
            return value if all(map(is_, changed, branches)) else conditional(condition, *changed)
    return change(value)


def rebuilt(term: Unknown, arguments: tuple[Value, ...]) -> Unknown:
    """The term with these arguments, which is itself if they are its own."""
    is_same = len(arguments) == len(term.args) and all(map(is_, arguments, term.args))
    return term if is_same else Unknown(term.op, arguments)


def map_leaves(
    value: Value, change: Callable[[Any], Value], kept: Set[type] = SCALAR_TYPES, in_conditions: bool = False
) -> Value:
    """Changes the unknowns, and the scalars whose types are not `kept`.

    A collection in which nothing changes is kept too, and with it what is known of its type.
    """
    if type(value) is Unknown:
        if value.op != "conditional":
            return change(value)
        spend(2)
        condition = change(value.args[0]) if in_conditions else value.args[0]
        parts = (condition, *[map_leaves(branch, change, kept, in_conditions) for branch in value.args[1:]])
        return value if all(map(is_, parts, value.args)) else Unknown(value.op, parts, value.element)
    if isinstance(value, dict):
        spend(len(value))
        inner = {
            key: map_leaves(part, change, kept, in_conditions) for key, part in value.items() if type(part) not in kept
        }
        return value if all(map(is_, inner.values(), map(value.get, inner))) else type(value)(value | inner)
    if isinstance(value, tuple | SetValue):
        spend(len(value))
        members = [
            member if type(member) in kept else map_leaves(member, change, kept, in_conditions) for member in value
        ]
        if all(map(is_, members, value)):
            return value
        changed = type(value)(members)
        if isinstance(value, ListValue) and isinstance(changed, ListValue):
            changed.kind_is_open = value.kind_is_open
        return changed
    if isinstance(value, LazyObject):
        return value.mapped(lambda part: map_leaves(part, change, kept, in_conditions), value.owner)
    return value if type(value) in kept else change(value)
