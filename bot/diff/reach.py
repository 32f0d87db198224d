"""What a change can reach: from the declarations whose text changes, as far as values differ."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property, partial
from itertools import chain

from bot import shortcuts
from bot.diff.edits import Edits, wiring
from bot.diff.forecast import blocks_within
from bot.diff.unchanged import Unchanged
from bot.hcl.syntax.traversals import Dynamic, Traversal
from bot.terraform.addresses import MODULE, BlockPath, Name
from bot.terraform.config.declarations import Resource
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.config.words import has_word
from bot.terraform.eval.bindings import Binding
from bot.terraform.eval.graph import END, Edge, Unwanted, Vertex, is_dead_end, vertices, walk
from bot.terraform.eval.root import Root
from bot.terraform.eval.uses import REFERENCE_LISTS, Settings, resolve
from bot.terraform.references import LOCAL, OUTPUT, PROVIDER, VARIABLE

_Reached = dict[Vertex, set[str] | None]
_VALUES = (VARIABLE, LOCAL, OUTPUT)


class AffectedDeclarations:
    """Vertices of the head. Each answer errs only by holding too much, and keeps the order of the walk."""

    def __init__(self, base: Root, head: Root, changed: frozenset[str]) -> None:
        self._base, self._head = base, head
        self._edits = Edits(base, head, changed)

    @cached_property
    def edited(self) -> dict[Vertex, None]:
        return self._edits.vertices

    @cached_property
    def reevaluated(self) -> Mapping[Vertex, Settings]:
        """The declarations that may have other instances or values, each with the settings that may.

        This passes through a resource where its instances may change, or an argument that is read.
        """
        if not shortcuts.ENABLED:
            everything = (vertex for node in self._head.nodes.values() for vertex in vertices(node))
            return dict.fromkeys((*(vertex for vertex in self.edited if vertex.declared), *everything))
        while True:
            found = _reached(self.edited, self.edited, self._affected_by, _passes_values, self._by_repetition)
            if self._unchanged.settle():
                return found

    @cached_property
    def rechecked(self) -> Mapping[Vertex, Settings]:
        """Those, and what Terraform may validate otherwise. It validates each module by the types of its variables."""
        retyped = [vertex for vertex, *_ in self._edits.rewritten if vertex.name.kind == VARIABLE]
        unseen = [vertex for vertex in self.reevaluated if self._is_only_validated(vertex)]
        starts = [*retyped, *unseen]
        return _reached(self.reevaluated, starts, Vertex.readers, lambda edge: edge.vertex.name.kind in (LOCAL, OUTPUT))

    @cached_property
    def resources(self) -> list[Vertex]:
        """The resources and data sources among those."""
        return [vertex for vertex in self.reevaluated if isinstance(vertex.declared, Resource)]

    @cached_property
    def downstream(self) -> Mapping[Vertex, Settings]:
        """Those, and all that depends on the resources among them, through attributes and through depends_on."""
        return self.downstream_with(())

    def downstream_with(self, others: Collection[Vertex]) -> Mapping[Vertex, Settings]:
        """The same, from further resources too, which may change though none of their own settings does."""
        return _reached(
            {**dict.fromkeys(others, frozenset()), **self.reevaluated},
            [*self.resources, *others],
            partial(self._dependents, but=is_dead_end),
            lambda _: True,
            _by_its_instance,
        )

    @cached_property
    def blocks(self) -> list[BlockPath] | None:
        """The resources and calls that may have other instances or arguments. None where any may be affected."""
        head = self._head
        if not shortcuts.ENABLED or head.top in self._edits.whole_modules or not self._base.scope.module.files:
            return None
        kept = {path: old for path, old in self._base.nodes.items() if path in head.nodes}
        if not all(_keeps_shape(old, head.nodes[path]) for path, old in kept.items()):
            return None
        reached = {**self.edited, **self.reevaluated}
        providers = {vertex.path for vertex in reached if vertex.name.kind == PROVIDER}
        deleted = (path for path in self._base.nodes if path not in kept and path[:-1] in kept)
        return [
            *(path for root in (self._base, head) if providers for path in _bound_to(root, providers)),
            *(vertex.path for vertex in reached if vertex.name.kind not in (*_VALUES, PROVIDER)),
            *(path for call in deleted for path in blocks_within(self._base, call)),
        ]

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

    @cached_property
    def _unchanged(self) -> Unchanged:
        return Unchanged(self._base, self._head, self._edits)

    def _is_only_validated(self, vertex: Vertex) -> bool:
        """Whether other declarations read it in a module that has no instance, and so no values to compare."""
        is_read = vertex.name.kind not in (VARIABLE, OUTPUT) and vertex.node not in self._edits.whole_modules
        return is_read and not self._head.scopes_of(vertex.node)

    def _affected_by(self, vertex: Vertex) -> Iterable[Edge]:
        """Its dependents, unless it comes to the same as before."""
        unchanged = self._unchanged
        if vertex.name.kind in _VALUES:
            # Comparing what nothing reads would spare nothing.
            is_unread = vertex.name.kind == OUTPUT and not any(vertex.readers())
            edges = () if is_unread or unchanged.value(vertex) else self._dependents(vertex)
            return (edge for edge in edges if not (edge.use and unchanged.part(vertex, _steps_into(vertex, edge))))
        if vertex.is_managed and unchanged.instances(vertex) and not self._is_opened(vertex.node):
            edges = vertex.readers(lambda _, placed: placed.name in REFERENCE_LISTS)
            return (edge for edge in edges if not unchanged.argument(vertex, edge.attribute))
        if vertex.name.kind == MODULE and not self._is_opened(child := vertex.node.children.get(vertex.name.name)):
            assert child
            readers = () if unchanged.instances(vertex) else vertex.readers()
            return chain(readers, (Edge(inner) for inner in vertices(child) if _reads_its_instance(inner)))
        return self._dependents(vertex)

    def _by_repetition(self, vertex: Vertex) -> Settings:
        """Where the instances stay, only their `each.value` may differ."""
        return _mentioning(vertex, "each") if self._unchanged.keys(vertex) else None

    def _is_opened(self, node: ModuleNode | None) -> bool:
        """Whether all that is in a module may be affected, as its call or one above has other instances or wiring."""
        if not node or not node.parent or not node.call:
            return not node
        old = self._base.nodes.get(node.path)
        return (
            not (old and old.call and _keeps_shape(old, node))
            or (old.call is not node.call and wiring(old.call) != wiring(node.call))
            or self._is_opened(node.parent)
            or not self._unchanged.instances(Vertex(node.parent, node.call.name), by_keys=True)
        )

    def _dependents(self, vertex: Vertex, but: Unwanted | None = None) -> Iterator[Edge]:
        """Within a module that is edited as a whole, no reader is worth looking for."""
        is_inner = vertex.node in self._edits.whole_modules and vertex.name.kind != OUTPUT
        return vertex.implied_dependents() if is_inner else vertex.dependents(but)


class EditedDeclarations(AffectedDeclarations):
    """Follows no value, for a reading whose values another tool's reading has shown to be harmless."""

    @cached_property
    def reevaluated(self) -> Mapping[Vertex, Settings]:
        return {}

    @cached_property
    def rechecked(self) -> Mapping[Vertex, Settings]:
        return {}


def _reached(
    known: Mapping[Vertex, Settings],
    starts: Iterable[Vertex],
    dependents: Callable[[Vertex], Iterable[Edge]],
    goes_on: Callable[[Edge], bool],
    by_repetition: Callable[[Vertex], Settings] = lambda _: None,
) -> Mapping[Vertex, Settings]:
    """Adds what the starts lead to. Only a resource is reached in part, as all else is one value to its readers."""
    found: _Reached = {vertex: None if settings is None else set(settings) for vertex, settings in known.items()}

    def edges(vertex: Vertex) -> Iterator[Edge]:
        for edge in dependents(vertex):
            if not edge.use or not edge.vertex.is_managed:
                found[edge.vertex] = None
            elif (settings := found.setdefault(edge.vertex, set())) is not None:
                others = by_repetition(edge.vertex) if edge.is_repetition else ()
                found[edge.vertex] = None if others is None else {*settings, edge.use.placed.setting, *others}
            if goes_on(edge):
                yield edge

    for _ in walk(starts, edges):
        pass
    return {vertex: settings for vertex, settings in found.items() if vertex.declared}


def _bound_to(root: Root, providers: Collection[BlockPath]) -> Iterator[BlockPath]:
    """The resources that use one of those provider blocks, and the modules that may, as they are not loaded."""
    configs = {
        root.binding(node, local).config
        for node, module in root.loaded
        for local in module.providers
        if (*node.path, Name(PROVIDER, str(local))) in providers
    }
    for path, node in root.nodes.items():
        if not node.module:
            yield path
        for block in node.module.managed if node.module else ():
            if root.binding(node, block.provider).config in configs:
                yield (*path, block.name)


def _steps_into(vertex: Vertex, edge: Edge) -> Traversal:
    """The steps that a reference takes from the value. For an output, they follow its name."""
    assert edge.use and edge.node and edge.node.module
    if vertex.name.kind != OUTPUT:
        return edge.use.rest
    return () if Dynamic.SPLAT in edge.use.rest else resolve(edge.node.module, edge.use).path


def _by_its_instance(vertex: Vertex) -> Settings:
    return _mentioning(vertex, "each", "count")


def _mentioning(vertex: Vertex, *words: str) -> Settings:
    return {
        placed.setting for _, placed in vertex.arguments() if any(has_word(placed.argument, word) for word in words)
    }


def _passes_values(edge: Edge) -> bool:
    return edge.vertex.name.kind != END


def _keeps_shape(old: ModuleNode, new: ModuleNode) -> bool:
    """Whether both are read whole or neither is loaded, and a provider's name means the same in both."""
    if not old.module or not new.module:
        return not old.module and not new.module
    if old.module is new.module:
        return old.is_complete
    sources = [{name: entry.provider for name, entry in side.requirements.items()} for side in (old.module, new.module)]
    return old.is_complete and new.is_complete and sources[0] == sources[1]


def _reads_its_instance(variable: Vertex) -> bool:
    return bool(variable.given) and any(placed.reads_its_instance for _, placed in variable.arguments())
