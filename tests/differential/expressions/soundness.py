"""Hide one part of an expression behind an unknown: what is still known of the result must not change."""

import random

import msgspec

from bot.hcl import syntax
from bot.hcl.syntax.parse import parse_expression
from bot.hcl.values import EvaluationError, SetValue, Unknown, is_known, to_text
from tests.hcl.evaluation import run

_PARTS_HIDDEN = 4


def _variants(node):
    """Each part of the node, with the node that has `u` in its place."""
    if isinstance(node, syntax.Expression):
        yield node, syntax.Variable("u")
    if isinstance(node, tuple):
        for position, item in enumerate(node):
            for part, changed in _variants(item):
                yield part, (*node[:position], changed, *node[position + 1 :])
    elif isinstance(node, msgspec.Struct):
        for name in node.__struct_fields__:
            for part, changed in _variants(getattr(node, name)):
                if name != "loop" or isinstance(changed, syntax.For):
                    yield part, msgspec.structs.replace(node, **{name: changed})


def _has_a_value(part):
    try:
        return is_known(run(part))
    except EvaluationError:
        return False


def allows(claim, actual):
    """Leaves aside what unification with the unknown's own type would change: 1 or "1", a tuple or a list."""
    if isinstance(claim, Unknown):
        return claim.op != "conditional" or any(allows(branch, actual) for branch in claim.args[1:])
    if isinstance(claim, dict):
        return (
            isinstance(actual, dict) and set(claim) == set(actual) and all(allows(claim[k], actual[k]) for k in claim)
        )
    if not isinstance(claim, tuple | SetValue):
        if claim is None or actual is None or isinstance(actual, tuple | dict | SetValue):
            return claim is actual
        return to_text(claim) == to_text(actual)
    if not isinstance(actual, tuple | SetValue):
        return False
    if isinstance(claim, SetValue) or isinstance(actual, SetValue):
        fits = [[allows(member, real) for real in actual] for member in claim]
        return all(map(any, fits)) and all(any(row[at] for row in fits) for at in range(len(actual)))
    return len(claim) == len(actual) and all(map(allows, claim, actual))


def trials(text, seed):
    """Yields (hidden part, claim, actual value). The claim is the error, if hiding the part caused one."""
    expression = parse_expression(text)
    if not _has_a_value(expression):
        return
    actual = run(expression)
    variants = list(_variants(expression))[1:]
    for part, changed in random.Random(seed).sample(variants, min(_PARTS_HIDDEN, len(variants))):
        if _has_a_value(part):
            try:
                yield part, run(changed), actual
            except EvaluationError as error:
                yield part, error, actual


def is_sound(claim, actual):
    return not isinstance(claim, EvaluationError) and allows(claim, actual)
