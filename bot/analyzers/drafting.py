"""What the analyzers share in writing a finding, and the merging of one cause's findings from many roots."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from bot.diff.change import Change
from bot.findings import Finding, Place, Rule, Severity, code, listing
from bot.terraform.addresses import Address, BlockPath, show
from bot.terraform.config.files import parent_of
from bot.terraform.config.module_tree import ModuleNode

# Stands for the roots that a finding hits until all are known. `code` never lets a NUL through.
ROOTS = "\0roots"


def draft(
    change: Change, rule: Rule, subject: object, place: Place, severity: Severity | None = None, **fields: Any
) -> Finding:
    """Findings of one rule about one subject, caused in one directory, are one finding."""
    # The place already says which root it is, unless several share the line through a link.
    words = [word for word in str(subject).split(" ") if word != change.path or change.head.published]
    return Finding(
        rule.name,
        " ".join((parent_of(change.head_path(place.path)), *words)),
        severity or rule.severity,
        place,
        roots=(change.path,),
        deployments=(f"{change.path} ({change.head.deployment})" if change.head.deployment else change.path,),
        **fields,
    )


def failure(change: Change, rule: Rule, subject: object, place: Place, **fields: Any) -> Finding:
    """A finding for which init or plan fails."""
    return draft(change, rule, subject, place, Severity.ERROR, breaks_plan=True, **fields)


def fails(change: Change, command: str, error: str = "") -> str:
    quoted = f' with "{error}"' if error else ""
    return f"{run(change, command)} will fail in {ROOTS}{quoted}."


def run(change: Change, command: str) -> str:
    return f"`{'tofu' if change.head.tofu else 'terraform'} {command}`"


def named(node: ModuleNode) -> str:
    return code(show(node.path)) if node.path else "the root module"


def shown(addresses: Iterable[Address | BlockPath]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(show, addresses)))


def home(node: ModuleNode) -> str:
    """Tells modules apart, and stays the same when a root's directory moves."""
    return node.origin if node.parent else ""


def merge(findings: Iterable[Finding]) -> list[Finding]:
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.id, []).append(finding)
    return [_merged(group) for group in groups.values()]


def _merged(group: Sequence[Finding]) -> Finding:
    worst = max(group, key=lambda finding: (finding.severity.rank, finding.breaks_plan))

    def union(field: str) -> tuple[Any, ...]:
        return tuple(dict.fromkeys(item for finding in group for item in getattr(finding, field)))

    deployments = union("deployments")
    roots = "the repository's root module" if deployments == (".",) else listing(deployments)
    return replace(
        worst,
        consequence=worst.consequence.replace(ROOTS, roots),
        evidence=worst.evidence.replace(ROOTS, roots),
        cure=worst.cure.replace(ROOTS, roots),
        roots=union("roots"),
        deployments=deployments,
        addresses=union("addresses"),
        moves=union("moves"),
        edits=union("edits"),
    )
