"""Which departures are renames.

Module calls are settled before what is in them, and a block before those that refer to it, so that each rename
explains the next. Equal arguments are matched first, and edited ones among what is left.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from bot.diff.forecast import Forecast, Outcome
from bot.diff.pairing.evidence import Evidence, Judge
from bot.diff.pairing.matching import Arrivals, assign, between_blocks
from bot.diff.pairing.profile import Profile, family
from bot.diff.statements import ANY, Statement
from bot.hcl.values import Fingerprinter, fingerprint, symbols
from bot.terraform.addresses import Address, SomeKey, block_path, enclosing, may_coincide, with_key
from bot.terraform.root import Instance
from bot.terraform.scope import Managed


class Pair(NamedTuple):
    old: Outcome
    new: Instance
    evidence: Evidence
    sure: bool


class Tie(NamedTuple):
    old: Outcome
    candidates: list[Instance]


@dataclass
class Pairing:
    # The forecast, had the moved blocks for the paired module calls been written.
    forecast: Forecast
    pairs: list[Pair] = field(default_factory=list)
    ties: list[Tie] = field(default_factory=list)

    @property
    def deleted(self) -> list[Outcome]:
        """The departures that are no rename."""
        explained = {pair.old.instance for pair in self.pairs} | {tie.old.instance for tie in self.ties}
        in_question = {tie.old.address for tie in self.ties}
        return [
            one
            for one in self.forecast.departures
            if one.instance not in explained and in_question.isdisjoint(enclosing(one.address))
        ]

    def successors(self) -> dict[Address, Address]:
        """Where the head has each instance of the base, through moves and the pairs so far."""
        found = {one.instance.address: one.successor.address for one in self.forecast.outcomes if one.successor}
        return found | {pair.old.instance.address: pair.new.address for pair in self.pairs}

    @property
    def added(self) -> list[Instance]:
        explained = {pair.new for pair in self.pairs}
        return [instance for instance in self.forecast.arrivals if instance not in explained]


def pair_up(forecast: Forecast) -> Pairing:
    pairing = Pairing(forecast)
    # A module's inputs may refer to resources, and theirs to modules, so both kinds share the first rounds.
    while _Round(pairing, inside_modules=False).run():
        supposed = dict.fromkeys(_as_move(one) for one in pairing.pairs if one.new.is_module)
        pairing.forecast = Forecast(forecast.base, forecast.head, [Statement(*move) for move in supposed])
    _Round(pairing, inside_modules=True).run()
    return pairing


def _as_move(pair: Pair) -> tuple[Address, Address]:
    old, new = pair.old.address, pair.new.address
    keys = old[-1].key, new[-1].key
    # Keys that are known on one side only are taken to stay.
    if may_coincide(*keys) and not all(isinstance(key, SomeKey) for key in keys):
        return with_key(old, ANY), with_key(new, ANY)
    return old, new


class _Round:
    def __init__(self, pairing: Pairing, inside_modules: bool) -> None:
        self.pairing, self.forecast = pairing, pairing.forecast
        in_question = [tie for tie in pairing.ties if inside_modules and tie.old.instance.is_module]
        pairing.ties = in_question
        # What a removed block names is meant to go.
        departures = [one for one in pairing.deleted if not self.forecast.is_removed(block_path(one.address))]
        arrivals = pairing.added
        self.leaving = {one.address: one.instance for one in departures if one.instance.is_module}
        self.coming = {one.address: one for one in arrivals if one.is_module}
        if not inside_modules:
            departures = [one for one in departures if self.leaving.keys().isdisjoint(enclosing(one.address))]
            # A resource may have gone into a module that is new, but first that module may prove to be renamed.
            if self.leaving:
                arrivals = [
                    one for one in arrivals if one.is_module or self.coming.keys().isdisjoint(enclosing(one.address))
                ]
        kinds = {family(one.address[-1].kind) for one in departures} & {
            family(one.address[-1].kind) for one in arrivals
        }
        self.departures = [one for one in departures if family(one.address[-1].kind) in kinds]
        self.arrivals = [one for one in arrivals if family(one.address[-1].kind) in kinds]
        self.renamed: dict[Address, Address] = {}
        self.unsettled: set[Address] = set()

    def run(self) -> bool:
        """Whether a module call was paired, which changes the forecast."""
        if not self.departures:
            return False
        self.renamed = self.pairing.successors()
        head, judge, known = self.forecast.head, Judge(self.rename, self.is_open), len(self.pairing.pairs)
        leaving = _fellows([one.instance for one in self.departures], self.rename)
        coming = _fellows(self.arrivals, lambda symbol: symbol)
        arrivals = Arrivals(Profile(head, one, one.address, fingerprint, coming[one]) for one in self.arrivals)

        def compare(old: Profile, new: Profile) -> Evidence | None:
            evidence = judge.compare(old, new)
            return evidence if evidence and self.is_plausible(old, new, evidence) else None

        levels = _by_reference(self.departures)
        ties: dict[Outcome, list[Instance]] = {}
        for exact in (True, False):
            for level in levels:
                digest = Fingerprinter(self.rename)
                waiting = (one for one in level if one.instance.address not in self.renamed)
                outcomes = {
                    Profile(self.forecast.base, one.instance, one.address, digest, leaving[one.instance]): one
                    for one in waiting
                }
                self.unsettled = {one.instance.address for one in (*outcomes.values(), *ties)}
                matches, tied = assign(list(outcomes), arrivals, compare, exact)
                for old, new, evidence, _, by_name in matches:
                    self.accept(Pair(outcomes[old], new.instance, evidence, evidence.is_sure and not by_name))
                if not exact:
                    for old, new in [*between_blocks(tied)]:
                        if likeness := compare(old, new):
                            self.accept(Pair(outcomes[old], new.instance, likeness, False))
                            for candidate in tied.pop(old):
                                arrivals.take(candidate)
                    ties |= {outcomes[old]: [one.instance for one in candidates] for old, candidates in tied.items()}
        taken = {pair.new for pair in self.pairing.pairs}
        still_open = ((old, [one for one in candidates if one not in taken]) for old, candidates in ties.items())
        self.pairing.ties += [Tie(old, candidates) for old, candidates in still_open if candidates]
        return any(pair.new.is_module for pair in self.pairing.pairs[known:])

    def accept(self, pair: Pair) -> None:
        self.pairing.pairs.append(pair)
        self.renamed[pair.old.instance.address] = pair.new.address

    def rename(self, symbol: Hashable) -> Hashable:
        """A symbol of the base, as the head would spell it."""
        if isinstance(symbol, Managed):
            for length in range(len(symbol.address), 0, -1):
                if target := self.renamed.get(symbol.address[:length]):
                    return Managed(target + symbol.address[length:])
        return symbol

    def is_open(self, symbol: Hashable) -> bool:
        """Two module calls may each refer to the other, so that neither can be settled first. A tie stays open."""
        return isinstance(symbol, Managed) and not self.unsettled.isdisjoint(enclosing(symbol.address))

    def is_plausible(self, old: Profile, new: Profile, evidence: Evidence) -> bool:
        """Two uses of one module have parts in common, though they were found to be different things."""
        before = {self.leaving[one].called.origin for one in enclosing(old.address) if one in self.leaving}
        after = {self.coming[one].called.origin for one in enclosing(new.address) if one in self.coming}
        if before.isdisjoint(after):
            return True
        written = old.instance.block.arguments.get(evidence.same_name or "")
        return evidence.exact and bool(written and written.literal is None)


def _fellows(instances: Sequence[Instance], rename: Callable[[Hashable], Hashable]) -> dict[Instance, set[Hashable]]:
    """For each, the others that refer to it, described without the names of any. This tells twins apart."""
    by_address = {one.address: one for one in instances}

    def blur(symbol: Hashable) -> Hashable:
        if isinstance(symbol, Managed) and symbol.address in by_address:
            return family(symbol.address[-1].kind)
        return rename(symbol)

    digest = Fingerprinter(blur)
    found: dict[Instance, set[Hashable]] = {one: set() for one in instances}
    for user in instances:
        for name, value in user.arguments.items():
            for key, part in value.items() if isinstance(value, dict) else [("", value)]:
                for symbol in symbols(part):
                    if isinstance(symbol, Managed) and (used := by_address.get(symbol.address)):
                        found[used].add((family(user.address[-1].kind), name, key, digest(user.arguments)))
    return found


def _by_reference(departures: Sequence[Outcome]) -> list[list[Outcome]]:
    """In groups, each of which refers only to departures in earlier groups."""
    by_address = {one.instance.address: one for one in departures}
    needs = {}
    for one in departures:
        referred = (symbol.address for symbol in symbols(one.instance.arguments) if isinstance(symbol, Managed))
        holders = (by_address.get(place) for address in referred for place in (address, *enclosing(address)))
        needs[one] = [other for other in holders if other and other is not one]
    sorter = TopologicalSorter(needs)
    with suppress(CycleError):
        sorter.prepare()
    position = {one: index for index, one in enumerate(departures)}
    levels = []
    while ready := sorter.get_ready():
        levels.append(sorted(ready, key=position.__getitem__))
        sorter.done(*ready)
    placed = {one for level in levels for one in level}
    return [*levels, [one for one in departures if one not in placed]]
