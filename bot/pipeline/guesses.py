"""Deployments that nobody declared. They sharpen the forecast, but no error rests on them."""

from __future__ import annotations

from collections.abc import Callable

from msgspec.structs import replace

from bot.analyzers.drafts.drafting import as_guess
from bot.diff.change import Change
from bot.findings import Finding, GapKind, Severity, Unchecked
from bot.pipeline.deployment_pair import DeploymentPair
from bot.pipeline.parallel import spread
from bot.pipeline.result import RootResult
from bot.terraform.eval.workspaces import selectors, workspaces_of

_PROVISO = "This assumes a deployment that is inferred from the files; if the policy declares it, this is an error."


def held_to(guessed: list[Finding], sure: list[Finding]) -> list[Finding]:
    """The findings of guessed deployments, as errors only if they are errors without the guess too."""
    errors = {finding.id for finding in sure if finding.severity is Severity.ERROR}
    return [
        finding if finding.severity is not Severity.ERROR or finding.id in errors else as_guess(finding, _PROVISO)
        for finding in guessed
    ]


def may_differ_by_workspace(change: Change, general: RootResult) -> bool:
    """Whether knowing the workspace could tell more than `general`, which holds for any. Most changes need no more."""
    if change.head.environment.workspace or change.head.published or change.is_new or change.is_deleted:
        return False
    is_open = any(forecast.undecided or forecast.maybe_replaced for forecast in general.forecasts)
    if is_open or any(gap.kind is GapKind.VALUE for gap in general.unchecked):
        return True
    if any(map(change.head.environment.workdir.touches, change.changed)):
        return True
    return any(selectors(change.head, {(vertex.node, vertex.name) for vertex in change.reach.edited}))


def by_workspace(
    pair: DeploymentPair,
    change: Change,
    general: RootResult,
    examine: Callable[[DeploymentPair], RootResult],
    processes: int,
) -> RootResult:
    """The result for each workspace that the files spell out, in place of the one for any."""
    old, new = workspaces_of(change.base), workspaces_of(change.head)
    # A root that first comes to tell its workspaces apart has their states already.
    before = {workspace.name for workspace in old.found or new.found}
    found = [workspace for workspace in new.found or old.found if workspace.goes_with(pair.new)]
    if not found:
        return general
    result = RootResult()

    def examine_in(name: str) -> RootResult:
        return examine(pair.in_workspace(name, pair.new.name or name, old.are_all and name not in before))

    # With the workspace known, there is about half as much to compare.
    for part in spread(
        examine_in, [workspace.name for workspace in found], processes, len(found) * general.seconds / 2
    ):
        result.add(part)
    reported = {finding.id for finding in result.findings}
    are_all = (new if new.found else old).are_all and (old.are_all or not old.found)
    dropped = sorted(before - {workspace.name for workspace in new.found}) if new.found and not pair.new.name else []
    result.findings = held_to(result.findings, general.findings) + [
        finding
        for finding in general.findings
        if finding.id not in reported and (finding.severity is Severity.ERROR or not are_all or dropped)
    ]
    if dropped and new.are_all:
        cause = f"the files no longer provide for the workspace {', '.join(dropped)}, whose state is not checked"
        result.unchecked.append(Unchecked(change.path, cause, kind=GapKind.SETUP))
    is_settled = bool(pair.new.name) or (are_all and (new.are_all or not dropped))
    # What a named workspace destroys is no open question any more.
    lost = {address for forecast in result.forecasts for address in forecast.destroyed}
    others = [
        replace(each, deployment="any other workspace", undecided=tuple(at for at in each.undecided if at not in lost))
        for each in general.forecasts
    ]
    rest = replace(general, findings=[], forecasts=others)
    result.add(replace(rest, forecasts=[], unchecked=[]) if is_settled else rest)
    return result
