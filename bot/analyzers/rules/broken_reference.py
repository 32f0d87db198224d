"""A reference leads to nothing: to a name that is not declared, or to an instance that is not there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bot.analyzers.drafts.blame import in_head
from bot.analyzers.drafts.drafting import code, listing, named
from bot.analyzers.faults.comparison import NewFault, new_faults
from bot.analyzers.faults.findings import finding, place_of, plain_finding, sentence, worst_of_each
from bot.analyzers.faults.problems import Topic, new_problems
from bot.analyzers.faults.renames import Successor, successor
from bot.analyzers.faults.wrappers import wrapper_mistakes
from bot.analyzers.fixes.editor import Editor, is_editable
from bot.analyzers.fixes.edits import renamed_input
from bot.diff.change import Change
from bot.findings import Edit, Finding, Rule, Severity
from bot.terraform.addresses import Name, block_path
from bot.terraform.config.description import MistakeKind
from bot.terraform.config.files import Site
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.checks.fault import FaultKind
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.uses import uses_by_target

RULE = Rule("broken-reference", Severity.ERROR, "A reference leads to nothing")


def check(change: Change) -> Iterator[Finding]:
    yield from wrapper_mistakes(change, RULE, MistakeKind.REFERENCE)
    yield from new_problems(change, RULE, Topic.REFERENCES)
    yield from worst_of_each(_findings(change))


def _findings(change: Change) -> Iterator[Finding]:
    undeclared: dict[tuple[ModuleNode, Name], list[NewFault]] = {}
    for verdict in new_faults(change, FaultKind.UNDECLARED, FaultKind.REFERENCE):
        fault = verdict.fault
        if fault.kind is FaultKind.UNDECLARED and fault.target:
            undeclared.setdefault((fault.node, fault.target), []).append(verdict)
        else:
            yield plain_finding(change, RULE, verdict)
    for (node, name), verdicts in undeclared.items():
        yield _undeclared(change, node, name, verdicts)


def _undeclared(change: Change, node: ModuleNode, name: Name, verdicts: Sequence[NewFault]) -> Finding:
    faults = [verdict.fault for verdict in verdicts]
    before = change.base.nodes.get(node.path)
    is_lost = bool(before and Vertex(before, name).declared)
    new = _successor(change, before, node, name)
    renamed = Vertex(node, new.name).declared if new and is_lost else None
    holders = dict.fromkeys(fault.parts[1] for fault in faults)
    readers = f"{listing(holders)} {'still ' * is_lost}{'refers' if len(holders) == 1 else 'refer'}"
    where = listing(fault.site for fault in faults) + ("" if faults[0].site.local else f" of {named(node)}")
    is_renamed = bool(renamed and new and new.is_plain)
    if is_lost:
        evidence = f"This {'renames' if is_renamed else 'removes'} {code(name)}, and {readers} to it, at {where}."
    else:
        evidence = f"{readers} to {code(name)}, at {where}, and nothing in that module declares it."
    if not faults[0].site.local:
        cure = "Use a release of the module that does not have this fault."
    elif new:
        cure = f"Refer to {code(new.name)}" + (
            " instead." if is_renamed else f", if that is meant, or declare {code(name)}."
        )
    else:
        cure = sentence(faults[0].cure, faults[0].parts)
    place = place_of(change, faults, [*in_head([renamed.site.header] if renamed and renamed.site.local else [])])
    edits = _rewritten(change, node, name, new.name) if new else ()
    if edits and new and is_lost and not node.parent:
        edits += renamed_input(change, name, new.name)
    fix = {"cure": cure, "edits": edits, "fix_rewires": True, "fix_is_guess": bool(new and not new.is_plain)}
    subject = f"{node.home} undeclared {name}"
    addresses = (str(Vertex(node, name)),)
    return finding(change, RULE, subject, place, verdicts[0], evidence, addresses=addresses, **fix)


def _successor(change: Change, before: ModuleNode | None, node: ModuleNode, name: Name) -> Successor | None:
    """A `moved` block says it best, and next the pairing that would write one."""
    assert node.module
    moves = [(block_path(moved.source), block_path(moved.target), True) for moved in node.module.moved]
    if before and before.module and before.module.block(name):
        moves += [(each.source, each.target, each.is_sure) for each in change.proposals if each.node is node]
    for source, target, is_sure in moves:
        if source == (name,) and len(target) == 1 and node.module.block(target[0]):
            return Successor(target[0], is_sure)
    return successor(name, before.module if before else None, node.module)


def _rewritten(change: Change, node: ModuleNode, old: Name, new: Name) -> tuple[Edit, ...]:
    assert node.module
    by_file: dict[str, dict[Site, None]] = {}
    for _, use in uses_by_target(node.module, old):
        by_file.setdefault(use.argument.site.path, {})[use.argument.site] = None
    edits: list[Edit] = []
    for sites in by_file.values():
        if not all(map(is_editable, sites)):
            return ()
        editor = Editor(change, next(iter(sites)))
        for site in sites:
            editor.substitute(site, str(old), str(new))
        edits += editor.edits()
    return tuple(edits)
