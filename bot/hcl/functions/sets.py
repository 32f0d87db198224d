"""Functions on sets."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence

from bot.hcl.functions.signature import Family, any_list, any_set, known, present
from bot.hcl.values import ListValue, SetValue, Value, fingerprint
from bot.hcl.values.budget import spend
from bot.hcl.values.conversion import element_type, empty, unify_values
from bot.hcl.values.types import ANY

FUNCTIONS = Family()
define = FUNCTIONS.define


@define("setunion", any_set, rest=any_set, waits_for_parts=True)
def setunion(*sets: SetValue) -> Value:
    alike = _of_common_type(sets)
    return _like(alike[0], (member for each in alike for member in each))


@define("setintersection", any_set, rest=any_set, waits_for_parts=True)
def setintersection(*sets: SetValue) -> Value:
    if all(sets):
        known(sets)
    first, *others = _of_common_type(sets)
    shared = set(map(fingerprint, first)).intersection(*(map(fingerprint, other) for other in others))
    return _like(first, (member for member in first if fingerprint(member) in shared))


@define("setsubtract", any_set, any_set, waits_for_parts=True)
def setsubtract(*sets: SetValue) -> Value:
    if all(sets):
        known(sets)
    first, second = _of_common_type(sets)
    unwanted = set(map(fingerprint, second))
    return _like(first, (member for member in first if fingerprint(member) not in unwanted))


def _like(model: SetValue, members: Iterable[Value]) -> Value:
    return SetValue(members) or empty(SetValue, element_type(model))


def _of_common_type(sets: Sequence[SetValue]) -> list[SetValue]:
    return [each for each in unify_values(sets) if isinstance(each, SetValue)]


@define("setproduct", present, present, rest=present, of=ANY, marked_by_parts=0)
def setproduct(*arguments: Value) -> Value:
    factors = [each.members if isinstance(each, SetValue) else any_list(each) for each in arguments]
    spend(math.prod(map(len, factors)) * len(factors))
    product = itertools.product(*factors)
    return SetValue(product) if any(isinstance(each, SetValue) for each in arguments) else ListValue(product)
