"""Roots for whose state the base is a poor stand-in: one that is pointed at another, and an example, which has none."""

from __future__ import annotations

from msgspec.structs import replace

from bot.analyzers.drafts.drafting import as_guess
from bot.diff.change import Change
from bot.findings import Finding, Severity

_PROVISO = "That holds only if the old state is copied to the new one."
_IF_APPLIED = "That holds wherever this example has been applied."
_OF_OBJECTS = frozenset(
    {"data-destroyed", "index-shift", "missing-moved", "provider-orphaned", "provider-retargeted"}
    | {"replacement-conflict", "resource-protected", "resource-replaced", "safeguard-removed"}
)


def in_another_state(change: Change, findings: list[Finding]) -> list[Finding]:
    """What would become of the objects is one step less grave. What the policy protects stays protected."""
    moves = (each for each in findings if each.rule == "state-abandoned")
    if not any(each.is_sure and not each.breaks_plan and not each.workspaces for each in moves):
        return findings
    guards = change.protections
    rules = _OF_OBJECTS - {"resource-protected"} if guards.types or guards.addresses else _OF_OBJECTS
    return [_lowered(each) if each.rule in rules else each for each in findings]


def in_a_sample(change: Change, findings: list[Finding]) -> list[Finding]:
    """What would become of an example's objects only warns of what the module's callers may meet."""

    def as_warning(finding: Finding) -> Finding:
        return as_guess(finding, _IF_APPLIED) if finding.breaks_plan else replace(finding, severity=Severity.WARNING)

    return [
        as_warning(each) if each.rule in _OF_OBJECTS and each.severity is Severity.ERROR and change.is_sample else each
        for each in findings
    ]


def _lowered(finding: Finding) -> Finding:
    severity = Severity.WARNING if finding.severity is Severity.ERROR else Severity.NOTE
    return replace(as_guess(finding, _PROVISO), severity=severity)
