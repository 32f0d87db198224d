"""Values, known or symbolic. Python holds True == 1, so compare values by `fingerprint` and not with `==`."""

from __future__ import annotations

import json
from abc import ABCMeta
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from hashlib import blake2b
from typing import Any, Generic, TypeAlias, TypeVar, cast

from bot.hcl.messages import Message
from bot.hcl.values.budget import spend, spend_on_text

_Summary = TypeVar("_Summary")


class EvaluationError(Message):
    """Terraform would reject this too. `try` and `can` catch it. It holds names and no value, which may be a secret."""

    def __init__(self, reason: str | Message, title: str = "", subject: Value = "", key: Value = None) -> None:
        super().__init__(*(reason.args if isinstance(reason, Message) else [reason]))
        # The summary by which Terraform knows it, if we do.
        self.title = title
        # The value that is refused or lacks an element, and which element.
        self.subject = subject
        self.key = key
        # The syntax nodes that were being evaluated, innermost first.
        self.trail: list[Any] = []
        # Set if it hangs on an unknown, and fails for each value that this can have.
        self.is_by_cases = False

    def titled(self, title: str) -> EvaluationError:
        self.title = self.title or title
        return self


class ListValue(tuple["Value", ...]):
    # Only an empty collection keeps the type of its elements, since it has none to show it.
    element_type: Any = None
    # Set where the type of an unknown decides whether this is really a list, a tuple or a set.
    kind_is_open = False


class MapValue(dict[str, "Value"]):
    element_type: Any = None
    kind_is_open = False


class _Concrete(ABCMeta):
    """Nothing is registered with these classes, and ABCMeta's own `isinstance` would take a tenth of an evaluation."""

    __instancecheck__ = type.__instancecheck__


class SetValue(Collection["Value"], metaclass=_Concrete):
    """Iterates in Terraform's order. Members that are not wholly known may turn out to be one and the same."""

    element_type: Any = None

    def __init__(self, members: Iterable[Value] = ()) -> None:
        distinct = {member if type(member) is str else fingerprint(member): member for member in members}
        self.members: tuple[Value, ...] = tuple(sorted(distinct.values(), key=_set_order))

    def __iter__(self) -> Iterator[Value]:
        return iter(self.members)

    def __len__(self) -> int:
        return len(self.members)

    def __contains__(self, member: object) -> bool:
        return member in self.members

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SetValue) and self.members == other.members

    def __hash__(self) -> int:
        return hash(fingerprint(self))

    def __repr__(self) -> str:
        return f"SetValue({list(self.members)!r})"


class LazyObject(Mapping[str, "Value"], metaclass=_Concrete):
    """An object whose attributes are computed on first use."""

    __slots__ = ("_compute", "_keys", "computed", "owner")

    def __init__(self, keys: Collection[str], compute: Callable[[str], Value], owner: object = None) -> None:
        """`owner` is whatever the attributes belong to, for the message when one is missing."""
        self.owner = owner
        self._keys = keys
        self._compute = compute
        self.computed: dict[str, Value] = {}

    def __getitem__(self, key: str) -> Value:
        computed = self.computed
        if key in computed:
            return computed[key]
        if key not in self._keys:
            raise KeyError(key)
        computed[key] = Unknown("cycle", (key,))
        try:
            value = computed[key] = self._compute(key)
        except BaseException:
            del computed[key]
            raise
        return value

    def mapped(self, change: Callable[[Value], Value], owner: object = None) -> LazyObject:
        return LazyObject(self._keys, lambda key: change(self[key]), owner)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __repr__(self) -> str:
        return f"LazyObject({list(self._keys)!r})"


class Unknown:
    """A term that stands for a value which the files do not determine. Equal terms stand for equal values.

    `element` says what indexing the value by a key gives, should it have that key. `type` is the type that it is
    declared to have, if that is to be checked. `retyping` is set where a variable that it went through has another type
    at the other commit. None of them is part of its identity.
    """

    __slots__ = ("_digest", "_symbols", "args", "element", "narrowings", "op", "retyping", "shape", "symbol", "type")

    def __init__(self, op: str, args: tuple[Value, ...], element: Callable[[Value], Value] | None = None) -> None:
        self.op = op
        self.args = args
        self.element = element
        self.symbol: Hashable = None
        self.type: Any = None
        self.retyping: Any = None
        # What `shape` has made of it, and by attribute what `narrowed` has.
        self.shape: Value = None
        self.narrowings: dict[Hashable, Value] | None = None
        self._digest: bytes | None = None
        self._symbols: frozenset[Any] | None = None

    @classmethod
    def of(cls, symbol: Hashable) -> Unknown:
        """A leaf. The symbol's `repr` is its identity."""
        leaf = cls("symbol", ())
        leaf.symbol = symbol
        leaf._symbols = frozenset((symbol,))
        return leaf

    def twin(self, element: Callable[[Value], Value] | None, declared: Any) -> Unknown:
        """An equal term, of which something else is known."""
        twin = Unknown(self.op, self.args, element)
        twin.symbol, twin.type, twin.retyping, twin._symbols = self.symbol, declared, self.retyping, self._symbols
        return twin

    @property
    def symbols(self) -> frozenset[Any]:
        return _Symbols()(self) if self._symbols is None else self._symbols

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        return isinstance(other, Unknown) and self.op == other.op and fingerprint(self) == fingerprint(other)

    def __hash__(self) -> int:
        return hash(self._digest or fingerprint(self))

    def __repr__(self) -> str:
        if self.op == "symbol":
            return f"Unknown.of({self.symbol!r})"
        return f"<Unknown {self.op} {fingerprint(self).hex()[:12]}>"


Value: TypeAlias = (
    bool | int | Decimal | str | tuple["Value", ...] | SetValue | dict[str, "Value"] | LazyObject | Unknown | None
)

# Stands where a part of a term cannot be evaluated, but may never be needed.
FAILURE = Unknown("failure", ())

# The term that holds a value with marks. Marks are no part of a fingerprint.
MARKED = "marked"

SCALAR_TYPES = frozenset({type(None), bool, int, Decimal, str})


def parts_of(value: Value) -> Sequence[Value]:
    if isinstance(value, Unknown):
        return value.args
    if isinstance(value, tuple):
        return value
    if isinstance(value, dict):
        return [value[key] for key in sorted(value)]
    if isinstance(value, SetValue):
        return value.members
    if isinstance(value, LazyObject):
        return [_force(value, key) for key in sorted(value)]
    return ()


def _force(value: LazyObject, key: str) -> Value:
    try:
        return value[key]
    except EvaluationError:
        return FAILURE


class Fold(Generic[_Summary]):
    """Summarises values from the leaves up, without recursion, visiting each shared part once."""

    def __init__(self) -> None:
        # The value is kept beside its summary so that its id is not reused.
        self._done: dict[int, tuple[Value, _Summary]] = {}

    def _at_once(self, value: Value) -> _Summary | None:
        raise NotImplementedError

    def _combine(self, value: Value, parts: list[_Summary]) -> _Summary:
        raise NotImplementedError

    def __call__(self, value: Value) -> _Summary:
        done, at_once = self._done, self._at_once
        if (summary := at_once(value)) is not None:
            return summary
        entered: set[int] = set()
        stack: list[tuple[Value, Iterator[Value], list[_Summary]]] = [(None, iter((value,)), [])]
        while True:
            whole, parts, summaries = stack[-1]
            for part in parts:
                if (summary := at_once(part)) is not None:
                    summaries.append(summary)
                elif id(part) in done:
                    summaries.append(done[id(part)][1])
                elif id(part) not in entered:  # A lazy object can contain itself.
                    entered.add(id(part))
                    stack.append((part, iter(part.args if type(part) is Unknown else parts_of(part)), []))
                    break
            else:
                stack.pop()
                if not stack:
                    return summaries[0]
                spend(len(summaries))
                summary = self._combine(whole, summaries)
                done[id(whole)] = (whole, summary)
                stack[-1][2].append(summary)


class Fingerprinter(Fold[bytes]):
    """`fingerprint`, remembering the parts that it has seen."""

    def __init__(self, rename: Callable[[Any], Hashable] | None = None) -> None:
        super().__init__()
        self._rename = rename

    def _at_once(self, value: Value) -> bytes | None:
        if type(value) is Unknown:
            if not self._rename:
                return value._digest
            return _hash(f"symbol {self._rename(value.symbol)!r}".encode()) if value.op == "symbol" else None
        if type(value) is str:
            if len(value) >> 10:
                spend(len(value) >> 10)
                return _text_digest.__wrapped__(value)
            return _text_digest(value)
        if type(value) in SCALAR_TYPES:
            return _scalar_digest(cast(Hashable, value))
        return None

    def _combine(self, value: Value, parts: list[bytes]) -> bytes:
        if isinstance(value, Unknown):
            head = f"symbol {value.symbol!r}" if value.op == "symbol" else f"{value.op}("
            digest = parts[0] if value.op == MARKED else _hash(head.encode() + b"".join(parts))
            if not self._rename:
                value._digest = digest
            return digest
        if isinstance(value, tuple):
            return _hash(b"[" + b"".join(parts))
        if isinstance(value, dict | LazyObject):
            return _hash(_keys_text(tuple(value)) + b"".join(parts))
        return _hash(b"<" + b"".join(sorted(parts)))


class _Symbols(Fold[frozenset[Any]]):
    def _at_once(self, value: Value) -> frozenset[Any] | None:
        if type(value) is Unknown:
            return value._symbols
        return frozenset() if type(value) in SCALAR_TYPES else None

    def _combine(self, value: Value, parts: list[frozenset[Any]]) -> frozenset[Any]:
        largest = max(parts, key=len, default=frozenset())
        rest = [part for part in parts if part is not largest and not part <= largest]
        found = largest.union(*rest) if rest else largest
        if isinstance(value, Unknown):
            value._symbols = found
        return found


def _hash(data: bytes) -> bytes:
    return blake2b(data, digest_size=16).digest()


@lru_cache(maxsize=1 << 14)
def _text_digest(text: str) -> bytes:
    return _hash(b"'" + text.encode(errors="surrogatepass"))


@lru_cache(maxsize=1 << 10, typed=True)
def _scalar_digest(value: Any) -> bytes:
    return _hash(b"null" if value is None else to_text(value).encode())


@lru_cache(maxsize=1 << 10)
def _keys_text(keys: tuple[str, ...]) -> bytes:
    return b"{" + json.dumps(sorted(keys)).encode()


def fingerprint(value: Value, rename: Callable[[Any], Hashable] | None = None) -> bytes:
    """Equal for equal structure, taking a list as a tuple and a map as an object. Forces lazy objects."""
    if type(value) is Unknown and value._digest and not rename:
        return value._digest
    return Fingerprinter(rename)(value)


def symbols(value: Value) -> frozenset[Any]:
    return _Symbols()(value)


def is_known(value: Value) -> bool:
    """Whether no part of the value is unknown."""
    if type(value) in SCALAR_TYPES:
        return True
    pending, seen = [value], {id(value)}
    while pending:
        whole = pending.pop()
        if type(whole) is Unknown:
            return False
        parts = parts_of(whole)
        spend(len(parts) >> 2)
        for part in parts:
            if type(part) not in SCALAR_TYPES and id(part) not in seen:
                seen.add(id(part))
                pending.append(part)
    return True


def to_text(value: Value) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, Decimal):
        text = format(value, "f")
        return text.rstrip("0").removesuffix(".") if "." in text else text
    raise EvaluationError(f"a string is required, not {describe(value)}")


def describe(value: Value) -> str:
    """The kind of a value, for messages. Never its content, which may be a secret."""
    return _DESCRIPTIONS[type(value)]


_DESCRIPTIONS: dict[type, str] = {
    type(None): "null",
    bool: "a bool",
    int: "a number",
    Decimal: "a number",
    str: "a string",
    tuple: "a tuple",
    ListValue: "a list",
    SetValue: "a set",
    dict: "an object",
    LazyObject: "an object",
    MapValue: "a map",
    Unknown: "an unknown value",
}


def _set_order(member: Value) -> tuple[int, Any]:
    if isinstance(member, str):
        return 0, member
    if isinstance(member, int | Decimal):
        return 1, member
    if member is None:
        return 4, 0
    return (2, _set_text(member)) if is_known(member) else (3, fingerprint(member))


def _set_text(value: Value) -> str:
    """Terraform orders a set of collections by a serialisation of this form."""
    spend(1)
    if value is None:
        return "~"
    if isinstance(value, bool):
        return "T" if value else "F"
    if isinstance(value, str):
        spend_on_text(len(value))
        quoted = json.dumps(value, ensure_ascii=False)
        return quoted if quoted.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in quoted)
    if isinstance(value, int | Decimal):
        return f"{float(Decimal(value)):.10g}"
    if isinstance(value, MapValue):
        return "{" + "".join(f"{_set_text(key)}:{_set_text(value[key])};" for key in sorted(value)) + "}"
    inner = "".join(f"{_set_text(part)};" for part in parts_of(value))
    return f"[{inner}]" if isinstance(value, ListValue | SetValue) else f"<{inner}>"
