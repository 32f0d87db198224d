"""Keeps sight of what a term holds and does not show, when a function takes it whole.

That is the instances of a block whose keys cannot be computed, and what a variable's new type makes of its value.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bot.hcl.values import MARKED, SCALAR_TYPES, LazyObject, Unknown, Value, parts_of
from bot.hcl.values.budget import spend
from bot.hcl.values.marks import mark, unmark
from bot.hcl.values.operators import index, one_of
from bot.hcl.values.retyping import carrying, defaults_behind
from bot.hcl.values.traits import Takes, traits_of


def showing_contents(term: Unknown) -> Value:
    """The term of a function or a conditional, from which the contents of its arguments can be read."""
    if term.op == MARKED:
        inner, marks = unmark(term)
        shown = showing_contents(inner) if isinstance(inner, Unknown) else inner
        return term if shown is inner else mark(shown, marks)
    traits = traits_of(term.op)
    if traits.waits_for_parts and (hidden := [*_hidden_in(term.args, term)]):
        return one_of(None, [term, *hidden])
    if not (takes := traits.takes):
        return term
    defaults = _defaults_within(term.args[term.op == "conditional" :])
    if not (sources := [*_with_instances(term.args)]):
        return carrying(term, defaults)

    def or_an_instance(opaque: Unknown) -> Value:
        return one_of(None, [opaque, *(index(each, opaque) for each in sources)])

    def element(key: Value) -> Value:
        part = term.element(key) if term.element else Unknown("get", (term, key))
        return or_an_instance(part) if isinstance(part, Unknown) and part.op == "get" else part

    return carrying(or_an_instance(term) if takes is Takes.MEMBER else term.twin(element, term.type), defaults)


def showing_defaults(member: Value, collection: Value) -> Value:
    """A member that an unknown key picks from a known collection."""
    return carrying(member, _defaults_within(collection)) if type(member) is Unknown and member.op == "get" else member


def _defaults_within(value: Value) -> dict[str, Value]:
    members = _terms_among(value, through_functions=False)
    return {name: each for member in members for name, each in defaults_behind(member).items()}


def _hidden_in(value: Value, reader: Unknown) -> Iterator[Value]:
    """What a function that reads all of a value sees in it, and its term does not show."""
    for term in _terms_among(value, through_functions=True):
        if term.retyping:
            yield Unknown("retyped", (term.retyping.outline,))
        elif term.op == "instances" and term.element:
            yield Unknown("instance", (index(term, reader),))


def _terms_among(value: Value, through_functions: bool) -> Iterator[Unknown]:
    """The value's members that are terms, at any depth, and what stands for the members of those."""
    pending, seen = [value], set()
    for part in pending:
        if type(part) in SCALAR_TYPES or id(part) in seen or (type(part) is LazyObject and not through_functions):
            continue
        seen.add(id(part))
        if not isinstance(part, Unknown):
            pending += part.values() if isinstance(part, dict) else parts_of(part)
            continue
        yield part
        if part.op == "for":
            pending += part.args[3:4]
        elif part.op == MARKED or (through_functions and traits_of(part.op).takes is Takes.MEMBERS):
            pending += part.args[part.op == "conditional" :]
    spend(len(seen) >> 2)


def _with_instances(values: Sequence[Value]) -> Iterator[Unknown]:
    for value in values:
        for each in value if type(value) is tuple else (value,):
            if type(each) is Unknown and each.element:
                if each.op == "instances":
                    yield each
                elif traits_of(each.op).takes:
                    yield from _with_instances(each.args)
