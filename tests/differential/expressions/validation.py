"""Random calls on variables of each type, as `terraform validate` and our evaluator judge them.

TF_TOOLS=PREFIX python -m tests.differential.expressions.validation 20000 1    # the count and the seed
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from bot.hcl.evaluation import Budget, Scope, constant, evaluate
from bot.hcl.evaluation.scope import Phase
from bot.hcl.evaluation.type_constraints import parse_type
from bot.hcl.functions import STANDARD
from bot.hcl.syntax.parse import parse_expression
from bot.hcl.values import EvaluationError, Unknown
from bot.hcl.values.types import typed

TYPES = {
    "any": "any",
    "text": "string",
    "number": "number",
    "flag": "bool",
    "list": "list(string)",
    "set": "set(string)",
    "map": "map(string)",
    "object": "object({ a = string })",
    "rows": "list(map(string))",
}
OPERANDS = [*(f"var.{name}" for name in TYPES), *["var.any"] * 3, '"a"', "1", "1.5", "null", '["a"]', "{ a = 1 }"]
OPERANDS += ["[var.any]", "[var.list]", '"a-${var.any}"', "[]"]
# Terraform lacks the others.
FUNCTIONS = sorted(STANDARD.keys() - {"cidrcontains", "base64gunzip", "urldecode"})


def calls(seed, count):
    dice, found = random.Random(seed), {}
    for _ in range(count):
        function = STANDARD[dice.choice(FUNCTIONS)]
        operands = dice.choices(OPERANDS, k=len(function.readers) + (dice.randrange(3) if function.rest else 0))
        found[f"{function.name}({', '.join(operands)}{'...' if operands and dice.random() < 0.03 else ''})"] = None
    return [*found]


def we_refuse(text):
    variables = {
        name: typed(Unknown.of(name), parse_type(parse_expression(type), constant)) for name, type in TYPES.items()
    }
    scope = Scope(lambda _: variables, STANDARD, Budget())
    scope.phase, scope.waits = Phase.VALIDATE, lambda _: True
    try:
        evaluate(parse_expression(text), scope)
    except EvaluationError as error:
        return not error.is_by_cases
    return False


def refused(tool, texts):
    with tempfile.TemporaryDirectory() as directory:
        lines = "".join(f"x{place} = {text}\n" for place, text in enumerate(texts))
        variables = "".join(f'variable "{name}" {{ type = {type} }}\n' for name, type in TYPES.items())
        Path(directory, "main.tf").write_text(f"locals {{\n{lines}}}\n{variables}")
        Path(directory, "cli.tfrc").touch()
        validation = subprocess.run(
            [Path(os.environ["TF_TOOLS"], "bin", tool).absolute(), "validate", "-json"],
            cwd=directory,
            env={"CHECKPOINT_DISABLE": "1", "HOME": directory, "TF_CLI_CONFIG_FILE": "cli.tfrc"},
            capture_output=True,
            timeout=600,
        )
    errors = (each for each in json.loads(validation.stdout)["diagnostics"] if each["severity"] == "error")
    return {texts[each["range"]["start"]["line"] - 2] for each in errors}


def compared(tool, texts):
    """Those that the tool refuses, and those that we do."""
    theirs = set().union(*(refused(tool, texts[start : start + 300]) for start in range(0, len(texts), 300)))
    return theirs, {*filter(we_refuse, texts)}


if __name__ == "__main__":
    asked = calls(int(sys.argv[2]), int(sys.argv[1]))
    theirs, ours = compared("terraform", asked)
    for text in sorted(theirs ^ ours):
        print("false" if text in ours else "missed", text)
    print(f"{len(asked)} calls: {len(theirs & ours)} of {len(theirs)} refusals found, {len(ours - theirs)} false")
