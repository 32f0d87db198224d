"""How a planned value stands to the prior one, where either cannot be computed."""

from __future__ import annotations

from collections.abc import Mapping

from bot.diff.outcome import Pending
from bot.diff.partial_strings import surely_differ
from bot.diff.plan.attributes import traversed
from bot.diff.plan.policies import NORMALISED, RENDERED, normalised
from bot.hcl.evaluation.substitution import Assumption, Substitution
from bot.hcl.functions import STANDARD
from bot.hcl.values import (
    FAILURE,
    SCALAR_TYPES,
    Fingerprinter,
    Fold,
    SetValue,
    Unknown,
    Value,
    fingerprint,
    is_known,
    operators,
    symbols,
    terms,
)
from bot.hcl.values.budget import spend
from bot.hcl.values.marks import reveal
from bot.providers.answers import Difference
from bot.terraform.addresses import is_concrete
from bot.terraform.eval.symbols import Managed
from bot.terraform.eval.waiting import Waiting

# No two objects of one type share one of these, and none is empty.
_IDENTIFIERS = frozenset({"id", "arn", "self_link"})
# The id of one of these is made up at random and names nothing, so that nobody writes it out.
_ARBITRARY_IDS = frozenset({"null_resource", "terraform_data", "random_id", "tls_private_key"})
# These give another text for each value.
_ENCODINGS = frozenset({"jsonencode", "yamlencode", "base64encode", NORMALISED, RENDERED})


class _Comparable(Substitution):
    """Takes away the differences in spelling that are none in value. The result is only compared, never shown."""

    def term(self, term: Unknown) -> Value:
        if term.op != "conditional" and (plain := reveal(term)) is not term:
            return self(plain)
        if (identified := _identified(term)) and identified[0].address[-1].kind in _ARBITRARY_IDS:
            return fingerprint(term).hex()
        match result := super().term(term):
            case Unknown(op="template", args=(only,)) | Unknown(op="join", args=(_, (only,))) if isinstance(
                only, Unknown
            ):
                return only
            case Unknown(op="coalesce", args=candidates):
                first = next((each for each in candidates if each not in (None, "")), None)
                return first if _is_filled(first) else result
            case Unknown(op="*", args=(1, same) | (same, 1)) | Unknown(op="+", args=(0, same) | (same, 0)):
                return same
            # What is taken from one item of a map does not hang on the rest of the map, nor on the item's other parts.
            case Unknown(
                op="get", args=(Unknown(op="for", args=(Unknown() as current, _, key, item, False)), wanted)
            ) if key == current:
                return self(Assumption(current, wanted)(item))
            case Unknown(op="get", args=(Unknown(op="merge", args=parts), str(name))):
                holders = [part for part in parts if not isinstance(part, dict) or name in part]
                if holders and (len(holders) == 1 or isinstance(holders[-1], dict)):
                    return terms.or_failure(operators.index, holders[-1], name)
        return result


class Differences:
    """Compares values for one plan. The instances of a root share most of their terms, so each is looked at once."""

    def __init__(self) -> None:
        self._comparable = _Comparable()
        self._waiting = Waiting(is_surely_pending)
        self._failing = _Failing()
        self.digest = Fingerprinter()
        self._found: dict[tuple[bytes, bytes], Difference] = {}

    def __call__(self, old: Value, new: Value) -> Difference:
        digests = self.digest(old), self.digest(new)
        if digests not in self._found:
            self._found[digests] = self._compare(old, new)
        return self._found[digests]

    def are_equal(self, old: Value, new: Value) -> bool:
        return self.digest(old) == self.digest(new)

    def surely_waits(self, value: Value) -> bool:
        """Whether some part of the value is unknown in the plan, whatever the files leave open."""
        return self._waiting.anywhere(value) is not None

    def _compare(self, old: Value, new: Value) -> Difference:
        if any(isinstance(symbol, Pending) for symbol in symbols(new)):
            return Difference.AFTER_APPLY if self.surely_waits(new) else Difference.UNSURE
        # A commit with a value that fails is never applied, so nothing follows from it.
        if self.are_equal(old, new) or any(side is FAILURE or self._failing(side) for side in (old, new)):
            return Difference.SAME
        old, new = self._comparable(old), self._comparable(new)
        if self.are_equal(old, new):
            return Difference.SAME
        if is_known(old) and is_known(new):
            return Difference.DIFFERENT
        match old, new:
            case Unknown(op=op, args=(before,)), Unknown(op=other, args=(after,)) if op == other and op in _ENCODINGS:
                # Two policies whose items only change places may still be rendered alike.
                least = Difference.UNSURE if op == RENDERED else Difference.SAME
                sides = (normalised(old), normalised(new)) if op == RENDERED else (before, after)
                return max(least, self._by_parts(*sides))
            case (str(text), Unknown(op="jsonencode", args=(given,))) | (
                Unknown(op="jsonencode", args=(given,)),
                str(text),
            ) if text and (decoded := terms.or_failure(STANDARD["jsondecode"], text)) is not FAILURE:
                return max(Difference.UNSURE, self._by_parts(decoded, given))
        if old in (None, "") or new in (None, ""):
            is_different = _is_filled(old) or _is_filled(new)
        else:
            is_different = surely_differ(old, new) or _name_other_objects(old, new)
        return Difference.DIFFERENT if is_different else Difference.UNSURE

    def _by_parts(self, old: Value, new: Value) -> Difference:
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            pairs = [(old.get(key), new.get(key)) for key in {*old, *new}]
        elif isinstance(old, tuple) and isinstance(new, tuple) and len(old) == len(new):
            pairs = [*zip(old, new, strict=True)]
        elif isinstance(old, SetValue) and isinstance(new, SetValue):
            return max(self._unmatched(old, new), self._unmatched(new, old))
        elif isinstance(old, Unknown) or isinstance(new, Unknown):
            # The text is compared exactly here, so a provider can ignore nothing.
            return Difference.DIFFERENT if operators.equal(old, new) is False else self(old, new)
        else:
            is_open = any(isinstance(side, SetValue) and not is_known(side) for side in (old, new))
            return (
                Difference.SAME if self.are_equal(old, new) else Difference.UNSURE if is_open else Difference.DIFFERENT
            )
        return max((self._by_parts(*pair) for pair in pairs), default=Difference.SAME)

    def _unmatched(self, members: SetValue, others: SetValue) -> Difference:
        """Each member that only one side has is judged by the closest that only the other has."""
        shared = {*map(self.digest, members)} & {*map(self.digest, others)}
        own, rest = ([each for each in side if self.digest(each) not in shared] for side in (members, others))
        spend(len(own) * len(rest))
        # An unknown member may stand for a list, which may be empty.
        alone = (
            Difference.UNSURE if isinstance(each, Unknown) and not _is_filled(each) else Difference.DIFFERENT
            for each in own
        )
        closest = (
            min([lone, *(self._by_parts(each, other) for other in rest)]) for each, lone in zip(own, alone, strict=True)
        )
        return max(closest, default=Difference.SAME)


class _Failing(Fold[bool]):
    def _at_once(self, value: Value) -> bool | None:
        if isinstance(value, Unknown) and value.op in ("invalid", "cycle", "failed"):
            return True
        return False if type(value) in SCALAR_TYPES else None

    def _combine(self, value: Value, parts: list[bool]) -> bool:
        return any(parts)


def is_surely_pending(term: Unknown) -> bool:
    return isinstance(term.symbol, Pending) and term.symbol.sure


def pending(value: Value) -> list[Pending]:
    """The attributes that the value waits for, or may; the sure ones first."""
    found = [symbol for symbol in symbols(value) if isinstance(symbol, Pending)]
    return sorted(found, key=lambda symbol: (not symbol.sure, repr(symbol)))


def _identified(value: Value) -> tuple[Managed, str] | None:
    if isinstance(value, Unknown):
        subject, path = traversed(value)
        if isinstance(subject.symbol, Managed) and len(path) == 1 and path[0] in _IDENTIFIERS:
            address = subject.symbol.address
            return (subject.symbol, str(path[0])) if is_concrete(address) and address[-1].kind != "module" else None
    return None


def _name_other_objects(old: Value, new: Value) -> bool:
    before, after = _identified(old), _identified(new)
    if not before or not after:
        return False
    return before[1] == after[1] and before[0].address[-1].kind == after[0].address[-1].kind


def _is_filled(value: Value) -> bool:
    """Whether a term is surely neither null nor empty."""
    has_text = isinstance(value, Unknown) and value.op == "template" and str in map(type, value.args)
    return (
        has_text
        or (isinstance(value, Unknown) and value.op in (RENDERED, "jsonencode"))
        or _identified(value) is not None
        or _is_drawn(value)
    )


def _is_drawn(value: Value) -> bool:
    """Whether it is what the random provider made up."""
    match value:
        case Unknown(op="get", args=(Unknown(symbol=Managed(address)), "result")):
            return address[-1].kind.startswith("random_")
    return False
