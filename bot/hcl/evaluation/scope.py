"""What an expression can refer to."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import IntEnum, auto
from typing import TypeAlias

from bot.hcl.syntax import Attribute
from bot.hcl.values import Unknown, Value
from bot.hcl.values.budget import Budget
from bot.hcl.values.narrowing import without_attributes
from bot.hcl.values.terms import source_of_keys

Function: TypeAlias = Callable[..., Value]
# A callable stands for a value that is computed only if it is read.
Binding: TypeAlias = Value | Callable[[], Value]


class Phase(IntEnum):
    """Which of Terraform's walks an evaluation stands for, and so how much it concludes from an unknown."""

    # Variables and resources are unknown, and what cannot be told is no fault.
    VALIDATE = auto()
    # Each instance is evaluated. A result's kind stays open where a branch of untold type may change it.
    PLAN = auto()
    # What the state holds after an apply. Nothing fails here, so all is concluded that can be.
    APPLY = auto()


class Scope:
    """`variables` gives the value of a name, or raises EvaluationError."""

    __slots__ = ("bindings", "budget", "functions", "kept", "loops", "memo", "phase", "variables", "waits")

    def __init__(self, variables: Callable[[str], Value], functions: Mapping[str, Function], budget: Budget) -> None:
        self.variables = variables
        self.functions = functions
        self.budget = budget
        self.bindings: Mapping[str, Binding] = {}
        # The unknown collections over which the enclosing expressions loop.
        self.loops: tuple[Value, ...] = ()
        self.phase = Phase.APPLY
        # Whether Terraform itself lacks a part of a value in that phase. It then knows less of what is made from it.
        self.waits: Callable[[Value], bool] | None = None
        # Set in a scope that lasts, where several readers may ask for the value of one attribute.
        self.kept: dict[Attribute, Value] | None = None
        # Gives an attribute's value, from an earlier evaluation where it can.
        self.memo: Callable[[Attribute, Scope], Value] | None = None

    def child(self, bindings: Mapping[str, Binding]) -> Scope:
        child = Scope(self.variables, self.functions, self.budget)
        child.bindings = {**self.bindings, **bindings}
        child.loops, child.phase, child.waits, child.memo = self.loops, self.phase, self.waits, self.memo
        return child

    def looping_over(self, collection: Unknown) -> tuple[Scope, Unknown]:
        """A scope for the body of a loop, and a term for its current key that no variable's name affects."""
        child = self.child({})
        # Terraform knows no key of a conditional that waits, though both branches have the same.
        keys = source_of_keys(without_attributes(collection)) if self.phase is Phase.APPLY else collection
        child.loops = (*self.loops, keys)
        return child, Unknown("key", (keys, self.loops.count(keys)))
