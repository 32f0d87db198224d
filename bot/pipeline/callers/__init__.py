"""Checking a module's change against the roots that call it from other repositories."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from bot.findings import PRIVATE, GapKind, Report, Unchecked, counted, listing
from bot.forecasts.release import Bump, Reason, Reception
from bot.limits import LimitExceeded
from bot.pipeline.analysis import Progress
from bot.pipeline.callers.causes import Causes, is_break, joined
from bot.pipeline.callers.notes import moves_to_ship, upgrade_notes
from bot.pipeline.callers.publication import Publication
from bot.pipeline.callers.repositories import Clones, Opened, Origin, opened, origins
from bot.pipeline.callers.trial import Caller, Hit, Trial
from bot.pipeline.parallel import spread
from bot.pipeline.placing import as_shown
from bot.policy import Policy, PolicyError
from bot.sources.access import Access
from bot.sources.address import GitSource
from bot.sources.git.comparison import Comparison
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.tree import SourceError, Unavailable
from bot.terraform.config.files import CONFIG_SUFFIXES

_HIDDEN = f"<{PRIVATE}>"


class Callers(Struct, frozen=True):
    """Where to look for callers, and by what to know them."""

    # They are gone through only if the change can reach a caller. A survey stands for some that need no reading.
    places: Iterable[Path | GitSource | Survey]
    publication: Publication
    access: Access = Access.OPEN
    processes: int = 1
    progress: Progress | None = None
    # By `time.monotonic`. What is not begun by then is left unchecked.
    deadline: float | None = None

    def survey(self, comparison: Comparison, fetcher: Fetcher) -> Survey:
        places = list(self.places)
        given = origins([place for place in places if not isinstance(place, Survey)])
        survey = Survey()
        for done in (place for place in places if isinstance(place, Survey)):
            survey.add(done)
        with Clones(given, self.access.is_public) as clones:
            for begun, origin in enumerate(given):
                if self._is_late:
                    survey.gaps.append(_out_of_time(counted(len(given) - begun, "repository", "repositories")))
                    break
                try:
                    with opened(origin, fetcher, self.access) as repository:
                        trial = Trial(origin.name, repository, comparison, self.publication, clones)
                        self._examine(trial, survey)
                        survey.gaps += _unsearched(origin, repository, trial)
                        survey.repositories += 1
                except (SourceError, Unavailable, LimitExceeded, PolicyError) as error:
                    name, why = (_HIDDEN, "") if self.access.is_public else (origin.name, f": {error}")
                    is_temporary = isinstance(error, Unavailable) and error.temporary
                    survey.gaps.append(Unchecked(name, f"its callers were not checked{why}", is_temporary))
        return survey

    @property
    def _is_late(self) -> bool:
        return self.deadline is not None and time.monotonic() > self.deadline

    def _examine(self, trial: Trial, survey: Survey) -> None:
        directories = trial.search.candidates()
        for done, caller in enumerate(spread(trial.examine, directories, self.processes), 1):
            survey.callers += [caller] if caller else []
            if self.progress:
                self.progress(done, len(directories))
            if self._is_late and done < len(directories):
                survey.gaps.append(_out_of_time(counted(len(directories) - done, "directory", "directories")))
                return


class Survey(Struct):
    """What the change does to each caller. Plain data, as a server stores it."""

    # How many were searched.
    repositories: int = 0
    callers: list[Caller] = field(default_factory=list)
    # Where callers may have been missed.
    gaps: list[Unchecked] = field(default_factory=list)

    def add(self, other: Survey) -> None:
        self.repositories += other.repositories
        self.callers += other.callers
        self.gaps += other.gaps

    @property
    def all_gaps(self) -> list[Unchecked]:
        return [*dict.fromkeys(self.gaps), *_by_cause(self.callers)]

    @property
    def called(self) -> set[str]:
        return {directory for caller in self.callers for directory in caller.called}

    @property
    def reached(self) -> set[str]:
        return {directory for caller in self.callers for directory in caller.reached}

    @property
    def _hits(self) -> list[Hit]:
        return [hit for caller in self.callers for hit in caller.hits]

    def reasons(self) -> Iterator[Reason]:
        if broken := [caller for caller in self.callers if any(is_break(hit.draft) for hit in caller.hits)]:
            yield Reason(Bump.MAJOR, f"It breaks {counted(len(broken), 'caller')}.", min(broken[0].reached))

    def added_to(self, report: Report, comparison: Comparison, policy: Policy, publication: Publication) -> Report:
        """The report's release says how the next one will be numbered, and so which ranges admit it."""
        assert report.release
        causes = Causes(comparison, publication, report.release.bump)
        found = as_shown(causes.findings(self._hits), comparison)
        graded = ((each, policy.severity(each, each.place.path, each.place.path)) for each in found)
        kept = (replace(each, severity=severity) for each, severity in graded if severity)
        return replace(
            report,
            findings=tuple(joined(report.findings, kept)),
            unchecked=(*report.unchecked, *self.all_gaps),
            release=replace(report.release, callers=self._reception(causes)),
        )

    def _reception(self, causes: Causes) -> Reception:
        callers, shipped = self.callers, moves_to_ship(self._hits)
        return Reception(
            self.repositories,
            total=len(callers),
            affected=sum(bool(each.hits) for each in callers),
            unasked=sum(any(map(causes.is_unasked, each.hits)) for each in callers),
            behind=sum(bool(each.behind) for each in callers),
            unchecked=sum(bool(each.unchecked) and not each.hits for each in callers),
            notes=upgrade_notes(self._hits, shipped),
            moves=shipped,
            why_behind=tuple((each.name, each.behind) for each in callers if each.behind and not each.is_private),
        )


def _out_of_time(left: str) -> Unchecked:
    return Unchecked("callers", f"there was no time for {left} (FORESHOCK_ANALYSIS_SECONDS)", kind=GapKind.LIMIT)


def _unsearched(origin: Origin, repository: Opened, trial: Trial) -> Iterator[Unchecked]:
    """What may hide a caller."""
    name = _HIDDEN if repository.is_private else origin.name
    unseen: dict[tuple[str, bool], list[str]] = {}
    for module, gap in trial.search.unseen.items():
        unseen.setdefault(("" if repository.is_private else gap.reason, gap.temporary), []).append(module)
    for (reason, is_temporary), modules in unseen.items():
        cause = f"{counted(len(modules), 'other module')} could not be loaded, and may call this one"
        details = f" ({listing(sorted(modules), 2, str)}): {reason}" if reason else ""
        yield Unchecked(name, cause + details, is_temporary, GapKind.MODULE)
    unread = repository.repository.unsearched if repository.repository else ()
    if paths := [path for path in unread if path.endswith((*CONFIG_SUFFIXES, ".hcl"))]:
        which = "" if repository.is_private else f": {listing(paths, 2, str)}"
        yield Unchecked(name, f"{counted(len(paths), 'file')} could not be searched for calls{which}")


def _by_cause(callers: Iterable[Caller]) -> Iterator[Unchecked]:
    """Hundreds of callers may have one gap."""
    names: dict[Unchecked, dict[str, bool]] = {}
    for caller in callers:
        for gap in caller.unchecked:
            cause = f"a module that it calls was not checked: {gap.cause}" if gap.module else gap.cause
            cause = "something in it could not be checked" if caller.is_private else cause
            names.setdefault(Unchecked("", cause, gap.temporary, gap.kind), {})[caller.name] = caller.is_private
    for gap, found in names.items():
        first, is_private = next(iter(found.items()))
        more = f" and {counted(len(found) - 1, 'more caller')}" if len(found) > 1 else ""
        yield replace(gap, path=(_HIDDEN if is_private else first) + more)
