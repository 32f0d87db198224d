"""The findings that have one cause, as a reader is shown them and accepts them. Each keeps its own id."""

from __future__ import annotations

import hashlib
import posixpath
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from typing import TypeVar

from msgspec import Struct

from bot.findings import Finding, Severity, counted
from bot.report.objects import call_of, kind_of

# Two renames are as easy to read apart, and each can then have its one-click fix.
MIN_SERIES = 3

_PRODUCTION = re.compile(r"(?<![a-z])(?<!non-)(?<!pre-)(?:prod|production|prd)(?![a-z])", re.IGNORECASE)
_CODE_SPAN = re.compile(r"`[^`]*`")

T = TypeVar("T")


class Group(Struct, frozen=True):
    """One edit that is repeated in several directories, or made to several objects."""

    # The one that speaks for the others comes first.
    findings: tuple[Finding, ...]

    @property
    def first(self) -> Finding:
        return self.findings[0]

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(sorted(finding.id for finding in self.findings))

    @property
    def id(self) -> str:
        """It changes with the members, so that a command never accepts one that came after it."""
        return hashlib.sha256(" ".join(self.ids).encode()).hexdigest()[:12] if self.findings[1:] else self.first.id

    @property
    def roots(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(root for finding in self.findings for root in finding.roots))

    @property
    def extent(self) -> str:
        """A sentence on what the first finding's own words leave out."""
        if not self.findings[1:]:
            return ""
        first = self.first
        objects = {each for finding in self.findings for each in finding.objects}.difference(first.objects)
        nouns, roots = {noun for _, noun in objects}, len(self.roots) - len(first.roots)
        noun = nouns.pop() if len(nouns) == 1 else "resource"
        parts = [f"to {counted(len(objects), f'more {noun}')}"] if objects else []
        parts += [f"in {counted(roots, 'more root')}"] if roots else []
        places = f"in {counted(len(self.findings) - 1, 'more place')}"
        return f"The same happens {', and '.join(parts) or places}."

    def led_by(self, finding: Finding) -> Group:
        return Group((finding, *(other for other in self.findings if other is not finding)))


def grouped(findings: Iterable[Finding]) -> list[Group]:
    """The worst comes first."""
    copies = _by(worst_first(findings), _edit)
    series = _by(copies, _series)
    merged = [[finding for each in parts for finding in each] for parts in series if len(parts) >= MIN_SERIES]
    merged += [each for parts in series if len(parts) < MIN_SERIES for each in parts]
    groups = [Group(tuple(worst_first(members))) for members in merged]
    return sorted(groups, key=lambda group: _gravity(group.first))


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=_gravity)


def foremost(groups: Sequence[Group], most: int, is_held: Callable[[Group], bool] = lambda _: False) -> list[Group]:
    """Those that get one of `most` places, in their order. An error gives way only to the worst loss of data.

    Of two that are as grave, one that `is_held` keeps its place.
    """

    def claim(group: Group) -> tuple[object, ...]:
        is_worst_loss = group is groups[0] and group.first.loses_data
        return not is_worst_loss, -group.first.severity.rank, not group.first.loses_data, not is_held(group)

    chosen = {group.id for group in sorted(groups, key=claim)[:most]}
    return [group for group in groups if group.id in chosen]


def is_production(root: str) -> bool:
    """Only the order in which things are told goes by this."""
    return _PRODUCTION.search(root) is not None


@lru_cache(maxsize=256)
def _has_production(roots: tuple[str, ...]) -> bool:
    return any(map(is_production, roots))


def _gravity(finding: Finding) -> tuple[object, ...]:
    """Lost data leads, and then a plan that fails. Lines play no part, since a push changes them."""
    is_loss = finding.loses_data and finding.severity is not Severity.NOTE
    return (
        not (is_loss and finding.is_sure),
        -finding.severity.rank,
        not is_loss,
        not finding.breaks_plan,
        not _has_production(finding.deployments or finding.roots),
        all(noun != "database" for _, noun in finding.objects),
        finding.place.path,
        finding.rule,
        finding.subject,
    )


def _stakes(finding: Finding) -> Hashable:
    return finding.rule, finding.severity, finding.breaks_plan, finding.loses_data, finding.is_sure


def _edit(finding: Finding) -> Hashable:
    """What a finding is about and why, apart from where."""
    directories = _directories(finding)
    subject = [word for word in finding.subject.split() if word not in directories]
    return _stakes(finding), *subject, _without(finding.evidence, directories)


def _series(copies: Sequence[Finding]) -> Hashable:
    """Objects of one type that are lost for one reason, objects that move into one module, or faults of one origin."""
    first = copies[0]
    reason = _without(first.evidence, (*_directories(first), *first.addresses))
    if not first.objects:
        # What the evidence still quotes is what the faults have in common.
        return (_stakes(first), frozenset(each.roots for each in copies), reason) if "`" in reason else first.id
    where = frozenset((finding.roots, posixpath.dirname(finding.place.path)) for finding in copies)
    kinds = frozenset(kind_of(address) for address, _ in first.objects)
    calls = frozenset((call_of(move.source), call_of(move.target)) for move in first.moves)
    if any(source != target for source, target in calls):
        return _stakes(first), where, calls
    return _stakes(first), where, kinds, bool(calls) or reason


def _directories(finding: Finding) -> set[str]:
    return {posixpath.dirname(finding.place.path) or ".", *finding.roots}


def _without(text: str, names: Iterable[str]) -> str:
    """The text without what it quotes of these directories and addresses."""
    if "`" not in text:
        return text
    starts = tuple(f"`{name}{end}" for name in names for end in "`/ ")
    return _CODE_SPAN.sub(lambda span: "" if span[0].startswith(starts) else span[0], text)


def _by(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())
