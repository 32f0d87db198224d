"""Telling from a call's own text that the change leaves it as it is, so that the rest of its root need not be read.

That holds if the change only rewrites expressions, the call spells out every input that they rest on by the reference
graph, and with those inputs each comes to the same value as before. The module is judged once for each set of them.
A call with `count = 0` has no values, and needs only a module that passes validation.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial

from msgspec import Struct

from bot.analyzers.registry import run_rules
from bot.diff.change import Change
from bot.diff.edits import Edits
from bot.diff.lines import TreeDiff
from bot.diff.releases import Releases
from bot.diff.tools import tofu_files
from bot.hcl.evaluation import constant
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.values import EvaluationError, Value, fingerprint
from bot.hcl.values.equivalence import Equivalence
from bot.limits import LimitExceeded
from bot.stacks.checkout import Checkout
from bot.terraform.config.declarations import Declaration, ModuleCall, Resource
from bot.terraform.config.files import PROSE_SUFFIXES, is_config_name, parent_of
from bot.terraform.config.inputs import Inputs, InputValue
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.data_files import file_readers
from bot.terraform.eval.graph import Edge, Vertex, walk
from bot.terraform.eval.root import Root
from bot.terraform.eval.uses import Declared, Settings
from bot.terraform.references import LOCAL, OUTPUT, VARIABLE

# An edit to any other block may meet what a caller has beside the call: its versions, providers and moves.
_VALUE_BLOCKS = ("variable", "locals", "output", "resource", "data")
_VALUE_SETTINGS = {VARIABLE: {"default", "validation", "description"}, OUTPUT: {"value", "description"}}
# These differ from one caller to the next.
_SURROUNDINGS = ("path", "terraform", "tofu")


class _Rewrite(Struct, frozen=True):
    """A declaration of the head that the change edits. `settings` are the edited ones of a resource."""

    vertex: Vertex
    settings: Settings = None


class Screen:
    """For the calls of one directory of the module's repository."""

    def __init__(self, base: Checkout, head: Checkout, trees: TreeDiff, changed: frozenset[str], directory: str):
        self._checkouts, self._trees, self._changed, self._directory = (base, head), trees, changed, directory
        self._verdicts: dict[bytes, bool] = {}
        configured = {path for path in changed if is_config_name(path.rpartition("/")[2])}
        self._roots = old, new = base.published(directory), head.published(directory)
        self.is_edited = not {*map(parent_of, configured)}.isdisjoint(node.directory for node in new.nodes.values())
        # A caller may read any other file, through an output that gives its path.
        has_data = not all(path.endswith(PROSE_SUFFIXES) for path in changed - configured)
        self._rewrites = None if has_data else new.environment.budget.run(_rewrites, old, new, changed)
        self._inputs = None if self._rewrites is None else _inputs_of(self._rewrites, old)

    def clears(self, call: ModuleCall) -> bool:
        """False says nothing. Raises HclSyntaxError or LimitExceeded."""
        if self._inputs is None or not all(_fits(call, root) for root in self._roots):
            return False
        if "count" in call.arguments and call.arguments["count"].literal == 0 and self._passes_validation:
            return True
        try:
            given = {name: constant(call.arguments[name].expression) for name in self._inputs & call.arguments.keys()}
        except EvaluationError:
            return False
        if (key := fingerprint(given)) not in self._verdicts:
            self._verdicts[key] = self._judge(given)
        return self._verdicts[key]

    @cached_property
    def _passes_validation(self) -> bool:
        """For any inputs. So no variable may change, and no other be read, which might close a cycle."""
        old, new = self._roots
        for rewrite in self._rewrites or ():
            earlier = Vertex(old.nodes[rewrite.vertex.node.path], rewrite.vertex.name)
            before, after = (
                {edge.vertex.path for edge in _upstream(at, rewrite.settings)} for at in (earlier, rewrite.vertex)
            )
            if rewrite.vertex.name.kind == VARIABLE or not after <= before:
                return False
        findings, _, limit = run_rules(self._change(old, new))
        return not limit and not any(each.breaks_plan or each.is_sure for each in findings)

    def _change(self, old: Root, new: Root) -> Change:
        base, head = self._checkouts
        releases = Releases(head.modules, new.tofu)
        return Change(old, new, self._trees, releases, self._changed, base.module_at, head.module_at)

    def _judge(self, given: Mapping[str, Value]) -> bool:
        old, new = (checkout.published(self._directory) for checkout in self._checkouts)
        for root in (old, new):
            root.environment.inputs = Inputs({name: InputValue(partial(given.get, name), None) for name in given})
        try:
            if not new.environment.budget.run(all, (_is_the_same(each, old, new) for each in self._rewrites or ())):
                return False
        except (LimitExceeded, HclSyntaxError):
            return False
        # An expression can fail in a part that its value does not show.
        return not any(run_rules(self._change(old, new)))


def _fits(call: ModuleCall, root: Root) -> bool:
    variables = root.scope.module.variables
    required = {name for name, variable in variables.items() if "default" not in variable.arguments}
    return required <= call.arguments.keys() - call.meta <= variables.keys()


def _rewrites(old: Root, new: Root, changed: frozenset[str]) -> list[_Rewrite] | None:
    """None if the change does more than rewrite expressions."""
    if old.nodes.keys() != new.nodes.keys() or any(root.tofu or tofu_files(root) for root in (old, new)):
        return None
    for path, node in new.nodes.items():
        if not (node.is_complete and old.nodes[path].is_complete) or _frame(node) != _frame(old.nodes[path]):
            return None
    found = []
    for vertex in Edits(old, new, changed).vertices:
        was, now, kind = vertex.declared_among(old.nodes), vertex.declared, vertex.name.kind
        if not now or not (was or kind in (VARIABLE, LOCAL)):
            return None
        edited = _edited(was, now) if isinstance(was, Declaration) and isinstance(now, Declaration) else set()
        if isinstance(now, Resource) and isinstance(was, Resource):
            # Whether a provider takes a new argument depends on the caller's release of it.
            if edited & now.meta or [*_names(was)] != [*_names(now)]:
                return None
            found.append(_Rewrite(vertex, edited))
        elif edited <= _VALUE_SETTINGS.get(kind, set()):
            found.append(_Rewrite(vertex))
        else:
            return None
    return found


def _frame(node: ModuleNode) -> list[list[bytes]]:
    files = node.module.parsed if node.module else ()
    return [file.lines_of(block) for file in files for block in file.body().blocks if block.type not in _VALUE_BLOCKS]


def _edited(was: Declaration, now: Declaration) -> set[str]:
    """The names of the arguments and nested blocks that differ."""

    def text(block: Declaration, name: str) -> list[list[bytes]]:
        parts: Sequence[Declared] = [block.arguments[name]] if name in block.arguments else block.blocks.get(name, ())
        return [file.lines_of(written) for part in parts for file, written in part.layers]

    names = {*was.arguments, *was.blocks, *now.arguments, *now.blocks}
    return {name for name in names if text(was, name) != text(now, name)}


def _names(block: Declaration) -> Iterator[object]:
    yield block.block.labels, sorted(block.arguments)
    for kind, nested in block.blocks.items():
        yield kind, [[*_names(each)] for each in nested]


def _inputs_of(rewrites: list[_Rewrite], old: Root) -> set[str] | None:
    """The variables that the edits rest on, before or after. None if they rest on more than the call shows."""
    found: set[str] = set()
    for rewrite in rewrites:
        earlier = Vertex(old.nodes[rewrite.vertex.node.path], rewrite.vertex.name)
        before, after = (_upstream(vertex, rewrite.settings) for vertex in (earlier, rewrite.vertex))
        # A new reference to a resource may close a cycle through the caller, or name what its provider lacks.
        if earlier.declared and not _objects_read(after) <= _objects_read(before):
            return None
        for vertex in {earlier, rewrite.vertex, *(edge.vertex for edge in (*before, *after))}:
            settings = rewrite.settings if vertex.path == earlier.path else None
            uses = (use for _, placed in vertex.arguments(settings) for use in placed.uses)
            if any(use.steps[0] in _SURROUNDINGS for use in uses) or vertex in file_readers(vertex.node):
                return None
            found |= {vertex.name.name} if vertex.name.kind == VARIABLE and not vertex.node.parent else set()
    return found


def _upstream(start: Vertex, settings: Settings) -> list[Edge]:
    """Every edge on the way to all that these settings depend on, and the instances that have them."""
    only = None if settings is None else {*settings, "count", "for_each"}
    first = [edge for edge in start.dependencies() if not edge.use or only is None or edge.use.placed.setting in only]
    further = walk((edge.vertex for edge in first), Vertex.dependencies)
    return [*first, *(edge for vertex in further for edge in vertex.dependencies())]


def _objects_read(edges: list[Edge]) -> set[object]:
    return {
        (edge.vertex.path, edge.use and edge.use.rest)
        for edge in edges
        if edge.vertex.name.kind not in (VARIABLE, LOCAL)
    }


def _is_the_same(rewrite: _Rewrite, old: Root, new: Root) -> bool:
    """What is new counts through the rewrites that read it."""
    same, name, path = Equivalence(lambda *_: False), rewrite.vertex.name, rewrite.vertex.node.path
    if not rewrite.vertex.declared_among(old.nodes):
        return True
    if rewrite.settings is None:
        before, after = ([scope.value(name) for scope in root.scopes_of(root.nodes[path])] for root in (old, new))
    else:
        before, after = (
            [each.arguments.get(at) for each in root.instances.of_block((*path, name)) for at in rewrite.settings]
            for root in (old, new)
        )
    return same(tuple(before), tuple(after))
