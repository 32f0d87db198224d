"""Finds the rules on one argument's value. A complaint only suggests a rule, and values around it then prove it."""

from __future__ import annotations

import json
import re
from collections.abc import Generator, Iterable
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar

from msgspec.structs import replace

from bot.prober.offline import GUID
from bot.prober.samples import listed_in
from bot.providers.validation import CAPITALS, Rules, matches

_T = TypeVar("_T")
# It yields a value to try, and is sent the provider's complaints about that value.
Inquiry: TypeAlias = Generator[Any, list[str], _T]

_JUNK, _LONGEST = "~ Q!", 2100
_LOW, _HIGH = -77777, 987654321
_WORDS = ("probeone", "PROBEONE", "probe")
_ARN = "arn:aws:iam::123456789012:role/probe"
_JSON = r"JSON|looking for beginning of value"
# By form: what a complaint says of it, a value that has it, and values that a validator may take in its place.
_FORMS = {
    "a CIDR range with no host bits": (r"CIDR", "10.1.0.0/16", ("10.1.0.1/16", "10.1.0.1", "*", "probe")),
    "a CIDR range": (r"CIDR", "10.1.0.0/16", ("10.1.0.1", "*", "probe", "/24")),
    "an IP address": (r"\bIP(v4)?\b", "10.1.0.1", ("10.1.0.0/16", "10.1.0.1-10.1.0.9", "*", "probe")),
    "an ARN": (r"\bARN\b", _ARN, ("123456789012", "*", "alias/probe", GUID, "probe")),
    "a JSON object": (_JSON, "{}", ("a: b", "{a}", "[]", "[{}]", '"a"', "0")),
    "a JSON array": (_JSON, "[]", ("a: b", "[a]", "{}", '"a"', "0")),
    "JSON": (_JSON, "{}", ("a: b", "{a}")),
    "a UUID": (r"[UG]UID", GUID, ("*", "probe")),
    "a URL": (r"(?i)\burl\b|have a host", "https://probe.invalid/a", ("/probe", "probe.invalid", "*")),
    "a resource ID": (r"(?m)^> /subscriptions/|Azure ID", None, ("probe", GUID)),
}
_EXAMPLE_ID = re.compile(r"(?m)^> (/\S+)$")
# Each character is refused only if all of these are, so that it is not the rest of the word that is at fault.
_CHARACTERS = {
    "_": ("probe_one", "PROBE_ONE"),
    "-": ("probe-one", GUID),
    ".": ("probe.one", "10.1.0.1"),
    " ": ("probe one",),
    CAPITALS: ("Probeone", "PROBEONE"),
}
# By shape: a word that must be taken, and words of that shape that must all be refused.
_SHAPES = {
    "start with a digit": ("probe1one", ("1probeone", "123456789012", GUID, "10.1.0.1")),
    "start with a hyphen": ("probe-one", ("-probeone",)),
    "end with a hyphen": ("probe-one", ("probeone-",)),
    "end with a dot": ("probe.one", ("probeone.", "probe.one.")),
    "have two hyphens in a row": ("probe-one", ("probe--one", "xn--probeone", "probe--use1-az4--x-s3")),
}
_NAMING = re.compile(r"(?:^|_)(?:name|identifier|prefix|bucket|id)$")
_NUMBER = re.compile(r"(?<![\w.])(?<!\w\[)-?\d{1,18}(?=(?:\.0+)?(?!\w|\.\w))")
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'|`[^`]*`""")


def of_number() -> Inquiry[Rules]:
    low, high = (yield _LOW), (yield _HIGH)
    if len(high) == 1 and (words := _choices(high[0])):
        choices = tuple(int(word) for word in words if re.fullmatch(r"-?\d+", word))
        rules = Rules(one_of=choices) if len(choices) == len(words) and not (yield choices[0]) else Rules()
    else:
        named = _numbers([*low, *high]) - {_LOW, _HIGH}
        least = (yield from _bound(min(named), -1)) if named and len(low) == 1 else None
        most = (yield from _bound(max(named), 1)) if named and len(high) == 1 else None
        rules = Rules(least=least, most=most)
    for special in (0, -1):
        if rules.breach(special) and not (yield special):
            rules = replace(rules, also=(*rules.also, special))
    return rules


def _bound(edge: int, outwards: int) -> Inquiry[int | None]:
    """A number that a complaint names may also be one whose multiples are taken."""
    if (yield edge) or not (yield from _sole(edge + outwards)):
        return None
    for beyond in (edge * 2, edge * 60) if outwards > 0 and edge > 0 else ():
        if not (yield beyond):
            return None
    return edge


def of_text(name: str) -> Inquiry[Rules]:
    seen: dict[str, list[str]] = {}
    inquiry = _of_text(name)
    try:
        value = next(inquiry)
        while True:
            if value not in seen:
                # The empty string is tried by itself, so it is no alternative that needs heeding.
                seen[value] = [text for text in (yield value) if not value or "to be an empty string" not in text]
            value = inquiry.send(seen[value])
    except StopIteration as end:
        rules: Rules = end.value
    # One value that the provider takes is enough to disprove them.
    return Rules() if any(rules.breach(value) for value in seen if not seen[value]) else rules


def _of_text(name: str) -> Inquiry[Rules]:
    rules = Rules(not_empty=bool((yield "")))
    if not (yield _JUNK + "a" * _LONGEST):
        return rules
    # A validator that offers alternatives gives a complaint for each, so only one that comes alone is a rule.
    complaint = (yield from _sole(_JUNK)) or (yield from _sole(_JUNK + "a" * 20))
    if choices := _choices(complaint):
        if (yield choices[0]) or (yield choices[-1]):
            return rules
        respelled = next((word.swapcase() for word in choices if word.swapcase() not in choices), None)
        return replace(rules, one_of=tuple(choices), any_case=respelled is not None and not (yield respelled))
    if form := (yield from _form(complaint)):
        return replace(rules, form=form)
    if not (word := (yield from _first_taken(_WORDS))):
        return rules
    rules = yield from _with_lengths(rules, word[0])
    if pattern := _pattern(complaint):
        # The provider may apply it to a part of the value, or to one in lower case.
        yield from _first_taken(each for (each, *_) in _CHARACTERS.values() if not matches(pattern, each))
        return replace(rules, patterns=(pattern,))
    if word == _WORDS[0] and _NAMING.search(name) and (yield _JUNK):
        for character, words in _CHARACTERS.items():
            if (yield from _sole(words[0])) and not (yield from _first_taken(words)):
                rules = replace(rules, without=rules.without + character)
        for shape, (taken, words) in _SHAPES.items():
            if not (yield taken) and (yield from _sole(words[0])) and not (yield from _first_taken(words)):
                rules = replace(rules, never=(*rules.never, shape))
    return rules


def _sole(value: str | int) -> Inquiry[str]:
    complaints = yield value
    return complaints[0] if len(complaints) == 1 else ""


def _first_taken(values: Iterable[str]) -> Inquiry[str | None]:
    for value in values:
        if not (yield value):
            return value
    return None


def _choices(complaint: str) -> list[str]:
    """Nothing where the list may be cut short by a bracket, or is one of several alternatives."""
    after = complaint.partition("one of")[2] or complaint.partition("alues")[2]
    is_plain = after.count("]") == 1 and " or " not in re.sub(r"\[.*\]", "", complaint)
    return (listed_in(complaint) or []) if is_plain else []


def _form(complaint: str) -> Inquiry[str]:
    for form, (sign, sample, others) in _FORMS.items():
        sample = sample or next(iter(_EXAMPLE_ID.findall(complaint)), None)
        if sample and re.search(sign, complaint) and not (yield sample) and not (yield from _first_taken(others)):
            return form
    return ""


def _with_lengths(rules: Rules, letter: str) -> Inquiry[Rules]:
    named = sorted(number for number in _numbers((yield letter * _LONGEST)) if 0 < number < _LONGEST)
    if named and not (yield letter * named[-1]) and (yield from _sole(letter * (named[-1] + 1))):
        rules = replace(rules, most=named[-1])
    shortest = min((number for number in _numbers((yield letter)) if 1 < number < _LONGEST), default=0)
    if shortest and not (yield letter * shortest) and (yield from _sole(letter * (shortest - 1))):
        rules = replace(rules, least=shortest)
    return rules


def _numbers(complaints: Iterable[str]) -> set[int]:
    return {int(number) for text in complaints for number in _NUMBER.findall(text)}


def _pattern(complaint: str) -> str | None:
    after = re.split(r"regex|regular expression|restrictions|pattern", complaint, maxsplit=1)[1:]
    if not after or not (quoted := _QUOTED.search(after[0])):
        return None
    pattern = quoted[0][1:-1]
    with suppress(ValueError):
        pattern = json.loads(quoted[0])
    with suppress(ValueError):
        return pattern if "[" in pattern and not matches(pattern, _JUNK) else None
    return None
