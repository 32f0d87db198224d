"""The declarations that a change edits, found from their text."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from bot import shortcuts
from bot.caching import cached_on_owner
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.values import EvaluationError, fingerprint
from bot.terraform.addresses import Name
from bot.terraform.config.declarations import Declaration, ModuleCall, Repeatable
from bot.terraform.config.files import LOCK_FILE, is_config_name
from bot.terraform.config.inputs import Inputs
from bot.terraform.config.module import Module
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.data_files import archives_of, file_readers, reads_any
from bot.terraform.eval.graph import Vertex, vertices
from bot.terraform.eval.remote_outputs import READERS
from bot.terraform.eval.root import Root
from bot.terraform.eval.uses import Declared
from bot.terraform.references import VARIABLE

_Text = list[list[bytes]]


class Edits:
    def __init__(self, base: Root, head: Root, changed: frozenset[str]) -> None:
        self._base, self._head, self._changed = base, head, changed

    @cached_property
    def vertices(self) -> dict[Vertex, None]:
        """What is new, gone or written otherwise, is given another value, or may read a changed file."""
        return dict.fromkeys(vertex for node in self._head.nodes.values() for vertex in self._edited_in(node))

    @cached_property
    def rewritten(self) -> list[tuple[Vertex, Declared, Declared]]:
        """Those that both commits declare in other words, each as it was and as it is."""
        found = []
        for vertex in self.vertices:
            was, now = vertex.declared_among(self._base.nodes), vertex.declared
            if was and now and not _is_written_alike(was, now):
                found.append((vertex, was, now))
        return found

    @cached_property
    def whole_modules(self) -> set[ModuleNode]:
        """The modules that are new, or that run from another place."""
        base, head = self._base, self._head
        is_run_alike = (base.path, base.environment.workspace) == (head.path, head.environment.workspace)
        found: set[ModuleNode] = set()
        for path, node in head.nodes.items():
            old = base.nodes.get(path)
            if not is_run_alike or node.parent in found or not old or not old.module or not _is_in_place(old, node):
                found.add(node)
        return found

    @cached_property
    def _data(self) -> list[str]:
        return _data_among(self._changed)

    @cached_property
    def _reads_changed_data(self) -> bool:
        """What no edit reaches reads the same at both commits, until it reads something that changed."""
        return bool(self._data) and (reads_any(self._head, self._data) or not shortcuts.ENABLED)

    @property
    def _takes_other_outputs(self) -> bool:
        """Whether equal inputs of a wrapper may come to other values, once their dependencies' outputs are put in."""
        base, head = self._base, self._head
        return head.environment.has_other_outputs or base.description.producers != head.description.producers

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
        if node in self.whole_modules or not old:
            yield from vertices(node)
            return
        if not node.parent:
            yield from (Vertex(node, Name(VARIABLE, name)) for name in self._edited_root_inputs(node.module))
        if self._reads_changed_data or (old.code != node.code and node.directory is None):
            yield from file_readers(node)
        else:
            yield from archives_of(self._head, node, self._changed)
        if self._head.environment.has_other_outputs:
            yield from (
                Vertex(node, name) for name in node.module.resources if name.kind.removeprefix("data.") in READERS
            )

    def _edited_root_inputs(self, module: Module) -> Iterable[str]:
        old, new = self._base.inputs, self._head.inputs
        if self._base.published != self._head.published or fingerprint(old.hidden) != fingerprint(new.hidden):
            return module.variables
        may_differ = self._data or self._takes_other_outputs
        if not may_differ and old.given.keys() == new.given.keys():
            return ()
        names = (name for name in module.variables if not self._is_given_alike(name))
        return [name for name in names if _given(old, name) != _given(new, name)]

    def _is_given_alike(self, name: str) -> bool:
        """Told without its value: many roots may share a large variable file, and an input may be another's output."""
        roots = self._base, self._head
        was, now = (given.site if (given := root.inputs.given.get(name)) else None for root in roots)
        if not was or not now or self._head.inputs.unread:
            return False
        if [was, now] == [root.description.input_sites.get(name) for root in roots]:
            old, new = (fingerprint(root.description.inputs[name]) for root in roots)
            return old == new and not self._takes_other_outputs
        return was == now and now.local and now.path in self._head.inputs.paths and now.path not in self._changed


@lru_cache(maxsize=1)
def _data_among(changed: frozenset[str]) -> list[str]:
    """Every deployment asks this of the same paths, which may be thousands."""
    names = {path: posixpath.basename(path) for path in changed}
    return [path for path, name in names.items() if not is_config_name(name) and name != LOCK_FILE]


def _is_in_place(old: ModuleNode, new: ModuleNode) -> bool:
    """Whether `path.module` is the same."""
    return old.directory == new.directory and old.origin == new.origin


def wiring(call: ModuleCall) -> list[_Text]:
    return [_text(call.arguments[name]) for name in ("providers", "depends_on") if name in call.arguments]


def _repetitions(block: Repeatable) -> dict[str, _Text]:
    return {keyword: _text(argument) for keyword, argument in block.repetitions.items()}


def _given(inputs: Inputs, name: str) -> object:
    try:
        return fingerprint(inputs.given[name].value()) if name in inputs.given else None
    except (EvaluationError, HclSyntaxError) as error:
        return str(error)


@cached_on_owner
def _edited_names(old: Module, new: Module) -> list[Name]:
    before, after = old.declarations, new.declarations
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
    return [file.lines_of(written) for file, written in declared.layers]
