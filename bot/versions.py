"""Versions, and version constraints as sets."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from enum import Enum
from functools import cached_property, lru_cache, reduce
from operator import and_
from typing import Any, ClassVar

from bot.patterns import deferred
from bot.records import Identified, Ranked

# Terraform holds each number of a version in a signed 64-bit integer.
MAX_NUMBER = 2**63 - 1

_LABELS = r"[0-9A-Za-z~-]+(?:\.[0-9A-Za-z~-]+)*"
_VERSION = deferred(
    rf"v?(?P<numbers>[0-9]+(?:\.[0-9]+)*+)(?:(?:-|(?=[A-Za-z~-]))(?P<prerelease>{_LABELS}))?(?:\+{_LABELS})?"
)
_STRICT_VERSION = deferred(r"[0-9]+(?:\.[0-9]+){0,2}(?:-[0-9A-Za-z.-]*)?(?:\+[0-9A-Za-z.-]+)?")
_TERM = deferred(r"(?P<operator>[<>=!~^]*)(?P<gap>\s*)(?P<version>.*)", re.ASCII | re.DOTALL)
_OPERATORS = ("=", "!=", ">", ">=", "<", "<=", "~>")


class InvalidVersion(ValueError):
    pass


class InvalidConstraint(ValueError):
    pass


class Dialect(Enum):
    """Where a constraint stands decides how Terraform reads it."""

    PROVIDER = "provider"
    MODULE = "module"
    CORE = "core"


class Version(Ranked, frozen=True):
    """Ordered as in Semantic Versioning. Build metadata and missing zeros make no difference."""

    _numbers: tuple[int, ...]
    _rank: tuple[tuple[int, int, str], ...]
    prerelease: str
    _text: str

    @property
    def identity(self) -> Any:
        return self._numbers, self._rank

    @staticmethod
    @lru_cache(maxsize=4096)
    def parse(text: str) -> Version:
        match = _VERSION.fullmatch(text)
        if not match:
            raise InvalidVersion(f'"{text}" is not a version')
        numbers = [_number(digits) for digits in match["numbers"].split(".")]
        if max(numbers) > MAX_NUMBER:
            raise InvalidVersion(f'"{text}" has a number that is too large')
        numbers += [0, 0]
        while len(numbers) > 3 and numbers[-1] == 0:
            numbers.pop()
        prerelease = match["prerelease"] or ""
        labels = tuple((0, _number(part), "") if part.isdigit() else (1, 0, part) for part in prerelease.split("."))
        return Version(tuple(numbers), labels if prerelease else _RELEASED, prerelease, text.removeprefix("v"))

    @property
    def major(self) -> int:
        return self._numbers[0]

    @property
    def minor(self) -> int:
        return self._numbers[1]

    @property
    def patch(self) -> int:
        return self._numbers[2]

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"Version({self._text!r})"


_RELEASED = ((2, 0, ""),)


def _number(digits: str) -> int:
    # Twenty digits are already past MAX_NUMBER, and Python refuses to convert thousands.
    return int(digits.lstrip("0")[:20] or 0)


def _release(major: int, minor: int, patch: int) -> Version:
    return Version((major, minor, patch), _RELEASED, "", f"{major}.{minor}.{patch}")


def _is_release(version: Version) -> bool:
    return not version.prerelease and len(version._numbers) == 3


def _first_release(version: Version, *, after: bool) -> Version:
    """The oldest release that is not older than `version`, or that comes `after` it."""
    same = _release(version.major, version.minor, version.patch)
    if same > version or (same == version and not after):
        return same
    return _release(version.major, version.minor, version.patch + 1)


_ZERO = _release(0, 0, 0)


class Bound(Ranked, frozen=True):
    """An upper bound. The lower of two allows less, and `<= 1.2.3` equals `< 1.2.4`."""

    version: Version
    inclusive: bool

    @property
    def identity(self) -> Any:
        if _is_release(self.version):
            return _first_release(self.version, after=self.inclusive), False
        return self.version, self.inclusive

    def __str__(self) -> str:
        shown = _first_release(self.version, after=False) if _is_release(self.version) else self.version
        return f"{'<=' if self.inclusive else '<'} {shown}"


class Constraint(Identified, frozen=True, dict=True):
    """The releases in a range, less some, and the pre-releases in it that a term names exactly."""

    ANY: ClassVar[Constraint]

    text: str
    # Each end is a version, and whether the cut lies just after it rather than just before.
    _low: tuple[Version, bool] | None = None
    _high: tuple[Version, bool] | None = None
    _excluded: frozenset[Version] = frozenset()
    _named: frozenset[Version] = frozenset()

    @staticmethod
    @lru_cache(maxsize=4096)
    def parse(text: str, dialect: Dialect) -> Constraint:
        terms = [term.strip(" \t\r\n\f") for term in text.split(",")]
        whole = reduce(and_, (_parse_term(term, dialect) for term in terms))
        named = whole._named
        # `init` takes a module's pre-release only if that is all the constraint says, with no space after "=".
        if dialect is Dialect.MODULE and (len(terms) > 1 or " " in terms[0]):
            named = frozenset(version for version in named if not version.prerelease)
        return Constraint(text.strip(), whole._low, whole._high, whole._excluded, named)

    def __and__(self, other: Constraint) -> Constraint:
        return Constraint(
            ", ".join(dict.fromkeys(filter(None, (self.text, other.text)))),
            max(filter(None, (self._low, other._low)), default=None),
            min(filter(None, (self._high, other._high)), default=None),
            self._excluded | other._excluded,
            self._named | other._named,
        )

    def allows(self, version: Version) -> bool:
        return (
            (_is_release(version) or version in self._named)
            and version not in self._excluded
            and (self._low is None or self._low <= (version, False))
            and (self._high is None or (version, True) <= self._high)
        )

    def select(self, releases: Iterable[Version]) -> Version | None:
        return max(filter(self.allows, releases), default=None)

    @property
    def is_empty(self) -> bool:
        return self._extent is None

    @property
    def exact(self) -> Version | None:
        """The one version that it allows."""
        if self._extent is None:
            return None
        first, ceiling = self._extent
        return first if ceiling == Bound(first, inclusive=True) else None

    @property
    def floor(self) -> Version | None:
        """The oldest version that it allows, unless that is 0.0.0."""
        return self._extent[0] if self._extent and self._extent[0] != _ZERO else None

    @property
    def ceiling(self) -> Bound | None:
        if self._extent:
            return self._extent[1]
        return Bound(*self._high) if self._high else None

    @cached_property
    def _extent(self) -> tuple[Version, Bound | None] | None:
        # A term that names a version also closes the range on it, so nothing else is left.
        for version in filter(self.allows, self._named):
            return version, Bound(version, inclusive=True)
        first = _first_release(self._low[0], after=self._low[1]) if self._low else _ZERO
        while first in self._excluded:
            first = _first_release(first, after=True)
        if not self.allows(first):
            return None
        if self._high is None:
            return first, None
        written = Bound(*self._high)
        end = _first_release(written.version, after=written.inclusive)
        while end.patch and (last := _release(end.major, end.minor, end.patch - 1)) in self._excluded:
            end = last
        ceiling = Bound(end, inclusive=False)
        return first, written if written == ceiling else ceiling

    @cached_property
    def _members(self) -> object:
        if self._extent is None:
            return None
        first, ceiling = self._extent
        holes = (hole for hole in self._excluded if _is_release(hole) and hole > first)
        return self._extent, frozenset(hole for hole in holes if not ceiling or Bound(hole, False) < ceiling)

    @property
    def identity(self) -> Hashable:
        return self._members

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Constraint({self.text!r})"


Constraint.ANY = Constraint("")


def _parse_term(term: str, dialect: Dialect) -> Constraint:
    operator, version, written_numbers = _split_term(term, dialect)
    before, after = (version, False), (version, True)
    match operator:
        case "=":
            return Constraint("", before, after, _named=frozenset([version]))
        case "!=":
            return Constraint("", _excluded=frozenset([version]))
        case ">" | ">=":
            return Constraint("", _low=after if operator == ">" else before)
        case "<" | "<=":
            return Constraint("", _high=before if operator == "<" else after)
    if dialect is not Dialect.PROVIDER:
        if version.prerelease or written_numbers > 3:
            return Constraint("", before, before)
        if written_numbers == 1:
            return Constraint("", _low=before)
    if written_numbers == 3:
        return Constraint("", before, (_release(version.major, version.minor + 1, 0), False))
    return Constraint("", before, (_release(version.major + 1, 0, 0), False))


def _split_term(term: str, dialect: Dialect) -> tuple[str, Version, int]:
    """The operator, the version, and how many of its numbers are written."""
    match = _TERM.fullmatch(term)
    assert match
    operator, text = match["operator"] or "=", match["version"]
    if not term:
        raise InvalidConstraint("a version is missing")
    if operator not in _OPERATORS:
        raise InvalidConstraint(f"it has an unknown operator; use one of {', '.join(_OPERATORS)}")
    if not text:
        raise InvalidConstraint(f'a version is missing after "{operator}"')
    parts = _VERSION.fullmatch(text)
    if not parts:
        if re.fullmatch(r"(?:v?[0-9.]+\.)?[*xX](?:\.[*xX])*", text):
            raise InvalidConstraint('it has a wildcard; use "~>" for a range')
        if re.match(r"\S+\s+[<>=!~0-9]", text):
            raise InvalidConstraint("a comma is missing")
    try:
        version = Version.parse(text)
    except InvalidVersion:
        raise InvalidConstraint("it has something that is not a version") from None
    assert parts
    if dialect is Dialect.CORE and version.prerelease:
        raise InvalidConstraint("required_version cannot name a pre-release")
    if dialect is Dialect.PROVIDER:
        if text.startswith("v"):
            raise InvalidConstraint('a provider\'s version takes no "v" prefix')
        if match["gap"] not in ("", " "):
            raise InvalidConstraint(f'only one space may follow "{operator}" in a provider\'s version')
        if not _STRICT_VERSION.fullmatch(text):
            raise InvalidConstraint("a version is not of the form MAJOR.MINOR.PATCH-PRERELEASE")
    return operator, version, parts["numbers"].count(".") + 1
