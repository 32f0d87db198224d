"""Renames that the arguments do not show, among what the rounds have left. Each is only a guess."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from bot.diff.pairing.evidence import Comparer
from bot.diff.pairing.pairs import Pair, Pairing, renamer
from bot.diff.pairing.profile import Profile, overlap_of, words_of
from bot.diff.pairing.spelling import STOCK_LABELS
from bot.hcl.values import Fingerprinter, fingerprint
from bot.terraform.addresses import block_path, is_concrete

# Beyond this many of one type, the labels would pair things by chance.
_MOST_OF_A_TYPE = 40
_SAME_LABEL = "same label"


def leftovers(pairing: Pairing) -> Iterator[Pair]:
    """Each pairs a block that is gone with one that is new, and neither has a second candidate."""
    base, head = pairing.forecast.base, pairing.forecast.head
    rename = renamer(pairing.successors())
    digest, comparer = Fingerprinter(rename), Comparer(rename)
    gone = (each for each in pairing.unexplained if not each.old.is_module and head.has_lost(block_path(each.address)))
    departures = {Profile(base, each.old, each.address, digest): each for each in gone}
    kinds = {each.kind for each in departures}
    arrivals: dict[str, list[Profile]] = {}
    for come in pairing.added if departures else ():
        profile = Profile(head, come, come.address, fingerprint)
        if profile.kind in kinds and is_concrete(come.address[:-1]) and base.lacks(block_path(come.address)):
            arrivals.setdefault(profile.kind, []).append(profile)
    rewordings = {_rewording(pair.old.address[-1].name, pair.new.address[-1].name) for pair in pairing.pairs}
    found = [
        (old, new, evidence)
        for old in departures
        if len(candidates := arrivals.get(old.kind, [])) <= _MOST_OF_A_TYPE
        for new in candidates
        if (reason := _reason(old, new, rewordings))
        and (weak := comparer.unrefuted(old, new, may_be_renamed=reason != _SAME_LABEL))
        and (evidence := replace(weak, hint=reason))
    ]
    ends = Counter(end for old, new, _ in found for end in (old, new))
    for old, new, evidence in found:
        if ends[old] == ends[new] == 1:
            yield Pair(departures[old], new.instance, evidence, False)


def _reason(old: Profile, new: Profile, rewordings: set[tuple[frozenset[str], frozenset[str]]]) -> str:
    before, after = old.address[-1], new.address[-1]
    if before.key != after.key:
        return ""
    if old.address[:-1] != new.address[:-1]:
        is_nested = old.address[:-1] == new.address[:-2] or new.address[:-1] == old.address[:-2]
        return _SAME_LABEL if is_nested and before.name == after.name not in STOCK_LABELS else ""
    if overlap_of(old.users, new.users) >= 0.5:
        return "used in the same places"
    return "renamed as others are" if _rewording(before.name, after.name) in rewordings else ""


def _rewording(old: str, new: str) -> tuple[frozenset[str], frozenset[str]]:
    """The words that a label loses and gains."""
    before, after = frozenset(words_of(old)), frozenset(words_of(new))
    return before - after, after - before
