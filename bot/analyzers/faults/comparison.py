"""The faults that a change brings into a plan, and how sure each is."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, partial
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from bot import shortcuts
from bot.analyzers.faults import mixins, own_releases
from bot.analyzers.faults.uncommitted import ignores_configuration, is_ignored, is_in_template, is_set_in_a_sample
from bot.caching import cached_on_owner
from bot.diff.change import Change
from bot.findings import Severity
from bot.hcl.functions import OutOfReach
from bot.hcl.syntax import Literal, ObjectOf, TupleOf
from bot.hcl.values import Unknown
from bot.providers.history import PROVIDER_BLOCK
from bot.stacks.checkout import is_scaffold
from bot.terraform.addresses import Address, BlockPath, block_path, enclosing
from bot.terraform.config.declarations import InputVariable
from bot.terraform.config.files import is_within, join, parent_of
from bot.terraform.config.inputs import Input, Inputs, InputValue
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.checks.fault import Fault, FaultKind
from bot.terraform.eval.checks.interface import call_faults
from bot.terraform.eval.checks.phases import Phases
from bot.terraform.eval.checks.provider import ProviderFault
from bot.terraform.eval.checks.references import reference_faults
from bot.terraform.eval.checks.reselection import faults_beyond_reach
from bot.terraform.eval.checks.running import faults_at, faults_in_part
from bot.terraform.eval.graph import Vertex, holder, vertices
from bot.terraform.eval.uses import mentions, uses_by_target
from bot.terraform.references import PROVIDER

_GENERATED = "Other names there are undeclared already, so the pipeline may generate a file that declares them."
_UNCOMMITTED = "That holds unless the pipeline generates a file that declares it, as the files suggest."
_OVERRIDDEN = "That holds with the defaults of the root's variables, which the pipeline may set otherwise."
_SAMPLED = "That holds with the defaults of variables that a sample file sets, as the real one may."
_WRITTEN = "That holds unless the pipeline writes the file before the plan."
_IDLE = "That holds only if Terraform evaluates it, which depends on a value that is not in the files."


class NewFault(Struct, frozen=True):
    """A fault that the base does not have. Unless it is an error, `doubt` says what it rests on."""

    fault: Fault
    severity: Severity = Severity.ERROR
    doubt: str = ""


def new_faults(change: Change, *kinds: FaultKind) -> list[NewFault]:
    comparison = _comparison(change)
    return [verdict for fault in comparison.faults if fault.kind in kinds and (verdict := comparison.judge(fault))]


def is_in_refused_call(change: Change, address: Address) -> bool:
    """A refused input leaves another at its default, and what that would replace is no finding of its own."""
    return len(address) > 1 and not _comparison(change).refused.isdisjoint(map(block_path, enclosing(address)))


class _Comparison:
    """Checks what the change reaches in the head, and looks at the base only to tell whether a fault is new."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._missed: set[str] = set()
        self._head = Phases(change.head, self._is_missed, state=change.base)
        self._base = Phases(change.precedent, lambda path, _: path in self._missed)
        self._faults_in = cache(self._all_faults_in)
        self._faults_at = cache(lambda old: faults_at(self._base, [old]))

    @cached_property
    def faults(self) -> list[Fault]:
        base, head = self._change.precedent, self._change.head
        recalled = (node for path, node in head.nodes.items() if not _is_called_alike(base.nodes.get(path), node))
        misfits = [fault for node in recalled for fault in call_faults(node)]
        rechecked = self._change.reach.rechecked
        found = faults_in_part(self._head, rechecked)
        return [*misfits, *found, *faults_beyond_reach(self._head, self._base, rechecked)]

    @cached_property
    def refused(self) -> set[BlockPath]:
        errors = (each.fault for each in new_faults(self._change, FaultKind.INTERFACE) if not each.doubt)
        return {fault.callee.path for fault in errors if fault.callee}

    def judge(self, fault: Fault) -> NewFault | None:
        if self._is_old(fault):
            return None
        if fault.kind is FaultKind.UNDECLARED:
            return self._judge_undeclared(fault)
        if fault.kind is FaultKind.DROPPED:
            return NewFault(fault, Severity.WARNING)
        if fault.may_be_idle:
            return (
                None
                if self._rests_on_placeholders(fault)
                else NewFault(fault, Severity.WARNING, fault.proviso or _IDLE)
            )
        if fault.callee and self._is_left_out(fault.callee):
            return NewFault(fault, Severity.WARNING, _UNCOMMITTED)
        if own_releases.lies_in_own_release(self._change, fault.callee or fault.node):
            return NewFault(fault, Severity.WARNING, own_releases.PROVISO)
        if fault.proviso:
            return NewFault(fault, Severity.WARNING, fault.proviso)
        if fault.missing_file and not self._is_lost(fault.missing_file):
            return NewFault(fault, Severity.WARNING, _WRITTEN)
        if self._rests_on_doubtful_defaults(fault):
            return None if self._rests_on_placeholders(fault) else NewFault(fault, Severity.WARNING, _OVERRIDDEN)
        if fault.needs_values and self._without_sampled and not _recurs(fault, self._without_sampled):
            return NewFault(fault, Severity.WARNING, _SAMPLED)
        return NewFault(fault)

    def _judge_undeclared(self, fault: Fault) -> NewFault | None:
        node = fault.node
        assert fault.target and node.module
        module = node.module
        olds = self._earlier(node)
        is_lost = any(Vertex(old, fault.target).declared for old in olds)
        is_open = not node.is_complete or (not node.parent and self._change.head.description.generates_unknown)
        if is_open and not (is_lost and node.is_comparable):
            return None
        lasting = (
            old.target
            for before in olds
            for old in self._wrong_references_in(before)
            if old.kind is FaultKind.UNDECLARED and old.target and old.node is before and before.is_complete
        )
        if any(not Vertex(node, name).declared and uses_by_target(module, name) for name in lasting):
            return NewFault(fault, Severity.WARNING if is_lost else Severity.NOTE, _GENERATED)
        if not is_lost and self._may_be_supplied(node, fault.target.name):
            return NewFault(fault, Severity.WARNING, _UNCOMMITTED)
        if not node.parent and self._may_hold_pieces:
            return NewFault(fault, Severity.WARNING, mixins.PROVISO)
        return NewFault(fault, Severity.WARNING, _IDLE) if fault.may_be_idle else NewFault(fault)

    def _is_left_out(self, node: ModuleNode) -> bool:
        """Whether the module has no files, and git is told to ignore them."""
        if not node.code or not node.module or node.module.files or node.directory is None:
            return False
        return is_ignored(node.code.tree, join(node.directory, "main.tf"))

    def _may_be_supplied(self, node: ModuleNode, name: str) -> bool:
        change, tree = self._change, self._change.trees.new
        if node.directory and is_in_template(tree, node.directory, name):
            return True
        if node.parent:
            return False
        # A scaffold is copied, and completed, before anything runs it.
        return is_scaffold(change.path) or (change.is_new and ignores_configuration(tree, change.path))

    @cached_property
    def _may_hold_pieces(self) -> bool:
        return mixins.may_hold_pieces(self._change)

    def _is_old(self, fault: Fault) -> bool:
        # A new deployment brings its values, and its empty state, whatever those of the others do.
        if self._change.sibling and fault.needs_values:
            return False
        node = fault.vertex.node
        same = self._change.precedent.nodes.get(node.path)
        if same and any(map(fault.repeats, self._faults_at(Vertex(same, fault.vertex.name)))):
            return True
        if fault.target and fault.kind in (FaultKind.REFERENCE, FaultKind.UNDECLARED):
            # The same wrong reference can stand only where the text has its name.
            olds = (vertex for before in self._earlier(fault.node) for vertex in _naming(before, fault.target.name))
        elif isinstance(fault, ProviderFault) and shortcuts.ENABLED:
            olds = (vertex for before in self._earlier(node) for vertex in _concerning(before, fault))
        else:
            return any(fault.repeats(old) for before in self._earlier(node) for old in self._faults_in(before))
        return any(fault.repeats(old) for vertex in olds for old in self._faults_at(vertex))

    def _earlier(self, node: ModuleNode) -> list[ModuleNode]:
        """The places of the same module in the base."""
        base = self._change.precedent
        return [old for old, _ in base.loaded if old.path == node.path or old.home == node.home]

    def _all_faults_in(self, old: ModuleNode) -> list[Fault]:
        return [*call_faults(old), *chain.from_iterable(map(self._faults_at, vertices(old)))]

    @cached_on_owner
    def _wrong_references_in(self, old: ModuleNode) -> list[Fault]:
        """With the other faults of the declarations that have one. The rest of the module is not evaluated."""
        wrong = (each for each in vertices(old) if self._base.budget.run(any, reference_faults(self._base, each, None)))
        return [*chain.from_iterable(map(self._faults_at, wrong))]

    def _rests_on_doubtful_defaults(self, fault: Fault) -> bool:
        return fault.needs_values and not _recurs(fault, self._without_defaults) and self._are_defaults_doubtful(fault)

    def _rests_on_placeholders(self, fault: Fault) -> bool:
        return self._rests_on_doubtful_defaults(fault) and not _recurs(fault, self._without_placeholders)

    def _are_defaults_doubtful(self, fault: Fault) -> bool:
        """Whether the pipeline seems to set variables: one has no value, or the base too would fail if it did not."""
        head = self._change.head
        if head.published:
            return False
        variables = head.scope.module.variables.items()
        is_unset = any("default" not in block.arguments and name not in head.inputs.given for name, block in variables)
        # Nothing shows yet how a new root with no inputs is run.
        if is_unset or (self._change.is_new and not head.inputs.given):
            return True
        olds = (old for node in {fault.node, fault.vertex.node, head.top} for old in self._earlier(node))
        faults = (each for old in olds for each in self._faults_in(old))
        return any(each.needs_values and each.title and not each.may_be_idle for each in faults)

    @cached_property
    def _without_defaults(self) -> Phases:
        return self._given(replace(self._change.head.inputs, hidden=Unknown("unread", ())))

    @cached_property
    def _without_placeholders(self) -> Phases:
        """An empty default often stands only to keep Terraform from asking."""
        variables = self._change.head.scope.module.variables
        return self._not_knowing(name for name, block in variables.items() if _has_empty_default(block))

    @cached_property
    def _without_sampled(self) -> Phases | None:
        """A root that is given no variable file here is presumably given a copy of the sample."""
        change, head = self._change, self._change.head
        variables = () if head.published or head.inputs.paths else head.scope.module.variables
        names = [name for name in variables if is_set_in_a_sample(change.trees.new, change.path, name)]
        return self._not_knowing(names) if names else None

    def _not_knowing(self, variables: Iterable[str]) -> Phases:
        inputs = self._change.head.inputs
        unknown = {name: InputValue(partial(Unknown.of, Input(name)), None) for name in variables}
        return self._given(replace(inputs, given=unknown | inputs.given))

    def _given(self, inputs: Inputs) -> Phases:
        return Phases(self._change.head, self._is_missed, inputs, self._change.base)

    def _is_missed(self, path: str, is_template: bool) -> bool:
        """Pipelines often write files, such as archives, but seldom a template."""
        is_generated = any(posixpath.basename(path) == file.path for file in self._change.head.description.generated)
        if not is_generated and (is_template or self._is_lost(path) or self._is_among_its_kind(path)):
            self._missed.add(path)
        return path in self._missed

    def _is_among_its_kind(self, path: str) -> bool:
        """Whether files with its suffix are committed beside it, which shows that such files are not made."""
        workdir, suffix = self._change.head.environment.workdir, posixpath.splitext(path)[1]
        beside = (name for place in workdir.places_of(path) for name in workdir.tree.entries(parent_of(place)))
        return bool(suffix) and any(name.endswith(suffix) for name in beside)

    def _is_lost(self, path: str) -> bool:
        """Whether the change takes the file away, or puts one of its name elsewhere in the root's own code."""
        change, name = self._change, posixpath.basename(path)
        if any(posixpath.basename(changed) == ".gitignore" for changed in change.changed):
            return False
        try:
            if change.base.environment.workdir.has(path):
                return True
        except OutOfReach:
            return False
        directories = {node.directory for node in change.head.nodes.values() if node.directory}
        namesakes = (changed for changed in change.changed if posixpath.basename(changed) == name)
        return any(is_within(other, directory) for other in namesakes for directory in directories)


def _naming(node: ModuleNode, word: str) -> Iterator[Vertex]:
    return (holder(node, name, placed) for name, placed in (mentions(node.module, word) if node.module else ()))


def _concerning(node: ModuleNode, fault: ProviderFault) -> Iterator[Vertex]:
    """The blocks of the fault's type, and what may refer to one."""
    if fault.type == PROVIDER_BLOCK:
        yield from (vertex for vertex in vertices(node) if vertex.name.kind == PROVIDER)
        return
    yield from (vertex for vertex in vertices(node) if vertex.name.kind == fault.type or vertex.given)
    yield from (vertex for vertex in _naming(node, fault.type.rpartition(".")[2]) if vertex.node is node)


def _is_called_alike(old: ModuleNode | None, new: ModuleNode) -> bool:
    if not old or old.module is not new.module or not shortcuts.ENABLED:
        return False
    if old.call is new.call:
        return True
    is_seen = old.parent is not None and old.parent.is_complete
    return bool(is_seen and old.call and new.call and old.call.arguments.keys() == new.call.arguments.keys())


def _recurs(fault: Fault, phases: Phases) -> bool:
    return any(Fault.repeats(fault, other) for other in faults_at(phases, [fault.vertex]))


def _has_empty_default(variable: InputVariable) -> bool:
    written = variable.arguments.get("default")
    return written is not None and written.expression in (Literal(None), Literal(""), TupleOf(()), ObjectOf(()))


# Four rules read the one comparison.
_comparison = cached_on_owner(_Comparison)
