"""Something changes its address, and Terraform is not told."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from bot.analyzers.drafts.blame import Suspect, blame, departure, in_head, instances_of
from bot.analyzers.drafts.drafting import OBJECTS, ROOTS, THEM, code, draft, listing, objects_at, shown
from bot.analyzers.fixes.edits import free_target, is_new_move, moves_of, write_moves
from bot.analyzers.losses.dead_ends import misdirected_move
from bot.analyzers.losses.replacements import not_kept, replaced_anyway, why_replaced
from bot.analyzers.losses.stakes import any_data, at_stake
from bot.diff.change import Change
from bot.diff.outcome import Outcome
from bot.diff.pairing import Pair, Tie
from bot.diff.pairing.azapi import is_conversion
from bot.diff.proposals import Proposal, takes_move
from bot.findings import Finding, Rule, Severity, agreeing
from bot.providers.answers import Answer
from bot.terraform.addresses import Address, BlockPath, block_path, enclosing, repetition_of, show, with_key
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.instances import Instance

RULE = Rule(
    "missing-moved", Severity.WARNING, "Something is renamed, moved or re-keyed without a moved block", goes_first=True
)


def check(change: Change) -> Iterator[Finding]:
    if not change.forecast.departures:
        return
    # A call with no resources in it loses nothing.
    contents: dict[Address, list[Outcome]] = {}
    for outcome in change.forecast.departures:
        if outcome.is_object:
            for place in (outcome.old.address, *enclosing(outcome.old.address)):
                contents.setdefault(place, []).append(outcome)

    def lost(outcomes: Iterable[Outcome]) -> list[Outcome]:
        return [inner for outcome in outcomes for inner in contents.get(outcome.old.address, ())]

    rekeyed = _rekeyed(change)
    for proposal in change.proposals:
        objects = lost(pair.old for pair in proposal.pairs if not _has_skipped_move(change, pair.old))
        if objects and not misdirected_move(change, proposal):
            yield _renamed(change, proposal, objects)
    for outcomes, arrival in rekeyed:
        if objects := lost(outcomes):
            yield _keys_changed(change, outcomes, arrival, objects)

    questions: dict[BlockPath, list[Tie]] = {}
    explained = {outcome for outcomes, _ in rekeyed for outcome in outcomes}
    for tie in change.pairing.ties:
        if tie.old not in explained and lost([tie.old]):
            questions.setdefault(block_path(tie.old.address), []).append(tie)
    for ties in questions.values():
        yield _question(change, ties)


def _has_skipped_move(change: Change, outcome: Outcome) -> bool:
    """invalid-moved tells of it, and another block would be skipped too."""
    move = outcome.tracked.blocked
    return bool(move and move.node and move.written and is_new_move(change, move.node, move.written))


def _renamed(change: Change, proposal: Proposal, objects: Sequence[Outcome]) -> Finding:
    pair = proposal.pairs[0]
    sure = {paired.old.old.address for paired in proposal.pairs if paired.sure}
    surely_lost = [
        outcome for outcome in objects if not sure.isdisjoint((outcome.old.address, *enclosing(outcome.old.address)))
    ]
    sure_stake = at_stake(change, surely_lost)
    stake = sure_stake or at_stake(change, objects)
    sources, targets = (
        shown(paired.old.address for paired in proposal.pairs),
        shown(paired.target for paired in proposal.pairs),
    )
    subject = f"{proposal.node.origin} {show(proposal.source)} {show(proposal.target)}"
    if proposal.source == proposal.target:
        # A module that changes its keys is one cause, though each caller needs moved blocks of its own.
        subject = f"{pair.new.scope.node.origin} {pair.new.block.name}"
    became = (
        agreeing(sources, "It has become", "They have become")
        if pair.sure
        else agreeing(sources, "It seems to have become", "They seem to have become")
    )
    replaced = replaced_anyway(change, proposal.pairs)
    # A new name that replaces the object anyway leaves nothing to save, and the diff shows as much.
    is_moot = not stake and len(replaced) == len(proposal.pairs) and bool(pair.evidence.hint or pair.evidence.respelled)
    mildest = Severity.NOTE if is_moot else Severity.WARNING
    return draft(
        change,
        RULE,
        subject,
        blame(change, _arrival(change, pair.new, len(proposal.node.path)), departure(change, pair.old)),
        severity=Severity.ERROR if sure_stake else mildest,
        consequence=_consequence(pair.old),
        objects=objects_at(paired.old.address for paired in proposal.pairs),
        evidence=f"{became} {listing(targets)} ({_why(pair)}). {stake}".strip(),
        cure=_cure(change, proposal, replaced),
        addresses=(*sources, *targets, *(shown(outcome.address for outcome in objects) if pair.new.is_module else ())),
        loses_data=any_data(objects),
        is_sure=pair.sure,
        moves=moves_of(proposal),
        edits=() if len(replaced) == len(proposal.pairs) else write_moves(change, proposal),
        fix_is_guess=not proposal.is_sure,
        former=_former_subject(change, proposal),
    )


def _former_subject(change: Change, proposal: Proposal) -> str:
    """Release 0.2.0 put the move into the module around both ends, even if its call had just taken that module."""
    source, target = proposal.source, proposal.target
    depth = max(length for length in range(min(len(source), len(target))) if source[:length] == target[:length])
    if not depth or source == target or not (node := change.head.nodes.get(proposal.node.path + source[:depth])):
        return ""
    return f"{node.origin} {show(source[depth:])} {show(target[depth:])}"


def _cure(change: Change, proposal: Proposal, replaced: Sequence[Outcome]) -> str:
    pair = proposal.pairs[0]
    is_movable = takes_move(change.head, pair.old.old, pair.new)
    by_import = (
        "forget the old address with a `removed` block that has `destroy = false`, and `import` the object at the "
        "new one."
    )
    if is_movable is Answer.NO:
        return f"The provider cannot move an object between these types, so {by_import}"
    if is_movable is Answer.MAYBE:
        return f"If the provider can move between these types, add a `moved` block. Otherwise {by_import}"
    if len(replaced) == len(proposal.pairs):
        cause = why_replaced(replaced[0])
        return f"A `moved` block alone would not help, as {cause}. To keep the object, undo that, and add the block."
    blocks = "a `moved` block" if len(proposal.moves) == 1 else "`moved` blocks"
    sentences = [f"Add {blocks}: {_moves(change, proposal)}."] if proposal.moves else []
    if proposal.incomplete:
        sentences += [
            "The keys cannot be computed from the files: write one `moved` block for each instance in the state."
        ]
    if replaced:
        sentences += [not_kept(replaced[0])]
    elif name := pair.evidence.respelled:
        sentences += [f"Its {code(name)} changes too, which the provider may only manage by replacing it."]
    return " ".join(sentences)


def _rekeyed(change: Change) -> list[tuple[list[Outcome], Instance]]:
    """Blocks whose instances all go because their keys are of another kind, as far as no pair explains that."""
    added = {with_key(instance.address, None): instance for instance in change.pairing.added}
    groups: dict[Address, list[Outcome]] = {}
    for outcome in (*change.pairing.deleted, *(tie.old for tie in change.pairing.ties)):
        block = with_key(outcome.address, None)
        if block in added and repetition_of(added[block].address[-1].key) != repetition_of(outcome.address[-1].key):
            groups.setdefault(block, []).append(outcome)
    # Where some instances were moved or paired, those that are left and match nothing are meant to go.
    handled = {with_key(pair.old.address, None) for pair in change.pairing.pairs}
    handled |= {
        with_key(outcome.old.address, None)
        for outcome in change.forecast.outcomes
        if outcome.tracked.via and outcome.successor
    }
    return [(outcomes, added[block]) for block, outcomes in groups.items() if block not in handled]


def _keys_changed(
    change: Change, outcomes: Sequence[Outcome], arrival: Instance, objects: Sequence[Outcome]
) -> Finding:
    old = outcomes[0]
    was, now = (repetition_of(address[-1].key) for address in (old.address, arrival.address))
    was, now = (f"`{kind}`" if kind else "a single instance" for kind in (was, now))
    sources = shown(outcome.address for outcome in outcomes)
    stake = at_stake(change, objects)
    return draft(
        change,
        RULE,
        f"{arrival.scope.node.origin} {arrival.block.name} keys",
        blame(change, departure(change, old)),
        consequence=_consequence(old),
        objects=objects_at(outcome.address for outcome in outcomes),
        evidence=f"The block goes from {was} to {now}, so every instance gets another address. {stake}".strip(),
        cure=(
            "Which instance becomes which cannot be told from the files. Write a `moved` block for each one that "
            "`terraform state list` shows."
        ),
        addresses=(*sources, show(arrival.address)),
        loses_data=any_data(objects),
    )


def _question(change: Change, ties: Sequence[Tie]) -> Finding:
    old = ties[0].old
    sources, candidates = (
        shown(tie.old.address for tie in ties),
        shown(candidate.address for tie in ties for candidate in tie.candidates),
    )
    matches = agreeing(sources, "It matches", "They match")
    return draft(
        change,
        RULE,
        f"{old.old.scope.node.origin} {old.old.block.name} ?",
        blame(change, departure(change, old)),
        consequence=f"Terraform will destroy {OBJECTS} in {ROOTS}. {agreeing(sources, 'Was it', 'Were they')} renamed?",
        objects=objects_at(tie.old.address for tie in ties),
        evidence=f"{matches} {listing(candidates)}, but the files allow more than one pairing.",
        cure="For a rename, add a `moved` block to the right address. For a deletion, nothing needs to change.",
        addresses=(*sources, *candidates),
        is_sure=False,
        loses_data=any_data(tie.old for tie in ties),
    )


def _consequence(old: Outcome) -> str:
    what = f"everything in {OBJECTS}" if old.old.is_module else OBJECTS
    return f"Terraform will destroy {what} in {ROOTS} and create {'it all' if old.old.is_module else THEM} again."


def _why(pair: Pair) -> str:
    evidence = pair.evidence
    noun = "settings" if pair.new.is_module else "arguments"
    same_kind = pair.old.address[-1].kind == pair.new.address[-1].kind
    if evidence.hint:
        return f"same type, {evidence.hint}"
    if evidence.folded:
        return "one of its instances would have the same arguments"
    if is_conversion(pair.old.address[-1].kind, pair.new.address[-1].kind):
        return "the same kind of object, with the same name or parent"
    reasons = [
        "the same block with another key" if evidence.rekeyed else "",
        ""
        if evidence.rekeyed
        else "same module"
        if pair.new.is_module
        else "same type"
        if same_kind
        else "its successor type",
        f"same {noun}" if evidence.exact else f"{evidence.share:.0%} of the {noun} agree",
        f"same {code(evidence.same_name)}" if evidence.same_name and not evidence.exact else "",
        "used in the same places" if evidence.same_users else "",
    ]
    return ", ".join(filter(None, reasons))


def _moves(change: Change, proposal: Proposal) -> str:
    written = [_move(change, proposal.node, *ends) for ends in islice(proposal.moves, 3)]
    more = f", and {len(proposal.moves) - 3} more" if len(proposal.moves) > 3 else ""
    where = f", in {code(proposal.node.directory)}" if proposal.node.parent else ""
    return f"{'; '.join(written)}{more}{where}"


def _move(change: Change, node: ModuleNode, source: Address, target: Address) -> str:
    end = free_target(change, node, source, target)
    text = f"from {code(show(source))} to {code(show(end))}"
    if rival := node.module and node.module.moved_to.get(end):
        return f"{text}, in place of the one from {code(show(rival.source))}"
    return text if end == target else f"{text}, from where a block already leads to {code(show(target))}"


def _arrival(change: Change, instance: Instance, depth: int) -> Iterator[Suspect]:
    """The blocks on the way to the new address that are new, from the declaring module down."""
    for length in range(depth + 1, len(instance.address) + 1):
        step = change.head.instances[instance.address[:length]]
        before = change.predecessors.get(step.scope.node)
        if not before or not before.module or not before.module.block(step.block.name):
            yield from in_head(step.scope.node.sites(step.block.site.header))
    yield from instances_of(change, change.head, instance.scope.node, instance.block)
