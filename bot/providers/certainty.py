"""How sure a refusal is under the release that a root selects, judged by the releases around it that were read.

Within a major, a provider mostly keeps accepting what it accepted. So what a later release of the same major refuses
is refused, and what an earlier one refuses may have been added since.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from enum import IntEnum

from msgspec import Struct
from msgspec.structs import replace

from bot.providers.checking import UNKNOWN_NAMES, Cause, Refusal
from bot.providers.history import PROVIDER_BLOCK, Attribute, Release, altered_settings
from bot.providers.slips import slip_for, words_of
from bot.providers.successors import successor_of
from bot.versions import Constraint, Version

# A provider changes these only with a new major.
_BREAKING = UNKNOWN_NAMES | {Cause.IS_ARGUMENT, Cause.IS_BLOCK, Cause.WRONG_TYPE, Cause.READ_ONLY, Cause.WRONG_STEP}
# For these, the name at fault need not be in a release that takes the block.
_ABOUT_THE_HOLDER = UNKNOWN_NAMES | {Cause.MISSING, Cause.TOO_FEW}
_LAST = 99999
# Listed values have acronyms of four letters, such as CMAC and HMAC.
_SHORTEST_LISTED_WORD = 5


class Certainty(IntEnum):
    # A release before it refuses, and it is too far off or a later one accepts.
    UNDECIDED = 0
    LIKELY = 1
    SURE = 2


class Verdict(Struct, frozen=True):
    refusal: Refusal
    certainty: Certainty
    # The release that was seen to refuse, and one that may be in use and does not.
    release: Release
    accepting: Release | None = None


class Witnesses(Struct, frozen=True):
    """The releases that were read, nearest to the one that is selected."""

    before: Release | None = None
    after: Release | None = None
    # The major that is selected. None for the newest that there is.
    major: int | None = None
    # With no lock file, the last of each earlier major that the constraints allow.
    older: tuple[Release, ...] = ()
    # Set for a provider that has all of the one that was read, and more.
    is_superset: bool = False

    @property
    def is_distant(self) -> bool:
        """Whether no release of the selected major was read."""
        return not self._is_near(self.before) and not self._is_near(self.after)

    @property
    def nearest(self) -> Release | None:
        return self.after if self._is_near(self.after) or not self.before else self.before

    def judge(self, kind: str, check: Callable[[Attribute | None], Iterable[Refusal]]) -> Iterator[Verdict]:
        asked: dict[Release, Mapping[object, Refusal]] = {}

        def refusals(release: Release) -> Mapping[object, Refusal]:
            if release not in asked:
                # Of two alike, the one that is surely met comes last, and stays.
                found = sorted(check(release.schema(kind)), key=lambda refusal: not refusal.may_be_idle)
                asked[release] = {refusal.key: refusal for refusal in found}
            return asked[release]

        def accepts(release: Release | None, refusal: Refusal) -> bool:
            if not release or refusal.key in refusals(release):
                return False
            return bool(release.attribute(kind, refusal.path[: -1 if refusal.cause in _ABOUT_THE_HOLDER else None]))

        before, after = self.before, self.after
        speaking = [after] if after and (self._is_near(after) or not before) else []
        seen: set[object] = set()
        for release in dict.fromkeys(filter(None, (*speaking, before))):
            for key, refusal in refusals(release).items():
                if key in seen:
                    continue
                seen.add(key)
                other = before if release is after else after
                accepting = other if accepts(other, refusal) else None
                if accepting is after and not self._is_near(before) and _succeeds(after, release, kind, refusal):
                    continue
                if release is after and self._is_near(after) and not self.is_superset:
                    certainty = self._from_later(release, kind, refusal, accepting is not None)
                elif accepting and release is after:
                    certainty = Certainty.LIKELY
                elif accepting or (speaking and release is not after):
                    certainty = Certainty.UNDECIDED
                elif (sequels := self._sequels) and all(key in refusals(each) for each in sequels):
                    certainty = Certainty.SURE
                else:
                    certainty = self._from_afar(release, kind, refusal)
                if held_back := next((older for older in self.older if accepts(older, refusal)), None):
                    certainty, accepting = min(certainty, Certainty.LIKELY), held_back
                yield Verdict(refusal, certainty, release, accepting)

    def judges_alike(self, other: Witnesses, kind: str) -> bool:
        """Whether both surely give the same verdicts on a type, as they lie within a span that did not alter it."""
        ends = [*filter(self._is_near, (self.before, self.after, other.before, other.after))]
        is_alike = replace(self, before=other.before, after=other.after) == other and not self.is_superset
        return self == other or (is_alike and len(ends) == 4 and self.altered_since(other, kind) == set())

    def altered_since(self, other: Witnesses, kind: str) -> set[str] | None:
        """The settings of a type that some release of either refuses otherwise than the rest. None stands for all."""
        if not self.nearest or not other.nearest:
            return None
        asked = ((each.before, each.after, *each.older, *each._sequels) for each in (self, other))
        return altered_settings(kind, [release for releases in asked for release in releases if release])

    @property
    def _sequels(self) -> tuple[Release, ...]:
        """Where only the end of a major was not read: the start of the next, and the newest, for what was backported.

        What a major gains so late is kept in the next, so these take all that it does.
        """
        before, after = self.before, self.after
        if not before or not after or not self._is_near(before) or self.is_superset:
            return ()
        is_next = (after.version.major, after.version.minor) == (before.version.major + 1, 0)
        return (after, after.history.releases[-1]) if is_next else ()

    def _is_near(self, release: Release | None) -> bool:
        return release is not None and self.major in (None, release.version.major)

    def _from_later(self, after: Release, kind: str, refusal: Refusal, is_accepted_before: bool) -> Certainty:
        """For a release of the selected major that is no older than the selected one."""
        before = self.before
        if self._is_near(before):
            return Certainty.LIKELY if is_accepted_before else Certainty.SURE
        # Some providers break things within a major, so one release alone says little of those before it.
        if not before or before.version.major < after.version.major - 1 or after.lineage.is_learned:
            return Certainty.SURE if meant_by(after, kind, refusal) else Certainty.LIKELY
        return Certainty.LIKELY if is_accepted_before and refusal.cause not in _BREAKING else Certainty.SURE

    def _from_afar(self, release: Release, kind: str, refusal: Refusal) -> Certainty:
        """For a release that may accept more than the one that refuses."""
        is_near = self._is_near(release)
        if not self.before and not is_near:
            return Certainty.LIKELY if meant_by(release, kind, refusal) else Certainty.UNDECIDED
        if self._lasts(release, kind, refusal):
            return Certainty.SURE
        return Certainty.LIKELY if is_near and not self.is_superset else Certainty.UNDECIDED

    def _lasts(self, release: Release, kind: str, refusal: Refusal) -> bool:
        """Whether the provider's history shows that no later release will accept it."""
        cause, path = refusal.cause, refusal.path
        if cause is Cause.EPHEMERAL or meant_by(release, kind, refusal):
            return True
        if cause in UNKNOWN_NAMES:
            # What goes within a major is often brought back, and so are the names of a provider's endpoints.
            last = None if self.is_superset or (kind == PROVIDER_BLOCK and path[1:]) else release.last_with(kind, path)
            return last is not None and last.version.major < release.version.major
        if not (attribute := release.attribute(kind, path)) or not self._is_near(release):
            return False
        if cause in (Cause.MISSING, Cause.TOO_FEW):
            # Every few releases one becomes optional, however long it was required. A superset has the same.
            return release is self.after and all(facts.use == "required" for facts in attribute.all_facts)
        if cause in (Cause.WRONG_TYPE, Cause.IS_ARGUMENT, Cause.IS_BLOCK, Cause.WRONG_STEP):
            # These change only with a major, which most often turns blocks into attributes.
            is_fixed = len({(facts.type, facts.form) for facts in attribute.all_facts}) == 1
            return self.major is not None or (is_fixed and not attribute.parts)
        return False


def _succeeds(new: Release | None, old: Release, kind: str, refusal: Refusal) -> bool:
    """Whether the name takes the place of one that the new major removed, and so came no later than that major."""
    holder = old.attribute(kind, refusal.path[:-1]) if refusal.path and refusal.cause in UNKNOWN_NAMES else None
    if not new or not holder:
        return False
    removed = (path for name in holder.parts if not new.attribute(kind, path := (*refusal.path[:-1], name)))
    return any(heir and heir.name == refusal.path[-1] for heir in (successor_of(new, kind, path) for path in removed))


def meant_by(release: Release, kind: str, refusal: Refusal) -> str | None:
    """The name or the listed value for which the one that is refused is surely a slip."""
    if refusal.cause is Cause.VALUE and isinstance(text := refusal.value, str):
        listed = [str(each) for each in choices_for(release, kind, refusal)]
        vocabulary = {word for each in listed for word in words_of(each)}
        return slip_for(text, listed, vocabulary | release.history.words, _SHORTEST_LISTED_WORD) if listed else None
    if refusal.cause not in UNKNOWN_NAMES:
        return None
    written = refusal.path[-1] if refusal.path else kind
    return slip_for(written, map(str, choices_for(release, kind, refusal)), release.history.words)


def choices_for(release: Release, kind: str, refusal: Refusal) -> Sequence[str | int]:
    """What could stand in the place of an unknown name, or of a value that is not listed."""
    if refusal.cause is Cause.NO_TYPE:
        return [other for other in release.kinds if other.rpartition(".")[0] == kind.rpartition(".")[0]]
    if refusal.cause is Cause.VALUE:
        attribute = release.attribute(kind, refusal.path)
        return attribute.rules.one_of if attribute and attribute.rules else ()
    holder = release.attribute(kind, refusal.path[:-1])
    is_read = refusal.cause is Cause.NO_ATTRIBUTE
    return [name for name, part in holder.parts.items() if is_read or part.facts.use != "output"] if holder else []


def witnesses_among(
    releases: Sequence[Release], locked: Version | None, allowed: Constraint, borrowed: Container[Release] = ()
) -> Witnesses:
    """`releases` are in order. A lock that the constraints exclude is about to change."""
    if not releases or allowed.is_empty:
        return Witnesses()
    is_locked = locked is not None and allowed.allows(locked)
    selected = locked if is_locked else newest_allowed(allowed)
    earlier = [release for release in releases if selected is None or release.version <= selected]
    before = earlier[-1] if earlier else None
    after = next(iter(releases[len(earlier) :]), None)
    if (
        before
        and selected
        and before.version.major == selected.major
        and (before.version == selected or before.is_final)
    ):
        after = before
    major = selected.major if selected else None
    newest = (selected or releases[-1].version).major
    by_major = {
        each.version.major: each for each in earlier if each.version.major < newest and allowed.allows(each.version)
    }
    older = () if is_locked else tuple(reversed(by_major.values()))
    return Witnesses(before, after, major, older, before in borrowed or after in borrowed)


def newest_allowed(allowed: Constraint) -> Version | None:
    """No release that the constraints allow is newer. None where they have no upper bound."""
    if not (ceiling := allowed.ceiling):
        return None
    version = ceiling.version
    if allowed.exact or ceiling.inclusive:
        return allowed.exact or version
    if version.patch:
        return Version.parse(f"{version.major}.{version.minor}.{version.patch - 1}")
    if version.minor:
        return Version.parse(f"{version.major}.{version.minor - 1}.{_LAST}")
    return Version.parse(f"{max(version.major - 1, 0)}.{_LAST}")
