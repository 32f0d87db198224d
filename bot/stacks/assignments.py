"""The values of `-var` and `TF_VAR_`, which are text until the variable's type says how to read them."""

from __future__ import annotations

from bot.hcl.evaluation import constant
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.syntax.parse import parse_expression
from bot.hcl.values import EvaluationError, Unknown, Value
from bot.hcl.values.types import ANY, Simple
from bot.limits import LimitExceeded
from bot.terraform.config.declarations import InputVariable
from bot.terraform.config.description import Assignment
from bot.terraform.config.inputs import Input


def value_of(assignment: Assignment, variable: InputVariable | None) -> Value:
    unknown = Unknown.of(Input(f"var.{assignment.name}"))
    if assignment.text is None:
        return unknown
    try:
        # Without the declaration, it is not known whether such a text is read as a collection.
        if not variable and assignment.text.lstrip().startswith(("[", "{")):
            return unknown
        wanted = variable.type if variable else None
        is_text = wanted is None or (isinstance(wanted, Simple) and wanted is not ANY)
        return assignment.text if is_text else constant(parse_expression(assignment.text))
    except (EvaluationError, HclSyntaxError, LimitExceeded):
        return unknown
