"""The instances that a value of count, for_each or enabled gives."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import cached_property, partial
from typing import Literal, TypeAlias

from msgspec import Struct

from bot.hcl.values import FAILURE, SetValue, Unknown, Value, fingerprint, to_text
from bot.hcl.values.terms import conditional, shape
from bot.limits import LimitExceeded
from bot.terraform.addresses import Key, SomeKey, repetition_of

MAX_INSTANCES = 200_000

# The conditions, none of which can be computed, that must all hold for an instance to exist.
Guard: TypeAlias = frozenset[bytes]
CERTAIN: Guard = frozenset()


class Member(Struct, frozen=True):
    guard: Guard = CERTAIN
    # each.value, deferred because most instances never need it.
    value: Callable[[], Value] = lambda: None


class Expansion(dict[Key, Member]):
    @cached_property
    def symbolic(self) -> list[Key]:
        return [key for key in self if isinstance(key, SomeKey)]

    def that_may_be(self, key: Key) -> list[Key]:
        """Its keys that are, or may turn out to be, this one."""
        if key in self:
            return [key]
        candidates = [*self.symbolic, *self] if isinstance(key, SomeKey) else self.symbolic
        return [other for other in candidates if repetition_of(other) == repetition_of(key)]

    @property
    def is_exact(self) -> bool:
        return not self.symbolic and not any(member.guard for member in self.values())


_Members: TypeAlias = Mapping[Key, Member]
SINGLE = Expansion({None: Member()})


def expand(repetition: str, value: Value) -> Expansion:
    return Expansion(_members(repetition, value))


def _members(repetition: str, value: Value) -> _Members:
    if repetition == "enabled":
        if isinstance(value, Unknown):
            return {None: Member(_guard(value, True))}
        return SINGLE if value in (True, "true") else {}
    collection = value.args[0] if isinstance(value, Unknown) and value.op in ("toset", "tomap") else value
    if isinstance(collection, Unknown) and collection.op == "conditional":
        condition, *branches = collection.args
        # Where it fails, nothing was ever applied, and nothing will be.
        if len(working := [arm for arm in branches if arm is not FAILURE]) == 1:
            branches = working
        if collection is not value and isinstance(value, Unknown):
            branches = [Unknown(value.op, (arm,)) if isinstance(arm, Unknown) else arm for arm in branches]
        members = [_members(repetition, branch) for branch in branches]
        return _either(condition, *members) if len(members) == 2 else members[0]
    match value:
        case Unknown(op="toset", args=(Unknown(op="compact", args=(tuple(items),)),)) if found := _compacted(items):
            return found
    return _count(value) if repetition == "count" else _for_each(value)


def key_value(key: Key) -> Value:
    """count.index or each.key."""
    if not isinstance(key, SomeKey):
        return key
    if isinstance(key.term, SetValue) and len(key.term) == 1:
        return key.term.members[0]
    return Unknown("key", (_deciding_keys(key.repetition, key.term),))


def _count(value: Value) -> _Members:
    if isinstance(value, str) and value.isdecimal() and len(value) < 20:
        value = int(value)
    if type(value) is not int or value < 0:
        return {_some_key("count", value): Member()}
    if value > MAX_INSTANCES:
        raise LimitExceeded(f"a count is above {MAX_INSTANCES:,}")
    return dict.fromkeys(range(value), Member())


def _for_each(value: Value) -> _Members:
    if isinstance(value, Mapping):
        return {key: Member(CERTAIN, partial(value.__getitem__, key)) for key in sorted(value)}
    keys: list[Key] = []
    if isinstance(value, SetValue | tuple):
        keys += [to_text(member) for member in value if isinstance(member, str | int | Decimal)]
        if rest := [member for member in value if not isinstance(member, str | int | Decimal)]:
            keys += [_some_key("for_each", SetValue(rest))]
    elif isinstance(value, Unknown) and value.op == "toset":
        keys = [_some_key("for_each", value)]
    else:
        key = _some_key("for_each", value)
        return {key: Member(CERTAIN, partial(_some_element, value, key_value(key)))}
    return {key: Member(CERTAIN, partial(key_value, key)) for key in keys}


def _compacted(items: tuple[Value, ...]) -> _Members | None:
    """The keys of `compact(["a", x ? "b" : null])`, if each item is text, null or a choice between those."""
    members: dict[Key, Member] = {}
    for item in items:
        condition, *texts = item.args if isinstance(item, Unknown) and item.op == "conditional" else (None, item)
        if not all(isinstance(text, str | None) for text in texts):
            return None
        arms = [_for_each((text,) if text else ()) for text in texts]
        found = arms[0] if condition is None else _either(condition, *arms)
        if not members.keys().isdisjoint(found):
            return None
        members |= found
    return members


def _some_key(repetition: Literal["count", "for_each"], term: Value) -> SomeKey:
    return SomeKey(repetition, fingerprint(_deciding_keys(repetition, term)), term)


def _deciding_keys(repetition: str, term: Value) -> Value:
    return shape(term) if repetition == "for_each" else term


def _some_element(collection: Value, key: Value) -> Value:
    if isinstance(collection, Unknown) and collection.element:
        return collection.element(key)
    return Unknown("get", (collection, key))


def _either(condition: Value, if_true: _Members, if_false: _Members) -> _Members:
    holds, fails = _guard(condition, True), _guard(condition, False)
    merged = {key: Member(member.guard | holds, member.value) for key, member in if_true.items()}
    for key, other in if_false.items():
        if (chosen := if_true.get(key)) is None:
            merged[key] = Member(other.guard | fails, other.value)
        else:
            mixed = b"?".join(b"".join(sorted(guard)) for guard in (holds, chosen.guard, other.guard))
            guard = chosen.guard if chosen.guard == other.guard else frozenset({mixed})
            merged[key] = Member(guard, partial(_choice, condition, chosen, other))
    return merged


def _choice(condition: Value, chosen: Member, other: Member) -> Value:
    assert isinstance(condition, Unknown)
    return conditional(condition, chosen.value(), other.value())


def _guard(condition: Value, holds: bool) -> Guard:
    """Split into its parts, so that dropping one condition of several is seen to destroy nothing."""
    if isinstance(condition, Unknown) and condition.op == "!":
        return _guard(condition.args[0], not holds)
    if isinstance(condition, Unknown) and condition.op == ("&&" if holds else "||"):
        return CERTAIN.union(*(_guard(part, holds) for part in condition.args))
    return frozenset({(b"+" if holds else b"-") + fingerprint(condition)})
