"""From what the analyzers found to what the repository wants to hear."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from bot.findings import Finding, Report, Severity, Unchecked, Waived
from bot.policy.model import POLICY_FILE, Policy, Trust
from bot.policy.waivers import Waivers
from bot.sources.git.comparison import Comparison


def graded(drafts: Iterable[Finding], policy: Policy) -> Iterator[Finding]:
    """The drafts that the policy wants, each with the severity that it gives them in their root."""
    for draft in drafts:
        (root,) = draft.roots or (draft.place.path,)
        if not policy.ignores(root) and (severity := policy.severity(draft, root)):
            yield replace(draft, severity=severity)


def apply_policy(report: Report, policy: Policy, comparison: Comparison, trust: Trust) -> Report:
    """Applies waivers, ignored paths and the gate to a report whose findings are graded and merged."""
    waivers = Waivers(policy, comparison, trust)
    gate = policy.gate
    outcomes: list[Finding | Waived] = []
    for finding in report.findings:
        if finding.place.path == POLICY_FILE:
            # A broken policy would fail every later check, so no setting and no waiver lets it through.
            gate = replace(gate, fail_on=gate.fail_on or Severity.ERROR, advisory=False)
            outcomes.append(finding)
        else:
            outcomes.append(waivers.judge(finding))
    findings = [outcome for outcome in outcomes if isinstance(outcome, Finding)]
    return replace(
        report,
        findings=tuple(findings),
        waived=(*report.waived, *(outcome for outcome in outcomes if isinstance(outcome, Waived))),
        roots=tuple(root for root in report.roots if not policy.ignores(root.path)),
        unchecked=tuple(gap for gap in report.unchecked if _matters(gap, report, policy)),
        gate=gate,
        inline=policy.inline,
    )


def _matters(gap: Unchecked, report: Report, policy: Policy) -> bool:
    """A gap in an ignored directory stays while a root that is not ignored may be calling that directory."""
    if not policy.ignores(gap.path):
        return True
    ignored_roots = [root.path for root in report.roots if policy.ignores(root.path)]
    in_ignored_root = any(f"{gap.path}/".startswith(f"{root}/") for root in ignored_roots)
    return not in_ignored_root and len(ignored_roots) < len(report.roots)
