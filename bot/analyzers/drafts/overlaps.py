"""Findings of two rules that have one cause."""

from __future__ import annotations

from msgspec.structs import replace

from bot.analyzers.fixes.edits import moves_of
from bot.analyzers.rules import index_shift, invalid_moved, missing_moved, module_interface, resource_replaced
from bot.diff.change import Change
from bot.findings import Finding, code
from bot.patterns import deferred
from bot.terraform.addresses import show

_KEY = deferred(r'\[(?:"(?:[^"\\]|\\.)*"|[^\]]*)\]')


def absorb_renames(findings: list[Finding], change: Change) -> list[Finding]:
    """A misspelled target also leaves its rename undeclared. That is one cause, and the rename tells the cure."""
    dead_ends = {
        finding.addresses: finding
        for finding in findings
        if finding.rule == invalid_moved.RULE.name and not finding.breaks_plan
    }
    replaced: dict[str, Finding | None] = {}
    for proposal in change.proposals if dead_ends else ():
        carriers = {pair.old.tracked.via[-1].written if pair.old.tracked.via else None for pair in proposal.pairs}
        written = carriers.pop()
        dead_end = dead_ends.get(tuple(map(show, written.ends))) if written and not carriers else None
        moves = moves_of(proposal)
        rename = next(
            (finding for finding in findings if finding.rule == missing_moved.RULE.name and finding.moves == moves),
            None,
        )
        if written and dead_end and rename and [source for source, _ in proposal.moves] == [written.target]:
            (move,) = moves
            cure = f"It seems to have become {code(move.target)}: correct the `to`."
            correct = replace(move, source=show(written.source))
            replaced |= {
                dead_end.id: replace(dead_end, cure=cure, moves=(correct,), edits=rename.edits),
                rename.id: None,
            }
    return [kept for finding in findings if (kept := replaced.get(finding.id, finding))]


def absorb_refused_calls(findings: list[Finding]) -> list[Finding]:
    """A refused input leaves another at its default, and what that would replace is no finding of its own."""
    refused = tuple(
        f"{address}."
        for finding in findings
        if finding.rule == module_interface.RULE.name and finding.breaks_plan
        for address in finding.addresses
    )
    return [
        finding
        for finding in findings
        if finding.rule not in (resource_replaced.RULE.name, index_shift.RULE.name)
        or not all(_KEY.sub("", address).startswith(refused) for address in finding.addresses)
    ]
