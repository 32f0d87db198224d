"""Findings that hold only on a condition, which they then state: the tool that runs, or what an unread file holds."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from bot.analyzers.drafts.drafting import as_guess, listing, with_proviso
from bot.analyzers.gaps import unreadable
from bot.analyzers.registry import run_rules
from bot.diff.change import Change
from bot.findings import Finding, Severity
from bot.pipeline.deployment_pair import DeploymentPair
from bot.terraform.config.files import File

_ABOUT_OBJECTS = ("missing-moved", "data-destroyed")


def of_readings(changes: Sequence[Change], found: Sequence[list[Finding]]) -> list[Finding]:
    """The findings of Terraform's reading and of OpenTofu's. One that both have stands once, at its worst."""
    if len(changes) < 2:
        return [finding for findings in found for finding in findings]
    ranks = [{finding.id: finding.severity.rank for finding in findings} for findings in found]
    result = []
    for change, findings, others in zip(changes, found, reversed(ranks), strict=True):
        tool, other = ("OpenTofu", "Terraform") if change.head.tofu else ("Terraform", "OpenTofu")
        proviso = f"This holds if {tool} runs it, and not if {other} does. The target branch does not show which."
        for finding in findings:
            if finding.severity.rank > others.get(finding.id, -1):
                result.append(with_proviso(finding, proviso))
            elif finding.severity.rank == others[finding.id] and not change.head.tofu:
                result.append(finding)
    return result


def presumed_findings(pair: DeploymentPair, change: Change, sure: Sequence[Finding]) -> list[Finding]:
    """What the files that could be read show, where one that could not be changes too."""
    base, head = change.base, change.head
    values = {file for file, _ in base.inputs.unread} ^ {file for file, _ in head.inputs.unread}
    nodes = [node for root in (base, head) for node, _ in root.loaded if not node.is_comparable]
    if not (values or nodes) or change.is_new or change.is_deleted or _loses_sight(change):
        return []
    set_aside = frozenset(file.path for file in values)
    known = {finding.id for finding in sure}
    findings = run_rules(pair.presuming(head.tofu, set_aside)).findings
    findings = [finding for finding in findings if finding.id not in known]
    if _lost_files(change):
        # The settings in those files are out of sight, and only what becomes of objects does not hang on them.
        findings = [finding for finding in findings if finding.rule in _ABOUT_OBJECTS]
    unread = (file for node in nodes if node.module for file, _ in node.module.unread)
    names = sorted({*set_aside, *(file.path if file.name else "its source" for file in unread)})
    proviso = f"This rests on {listing(names)} making no difference: that changes too, and cannot be read."
    hides_an_error = any(finding.severity is Severity.ERROR for finding in findings)
    return [
        *(replace(as_guess(finding, proviso), edits=()) for finding in findings),
        *(unreadable.of_values(change) if hides_an_error else ()),
    ]


def _loses_sight(change: Change) -> bool:
    """Whether what the base declares in plain sight may still stand, unread, at the head."""
    base, head = change.base, change.head
    if head.top.gap and (not base.top.gap or head.description.errors):
        return True
    bodies = [file.body() for file in _lost_files(change)]
    return any(body.attributes or any(block.type != "terraform" for block in body.blocks) for body in bodies)


def _lost_files(change: Change) -> list[File]:
    """The files of the base that cannot be read any more."""
    unread = {file.path for file, _ in change.head.unread}
    files = (file for _, module in change.base.loaded for file in module.parsed)
    return [file for file in files if change.head_path(file.path) in unread]
