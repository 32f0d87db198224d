"""One assignment of departures to arrivals. Each departure is compared with a bounded number of them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from bot.diff.pairing.evidence import Evidence
from bot.diff.pairing.profile import Profile
from bot.diff.pairing.spelling import name_likeness
from bot.terraform.addresses import Address, block_path, may_coincide, with_key

_MOST_CANDIDATES = 16
# Smaller leads than these do not decide between two candidates.
_EVIDENCE_MARGIN = 0.04
_NAME_MARGIN = 0.08


class Match(Struct, frozen=True):
    old: Profile
    new: Profile
    evidence: Evidence
    names: float
    # Whether only their names set it apart from another match.
    by_name: bool = False


class Arrivals:
    """The arrivals that are still free, by every trait that a departure could share with them."""

    def __init__(self, profiles: Iterable[Profile]) -> None:
        self._holders: dict[Hashable, dict[Profile, None]] = {}
        for profile in profiles:
            for trait in _traits(profile):
                self._holders.setdefault(trait, {})[profile] = None

    def take(self, profile: Profile) -> None:
        for trait in _traits(profile):
            self._holders.get(trait, {}).pop(profile, None)

    def near(self, old: Profile, exact: bool) -> Iterable[Profile]:
        """Those that share its rarest traits."""
        equal = self._holders.get((old.kind, "all", old.signature), {})
        if exact and len(equal) <= _MOST_CANDIDATES:
            return list(equal)
        found: dict[Profile, None] = {}
        for group in sorted(filter(None, map(self._holders.get, _traits(old))), key=len):
            # A common trait would only add arbitrary candidates to those that a rare one has found.
            if found and len(found) + len(group) > _MOST_CANDIDATES:
                break
            found |= dict.fromkeys(islice(group, _MOST_CANDIDATES))
        return found


def assign(
    departures: Sequence[Profile],
    arrivals: Arrivals,
    compare: Callable[[Profile, Profile], Evidence | None],
    exact: bool,
) -> tuple[list[Match], dict[Profile, list[Profile]]]:
    """The matches, best first, and the departures that fit as well in more than one way, with their candidates."""
    possible = [
        Match(old, new, evidence, name_likeness(old, new))
        for old in departures
        for new in arrivals.near(old, exact)
        if (evidence := compare(old, new)) and (evidence.exact or not exact)
    ]
    possible.sort(key=lambda match: (-round(match.evidence.weight, 3), -match.names))
    involving: dict[Profile, list[Match]] = {}
    for match in possible:
        involving.setdefault(match.old, []).append(match)
        involving.setdefault(match.new, []).append(match)

    matches: list[Match] = []
    settled: set[Profile] = set()
    contested: set[Profile] = set()
    for first in possible:
        match = first
        # Among equal evidence, go to the match whose names fit best.
        while not {match.old, match.new} & settled:
            rivals = _rivals(match, involving, settled)
            best = max(rivals, key=lambda rival: rival.names, default=match)
            if best.names >= match.names + _NAME_MARGIN:
                match = best
            elif (rivals and best.names > match.names - _NAME_MARGIN) or {match.old, match.new} & contested:
                contested |= {match.old, match.new}
                break
            else:
                matches.append(replace(match, by_name=bool(rivals)))
                settled |= {match.old, match.new}
                arrivals.take(match.new)
                match = first
    open_matches = (match for match in possible if match.old in contested and not {match.old, match.new} & settled)
    ties: dict[Profile, list[Profile]] = {}
    for match in open_matches:
        ties.setdefault(match.old, []).append(match.new)
    return matches, ties


def between_blocks(ties: Mapping[Profile, Sequence[Profile]]) -> Iterator[tuple[Profile, Profile]]:
    """Ties that lie between two blocks, one of whose keys cannot be computed. Moving the whole block settles them."""
    sources: dict[Address, set[Address]] = {}
    targets: dict[Address, set[Address]] = {}
    for old, candidates in ties.items():
        for new in candidates:
            sources.setdefault(with_key(new.address, None), set()).add(with_key(old.address, None))
            targets.setdefault(with_key(old.address, None), set()).add(with_key(new.address, None))
    for old, (new, *_) in ties.items():
        is_alone = len(targets[with_key(old.address, None)]) == len(sources[with_key(new.address, None)]) == 1
        if is_alone and may_coincide(old.address[-1].key, new.address[-1].key):
            yield old, new


def _rivals(match: Match, involving: dict[Profile, list[Match]], settled: set[Profile]) -> list[Match]:
    floor = match.evidence.weight - _EVIDENCE_MARGIN
    nearby = (*involving[match.old], *involving[match.new][: 4 * _MOST_CANDIDATES])
    return [
        other
        for other in nearby
        if other is not match
        and other.evidence.weight > floor
        and other.old not in settled
        and other.new not in settled
    ]


def _traits(profile: Profile) -> Iterator[Hashable]:
    kind, last = profile.kind, profile.address[-1]
    yield kind, "all", profile.signature
    yield kind, "here", profile.address[:-1], last.key
    yield kind, "named", last.name, last.key
    yield kind, "block", block_path(profile.address)
    yield kind, "type"
    if profile.instance.is_module:
        yield kind, "source", profile.instance.called.origin
    yield from ((kind, "value", path, leaf.digest) for path, leaf in profile.leaves.items())
    yield from ((kind, "value", path, profile.resolved(path).digest) for path in profile.naming)
    yield from ((kind, "user", user) for user in sorted(profile.users))
    yield from ((kind, "referrer", referrer) for referrer in sorted(profile.referrers, key=repr))
    yield from ((kind, "word", word) for word in sorted(profile.words))
