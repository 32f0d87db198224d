"""Telling that a declaration which a change reaches comes to the same value after all."""

from __future__ import annotations

from bot.hcl.equivalence import Equivalence
from bot.hcl.values import LazyObject, Value
from bot.terraform.config.declarations import Repeatable
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.root import Root
from bot.terraform.eval.scope import ModuleScope
from bot.terraform.eval.uses import OUTPUT


class Unchanged:
    """Evaluates a declaration of the head at both commits, in every instance of its module."""

    def __init__(self, base: Root, head: Root) -> None:
        self._base, self._head = base, head
        self._same = Equivalence()

    def value(self, vertex: Vertex) -> bool:
        """Whether a variable, a local value or an output is the same."""
        scopes = self._scopes(vertex)
        return bool(scopes) and all(self._same(_value(old, vertex), _value(new, vertex)) for old, new in scopes)

    def instances(self, vertex: Vertex) -> bool:
        """Whether a resource or a call has the same instances."""
        was, now = self._base.block_at(vertex.path), self._head.block_at(vertex.path)
        if not was or not now or was.repetitions.keys() != now.repetitions.keys():
            return False
        scopes = self._scopes(vertex)
        return bool(scopes) and all(self._expand_alike(old, was, new, now) for old, new in scopes)

    def _expand_alike(self, old: ModuleScope, was: Repeatable, new: ModuleScope, now: Repeatable) -> bool:
        before, after = old.expansion(was), new.expansion(now)
        if (before.is_exact and after.is_exact) or not was.repetition or not now.repetition:
            return list(before) == list(after)
        return self._same(
            evaluate_or_unknown(was.repetition[1], old.hcl), evaluate_or_unknown(now.repetition[1], new.hcl)
        )

    def _scopes(self, vertex: Vertex) -> list[tuple[ModuleScope, ModuleScope]]:
        """There are none if the module has no instance, since Terraform then still validates it with other values."""
        node = self._base.nodes.get(vertex.node.path)
        if not node or not Vertex(node, vertex.name).declared or not vertex.declared:
            return []
        before, after = self._base.scopes_of(node), self._head.scopes_of(vertex.node)
        is_alike = [scope.address for scope in before] == [scope.address for scope in after]
        return (
            list(zip(before, after, strict=True)) if is_alike and node.is_complete and vertex.node.is_complete else []
        )


def _value(scope: ModuleScope, vertex: Vertex) -> Value:
    kind, name = vertex.name
    if kind == OUTPUT:
        return scope.outputs[name]
    names = scope.hcl.variables(kind)
    assert isinstance(names, LazyObject)
    return names[name]
