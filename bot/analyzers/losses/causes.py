"""The changed line that causes a replacement."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from bot.analyzers.drafts.blame import Suspect, blame, departure, in_base, in_head, instances_of, selection, value_of
from bot.diff.change import Change
from bot.diff.outcome import Outcome
from bot.diff.plan.attributes import traversed
from bot.findings import Place
from bot.hcl.evaluation.substitution import terms_in
from bot.providers.answers import ArgumentPath
from bot.terraform.addresses import Address, block_path, enclosing
from bot.terraform.config.declarations import Argument, Declaration
from bot.terraform.config.files import Site
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.root import Root
from bot.terraform.eval.symbols import Managed


def by_place(change: Change, outcomes: Iterable[Outcome]) -> dict[Place, list[Outcome]]:
    """The replacements, grouped by the changed line that causes them."""
    places: dict[object, Place] = {}
    groups: dict[Place, list[Outcome]] = {}
    for outcome in outcomes:
        cascade, origin = change.plan.cascade, change.plan.origin(outcome)
        cause = block_path(cascade.origin(outcome.new.address)), *(origin.paths[:1] if origin else ())
        if cause not in places:
            places[cause] = blame(change, _suspects(change, cascade.chain(outcome.new.address)))
        groups.setdefault(places[cause], []).append(outcome)
    return groups


def _suspects(change: Change, chain: Iterable[Address]) -> Iterator[Suspect]:
    """For each link in turn, the lines that make it change."""
    for address in chain:
        instance = change.head.instances.get(address)
        if instance and (action := change.plan.outcome(instance)):
            path = action.paths[0] if action.paths else ()
            value = action.reasons[0].new if action.reasons else None
            yield from _lines_with(change, value, _sources(change, change.head, action.new, path))
            yield from _sources(change, change.head, action.new, path)
            yield from () if action.old is action.new else _sources(change, change.base, action.old, path)
            if action.old.block.ignored_paths != action.new.block.ignored_paths:
                ignored = action.old.block.nested_argument("lifecycle", "ignore_changes")
                yield from in_base(action.old.scope.node.sites(ignored.site) if ignored else ())
            yield from in_head(site for site in moved_sites(change, action))
            yield from selection(change, instance.scope.node)
        elif instance:
            yield from _arrival(change, instance)
        elif address not in change.plan.deferrals:
            for outcome in change.forecast.departures:
                yield from departure(change, outcome) if outcome.address == address else ()


def moved_sites(change: Change, action: Outcome) -> list[Site]:
    outcome = change.plan.forecast.origin_of(action.new)
    moves = outcome.tracked.via if outcome else ()
    return [move.written.site for move in moves if move.written and move.written.site.local]


def repetitions_around(change: Change, root: Root, instance: Instance) -> Iterator[Suspect]:
    """What goes into the `count` or `for_each` of its block, and of the calls around it."""
    for address in (instance.address, *enclosing(instance.address)):
        step = root.instances[address]
        yield from instances_of(change, root, step.scope.node, step.block)


def _arrival(change: Change, instance: Instance) -> Iterator[Suspect]:
    for length in range(len(instance.address), 0, -1):
        step = change.head.instances[instance.address[:length]]
        yield from in_head(step.scope.node.sites(step.block.site.header))
        yield from instances_of(change, change.head, step.scope.node, step.block)


def _sources(change: Change, root: Root, instance: Instance, path: ArgumentPath) -> Iterator[Suspect]:
    """The lines that go into an argument, also through the arguments of other resources."""
    waiting = [(instance, path)]
    seen, traced = set(waiting), set[object]()
    for holder, inner in waiting:
        node = holder.scope.node
        yield from value_of(change, root, node, _written(holder.block, inner), traced)
        blocks = holder.block.blocks.get(str(inner[0]), ()) if inner else ()
        sites = [site for nested in blocks for site in node.sites(nested.site)]
        yield from in_head(sites) if root is change.head else in_base(sites)
        yield from repetitions_around(change, root, holder)
        for term in terms_in(holder.argument(str(inner[0])) if inner else None):
            subject, attribute = traversed(term)
            other = root.instances.get(subject.symbol.address) if isinstance(subject.symbol, Managed) else None
            if other and attribute and other.argument(str(attribute[0])) is not None and (other, attribute) not in seen:
                seen.add((other, attribute))
                waiting.append((other, attribute))


def _written(block: Declaration, path: ArgumentPath) -> Iterator[Argument]:
    """The arguments at a path, and the collections of the dynamic blocks on the way."""
    names = [step for step in path if isinstance(step, str)]
    if not names:
        yield from block.all_arguments()
    elif names[0] in block.arguments:
        yield block.arguments[names[0]]
    for nested in block.blocks.get(names[0], ()) if names else ():
        is_dynamic = nested.block.type == "dynamic"
        for content in nested.blocks.get("content", ()) if is_dynamic else [nested]:
            yield from _written(content, tuple(names[1:]))
        if is_dynamic and "for_each" in nested.arguments:
            yield nested.arguments["for_each"]


def _lines_with(change: Change, value: object, suspects: Iterable[Suspect]) -> Iterator[Suspect]:
    """In a long map or file, the line that has the new value, rather than the first that changed."""
    for site, is_old in suspects if isinstance(value, str) and value else ():
        if not is_old and site.end_line > site.line and site.path in change.changed:
            lines = enumerate(change.head_file(site.path).new_text[site.line - 1 : site.end_line], site.line)
            yield from in_head(Site(site.path, number, number) for number, line in lines if f'"{value}"' in line)
