"""Which parts of an expression are sure to be evaluated, so that their failure is its failure."""

from __future__ import annotations

from collections.abc import Iterator

from bot.hcl.syntax import Call, Conditional, Expression, For
from bot.hcl.syntax.traversals import children


def is_catching(expression: Expression) -> bool:
    return isinstance(expression, Call) and expression.name in ("try", "can")


def parts(expression: Expression) -> Iterator[tuple[Expression, bool]]:
    """Every part, outer ones first, with whether it may fail and the whole not."""
    pending = [(expression, False)]
    while pending:
        part, is_guarded = pending.pop()
        yield part, is_guarded
        for position, child in enumerate(children(part)):
            is_skipped = isinstance(part, Conditional | For) and position > 0
            pending.append((child, is_guarded or is_catching(part) or is_skipped))


def may_fail_quietly(expression: Expression) -> bool:
    """Whether any function that it calls stands where its failure may not count."""
    return any(is_guarded and isinstance(part, Call) for part, is_guarded in parts(expression))
