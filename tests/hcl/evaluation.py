"""Evaluates a snippet in which `u`, `v` and `w` are unknown."""

from bot.hcl.evaluation import Budget, Scope, evaluate
from bot.hcl.functions import STANDARD
from bot.hcl.syntax.parse import parse_expression
from bot.hcl.values import EvaluationError, Unknown


def run(expression, functions=STANDARD, budget=None, **given):
    names = {**{name: Unknown.of(name) for name in "uvw"}, **given}

    def variable(name):
        if name not in names:
            raise EvaluationError(f"no variable {name}")
        return names[name]

    parsed = parse_expression(expression) if isinstance(expression, str) else expression
    return evaluate(parsed, Scope(variable, functions, budget or Budget()))
