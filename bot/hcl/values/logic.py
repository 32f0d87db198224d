"""Whether one condition follows from others, whatever their unknown parts turn out to be."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from bot.hcl.values import SCALAR_TYPES, SetValue, Unknown, Value, fingerprint
from bot.hcl.values.marks import unmark

# The search is exponential at worst. Past so many steps it gives up, and nothing follows.
_MOST_STEPS = 2_000

# A condition, and whether it holds.
_Claim: TypeAlias = tuple[Value, bool]
# By test, whether it holds; and by value, the constant that it equals.
_Facts: TypeAlias = tuple[dict[bytes, bool], dict[bytes, bytes]]


def implies(premises: Iterable[Value], conclusion: Value) -> bool:
    """It looks for a case in which the premises hold and the conclusion does not, and errs only by saying no."""
    cases: list[tuple[list[_Claim], _Facts]] = [([*((each, True) for each in premises), (conclusion, False)], ({}, {}))]
    for _ in range(_MOST_STEPS):
        if not cases:
            return True
        claims, facts = cases.pop()
        if not claims:
            return False
        value, holds = claims.pop()
        if (ways := _ways(unmark(value)[0], holds)) is not None:
            cases += [([*claims, *way], (facts[0].copy(), facts[1].copy())) for way in ways]
        elif _admits(facts, unmark(value)[0], holds):
            cases.append((claims, facts))
    return False


def _ways(value: Value, holds: bool) -> Sequence[Sequence[_Claim]] | None:
    """The alternatives in which a compound claim is true, each with what it needs. None for a single test."""
    match value:
        case bool():
            return [[]] if value is holds else []
        case Unknown(op="!", args=(inner,)):
            return [[(inner, not holds)]]
        case Unknown(op="&&", args=parts) | Unknown(op="alltrue", args=(tuple(parts),)):
            return _each_or_any(parts, holds, needs_each=holds)
        case Unknown(op="||", args=parts) | Unknown(op="anytrue", args=(tuple(parts),)):
            return _each_or_any(parts, holds, needs_each=not holds)
        case Unknown(op="contains", args=(tuple() | SetValue() as members, wanted)):
            return _each_or_any([*_equalities(wanted, members)], holds, needs_each=not holds)
        case Unknown(op="conditional", args=(condition, if_true, if_false)):
            return [[(if_true, holds), (condition, True)], [(if_false, holds), (condition, False)]]
    return None


def _each_or_any(parts: Sequence[Value], holds: bool, needs_each: bool) -> Sequence[Sequence[_Claim]]:
    claims = [(part, holds) for part in parts]
    return [claims] if needs_each else [[claim] for claim in claims]


def _equalities(wanted: Value, members: Iterable[Value]) -> Iterator[Value]:
    """They are spelled as `==` spells them, with an unknown first."""
    for member in members:
        yield Unknown("==", (wanted, member) if isinstance(wanted, Unknown) else (member, wanted))


def _admits(facts: _Facts, test: Value, holds: bool) -> bool:
    """Adds the claim to the facts, unless it contradicts them."""
    verdicts, constants = facts
    if verdicts.setdefault(fingerprint(test), holds) is not holds:
        return False
    match test:
        case Unknown(op="==", args=(subject, constant)) if holds and type(constant) in SCALAR_TYPES:
            if constants.setdefault(fingerprint(subject), fingerprint(constant)) != fingerprint(constant):
                return False
            # The converse does not hold, as the text "true" passes for a condition and equals no bool.
            return not isinstance(constant, bool) or _admits(facts, subject, constant)
    return True
