"""A provider's own rules on values, which its schema does not give."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import partial
from ipaddress import ip_address, ip_network
from typing import Literal

from msgspec import Struct

from bot.hcl.values import Unknown
from bot.patterns import deferred
from bot.providers.json_text import may_be_json, sketch

Breach = Literal["one of", "range", "length", "pattern", "characters", "shape", "form", "empty"]

_WORD = deferred(r"[A-Za-z0-9_. -]+")
_LEADING_ZEROS = deferred(r"\b0+(?=\d)")
_UUID = deferred(r"[0-9a-fA-F]{8}-?(?:[0-9a-fA-F]{4}-?){3}[0-9a-fA-F]{12}")
# This stands for every capital letter among the characters that a name may not have.
CAPITALS = "A"
# What many names may not do. The keys stand in the tables.
SHAPES = {
    "start with a digit": deferred(r"^\d"),
    "start with a hyphen": deferred(r"^-."),
    "end with a hyphen": deferred(r".-$"),
    "end with a dot": deferred(r"\.$"),
    "have two hyphens in a row": deferred(r"--"),
}
JSON_FORMS = {"JSON": object, "a JSON object": dict, "a JSON array": list}


class Rules(Struct, frozen=True, omit_defaults=True):
    """Those of one argument or block. For a list or a set of values, they hold for each member."""

    one_of: tuple[str | int, ...] = ()
    any_case: bool = False
    # The bounds of a number, and of a string's length.
    least: int | None = None
    most: int | None = None
    # In Go's syntax. Each must match somewhere in the string.
    patterns: tuple[str, ...] = ()
    # The characters that a plain word may not have.
    without: str = ""
    # The keys of SHAPES that it may not have.
    never: tuple[str, ...] = ()
    # A key of FORMS.
    form: str = ""
    # Whether the empty string is refused. No other rule speaks of it.
    not_empty: bool = False
    # The numbers that are taken in spite of the bounds.
    also: tuple[int, ...] = ()
    # The older plugin SDK lists `id` as an argument, and refuses it.
    is_refused: bool = False
    # Other arguments and blocks, as dotted paths from the top of the type.
    conflicts: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    # These stand on the block that must have at least one name from each group.
    needs: tuple[tuple[str, ...], ...] = ()
    # The name that the provider recommends in place of a deprecated one.
    successor: str = ""

    def breach(self, value: object) -> Breach | None:
        if isinstance(value, str):
            return self._of_text(value) if value else "empty" if self.not_empty else None
        if isinstance(value, Unknown):
            return "form" if self.form in JSON_FORMS and not FORMS[self.form](sketch(value)) else None
        if isinstance(value, bool) or not isinstance(value, int | Decimal) or value != int(value) or value in self.also:
            return None
        if self.one_of and value not in self.one_of:
            return "one of"
        return "range" if self._is_outside(value, value) else None

    def _of_text(self, text: str) -> Breach | None:
        if self.one_of and text not in self.one_of:
            fold = str.lower if self.any_case else str
            listed = {fold(str(each)) for each in self.one_of}
            # Some providers list their values with only spaces between them, so several may make one.
            return None if fold(text) in listed or listed.issuperset(fold(text).split(" ")) else "one of"
        if self.form and not FORMS[self.form](text):
            return "form"
        # Some providers count bytes, and some characters.
        if self._is_outside(len(text.encode(errors="replace")), len(text)):
            return "length"
        if self.unmatched(text):
            return "pattern"
        return "characters" if self.forbidden_in(text) else "shape" if self.shapes_of(text) else None

    def _is_outside(self, high: int | Decimal, low: int | Decimal) -> bool:
        return (self.least is not None and high < self.least) or (self.most is not None and low > self.most)

    def unmatched(self, text: str) -> str | None:
        return next((pattern for pattern in self.patterns if not matches(pattern, text)), None)

    def forbidden_in(self, text: str) -> list[str]:
        """A string with other characters may be of another form, such as an ARN where a name will also do."""
        if not self.without or not _WORD.fullmatch(text):
            return []
        return [each for each in self.without if (text != text.lower() if each == CAPITALS else each in text)]

    def shapes_of(self, text: str) -> list[str]:
        """Those that a plain word has, and may not."""
        return [shape for shape in self.never if SHAPES[shape].search(text) and _WORD.fullmatch(text)]


def matches(pattern: str, text: str) -> bool:
    """Raises ValueError for a pattern that is none."""
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options).search(text.encode(errors="replace").decode()) is not None
    except re2.error as error:
        raise ValueError(error) from None


def _parses(parse: Callable[[str], object]) -> Callable[[str], bool]:
    def test(text: str) -> bool:
        try:
            parse(text)
        except ValueError:
            return False
        return True

    return test


def _range(text: str, strict: bool) -> None:
    # Older releases of Go take leading zeros.
    ip_network(_LEADING_ZEROS.sub("", text), strict)
    if "/" not in text:
        raise ValueError(text)


# Each test takes at least all that a provider takes.
FORMS: Mapping[str, Callable[[str], bool]] = {
    "a CIDR range with no host bits": _parses(lambda text: _range(text, strict=True)),
    "a CIDR range": _parses(lambda text: _range(text, strict=False)),
    "an IP address": _parses(lambda text: ip_address(_LEADING_ZEROS.sub("", text))),
    "an ARN": lambda text: text.startswith("arn:") and text.count(":") >= 5,
    **{form: partial(may_be_json, kind) for form, kind in JSON_FORMS.items()},
    "a UUID": lambda text: bool(_UUID.search(text)),
    "a URL": lambda text: ":" in text,
    "a resource ID": lambda text: "/" in text,
}
