"""The gaps in a root that the change could affect."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from bot.analyzers.faults.problems import is_newly_missing
from bot.analyzers.faults.wrappers import deleted_files
from bot.analyzers.gaps.defaults import hidden_defaults
from bot.diff.change import Change
from bot.findings import GapKind, Unchecked
from bot.hcl.values import Fingerprinter, fingerprint
from bot.providers.catalogue import target_settings, targets
from bot.terraform.addresses import BlockPath, ProviderConfig, block_path, show
from bot.terraform.config.constraints import combined, core_constraints
from bot.terraform.config.files import PROSE_SUFFIXES, is_within
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.bindings import Binding
from bot.terraform.eval.data_files import data_among, handed_over
from bot.terraform.eval.root import Root
from bot.terraform.eval.workdir import MAY_BE_NAMED


def gaps(change: Change) -> Iterator[Unchecked]:
    base, head = change.base, change.head
    yield from _unread(change)
    yield from _unread_data(change)
    yield from _setup_gaps(change)
    yield from hidden_defaults(change)
    old = {path: node for path, node in base.nodes.items() if node.gap}
    new = {path: node for path, node in head.nodes.items() if node.gap}
    if not old and not new:
        return
    affected = _affected_calls(change)
    shared = _shared_settings_change(change)
    for path, node in new.items():
        before = change.predecessors.get(node)
        is_affected = shared or path in affected or not before or _selection(before) != _selection(node)
        if is_affected and not is_said_elsewhere(change, node):
            yield _unchecked(change, node, "")
    successors = {before: node for node, before in change.predecessors.items()}
    for node in old.values():
        if not change.is_deleted and not (node in successors and successors[node].gap):
            yield _unchecked(change, node, " at the base")


def _unread(change: Change) -> Iterator[Unchecked]:
    at_head = {file.path for file, _ in change.head.unread}
    for root, side in ((change.head, ""), (change.base, "at the base, ")):
        for file, reason in root.unread:
            # Unknown values that stay the same hide nothing, unless they leave something undecided.
            is_idle = (file, reason) in root.inputs.unread and file.path not in change.changed
            is_idle &= file.path not in root.inputs.missing
            if (side and file.path in at_head) or (is_idle and (change.is_deleted or not change.forecast.undecided)):
                continue
            yield (
                Unchecked(file.path, side + reason)
                if file.local
                else Unchecked(change.path, f"{side}{file.path} of a module: {reason}")
            )


def _unread_data(change: Change) -> Iterator[Unchecked]:
    before = {path: f"at the base, {reason}" for path, reason in change.base.environment.workdir.unread.items()}
    for path, reason in (before | change.head.environment.workdir.unread).items():
        if change.trees.old.entry(path) != change.trees.new.entry(path):
            yield Unchecked(path, reason)
    workdir = change.head.environment.workdir
    for path in () if change.head.published or change.is_new else filter(workdir.may_name, data_among(change.changed)):
        if path not in workdir.asked and change.trees.old.entry(path):
            yield Unchecked(path, MAY_BE_NAMED, kind=GapKind.VALUE)
    for path, reader in () if change.is_new else sorted(handed_over(change.head, change.changed).items()):
        yield Unchecked(path, f"{reader} is given its path, and may read it", kind=GapKind.VALUE)


def _setup_gaps(change: Change) -> Iterator[Unchecked]:
    old, new = change.base.description, change.head.description
    yield from (Unchecked(error.site.path, error.reason, kind=GapKind.SETUP) for error in (*new.errors, *old.errors))
    if old.wrapper and new.wrapper:
        yield from (Unchecked(each.path, each.reason, kind=GapKind.SETUP) for each in new.opaque_since(old))
    if old.wrapper and not new.opaque_since(old) and not new.errors and not deleted_files(change):
        # The pipeline may supply it, so this is no finding.
        lacked = {path for each in old.lacking for path in each.paths}
        for each in new.lacking if change.base.path == change.path else ():
            if lacked.isdisjoint(each.paths):
                cause = f"it needs {each.paths[0]}, which is not in the repository"
                yield Unchecked(each.site.path, cause, kind=GapKind.SETUP)


def is_said_elsewhere(change: Change, node: ModuleNode) -> bool:
    """Whether a finding, or a gap in how the root is run, already tells of it."""
    return bool(node.problems or is_newly_missing(change, node) or (change.head.description.errors and not node.parent))


def _unchecked(change: Change, node: ModuleNode, side: str) -> Unchecked:
    assert node.gap
    sites = node.call_sites()
    module = show(node.path) if node.path and not side else ""
    cause = node.gap.reason if module else f"{show(node.path) or 'its module'}{side}: {node.gap.reason}"
    return Unchecked(sites[0].path if sites else change.path, cause, node.gap.temporary, GapKind.MODULE, module)


def _selection(node: ModuleNode) -> tuple[object, ...]:
    """What chooses an unloaded module's code, and what it is given besides its inputs."""
    calls = [caller.call for caller in node.lineage() if caller.call]
    wiring = [
        (
            {local: passed.local for local, passed in call.providers.items()},
            bool(call.repetition),
            "depends_on" in call.arguments,
        )
        for call in calls
    ]
    return node.source, node.constraint, node.gap and node.gap.reason, wiring


def _affected_calls(change: Change) -> set[BlockPath]:
    """The unloaded calls that gain or lose an instance, get other inputs, or are reached into by a move."""
    forecast = change.forecast
    affected = {block_path(instance.address) for instance in forecast.arrivals if instance.is_module}
    if change.head.top.gap and _handed(change.base) != _handed(change.head):
        affected.add(())
    if change.head.top.gap and any(map(partial(_is_handed, change.head), change.changed)):
        affected.add(())
    before = Fingerprinter(change.respell if forecast.moved or forecast.departures else None)
    for outcome in forecast.outcomes:
        if outcome.old.is_module and outcome.is_object:
            same = (
                outcome.stays
                and outcome.successor is not None
                and (
                    (not outcome.tracked.via and change.reach.keeps_arguments(block_path(outcome.address)))
                    or before(outcome.old.arguments) == fingerprint(outcome.successor.arguments)
                )
            )
            if not same:
                affected.add(block_path(outcome.address))
    affected.update(_given_other_values(change))
    for statement in forecast.written:
        if not statement.is_applied:
            for end in (block_path(statement.source), block_path(statement.target)):
                affected |= {end[:length] for length in range(1, len(end))}
    return affected


def _given_other_values(change: Change) -> Iterator[BlockPath]:
    """The unloaded calls whose inputs are written as before, and take an attribute of an object that changes."""
    plan = change.plan
    for vertex in change.reach.downstream if any(outcome.changes for outcome in plan.outcomes) else ():
        if (node := change.head.nodes.get(vertex.path)) and node.gap:
            for call in change.head.instances.of_block(vertex.path):
                old = change.base.instances.get(call.address)
                if not old or fingerprint(plan.prior(old.arguments)) != fingerprint(plan.planned(call.arguments)):
                    yield vertex.path


def _handed(root: Root) -> object:
    """What a wrapper gives the root's own module."""
    values = {name: given.value() for name, given in root.inputs.given.items()}
    return fingerprint((values, root.inputs.hidden)), root.top.module


def _is_handed(root: Root, path: str) -> bool:
    """Whether a wrapper copies the file beside the root's own module, or names it in an input."""
    places = (root.path, *root.description.named_paths)
    is_data = not path.lower().endswith((".hcl", *PROSE_SUFFIXES))
    return is_data and any(is_within(path, place) for place in places)


def _shared_settings_change(change: Change) -> bool:
    """Any module may clash with a narrower constraint or another lock, and any may use a default provider."""
    base, head = change.base, change.head
    if any(base.allowed(provider) & head.allowed(provider) != base.allowed(provider) for provider in head.constraints):
        return True
    old_core = combined(core_constraints(base.top))
    if old_core & combined(core_constraints(head.top)) != old_core:
        return True
    locked = [{provider: entry.version for provider, entry in root.lock.entries.items()} for root in (base, head)]
    if not locked[1].items() <= locked[0].items():
        return True
    old, new = _targeting(base), _targeting(head)
    return any(
        config not in new or _place(base, binding) != _place(head, new[config])
        for config, binding in old.items()
        if not change.reach.keeps_settings(binding)
    )


def _targeting(root: Root) -> dict[ProviderConfig, Binding]:
    bindings = (root.binding(node, local) for node, module in root.loaded for local in module.providers)
    return {binding.config: binding for binding in bindings if target_settings(binding.config.provider.type)}


def _place(root: Root, binding: Binding) -> bytes:
    return fingerprint(targets(binding.config.provider.type, root.settings(binding)))
