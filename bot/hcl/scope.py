"""What an expression can refer to."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeAlias

from bot.hcl.budget import Budget
from bot.hcl.values import Unknown, Value

Function: TypeAlias = Callable[..., Value]
# A callable stands for a value that is computed only if it is read.
Binding: TypeAlias = Value | Callable[[], Value]


class Scope:
    """`variables` gives the value of a name, or raises EvaluationError."""

    __slots__ = ("bindings", "budget", "functions", "is_cautious", "loops", "variables")

    def __init__(self, variables: Callable[[str], Value], functions: Mapping[str, Function], budget: Budget) -> None:
        self.variables = variables
        self.functions = functions
        self.budget = budget
        self.bindings: Mapping[str, Binding] = {}
        # The unknown collections over which the enclosing expressions loop.
        self.loops: tuple[Unknown, ...] = ()
        # Whether to leave a result's kind open where a branch of untold type may change it, at a cost in precision.
        self.is_cautious = False

    def child(self, bindings: Mapping[str, Binding]) -> Scope:
        child = Scope(self.variables, self.functions, self.budget)
        child.bindings = {**self.bindings, **bindings}
        child.loops, child.is_cautious = self.loops, self.is_cautious
        return child

    def looping_over(self, collection: Unknown) -> tuple[Scope, Unknown]:
        """A scope for the body of a loop, and a term for its current key that no variable's name affects."""
        child = self.child({})
        child.loops = (*self.loops, collection)
        return child, Unknown("key", (collection, self.loops.count(collection)))
