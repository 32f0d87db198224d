"""The instances that a root's import blocks name."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct

from bot.hcl.evaluation import Scope, evaluate
from bot.hcl.syntax import Expression, GetAttr, Index, Literal
from bot.hcl.syntax.traversals import traversal
from bot.hcl.values import EvaluationError
from bot.terraform.addresses import Address, InvalidAddress, parse_address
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
        scopes = [root.scope.hcl]
        if repeated := block.declaration.arguments.get("for_each"):
            items = items_of(evaluate_or_unknown(repeated, root.scope.hcl))
            scopes = [root.scope.hcl.child({"each": {"key": key, "value": value}}) for key, value in items]
        for scope in scopes:
            try:
                yield ImportTarget(
                    parse_address(traversal(_with_keys(block.to.attribute.static_expression, scope))), block, scope
                )
            except (InvalidAddress, EvaluationError):
                continue


def _with_keys(expression: Expression, scope: Scope) -> Expression:
    if isinstance(expression, GetAttr):
        return GetAttr(_with_keys(expression.target, scope), expression.name)
    if isinstance(expression, Index):
        key = evaluate(expression.key, scope)
        return Index(_with_keys(expression.target, scope), Literal(key if isinstance(key, int | str) else None))
    return expression
