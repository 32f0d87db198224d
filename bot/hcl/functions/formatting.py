"""`format` and `formatlist`, whose verbs follow Go's."""

from __future__ import annotations

from decimal import Context, Decimal

from msgspec import Struct

from bot.hcl.functions.encoding import jsonencode
from bot.hcl.functions.signature import Family, anything, big_integer, determined, known, number, ordered, text
from bot.hcl.functions.strings import characters
from bot.hcl.values import EvaluationError, ListValue, SetValue, Unknown, Value, terms, to_text
from bot.hcl.values.budget import spend, spend_on_text
from bot.hcl.values.conversion import to_bool
from bot.hcl.values.numbers import Number, exact
from bot.hcl.values.types import ANY_LIST, STRING
from bot.limits import LimitExceeded
from bot.patterns import deferred

FUNCTIONS = Family()
define = FUNCTIONS.define

MAX_FIELD_WIDTH = 4096
_PIECE = deferred(
    r"(?P<literal>[^%]+)|(?P<percent>%%)"
    r"|%(?P<flags>[-+# 0]*)(?P<width>[1-9][0-9]*)?(?:\.(?P<precision>[0-9]*))?"
    r"(?:\[(?P<position>[1-9][0-9]*)\])?(?P<letter>[a-zA-Z]?)"
)
_BASE_PREFIXES = {"d": "", "b": "0b", "o": "0", "x": "0x", "X": "0X"}


class _Verb(Struct, frozen=True):
    flags: str
    width: int
    precision: int | None
    letter: str


@define("format", text, rest=anything, returns=STRING, is_never_null=True, waits_for_parts=True, blames_call=True)
def format_(specification: str, *arguments: Value) -> Value:
    parts: list[Value] = []
    position = highest = 0
    for piece in _PIECE.finditer(specification):
        spend(1)
        if piece["literal"] or piece["percent"]:
            parts.append(piece["literal"] or "%")
            continue
        position = _size(piece["position"]) or position + 1
        highest = max(highest, position)
        if position > len(arguments):
            raise EvaluationError("format has too few arguments")
        argument = arguments[position - 1]
        precision = None if piece["precision"] is None else _size(piece["precision"])
        verb = _Verb(piece["flags"], _size(piece["width"]), precision, piece["letter"])
        if isinstance(argument, Unknown) and verb == _Verb("", 0, None, "s"):
            parts.append(argument)  # So that it equals the same thing written as a template.
        else:
            parts.append(spelled := _formatted(verb, known(argument)))
            spend_on_text(len(spelled))
    if highest < len(arguments):
        raise EvaluationError("format has too many arguments")
    return terms.template(parts)


@define("formatlist", text, rest=determined, of=STRING, returns=ANY_LIST, waits_for_parts=True, blames_call=True)
def formatlist(specification: str, *arguments: Value) -> Value:
    columns = [ordered(argument) if isinstance(argument, SetValue) else argument for argument in arguments]
    lengths = {len(column) for column in columns if isinstance(column, tuple)}
    if len(lengths) > 1:
        raise EvaluationError("the lists given to formatlist differ in length")
    return ListValue(
        FUNCTIONS["format"](specification, *(each[row] if isinstance(each, tuple) else each for each in columns))
        for row in range(max(lengths, default=1))
    )


def _size(digits: str | None) -> int:
    if digits and (len(digits) > 9 or int(digits) > MAX_FIELD_WIDTH):
        raise LimitExceeded(f"a width, a precision or a position in a format is over {MAX_FIELD_WIDTH:,}")
    return int(digits or 0)


def _formatted(verb: _Verb, value: Value) -> str:
    match verb.letter:
        case "v":
            return _padded(verb, jsonencode(value) if "#" in verb.flags else _default_form(value))
        case "t":
            return to_text(to_bool(value))
        case "s" | "q":
            string = "".join(characters(text(value))[: verb.precision]) if verb.precision else text(value)
            return _padded(verb, jsonencode(string) if verb.letter == "q" else string)
        case "d" | "b" | "o" | "x" | "X":
            return _integer(verb, big_integer(value))
        case "e" | "E" | "f" | "g" | "G":
            return _signed(verb, number(value) < 0, "", _float(verb.letter, verb.precision, number(value)), True)
    raise EvaluationError("the format has an invalid verb")


def _default_form(value: Value) -> str:
    if type(value) is int or type(value) is Decimal:
        return ("-" if value < 0 else "") + _float("g", None, value)
    return value if isinstance(value, str) else jsonencode(value)


def _padded(verb: _Verb, string: str) -> str:
    padding = ("0" if "0" in verb.flags else " ") * (verb.width and verb.width - len(characters(string)))
    return string + padding if "-" in verb.flags else padding + string


def _integer(verb: _Verb, value: int) -> str:
    if value == 0 and verb.precision == 0:
        return ""
    digits = format(abs(value), verb.letter).rjust(verb.precision or 0, "0")
    prefix = _BASE_PREFIXES[verb.letter] if "#" in verb.flags else ""
    return _signed(verb, value < 0, prefix, digits, verb.precision is None)


def _signed(verb: _Verb, negative: bool, prefix: str, digits: str, may_fill: bool) -> str:
    head = ("-" if negative else "+" if "+" in verb.flags else " " if " " in verb.flags else "") + prefix
    if "-" in verb.flags:
        return (head + digits).ljust(verb.width)
    if "0" in verb.flags and may_fill:
        return head + digits.rjust(verb.width - len(head), "0")
    return (head + digits).rjust(verb.width)


def _float(letter: str, precision: int | None, value: Number) -> str:
    """The magnitude alone. Digits are rounded from the binary number, so 2.675 may give 2.67."""
    if letter in "gG" and precision is None:
        return _general(letter, Decimal(value).copy_abs(), 6)
    binary = abs(exact(value))
    # Dividing by 2^n adds at most n digits, so this is exact.
    context = Context(prec=binary.numerator.bit_length() + binary.denominator.bit_length())
    magnitude = context.divide(binary.numerator, binary.denominator)
    places = 6 if precision is None else precision
    if letter == "f":
        return format(magnitude, f".{places}f")
    if letter in "eE":
        return _scientific(letter, magnitude, places)
    return _general(letter, Context(prec=places or 1).plus(magnitude), places or 1)


def _general(letter: str, magnitude: Decimal, threshold: int) -> str:
    if -4 <= magnitude.adjusted() < threshold or not magnitude:
        return to_text(magnitude)
    significant = len("".join(map(str, magnitude.as_tuple().digits)).rstrip("0"))
    return _scientific("e" if letter == "g" else "E", magnitude, significant - 1)


def _scientific(letter: str, magnitude: Decimal, places: int) -> str:
    mantissa, exponent = format(magnitude, f".{places}e").split("e")
    return f"{mantissa}{letter}{int(exponent) if magnitude else 0:+03d}"
