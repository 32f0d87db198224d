"""The instances of a root's resources and module calls."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property, partial

from msgspec import Struct

from bot.hcl.values import LazyObject, Value
from bot.limits import LimitExceeded
from bot.terraform.addresses import MODULE, Address, BlockPath, Key, Name, Step, is_concrete, is_managed
from bot.terraform.config.declarations import Repeatable
from bot.terraform.config.files import Site
from bot.terraform.config.module_tree import ModuleNode
from bot.terraform.eval.arguments import evaluate_setting
from bot.terraform.eval.existence import CERTAIN, Guard
from bot.terraform.eval.expansion import MAX_INSTANCES
from bot.terraform.eval.scope import ModuleScope


class Instance(Struct, eq=False, dict=True):
    """An instance of a managed resource or of a module call. `scope` is the module that holds its block."""

    address: Address
    scope: ModuleScope
    block: Repeatable
    guard: Guard

    @property
    def is_module(self) -> bool:
        return self.address[-1].kind == MODULE

    @property
    def called(self) -> ModuleNode:
        return self.scope.node.children[self.block.name.name]

    @property
    def is_object(self) -> bool:
        """Whether the state would hold it. An unloaded module stands for all that is in it."""
        return not self.is_module or not self.called.module

    @property
    def is_certain(self) -> bool:
        return not self.guard and is_concrete(self.address)

    @cached_property
    def arguments(self) -> dict[str, Value]:
        return {name: value for name in self.block.settings if (value := self.argument(name)) is not None}

    def argument(self, name: str) -> Value:
        """Evaluates only this one, and gives None if it is not set."""
        return self._settings[name] if name in self.block.settings else None

    @cached_property
    def _settings(self) -> LazyObject:
        scope = self.scope.within(self.block, self.address[-1].key)
        return LazyObject(self.block.settings, partial(evaluate_setting, self.block, scope=scope))

    @property
    def sites(self) -> list[Site]:
        return self.scope.node.sites(self.block.site)


class Instances(Mapping[Address, Instance]):
    """A block is expanded when it is first asked for, so only going through them all evaluates every count."""

    def __init__(self, top: ModuleScope) -> None:
        self._top = top
        self._known: dict[Address, Instance] = {}
        self._expanded: dict[tuple[Instance | None, Name], dict[Key, Instance]] = {}
        self._by_block: dict[BlockPath, list[Instance]] = {}

    def __getitem__(self, address: Address) -> Instance:
        if address not in self._known and address:
            self._in_call(self[address[:-1]] if address[1:] else None, address[-1].block)
        return self._known[address]

    def __iter__(self) -> Iterator[Address]:
        return (instance.address for instance in self.within())

    def __len__(self) -> int:
        return sum(1 for _ in self.within())

    def within(self, call: Instance | None = None) -> Iterator[Instance]:
        """Those in one instance of a call, or in the whole root. Each module comes before what it holds."""
        module = self._scope_inside(call).module
        blocks: tuple[Repeatable, ...] = (*module.managed, *module.calls.values())
        for block in blocks:
            for instance in self._in_call(call, block.name).values():
                yield instance
                if block.name.kind == MODULE:
                    yield from self.within(instance)

    def of_block(self, path: BlockPath) -> list[Instance]:
        """Those of one block, in every instance of its module."""
        if path not in self._by_block:
            calls = self.of_block(path[:-1]) if path[1:] else [None] if path else []
            self._by_block[path] = [instance for call in calls for instance in self._in_call(call, path[-1]).values()]
        return self._by_block[path]

    def _scope_inside(self, call: Instance | None) -> ModuleScope:
        return call.scope.child(call.block.name.name, call.address[-1].key) if call else self._top

    def _in_call(self, call: Instance | None, name: Name) -> dict[Key, Instance]:
        if (call, name) not in self._expanded:
            self._require_room()
            scope, guard = self._scope_inside(call), call.guard if call else CERTAIN
            block = scope.module.block(name) if name.kind == MODULE or is_managed(name.kind) else None
            found = {}
            for key, member in scope.expansion(block).items() if block else ():
                assert block
                address = (*scope.address, Step(*name, key))
                inner = guard | member.guard if member.guard else guard
                found[key] = self._known[address] = Instance(address, scope, block, inner)
            self._require_room()
            self._expanded[call, name] = found
        return self._expanded[call, name]

    def _require_room(self) -> None:
        if len(self._known) > MAX_INSTANCES:
            raise LimitExceeded(f"the root has more than {MAX_INSTANCES:,} instances")
