"""Whether an edit to the head leaves every value as the base has it, or as the author wrote it."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any

from bot.diff.change import Change
from bot.diff.forecast import blocks_within
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.values import Fingerprinter, Value
from bot.limits import LimitExceeded
from bot.terraform.addresses import MODULE, BlockPath, LocalProvider
from bot.terraform.eval.root import Root
from bot.terraform.references import OUTPUT, PROVIDER


def keeps_values(edited: Change, written: Root) -> bool:
    """`edited` leads from the base to the edited head, and `written` is the head without the edit."""
    try:
        return edited.head.environment.budget.run(_keeps_values, edited, written)
    except (LimitExceeded, HclSyntaxError):
        return False


def _keeps_values(edited: Change, written: Root) -> bool:
    # All else is known to be as in the base.
    reached = [vertex.path for vertex in edited.reach.downstream if vertex.name.kind != MODULE]
    calls = (vertex.path for vertex in edited.reach.downstream if vertex.name.kind == MODULE)
    reached += (path for call in calls for path in blocks_within(edited.head, call))
    gone = [outcome.old.address for outcome in edited.forecast.outcomes if outcome.address != outcome.old.address]
    gone += (pair.old.old.address for pair in edited.pairing.pairs)
    old_paths = {*reached, *(tuple(step.block for step in address) for address in gone)}
    as_before, as_now = Fingerprinter(edited.respell), Fingerprinter()
    base = {
        (edited.respell_address(address), name): as_before(value)
        for path in old_paths
        for address, name, value in _values(edited.base, path)
    }
    head, after = (
        {(address, name): as_now(value) for path in reached for address, name, value in _values(root, path)}
        for root in (written, edited.head)
    )
    return all(after.get(key) in (base.get(key), head.get(key)) for key in after.keys() | head.keys())


def _values(root: Root, path: BlockPath) -> Iterator[tuple[Any, Hashable, Value]]:
    """What a plan takes from one declaration: the instances of a resource, a root's output, a provider's settings."""
    node, (kind, name) = root.nodes.get(path[:-1]), path[-1]
    if not node or not node.module:
        return
    if kind == OUTPUT:
        yield from [(path, "", root.scope.outputs[name])] if not node.parent and name in node.module.outputs else ()
    elif kind == PROVIDER:
        yield path, "", dict(root.settings(root.binding(node, LocalProvider(*name.split(".", 1)))))
    elif node.module.block(path[-1]):
        for instance in (each for each in root.instances.of_block(path) if each.is_object):
            yield instance.address, "", tuple(sorted(map(repr, instance.guard)))
            yield from ((instance.address, *argument) for argument in instance.arguments.items())
