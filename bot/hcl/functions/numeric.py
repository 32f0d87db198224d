"""Functions on numbers."""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal
from functools import partial, reduce

from bot.hcl.functions.signature import Family, Undetermined, integer, known, number, ordered, present
from bot.hcl.values import EvaluationError, ListValue, Value
from bot.hcl.values.numbers import MAX_EXPONENT, Number, tidy, to_number
from bot.hcl.values.operators import arithmetic, negative
from bot.hcl.values.types import ANY_LIST, NUMBER
from bot.limits import LimitExceeded

FUNCTIONS = Family()
define = FUNCTIONS.define

# Terraform's own limit.
_MAX_RANGE_LENGTH = 1024
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

define("abs", number)(lambda value: negative(value) if value < 0 else value)
define("ceil", number)(lambda value: math.ceil(_bounded(value)))
define("floor", number)(lambda value: math.floor(_bounded(value)))
define("signum", integer)(lambda value: (value > 0) - (value < 0))
define("min", number, rest=number, blames_call=True)(lambda *values: min(values))
define("max", number, rest=number, blames_call=True)(lambda *values: max(values))
define("pow", number, number)(lambda base, power: _in_doubles(math.pow, base, power))


def _bounded(value: Number) -> Number:
    return tidy(value) if isinstance(value, Decimal) else value


def _in_doubles(operation: Callable[[float, float], float], left: Number, right: Number) -> Number:
    try:
        result = operation(float(left), float(right))
    except (ValueError, ArithmeticError):
        raise Undetermined from None  # Terraform gives an infinity for some of these, and an error for others.
    if not math.isfinite(result):
        raise Undetermined
    return tidy(Decimal(repr(result)))


@define("log", number, number)
def log(value: Number, base: Number) -> Value:
    result = _in_doubles(math.log, value, base)
    # Go's logarithm and C's can differ in the last bit, which would tip `ceil` or `floor` at an exact power.
    if base not in (2, 10) and value not in (1, base) and math.isclose(result, round(result)):
        raise Undetermined
    return result


@define("sum", known)
def sum_(items: Value) -> Value:
    addends: list[Value] = [to_number(item) for item in ordered(items)]
    if not addends:
        raise EvaluationError("sum cannot add up an empty list")
    return reduce(partial(arithmetic, "+"), addends)


@define("range", number, rest=number, of=NUMBER, returns=ANY_LIST, blames_call=True)
def range_(*bounds: Number) -> Value:
    if len(bounds) > 3:
        raise EvaluationError("range takes one, two or three arguments")
    current, end = (0, bounds[0]) if len(bounds) == 1 else bounds[:2]
    step = bounds[2] if len(bounds) == 3 else -1 if end < current else 1
    if end > current if step < 0 else end < current:
        raise EvaluationError("the step of range leads away from its end")
    items: list[Value] = []
    while current > end if step < 0 else current < end:
        if len(items) == _MAX_RANGE_LENGTH:
            raise EvaluationError(f"range gives at most {_MAX_RANGE_LENGTH} values")
        items.append(current)
        current = to_number(arithmetic("+", current, step))
    return ListValue(items)


@define("parseint", present, integer)
def parseint(spelling: Value, base: int) -> Value:
    if not isinstance(spelling, str) or not 2 <= base <= len(_DIGITS):
        raise EvaluationError("parseint takes a string and a base from 2 to 62")
    if len(spelling) > MAX_EXPONENT:
        raise LimitExceeded(f"a number has more than {MAX_EXPONENT:,} digits")
    unsigned = spelling[1:] if spelling.startswith(("+", "-")) else spelling
    digits = [_DIGITS.find(digit, 0, base) for digit in (unsigned.lower() if base <= 36 else unsigned)]
    if not digits or -1 in digits or not unsigned.isascii():
        raise EvaluationError(f"the string is not a whole number in base {base}")
    magnitude = reduce(lambda total, digit: total * base + digit, digits)
    return -magnitude if spelling.startswith("-") else magnitude
