"""From a fault to a finding: its words, and the changed line that causes it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from bot.analyzers.drafts.blame import Suspect, blame, in_base, in_head, instances_of, selection, value_of
from bot.analyzers.drafts.drafting import ROOTS, code, draft, fails, failure, named, run
from bot.analyzers.faults.comparison import NewFault
from bot.diff.change import Change
from bot.findings import Finding, Place, Rule, Severity
from bot.hcl.messages import Message
from bot.terraform.config.declarations import Argument, Repeatable
from bot.terraform.eval.checks.fault import Fault
from bot.terraform.eval.graph import Vertex


def sentence(template: str, parts: Sequence[object]) -> str:
    return Message(template, *parts).worded(code)


def explain_fault(fault: Fault) -> str:
    """What is wrong, and where that is if the reader cannot tell."""
    where = "" if fault.site.local else f" That is in {code(fault.site)} of {named(fault.node)}."
    return sentence(fault.text, fault.parts) + where


def suspects(change: Change, fault: Fault) -> Iterator[Suspect]:
    """The faulty line, then what it refers to, and then all that goes into its value, now and before."""
    head, node, vertex = change.head, fault.node, fault.vertex
    yield from in_head([fault.site] if fault.site.local else [])
    if fault.target:
        named_now = Vertex(fault.callee or node, fault.target)
        if isinstance(block := named_now.declared, Repeatable):
            yield from instances_of(change, head, node, block)
        if block and block.site.local:
            yield Suspect(block.site)
        if (before := change.base.nodes.get(named_now.node.path)) and (old := Vertex(before, fault.target).declared):
            yield from instances_of(change, change.base, before, old) if isinstance(old, Repeatable) else ()
            yield from in_base([old.site] if old.site.local else [])
    if fault.callee and fault.callee.directory is None:
        yield from selection(change, fault.callee)
    if fault.argument:
        yield from value_of(change, head, node, [fault.argument])
    yield from value_of(change, head, vertex.node, _own_arguments(vertex))
    if before := change.base.nodes.get(vertex.node.path):
        for written_in, placed in Vertex(before, vertex.name).arguments():
            yield from value_of(change, change.base, written_in, [placed.argument])
    for caller in vertex.node.lineage():
        yield from instances_of(change, head, caller.parent, caller.call) if caller.parent else ()
    yield from selection(change, fault.callee or vertex.node)


def _own_arguments(vertex: Vertex) -> list[Argument]:
    return [placed.argument for node, placed in vertex.arguments() if node is vertex.node]


def place_of(change: Change, faults: Sequence[Fault], first: Sequence[Suspect] = ()) -> Place:
    lines = in_head(fault.site for fault in faults if fault.site.local)
    return blame(change, lines, first, *(suspects(change, fault) for fault in faults))


def finding(
    change: Change, rule: Rule, subject: str, place: Place, worst: NewFault, evidence: str, **fields: Any
) -> Finding:
    fault, severity, doubt = worst.fault, worst.severity, worst.doubt
    if severity is Severity.ERROR:
        consequence = fails(change, "plan", fault.title)
        return failure(change, rule, subject, place, consequence=consequence, evidence=evidence, **fields)
    quoted = f' with "{fault.title}"' if fault.title else ""
    fields.setdefault("consequence", f"{run(change, 'plan')} may fail in {ROOTS}{quoted}.")
    evidence = f"{evidence}\n\n{doubt}" if doubt and "\n" in evidence else f"{evidence} {doubt}".rstrip()
    return draft(change, rule, subject, place, severity, evidence=evidence, is_sure=not doubt, **fields)


def plain_finding(change: Change, rule: Rule, verdict: NewFault) -> Finding:
    fault = verdict.fault
    cure = sentence(fault.cure, fault.parts)
    if not fault.site.local:
        cure = "Correct what the module is given, or use a release of it that does not have this fault."
    subject = f"{fault.node.home} {fault.key}"
    place = place_of(change, [fault])
    former = fault.former_key and f"{fault.node.home} {fault.former_key}"
    addresses = (str(fault.vertex),)
    return finding(
        change, rule, subject, place, verdict, explain_fault(fault), cure=cure, addresses=addresses, former=former
    )


def worst_of_each(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Where a module is called several times, the call that fares worst speaks for the others."""
    worst: dict[str, Finding] = {}
    for each in sorted(findings, key=lambda each: -each.severity.rank):
        worst.setdefault(each.id, each)
    return iter(worst.values())
