"""What a change can reach: from the declarations whose text changes, as far as values differ."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache

from bot.diff.unchanged import Unchanged
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.values import EvaluationError, fingerprint
from bot.terraform.addresses import MODULE, BlockPath, Name
from bot.terraform.config.declarations import Declaration, ModuleCall, Repeatable, Resource
from bot.terraform.config.files import LOCK_FILE, File, is_config_name
from bot.terraform.config.inputs import Inputs
from bot.terraform.config.module import Module
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.bindings import Binding
from bot.terraform.eval.data_files import file_readers, reads_files
from bot.terraform.eval.graph import END, Edge, Vertex, vertices, walk
from bot.terraform.eval.root import Root
from bot.terraform.eval.uses import LOCAL, OUTPUT, PROVIDER, VARIABLE, Declared, Settings, declarations, uses_of

_Text = list[list[bytes]]
_Reached = dict[Vertex, set[str] | None]


class AffectedDeclarations:
    """Vertices of the head. Each answer errs only by holding too much, and keeps the order of the walk."""

    def __init__(self, base: Root, head: Root, changed: frozenset[str]) -> None:
        self._base, self._head, self._changed = base, head, changed
        self._unchanged = Unchanged(base, head)
        self._opened: dict[ModuleNode, bool] = {}

    @cached_property
    def edited(self) -> dict[Vertex, None]:
        """What is new, gone or written otherwise, is given another value, or may read a changed file."""
        return dict.fromkeys(vertex for node in self._head.nodes.values() for vertex in self._edited_in(node))

    @cached_property
    def reevaluated(self) -> Mapping[Vertex, Settings]:
        """The declarations that may have other instances or values, each with the settings that may.

        A resource's attributes are symbols, so this passes through a resource only where its instances may change.
        """
        found: _Reached = dict(self.edited)

        def edges(vertex: Vertex) -> Iterator[Edge]:
            for edge in self._affected_by(vertex):
                _mark(found, edge)
                if edge.vertex.name.kind != END and (not edge.vertex.is_managed or not edge.use or edge.is_repetition):
                    yield edge

        for _ in walk(filter(self._may_have_other_value, self.edited), edges):
            pass
        return {vertex: settings for vertex, settings in found.items() if vertex.declared}

    @cached_property
    def resources(self) -> list[Vertex]:
        """The resources and data sources among those."""
        return [vertex for vertex in self.reevaluated if isinstance(vertex.declared, Resource)]

    @cached_property
    def downstream(self) -> Mapping[Vertex, Settings]:
        """Those, and all that depends on the resources among them, through attributes and through depends_on."""
        found = {vertex: None if settings is None else set(settings) for vertex, settings in self.reevaluated.items()}

        def edges(vertex: Vertex) -> Iterator[Edge]:
            for edge in self._dependents(vertex):
                _mark(found, edge)
                yield edge

        for _ in walk(self.resources, edges):
            pass
        return {vertex: settings for vertex, settings in found.items() if vertex.declared}

    @cached_property
    def blocks(self) -> list[BlockPath] | None:
        """The resources and calls that may have other instances or arguments. None where any may be affected."""
        head = self._head
        if head.top in self._wholly_edited or not self._base.scope.module.files:
            return None
        if not all(_keeps_shape(old, head.nodes.get(path)) for path, old in self._base.nodes.items()):
            return None
        if any(vertex.name.kind == PROVIDER for vertex in (*self.edited, *self.reevaluated)):
            return None
        reached = {**self.edited, **self.reevaluated}
        return [vertex.path for vertex in reached if vertex.name.kind not in (VARIABLE, LOCAL, OUTPUT)]

    def keeps_arguments(self, path: BlockPath) -> bool:
        """Whether the head surely gives the block the same instances and arguments. For a call, its inputs count."""
        node = self._head.nodes.get(path[:-1])
        if not node or not (vertex := Vertex(node, path[-1])).declared or vertex in self.reevaluated:
            return False
        child = self._head.nodes.get(path)
        return not child or not any(
            inner.name.kind == VARIABLE and inner in self.reevaluated for inner in vertices(child)
        )

    def keeps_settings(self, binding: Binding) -> bool:
        """The same for the block of a provider configuration, of either commit."""
        name = Name(PROVIDER, str(binding.block.local)) if binding.block else None
        return name is not None and self.keeps_arguments((*binding.node.path, name))

    def _affected_by(self, vertex: Vertex) -> Iterable[Edge]:
        """Its dependents, unless it comes to the same as before."""
        if vertex.node in self._beyond_values or vertex.node in self._wholly_edited:
            return self._dependents(vertex)
        if vertex.name.kind in (VARIABLE, LOCAL, OUTPUT):
            # A root's outputs have no readers, so comparing them would spare nothing.
            is_same = (vertex.name.kind == OUTPUT and not vertex.node.parent) or self._unchanged.value(vertex)
            return () if is_same else self._dependents(vertex)
        if vertex.is_managed and self._unchanged.instances(vertex) and not self._is_opened(vertex.node):
            return ()
        if vertex.name.kind == MODULE and not self._is_opened(child := vertex.node.children.get(vertex.name.name)):
            assert child
            return (Edge(inner) for inner in vertices(child) if _reads_its_instance(inner))
        return self._dependents(vertex)

    def _is_opened(self, node: ModuleNode | None) -> bool:
        """Whether all that is in a module may be affected, as its call or one above has other instances or wiring."""
        if not node or not node.parent or not node.call:
            return not node
        if node not in self._opened:
            old = self._base.nodes.get(node.path)
            self._opened[node] = (
                not (old and old.call and _keeps_shape(old, node) and _wiring(old.call) == _wiring(node.call))
                or self._is_opened(node.parent)
                or not self._unchanged.instances(Vertex(node.parent, node.call.name))
            )
        return self._opened[node]

    @cached_property
    def _beyond_values(self) -> set[ModuleNode]:
        """The modules in which equal values prove nothing, since a value shows neither its type nor all its marks."""
        found = set()
        for vertex in self.edited:
            node = self._base.nodes.get(vertex.node.path)
            was, now = Vertex(node, vertex.name).declared if node else None, vertex.declared
            if not was or not now:
                continue
            # A published module's variables are symbols, whatever their defaults.
            is_input = self._head.published and vertex.name.kind == VARIABLE and not vertex.node.parent
            if is_input or _marks(was) != _marks(now):
                return set(self._head.nodes.values())
            # Terraform validates each module by the types of its own variables.
            if vertex.name.kind == VARIABLE and not _is_written_alike(was, now):
                found.add(vertex.node)
        return found

    def _dependents(self, vertex: Vertex) -> Iterator[Edge]:
        """Within a module that is edited as a whole, no reader is worth looking for."""
        is_inner = vertex.node in self._wholly_edited and vertex.name.kind != OUTPUT
        return vertex.implied_dependents() if is_inner else vertex.dependents()

    @cached_property
    def _wholly_edited(self) -> set[ModuleNode]:
        base, head = self._base, self._head
        is_run_alike = (base.path, base.environment.workspace) == (head.path, head.environment.workspace)
        found: set[ModuleNode] = set()
        for path, node in head.nodes.items():
            old = base.nodes.get(path)
            if not is_run_alike or node.parent in found or not old or not old.module or not _is_in_place(old, node):
                found.add(node)
        return found

    def _edited_in(self, node: ModuleNode) -> Iterator[Vertex]:
        old = self._base.nodes.get(node.path)
        if node.parent and node.call and old and old.call:
            call = Vertex(node.parent, node.call.name)
            if bool(old.module) != bool(node.module):
                yield call
            for name in _edited_inputs(old.call, node.call):
                yield variable if (variable := Vertex(node, Name(VARIABLE, name))).declared else call
        if not node.module:
            return
        if old and old.module and old.module is not node.module:
            yield from (Vertex(node, name) for name in _edited_names(old.module, node.module))
        if node in self._wholly_edited or not old:
            yield from vertices(node)
            return
        if not node.parent:
            yield from (Vertex(node, Name(VARIABLE, name)) for name in self._edited_root_inputs(node.module))
        if _changes_data(self._changed) or (old.code != node.code and node.directory is None):
            yield from file_readers(node)

    def _edited_root_inputs(self, module: Module) -> Iterable[str]:
        old, new = self._base.inputs, self._head.inputs
        if self._base.published != self._head.published or fingerprint(old.hidden) != fingerprint(new.hidden):
            return module.variables
        if not _changes_data(self._changed) and old.given.keys() == new.given.keys():
            return ()
        return [name for name in module.variables if _given(old, name) != _given(new, name)]

    def _may_have_other_value(self, vertex: Vertex) -> bool:
        if not vertex.is_managed or vertex.node in self._wholly_edited:
            return True
        was, now = self._base.block_at(vertex.path), self._head.block_at(vertex.path)
        if not was or not now or _repetitions(was) != _repetitions(now):
            return True
        return any(map(reads_files, now.repetitions.values()))


class EditedDeclarations(AffectedDeclarations):
    """Follows no value, for a reading whose values another tool's reading has shown to be harmless."""

    @cached_property
    def reevaluated(self) -> Mapping[Vertex, Settings]:
        return {}


def _mark(found: _Reached, edge: Edge) -> None:
    """Only a resource is reached in part, as a variable, a local value or an output is one value."""
    if not edge.use or not edge.vertex.is_managed or edge.is_repetition:
        found[edge.vertex] = None
    elif (settings := found.setdefault(edge.vertex, set())) is not None:
        settings.add(edge.use.placed.setting)


def _is_in_place(old: ModuleNode, new: ModuleNode) -> bool:
    """Whether `path.module` is the same."""
    return old.directory == new.directory and old.origin == new.origin


def _keeps_shape(old: ModuleNode, new: ModuleNode | None) -> bool:
    """Whether both are read whole or neither is loaded, and a provider's name means the same in both."""
    if not new or not old.module or not new.module:
        return bool(new and not old.module and not new.module)
    sources = [{name: entry.provider for name, entry in side.requirements.items()} for side in (old.module, new.module)]
    return old.is_complete and new.is_complete and sources[0] == sources[1]


def _wiring(call: ModuleCall) -> list[_Text]:
    return [_text(call.arguments[name]) for name in ("providers", "depends_on") if name in call.arguments]


def _reads_its_instance(variable: Vertex) -> bool:
    given = variable.given
    return bool(given and any(use.steps[0] in ("each", "count") for use in uses_of(given)))


def _marks(declared: Declared) -> list[bytes]:
    return [line for lines in _text(declared) for line in lines if b"sensitive" in line or b"ephemeral" in line]


def _repetitions(block: Repeatable) -> dict[str, _Text]:
    return {keyword: _text(argument) for keyword, argument in block.repetitions.items()}


def _given(inputs: Inputs, name: str) -> object:
    try:
        return fingerprint(inputs.given[name].value()) if name in inputs.given else None
    except (EvaluationError, HclSyntaxError) as error:
        return str(error)


@lru_cache(maxsize=4)
def _changes_data(changed: frozenset[str]) -> bool:
    return any(not is_config_name(name) and name != LOCK_FILE for name in map(posixpath.basename, changed))


@lru_cache(maxsize=256)
def _edited_names(old: Module, new: Module) -> list[Name]:
    before, after = declarations(old), declarations(new)
    return [
        name
        for name in {**after, **before}
        if name not in before or name not in after or not _is_written_alike(before[name], after[name])
    ]


def _is_written_alike(old: Declared, new: Declared) -> bool:
    if [written for _, written in old.layers] == [written for _, written in new.layers]:
        return True
    if isinstance(old, ModuleCall) and isinstance(new, ModuleCall):
        return _meta_text(old) == _meta_text(new)
    if isinstance(old, Declaration) and isinstance(new, Declaration) and new.block.type in ("variable", "output"):
        return _undescribed(old) == _undescribed(new)
    return _text(old) == _text(new)


def _undescribed(block: Declaration) -> tuple[dict[str, _Text], list[_Text]]:
    """No value hangs on a description, and in a module's repository many changes edit nothing else."""
    arguments = {name: _text(argument) for name, argument in block.arguments.items() if name != "description"}
    return arguments, [_text(nested) for blocks in block.blocks.values() for nested in blocks]


def _meta_text(call: ModuleCall) -> dict[str, _Text]:
    """Another release shows in the declarations that differ, so `source` and `version` are left out."""
    names = call.arguments.keys() & call.meta - {"source", "version"}
    return {name: _text(call.arguments[name]) for name in names} | _repetitions(call)


def _edited_inputs(old: ModuleCall, new: ModuleCall) -> list[str]:
    if old is new:
        return []
    before, after = old.arguments, new.arguments
    return [
        name
        for name in {**after, **before}
        if name not in new.meta
        and (name not in before or name not in after or not _is_written_alike(before[name], after[name]))
    ]


def _text(declared: Declared) -> _Text:
    return [_lines(file)[written.line - 1 : written.end_line] for file, written in declared.layers]


@lru_cache(maxsize=64)
def _lines(file: File) -> list[bytes]:
    return file.text().split(b"\n")
