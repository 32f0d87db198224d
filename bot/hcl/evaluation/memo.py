"""Evaluating an argument once for equal inputs, across instances, deployments, roots and both commits.

An expression is a function of what its traversals lead to, and of the files that it reads. So an earlier result stands
wherever these are the same. Since it is the very same object, whatever is computed from it is then quickly matched too.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from functools import partial
from itertools import takewhile

from bot.caching import cached_on_owner
from bot.hcl.evaluation import Function, Scope, evaluate
from bot.hcl.functions import STANDARD
from bot.hcl.syntax import Attribute
from bot.hcl.syntax.traversals import Dynamic, Key, traversals
from bot.hcl.values import FAILURE, EvaluationError, LazyObject, Unknown, Value
from bot.hcl.values.equivalence import Equivalence
from bot.hcl.values.picks import PICK
from bot.hcl.values.terms import or_failure
from bot.limits import LimitExceeded

# Below this, comparing the inputs takes as long as evaluating.
_WORTH_KEEPING_STEPS = 12
_RESULTS_KEPT = 3
_ARGUMENTS_KEPT = 8192

_Path = tuple[str | int, ...]
# A function that depends on its root, its arguments, and what it gave.
_Call = tuple[str, tuple[Value, ...], Value]


class _Result:
    """One evaluation. Its inputs are read only as far as they are compared."""

    __slots__ = ("calls", "inputs", "scope", "steps", "value")

    def __init__(self, scope: Scope) -> None:
        self.scope, self.calls, self.inputs = scope, list[_Call](), list[Value]()
        # Its own, without those of the other arguments that it reads.
        self.steps = 0
        self.value: Value = None


class Memo:
    """The latest results of the arguments that took some work. It belongs to one analysis."""

    def __init__(self) -> None:
        self._results: OrderedDict[object, list[_Result]] = OrderedDict()
        self._applied: dict[Hashable, tuple[Value, Value]] = {}
        self._same = _Interchangeable(_knows_more)
        self._current: _Result | None = None

    def watching(self, functions: Mapping[str, Function]) -> dict[str, Function]:
        """The same functions, of which those that are not alike in every root have their calls noted."""
        own = (name for name, function in functions.items() if function is not STANDARD.get(name))
        return {**functions, **{name: partial(self._noted, name, functions[name]) for name in own}}

    def value_of(self, attribute: Attribute, scope: Scope) -> Value:
        """Raises what `evaluate` does."""
        key = attribute, scope.phase, scope.waits, _instance_of(scope) if scope.bindings else None
        budget, outer, result = scope.budget, self._current, _Result(scope)
        self._current, start = result, budget.remaining
        try:
            if earlier := self._results.get(key):
                found = None
                # An input may fail that the evaluation never comes to.
                with suppress(EvaluationError, LimitExceeded):
                    found = self._matching(earlier, _input_paths(attribute), scope)
                # The cost is that of evaluating, so that a limit does not hang on what was reviewed before.
                budget.remaining, result.calls = start + result.steps, []
                if found:
                    budget.spend(found.steps)
                    return found.value
            result.value = evaluate(attribute.expression, scope)
            result.steps += start - budget.remaining
            if result.steps >= _WORTH_KEEPING_STEPS:
                self._keep(key, result)
            return result.value
        finally:
            self._current = outer
            if outer and outer.scope.budget is budget:
                outer.steps -= start - budget.remaining

    def applied(self, function: Callable[[Value], Value], value: Value) -> Value:
        """For a conversion, which would otherwise make a new object of every result that is shared."""
        if (latest := self._applied.get(function)) is None or latest[0] is not value:
            latest = self._applied[function] = value, function(value)
        return latest[1]

    def _keep(self, key: object, result: _Result) -> None:
        self._results[key] = [result, *self._results.pop(key, ())][:_RESULTS_KEPT]
        if len(self._results) > _ARGUMENTS_KEPT:
            # The comparisons and conversions hold on to values too, so they go with the older half.
            self._same, self._applied = _Interchangeable(_knows_more), {}
            for _ in range(_ARGUMENTS_KEPT // 2):
                self._results.popitem(last=False)

    def _noted(self, name: str, function: Function, *arguments: Value) -> Value:
        result: Value = FAILURE
        try:
            return (result := function(*arguments))
        finally:
            if self._current:
                self._current.calls.append((name, arguments, result))

    def _matching(self, earlier: list[_Result], paths: list[_Path], scope: Scope) -> _Result | None:
        same = self._same
        for position, path in enumerate(paths):
            now, left = _read(scope, path), []
            for result in earlier:
                if len(result.inputs) == position:
                    result.inputs[position:] = [_read(result.scope, path)]
                if (was := result.inputs[position]) is now or same(was, now):
                    left.append(result)
            if not (earlier := left):
                return None
        # Calling again also lets this root note which files it reads.
        for name, arguments, given in earlier[0].calls:
            if not same(given, or_failure(scope.functions[name], *arguments)):
                return None
        return earlier[0]


class _Interchangeable(Equivalence):
    trusts_identity = True

    def _compare(self, old: Value, new: Value) -> bool:
        # A module's outputs are computed only when they are read.
        return type(old) is not LazyObject and super()._compare(old, new)


def _knows_more(term: Unknown, reader: Unknown | None) -> bool:
    """Whether more can be had from it than it shows, as from a resource whose attribute is not yet picked."""
    is_taken = reader is not None and (reader.op in ("keys", "length") or (reader.op == "get" and bool(term.symbol)))
    has_parts = term.element is not None and not is_taken and term.op != PICK
    return has_parts or term.op in ("cycle", "unread") or term.retyping is not None


def _instance_of(scope: Scope) -> tuple[Value, ...]:
    """The keys of the instance and of the dynamic blocks, so that each is matched with its like."""
    bound = (each for each in scope.bindings.values() if isinstance(each, dict | LazyObject))
    keys = (each["key"] if "key" in each else each.get("index") for each in bound)
    return tuple([key if type(key) in (str, int) else None for key in keys])


@cached_on_owner
def _input_paths(attribute: Attribute) -> list[_Path]:
    fixed = (takewhile(lambda step: type(step) is not Dynamic, steps) for steps in traversals(attribute.expression))
    return [*{tuple(step.value if isinstance(step, Key) else str(step) for step in each): None for each in fixed}]


def _read(scope: Scope, path: _Path) -> Value:
    """Takes the steps for as long as they surely lead somewhere."""
    name = str(path[0])
    bound = scope.bindings[name] if name in scope.bindings else scope.variables(name)
    value = bound() if callable(bound) else bound
    for step in path[1:]:
        if type(step) is int:
            if not isinstance(value, tuple) or not 0 <= step < len(value):
                break
            value = value[step]
        elif type(value) is LazyObject or isinstance(value, dict):
            if step not in value:
                break
            value = value[str(step)]
        elif type(value) is Unknown and value.element and value.symbol and not value.retyping:
            return value.element(step)
        else:
            break
    return value
