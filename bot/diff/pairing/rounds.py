"""One round of matching departures with arrivals, each with at most one."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from bot.diff.outcome import Outcome
from bot.diff.pairing.evidence import Comparer, Evidence
from bot.diff.pairing.matching import Arrivals, assign, between_blocks
from bot.diff.pairing.pairs import Pair, Pairing, Tie, renamer
from bot.diff.pairing.profile import Profile, family
from bot.hcl.values import Fingerprinter, fingerprint, symbols
from bot.terraform.addresses import Address, enclosing
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.symbols import Managed


class Round:
    def __init__(self, pairing: Pairing, inside_modules: bool) -> None:
        self.pairing, self.forecast = pairing, pairing.forecast
        in_question = [tie for tie in pairing.ties if inside_modules and tie.old.old.is_module]
        pairing.ties = in_question
        departures, arrivals = pairing.unexplained, pairing.added
        self.leaving = {outcome.address: outcome.old for outcome in departures if outcome.old.is_module}
        self.coming = {instance.address: instance for instance in arrivals if instance.is_module}
        if not inside_modules:
            departures = [
                outcome for outcome in departures if self.leaving.keys().isdisjoint(enclosing(outcome.address))
            ]
            # A resource may have gone into a module that is new, but first that module may prove to be renamed.
            if self.leaving:
                arrivals = [
                    instance
                    for instance in arrivals
                    if instance.is_module or self.coming.keys().isdisjoint(enclosing(instance.address))
                ]
        kinds = {family(outcome.address[-1].kind) for outcome in departures} & {
            family(instance.address[-1].kind) for instance in arrivals
        }
        self.departures = [outcome for outcome in departures if family(outcome.address[-1].kind) in kinds]
        self.arrivals = [instance for instance in arrivals if family(instance.address[-1].kind) in kinds]
        self.renamed: dict[Address, Address] = {}
        self.rename = renamer(self.renamed)
        self.unsettled: set[Address] = set()

    def run(self) -> bool:
        """Whether a module call was paired, which changes the forecast."""
        if not self.departures:
            return False
        self.renamed |= self.pairing.successors()
        head, comparer, known = self.forecast.head, Comparer(self.rename, self.is_open), len(self.pairing.pairs)
        leaving = _referrers([outcome.old for outcome in self.departures], self.rename)
        coming = _referrers(self.arrivals, lambda symbol: symbol)
        arrivals = Arrivals(
            Profile(head, instance, instance.address, fingerprint, coming[instance]) for instance in self.arrivals
        )

        def compare(old: Profile, new: Profile) -> Evidence | None:
            evidence = comparer.compare(old, new)
            return evidence if evidence and self.is_plausible(old, new, evidence) else None

        levels = _by_reference(self.departures)
        ties: dict[Outcome, list[Instance]] = {}
        for exact in (True, False):
            for level in levels:
                digest = Fingerprinter(self.rename)
                waiting = (outcome for outcome in level if outcome.old.address not in self.renamed)
                outcomes = {
                    Profile(self.forecast.base, outcome.old, outcome.address, digest, leaving[outcome.old]): outcome
                    for outcome in waiting
                }
                self.unsettled = {outcome.old.address for outcome in (*outcomes.values(), *ties)}
                matches, tied = assign(list(outcomes), arrivals, compare, exact)
                for match in matches:
                    is_sure = match.evidence.is_sure and not match.by_name
                    self.accept(Pair(outcomes[match.old], match.new.instance, match.evidence, is_sure))
                if not exact:
                    for old, new in [*between_blocks(tied)]:
                        if likeness := compare(old, new):
                            self.accept(Pair(outcomes[old], new.instance, likeness, False))
                            for candidate in tied.pop(old):
                                arrivals.take(candidate)
                    ties |= {
                        outcomes[old]: [candidate.instance for candidate in candidates]
                        for old, candidates in tied.items()
                    }
        taken = {pair.new for pair in self.pairing.pairs}
        still_open = (
            (old, [candidate for candidate in candidates if candidate not in taken]) for old, candidates in ties.items()
        )
        self.pairing.ties += [Tie(old, candidates) for old, candidates in still_open if candidates]
        return any(pair.new.is_module for pair in self.pairing.pairs[known:])

    def accept(self, pair: Pair) -> None:
        self.pairing.pairs.append(pair)
        self.renamed[pair.old.old.address] = pair.new.address

    def is_open(self, symbol: Hashable) -> bool:
        """Two module calls may each refer to the other, so that neither can be settled first. A tie stays open."""
        return isinstance(symbol, Managed) and not self.unsettled.isdisjoint(enclosing(symbol.address))

    def is_plausible(self, old: Profile, new: Profile, evidence: Evidence) -> bool:
        """Two uses of one module have parts in common, though they were found to be different things."""
        before = {self.leaving[call].called.origin for call in enclosing(old.address) if call in self.leaving}
        after = {self.coming[call].called.origin for call in enclosing(new.address) if call in self.coming}
        if before.isdisjoint(after):
            return True
        written = old.instance.block.arguments.get(evidence.same_name or "")
        return (evidence.exact or evidence.same_identity) and bool(written and written.literal is None)


def _referrers(instances: Sequence[Instance], rename: Callable[[Hashable], Hashable]) -> dict[Instance, set[Hashable]]:
    """For each, the others that refer to it, described without the names of any. This tells twins apart."""
    by_address = {instance.address: instance for instance in instances}

    def blur(symbol: Hashable) -> Hashable:
        if isinstance(symbol, Managed) and symbol.address in by_address:
            return family(symbol.address[-1].kind)
        return rename(symbol)

    digest = Fingerprinter(blur)
    found: dict[Instance, set[Hashable]] = {instance: set() for instance in instances}
    for user in instances:
        for name, value in user.arguments.items():
            for key, part in value.items() if isinstance(value, dict) else [("", value)]:
                for symbol in symbols(part):
                    if isinstance(symbol, Managed) and (used := by_address.get(symbol.address)):
                        found[used].add((family(user.address[-1].kind), name, key, digest(user.arguments)))
    return found


def _by_reference(departures: Sequence[Outcome]) -> list[list[Outcome]]:
    """The departures in groups, each of which refers only to earlier groups."""
    by_address = {outcome.old.address: outcome for outcome in departures}
    needs = {}
    for outcome in departures:
        referred = (symbol.address for symbol in symbols(outcome.old.arguments) if isinstance(symbol, Managed))
        holders = (by_address.get(place) for address in referred for place in (address, *enclosing(address)))
        needs[outcome] = [other for other in holders if other and other is not outcome]
    sorter = TopologicalSorter(needs)
    with suppress(CycleError):
        sorter.prepare()
    position = {outcome: index for index, outcome in enumerate(departures)}
    levels = []
    while ready := sorter.get_ready():
        levels.append(sorted(ready, key=position.__getitem__))
        sorter.done(*ready)
    placed = {outcome for level in levels for outcome in level}
    return [*levels, [outcome for outcome in departures if outcome not in placed]]
