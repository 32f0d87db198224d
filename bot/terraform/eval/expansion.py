"""The instances that a value of count, for_each or enabled gives."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import cached_property, partial
from typing import Literal, TypeAlias

from msgspec import Struct

from bot.hcl.evaluation.substitution import Assumption
from bot.hcl.values import FAILURE, SetValue, Unknown, Value, fingerprint, to_text
from bot.hcl.values.budget import spend
from bot.hcl.values.contents import showing_contents
from bot.hcl.values.operators import index
from bot.hcl.values.terms import conditional, or_failure, some_element, source_of_keys
from bot.hcl.values.types import SetType
from bot.limits import LimitExceeded
from bot.terraform.addresses import Key, SomeKey, repetition_of
from bot.terraform.eval.existence import CERTAIN, Guard, chosen, either, guard_of
from bot.terraform.eval.symbols import once_applied

MAX_INSTANCES = 200_000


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

    @cached_property
    def _by_value(self) -> dict[Value, Key]:
        return {name: key for key in self.symbolic if isinstance(name := key_value(key), Unknown)}

    def picked_by(self, name: Value) -> list[Key]:
        """The keys of the instances that an index may lead to."""
        if isinstance(name, Unknown):
            return [self._by_value[name]] if name in self._by_value else [*self]
        return [name] if isinstance(name, str | int) and name in self else self.symbolic or [*self]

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
            return {None: Member(guard_of(value))}
        return SINGLE if value in (True, "true", "1") else {}
    return _by_branch(_count if repetition == "count" else _for_each, value)


def _by_branch(members_of: Callable[[Value], _Members], value: Value) -> _Members:
    spend(1)
    if not isinstance(value, Unknown) or value.op != "conditional":
        return members_of(value)
    condition, *branches = value.args
    if (holds := once_applied(condition)) is not None:
        return _by_branch(members_of, branches[not holds])
    # Where it fails, nothing was ever applied, and nothing will be.
    if len(working := [arm for arm in branches if arm is not FAILURE]) == 1:
        branches = working
    members = [_by_branch(members_of, branch) for branch in branches]
    return _either(condition, *members) if len(members) == 2 else members[0]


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
    """A collection is taken apart as far as it can be, so that an edit to one part leaves the others' keys alone."""
    if isinstance(value, Mapping):
        return {key: Member(CERTAIN, partial(value.__getitem__, key)) for key in sorted(value)}
    match value:
        case SetValue() | tuple() | Unknown(op="toset" | "setunion") | Unknown(type=SetType()):
            return _of_set(value)
        case Unknown(op="tomap", args=(Unknown(op="conditional" | "merge" | "for_items") as inner,)):
            return _by_branch(_for_each, inner)
        case Unknown(op="merge", args=parts):
            return _merged(parts)
        case Unknown(op="instances", args=(source, _)):
            return _keyed_like(source, value)
        case Unknown(op="for", args=(_, False, *_)):
            return {}
        case Unknown(op="for", args=(_, _, None, *_) | (_, _, _, _, True)):
            pass
        case Unknown(op="for", args=(Unknown() as current, Unknown() as kept, name, *rest)):
            whole = Unknown("for", (current, True, name, *rest), value.element)
            return _filtered(_for_each(whole), current, name, kept)
        case Unknown(op="for", args=(Unknown(args=(source, _)) as current, _, name, *_)) if name == current:
            if _is_made_map(source):
                return _keyed_like(source, value)
        case Unknown(op="for_items", args=(_, tuple(conditions), tuple(names), tuple(items), False)):
            rows = [*zip(conditions, map(_key_of, names), items, strict=True)]
            found = {key: Member(guard_of(kept), partial(_given, item)) for kept, key, item in rows}
            if len(found) == len(rows):
                return found
    key = _some_key("for_each", value)
    return {key: Member(CERTAIN, partial(some_element, value, key_value(key)))}


def _is_made_map(value: Value) -> bool:
    return isinstance(value, Unknown) and (value.op == "merge" or (value.op == "for" and value.args[2] is not None))


def _keyed_like(source: Value, table: Unknown) -> _Members:
    members = _by_branch(_for_each, source).items()
    return {key: Member(each.guard, partial(some_element, table, key_value(key))) for key, each in members}


def _filtered(members: _Members, current: Unknown, name: Value, kept: Unknown) -> _Members:
    """A loop's condition guards the instances that it would give without one, so an edit to it leaves their keys."""

    def guard(key: Key) -> Guard:
        source = key_value(key) if name == current else Unknown("source", (name, key_value(key)))
        return guard_of(Assumption(current, source)(kept))

    return {key: Member(member.guard | guard(key), member.value) for key, member in members.items()}


def _merged(parts: Sequence[Value]) -> _Members:
    tables = [Expansion(_by_branch(lambda table: _for_each(table or {}), part)) for part in parts]

    def element(key: Key) -> Value:
        """It is that of the last part that surely has the key, unless a later one may have it too."""
        holders = [place for place, table in enumerate(tables) if table.that_may_be(key)]
        first = max((place for place in holders if key in tables[place] and not tables[place][key].guard), default=0)
        if len(holders := [place for place in holders if place >= first]) == 1:
            return tables[holders[0]][key].value()
        whole = showing_contents(Unknown("merge", tuple(parts[place] for place in holders)))
        return or_failure(index, whole, key_value(key))

    merged = _united(entry for table in tables for entry in table.items())
    return {key: Member(member.guard, partial(element, key)) for key, member in merged.items()}


def _of_set(members: Value) -> _Members:
    """Takes a list too, as `toset` does."""
    match members:
        case SetValue() if all(type(member) is str for member in members):
            return {key: Member(CERTAIN, partial(key_value, key)) for key in map(_key_of, members)}
        case SetValue() | tuple():
            return _of_items((True, member) for member in members)
        case Unknown(op="for", args=(_, False, *_)):
            return {}
        case Unknown(op="for", args=(Unknown() as current, Unknown() as kept, None, item, False)):
            return _filtered(_of_set(Unknown("for", (current, True, None, item, False))), current, item, kept)
        case Unknown(op="for", args=(Unknown() as current, _, None, item, False)) if item == current:
            return _of_keys(Unknown("for", (current, True, current)))
        case Unknown(op="for_items", args=(_, tuple(conditions), None, tuple(items), _)):
            return _of_items(zip(conditions, items, strict=True))
        case Unknown(op="toset" | "tolist" | "distinct" | "sort" | "concat" | "setunion", args=parts):
            return _united(entry for part in parts for entry in _by_branch(_of_set, part).items())
        case Unknown(op="compact", args=(inner,)) if isinstance(inner, tuple) or _is_in_parts(inner):
            return {key: member for key, member in _by_branch(_of_set, inner).items() if key not in _BLANKS}
        case Unknown(op="keys", args=(Unknown(op="merge" | "instances" | "for") as table,)):
            return _of_keys(table)
    key = _some_key("for_each", Unknown("toset", (members,)))
    return {key: Member(CERTAIN, partial(key_value, key))}


def _of_keys(table: Unknown) -> _Members:
    return {key: Member(member.guard, partial(key_value, key)) for key, member in _for_each(table).items()}


def _is_in_parts(value: Value) -> bool:
    return isinstance(value, Unknown) and value.op in ("concat", "conditional", "for_items")


def _of_items(items: Iterable[tuple[Value, Value]]) -> _Members:
    """Each item comes with the condition on which it is there."""
    return _united(
        (key, Member(member.guard | guard_of(condition), member.value))
        for condition, item in items
        for key, member in _by_branch(_of_item, item).items()
    )


def _of_item(item: Value) -> _Members:
    key = _key_of(item)
    return {key: Member(CERTAIN, partial(key_value, key))}


def _key_of(name: Value) -> Key:
    return to_text(name) if isinstance(name, str | int | Decimal) else _some_key("for_each", SetValue((name,)))


def _united(entries: Iterable[tuple[Key, Member]]) -> _Members:
    """An instance that two parts may give exists if either does."""
    members: dict[Key, Member] = {}
    for key, member in entries:
        if (other := members.setdefault(key, member)).guard and other.guard != member.guard:
            members[key] = Member(either(member.guard, other.guard), member.value)
    return members


def _given(value: Value) -> Value:
    return value


def _some_key(repetition: Literal["count", "for_each"], term: Value) -> SomeKey:
    return SomeKey(repetition, fingerprint(_deciding_keys(repetition, term)), term)


def _deciding_keys(repetition: str, term: Value) -> Value:
    """What is valid as a `for_each` both with `toset` and without is a set, and so has the same keys either way."""
    match term:
        case _ if repetition != "for_each":
            return term
        case Unknown(op="toset", args=(Unknown(op="keys", args=(inner,)) | (Unknown() as inner),)):
            return source_of_keys(inner)
    return source_of_keys(term)


_BLANKS = ("", _key_of(None))


def _either(condition: Value, if_true: _Members, if_false: _Members) -> _Members:
    holds, fails = guard_of(condition), guard_of(condition, False)
    merged = {key: Member(member.guard | holds, member.value) for key, member in if_true.items()}
    for key, other in if_false.items():
        if (first := if_true.get(key)) is None:
            merged[key] = Member(other.guard | fails, other.value)
        else:
            merged[key] = Member(chosen(condition, first.guard, other.guard), partial(_choice, condition, first, other))
    return merged


def _choice(condition: Value, first: Member, other: Member) -> Value:
    assert isinstance(condition, Unknown)
    return conditional(condition, first.value(), other.value())
