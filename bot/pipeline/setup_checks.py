"""What is wrong with how the roots are run, or not known of it, beyond what the analysis of each root has found."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence

from bot.analyzers.estate.broken_files import with_broken_files
from bot.analyzers.estate.environments import dropped_deployments, misfits
from bot.analyzers.estate.setups import Setups
from bot.diff.relocation import Target
from bot.findings import Finding, GapKind, Unchecked
from bot.hcl.syntax import HclSyntaxError
from bot.limits import LimitExceeded
from bot.pipeline.accounting import regenerated, unaccounted
from bot.stacks.atlantis import ATLANTIS_FILES


def with_setup_checks(
    findings: Sequence[Finding],
    setups: Setups,
    read: Collection[str],
    ignored: Sequence[Target],
    ignores: Callable[[str], bool],
) -> tuple[list[Finding], list[Unchecked]]:
    """All findings, and the further gaps. `read` are the changed paths that some root was seen to read."""
    claimed = {*_files_of(ignored, setups), *filter(ignores, setups.changed)}
    results: list[Finding | Unchecked] = [*with_broken_files(findings, setups, setups.changed - claimed)]
    try:
        results += misfits(setups)
        for files, finding in dropped_deployments(setups):
            claimed |= files
            results += [finding] if finding else ()
        if setups.wrapped:
            # Imported late, for a quick start in repositories without Terragrunt.
            from bot.analyzers.estate.units import unit_faults

            results += unit_faults(setups)
    except (LimitExceeded, HclSyntaxError) as error:
        results.append(Unchecked(".", f"how the roots are run was not fully checked: {error}", kind=GapKind.LIMIT))
    results += (*_atlantis_gaps(setups), *_lost_environments(setups))
    for gap in unaccounted(
        setups.changed.difference(read, claimed, regenerated(setups.changed, setups.trees)), setups.trees
    ):
        if not any(checkout.wrapper.roots_using([gap.path]) for checkout in (setups.base, setups.head)):
            results.append(gap)
    gaps = [each for each in results if isinstance(each, Unchecked)]
    return [each for each in results if isinstance(each, Finding)], gaps


def _files_of(targets: Sequence[Target], setups: Setups) -> Iterator[str]:
    for target in targets:
        for checkout, directory in ((setups.base, target.base), (setups.head, target.head)):
            for deployment in checkout.deployments_of(directory) if directory else ():
                yield from (*checkout.describe(target.path, deployment).var_files, *deployment.backend_files)


def _atlantis_gaps(setups: Setups) -> Iterator[Unchecked]:
    path = next((name for name in ATLANTIS_FILES if setups.trees.new.entry(name)), None)
    if path and (setups.targets or path in setups.changed) and (problem := setups.head.deployments.problem):
        yield Unchecked(path, problem, kind=GapKind.SETUP)


def _lost_environments(setups: Setups) -> Iterator[Unchecked]:
    for target in setups.targets:
        if target.base and target.head and setups.base.is_wrapped(target.base):
            kept = {each.environment for each in setups.head.deployments_of(target.head)}
            for each in setups.base.deployments_of(target.base):
                if each.environment and each.environment not in kept and () not in kept:
                    cause = f"the file for the environment {each.name} is gone, and its state is not checked"
                    yield Unchecked(target.path, cause, kind=GapKind.SETUP, roots=(target.path,))
