"""What a published module's own plan and findings mean for its release."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from bot.analyzers.registry import RULES
from bot.diff.actions import Action
from bot.findings import Finding, code, listing
from bot.forecasts import InstanceChange, RootForecast
from bot.forecasts.release import Bump, Reason
from bot.providers.catalogue import ROUTINELY_REPLACED

# These cost a caller something though the module's own plan succeeds, and shows no loss.
_BREAKING = ("moved-dropped", "nested-provider", "provider-retargeted", "provider-source-changed")
# With the words for a line of the plan that is sure, and for one that is not.
_ACTIONS = {
    Action.DELETE: (Bump.MAJOR, "is destroyed", "may be destroyed"),
    Action.REPLACE: (Bump.MAJOR, "is replaced", "may be replaced"),
    Action.FORGET: (Bump.MAJOR, "is no longer managed", "may no longer be managed"),
    Action.CREATE: (Bump.MINOR, "is new", "may be created"),
    Action.UPDATE: (Bump.PATCH, "changes in place", "may change in place"),
    Action.MOVE: (Bump.PATCH, "is moved there by a `moved` block", "may be moved there by a `moved` block"),
}


def plan_reasons(forecast: RootForecast) -> Iterator[Reason]:
    lines = [line for line in forecast.changes if line.action in _ACTIONS]
    breaking = {line.address for line in lines if _bump(line) is Bump.MAJOR}
    for line in lines:
        # The first change of a cascade speaks for the rest.
        if line.cause.origin not in breaking:
            words = _ACTIONS[line.action][1 if line.sure else 2]
            text = f"{code(line.address)} {words}{_arguments(line)}."
            yield Reason(_bump(line), text, forecast.path, line.cause.place, line.sure)


def finding_reasons(module: str, findings: Iterable[Finding]) -> Iterator[Reason]:
    for finding in findings:
        if module in finding.roots and (finding.rule in _BREAKING or finding.breaks_plan):
            yield Reason(Bump.MAJOR, f"{RULES[finding.rule].summary}.", module, finding.place)


def _bump(line: InstanceChange) -> Bump:
    """Some types, such as a task definition, get a new object for every edit, and nothing is lost."""
    steps = line.address.replace("[", ".").split(".")
    is_routine = line.action is Action.REPLACE and not ROUTINELY_REPLACED.isdisjoint(steps)
    return Bump.PATCH if is_routine else _ACTIONS[line.action][0]


def _arguments(line: InstanceChange) -> str:
    changed = [each for each in line.arguments if each.forces_replacement] or line.arguments
    if not changed or line.action not in (Action.REPLACE, Action.UPDATE):
        return ""
    return f", for a change to {listing(each.name for each in changed)}"
