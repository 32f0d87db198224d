"""What the front ends share in turning a parse tree into syntax nodes, so that they cannot differ in it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import Decimal, InvalidOperation
from enum import Enum, auto
from typing import TypeAlias

from msgspec import Struct

from bot.hcl.syntax import (
    Attribute,
    Binary,
    Body,
    Expression,
    GetAttr,
    HclSyntaxError,
    Index,
    Literal,
    Splat,
    SplatItem,
    Unary,
    Variable,
)
from bot.hcl.syntax.traversals import children
from bot.limits import LimitExceeded

# Of blocks, and of the nodes of one expression. Whatever walks a tree by recursion relies on it.
MAX_NESTING = 128
MAX_NUMBER_DIGITS = 1000

# Short enough to be within the limit on nesting.
DOTTED_NAME = r"[A-Za-z_][A-Za-z0-9_-]*+(?:\.[A-Za-z_][A-Za-z0-9_-]*+){0,16}"

_ASSOCIATIVE = frozenset({"+", "*", "&&", "||"})
_LONGEST_PLAIN_CHAIN = 32
_KEYWORDS = {"true": Literal(True), "false": Literal(False), "null": Literal(None)}

# Reads the text of an expression that starts on the given line.
ExpressionReader: TypeAlias = Callable[[str, int], Expression]


class SplatMark(Enum):
    # `[*]` maps all the steps after it, and `.*` only those written with a dot.
    FULL = auto()
    ATTRIBUTES = auto()


class Subscript(Struct, frozen=True):
    key: Expression
    dotted: bool = False


Step: TypeAlias = str | Subscript | SplatMark


def too_deep() -> LimitExceeded:
    return LimitExceeded(f"HCL is nested more than {MAX_NESTING} levels deep")


def within_nesting_limit(build: Callable[[], Expression], source_length: int) -> Expression:
    try:
        expression = build()
    except RecursionError:
        # Each string within a string costs many frames, so the stack can end before the limit.
        raise LimitExceeded(f"HCL is nested too deeply: {MAX_NESTING} levels at most, and fewer in strings") from None
    # Each level takes at least one character.
    if source_length > MAX_NESTING:
        level = [expression]
        for _ in range(MAX_NESTING):
            if not (level := [child for node in level for child in children(node)]):
                return expression
        raise too_deep()
    return expression


def add_attribute(body: Body, attribute: Attribute) -> None:
    if body.attributes.setdefault(attribute.name, attribute) is not attribute:
        body.duplicates.append(attribute)


def name_or_keyword(name: str, line: int) -> Expression:
    return _KEYWORDS.get(name) or Variable(name, line)


def dotted_name(text: str, line: int) -> Expression:
    name, *steps = text.split(".")
    return apply_steps(name_or_keyword(name, line), steps)


def number(text: str, line: int) -> Literal:
    try:
        value = Decimal(text)
    except InvalidOperation:
        raise HclSyntaxError("this is not a number", line) from None
    if len(text) > MAX_NUMBER_DIGITS or abs(value.adjusted()) > MAX_NUMBER_DIGITS:
        raise LimitExceeded(f"a number has more than {MAX_NUMBER_DIGITS} digits")
    return Literal(int(value) if value == value.to_integral_value() else value)


def unary(operator: str, operand: Expression) -> Expression:
    if operator == "-" and isinstance(operand, Literal):
        if type(operand.value) is int:
            return Literal(-operand.value)
        if isinstance(operand.value, Decimal):
            return Literal(operand.value.copy_negate())
    return Unary(operator, operand)


def chain(first: Expression, rest: Sequence[tuple[str, Expression]]) -> Expression:
    """Operators of one precedence, from the left. A long run of `+` or `||` is balanced, to stay shallow."""
    if len(rest) > _LONGEST_PLAIN_CHAIN:
        operators, operands = zip(*rest, strict=True)
        if len(set(operators)) == 1 and operators[0] in _ASSOCIATIVE:
            return _balanced(operators[0], [first, *operands])
    for operator, operand in rest:
        first = Binary(operator, first, operand)
    return first


def _balanced(operator: str, operands: Sequence[Expression]) -> Expression:
    if len(operands) == 1:
        return operands[0]
    middle = len(operands) // 2
    return Binary(operator, _balanced(operator, operands[:middle]), _balanced(operator, operands[middle:]))


def apply_steps(target: Expression, steps: Sequence[Step]) -> Expression:
    position = 0
    while position < len(steps):
        step = steps[position]
        position += 1
        if isinstance(step, str):
            target = GetAttr(target, step)
        elif isinstance(step, Subscript):
            target = Index(target, step.key)
        else:
            start = position
            while position < len(steps) and (step is SplatMark.FULL or _is_dotted(steps[position])):
                position += 1
            target = Splat(target, apply_steps(SplatItem(), steps[start:position]))
    return target


def _is_dotted(step: Step) -> bool:
    return isinstance(step, str) or (isinstance(step, Subscript) and step.dotted)
