"""What the spelling of two names says. This is the weakest evidence."""

from __future__ import annotations

import re

from bot.diff.pairing.profile import Profile, overlap_of, words_of
from bot.hcl.values import Unknown, Value
from bot.providers.answers import Answer

# Many modules give their main resource one of these labels.
STOCK_LABELS = frozenset({"this", "main", "default", "self", "primary", "example", "test"})


def name_likeness(old: Profile, new: Profile) -> float:
    from rapidfuzz.fuzz import ratio

    before, after = old.address[-1], new.address[-1]
    spelling = ratio(before.name, after.name) / 100
    return (
        overlap_of(old.words, new.words)
        + (spelling if spelling > 0.7 else 0.0)
        + (before.key == after.key)
        + (old.address[:-1] == new.address[:-1])
        + 0.5 * (before.kind == after.kind)
    )


def keeps_label(old: Profile, new: Profile) -> bool:
    """Whether one's label lives on in the address that the other has in another module.

    `aws_x.logs_eu` lives on in `module.eu.aws_x.logs`, and in `module.storage.aws_x.logs_eu`.
    """
    if old.address[:-1] == new.address[:-1]:
        return False
    plain = STOCK_LABELS | set(old.address[-1].kind.split("_"))
    outer, inner = sorted((old, new), key=lambda side: len(side.address))
    telling = set(words_of(outer.address[-1].name)) - plain
    return bool(telling) and telling <= inner.words


def is_next_generation(old: str, new: str) -> Answer:
    """As `ci_v2` is of `ci_v1` and of `ci`, and `key_2025_01` of `key_2024_07`. `ci2` may be just another label."""
    stems = {re.sub(r"[-_]?v?\d+", "", name) for name in (old, new)}
    before, after = ([*map(int, re.findall(r"\d+", name))] for name in (old, new))
    if len(stems) > 1 or after <= (before or [1]):
        return Answer.NO
    return Answer.YES if before or re.search(r"[-_]v\d", new) else Answer.MAYBE


def is_respelled(old: Value, new: Value) -> bool:
    """Whether one text is the other with letters added: `form-api` and `forms-api`, but not `db` and `db-2`."""
    short, long = sorted((_text(old), _text(new)), key=len)
    letters = iter(long)
    return (
        len(long) > len(short) > len(long) / 2
        and re.findall(r"\d", short) == re.findall(r"\d", long)
        and all(letter in letters for letter in short)
    )


def _text(value: Value) -> str:
    """The written parts of a string."""
    if isinstance(value, Unknown) and value.op in ("template", "lower", "upper"):
        return "".join(map(_text, value.args))
    return value if isinstance(value, str) else ""
