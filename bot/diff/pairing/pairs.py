"""What pairing has found."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping

from msgspec import Struct, field

from bot.diff.forecast import Forecast
from bot.diff.outcome import Outcome
from bot.diff.pairing.evidence import Evidence
from bot.terraform.addresses import Address, block_path, enclosing
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.symbols import Managed


class Pair(Struct, frozen=True):
    old: Outcome
    new: Instance
    evidence: Evidence
    sure: bool
    # The new address, where the old arguments tell a key that cannot be computed.
    solved: Address | None = None

    @property
    def target(self) -> Address:
        return self.solved or self.new.address


class Tie(Struct, frozen=True):
    old: Outcome
    candidates: list[Instance]


class Pairing(Struct):
    # The forecast, had the moved blocks for the paired module calls been written.
    forecast: Forecast
    pairs: list[Pair] = field(default_factory=list)
    ties: list[Tie] = field(default_factory=list)

    @property
    def deleted(self) -> list[Outcome]:
        """The departures that are no rename."""
        explained = {pair.old.old for pair in self.pairs} | {tie.old.old for tie in self.ties}
        in_question = {tie.old.address for tie in self.ties}
        in_question |= {pair.old.address for pair in self.pairs if pair.evidence.folded}
        return [
            outcome
            for outcome in self.forecast.departures
            if outcome.old not in explained and in_question.isdisjoint(enclosing(outcome.address))
        ]

    def successors(self) -> dict[Address, Address]:
        """Where the head has each instance of the base, through moves and the pairs so far."""
        found = {
            outcome.old.address: outcome.successor.address for outcome in self.forecast.outcomes if outcome.successor
        }
        return found | {pair.old.old.address: pair.new.address for pair in self.pairs}

    @property
    def added(self) -> list[Instance]:
        explained = {pair.new for pair in self.pairs}
        return [instance for instance in self.forecast.arrivals if instance not in explained]

    @property
    def unexplained(self) -> list[Outcome]:
        """Those that may still be renames. What a removed block names is meant to go."""
        return [outcome for outcome in self.deleted if not self.forecast.is_removed(block_path(outcome.address))]


def renamer(renamed: Mapping[Address, Address]) -> Callable[[Hashable], Hashable]:
    """Spells a symbol of the base as the head would."""

    def rename(symbol: Hashable) -> Hashable:
        if isinstance(symbol, Managed):
            for length in range(len(symbol.address), 0, -1):
                if target := renamed.get(symbol.address[:length]):
                    return Managed(target + symbol.address[length:])
        return symbol

    return rename
