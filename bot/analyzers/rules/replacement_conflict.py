"""A replacement that plans well, and fails during the apply."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bot.analyzers.drafts.drafting import OBJECTS, ROOTS, code, draft, listing, objects_at, run, shown
from bot.analyzers.losses.causes import by_place
from bot.analyzers.losses.chains import explain_replacement
from bot.analyzers.losses.replacements import subject
from bot.diff.change import Change
from bot.diff.outcome import Outcome
from bot.findings import Finding, Rule, Severity
from bot.hcl.values import symbols
from bot.providers.answers import Answer
from bot.providers.safeguards import HOLDERS, UNIQUE_NAMES
from bot.terraform.addresses import Address, BlockPath, block_path
from bot.terraform.config.declarations import Resource
from bot.terraform.eval.graph import Vertex, walk
from bot.terraform.eval.symbols import Managed

RULE = Rule("replacement-conflict", Severity.WARNING, "A replacement plans well and fails during the apply")


def check(change: Change) -> Iterator[Finding]:
    by_block: dict[BlockPath, list[Outcome]] = {}
    for outcome in () if change.is_sample else change.plan.replacements:
        kind = outcome.new.block.name.kind
        if outcome.replaces is Answer.YES and (kind in UNIQUE_NAMES or kind in HOLDERS):
            by_block.setdefault(block_path(outcome.new.address), []).append(outcome)
    for path, outcomes in by_block.items():
        vertex = Vertex(change.head.nodes[path[:-1]], path[-1])
        if asking := next(filter(_creates_first, walk([vertex], Vertex.dependents)), None):
            if clashing := [*filter(_keeps_its_name, outcomes)]:
                yield _name_taken(change, clashing, None if asking == vertex else asking)
        elif holders := _holders(change, outcomes):
            yield _in_use(change, [each for each in outcomes if each.old.address in holders], holders)


def _creates_first(vertex: Vertex) -> bool:
    """Terraform hands `create_before_destroy` on to all that a resource depends on."""
    block = vertex.declared
    written = block.nested_argument("lifecycle", "create_before_destroy") if isinstance(block, Resource) else None
    return bool(written and written.literal in (True, "true"))


def _keeps_its_name(outcome: Outcome) -> bool:
    if not (names := UNIQUE_NAMES.get(outcome.new.block.name.kind)):
        return False
    differing = {reason.path[0] for reason in outcome.reasons if reason.path}.union(outcome.updates)
    is_named = not outcome.new.block.ignores(names[:1]) and outcome.new.argument(names[0]) is not None
    return is_named and differing.isdisjoint((*names, "region"))


def _holders(change: Change, outcomes: Sequence[Outcome]) -> dict[Address, list[Address]]:
    """By each of the objects, those that use it and are not destroyed before it."""
    replaced = {outcome.old.address for outcome in outcomes}
    ways = HOLDERS.get(outcomes[0].new.block.name.kind, frozenset())
    found: dict[Address, list[Address]] = {}
    for holder in change.plan.outcomes if ways else ():
        arguments = [name for kind, name in ways if kind == holder.old.block.name.kind]
        for symbol in symbols(tuple(map(holder.old.argument, arguments))) if not holder.reasons else ():
            if isinstance(symbol, Managed) and symbol.address in replaced:
                found.setdefault(symbol.address, []).append(holder.new.address)
    return found


def _name_taken(change: Change, outcomes: Sequence[Outcome], asking: Vertex | None) -> Finding:
    name = code(UNIQUE_NAMES[outcomes[0].new.block.name.kind][0])
    source = f"{code(asking)} depends on it and has" if asking else "It has"
    return _finding(
        change,
        outcomes,
        f"{source} `create_before_destroy`, so the new object is made first, with the old one's {name}.",
        f"Give it another {name} in this change, or let the provider make one up, as with `name_prefix`.",
    )


def _in_use(change: Change, outcomes: Sequence[Outcome], holders: dict[Address, list[Address]]) -> Finding:
    users = listing(sorted(shown(address for addresses in holders.values() for address in addresses)))
    renaming = ", and a name that the old one does not have" if any(map(_keeps_its_name, outcomes)) else ""
    return _finding(
        change,
        outcomes,
        f"The old object is destroyed first, and the cloud refuses that while it is in use by {users}.",
        f"Give it `lifecycle {{ create_before_destroy = true }}`{renaming}.",
    )


def _finding(change: Change, outcomes: Sequence[Outcome], evidence: str, cure: str) -> Finding:
    addresses = [outcome.new.address for outcome in outcomes]
    return draft(
        change,
        RULE,
        subject(outcomes),
        next(iter(by_place(change, outcomes[:1]))),
        consequence=f"{run(change, 'apply')} will fail in {ROOTS} as it replaces {OBJECTS}, though the plan succeeds.",
        evidence=f"{explain_replacement(change, outcomes[0])} {evidence}",
        cure=cure,
        addresses=shown(addresses),
        objects=objects_at(addresses),
        is_sure=all(outcome.is_surely_replaced for outcome in outcomes),
    )
