"""The roots that read an output whose value the change alters, and so must be analysed with it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from bot.analyzers.drafts.blame import blame, value_of
from bot.analyzers.drafts.drafting import code, with_proviso
from bot.diff.change import Change
from bot.diff.estate import Estate
from bot.diff.flow import given_output
from bot.findings import Finding, Place
from bot.hcl.values import fingerprint
from bot.terraform.references import OUTPUT


class Renewal(NamedTuple):
    reader: str
    producer: str
    output: str
    # The changed line that alters the output.
    place: Place


def renewals(change: Change, after: Estate) -> Iterator[Renewal]:
    old, new = change.base.top.module, change.head.top.module
    if change.is_new or change.is_deleted or change.head.published or change.is_sample or not old or not new:
        return
    if not (outputs := old.outputs.keys() & new.outputs.keys()) or not after.may_be_read(change.path):
        return
    reached = {vertex.name for vertex in change.reach.reevaluated if vertex.node is change.head.top}
    altered = [name for kind, name in reached if kind == OUTPUT and name in outputs and _is_altered(change, name)]
    for reader, read in after.readers(change.path, altered) if altered else ():
        sides = ((change.head, new), (change.base, old))
        causes = (
            value_of(change, root, root.top, each.outputs[read.output].arguments.values()) for root, each in sides
        )
        yield Renewal(reader, change.path, read.output, blame(change, *causes))


def _is_altered(change: Change, output: str) -> bool:
    old, new = (given_output(root.scope, output) for root in (change.base, change.head))
    return None not in (old, new) and fingerprint(old) != fingerprint(new)


def through(renewal: Renewal, findings: Iterable[Finding], known: Collection[str]) -> Iterator[Finding]:
    """A finding that is not `known` without the new value stands on the line that alters the output."""
    cause = f"That follows once {code(renewal.producer)} is applied, as its output {code(renewal.output)} changes."
    for finding in findings:
        is_known = finding.id in known
        yield finding if is_known else replace(with_proviso(finding, cause), place=renewal.place, edits=(), moves=())
