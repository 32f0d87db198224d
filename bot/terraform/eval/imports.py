"""The instances that a root's import blocks name."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress

from msgspec import Struct

from bot.hcl.evaluation import Scope, evaluate
from bot.hcl.syntax import Expression, GetAttr, Index, Literal
from bot.hcl.syntax.traversals import traversal
from bot.hcl.values import EvaluationError, SetValue, describe
from bot.terraform.addresses import Address, InvalidAddress, parse_address
from bot.terraform.config.declarations import Argument, Declaration
from bot.terraform.config.refactoring import Import
from bot.terraform.eval.arguments import evaluate_or_unknown, items_of
from bot.terraform.eval.root import Root


class ImportTarget(Struct, frozen=True):
    address: Address
    block: Import
    scope: Scope


def import_targets(root: Root) -> Iterator[ImportTarget]:
    """The targets whose keys can be computed."""
    for block in root.top.module.imports if root.top.module else ():
        for scope in import_scopes(block.declaration, root.scope.hcl):
            with suppress(InvalidAddress, EvaluationError):
                yield ImportTarget(target_in(block.to, scope), block, scope)


def import_scopes(block: Declaration, scope: Scope) -> list[Scope]:
    """One for each object that the block imports. Its `for_each` may be a list."""
    if not (repeated := block.arguments.get("for_each")):
        return [scope]
    items = items_of(evaluate_or_unknown(repeated, scope))
    return [scope.child({"each": {"key": key, "value": value}}) for key, value in items]


def target_in(to: Argument, scope: Scope) -> Address:
    """Raises InvalidAddress for a key that is not known, and EvaluationError."""
    return parse_address(traversal(_with_keys(to.attribute.static_expression, scope)))


def _with_keys(expression: Expression, scope: Scope) -> Expression:
    if isinstance(expression, GetAttr):
        return GetAttr(_with_keys(expression.target, scope), expression.name)
    if isinstance(expression, Index):
        key = evaluate(expression.key, scope)
        if isinstance(key, tuple | Mapping | SetValue):
            raise EvaluationError(f"an instance key must be a string or a number, not {describe(key)}")
        return Index(_with_keys(expression.target, scope), Literal(key if isinstance(key, int | str) else None))
    return expression
