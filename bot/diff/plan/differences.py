"""How a planned value stands to the prior one, where either cannot be computed."""

from __future__ import annotations

from bot.diff.partial_strings import surely_differ
from bot.diff.plan.actions import Pending
from bot.diff.plan.attributes import traversed
from bot.diff.plan.substitution import Substitution, terms_in
from bot.hcl.secrets import reveal
from bot.hcl.values import FAILURE, SetValue, Unknown, Value, fingerprint, is_known, symbols
from bot.providers.answers import Difference
from bot.terraform.addresses import is_concrete
from bot.terraform.eval.scope import Managed

# No two objects of one type share one of these, and none is empty.
_IDENTIFIERS = frozenset({"id", "arn", "self_link"})
# These may leave out some of what they are given.
_SELECTING = frozenset(
    {
        *("conditional", "&&", "||", "==", "for", "for_items", "splat", "key", "instances", "get", "try", "can"),
        *("coalesce", "coalescelist", "element", "keys", "length", "lookup", "merge", "slice", "zipmap", "object"),
    }
)


class _Revealed(Substitution):
    """Marking a value as sensitive does not change it. The result is only compared, never kept."""

    def term(self, term: Unknown) -> Value:
        plain = reveal(term) if term.op != "conditional" else term
        return super().term(term) if plain is term else self(plain)


def compare_unknown(old: Value, new: Value) -> Difference:
    if pending(new):
        return Difference.AFTER_APPLY if surely_waits(new) else Difference.UNSURE
    if fingerprint(old) == fingerprint(new) or _fails(old) or _fails(new):
        return Difference.SAME
    old, new = map(_Revealed(), (old, new))
    if fingerprint(old) == fingerprint(new):
        return Difference.SAME
    if is_known(old) and is_known(new):
        return Difference.DIFFERENT
    if old is None or new is None:
        is_different = _is_filled(new if old is None else old)
    else:
        is_different = surely_differ(old, new) or _name_other_objects(old, new)
    return Difference.DIFFERENT if is_different else Difference.UNSURE


def pending(value: Value) -> list[Pending]:
    """The attributes that the value waits for, or may; the sure ones first."""
    found = [symbol for symbol in symbols(value) if isinstance(symbol, Pending)]
    return sorted(found, key=lambda symbol: (not symbol.sure, repr(symbol)))


def surely_waits(value: Value) -> bool:
    """Whether some part of the value is unknown in the plan, whatever the files leave open."""
    verdicts: dict[int, bool] = {}

    def waits(part: Value) -> bool:
        if id(part) not in verdicts:
            verdicts[id(part)] = judge(part)
        return verdicts[id(part)]

    def judge(part: Value) -> bool:
        if isinstance(part, dict | tuple | SetValue):
            return any(map(waits, part.values() if isinstance(part, dict) else part))
        if not isinstance(part, Unknown) or not part.args:
            return isinstance(part, Unknown) and isinstance(part.symbol, Pending) and part.symbol.sure
        if part.op == "conditional":
            return waits(part.args[0]) or all(waits(arm) for arm in part.args[1:] if arm is not FAILURE)
        if part.op == "try":
            # With more arguments, what is tried may not be there.
            return len(part.args) == 2 and waits(part.args[0])
        if part.op in _SELECTING:
            return isinstance(part.args[0], Unknown) and part.args[0].op not in _SELECTING and is_whole(part.args[0])
        return any(map(waits, part.args))

    def is_whole(term: Unknown) -> bool:
        return waits(term) and (not term.args or term.op in ("template", "split", "format", "jsondecode"))

    return waits(value)


def _fails(value: Value) -> bool:
    """A commit with such a value is never applied, so nothing follows from it."""
    return value is FAILURE or any(term.op in ("invalid", "cycle", "failed") for term in terms_in(value))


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
    return has_text or _identified(value) is not None
