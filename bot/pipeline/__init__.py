"""Two snapshots in, one report out. The commands and the server's jobs all come through here."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import replace

from bot.analyzers.drafts.merging import merge
from bot.analyzers.fixes.applying import apply_edits
from bot.analyzers.losses.destruction_cap import capped
from bot.analyzers.secrecy.concealing import concealed
from bot.findings import Finding, Report, Unchecked, code
from bot.interpreter import tuned_interpreter
from bot.pipeline.analysis import Analysis, Progress
from bot.pipeline.cures import proven
from bot.pipeline.placing import as_shown, forecasts_as_shown
from bot.pipeline.release import with_release
from bot.policy import POLICY_FILE, Policy, PolicyError, Trust, apply_policy, check_policy_change, load_policy
from bot.policy.applying import graded
from bot.policy.overrides import Overrides
from bot.sources.git.comparison import Comparison
from bot.sources.modules.fetcher import Fetcher
from bot.sources.trees.memory import Overlay
from bot.stacks.evidence import VARIABLE_SUFFIXES
from bot.stacks.scripts import is_script
from bot.terraform.config.files import CONFIG_SUFFIXES

# This is imported only where there are callers, for a quick start.
if TYPE_CHECKING:
    from bot.pipeline.callers import Callers

# One cure can bring another rename to light, as when a module's call is renamed and then something in it.
_CURE_ROUNDS = 3
_AT_A_TERMINAL = Trust()
_AS_FOUND = Overrides()


@tuned_interpreter
def analyse(
    comparison: Comparison,
    fetcher: Fetcher,
    trust: Trust = _AT_A_TERMINAL,
    progress: Progress | None = None,
    processes: int = 1,
    policy: Policy | None = None,
    overrides: Overrides = _AS_FOUND,
    callers: Callers | None = None,
) -> Report:
    """`policy` stands in for that of the target branch."""
    notes = () if policy else _policy_notes(comparison)
    policy = replace(policy or _policy(comparison), overrides=overrides)
    analysis = Analysis(comparison.base, fetcher, policy, processes)
    report = analysis.run(comparison.head, comparison.changed, progress)
    findings = merge(capped(graded(report.findings, policy, analysis.origins), policy.max_destroyed))
    findings = as_shown(proven(findings, report, analysis, comparison), comparison) + check_policy_change(comparison)
    unchecked = (*report.unchecked, *_unsearched(comparison))
    report = replace(report, findings=tuple(findings), unchecked=unchecked, notes=(*report.notes, *notes))
    report = replace(report, roots=forecasts_as_shown(report.roots, comparison))
    report = with_release(report, comparison, fetcher, policy, analysis.privacy, callers)
    return concealed(apply_policy(report, policy, comparison, trust), analysis.privacy)


def cure(
    comparison: Comparison, fetcher: Fetcher, processes: int = 1, overrides: Overrides = _AS_FOUND, unsafe: bool = False
) -> tuple[dict[str, bytes], list[Finding], Report]:
    """The new contents of the files that the cures change, the findings that they cure, and the report that is left."""
    files: dict[str, bytes] = {}
    cured: list[Finding] = []
    report = analyse(comparison, fetcher, processes=processes, overrides=overrides)
    for _ in range(_CURE_ROUNDS):
        curable = [finding for finding in report.findings if finding.edits and (unsafe or not finding.fix_is_guess)]
        if not curable:
            break
        written = apply_edits(comparison.shown_head, (edit for finding in curable for edit in finding.edits))
        files |= written
        cured += curable
        # A file that the target branch changed too would have to be merged again.
        if any(comparison.head.entry(path) != comparison.shown_head.entry(path) for path in written):
            return files, cured, replace(report, findings=tuple(one for one in report.findings if one not in curable))
        head = Overlay(comparison.head, written)
        shown = head if comparison.shown_head is comparison.head else Overlay(comparison.shown_head, written)
        comparison = replace(comparison, head=head, shown_head=shown, changed=comparison.changed.union(written))
        report = analyse(comparison, fetcher, processes=processes, overrides=overrides)
    return files, cured, report


def _policy(comparison: Comparison) -> Policy:
    try:
        return load_policy(comparison.target)
    except PolicyError:
        # Otherwise nothing could ever repair a broken policy.
        if POLICY_FILE in comparison.changed:
            return Policy()
        raise


def _policy_notes(comparison: Comparison) -> list[str]:
    if POLICY_FILE not in comparison.changed:
        return []
    subject = f"This change to {code(POLICY_FILE)}" if comparison.target.entry(POLICY_FILE) else code(POLICY_FILE)
    return [f"{subject} is not yet in force: the policy is read from the target branch."]


def _unsearched(comparison: Comparison) -> list[Unchecked]:
    """A search that only adds to advice may pass over other files, and a replay's earlier commits over their own."""
    paths = [
        path
        for path in (comparison.repository.unsearched if comparison.repository else ())
        if path.endswith((*CONFIG_SUFFIXES, *VARIABLE_SUFFIXES, ".hcl")) or is_script(path)
        if comparison.head.entry(path) or comparison.base.entry(path)
    ]
    reason = f"{len(paths)} of the files are too large or not in this partial clone, so what they call is not known"
    return [Unchecked(paths[0], reason)] if paths else []
