"""Applying edits, and keeping only those that are seen to cure."""

from __future__ import annotations

from dataclasses import replace

from bot.analyzers.fixes.applying import apply_edits
from bot.findings import Finding, Report
from bot.pipeline.analysis import Analysis
from bot.sources.git.comparison import Comparison
from bot.sources.trees.memory import Overlay

# Cures are tried together, and in halves where that fails. Those still untried after this many are not offered.
MAX_CURE_TRIALS = 12


def proven(findings: list[Finding], report: Report, analysis: Analysis, comparison: Comparison) -> list[Finding]:
    """The findings, without the edits that leave their finding, bring a new one, or destroy more.

    `report` holds the drafts from before the policy, so a cure may not bring what is merely turned off.
    """
    known = {finding.id for finding in report.findings}
    destroyed = {root.path: len(root.destroyed) for root in report.roots}
    accepted: list[Finding] = []
    batches = [[finding for finding in findings if finding.edits]]
    for _ in range(MAX_CURE_TRIALS):
        batch = batches.pop() if batches else None
        if not batch:
            break
        written = apply_edits(comparison.head, (edit for finding in (*accepted, *batch) for edit in finding.edits))
        after = analysis.run(Overlay(comparison.head, written), comparison.changed.union(written), focus=written)
        left = {finding.id for finding in after.findings}
        is_harmless = left <= known and all(len(root.destroyed) <= destroyed.get(root.path, 0) for root in after.roots)
        tried = {root.path for root in after.roots}
        cured = [finding for finding in batch if finding.id not in left and tried.issuperset(finding.roots)]
        if is_harmless and len(cured) == len(batch):
            accepted += batch
        elif is_harmless and cured:
            batches.append(cured)
        elif not is_harmless and len(batch) > 1:
            batches += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
    good = {finding.id for finding in accepted}
    return [finding if finding.id in good else replace(finding, edits=()) for finding in findings]
