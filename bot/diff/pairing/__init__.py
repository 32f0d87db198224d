"""Which departures are renames.

Module calls are settled before what is in them, and a block before those that refer to it, so that each rename
explains the next. Equal arguments are matched first, and edited ones among what is left.
"""

from __future__ import annotations

from bot.diff.forecast import Forecast
from bot.diff.pairing.azapi import conversions
from bot.diff.pairing.evidence import Evidence
from bot.diff.pairing.folding import folds
from bot.diff.pairing.leftovers import leftovers
from bot.diff.pairing.pairs import Pair, Pairing, Tie, renamer
from bot.diff.pairing.profile import Profile
from bot.diff.pairing.rounds import Round
from bot.diff.statements import ANY, Statement
from bot.hcl.values import Fingerprinter, fingerprint
from bot.terraform.addresses import Address, SomeKey, is_concrete, may_coincide, with_key

__all__ = ["Pair", "Pairing", "Tie", "pair_up"]


def pair_up(forecast: Forecast) -> Pairing:
    pairing = Pairing(forecast)
    # A module's inputs may refer to resources, and theirs to modules, so both kinds share the first rounds.
    while Round(pairing, inside_modules=False).run():
        supposed = dict.fromkeys(_as_move(pair) for pair in pairing.pairs if pair.new.is_module)
        pairing.forecast = Forecast(
            forecast.base, forecast.head, [Statement(*move) for move in supposed], forecast.only
        )
    _add_folds(pairing, forecast, of_modules=True)
    Round(pairing, inside_modules=True).run()
    _add_folds(pairing, forecast, of_modules=False)
    converted = conversions(pairing.unexplained, pairing.added)
    pairing.pairs += [Pair(old, new, Evidence(0.0, False, None, 0.0), False) for old, new in converted]
    # Each may show how the labels of others have changed.
    while found := [*leftovers(pairing)]:
        pairing.pairs += found
    return pairing


def _add_folds(pairing: Pairing, forecast: Forecast, of_modules: bool) -> None:
    """Pairs what is left, tied or merely likely with the arrivals that stand for any number of instances."""
    unkeyed = [new for new in forecast.arrivals if new.is_module == of_modules and not is_concrete(new.address)]
    if not unkeyed or not forecast.departures:
        return
    likely = (pair.old for pair in pairing.pairs if not pair.sure and not of_modules and pair.new in unkeyed)
    digest = Fingerprinter(renamer(pairing.successors()))
    outcomes = {
        Profile(forecast.base, old.old, old.address, digest): old
        for old in (*pairing.unexplained, *(tie.old for tie in pairing.ties), *likely)
        if old.old.is_module == of_modules and not isinstance(old.address[-1].key, SomeKey)
    }
    arrivals = [Profile(forecast.head, new, new.address, fingerprint) for new in unkeyed]
    found = [
        Pair(outcomes[fold.old], fold.new.instance, fold.evidence, False, fold.address)
        for fold in folds(list(outcomes), arrivals)
    ]
    folded = {pair.old for pair in found}
    pairing.pairs = [*(pair for pair in pairing.pairs if pair.old not in folded), *found]
    pairing.ties = [tie for tie in pairing.ties if tie.old not in folded]


def _as_move(pair: Pair) -> tuple[Address, Address]:
    old, new = pair.old.address, pair.new.address
    keys = old[-1].key, new[-1].key
    # Keys that are known on one side only are taken to stay.
    if may_coincide(*keys) and not all(isinstance(key, SomeKey) for key in keys):
        return with_key(old, ANY), with_key(new, ANY)
    return old, new
