"""Finds which arguments and blocks of a type exclude or need each other."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Set
from itertools import permutations
from typing import Literal, NamedTuple

from bot.prober.plugin import Complaint
from bot.prober.samples import accused
from bot.prober.shapes import Shape

# A complaint that speaks of what is set, and not of a value. It keeps the older SDK from looking at the value.
ABOUT_PRESENCE = re.compile(
    r"(?i)conflict|must be specified|can be specified|Attribute Combination|Missing (required|.*Configuration)"
    r"|Invalid Block|Insufficient|list items|must contain at (least|most) \d+ elements"
)
_KEY = r"[\w.\[\]<]+"
_CONFLICT = re.compile(rf'"({_KEY})"(?:: conflicts with | cannot be specified when ")({_KEY})')
_COMPANION = re.compile(rf'Attribute "({_KEY})" must be specified when "({_KEY})" is specified')
_GROUP = re.compile(rf'"({_KEY})": (only one|one|all) of `([^`]*)`')
_SIBLINGS = re.compile(
    r"(No attribute specified when one|attributes specified when one|(?:Exactly|At least) one (?:attribute out )?of"
    r"|cannot be configured together)[^\[]*\[(.*)\]"
)


class Claim(NamedTuple):
    """`owner` conflicts with, or requires, the one other; or it is a block that needs one of the others."""

    kind: Literal["conflicts", "requires", "needs"]
    owner: Shape
    others: tuple[Shape, ...]

    def is_broken_by(self, present: Set[Shape]) -> bool:
        is_there = self.owner in present or not self.owner.path
        return is_there and present.isdisjoint(self.others) != (self.kind == "conflicts")


class Combinations:
    def __init__(self, top: Shape) -> None:
        self._top = top
        self._claims: dict[Claim, None] = {}
        # For each configuration that was tried: what it set, and what was complained of.
        self._tried: list[tuple[Set[Shape], set[Shape]]] = []
        self.conflicts: dict[Shape, set[Shape]] = {}
        self.companions: dict[Shape, dict[Shape, None]] = {}

    def note(self, present: Set[Shape], complaints: Iterable[Complaint]) -> set[Shape]:
        """Returns what is complained of."""
        blamed: set[Shape] = set()
        for complaint in complaints:
            claims = list(self._claims_in(complaint))
            self._claims |= dict.fromkeys(claims)
            blamed.update(claim.owner for claim in claims if claim.kind != "needs")
            blamed.update(other for claim in claims if claim.kind == "needs" for other in claim.others)
            for kind, owner, (other, *_) in claims:
                if kind == "conflicts":
                    self.conflicts.setdefault(owner, set()).add(other)
                    self.conflicts.setdefault(other, set()).add(owner)
                elif kind == "requires":
                    self.companions.setdefault(owner, {})[other] = None
        self._tried.append((present, blamed))
        return blamed

    def proven(self) -> list[Claim]:
        """The claims that some configuration broke, and none broke unpunished."""
        found = []
        for claim in self._claims:
            parties = {each for party in (claim.owner, *claim.others) for each in lineage(self._top, party)}
            outcomes = {
                not parties.isdisjoint(blamed) for present, blamed in self._tried if claim.is_broken_by(present)
            }
            if outcomes == {True}:
                found.append(claim)
        return found

    def _claims_in(self, complaint: Complaint) -> Iterator[Claim]:
        text = complaint.text
        if (found := _CONFLICT.search(text)) and (pair := self._shapes(found.groups())):
            yield Claim("conflicts", pair[0], pair[1:])
        elif (found := _COMPANION.search(text)) and (pair := self._shapes(found.groups())):
            yield Claim("requires", pair[1], pair[:1])
        elif (found := _GROUP.search(text)) and (shapes := self._shapes([found[1], *found[3].split(",")])):
            owner, others = shapes[0], [each for each in shapes[1:] if each is not shapes[0]]
            if found[2] == "one":
                yield Claim("needs", self._top[owner.path[:-1]], _sorted({owner, *others}))
            for other in others if found[2] != "one" else ():
                yield Claim("requires" if found[2] == "all" else "conflicts", owner, (other,))
        elif found := _SIBLINGS.search(text):
            yield from self._among_siblings(complaint, found[1], found[2].split(","))

    def _among_siblings(self, complaint: Complaint, phrase: str, keys: list[str]) -> Iterator[Claim]:
        """The plugin framework names the others by their way from the one that it complains of."""
        names = tuple(step for step in complaint.path if isinstance(step, str))
        own = accused(self._top, complaint)[:1] if names else []
        parent = self._top[own[0].path[:-1]] if own else self._top
        siblings = [parent.children.get(key.strip().rpartition(".")[2]) for key in keys]
        if None in siblings or any(key.count("<") > 1 or (parent.path and "<" not in key) for key in keys):
            return
        group = _sorted({*own, *filter(None, siblings)})
        if phrase.startswith(("No ", "At least")) or (phrase.startswith("Exactly") and not names):
            yield Claim("needs", parent, group)
        else:
            yield from (Claim("conflicts", one, (other,)) for one, other in permutations(group, 2))

    def _shapes(self, keys: Iterable[str]) -> tuple[Shape, ...]:
        """Nothing, unless every key names one."""
        found = [self._top.at(re.findall(r"[A-Za-z_]\w*", key) or [""]) for key in keys]
        return () if None in found else tuple(filter(None, found))


def lineage(top: Shape, shape: Shape) -> list[Shape]:
    """The blocks around it, and itself."""
    return [top[shape.path[: length + 1]] for length in range(len(shape.path))]


def _sorted(shapes: Iterable[Shape]) -> tuple[Shape, ...]:
    return tuple(sorted(shapes, key=lambda shape: shape.path))
