"""What an expression can refer to."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import Enum, auto
from typing import TypeAlias

from bot.hcl.syntax import Attribute
from bot.hcl.values import Unknown, Value
from bot.hcl.values.budget import Budget
from bot.hcl.values.terms import shape

Function: TypeAlias = Callable[..., Value]
# A callable stands for a value that is computed only if it is read.
Binding: TypeAlias = Value | Callable[[], Value]


class Manner(Enum):
    """How much to conclude where a part of an expression is unknown."""

    PRECISE = auto()
    # A result's kind stays open where a branch of untold type may change it.
    CAUTIOUS = auto()
    # What Terraform cannot tell of a value that is unknown in a plan stays a term too.
    PLANNING = auto()
    # Both of those, since validation finds no fault in what it cannot tell.
    VALIDATING = auto()


class Scope:
    """`variables` gives the value of a name, or raises EvaluationError."""

    __slots__ = ("bindings", "budget", "functions", "kept", "loops", "manner", "variables")

    def __init__(self, variables: Callable[[str], Value], functions: Mapping[str, Function], budget: Budget) -> None:
        self.variables = variables
        self.functions = functions
        self.budget = budget
        self.bindings: Mapping[str, Binding] = {}
        # The unknown collections over which the enclosing expressions loop.
        self.loops: tuple[Value, ...] = ()
        self.manner = Manner.PRECISE
        # Set in a scope that lasts, where several readers may ask for the value of one attribute.
        self.kept: dict[Attribute, Value] | None = None

    def child(self, bindings: Mapping[str, Binding]) -> Scope:
        child = Scope(self.variables, self.functions, self.budget)
        child.bindings = {**self.bindings, **bindings}
        child.loops, child.manner = self.loops, self.manner
        return child

    def looping_over(self, collection: Unknown) -> tuple[Scope, Unknown]:
        """A scope for the body of a loop, and a term for its current key that no variable's name affects."""
        child = self.child({})
        # Terraform knows no key of a conditional that waits, though both branches have the same.
        keys = shape(collection) if self.manner is Manner.PRECISE else collection
        child.loops = (*self.loops, keys)
        return child, Unknown("key", (keys, self.loops.count(keys)))
