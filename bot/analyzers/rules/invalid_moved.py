"""A moved or removed block that Terraform rejects, or that cannot do its work."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from bot.analyzers.drafts.blame import blame, in_head, instances_of
from bot.analyzers.drafts.drafting import OBJECTS, ROOTS, as_guess, code, draft, fails, failure, objects_at
from bot.analyzers.faults.problems import Topic, new_problems
from bot.analyzers.fixes.edits import is_new_move, moves_of, write_moves
from bot.analyzers.losses.dead_ends import corrects, is_dead_end, misdirected_move, with_impossible_key
from bot.analyzers.losses.stakes import any_data
from bot.diff.change import Change
from bot.diff.outcome import Outcome
from bot.diff.proposals import Proposal, takes_move
from bot.diff.statements import ANY, Statement, in_order, written_statements
from bot.findings import Finding, Rule, Severity
from bot.hcl.messages import Raw
from bot.providers.answers import Answer
from bot.terraform.addresses import Address, BlockPath, block_path, is_managed, show, spelled
from bot.terraform.config.files import Site
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.root import Root

RULE = Rule("invalid-moved", Severity.ERROR, "A moved or removed block is rejected or cannot take effect")


class Rejection(Struct, frozen=True):
    error: str
    blocks: Sequence[tuple[ModuleNode, Site]]
    addresses: tuple[Raw, ...]
    evidence: str
    cure: str
    # The declaration that the block clashes with.
    declared: BlockPath = ()

    @property
    def key(self) -> tuple[str, ...]:
        return self.error, self.blocks[0][0].home, *map(str, self.addresses)


def check(change: Change) -> Iterator[Finding]:
    yield from new_problems(change, RULE, Topic.MOVES)
    head, forecast = change.head, change.forecast
    rejections = list(_rejections(head, forecast.written, forecast.cycles))
    written = written_statements(change.precedent) if rejections else []
    old = (
        {rejection.key for rejection in _rejections(change.precedent, written, in_order(written)[1])}
        if rejections
        else ()
    )
    found = [_rejected(change, rejection) for rejection in rejections if rejection.key not in old]
    yield from found or _ineffective(change)


def _rejections(root: Root, written: Sequence[Statement], cycles: list[list[Statement]]) -> Iterator[Rejection]:
    for node, module in root.loaded:
        for removed in module.removed:
            if root.block_at(node.path + removed.source):
                source = show(removed.source)
                kind = "resource" if is_managed(removed.source[-1].kind) else "module"
                evidence = f"A `removed` block names {code(source)}, which is still declared."
                cure = "Delete the declaration, or the `removed` block."
                blocks = [(node, removed.site)]
                yield Rejection(
                    f"Removed {kind} still exists",
                    blocks,
                    (Raw(source, source),),
                    evidence,
                    cure,
                    node.path + removed.source,
                )

    faults = list(_faulty_statements(root, written))
    yield from faults
    for cycle in () if faults else cycles:
        if members := [statement for statement in cycle if statement.written]:
            evidence = f"Each of these moves has to wait for another: {', '.join(map(_describe, members))}."
            cure = "Keep only the moves that lead from old addresses to the current one."
            yield _rejection("Cyclic dependency in move statements", members, evidence, cure)


def _faulty_statements(root: Root, written: Sequence[Statement]) -> Iterator[Rejection]:
    by_source: dict[Address, tuple[Address, Statement]] = {}
    by_target: dict[Address, tuple[Address, Statement]] = {}
    for statement in written:
        assert statement.node
        # Terraform checks a block once for each instance of its module, and so never if there is none.
        for scope in root.scopes_of(statement.node):
            source, target = (scope.address + end[statement.depth :] for end in (statement.source, statement.target))
            if fault := _fault(root, statement, source, target):
                yield fault
                break
            other_target, other = by_source.setdefault(source, (target, statement))
            other_source, another = by_target.setdefault(target, (source, statement))
            if other_target != target or other_source != source:
                pair = [other if other_target != target else another, statement]
                evidence = f"Two moves share one end: {_describe(pair[0])} and {_describe(pair[1])}."
                cure = "Delete one of them, or chain them so that one ends where the other starts."
                yield _rejection("Ambiguous move statements", pair, evidence, cure)
                break


def _fault(root: Root, statement: Statement, source: Address, target: Address) -> Rejection | None:
    if source == target:
        evidence = f"The move {_describe(statement)} has one address at both ends."
        return _rejection("Redundant move statement", [statement], evidence, "Correct or delete the block.")
    if _exists(root, source):
        evidence = f"There is a move {_describe(statement)}, and the first of these is still declared."
        cure = "Delete or rename the old declaration, or delete the `moved` block if the rename is undone."
        return replace(
            _rejection("Moved object still exists", [statement], evidence, cure), declared=block_path(source)
        )
    return None


def _exists(root: Root, address: Address) -> bool:
    """Whether it does under some inputs at least: a condition that cannot be computed proves nothing."""
    if address[-1].key is ANY:
        holder = root.instances.get(address[:-1])
        return (len(address) == 1 or holder is not None) and root.block_at(block_path(address)) is not None
    instance = root.instances.get(address)
    return instance is not None and not instance.scope.expansion(instance.block)[address[-1].key].guard


def _rejection(error: str, statements: Sequence[Statement], evidence: str, cure: str) -> Rejection:
    blocks = [
        (statement.node, statement.written.site) for statement in statements if statement.node and statement.written
    ]
    addresses = sorted(
        {spelled(end) for statement in statements if statement.written for end in statement.written.ends}
    )
    return Rejection(error, blocks, tuple(addresses), evidence, cure)


def _rejected(change: Change, rejection: Rejection) -> Finding:
    head = change.head
    declared = head.block_at(rejection.declared) if rejection.declared else None
    holder = head.nodes[rejection.declared[:-1]] if declared else head.top
    place = blame(
        change,
        in_head(site for _, site in reversed(rejection.blocks) if site.local),
        in_head(holder.sites(declared.site.header) if declared else ()),
        instances_of(change, head, holder, declared),
        in_head(site for node, _ in rejection.blocks for site in node.call_sites()),
    )
    is_ours = any(site.local for _, site in rejection.blocks)
    return failure(
        change,
        RULE,
        " ".join(rejection.key),
        place,
        consequence=fails(change, "plan", rejection.error),
        evidence=rejection.evidence,
        cure=rejection.cure if is_ours else "The fault is in the module: use a release that does not have it.",
        addresses=tuple(each.shown for each in rejection.addresses),
    )


def _ineffective(change: Change) -> Iterator[Finding]:
    """Blocks that Terraform accepts, and that do not save what they are meant to."""
    forecast = change.forecast
    new = [
        statement
        for statement in forecast.written
        if statement.node and statement.written and is_new_move(change, statement.node, statement.written)
    ]
    # A new deployment has no state for them to act on.
    if not new or change.is_new:
        return
    carried: dict[Statement, list[Outcome]] = {}
    blocked: dict[Statement, list[Outcome]] = {}
    for outcome in forecast.outcomes:
        if outcome.tracked.via:
            carried.setdefault(outcome.tracked.via[-1], []).append(outcome)
        if outcome.tracked.blocked and not (outcome.successor or outcome.is_forgotten):
            blocked.setdefault(outcome.tracked.blocked, []).append(outcome)

    for statement in new:
        assert statement.node and statement.written
        source, target = statement.written.ends
        moved = carried.get(statement, [])
        if statement in blocked:
            evidence = f"The move {_describe(statement)} is skipped, because the state already holds its target."
            cure = "Move to an address that is free, or first move the object that is there away."
            finding = _useless(change, statement, blocked[statement], evidence, cure)
            is_sure = any(outcome.is_deleted for outcome in blocked[statement])
            yield finding if is_sure else as_guess(finding, "That holds wherever its source has an instance.")
        elif any(_is_refused(change, outcome) for outcome in moved):
            yield failure(
                change,
                RULE,
                f"{statement.node.origin} {spelled(source)} type",
                blame(change, in_head(statement.node.sites(statement.written.site))),
                consequence=fails(change, "plan"),
                evidence=f"There is a move {_describe(statement)}, and its provider cannot convert the type.",
                cure="Forget the old address with a `removed` block and `import` the new one, or let it be replaced.",
                addresses=(show(source), show(target)),
            )
        elif is_dead_end(change, statement, bool(moved)):
            evidence = f"The move {_describe(statement)} ends at an address that is neither declared nor removed."
            cure = "Correct its `to`. If the object is meant to go, delete the `moved` block."
            if (start := with_impossible_key(change, statement)) and start != target:
                evidence += f" There is no instance {code(show(start))}."
                cure = "Correct that key in both addresses." if source[: len(start)] == start else cure
            finding = _useless(change, statement, [outcome for outcome in moved if outcome.is_deleted], evidence, cure)
            proposals = change.proposals if moved else ()
            rename = next((each for each in proposals if misdirected_move(change, each) is statement), None)
            yield _corrected(change, finding, source, rename) if rename and corrects(rename, statement) else finding


def _corrected(change: Change, finding: Finding, source: Address, rename: Proposal) -> Finding:
    (move,) = moves_of(rename)
    cure = f"It seems to have become {code(move.target)}: correct the `to`."
    moves, edits = (replace(move, source=show(source)),), write_moves(change, rename)
    return replace(finding, cure=cure, moves=moves, edits=edits, fix_is_guess=not rename.is_sure)


def _is_refused(change: Change, outcome: Outcome) -> bool:
    """Whether the object comes to a type whose provider is known not to convert it."""
    new = outcome.successor
    return bool(new and not new.is_module and takes_move(change.head, outcome.old, new) is Answer.NO)


def _useless(change: Change, statement: Statement, lost: Sequence[Outcome], evidence: str, cure: str) -> Finding:
    assert statement.node and statement.written
    ends = tuple(map(show, statement.written.ends))
    return draft(
        change,
        RULE,
        f"{statement.node.origin} {' '.join(spelled(end).text for end in statement.written.ends)}",
        blame(change, in_head(statement.node.sites(statement.written.site))),
        # One that moves nothing of the base, under any inputs, is only dead text.
        severity=Severity.WARNING if not lost and change.base.lacks(block_path(statement.source)) else Severity.ERROR,
        consequence=(
            f"Terraform will destroy {OBJECTS} in {ROOTS}, in spite of its `moved` block."
            if lost
            else f"In {ROOTS}, Terraform will destroy whatever this `moved` block moves."
        ),
        evidence=evidence,
        cure=cure,
        addresses=ends,
        objects=objects_at(outcome.old.address for outcome in lost),
        loses_data=any_data(lost),
    )


def _describe(statement: Statement) -> str:
    assert statement.written and statement.node
    source, target = statement.written.ends
    where = f" in {code(show(statement.node.path))}" if statement.node.path else ""
    return f"from {code(show(source))} to {code(show(target))}{where}"
