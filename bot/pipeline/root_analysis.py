"""Analysing one root, in each of its deployments."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial

from msgspec import Struct
from msgspec.structs import replace

from bot import shortcuts
from bot.analyzers.estate.between_roots import exchanged_types
from bot.analyzers.estate.contracts import Order, contracts
from bot.analyzers.estate.renewals import renewals
from bot.analyzers.estate.workspaces import renames_made
from bot.analyzers.gaps.unreadable import of_limit
from bot.analyzers.registry import CHECKS, run_rules
from bot.analyzers.secrecy.privacy import privacy_of
from bot.diff.affected import AffectedRoots
from bot.diff.change import Change
from bot.diff.estate import Estate
from bot.diff.lines import TreeDiff
from bot.diff.relocation import Target, follow_deployments
from bot.diff.roles import is_example
from bot.diff.tools import declare_alike
from bot.findings import Finding, GapKind, Unchecked
from bot.forecasts import RootForecast
from bot.hcl.evaluation.memo import Memo
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.values import fingerprint
from bot.interpreter import HEAP
from bot.limits import LimitExceeded
from bot.pipeline.accounting import needs_a_reader
from bot.pipeline.deployment_pair import DeploymentPair
from bot.pipeline.guesses import NamedWorkspaces, held_to, is_error, rival_readings
from bot.pipeline.parallel import spread
from bot.pipeline.provisos import of_readings, presumed_findings
from bot.pipeline.result import RootResult
from bot.pipeline.root_forecast import explained, filled, united
from bot.pipeline.unset_variables import add_idle_renames, add_tested_values
from bot.policy import Policy
from bot.stacks.checkout import Checkout
from bot.terraform.addresses import Name
from bot.terraform.config.description import Deployment
from bot.terraform.config.files import is_config_name, parent_of
from bot.terraform.eval.data_files import handed_over, reads_any
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.states import state_of
from bot.terraform.references import OUTPUT

# Collecting takes a fifth of the time that the garbage took to make, so a command that has the machine puts it off.
_SPARE_MEGABYTES = 400
# A replay, a server and a survey of callers run many analyses side by side, and give each one process.
_SPARE_MEGABYTES_AMONG_OTHERS = 120


class RootAnalyser(Struct, dict=True):
    """Loads a root at both commits, and runs the rules on each of its deployments."""

    base: Checkout
    head: Checkout
    trees: TreeDiff
    changed: frozenset[str]
    affected: AffectedRoots
    policy: Policy
    # At the base and at the head.
    estates: tuple[Estate, Estate]
    processes: int
    # A fix is judged by its findings and its losses alone.
    tries_a_fix: bool = False
    # Memory was last freed within a root, so the next root lets go of the modules.
    _has_kept_modules: bool = False

    @cached_property
    def _configured(self) -> set[str]:
        """The directories whose configuration changes."""
        return {parent_of(path) for path in self.changed if is_config_name(path.rpartition("/")[2])}

    @cached_property
    def _data(self) -> list[str]:
        return list(filter(needs_a_reader, self.changed))

    def examine(self, candidate: Target) -> RootResult:
        result = RootResult()
        target = self.affected.with_role(candidate)
        pairs = self._deployments(target) if target else []
        # Many guessed deployments come to one without the guess.
        examined_as = cache(lambda old, new: self._examine_deployment(replace(pairs[0], old=old, new=new), True))

        def examine_one(pair: DeploymentPair) -> RootResult:
            self.free_memory(keeps_modules=pair is not pairs[0])
            found = self._examine_deployment(pair, in_general=True)
            for rival, proviso in rival_readings(pair, pairs):
                if any(map(is_error, found.findings)):
                    found.findings = held_to(found.findings, examined_as(rival.old, rival.new).findings, proviso)
            return found

        for found in spread(examine_one, pairs, self.processes):
            result.add(found)
        return result

    def free_memory(self, keeps_modules: bool = False) -> None:
        """Without this, a change to hundreds of roots would keep them all. A root's deployments share its modules."""
        spare = _SPARE_MEGABYTES if self.processes > 1 else _SPARE_MEGABYTES_AMONG_OTHERS
        if HEAP.has_grown_by(spare) or (self._has_kept_modules and not keeps_modules):
            self._has_kept_modules = keeps_modules
            self.base.memo = self.head.memo = Memo()
            for checkout in () if keeps_modules else (self.base, self.head):
                checkout.modules.forget()
            HEAP.collect()

    def _examine_deployment(self, pair: DeploymentPair, in_general: bool = False) -> RootResult:
        """`in_general` also takes in other roots, and each workspace that the files spell out."""
        result = RootResult()
        try:
            changes = [change for change in pair.readings() if self._is_reached(pair.target, change)]
            if in_general and changes:
                return changes[0].head.environment.budget.run(self._in_context, pair, changes, result)
            self._examine_readings(pair, changes, result)
        except (LimitExceeded, HclSyntaxError) as error:
            self._stop(pair, str(error), result)
        return result

    def _examine_readings(self, pair: DeploymentPair, changes: list[Change], result: RootResult) -> RootResult:
        start = time.monotonic()
        found: list[list[Finding]] = []
        for change in changes:
            change.repeats_a_reading = found == [[]] and bool(result.forecasts) and _repeats(change, changes[0])
            budget = change.head.environment.budget
            findings, unchecked, limit = budget.run(run_rules, change)
            result.privacy |= privacy_of(change)
            found.append(findings)
            result.unchecked += unchecked
            if limit:
                self._stop(pair, limit, result)
            else:
                result.forecasts.append(budget.run(self._forecast, change, pair.target, result))
                findings += presumed_findings(pair, change, findings)
            result.read.update(filter(partial(_has_read, change), self._data))
        result.findings += of_readings(changes, found)
        if len(result.forecasts) > 1:
            either, first = united(result.forecasts), result.forecasts[0]
            result.forecasts = [replace(either, published=first.published, deployment=first.deployment, deployments=())]
        result.seconds = time.monotonic() - start
        return result

    def _in_context(self, pair: DeploymentPair, changes: list[Change], result: RootResult) -> RootResult:
        change, examined = changes[0], partial(self._examine_readings, pair, changes, result)
        if taken := self._takeover(pair, change):
            examined()
            result.findings += [each for each in CHECKS["state-shared"](taken) if isinstance(each, Finding)]
            result.privacy |= privacy_of(taken)
            result.forecasts = [self._forecast(taken, pair.target, RootResult())]
            return result
        result = NamedWorkspaces(pair, change, self._examine_deployment, self.processes).result(examined)
        if not result.forecasts:
            return result
        result.unchecked += self._doubtful_copy(change)
        if not self.tries_a_fix:
            add_tested_values(pair, change, result, self._examine_deployment)
        add_idle_renames(pair, change, result)
        # The run for any workspace is dear, and finds no output altered that none of the named ones did.
        result.renewals += renewals(change, self.estates[1]) if result.may_renew else ()
        for found in contracts(change, *self.estates, result.may_renew):
            if isinstance(found, Order):
                result.orders.append(found)
            else:
                result.findings.append(found)
        return result

    def _takeover(self, pair: DeploymentPair, change: Change) -> Change | None:
        """The root against another's state, if the change points it at that."""
        is_live = not (change.is_deleted or change.head.published or is_example(change.path))
        old, new = change.base.backend, change.head.backend
        if (
            not is_live
            or not new
            or (old and change.base.path == change.path and fingerprint(old.location) == fingerprint(new.location))
        ):
            return None
        if not (state := state_of(change.head)) or state == state_of(change.base):
            return None
        before, after = self.estates
        here = self.head.tree.real_path(change.path)
        others = [root.path for root in after.holders(state) if self.head.tree.real_path(root.path) != here]
        earlier = before.holders(state) if others else []
        # Where several roots have it already, the pipeline must be telling them apart.
        if not others or len(earlier) > 1 or (not earlier and change.path < others[0]):
            return None
        return pair.taking_over(change, others[0], earlier[0] if earlier else None)

    def _doubtful_copy(self, change: Change) -> Iterator[Unchecked]:
        """A new root with the backend of one other, where nothing says in which workspaces it is applied."""
        is_added = change.is_new and not is_example(change.path)
        if is_added and change.head.backend and (state := state_of(change.head)) and not state.workspace:
            earlier = [root.path for root in self.estates[0].neighbours(state)]
            if len(earlier) == 1 and earlier[0] != change.path and self.head.holds_root(earlier[0]):
                cause = f"it has the backend of {earlier[0]}, and shares its state unless their workspaces differ"
                yield Unchecked(change.path, cause, kind=GapKind.SETUP)

    def _is_reached(self, target: Target, change: Change) -> bool:
        return target.certain or change.head.environment.budget.run(_reads_a_changed_path, change, self._configured)

    def _forecast(self, change: Change, target: Target, result: RootResult) -> RootForecast:
        leaving, coming = exchanged_types(change)
        result.leaving |= leaving
        result.coming |= coming
        result.renames.update(renames_made(change))
        blank = RootForecast(change.path, published=target.published, deployment=change.head.deployment)
        if change.is_deleted:
            return blank
        forecast, top = filled(blank, change), change.head.top
        outputs = [Vertex(top, Name(OUTPUT, name)) for name in top.module.outputs] if top.module else []
        result.may_renew |= any(forecast.replaced or output in change.reach.reevaluated for output in outputs)
        try:
            return forecast if self.tries_a_fix else explained(forecast, change)
        except (LimitExceeded, HclSyntaxError) as error:
            cause = f"its updates in place were not worked out: {error}"
            result.unchecked.append(Unchecked(change.path, cause, kind=GapKind.LIMIT))
            return forecast

    @staticmethod
    def _stop(pair: DeploymentPair, limit: str, result: RootResult) -> None:
        result.unchecked.append(Unchecked(pair.target.path, f"it was not analysed: {limit}", kind=GapKind.LIMIT))
        result.may_renew = True
        if change := pair.pushed_past_a_limit():
            result.findings.append(of_limit(change, limit))

    def exchanging(self, results: dict[Target, RootResult]) -> Iterator[Change]:
        """The roots that lose a type of resource which another gains, or the reverse."""
        losers = Counter(kind for result in results.values() for kind in result.leaving)
        gainers = Counter(kind for result in results.values() for kind in result.coming)
        for target, result in results.items():
            gives = any(gainers[kind] > (kind in result.coming) for kind in result.leaving)
            if gives or any(losers[kind] > (kind in result.leaving) for kind in result.coming):
                # An error must not rest on a guess.
                plain = {
                    (pair.old, pair.new): pair for pair in map(DeploymentPair.without_guess, self._deployments(target))
                }
                yield from (change for pair in plain.values() for change in pair.readings()[:1])

    def _deployments(self, target: Target) -> list[DeploymentPair]:
        pairs: Sequence[tuple[Deployment | None, Deployment]] = [(Deployment(), Deployment())]
        if target.head and not target.published:
            new = self.policy.overrides.applied_to(self.head.deployments_of(target.head))
            old = self.policy.overrides.applied_to(self.base.deployments_of(target.base)) if target.base else ()
            pairs = follow_deployments(old, new, self.base.tree, self.head.tree, target)
        protections = self.policy.protections_of(filter(None, (target.base, target.head)))
        return [
            DeploymentPair(self.base, self.head, self.trees, self.changed, target, old, new, protections)
            for old, new in pairs
        ]


def _repeats(change: Change, first: Change) -> bool:
    """The tools differ in what they do with an object that leaves its address, and otherwise only in what they load."""
    if not shortcuts.ENABLED or first.is_deleted or first.forecast.departures or first.forecast.forgotten:
        return False
    return declare_alike(first.base, change.base) and declare_alike(first.head, change.head)


def _has_read(change: Change, path: str) -> bool:
    return any(
        path in root.inputs.paths
        or root.environment.workdir.touches(path)
        or any(site.path == path for site in root.description.trail)
        for root in (change.head, change.base)
    )


def _reads_a_changed_path(change: Change, directories: set[str]) -> bool:
    """Whether its modules come from one, or any argument reads one."""
    if any(node.directory in directories for root in (change.head, change.base) for node in root.nodes.values()):
        return True
    if change.head.top.gap:
        return True
    # The configuration is the same on both sides, so they read the same until one reads something that changed.
    return reads_any(change.head, change.changed) or bool(handed_over(change.head, change.changed))
