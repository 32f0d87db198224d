"""Telling two strings apart although neither can be computed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain

from bot.hcl.values import Unknown, Value, fingerprint, is_known, symbols
from bot.patterns import deferred
from bot.terraform.eval.local_files import CHECKSUM

# Other words in give other words out, for all that matters here.
_WORD_FOR_WORD = frozenset({"template", "format", "join", "lower", "upper", "replace", "substr", "trimspace", "marked"})
_DEEPEST = 8
_WORD = deferred("[a-z]{3,}")


def differ_in_text(old: Value, new: Value, digest_old: Callable[[Value], bytes] = fingerprint, depth: int = 0) -> bool:
    """Whether they start or end differently, or are made in one way from the same unknowns and other words."""
    if is_known(old) and is_known(new):
        return fingerprint(old) != fingerprint(new)
    ends = _fixed_ends(old), _fixed_ends(new)
    if ends[0] and ends[1] and any(not a.startswith(b) and not b.startswith(a) for a, b in zip(*ends, strict=True)):
        return True
    if isinstance(old, Unknown) and isinstance(new, Unknown) and old.op == new.op and old.op in _WORD_FOR_WORD:
        old, new = old.args, new.args
    if not isinstance(old, tuple) or not isinstance(new, tuple) or len(old) != len(new) or depth > _DEEPEST:
        return False
    unequal = [
        (before, other) for before, other in zip(old, new, strict=True) if digest_old(before) != fingerprint(other)
    ]
    return bool(unequal) and all(differ_in_text(before, other, digest_old, depth + 1) for before, other in unequal)


def differ_in_words(old: Value, new: Value) -> bool:
    """Whether each has a word written out that the other lacks, or one has and no other unknown can make up for it."""
    before, after = (" ".join(_written(side)).lower() for side in (old, new))
    has_own = [any(word not in b for word in _WORD.findall(a)) for a, b in ((before, after), (after, before))]
    return all(has_own) or (any(has_own) and bool(before and after) and set(symbols(old)) == set(symbols(new)))


def _written(value: Value, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Unknown) and value.op in _WORD_FOR_WORD - {"substr"} and depth < _DEEPEST:
        for part in value.args[: 1 if value.op == "replace" else None]:
            for item in part if isinstance(part, tuple) else (part,):
                yield from _written(item, depth + 1)


def _fixed_ends(value: Value) -> tuple[str, ...]:
    """The known start of a string, and its known end backwards."""
    parts = value.args if isinstance(value, Unknown) and value.op == "template" else (value,)
    first, last = (part if isinstance(part, str) else "" for part in (parts[0], parts[-1]))
    return (first, last[::-1]) if first or last else ()


def surely_differ(old: Value, new: Value) -> bool:
    """Whether two strings differ whatever their unknown parts are, and in more than a provider may ignore.

    That is letter case, spaces and a final dot.
    """
    before, after = _pieces(old), _pieces(new)
    if before is None or after is None:
        return False
    before, after = (side[:-1] if side[-1:] == ["."] else side for side in (before, after))
    is_link = "/" in (*before, *after)
    for end in (-1, 0):
        while before and after and before[end] == after[end]:
            del before[end], after[end]
        if before and after and _are_unlike(before[end], after[end]):
            # A provider may take a link and the name at its end for the same.
            return end == -1 or not is_link
    shorter, longer = sorted((before, after), key=len)
    unknowns = [sorted(piece for piece in side if isinstance(piece, bytes)) for side in (shorter, longer)]
    if unknowns[0] == unknowns[1] or not shorter:
        return len(longer) - len(unknowns[1]) > len(shorter) - len(unknowns[0]) and not (is_link and not shorter)
    return False


class _Checksum(bytes):
    """Two of one kind differ if what they are taken of does."""

    kind: bytes


def _are_unlike(one: str | bytes, other: str | bytes) -> bool:
    """Whether two pieces that are not the same surely come to different texts."""
    if isinstance(one, _Checksum) and isinstance(other, _Checksum):
        return one.kind == other.kind
    return isinstance(one, str) and isinstance(other, str)


def _pieces(value: Value) -> list[str | bytes] | None:
    """The characters of a string, with a digest for each part that cannot be computed."""
    if isinstance(value, str):
        return [*"".join(value.lower().split())]
    if not isinstance(value, Unknown):
        return None
    match value.op, value.args:
        case "template" | "lower" | "upper" | "marked", parts:
            pass
        case "join", (str(separator), tuple(items)):
            parts = tuple(part for item in items for part in (separator, item))[1:]
        case "format", (str(form), *items) if form.count("%") == form.count("%s") == len(items):
            parts = tuple(chain.from_iterable(zip(form.split("%s"), [*items, ""], strict=True)))
        case op, (kind, _) if op == CHECKSUM:
            checksum = _Checksum(fingerprint(value))
            checksum.kind = fingerprint(kind)
            return [checksum]
        case _:
            return [fingerprint(value)]
    pieces = [*map(_pieces, parts)]
    return [fingerprint(value)] if None in pieces else [piece for part in pieces for piece in part or ()]
