"""broken-reference between roots, and the order in which a change to both ends must be applied."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from msgspec.structs import replace

from bot.analyzers.drafts.blame import blame, in_base, in_head, selection
from bot.analyzers.drafts.drafting import ROOTS, code, draft, fails, listing
from bot.analyzers.registry import RULES
from bot.diff.change import Change
from bot.diff.estate import Estate
from bot.diff.plan.differences import pending
from bot.findings import Finding, Severity
from bot.hcl.values import fingerprint, is_known
from bot.terraform.addresses import show
from bot.terraform.eval.arguments import evaluate_arguments
from bot.terraform.eval.remote_outputs import OutputRead, outputs_read
from bot.terraform.eval.root import Root
from bot.terraform.references import OUTPUT

_ERROR = "Unsupported attribute"
_MOST_REASONS = 4


class Order(NamedTuple):
    """One root that must be applied before another."""

    first: str
    then: str
    # The rest of a sentence about the output.
    output: str
    why: str


def contracts(change: Change, before: Estate, after: Estate, may_renew: bool) -> Iterator[Finding | Order]:
    if change.is_deleted or change.head.published or change.is_sample:
        return
    yield from _as_reader(change, before, after)
    if not change.is_new and change.base.top.module and change.head.top.module:
        yield from _lost_outputs(change, before, after)
        yield from _renewed_outputs(change, after) if may_renew else ()


def order_notes(orders: Iterable[Order]) -> list[str]:
    readers: dict[tuple[str, str, str], list[str]] = {}
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for first, then, output, why in sorted(set(orders)):
        sorter.add(then, first)
        readers.setdefault((first, output, why), []).append(then)
    if not readers:
        return []
    reasons = [
        f"The output {code(output)} of {code(first)} {why}, and is read by {listing(roots)}."
        for (first, output, why), roots in readers.items()
    ]
    reasons[_MOST_REASONS:] = ["Other outputs do likewise."] if len(reasons) > _MOST_REASONS else []
    try:
        sorter.prepare()
    except CycleError as error:
        return [" ".join((f"{listing(error.args[1])} each wait for another, so split the change.", *reasons))]
    steps = []
    while ready := sorter.get_ready():
        steps.append(listing(sorted(ready), most=12))
        sorter.done(*ready)
    return [" ".join((f"Apply {', then '.join(steps)}.", *reasons))]


def _outputs(root: Root | None) -> set[str]:
    return set(root.top.module.outputs) if root and root.top.module else set()


def _has_private_code(root: Root) -> bool:
    return any(node.code and node.code.is_private for node in root.nodes.values())


def _as_reader(change: Change, before: Estate, after: Estate) -> Iterator[Finding | Order]:
    reads = list(outputs_read(change.head))
    known = {(read.source, read.output) for read in outputs_read(change.base)} if reads else set()
    for read in reads:
        if (read.source, read.output) in known or not (producer := after.producer(read.source)):
            continue
        earlier = before.producer(read.source)
        had_it = read.output in _outputs(earlier)
        if read.output in _outputs(producer):
            if not had_it and (not earlier or earlier.top.is_complete) and producer.path != change.path:
                yield Order(producer.path, change.path, read.output, "is new")
        elif producer.top.is_complete and not had_it:
            yield _never_there(change, read, producer)


def _never_there(change: Change, read: OutputRead, producer: Root) -> Finding:
    others = [] if _has_private_code(producer) else sorted(_outputs(producer))
    return draft(
        change,
        RULES["broken-reference"],
        f"{producer.path} output {read.output}",
        blame(change, in_head([read.site])),
        Severity.ERROR if read.is_sure else Severity.WARNING,
        breaks_plan=read.is_sure,
        is_sure=read.is_sure,
        consequence=fails(change, "plan", _ERROR) if read.is_sure else f"The plan in {ROOTS} may fail.",
        evidence=f"It reads the output {code(read.output)} of {code(producer.path)}, which declares no such output.",
        cure=f"Add the output there{f', or read one that it has: {listing(others)}' if others else ''}.",
        addresses=(f"output.{read.output}",),
    )


def _lost_outputs(change: Change, before: Estate, after: Estate) -> Iterator[Finding]:
    assert change.base.top.module
    lost = _outputs(change.base) - _outputs(change.head)
    if not lost or not change.head.top.is_comparable:
        return
    for reader, read in after.readers(change.path, lost):
        if not (earlier := before.producer(read.source)) or earlier.path != change.base.path:
            continue
        site = change.base.top.module.outputs[read.output].site
        finding = draft(
            change,
            RULES["broken-reference"],
            f"output {read.output} of another root",
            blame(change, in_base([site.header] if site.local else ()), selection(change, change.head.top)),
            Severity.ERROR if read.is_sure else Severity.WARNING,
            is_sure=read.is_sure,
            consequence=(
                f"Once {code(change.path)} is applied, the plan {'will' if read.is_sure else 'may'} fail in {ROOTS} "
                f'with "{_ERROR}".'
            ),
            evidence=f"This removes the output {code(read.output)}, which {code(read.site.path)} reads.",
            cure="Keep the output until its readers have changed, or change them in this pull request.",
            addresses=(f"output.{read.output}",),
        )
        yield replace(finding, roots=(reader,), deployments=(reader,))


def _has_other_value(change: Change, output: str) -> bool:
    old, new = (root.scope.outputs[output] for root in (change.base, change.head))
    return is_known((old, new)) and fingerprint(old) != fingerprint(new)


def _renewed_outputs(change: Change, after: Estate) -> Iterator[Order]:
    """The outputs that get another value, or take an attribute of an object that is replaced."""
    assert change.head.top.module
    outputs = _outputs(change.base) & _outputs(change.head)
    replaced = (
        {outcome.new.address for outcome in change.plan.replacements if outcome.is_surely_replaced}
        if outputs
        else set()
    )
    reached = (vertex.name for vertex in change.reach.reevaluated if vertex.node is change.head.top) if outputs else ()
    edited = (name for kind, name in reached if kind == OUTPUT and name in outputs)
    causes = {name: "gets another value" for name in edited if _has_other_value(change, name)}
    for name in sorted(outputs) if replaced else ():
        value = change.plan.planned(
            evaluate_arguments(change.head.top.module.outputs[name], change.head.scope.hcl).get("value")
        )
        if cause := next((found.address for found in pending(value) if found.address in replaced), None):
            shown = "an object" if _has_private_code(change.head) else code(show(cause))
            causes[name] = f"changes as {shown} is replaced"
    for reader, read in after.readers(change.path, causes) if causes else ():
        yield Order(change.path, reader, read.output, causes[read.output])
