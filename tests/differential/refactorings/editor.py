"""What all refactorings share: picking a block, and declaring its moves well or badly.

A refactoring edits the tree in place, or raises Inapplicable before it has changed anything.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from tests.differential.refactorings.grow import Grower, moved
from tests.differential.refactorings.model import (
    Block,
    Module,
    Repeat,
    Resource,
)

Moves = list[tuple[str, str]]
MANNERS = {"right": 32, "missing": 36, "partial": 8, "chained": 10, "wrong": 14}


@dataclass
class Editor:
    grower: Grower
    root: Module
    notes: list[str] = field(default_factory=list)
    # Whether a moved block sends an instance to the address of another, which no cure need undo.
    misdirects: bool = False
    # Keys change once in a block: twice could hand an old index to another instance.
    rekeyed: set[str] = field(default_factory=set)

    def pick(self, fits: Callable[[Block], object]) -> tuple[Module, Block]:
        return self.grower.pick([(m, block) for m in self.root.tree() for block in m.blocks if fits(block)])

    def pick_to_rekey(self, fits: Callable[[Repeat | None], object]) -> tuple[Module, Block]:
        module, block = self.pick(lambda b: b.birth not in self.rekeyed and is_free(b) and fits(b.repeat))
        self.rekeyed.add(block.birth)
        return module, block

    def declare(self, module: Module, moves: Moves) -> None:
        """Write moved blocks for `moves`, as well or as badly as people do."""
        if not (moves := [(source, target) for source, target in moves if source != target]):
            return
        (manner,) = self.grower.dice.choices(list(MANNERS), list(MANNERS.values()))
        source, target = moves[0]
        if manner == "missing":
            moves = []
        elif manner == "partial":
            moves = moves[1:]
        elif manner == "chained":
            stop = self._beside(target)
            moves = [(stop, target), *moves[1:], (source, stop)]
        elif manner == "wrong":
            manner, moves = self._mistake(moves)
        self.notes[-1] += f" ({manner})"
        module.statements += [moved(*move) for move in moves]

    def _mistake(self, moves: Moves) -> tuple[str, Moves]:
        (source, target), *rest = moves
        mistakes = {
            "wrong source": [(self._beside(source), target), *rest],
            "wrong target": [(source, self._beside(target)), *rest],
            "reversed": [(target, source), *rest],
            "two targets": [*moves, (source, self._beside(target))],
            "two sources": [*moves, (self._beside(source), target)],
            "cycle": [*moves, (target, source)],
        }
        if rest:
            mistakes["swapped"] = [(source, rest[0][1]), (rest[0][0], target), *rest[1:]]
        name = self.grower.pick(list(mistakes))
        self.misdirects |= name == "swapped"
        return name, mistakes[name]

    def _beside(self, address: str) -> str:
        """An address of the same kind that is declared nowhere."""
        stem, _, last = address.rpartition(".")
        _, bracket, index = last.partition("[")
        return f"{stem}.{self.grower.name()}{bracket}{index}"


def is_free(block: Block) -> bool:
    """Whether the block can do without its for_each, from which some take their provider instance."""
    return not (isinstance(block, Resource) and "each.key" in block.provider)
