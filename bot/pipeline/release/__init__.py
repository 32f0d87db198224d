"""Saying what to call the next release, for a change that reaches a published module."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING

from msgspec.structs import replace

from bot import shortcuts
from bot.analyzers.secrecy.concealing import concealed
from bot.analyzers.secrecy.privacy import Privacy
from bot.diff.roles import is_sample
from bot.findings import Report, code
from bot.forecasts.release import Bump, Reason, Release
from bot.hcl.syntax import HclSyntaxError
from bot.limits import LimitExceeded
from bot.pipeline.placing import place_as_shown
from bot.pipeline.release.interface import Interface
from bot.pipeline.release.plans import finding_reasons, plan_reasons
from bot.pipeline.release.requirements import demands, requirement_reasons
from bot.policy import Policy
from bot.sources.git.comparison import Comparison
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.tree import EntryKind
from bot.stacks.checkout import Checkout
from bot.terraform.config.files import CONFIG_SUFFIXES, config_files, is_within, parent_of

# This is imported only where there are callers, for a quick start.
if TYPE_CHECKING:
    from bot.pipeline.callers import Callers

_NO_CALLERS = "The callers that the policy names were not checked: that needs a review with a token, or `--callers`."


def with_release(
    report: Report,
    comparison: Comparison,
    fetcher: Fetcher,
    policy: Policy,
    privacy: Mapping[str, Privacy],
    callers: Callers | None,
) -> Report:
    """The report's findings are graded and merged, and not yet waived or concealed."""
    published = tuple(root for root in report.roots if root.published and not is_sample(root.path))
    if policy.callers and not callers and report.roots:
        report = replace(report, notes=(*report.notes, _NO_CALLERS))
    if not (published or (callers and (report.roots or report.unchecked))):
        return report
    survey = callers.survey(comparison, fetcher) if callers else None
    sides = _Sides(comparison, fetcher, policy, survey.called if survey else ())
    forecasts = {root.path: root for root in concealed(Report(roots=published), privacy).roots}
    modules = sorted({*forecasts, *(survey.reached if survey else ())})
    reasons: list[Reason] = []
    # A module that roots of this repository call is planned only through them.
    is_complete = len(modules) == len(forecasts)
    for module in (module for module in modules if not sides.is_internal(module)):
        try:
            reasons += sides.reasons(module)
        except (LimitExceeded, HclSyntaxError):
            is_complete = False
        reasons += plan_reasons(forecasts[module]) if module in forecasts else ()
        reasons += finding_reasons(module, report.findings)
        is_complete &= not any(
            module in gap.roots or is_within(gap.path, module) for gap in report.unchecked if gap.roots
        )
    reasons = [*(survey.reasons() if survey else ()), *dict.fromkeys(reasons)]
    reasons.sort(key=lambda reason: (reason.bump.rank, not reason.sure))
    release = Release(tuple(reasons))
    # Nothing that was not checked can make it more than major.
    report = replace(report, release=replace(release, is_complete=is_complete or release.bump is Bump.MAJOR))
    return survey.added_to(report, comparison, policy, callers.publication) if survey and callers else report


class _Sides:
    """The repository's modules at both commits."""

    def __init__(self, comparison: Comparison, fetcher: Fetcher, policy: Policy, called: Collection[str]) -> None:
        """`called` has the directories that other repositories are known to call."""
        self._comparison, self._called = comparison, called
        self._base, self._head = (Checkout(tree, fetcher, policy) for tree in (comparison.base, comparison.head))

    def is_internal(self, module: str) -> bool:
        """By the registry's convention, a nested module without a README is there only for the modules beside it."""
        side = self._base if self._base.holds_root(module) else self._head
        if module in self._called or any(name.lower().startswith("readme") for name in side.tree.entries(module)):
            return False
        return module != "." and not all(map(is_sample, side.layout.callers(module)))

    def reasons(self, module: str) -> Iterator[Reason]:
        name = "The module" if module == "." else f"The module {code(module)}"
        if not self._head.holds_root(module):
            yield Reason(Bump.MAJOR, f"{name} is gone.", module)
            return
        if not self._base.holds_root(module):
            yield Reason(Bump.MINOR, f"{name} is new.", module)
            return
        found: list[Reason] = []
        is_edited = config_files(self._base.tree, module) != config_files(self._head.tree, module)
        if is_edited or self._may_require_more:
            old, new = self._base.module_at(module), self._head.module_at(module)
            # Nothing follows from what a module seems to lack while one of its files is unread.
            if not (old.unread or new.unread):
                found += Interface(module, old, new).reasons()
                if self._may_require_more:
                    found += requirement_reasons(self._base.published(module), self._head.published(module))
        yield from (replace(each, place=each.place and place_as_shown(each.place, self._comparison)) for each in found)

    @cached_property
    def _may_require_more(self) -> bool:
        """Whether any module's tree may ask for other versions or providers. Loading each tree to see is slow."""
        sides, changed = (self._base, self._head), self._comparison.changed
        if not shortcuts.ENABLED or any(side.layout.computing_sources for side in sides):
            return True
        for path, side in product(changed, sides):
            entry = side.tree.entry(path)
            if (
                (entry and entry.kind is not EntryKind.FILE)
                or path in side.tree.symlinks()
                or any(side.layout.links_to(path))
            ):
                return True
        directories = {parent_of(path) for path in changed if path.endswith(CONFIG_SUFFIXES)}
        return any(demands(self._base.module_at(each)) != demands(self._head.module_at(each)) for each in directories)
