"""The reference graph of a root. It has a vertex for each declaration of each module call, whatever its instances.

Nothing is built ahead: a vertex works out its edges when it is asked, so a walk costs only what it visits.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from msgspec import Struct

from bot import shortcuts
from bot.caching import cached_on_owner
from bot.hcl.syntax.traversals import Dynamic, Key
from bot.terraform.addresses import MODULE, BlockPath, Name, is_managed, show
from bot.terraform.config.declarations import Argument, Repeatable, Resource
from bot.terraform.config.module import Module
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.bindings import bind
from bot.terraform.eval.uses import (
    Declared,
    NestedArgument,
    Settings,
    Use,
    is_input,
    naming,
    placed_arguments,
    resolve,
    uses_of,
)
from bot.terraform.references import CHECK, IMPORT, OUTPUT, PROVIDER, VARIABLE

# A call has two vertices. That of the kind MODULE makes its instances, and this one follows all that is in them.
END = "end of module"


class Edge(Struct, frozen=True):
    """The vertex at the other end. `use` is the reference, written in `node`, unless the edge is implied."""

    vertex: Vertex
    node: ModuleNode | None = None
    use: Use | None = None

    @property
    def attribute(self) -> str | None:
        """The attribute or output that the reference takes. None if it may be any."""
        return resolve(self.node.module, self.use).attribute if self.use and self.node and self.node.module else None

    @property
    def is_repetition(self) -> bool:
        """Whether it leads to a block whose `count`, `for_each` or `enabled` has the reference."""
        block = self.vertex.declared
        return (
            isinstance(block, Repeatable) and self.use is not None and self.use.argument in block.repetitions.values()
        )


class Vertex(Struct, frozen=True):
    node: ModuleNode
    name: Name

    @property
    def path(self) -> BlockPath:
        """The same in both commits."""
        return (*self.node.path, self.name)

    @property
    def declared(self) -> Declared | None:
        return self.node.module.declarations.get(self.name) if self.node.module else None

    def declared_among(self, nodes: Mapping[BlockPath, ModuleNode]) -> Declared | None:
        """What stands at its address among the modules of another commit."""
        node = nodes.get(self.node.path)
        return Vertex(node, self.name).declared if node else None

    @property
    def is_managed(self) -> bool:
        return isinstance(self.declared, Resource) and is_managed(self.name.kind)

    @property
    def given(self) -> Argument | None:
        """What the call gives a variable of a child module."""
        call = self.node.call
        is_given = self.name.kind == VARIABLE and call and self.name.name not in call.meta
        return call.arguments.get(self.name.name) if is_given and call else None

    def repeated_for(self, node: ModuleNode, argument: Argument) -> Repeatable | None:
        """The block for whose instances an argument that is written in `node` is evaluated: its own, or the call.

        A `count` or a `for_each` is evaluated even if it gives none.
        """
        block = self.declared if node is self.node else self.node.call
        return block if isinstance(block, Repeatable) and argument not in block.repetitions.values() else None

    def arguments(self, only: Settings = None) -> Sequence[tuple[ModuleNode, NestedArgument]]:
        """Its arguments, each with the module that it is written in. A call's inputs belong to the variables."""
        node, found = self.node, _arguments(self.node, self.name)
        return found if only is None else [each for each in found if each[0] is not node or each[1].setting in only]

    def references(self, only: Settings = None) -> Iterator[Edge]:
        """What its arguments refer to."""
        for written_in, placed in self.arguments(only):
            yield from _references(written_in, placed)

    def dependencies(self) -> Iterator[Edge]:
        """What Terraform evaluates before it."""
        node, name = self.node, self.name
        if name.kind == END:
            child = node.children[name.name]
            yield Edge(Vertex(node, Name(MODULE, name.name)))
            yield from (Edge(vertex) for vertex in vertices(child) if vertex.name.kind not in (PROVIDER, CHECK))
            yield from (Edge(Vertex(child, Name(END, inner))) for inner in child.children)
            return
        yield from self.references()
        if node.parent:
            yield Edge(Vertex(node.parent, node.path[-1]))
        if isinstance(declared := self.declared, Resource):
            if (binding := bind(node, declared.provider)).block:
                yield Edge(Vertex(binding.node, Name(PROVIDER, str(binding.block.local))))
            *_, top = node.lineage()
            for written in top.module.imports if top.module else ():
                for use in uses_of(written.declaration) if written.target == self.path else ():
                    yield from (Edge(target, top, use) for target in targets(top, use))

    def sources(self) -> Iterator[Edge]:
        """The dependencies that it takes a value from, as opposed to those that it only waits for."""
        node, name = self.node, self.name
        if name.kind == END:
            yield from (Edge(inner) for inner in vertices(node.children[name.name]) if inner.name.kind == OUTPUT)
            yield Edge(Vertex(node, Name(MODULE, name.name)))
        elif name.kind != MODULE or node.children[name.name].module:
            for edge in self.dependencies():
                if edge.vertex.name.kind != PROVIDER and not (edge.use and edge.use.placed.name == "depends_on"):
                    yield edge

    def readers(self, but: Unwanted | None = None) -> Iterator[Edge]:
        """What refers to it. It need not be declared any more."""
        node, name = self.node, self.name
        wanted = Name(MODULE, name.name) if name.kind == END else name
        if name.kind == OUTPUT:
            if not node.parent:
                return
            node, wanted = node.parent, node.path[-1]
        if not node.module or name.kind in (PROVIDER, IMPORT):
            return
        for reader, placed in _naming(node, wanted):
            if but and but(reader, placed):
                continue
            for use in placed.uses_by_target.get(wanted, ()):
                if (name.kind != OUTPUT or resolve(node.module, use).attribute in (None, name.name)) and (
                    name.kind != END or _waits_for_whole_call(node.module, use)
                ):
                    yield Edge(reader, node, use)

    def dependents(self, but: Unwanted | None = None) -> Iterator[Edge]:
        yield from self.readers(but)
        yield from self.implied_dependents()

    def consumers(self, but: Unwanted | None = None) -> Iterator[Edge]:
        """The dependents that take a value from it, as opposed to dead ends and those that only wait for it."""
        # What a module that is not loaded makes of its inputs cannot be seen.
        if self.name.kind == MODULE and (child := self.node.children.get(self.name.name)) and not child.module:
            return
        for edge in self.dependents(lambda *reading: bool(but and but(*reading)) or is_dead_end(*reading)):
            if edge.vertex.name.kind != END and not (edge.use and edge.use.placed.name == "depends_on"):
                yield edge

    def implied_dependents(self) -> Iterator[Edge]:
        """For a call, all that is in it. For a resource or a call's end, the end of the call around it."""
        if self.name.kind == MODULE and (child := self.node.children.get(self.name.name)):
            yield from map(Edge, vertices(child))
        if self.node.parent and (self.name.kind == END or self.is_managed):
            yield Edge(Vertex(self.node.parent, Name(END, self.node.path[-1].name)))

    def __str__(self) -> str:
        name = Name(MODULE, self.name.name) if self.name.kind == END else self.name
        return show((*self.node.path, name))


# Tells a reader that is of no interest, before the expression of its argument is built.
Unwanted: TypeAlias = Callable[[Vertex, NestedArgument], bool]


def is_dead_end(reader: Vertex, _: NestedArgument) -> bool:
    """Whether it is an output that nothing reads but other such outputs. Most of a module's outputs are."""
    return shortcuts.ENABLED and reader.name.kind == OUTPUT and not _leads_on(reader.node, reader.name.name)


def vertices(node: ModuleNode) -> Iterator[Vertex]:
    return (Vertex(node, name) for name in (node.module.declarations if node.module else ()))


def walk(starts: Iterable[Vertex], edges: Callable[[Vertex], Iterable[Edge]]) -> Iterator[Vertex]:
    """The starts and all that they lead to, each once, nearest first."""
    queue = list(seen := dict.fromkeys(starts))
    for vertex in queue:
        yield vertex
        for edge in edges(vertex):
            if edge.vertex not in seen:
                seen[edge.vertex] = None
                queue.append(edge.vertex)


def holder(node: ModuleNode, name: Name, placed: NestedArgument) -> Vertex:
    """The vertex that an argument of the named declaration belongs to."""
    assert node.module
    if is_input(name, placed, node.module):
        variable = Vertex(node.children[name.name], Name(VARIABLE, placed.name))
        if variable.declared:
            return variable
    return Vertex(node, name)


@cached_on_owner
def _arguments(node: ModuleNode, name: Name) -> list[tuple[ModuleNode, NestedArgument]]:
    vertex = Vertex(node, name)
    found = [(node.parent, placed_arguments(given)[0])] if (given := vertex.given) and node.parent else []
    written = placed_arguments(declared) if (declared := vertex.declared) else ()
    return found + [(node, each) for each in written if name.kind != MODULE or holder(node, name, each) == vertex]


@cached_on_owner
def _references(node: ModuleNode, placed: NestedArgument) -> list[Edge]:
    return [Edge(target, node, use) for use in placed.uses for target in targets(node, use)]


@cached_on_owner
def _naming(node: ModuleNode, name: Name) -> list[tuple[Vertex, NestedArgument]]:
    assert node.module
    return [(holder(node, held_by, placed), placed) for held_by, placed in naming(node.module, name)]


def _leads_on(node: ModuleNode, output: str) -> bool:
    if not (caller := node.parent) or not caller.module:
        return False
    if node.outputs_in_use is None:
        call = node.path[-1]
        node.outputs_in_use = {
            resolve(caller.module, use).attribute
            for name, placed in naming(caller.module, call)
            if name.kind != OUTPUT or _leads_on(caller, name.name)
            for use in placed.uses_by_target.get(call, ())
        }
    return output in node.outputs_in_use or None in node.outputs_in_use


def targets(node: ModuleNode, use: Use) -> Iterator[Vertex]:
    """What a reference that is written in the module leads to."""
    if not use.target or not (target := Vertex(node, use.target)).declared or target.name.kind in (OUTPUT, PROVIDER):
        return
    assert node.module
    if target.name.kind != MODULE:
        yield target
    elif _waits_for_whole_call(node.module, use):
        yield Vertex(node, Name(END, target.name.name))
    else:
        output = Vertex(node.children[target.name.name], Name(OUTPUT, resolve(node.module, use).attribute or ""))
        yield output if output.declared else target


def _waits_for_whole_call(module: Module, use: Use) -> bool:
    """Terraform sees an output only by a dot, behind a constant key. Any other reference waits for the whole call."""
    taken = resolve(module, use)
    return taken.attribute is None or isinstance(use.rest[0], Dynamic) or (not taken.key and type(use.rest[0]) is Key)
