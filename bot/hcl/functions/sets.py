"""Functions on sets."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from bot.hcl.budget import spend
from bot.hcl.conversion import unify_values
from bot.hcl.functions.signature import Family, Undetermined, any_list, any_set, known, present
from bot.hcl.values import ListValue, SetValue, Value, fingerprint, is_known

FUNCTIONS = Family()
define = FUNCTIONS.define


@define("setunion", any_set, rest=any_set)
def setunion(*sets: SetValue) -> Value:
    return SetValue(member for each in _of_common_type(sets) for member in each)


@define("setintersection", any_set, rest=any_set)
def setintersection(*sets: SetValue) -> Value:
    if not all(sets):
        return SetValue()
    known(sets)
    first, *others = _of_common_type(sets)
    shared = set(map(fingerprint, first)).intersection(*(map(fingerprint, other) for other in others))
    return SetValue(member for member in first if fingerprint(member) in shared)


@define("setsubtract", any_set, any_set)
def setsubtract(*sets: SetValue) -> Value:
    if all(sets) and not is_known(sets):
        raise Undetermined
    first, second = _of_common_type(sets)
    unwanted = set(map(fingerprint, second))
    return SetValue(member for member in first if fingerprint(member) not in unwanted)


def _of_common_type(sets: Sequence[SetValue]) -> list[SetValue]:
    return [each for each in unify_values(sets) if isinstance(each, SetValue)]


@define("setproduct", present, present, rest=present)
def setproduct(*arguments: Value) -> Value:
    factors = [each.members if isinstance(each, SetValue) else any_list(each) for each in arguments]
    spend(math.prod(map(len, factors)) * len(factors))
    product = itertools.product(*factors)
    return SetValue(product) if any(isinstance(each, SetValue) for each in arguments) else ListValue(product)
