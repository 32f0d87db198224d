"""Which change sets off which."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from bot.terraform.addresses import Address, show


class Cascade:
    """A forest of objects and data sources, in which each hangs on the one whose change it follows from."""

    def __init__(self, members: Iterable[Address], upstream: Callable[[Address], Address | None]) -> None:
        self._parents: dict[Address, Address | None] = {}
        self._children: dict[Address, list[Address]] = {}
        self._origins: dict[Address, Address] = {}
        self._upstream = upstream
        self.add(members)

    def add(self, members: Iterable[Address]) -> None:
        for member in members:
            path: dict[Address, None] = {}
            above: Address | None = member
            while above and above not in self._parents and above not in path:
                path[above] = None
                above = self._upstream(above)
            # A cycle is cut where it closes.
            parent = None if above in path else above
            for address in reversed(path):
                self._parents[address] = parent
                self._origins[address] = self._origins[parent] if parent else address
                if parent:
                    self._children.setdefault(parent, []).append(address)
                parent = address

    def __contains__(self, address: Address) -> bool:
        return address in self._parents

    def origin(self, address: Address) -> Address:
        """What the change itself touches."""
        return self._origins[address]

    def parent(self, address: Address) -> Address | None:
        return self._parents[address]

    def chain(self, address: Address) -> list[Address]:
        """From its origin down to it."""
        links = [address]
        while parent := self._parents[links[-1]]:
            links.append(parent)
        return links[::-1]

    def below(self, addresses: Iterable[Address]) -> list[Address]:
        """All else that follows from these, nearest first. The order owes nothing to that of the walk."""
        queue = list(given := dict.fromkeys(addresses))
        for address in queue:
            queue += (child for child in sorted(self._children.get(address, ()), key=show) if child not in given)
        return queue[len(given) :]
