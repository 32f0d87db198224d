"""Records are msgspec Structs, since defining a dataclass takes many times as long and a review defines hundreds."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Self

from msgspec import Struct


class Identified(Struct, frozen=True, eq=False):
    """A record that is told from others by a part of its fields. A Struct's `!=` does not follow its own `==`."""

    @property
    def identity(self) -> Hashable:
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, type(self)) and self.identity == other.identity)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.identity)


class Ranked(Identified, frozen=True):
    """A record that is also ordered by its identity."""

    @property
    def identity(self) -> Any:
        raise NotImplementedError

    def __lt__(self, other: Self) -> bool:
        return bool(self.identity < other.identity)

    def __le__(self, other: Self) -> bool:
        return not other < self

    def __gt__(self, other: Self) -> bool:
        return other < self

    def __ge__(self, other: Self) -> bool:
        return not self < other
