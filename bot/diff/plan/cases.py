"""Splits two values on the conditions that cannot be computed, such as which workspace it is."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from bot.diff.plan.differences import pending
from bot.hcl.evaluation.substitution import Assumption, terms_in
from bot.hcl.values import FAILURE, SCALAR_TYPES, SetValue, Unknown, Value
from bot.providers.edits import REPEATED
from bot.terraform.config.declarations import Repeatable
from bot.terraform.eval.arguments import evaluate_or_unknown, items_of
from bot.terraform.eval.instances import Instance

MOST_CASES = 32
# A split that settles neither of its cases is a fork. Past this many, the cases would be too many to finish.
_MOST_FORKS = 5
# Each case rebuilds the values, and larger ones do not become computable by a few conditions.
MOST_TERMS = 300


class _Case(Struct, frozen=True):
    old: Value
    new: Value
    repetitions: tuple[Value, ...]
    forks: int

    @property
    def can_be(self) -> bool:
        return self.old is not FAILURE and self.new is not FAILURE and not any(map(_makes_nothing, self.repetitions))

    def assuming(self, assume: Assumption) -> _Case:
        return _Case(assume(self.old), assume(self.new), tuple(map(assume, self.repetitions)), self.forks)


class Cases:
    """Splits values for one plan. Its instances share most of their terms and conditions, so each is assumed once."""

    def __init__(self, digest: Callable[[Value], bytes]) -> None:
        self._digest = digest
        self._assumptions: dict[tuple[Unknown, bool], Assumption] = {}
        self._conditions: dict[tuple[bytes, bytes], Unknown | None] = {}
        self._large: dict[bytes, bool] = {}

    def __call__(self, old: Value, new: Value, repetitions: Sequence[Value]) -> Iterator[tuple[Value, Value]]:
        """Both values in each case in which they can be computed and none of the repetitions is empty."""
        whole = _Case(old, new, tuple(filter(self._may_prove_empty, repetitions)), 0)
        if self._is_large((old, new)):
            yield _expanded(old), _expanded(new)
            return
        # Depth first and the settled case first, so that a caller who needs only a few pays for few splits.
        waiting, splits = [whole] if whole.can_be else [], 0
        while waiting:
            case = waiting.pop()
            condition = self._condition(case) if splits < MOST_CASES and case.forks < _MOST_FORKS else None
            if condition is None:
                yield _expanded(case.old), _expanded(case.new)
                continue
            splits += 1
            both = (case.assuming(self._assuming(condition, holds)) for holds in (False, True))
            halves = sorted((half for half in both if half.can_be), key=lambda half: self._condition(half) is None)
            is_fork = len(halves) == 2 and self._condition(halves[1]) is not None
            waiting += [replace(half, forks=half.forks + is_fork) for half in halves]

    def _assuming(self, condition: Unknown, holds: bool) -> Assumption:
        if (condition, holds) not in self._assumptions:
            self._assumptions[condition, holds] = _holding(condition) if holds else Assumption(condition, False)
        return self._assumptions[condition, holds]

    def _condition(self, case: _Case) -> Unknown | None:
        digests = self._digest(case.old), self._digest(case.new)
        if digests not in self._conditions:
            self._conditions[digests] = None if digests[0] == digests[1] else _open_condition(case.old, case.new)
        return self._conditions[digests]

    def _may_prove_empty(self, repetition: Value) -> bool:
        return not self._is_large(repetition) if isinstance(repetition, Unknown) else _makes_nothing(repetition)

    def _is_large(self, value: Value) -> bool:
        digest, large = self._digest, self._large
        if (whole := digest(value)) not in large:
            terms = enumerate(terms_in(value))
            large[whole] = any(count == MOST_TERMS or large.get(digest(term)) for count, term in terms)
        return large[whole]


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


def _holding(condition: Unknown) -> Assumption:
    """If `x == "a"` holds, then all else that is made from x follows."""
    match condition.op, condition.args:
        case "==", (Unknown() as subject, value) if type(value) in SCALAR_TYPES:
            return Assumption(subject, value)
    return Assumption(condition, True)


def _makes_nothing(repetition: Value) -> bool:
    return repetition is FAILURE or (isinstance(repetition, int | tuple | dict | SetValue) and not repetition)
