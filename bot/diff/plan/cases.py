"""Splits two values on the conditions that cannot be computed, such as which workspace it is."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

from bot.diff.plan.differences import pending
from bot.diff.plan.substitution import Assumption, terms_in
from bot.hcl.values import FAILURE, SCALAR_TYPES, SetValue, Unknown, Value, fingerprint
from bot.providers.edits import REPEATED
from bot.terraform.config.declarations import Repeatable
from bot.terraform.eval.arguments import evaluate_or_unknown, items_of
from bot.terraform.eval.instances import Instance

MOST_CASES = 32
# Each case rebuilds the values, and larger ones do not become computable by a few conditions.
MOST_TERMS = 500


def cases(old: Value, new: Value, repetitions: Iterable[Value]) -> Iterator[tuple[Value, Value]]:
    """Both values in each case in which they can be computed and none of the repetitions is empty."""
    if _is_large((old, new)):
        yield _expanded(old), _expanded(new)
        return
    open_ones = filter(_may_prove_empty, repetitions)
    waiting: list[tuple[Value, Value, tuple[Value, ...]]] = [(old, new, tuple(open_ones))]
    for old, new, repetitions in waiting:
        if old is FAILURE or new is FAILURE or any(map(_makes_nothing, repetitions)):
            continue
        is_settled = len(waiting) >= 2 * MOST_CASES or fingerprint(old) == fingerprint(new)
        condition = None if is_settled else _open_condition(old, new)
        if condition is None:
            yield _expanded(old), _expanded(new)
            continue
        for assume in (_holding(condition), Assumption(condition, False)):
            waiting.append((assume(old), assume(new), tuple(map(assume, repetitions))))


def repetitions_of(instance: Instance) -> Iterator[Value]:
    """The values of `count` and `for_each` on its block and on the calls around it."""
    scope = instance.scope
    block: Repeatable | None = instance.block
    while block:
        if block.repetition:
            yield evaluate_or_unknown(block.repetition[1], scope.hcl)
        scope, block = scope.parent or scope, scope.node.call


def with_known_blocks(arguments: dict[str, Value]) -> dict[str, Value]:
    """Makes the blocks of each `dynamic` block whose collection has become known."""
    entries = ((name, _expanded(member)) for name, member in arguments.items())
    return {name: member for name, member in entries if member is not None or arguments[name] is None}


def _expanded(value: Value) -> Value:
    if type(value) is dict:
        return with_known_blocks(value)
    if type(value) is not tuple or not any(type(member) is dict for member in value):
        return value
    blocks: list[Value] = []
    for block in value:
        if isinstance(block, dict) and REPEATED in block and not isinstance(block[REPEATED], Unknown):
            content = {name: member for name, member in block.items() if name != REPEATED}
            current = Unknown("key", (block[REPEATED],))
            blocks += [Assumption(current, key)(content) for key, _ in items_of(block[REPEATED])]
        else:
            blocks.append(block)
    return tuple(map(_expanded, blocks)) or None


def _open_condition(old: Value, new: Value) -> Unknown | None:
    """The first test in a conditional that only one side has."""
    sides = [
        {term: None for term in terms_in(value) if term.op == "conditional" and not pending(term.args[0])}
        for value in (old, new)
    ]
    for choice in (term for term in (*sides[0], *sides[1]) if term not in sides[0] or term not in sides[1]):
        condition = choice.args[0]
        assert isinstance(condition, Unknown)
        while condition.op in ("!", "&&", "||") and isinstance(condition.args[0], Unknown):
            condition = condition.args[0]
        return condition
    return None


def _is_large(value: Value) -> bool:
    return any(True for _ in islice(terms_in(value), MOST_TERMS, None))


def _may_prove_empty(repetition: Value) -> bool:
    return not _is_large_term(repetition) if isinstance(repetition, Unknown) else _makes_nothing(repetition)


@lru_cache(maxsize=8)
def _is_large_term(repetition: Unknown) -> bool:
    """All instances of a block ask this of its one repetition. Few are kept, as a term can hold on to its root."""
    return _is_large(repetition)


def _holding(condition: Unknown) -> Assumption:
    """If `x == "a"` holds, then all else that is made from x follows."""
    match condition.op, condition.args:
        case "==", (Unknown() as subject, value) if type(value) in SCALAR_TYPES:
            return Assumption(subject, value)
    return Assumption(condition, True)


def _makes_nothing(repetition: Value) -> bool:
    return repetition is FAILURE or (isinstance(repetition, int | tuple | dict | SetValue) and not repetition)
