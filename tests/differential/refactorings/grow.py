"""Random module trees that apply."""

from __future__ import annotations

import itertools
import random
from collections.abc import Sequence
from typing import TypeVar, get_args

from tests.differential.refactorings import render
from tests.differential.refactorings.model import (
    ITEM,
    Call,
    Label,
    Module,
    Origin,
    ProviderBlock,
    Repeat,
    Resource,
    Style,
)

T = TypeVar("T")
MAX_DEPTH = 3
NOUNS = [
    "api", "audit", "backup", "billing", "broker", "cache", "cdn", "cluster", "cron", "db", "dns", "edge", "events",
    "gateway", "hooks", "index", "ingest", "jobs", "ledger", "logs", "mail", "media", "metrics", "mirror", "orders",
    "portal", "proxy", "queue", "relay", "reports", "router", "search", "sessions", "store", "stream", "tokens",
    "uploads", "vault", "web", "worker",
]  # fmt: skip
QUALIFIERS = ["main", "core", "shared", "internal", "public", "legacy", "next", "primary"]
ITEMS = ["east", "west", "north", "south", "blue", "green", "ann", "kim", "zoe"]


class Inapplicable(Exception):
    """The tree has nothing that this refactoring could work on."""


def moved(source: str, target: str) -> str:
    return render.block("moved", [f"from = {source}", f"to = {target}"])


def pass_defaults(root: Module) -> None:
    """A module can name the default configuration in a providers map only if it was itself passed one."""
    changed = True
    while changed:
        changed = False
        for module in root.tree()[1:]:
            if "" not in module.provider_blocks and any("" in call.providers.values() for call in module.calls):
                for call in root.calls_of(module):
                    changed |= "" not in call.providers
                    call.providers.setdefault("", "")


class Grower:
    """The dice, the names not yet used, and the random parts of a tree."""

    def __init__(self, seed: int, tool: str) -> None:
        self.dice = random.Random(f"{tool} {seed}")
        self.tool = tool
        self.provider = self.dice.choice(["null", "tls"])
        self.types = [render.RESOURCE_TYPES[self.provider]] * 4 + ["terraform_data"] * 2
        if self.chance(0.1):
            self.types += ["random_id"] * 2
        qualified = [f"{qualifier}_{noun}" for qualifier, noun in itertools.product(QUALIFIERS, NOUNS)]
        self._names = iter(self.dice.sample(NOUNS, len(NOUNS)) + self.dice.sample(qualified, len(qualified)))
        self._finished: list[tuple[int, Module]] = []

    def chance(self, probability: float) -> bool:
        return self.dice.random() < probability

    def pick(self, options: Sequence[T]) -> T:
        if not options:
            raise Inapplicable
        return self.dice.choice(options)

    def name(self) -> str:
        return next(self._names)

    def repeat(self, style: Style, items: Sequence[str]) -> Repeat:
        prefix = self.pick(["", "k-", "eu/"]) if style == "map" else ""
        return Repeat(f"{self.name()}_setting", style, self.pick(get_args(Origin)), tuple(items), prefix)

    def switch_style(self) -> Style:
        return "enabled" if self.tool == "tofu" and self.chance(0.6) else "flag"

    def _some_repeat(self, most: int) -> Repeat:
        style: Style = self.pick(["number", "count", "set", "set", "map", self.switch_style(), self.switch_style()])
        size = 0 if self.chance(0.06) else self.dice.randint(1, most)
        if style in ("flag", "enabled"):
            return self.repeat(style, ["on"][:size])
        return self.repeat(style, [str(n) for n in range(size)] if style == "number" else self.dice.sample(ITEMS, size))

    def _label(self, repeat: Repeat | None) -> Label:
        return Label("prefix", (self.name(), ITEM) if repeat and not repeat.is_switch else (self.name(),))

    def resource(self, module: Module) -> Resource:
        name, repeat = self.name(), self._some_repeat(3) if self.chance(0.45) else None
        kind, size = self.pick(self.types), self.pick([4, 4, 4, 8, 16])
        provider = self.pick(module.configurations()) if kind == render.RESOURCE_TYPES[self.provider] else ""
        return Resource(name, name, kind, self._label(repeat), size, repeat, provider, self.chance(0.25))

    def wiring(self, caller: Module, module: Module) -> dict[str, str]:
        """A providers map that gives `module` all that it needs."""
        empty = [alias for alias, block in module.provider_blocks.items() if alias and not block.configured]
        needed = [*module.configuration_aliases, *empty]
        default = module.provider_blocks.get("")
        if not (default and default.configured) and (needed or self.chance(0.35)):
            needed.insert(0, "")
        return {alias: self.pick(caller.configurations()) for alias in needed}

    def _call(self, caller: Module, depth: int) -> Call:
        shared = [module for level, module in self._finished if level >= depth]
        module = self.pick(shared) if shared and self.chance(0.35) else self.module(depth)
        repeat = self._some_repeat(2) if self.chance(0.4) and not module.configures_a_provider() else None
        name = self.name()
        return Call(name, name, module, {"prefix": self._label(repeat)}, repeat, self.wiring(caller, module))

    def _root_providers(self, root: Module) -> None:
        aliases = [""][: self.chance(0.5)] + [self.name() for _ in range(self.pick([0, 1, 1, 1, 2]))]
        root.provider_blocks = {alias: ProviderBlock(self.provider == "tls" and self.chance(0.7)) for alias in aliases}
        if self.tool == "tofu" and self.chance(0.4):
            keys, alias, name = tuple(self.dice.sample(ITEMS, 2)), self.name(), self.name()
            root.provider_blocks[alias] = ProviderBlock(keys=keys)
            repeat, kind = self.repeat("set", keys), render.RESOURCE_TYPES[self.provider]
            root.resources.append(Resource(name, name, kind, self._label(repeat), 1, repeat, f"{alias}[each.key]"))

    def _module_providers(self, module: Module) -> None:
        if self.chance(0.3):
            module.configuration_aliases.append(self.name())
        if self.chance(0.3):
            alias = self.name() if self.chance(0.3) else ""
            module.provider_blocks[alias] = ProviderBlock(self.chance(0.7 if self.provider == "tls" else 0.2))

    def module(self, depth: int = 0) -> Module:
        module = Module(f"modules/{self.name()}" if depth else ".")
        (self._module_providers if depth else self._root_providers)(module)
        module.resources += [self.resource(module) for _ in range(self.dice.randint(1, 2 if depth else 3))]
        if depth < MAX_DEPTH:
            width = self.pick([0, 0, 0, 1, 1, 2] if depth == 1 else [0, 0, 1] if depth else [0, 1, 1, 2, 2, 3])
            module.calls = [self._call(module, depth + 1) for _ in range(width)]
        if self.chance(0.2):
            block = self.pick(module.blocks)
            module.statements.append(moved(f"{block.address}_v1", block.address))
        self._finished.append((depth, module))
        return module
