"""What an instance looks like, for telling it from others."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Set
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from itertools import islice
from typing import TypeAlias

from msgspec import Struct

from bot.caching import cached_on_owner
from bot.diff.plan.attributes import Resolver
from bot.diff.plan.comparing import tables_describing
from bot.hcl.syntax import HclSyntaxError, ObjectOf
from bot.hcl.syntax.traversals import traversals
from bot.hcl.values import SetValue, Value, fingerprint, is_known, to_text
from bot.limits import LimitExceeded
from bot.providers.catalogue import NAMING_ARGUMENTS, OWN_TARGETS, RENAMED_ARGUMENTS, SUCCESSORS, targets
from bot.providers.selection import Selection
from bot.terraform.addresses import MODULE, Address, Name
from bot.terraform.config.declarations import literal_of
from bot.terraform.config.module import Module
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.root import Root
from bot.terraform.eval.uses import NestedArgument, naming
from bot.terraform.references import LOCAL, OUTPUT, parse_reference

Path: TypeAlias = tuple[str | int, ...]

_DEEPEST_LEAF = 5
MOST_CONTENTS = 24
# The arguments that name the real object, most telling first. Those made from the type come before all.
_NAMING: tuple[Path, ...] = (
    ("name",),
    ("metadata", 0, "name"),
    ("identifier",),
    ("cluster_identifier",),
    ("bucket_name",),
    ("domain_name",),
    ("name_prefix",),
    ("alarm_name",),
    ("zone_name",),
    ("bucket_prefix",),
    ("identifier_prefix",),
    ("display_name",),
)


class Leaf(Struct, frozen=True):
    value: Value
    digest: bytes


class Profile:
    """`address` is where the instance stands after the moves known so far."""

    def __init__(
        self,
        root: Root,
        instance: Instance,
        address: Address,
        digest: Callable[[Value], bytes],
        referrers: Collection[Hashable] = (),
    ) -> None:
        # The other instances that leave, or arrive, and refer to it, known by their arguments.
        self.referrers = frozenset(referrers)
        self.root = root
        self.instance = instance
        self.address = address
        self.digest = digest
        self.kind = family(address[-1].kind)
        self._resolved: dict[Path, Leaf] = {}

    @cached_property
    def arguments(self) -> dict[str, dict[Path, Leaf]]:
        """Each argument taken apart, so that one changed tag does not outweigh the others."""
        renamed = RENAMED_ARGUMENTS.get(self.address[-1].kind, {})
        found = {}
        for written, whole in self.instance.arguments.items():
            name = renamed.get(written, written)
            if leaves := {path: Leaf(value, self.digest(_plain(value))) for path, value in _leaves((name,), whole)}:
                found[name] = leaves
        return found

    @cached_property
    def leaves(self) -> dict[Path, Leaf]:
        return {path: leaf for leaves in self.arguments.values() for path, leaf in leaves.items()}

    def resolved(self, path: Path) -> Leaf:
        if path not in self._resolved:
            leaf = self.leaves[path]
            value = _resolver(self.root)(leaf.value)
            self._resolved[path] = leaf if value is leaf.value else Leaf(value, self.digest(_plain(value)))
        return self._resolved[path]

    @cached_property
    def tables(self) -> Selection:
        return Selection() if self.instance.is_module else tables_describing(self.root, self.instance)

    @cached_property
    def identity(self) -> frozenset[str]:
        """The arguments that no object can change, as far as its provider's tables tell."""
        return self.tables.replacing_arguments(self.address[-1].kind)

    @cached_property
    def by_default(self) -> dict[Path, bytes]:
        """Digests of the values that a published module's defaults determine."""
        if not self.root.published or any(step.key not in (None, 0) for step in self.instance.address[:-1]):
            return {}
        arguments = self.root.arguments_by_default(self.instance)
        leaves = dict(leaf for name, whole in arguments.items() for leaf in _leaves((name,), whole))
        set_names = {path[0] for path in leaves}
        leaves |= {path: None for path in self.leaves if arguments and path[0] not in set_names}
        return {path: fingerprint(_plain(value)) for path, value in leaves.items() if is_known(value)}

    def ignores(self, path: Path) -> bool:
        """Whether `ignore_changes` covers the value, under the name that the block writes for its argument."""
        written = {name: old for old, name in RENAMED_ARGUMENTS.get(self.address[-1].kind, {}).items()}
        return self.instance.block.ignores((written.get(str(path[0]), path[0]), *path[1:]))

    def is_unset(self, path: Path) -> bool:
        """Whether the value is null by default, as `name` is where `name_prefix` stands in for it."""
        return not is_known(self.leaves[path].value) and self.by_default.get(path) == fingerprint(None)

    @cached_property
    def signature(self) -> frozenset[tuple[Path, bytes]]:
        return frozenset((path, leaf.digest) for path, leaf in self.leaves.items())

    @cached_property
    def naming(self) -> list[Path]:
        words = self.kind.split("_")
        own = [("_".join((*words[start:], end)),) for start in range(1, len(words)) for end in ("name", "id")]
        by_type = [(NAMING_ARGUMENTS[self.kind],)] if self.kind in NAMING_ARGUMENTS else []
        return [path for path in (*by_type, _NAMING[0], *own, *_NAMING[1:]) if path in self.leaves]

    @cached_property
    def users(self) -> frozenset[str]:
        return _users(self.instance.scope.module, self.instance.block.name)

    @cached_property
    def location(self) -> dict[str, Value]:
        """What is known of the region, account or cluster that it lives in."""
        if self.instance.is_module:
            return {}
        binding = self.root.binding_of(self.instance)
        found = targets(binding.config.provider.type, self.root.settings(binding))
        own = self.instance.arguments
        found |= {name: own[name] for name in OWN_TARGETS if name in own and name in found}
        return {path: value for path, value in found.items() if is_known(value)}

    @cached_property
    def words(self) -> frozenset[str]:
        text = " ".join(f"{step.name} {step.key if isinstance(step.key, str) else ''}" for step in self.address)
        return frozenset(words_of(text))

    @cached_property
    def contents(self) -> dict[Address, Profile]:
        """For a module, its first resources by their address within it."""
        inner = islice(self.root.resources_within(self.instance), MOST_CONTENTS)
        depth = len(self.instance.address)
        return {
            instance.address[depth:]: Profile(self.root, instance, instance.address, self.digest) for instance in inner
        }


@cached_on_owner
def _resolver(root: Root) -> Resolver:
    return Resolver(root)


def family(kind: str) -> str:
    """The same for a type and its successor."""
    return kind if kind == MODULE else re.sub(r"_v\d+(?:beta\d+)?$", "", SUCCESSORS.get(kind, kind))


def overlap_of(first: Set[Hashable], other: Set[Hashable]) -> float:
    return len(first & other) / (len(first | other) or 1)


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def _plain(value: Value) -> Value:
    """Providers convert 80 to "80" and a list to a set, so a change of spelling is no change of value."""
    if isinstance(value, bool | int | Decimal):
        return to_text(value)
    if isinstance(value, tuple | SetValue):
        return SetValue(map(_plain, value))
    return value


def _leaves(path: Path, value: Value) -> Iterator[tuple[Path, Value]]:
    if len(path) < _DEEPEST_LEAF and isinstance(value, Mapping):
        for key in value:
            yield from _leaves((*path, key), value[key])
    elif (
        len(path) < _DEEPEST_LEAF and isinstance(value, tuple) and all(isinstance(member, Mapping) for member in value)
    ):
        for index, member in enumerate(value):
            yield from _leaves((*path, index), member)
    elif value is not None:
        yield path, value


@cached_on_owner
def _users(module: Module, name: Name) -> frozenset[str]:
    """The arguments of the module that refer to a block."""
    found = set()
    for holder, placed in naming(module, name):
        if holder.kind not in (LOCAL, OUTPUT) and not module.block(holder):
            continue
        title = str(holder) if holder.kind == LOCAL else f"{holder}.{placed.name}"
        with suppress(HclSyntaxError, LimitExceeded):
            found |= {title + suffix for suffix in _parts_by_target(placed).get(name, ())}
    return frozenset(found)


@cached_on_owner
def _parts_by_target(placed: NestedArgument) -> dict[Name | None, list[str]]:
    """Two keys of one map are two users."""
    written = placed.argument.expression
    items = (
        [(f".{literal_of(item.key)}", item.value) for item in written.items]
        if isinstance(written, ObjectOf)
        else [("", written)]
    )
    found: dict[Name | None, list[str]] = {}
    for suffix, expression in items:
        for reference in traversals(expression):
            found.setdefault(parse_reference(reference).target, []).append(suffix)
    return found
