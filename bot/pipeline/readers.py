"""Analysing the roots that read an output to which the change gives another value."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from msgspec.structs import replace

from bot.analyzers.estate.renewals import Renewal, through
from bot.diff.flow import Flow
from bot.diff.relocation import Target
from bot.pipeline.parallel import spread
from bot.pipeline.result import RootResult
from bot.pipeline.root_analysis import RootAnalyser


def with_other_outputs(
    results: Mapping[Target, RootResult],
    flow: Flow,
    analyser: RootAnalyser,
    processes: int,
    is_out_of_scope: Callable[[str], bool],
) -> dict[Target, RootResult]:
    """The result of each such reader, in place of any that it has. What it passes on in turn is not followed."""
    found = [each for result in results.values() for each in result.renewals if not is_out_of_scope(each.reader)]
    causes: dict[str, Renewal] = {each.reader: each for each in reversed(found)}
    analysed = {target.path: target for target in results}
    targets = [analysed.get(reader) or Target(reader, reader) for reader in sorted(causes)]
    # A new root has no state for the old value to be in.
    targets = [target for target in targets if target.base]
    flow.renewed = {each.producer for each in found}
    examined = spread(analyser.examine, [replace(target, certain=True) for target in targets], processes, 0)
    renewed = dict(zip(targets, examined, strict=True))
    for target, result in renewed.items():
        known = {finding.id for finding in results[target].findings} if target in results else set()
        result.findings = list(through(causes[target.path], result.findings, known))
    return renewed
