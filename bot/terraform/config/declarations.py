"""Blocks and arguments as they stand once override files are merged in."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from bot.hcl.evaluation import constant
from bot.hcl.evaluation.type_constraints import parse_type
from bot.hcl.messages import Message, names_in
from bot.hcl.syntax import (
    Attribute,
    Block,
    Expression,
    GetAttr,
    HclSyntaxError,
    Index,
    Literal,
    ObjectOf,
    TupleOf,
    Variable,
)
from bot.hcl.syntax.parse import parse_expression
from bot.hcl.syntax.traversals import Key, traversal
from bot.hcl.values import EvaluationError, Value, fingerprint
from bot.hcl.values.conversion import convert
from bot.hcl.values.marks import Mark, MarkKind, conceal, mark
from bot.hcl.values.retyping import Retyping
from bot.hcl.values.types import Type
from bot.limits import LimitExceeded
from bot.patterns import deferred
from bot.terraform.addresses import MODULE, LocalProvider, Name
from bot.terraform.config.files import File, Site

SYNTAX = "syntax"
_SHELL_EXPANSION = deferred(rb"(?<!\$)\$\{(?:[#!]\w|\w+(?::[-=+?]|[#%/^,]|\[@\]))")
_RESOURCE_META = frozenset({"count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection"})
_CALL_META = frozenset(
    {"count", "for_each", "providers", "depends_on", "lifecycle", "source", "version", "ignore_nested_deprecations"}
)


class Doubt(Enum):
    """Why a tool might load what the known releases refuse."""

    # The root may be run by the other tool.
    TOOL = auto()
    # A later release may add the name.
    NEW_NAME = auto()
    NEW_BLOCK = auto()


class Problem(Struct, frozen=True):
    """Something that Terraform refuses to load."""

    code: str
    site: Site
    message: Message
    cure: str
    # The type of the block that is at fault, where it is `moved`, `removed` or `import`.
    block_type: str = ""
    related: tuple[Site, ...] = ()
    # The title that the tool gives the fault, and the command that first meets it.
    error: str = ""
    command: str = "init"
    doubt: Doubt | None = None
    # The first release of Terraform that refuses it, if earlier ones took it.
    refused_from: str = ""

    @property
    def key(self) -> str:
        """It is equal for one problem in both commits, and holds no prose and no line number."""
        return " ".join(filter(None, (self.code, *names_in([self.message]))))


class Argument(Struct, frozen=True, dict=True):
    file: File
    attribute: Attribute

    @property
    def layers(self) -> list[tuple[File, Attribute]]:
        """As a declaration has them. An override replaces an argument whole."""
        return [(self.file, self.attribute)]

    @property
    def site(self) -> Site:
        return self.file.site_of(self.attribute)

    def with_only(self, part: Expression) -> Argument:
        """A part of its expression, in the same place."""
        whole = self.attribute
        return Argument(self.file, Attribute(whole.name, whole.line, whole.end_line, lambda: part))

    def site_at(self, line: int) -> Site:
        """One of its lines, if it has several and that is one of them."""
        attribute = self.attribute
        return self.file.site(line) if attribute.line <= line <= attribute.end_line else self.site

    @property
    def expression(self) -> Expression:
        return self.attribute.expression

    @property
    def literal(self) -> object:
        """Its value if that is written out, else None."""
        try:
            return literal_of(self.expression)
        except HclSyntaxError:
            return None


def literal_of(expression: Expression) -> object:
    return expression.value if isinstance(expression, Literal) else None


def unquoted(item: Expression) -> Expression:
    """Terraform still takes `"aws_vpc.main"` for a reference in a list of them."""
    if isinstance(item, Literal) and isinstance(item.value, str):
        with suppress(HclSyntaxError):
            return parse_expression(item.value)
    return item


def block_type(block: Block) -> str:
    """A dynamic block counts as the type that it makes."""
    return block.labels[0] if block.type == "dynamic" and block.labels else block.type


class Declaration:
    """A block, with whatever override files say of it."""

    meta: frozenset[str] = frozenset()

    def __init__(self, file: File, block: Block) -> None:
        self.file = file
        self.block = block
        self.layers = [(file, block)]

    @property
    def site(self) -> Site:
        return self.file.site_of(self.block)

    @cached_property
    def arguments(self) -> dict[str, Argument]:
        return {
            name: Argument(file, attribute)
            for file, block in self.layers
            for name, attribute in block.body.attributes.items()
        }

    @cached_property
    def blocks(self) -> dict[str, list[Declaration]]:
        """Nested blocks by type."""
        merged: dict[str, list[Declaration]] = {}
        for file, block in self.layers:
            layer: dict[str, list[Declaration]] = {}
            for nested in block.body.blocks:
                layer.setdefault(block_type(nested), []).append(Declaration(file, nested))
            # An override replaces nested blocks, but for lifecycle, which it merges.
            if "lifecycle" in layer and "lifecycle" in merged:
                merged["lifecycle"][0].layers += layer.pop("lifecycle")[0].layers
            merged |= layer
        return merged

    @cached_property
    def settings(self) -> list[str]:
        """The names of its arguments and nested blocks, without the meta-arguments."""
        return [name for name in {**self.arguments, **self.blocks} if name not in self.meta]

    @cached_property
    def mark_kinds(self) -> list[MarkKind]:
        """The marks that a variable or an output puts on its value."""
        flags = ((kind, self.arguments.get(kind.value)) for kind in MarkKind)
        return [kind for kind, flag in flags if flag and flag.literal not in (False, "false")]

    def nested_argument(self, kind: str, name: str) -> Argument | None:
        blocks = self.blocks.get(kind)
        return blocks[0].arguments.get(name) if blocks else None

    def all_arguments(self) -> Iterator[Argument]:
        """The block's arguments, and those of its nested blocks."""
        yield from self.arguments.values()
        for blocks in self.blocks.values():
            for nested in blocks:
                yield from nested.all_arguments()


class InputVariable(Declaration):
    """Its type and default are worked out once for all instances. Both may raise EvaluationError."""

    @cached_property
    def type(self) -> Type | None:
        written = self.arguments.get("type")
        return parse_type(written.attribute.static_expression, constant) if written else None

    @cached_property
    def default(self) -> tuple[Value] | None:
        written = self.arguments.get("default")
        return (self.converted(constant(written.expression)),) if written else None

    @property
    def valid_default(self) -> tuple[Value] | None:
        try:
            # Whoever compares defaults may print them.
            return self.default and (conceal(mark(self.default[0], frozenset(map(Mark, self.mark_kinds)))),)
        except (EvaluationError, HclSyntaxError):
            return None

    def has_other_default(self, was: InputVariable) -> bool:
        """One that is written as before is the same, though it takes in each attribute that its type gains."""
        if fingerprint(was.valid_default) == fingerprint(self.valid_default):
            return False
        if not was.valid_default or not self.valid_default:
            return True
        is_rewritten = was.arguments["default"].expression != self.arguments["default"].expression
        return is_rewritten or Retyping(was.valid_type, self.valid_type).has_other_defaults

    @cached_property
    def is_nullable(self) -> bool:
        written = self.arguments.get("nullable")
        return not written or written.literal not in (False, "false")

    @property
    def valid_type(self) -> Type | None:
        try:
            return self.type
        except (EvaluationError, HclSyntaxError):
            return None

    def converted(self, value: Value) -> Value:
        return convert(value, self.type) if self.type else value


class Repeatable(Declaration):
    """A resource, a data source or a module call."""

    def __init__(self, file: File, block: Block, name: Name) -> None:
        super().__init__(file, block)
        self.name = name

    @cached_property
    def repetitions(self) -> dict[str, Argument]:
        found: dict[str, Argument] = {
            keyword: self.arguments[keyword] for keyword in ("count", "for_each") if keyword in self.arguments
        }
        enabled = self.nested_argument("lifecycle", "enabled")
        return found | {"enabled": enabled} if enabled else found

    @cached_property
    def repetition(self) -> tuple[str, Argument] | None:
        return next(iter(self.repetitions.items()), None)

    def lifecycle_entries(self, name: str) -> Iterator[Expression]:
        """The entries of `ignore_changes` or of `replace_triggered_by`."""
        if written := self.nested_argument("lifecycle", name):
            with suppress(HclSyntaxError):
                listed = written.attribute.static_expression
                yield from map(unquoted, listed.items if isinstance(listed, TupleOf) else (listed,))

    @cached_property
    def ignored_paths(self) -> list[tuple[str | int, ...]]:
        """The empty path stands for all."""
        entries = filter(None, map(traversal, self.lifecycle_entries("ignore_changes")))
        paths = (tuple(step.value if isinstance(step, Key) else step for step in steps) for steps in entries)
        return [() if path == ("all",) else path for path in paths]

    def ignores(self, path: tuple[str | int, ...], in_part: bool = False) -> bool:
        end = len(path) if in_part else None
        return any(path[: len(ignored)] == ignored[:end] for ignored in self.ignored_paths)


class Resource(Repeatable):
    meta = _RESOURCE_META

    @cached_property
    def provider(self) -> LocalProvider:
        written = self.arguments.get("provider")
        reference = provider_reference(written.attribute.static_expression) if written else None
        return reference.local if reference else LocalProvider(self.block.labels[0].partition("_")[0])

    @property
    def provider_key(self) -> Expression | None:
        """Which instance of an OpenTofu provider with for_each it uses."""
        written = self.arguments.get("provider")
        reference = provider_reference(written.attribute.static_expression) if written else None
        return reference.key if reference else None

    @property
    def protection(self) -> Argument | None:
        return self.nested_argument("lifecycle", "prevent_destroy")


class ProviderReference(NamedTuple):
    local: LocalProvider
    key: Expression | None = None


class PassedProvider(NamedTuple):
    """The caller's side of an entry in a providers map."""

    local: LocalProvider
    key: Expression | None
    site: Site


class ModuleCall(Repeatable):
    meta = _CALL_META

    def __init__(self, file: File, block: Block) -> None:
        super().__init__(file, block, Name(MODULE, block.labels[0]))

    @cached_property
    def arguments(self) -> dict[str, Argument]:
        """Those in the escaping block `_` are inputs too."""
        escaped = (item for block in self.blocks.get("_", ()) for item in block.arguments.items())
        return {name: argument for name, argument in escaped if name not in self.meta} | super().arguments

    @cached_property
    def providers(self) -> dict[LocalProvider, PassedProvider]:
        """The configurations that the call passes, by the name that the child knows each under."""
        written = self.arguments.get("providers")
        if not written or not isinstance(mapping := written.attribute.static_expression, ObjectOf):
            return {}
        passed = {}
        for item in mapping.items:
            inner, outer = provider_reference(item.key), provider_reference(item.value)
            if inner and outer:
                passed[inner.local] = PassedProvider(*outer, written.file.site(item.line or written.attribute.line))
        return passed

    @property
    def selecting_sites(self) -> list[Site]:
        """The lines that choose which code is called."""
        written = [self.arguments[name].site for name in ("version", "source") if name in self.arguments]
        return written or [self.site.header]


class ProviderBlock(Declaration):
    meta = frozenset({"alias", "version", "for_each"})

    @cached_property
    def local(self) -> LocalProvider:
        alias = self.block.body.attributes.get("alias")
        return LocalProvider(self.block.labels[0], str(literal_of(alias.expression) or "") if alias else "")

    @property
    def is_configured(self) -> bool:
        return bool(self.blocks or self.arguments.keys() - {"alias"})


def provider_reference(expression: Expression) -> ProviderReference | None:
    """`aws`, `aws.west`, `aws.by_region[key]`, or the first two in quotes, as before Terraform 0.12."""
    key = None
    if isinstance(expression, Index):
        key, expression = expression.key, expression.target
    alias = ""
    if isinstance(expression, GetAttr):
        alias, expression = expression.name, expression.target
    match expression:
        case Variable(name):
            return ProviderReference(LocalProvider(name, alias), key)
        case Literal(None):  # The null provider's name is a keyword.
            return ProviderReference(LocalProvider("null", alias), key)
        case Literal(str(text)) if not alias:
            return ProviderReference(LocalProvider(*text.split(".", 1)), key)
    return None


def keys_in(argument: Argument) -> Argument | None:
    """What is evaluated of an address, or of a map of them: the keys that pick instances."""
    try:
        written = argument.attribute.static_expression
    except (HclSyntaxError, LimitExceeded):
        return None
    addresses: list[Expression] = [each.value for each in written.items] if isinstance(written, ObjectOf) else [written]
    keys: list[Expression] = []
    for address in addresses:
        if isinstance(address, GetAttr | Index):
            addresses.append(address.target)
        if isinstance(address, Index) and not isinstance(address.key, Literal):
            keys.append(address.key)
    return argument.with_only(TupleOf(tuple(keys))) if keys else None


def syntax_problem(file: File, error: HclSyntaxError) -> Problem:
    text, cure = "{} does not parse: {}.", "Correct the syntax; `terraform fmt` shows the exact place."
    if any(map(_SHELL_EXPANSION.search, file.read().splitlines()[error.line - 1 : error.line])):
        cure = "If that `${` is meant for a shell, write it as `$${`. Otherwise, correct the syntax."
    return Problem(SYNTAX, file.site(error.line), Message(text, file.name, Message(error.reason)), cure)
