"""From what the analyzers found to what the repository wants to hear."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter

from msgspec.structs import replace

from bot.findings import Finding, Report, Severity, Waived
from bot.policy.model import POLICY_FILE, Policy, Trust
from bot.policy.waivers import Waivers
from bot.sources.git.comparison import Comparison
from bot.terraform.config.files import is_within, join


def graded(drafts: Iterable[Finding], policy: Policy, origins: Mapping[str, str]) -> Iterator[Finding]:
    """The drafts that the policy wants, each with the severity that it gives them in their root.

    `origins` says where each root that moves was. It is held to the stricter of the two places' settings.
    """
    for draft in drafts:
        path = draft.place.path
        (root,) = draft.roots or (path,)
        places = [(root, path)]
        if origin := origins.get(root):
            places.append((origin, join(origin, posixpath.relpath(path, root)) if is_within(path, root) else path))
        severities = [policy.severity(draft, *place) for place in places if not policy.ignores(place[0])]
        if severity := max(filter(None, severities), key=attrgetter("rank"), default=None):
            yield replace(draft, severity=severity)


def apply_policy(report: Report, policy: Policy, comparison: Comparison, trust: Trust) -> Report:
    """Applies waivers and the gate to a report whose findings are graded and merged."""
    waivers = Waivers(policy, comparison, trust)
    gate = replace(policy.gate, author_may_waive=policy.author_may_waive)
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
        gate=gate,
        inline=policy.inline,
        always_comment=policy.always_comment,
    )
