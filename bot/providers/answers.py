"""The words in which the tables answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import NamedTuple, TypeAlias

from bot.hcl.values import Value

# An argument within a resource, such as ("boot_disk", 0, "initialize_params", 0, "image").
ArgumentPath: TypeAlias = tuple[str | int, ...]


class Answer(IntEnum):
    """Ordered, so that `max` is "or" and `min` is "and"."""

    NO = 0
    MAYBE = 1
    YES = 2

    @staticmethod
    def of(fact: bool) -> Answer:
        return Answer.YES if fact else Answer.NO

    @staticmethod
    def agreed(answers: Iterable[Answer]) -> Answer:
        distinct = set(answers)
        return distinct.pop() if len(distinct) == 1 else Answer.MAYBE


class Difference(IntEnum):
    """How a value of the head stands to that of the base. A collection takes the greatest of its parts."""

    SAME = 0
    UNSURE = 1
    # The plan shows the new value as "known after apply".
    AFTER_APPLY = 2
    DIFFERENT = 3


# Compares an old and a new value of which at least one is an `Unknown`. The other may be anything, None included.
CompareUnknown: TypeAlias = Callable[[Value, Value], Difference]


class Cause(NamedTuple):
    """An argument or a block whose change replaces the object, or may. A side that is not set is None."""

    path: ArgumentPath
    old: Value
    new: Value
    answer: Answer
