"""A bound on evaluation work, so that no configuration can exhaust time or memory."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import NoReturn, TypeVar

from bot.limits import LimitExceeded

DEFAULT_STEPS = 5_000_000
MAX_STRING_LENGTH = 16 * 1024 * 1024
CHARACTERS_PER_STEP = 32

_Result = TypeVar("_Result")


class Budget:
    """A step is one syntax node evaluated, one element visited, or a few characters produced."""

    __slots__ = ("remaining", "sizes", "steps")

    def __init__(self, steps: int = DEFAULT_STEPS) -> None:
        self.steps = steps
        self.remaining = steps
        # By its id, each collection that has been measured, and its size.
        self.sizes: dict[int, tuple[object, int]] = {}

    def spend(self, steps: int) -> None:
        self.remaining -= steps
        if self.remaining < 0:
            self.refuse()

    def refuse(self) -> NoReturn:
        raise LimitExceeded(f"evaluation takes more than {self.steps:,} steps")

    def run(self, work: Callable[..., _Result], *arguments: object) -> _Result:
        """Charges to this budget whatever `work` spends."""
        token = None if _active.get() is self else _active.set(self)
        try:
            return work(*arguments)
        except RecursionError:
            raise LimitExceeded("expressions, values or references are nested too deeply to evaluate") from None
        finally:
            if token:
                _active.reset(token)


# Functions take only their arguments, so the budget reaches them through the context.
_active: ContextVar[Budget | None] = ContextVar("budget", default=None)


def active_budget() -> Budget:
    return _active.get() or Budget()


def spend(steps: int) -> None:
    # This is the evaluator's most frequent call, so it makes no second one to `Budget.spend`.
    if budget := _active.get():
        budget.remaining -= steps
        if budget.remaining < 0:
            budget.refuse()


def spend_on_text(length: int) -> None:
    """Call this before building a string of that length."""
    if length > MAX_STRING_LENGTH:
        raise LimitExceeded(f"a computed string is longer than {MAX_STRING_LENGTH:,} characters")
    if length >= CHARACTERS_PER_STEP:
        spend(length // CHARACTERS_PER_STEP)
