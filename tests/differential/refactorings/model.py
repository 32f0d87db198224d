"""A module tree as the generator sees it.

Every instance has a label, made of words that the calls above it and its own block contribute. The label goes
into its arguments and no refactoring changes it, so it tells which instance of the head is which of the base.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

# In a label, the item that count or for_each gives the instance.
ITEM = "<item>"
ROOT_SCOPE = {"prefix": "acme"}

Style = Literal["number", "count", "set", "map", "flag", "enabled"]
Origin = Literal["literal", "default", "tfvars", "input", "local", "function"]


@dataclass(frozen=True)
class Label:
    variable: str
    words: tuple[str, ...]

    def value(self, scope: dict[str, str], item: str) -> str:
        return "-".join([scope[self.variable], *(item if word == ITEM else word for word in self.words)])

    def fixed(self, item: str) -> Label:
        return Label(self.variable, tuple(item if word == ITEM else word for word in self.words))


@dataclass(frozen=True)
class Repeat:
    """count, for_each or enabled over `items`, which come from `origin` under the name `name`."""

    name: str
    style: Style
    origin: Origin
    items: tuple[str, ...]
    key_prefix: str = ""
    lacks_toset: bool = False

    @property
    def is_switch(self) -> bool:
        return self.style in ("flag", "enabled")


def indexes(repeat: Repeat | None) -> dict[str, str]:
    """Each instance's item, with the index that its address ends in."""
    if repeat is None:
        return {"": ""}
    if repeat.style == "enabled":
        return dict.fromkeys(repeat.items, "")
    if repeat.style in ("set", "map"):
        return {item: f'["{repeat.key_prefix}{item}"]' for item in repeat.items}
    return {item: f"[{position}]" for position, item in enumerate(repeat.items)}


@dataclass(eq=False)
class Link:
    """A reference to the id of a block beside it or, with no target, to the module's `peer` variable.

    It is written to fit the target as that stands, and is dropped once the target is out of reach.
    """

    target: Resource | Call | None
    spelling: int
    # The local value that it passes through.
    local: str = ""
    # Its text at the base, and whether the author of the change left that as it was.
    written: str = ""
    is_forgotten: bool = False


@dataclass(eq=False)
class Resource:
    # The name that the block was born with, by which both sides of a change know it.
    birth: str
    name: str
    type: str
    label: Label
    size: int
    repeat: Repeat | None = None
    # The configuration of the scenario's provider that it uses: "" for the default, else what follows the dot.
    provider: str = ""
    protected: bool = False
    link: Link | None = None
    depends_on: Link | None = None
    # Arguments, and the contents of its lifecycle block, as text.
    extras: list[str] = field(default_factory=list)
    lifecycle: list[str] = field(default_factory=list)

    @property
    def address(self) -> str:
        return f"{self.type}.{self.name}"


@dataclass(eq=False)
class Call:
    birth: str
    name: str
    module: Module
    inputs: dict[str, Label]
    repeat: Repeat | None = None
    providers: dict[str, str] = field(default_factory=dict)
    link: Link | None = None
    depends_on: Link | None = None
    # The variable that `link` is given to, where the call has not followed its renaming.
    stale_peer: str = ""
    extras: list[str] = field(default_factory=list)

    @property
    def address(self) -> str:
        return f"module.{self.name}"


Block = Resource | Call


@dataclass
class ProviderBlock:
    configured: bool = False
    # The keys of OpenTofu's for_each.
    keys: tuple[str, ...] = ()


@dataclass(eq=False)
class Module:
    directory: str
    variables: list[str] = field(default_factory=lambda: ["prefix"])
    resources: list[Resource] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    # By alias; "" is the default configuration.
    provider_blocks: dict[str, ProviderBlock] = field(default_factory=dict)
    configuration_aliases: list[str] = field(default_factory=list)
    # moved, removed and import blocks, as text.
    statements: list[str] = field(default_factory=list)
    # The names of the variable and of the output through which ids pass, if it has them.
    peer: str = ""
    output: str = ""
    link: Link | None = None
    has_secret_output: bool = False
    # Further declarations, and by variable, further lines of its block, as text.
    extras: list[str] = field(default_factory=list)
    variable_lines: dict[str, list[str]] = field(default_factory=dict)

    def links(self) -> list[Link]:
        held = [self.link, *(link for block in self.blocks for link in (block.link, block.depends_on))]
        return [link for link in held if link]

    @property
    def blocks(self) -> list[Block]:
        return [*self.resources, *self.calls]

    def remove(self, block: Block) -> None:
        self.resources = [resource for resource in self.resources if resource is not block]
        self.calls = [call for call in self.calls if call is not block]

    def tree(self) -> list[Module]:
        """This module and all below it, each once."""
        return list(dict.fromkeys([self, *(module for call in self.calls for module in call.module.tree())]))

    def calls_of(self, module: Module) -> list[Call]:
        return [call for caller in self.tree() for call in caller.calls if call.module is module]

    def configurations(self) -> list[str]:
        """What a resource or a providers map in this module may name."""
        names = ["", *self.configuration_aliases]
        for alias, block in self.provider_blocks.items():
            names += [f'{alias}["{key}"]' for key in block.keys] or [alias]
        return list(dict.fromkeys(names))

    def configures_a_provider(self) -> bool:
        return any(block.configured for module in self.tree() for block in module.provider_blocks.values())


@dataclass(frozen=True)
class Instance:
    address: str
    block: Resource
    identity: str


def instances(module: Module, scope: dict[str, str] = ROOT_SCOPE, path: str = "") -> Iterator[Instance]:
    for resource in module.resources:
        for item, index in indexes(resource.repeat).items():
            identity = f"{resource.type} {resource.label.value(scope, item)}"
            yield Instance(f"{path}{resource.address}{index}", resource, identity)
    for call in module.calls:
        for item, index in indexes(call.repeat).items():
            inner = {name: label.value(scope, item) for name, label in call.inputs.items()}
            yield from instances(call.module, inner, f"{path}{call.address}{index}.")
