"""Addresses of blocks, instances and providers."""

from __future__ import annotations

import json
from collections.abc import Hashable, Iterator
from typing import Literal, NamedTuple, TypeAlias

from bot.hcl.messages import Raw
from bot.hcl.syntax.traversals import Key as IndexStep
from bot.hcl.values import Value
from bot.patterns import deferred
from bot.records import Identified
from bot.redaction import shown_key
from bot.sources.address import OPENTOFU_REGISTRY, TERRAFORM_REGISTRY

MODULE = "module"
_NOT_MANAGED = ("data", "ephemeral")
_PROVIDER_SOURCE = deferred(r"(?:(?:([^/\s]+)/)?([^\W_]+(?:(?:-|_+)[^\W_]+)*|-)/)?([^\W_]+(?:-[^\W_]+)*)")


class InvalidAddress(Exception):
    pass


class SomeKey(Identified, frozen=True):
    """Stands for every key of a count or for_each that cannot be computed. Equal terms give the same keys."""

    repetition: Literal["count", "for_each"]
    digest: bytes
    # The digest stands for it.
    term: Value

    @property
    def identity(self) -> Hashable:
        return self.repetition, self.digest

    def __repr__(self) -> str:
        return f"SomeKey(repetition={self.repetition!r}, digest={self.digest!r})"


Key: TypeAlias = int | str | SomeKey | None


class Name(NamedTuple):
    """A block within its module. `kind` is "module", a resource type, or "data." and a type."""

    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind}.{self.name}"


class Step(NamedTuple):
    kind: str
    name: str
    key: Key = None

    @property
    def block(self) -> Name:
        return Name(self.kind, self.name)

    def keyed(self, key: Key) -> Step:
        return Step(self.kind, self.name, key)

    def __str__(self) -> str:
        return f"{self.kind}.{self.name}{show_key(self.key)}"


# An instance of a module or a resource. The root module's is empty.
Address: TypeAlias = tuple[Step, ...]
# A block, whatever its instances and those of the modules around it.
BlockPath: TypeAlias = tuple[Name, ...]


class Provider(NamedTuple):
    """A source address. The host is empty for the public registries, which serve the same names."""

    host: str
    namespace: str
    type: str

    @classmethod
    def parse(cls, source: str) -> Provider:
        match = _PROVIDER_SOURCE.fullmatch(source.lower())
        if not match:
            raise InvalidAddress('a provider source is written "[hostname/][namespace/]name"')
        host, namespace, name = match.groups()
        return cls(
            "" if host in (None, TERRAFORM_REGISTRY, OPENTOFU_REGISTRY) else host, namespace or "hashicorp", name
        )

    @classmethod
    def implied(cls, local_name: str) -> Provider:
        return BUILT_IN if local_name == "terraform" else cls("", "hashicorp", local_name.lower())

    def __str__(self) -> str:
        return "/".join(filter(None, self))


BUILT_IN = Provider("terraform.io", "builtin", "terraform")


class LocalProvider(NamedTuple):
    """`aws.west`: a name that means something inside one module only."""

    name: str
    alias: str = ""

    def __str__(self) -> str:
        return ".".join(filter(None, self))


class ProviderConfig(NamedTuple):
    """The absolute address that the state records for a resource."""

    module: BlockPath
    provider: Provider
    alias: str

    def __str__(self) -> str:
        local = str(LocalProvider(self.provider.type, self.alias))
        return f"{show(self.module)}.provider.{local}" if self.module else local


def show_key(key: Key, masked: bool = True) -> str:
    if key is None:
        return ""
    if isinstance(key, SomeKey):
        return "[*]"
    return f"[{key if isinstance(key, int) else shown_key(quote(key)) if masked else quote(key)}]"


def quote(text: str) -> str:
    """An HCL string literal."""
    escaped = "".join(map(_escape, text)).replace("${", "$${").replace("%{", "%%{")
    return f'"{escaped}"'


def _escape(char: str) -> str:
    if char in '"\\\n\r\t':
        return json.dumps(char)[1:-1]
    if char.isprintable():
        return char
    return f"\\u{ord(char):04x}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08x}"


def show(address: Address | BlockPath) -> str:
    """For a report, with each key masked that may be a secret."""
    return ".".join(map(str, address))


def spelled(address: Address) -> Raw:
    """Its text is for a file or an id."""
    return Raw(".".join(f"{step.block}{show_key(step.key, masked=False)}" for step in address), show(address))


def block_path(address: Address) -> BlockPath:
    return tuple(Name(step.kind, step.name) for step in address)


def enclosing(address: Address) -> Iterator[Address]:
    """The module instances around an address, innermost first."""
    return (address[:length] for length in range(len(address) - 1, 0, -1))


def is_concrete(address: Address) -> bool:
    return not any(isinstance(step.key, SomeKey) for step in address)


def may_coincide(first: Key, other: Key) -> bool:
    """Whether either key cannot be computed, and could be the other."""
    return SomeKey in (type(first), type(other)) and repetition_of(first) == repetition_of(other)


def with_key(address: Address, key: Key) -> Address:
    return (*address[:-1], address[-1].keyed(key))


def repetition_of(key: Key) -> str | None:
    """The argument that gives keys of this kind."""
    if isinstance(key, SomeKey):
        return key.repetition
    return None if key is None else "count" if isinstance(key, int) else "for_each"


def is_managed(kind: str) -> bool:
    return kind != MODULE and "." not in kind


def parse_address(traversal: tuple[str | IndexStep, ...] | None) -> Address:
    """A module or resource address, with or without keys."""
    if not traversal:
        raise InvalidAddress("it must be a plain address, without quotes or anything to compute")
    parts = list(reversed(traversal))
    steps: list[Step] = []

    def word() -> str:
        if not parts or not isinstance(part := parts.pop(), str):
            raise InvalidAddress("an address needs a type and a name")
        return part

    while parts:
        if steps and steps[-1].kind != MODULE:
            raise InvalidAddress("nothing may follow a resource instance in an address")
        kind = word()
        if kind == "resource" and len(parts) > 1 and isinstance(parts[-2], str):
            kind = word()
        elif kind in _NOT_MANAGED:
            kind = f"{kind}.{word()}"
        name = word()
        key = None
        if parts and isinstance(index := parts[-1], IndexStep):
            key = index.value
            parts.pop()
        steps.append(Step(kind, name, key))
    return tuple(steps)
