"""Telling that a declaration which a change reaches comes to the same value after all."""

from __future__ import annotations

from collections.abc import Mapping

from bot import shortcuts
from bot.diff.edits import Edits
from bot.hcl.syntax import traversals as references
from bot.hcl.syntax.traversals import Dynamic, Traversal
from bot.hcl.values import Unknown, Value
from bot.hcl.values.equivalence import Equivalence
from bot.hcl.values.terms import shape
from bot.terraform.addresses import Address, Key, block_path, is_managed
from bot.terraform.config.declarations import InputVariable, Repeatable
from bot.terraform.config.inputs import Input
from bot.terraform.eval.configured import DERIVED_FROM
from bot.terraform.eval.expansion import Expansion
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.root import Root
from bot.terraform.eval.scope import ModuleScope
from bot.terraform.eval.symbols import Managed, attribute_read
from bot.terraform.references import OUTPUT

# After this many rounds that each presumed too much, no call is presumed to keep its outputs.
_MOST_ROUNDS = 3
_READING_KEYS = ("key", "keys", "length")


class Unchanged:
    """Evaluates a declaration of the head at both commits, in every instance of its module.

    The term for a call with unknown instances does not show their outputs. So these are presumed to be the same, and
    the answers stand only once `settle` says that no such output was found to differ.
    """

    def __init__(self, base: Root, head: Root, edits: Edits) -> None:
        self._base, self._head, self._edits = base, head, edits
        # A published module's variables are symbols, whatever their defaults.
        self._other_defaults = {
            Input(str(vertex.name))
            for vertex, was, now in (edits.rewritten if head.published else ())
            if isinstance(was, InputVariable) and isinstance(now, InputVariable) and not vertex.node.parent
            if now.has_other_default(was)
        }
        # The names of calls, each with whether it stands for the keys of its instances.
        self._presumed: set[tuple[str, bool]] = set()
        self._altered: set[tuple[str, bool]] = set()
        self._rounds = 1
        self._same = Equivalence(self._may_hide_a_change)
        self._expanding_alike: dict[tuple[Vertex, bool], bool] = {}

    def settle(self) -> bool:
        """Whether the answers so far stand. If they do not, ask again."""
        if self._presumed.isdisjoint(self._altered):
            return True
        self._rounds += 1
        self._same, self._presumed, self._expanding_alike = Equivalence(self._may_hide_a_change), set(), {}
        return False

    def value(self, vertex: Vertex) -> bool:
        """Whether a variable, a local value or an output is the same."""
        scopes = self._scopes(vertex)
        is_same = scopes is not None and all(self._same(a.value(vertex.name), b.value(vertex.name)) for a, b in scopes)
        if not is_same and vertex.name.kind == OUTPUT and vertex.node.parent and vertex.node.call:
            call = str(vertex.node.path[-1])
            self._altered.add((call, False))
            # A loop shows what it reads of one instance, and may hide what it reads of others.
            if any(len(scope.expansion(vertex.node.call)) > 1 for scope in self._head.scopes_of(vertex.node.parent)):
                self._altered.add((call, True))
        return is_same

    def part(self, vertex: Vertex, steps: Traversal) -> bool:
        """Whether what these steps take from such a value is the same."""
        if not steps or isinstance(steps[0], Dynamic) or (scopes := self._scopes(vertex)) is None:
            return False
        return all(self._same(*_parts(a.value(vertex.name), b.value(vertex.name), steps)) for a, b in scopes)

    def instances(self, vertex: Vertex, by_keys: bool = False) -> bool:
        """Whether a resource or a call has the same instances.

        The term for unknown ones holds the values of the `for_each` too, so these count unless `by_keys` is set.
        """
        if (vertex, by_keys) not in self._expanding_alike:
            was, now = self._base.block_at(vertex.path), self._head.block_at(vertex.path)
            self._expanding_alike[vertex, by_keys] = bool(
                was
                and now
                and was.repetitions.keys() == now.repetitions.keys()
                and (scopes := self._scopes(vertex)) is not None
                and all(self._expand_alike(old, was, new, now, by_keys) for old, new in scopes)
            )
        return self._expanding_alike[vertex, by_keys]

    def argument(self, resource: Vertex, name: str | None) -> bool:
        """Whether an argument is the same in each instance of a resource that keeps them. None stands for all."""
        return all(self._keeps(each.address, name) for each in self._head.instances.of_block(resource.path))

    def _keeps(self, address: Address, name: str | None) -> bool:
        roots = self._base, self._head
        blocks = filter(None, (root.block_at(block_path(address)) for root in roots))
        written = {each for block in blocks for each in block.arguments} if name is None else (name,)
        names = DERIVED_FROM.get((address[-1].kind, name or ""), written)
        pairs = ([root.scope.configured(address, each) for root in roots] for each in names)
        return all(self._same(old, new) for old, new in pairs)

    def keys(self, vertex: Vertex) -> bool:
        """Whether a resource has the same keys, each as sure as it was, though on other conditions."""
        was, now, scopes = self._base.block_at(vertex.path), self._head.block_at(vertex.path), self._scopes(vertex)
        if not was or not now or scopes is None:
            return False
        return all(_sureness(old.expansion(was)) == _sureness(new.expansion(now)) for old, new in scopes)

    def _expand_alike(
        self, old: ModuleScope, was: Repeatable, new: ModuleScope, now: Repeatable, by_keys: bool
    ) -> bool:
        before, after = old.expansion(was), new.expansion(now)
        if (before.is_exact and after.is_exact) or not was.repetition or not now.repetition:
            return list(before) == list(after)
        values = old.repetition(was), new.repetition(now)
        return self._same(*(map(shape, values) if by_keys else values))

    def _may_hide_a_change(self, term: Unknown, reader: Unknown | None) -> bool:
        for_keys = reader is not None and reader.op in _READING_KEYS
        if term.op == "instances" and isinstance(call := term.args[1], str):
            if (call, for_keys) in self._altered or self._rounds > _MOST_ROUNDS:
                return True
            self._presumed.add((call, for_keys))
        if isinstance(term.symbol, Managed) and is_managed(term.symbol.address[-1].kind):
            # An attribute stands for what its argument is set to, which may decide instances or carry a mark.
            if reader and (read := attribute_read(reader)):
                return not self._keeps(*read)
            return not (
                for_keys or (reader and reader.op in ("get", "splat")) or self._keeps(term.symbol.address, None)
            )
        # The terms of two variables can be equal, though what is read from them is not.
        if term.retyping:
            return True
        return term.op == "unread" or (term.op == "symbol" and term.symbol in self._other_defaults)

    def _scopes(self, vertex: Vertex) -> list[tuple[ModuleScope, ModuleScope]] | None:
        """None where equal values would prove nothing."""
        if not shortcuts.ENABLED or vertex.node in self._edits.whole_modules:
            return None
        node = self._base.nodes.get(vertex.node.path)
        if not node or not Vertex(node, vertex.name).declared or not vertex.declared:
            return None
        before, after = self._base.scopes_of(node), self._head.scopes_of(vertex.node)
        is_alike = [scope.address for scope in before] == [scope.address for scope in after]
        is_seen = node.is_complete and vertex.node.is_complete
        return list(zip(before, after, strict=True)) if is_alike and is_seen else None


def _sureness(expansion: Expansion) -> dict[Key, bool]:
    return {key: not member.guard for key, member in expansion.items()}


def _parts(old: Value, new: Value, steps: Traversal) -> tuple[Value, Value]:
    """Takes the steps for as long as they lead into a map or an object on both sides."""
    for step in steps:
        name = step.value if isinstance(step, references.Key) else step
        if not isinstance(old, Mapping) or not isinstance(new, Mapping) or name not in old or name not in new:
            break
        old, new = old[str(name)], new[str(name)]
    return old, new
