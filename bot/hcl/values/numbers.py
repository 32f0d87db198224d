"""Terraform's numbers are binary floats of 512 bits. A Decimal here is the shortest spelling of one."""

from __future__ import annotations

from decimal import Context, Decimal
from fractions import Fraction
from typing import TypeAlias

from bot.hcl.values import EvaluationError, Value, describe
from bot.hcl.values.budget import spend
from bot.limits import LimitExceeded
from bot.patterns import deferred

Number: TypeAlias = int | Decimal

MAX_EXPONENT = 1000
_PRECISION_BITS = 512
_PRECISION_DIGITS = 156
_STEPS_PER_ROUNDING = 50
EXACT_INTEGERS = 1 << _PRECISION_BITS
_SPELLING = deferred(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")


def to_number(value: Value) -> Number:
    if type(value) is int or type(value) is Decimal:
        return value
    if isinstance(value, str) and _SPELLING.fullmatch(value):
        return parse_number(value)
    raise EvaluationError(f"a number is required, not {describe(value)}", subject=value)


def to_integer(value: Value) -> int:
    number = to_number(value)
    if not isinstance(number, int):
        raise EvaluationError("a whole number is required")
    return number


def parse_number(spelling: str) -> Number:
    if len(spelling) > 2 * MAX_EXPONENT or len(spelling.lower().partition("e")[2].lstrip("+-0")) > 9:
        raise _too_large()
    return tidy(Decimal(spelling))


def tidy(number: Decimal) -> Number:
    """Makes a whole number an int."""
    if number and abs(number.adjusted()) > MAX_EXPONENT:
        raise _too_large()
    return int(number) if number == number.to_integral_value() else number


def exact(number: Number) -> Fraction:
    """The binary float that the number stands for."""
    return _nearest_float(Fraction(tidy(number) if isinstance(number, Decimal) else number))


def rounded(result: Fraction) -> Number:
    spend(_STEPS_PER_ROUNDING)
    target = _nearest_float(result)
    if target.denominator == 1:
        return tidy(Decimal(target.numerator))
    numerator, denominator = Decimal(target.numerator), Decimal(target.denominator)
    fewest, most = 1, _PRECISION_DIGITS
    while fewest < most:
        digits = (fewest + most) // 2
        if _nearest_float(Fraction(Context(prec=digits).divide(numerator, denominator))) == target:
            most = digits
        else:
            fewest = digits + 1
    return tidy(Context(prec=most).divide(numerator, denominator))


def _nearest_float(number: Fraction) -> Fraction:
    numerator, denominator = abs(number.numerator), number.denominator
    if numerator < EXACT_INTEGERS and denominator.bit_count() == 1:
        return number
    scale = Fraction(2) ** (_PRECISION_BITS - numerator.bit_length() + denominator.bit_length())
    if abs(number * scale) >= EXACT_INTEGERS:
        scale /= 2
    return round(number * scale) / scale


def _too_large() -> LimitExceeded:
    return LimitExceeded(f"a number has more than {MAX_EXPONENT:,} digits before or after its point")
