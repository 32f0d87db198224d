"""Deployments that nobody declared. They sharpen the forecast, but no error rests on them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from bot import shortcuts
from bot.analyzers.drafts.drafting import as_guess, listing
from bot.diff.change import Change
from bot.findings import Finding, GapKind, Severity, Unchecked
from bot.hcl.syntax import HclSyntaxError
from bot.limits import LimitExceeded
from bot.pipeline.deployment_pair import DeploymentPair
from bot.pipeline.parallel import spread
from bot.pipeline.result import RootResult
from bot.terraform.eval.workspaces import Workspaces, selectors, workspaces_of

_PROVISO = "This assumes a deployment that is inferred from the files; if the policy declares it, this is an error."
_MOST_RIVALS = 8
_ANY_OTHER = "any other workspace"


def held_to(guessed: list[Finding], sure: list[Finding], proviso: str = _PROVISO) -> list[Finding]:
    """The findings of guessed deployments, as errors only if they are errors without the guess too."""
    errors = {finding.id for finding in sure if is_error(finding)}
    return [
        finding if not is_error(finding) or finding.id in errors else as_guess(finding, proviso) for finding in guessed
    ]


def rival_readings(pair: DeploymentPair, pairs: Sequence[DeploymentPair]) -> Iterator[tuple[DeploymentPair, str]]:
    """The other ways in which its state may be run, each with the proviso for an error that it does not have."""
    if pair != (plain := pair.without_guess()):
        yield plain, _PROVISO
    # A root that gains its first variable files may give any of them to the state that it has.
    if pair.old and not pair.old.name and not pair.old.var_files and not pair.new.var_files:
        for files in [each.new.var_files for each in pairs if not each.old and each.new.var_files][:_MOST_RIVALS]:
            yield (
                replace(pair, new=replace(pair.new, var_files=files)),
                f"That holds unless it is now given {listing(files)}.",
            )


class NamedWorkspaces:
    """Analyses a root in each workspace that its files spell out, in place of once for any."""

    def __init__(
        self, pair: DeploymentPair, change: Change, examine: Callable[[DeploymentPair], RootResult], processes: int
    ) -> None:
        self._pair = replace(pair, target=replace(pair.target, certain=True))
        self._change, self._examine, self._processes = change, examine, processes

    def result(self, for_any: Callable[[], RootResult]) -> RootResult:
        change = self._change
        if change.head.environment.workspace or change.head.published or change.is_new or change.is_deleted:
            return for_any()
        if not self._are_all_named():
            general = for_any()
            is_worth_it = general.forecasts and self._may_tell_more(general) and self._found
            return self._joined(self._each(general.seconds), general) if is_worth_it else general
        # The run for any workspace is the dearest, and is then needed only to confirm an error.
        named = self._each(0)
        is_clear = len(named.forecasts) == len(self._found) and not any(map(is_error, named.findings))
        return named if is_clear and shortcuts.ENABLED else self._joined(named, for_any())

    @cached_property
    def _old(self) -> Workspaces:
        return workspaces_of(self._change.base)

    @cached_property
    def _new(self) -> Workspaces:
        return workspaces_of(self._change.head)

    @cached_property
    def _found(self) -> list[str]:
        return [each.name for each in self._new.found or self._old.found if each.goes_with(self._pair.new)]

    def _are_all_named(self) -> bool:
        """Whether something is edited, and both commits have the same workspaces and fail in any other."""
        try:
            return bool(self._change.reach.edited and self._new.are_all and self._old == self._new and self._found)
        except (LimitExceeded, HclSyntaxError):
            # The rules that stay within the limit must still run.
            return False

    def _may_tell_more(self, general: RootResult) -> bool:
        change = self._change
        is_open = any(forecast.undecided or forecast.maybe_replaced for forecast in general.forecasts)
        if is_open or any(gap.kind is GapKind.VALUE for gap in general.unchecked):
            return True
        if any(map(change.head.environment.workdir.touches, change.changed)):
            return True
        return any(selectors(change.head, {(vertex.node, vertex.name) for vertex in change.reach.edited}))

    def _each(self, seconds_for_any: float) -> RootResult:
        pair, result = self._pair, RootResult()
        # A root that first comes to tell its workspaces apart has their states already.
        before = {workspace.name for workspace in self._old.found or self._new.found}

        def examine_in(name: str) -> RootResult:
            is_new = self._old.are_all and name not in before
            return self._examine(pair.in_workspace(name, pair.new.name or name, is_new))

        # With the workspace known, there is about half as much to compare.
        for part in spread(examine_in, self._found, self._processes, len(self._found) * seconds_for_any / 2):
            result.add(part)
        return result

    def _joined(self, result: RootResult, general: RootResult) -> RootResult:
        old, new, is_named = self._old, self._new, bool(self._pair.new.name)
        reported = {finding.id for finding in result.findings}
        are_all = (new if new.found else old).are_all
        before, after = ({workspace.name for workspace in each.found} for each in (old, new))
        dropped = sorted(before - after) if new.found and not is_named else []
        result.findings = held_to(result.findings, general.findings) + [
            finding
            for finding in general.findings
            if finding.id not in reported and (is_error(finding) or not are_all or dropped)
        ]
        if dropped and new.are_all:
            cause = f"the files no longer provide for the workspace {', '.join(dropped)}, whose state is not checked"
            result.unchecked.append(Unchecked(self._change.path, cause, kind=GapKind.SETUP))
        elif new.are_all and old.found and not old.are_all and not is_named:
            cause = f"a plan now fails in any workspace but {', '.join(sorted(after))}, and others may have a state"
            result.unchecked.append(Unchecked(self._change.path, cause, kind=GapKind.SETUP))
        is_settled = is_named or (are_all and (new.are_all or not dropped))
        # What a named workspace destroys is no open question any more.
        lost = {address for forecast in result.forecasts for address in forecast.destroyed}
        others = [
            replace(each, deployment=_ANY_OTHER, undecided=tuple(at for at in each.undecided if at not in lost))
            for each in general.forecasts
        ]
        rest = replace(general, findings=[], forecasts=others)
        result.add(replace(rest, forecasts=[], unchecked=[]) if is_settled and others else rest)
        return result


def is_error(finding: Finding) -> bool:
    return finding.severity is Severity.ERROR
