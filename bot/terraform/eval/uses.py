"""What one module declares, and which of its arguments refer to what. Expressions are built only on demand."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cached_property
from operator import itemgetter
from typing import TypeAlias

from bot.caching import cached_on_owner
from bot.hcl.syntax import Expression, HclSyntaxError, Literal, ObjectOf, TupleOf
from bot.hcl.syntax.traversals import Traversal, children, traversal, traversals
from bot.limits import LimitExceeded
from bot.terraform.addresses import MODULE, Name, is_managed
from bot.terraform.config.declarations import Argument, Declaration, block_type, keys_in, unquoted
from bot.terraform.config.files import File, Site
from bot.terraform.config.module import Module
from bot.terraform.config.words import lines_with, spans_any
from bot.terraform.references import (
    LOCAL,
    RESOURCE,
    VARIABLE,
    Reference,
    Selection,
    parse_reference,
    select,
)

# By the types of the language's own blocks, outermost first: the arguments that hold keywords or addresses.
_NO_EXPRESSIONS = {
    "resource": {"provider"},
    "data": {"provider"},
    "ephemeral": {"provider"},
    "check data": {"provider"},
    "module": {"providers"},
    "provider": {"alias", "version"},
    "import": {"to", "provider"},
    "resource provisioner": {"when", "on_failure"},
}
# Where the language keeps adding keywords, the arguments that are known to be evaluated.
_ONLY_EXPRESSIONS: dict[str, set[str]] = {
    "variable": set(),
    "output": {"value", "depends_on"},
    "resource lifecycle action_trigger": set(),
    **{
        f"{holder} lifecycle": {"enabled", "replace_triggered_by"}
        for holder in ("resource", "data", "ephemeral", "module", "check data")
    },
}
# These list references, and evaluate none.
REFERENCE_LISTS = ("depends_on", "replace_triggered_by")

Declared: TypeAlias = Declaration | Argument
# A declaration's first and last line in one file.
_Span: TypeAlias = tuple[int, int, Name, Declared]
# Some of a block's own arguments and nested blocks, by name. None stands for all.
Settings: TypeAlias = Set[str] | None


class NestedArgument:
    """An argument, with the nested blocks around it and the iterators that they bind."""

    def __init__(
        self, argument: Argument, within: tuple[Declaration, ...] = (), iterators: frozenset[str] = frozenset()
    ) -> None:
        self.argument, self.within, self.iterators = argument, within, iterators
        self.name = argument.attribute.name
        # The declaration's own argument or nested block that it is, or stands in.
        self.setting = block_type(within[0].block) if within else self.name

    @cached_property
    def uses(self) -> list[Use]:
        free = (
            (parse_reference(steps), line)
            for steps, line in _traversals(self.argument).items()
            if steps[0] not in self.iterators
        )
        return [Use(each.steps, each.target, each.rest, self, line) for each, line in free]

    @cached_property
    def uses_by_target(self) -> dict[Name | None, list[Use]]:
        grouped: dict[Name | None, list[Use]] = {}
        for use in self.uses:
            grouped.setdefault(use.target, []).append(use)
        return grouped

    @property
    def reads_its_instance(self) -> bool:
        return any(use.steps[0] in ("each", "count") for use in self.uses)

    def is_in(self, *block_types: str) -> bool:
        """Whether the outermost of the nested blocks has one of these types."""
        return bool(self.within) and self.within[0].block.type in block_types

    def is_unused_in(self, block: Declared | None) -> bool:
        """Terraform does not look into a connection that no provisioner uses."""
        return self.is_in("connection") and isinstance(block, Declaration) and "provisioner" not in block.blocks


class Use(Reference, frozen=True):
    """A reference where it is written."""

    placed: NestedArgument
    line: int

    @property
    def argument(self) -> Argument:
        return self.placed.argument

    @property
    def site(self) -> Site:
        return self.argument.site_at(self.line)


def resolve(module: Module, reference: Reference) -> Selection:
    """The instance and the attribute that a reference takes from a block of the module."""
    block = module.block(reference.target) if reference.target else None
    return select(reference.rest, block.repetition[0] if block and block.repetition else None)


@cached_on_owner
def spellings(module: Module) -> dict[tuple[str, ...], dict[str, None]]:
    """By the first steps of a reference to something in the module, the names that may follow."""
    found: dict[tuple[str, ...], dict[str, None]] = {(kind,): {} for kind in ("data", "ephemeral")}
    found |= {(VARIABLE,): dict.fromkeys(module.variables), (LOCAL,): dict.fromkeys(module.locals)}
    found[MODULE,] = dict.fromkeys(module.calls)
    for kind, name in module.resources:
        for steps in [(kind,), (RESOURCE, kind)] if is_managed(kind) else [tuple(kind.split("."))]:
            found.setdefault(steps, {})[name] = None
            found.setdefault(steps[:-1], {})[steps[-1]] = None
    return found


@cached_on_owner
def placed_arguments(declared: Declared) -> list[NestedArgument]:
    """The arguments that are evaluated or that list references, at any depth."""
    if isinstance(declared, Argument):
        return [NestedArgument(declared)]
    return list(_placed(declared, declared.block.type, (), frozenset()))


def _placed(
    block: Declaration, types: str, within: tuple[Declaration, ...], iterators: frozenset[str]
) -> Iterator[NestedArgument]:
    skipped, wanted = _NO_EXPRESSIONS.get(types, ()), _ONLY_EXPRESSIONS.get(types, block.arguments)
    inner = iterators
    if block.block.type == "dynamic":
        skipped, inner = {"iterator"}, iterators | {iterator_of(block)}
    for name, argument in block.arguments.items():
        if name in wanted and name not in skipped:
            yield NestedArgument(argument, within, iterators if name == "for_each" else inner)
        elif name in skipped and name in ("provider", "providers", "to") and (keys := keys_in(argument)):
            yield NestedArgument(keys, within)
    for blocks in block.blocks.values():
        for nested in blocks:
            yield from _placed(nested, f"{types} {nested.block.type}", (*within, nested), inner)


def among(names: Iterable[str], settings: Settings) -> Iterable[str]:
    return names if settings is None else filter(settings.__contains__, names)


def setting_of(repetition: str) -> str:
    """The setting that holds a `count`, a `for_each` or an `enabled`."""
    return "lifecycle" if repetition == "enabled" else repetition


def iterator_of(dynamic: Declaration) -> str:
    renamed = traversal(dynamic.arguments["iterator"].expression) if "iterator" in dynamic.arguments else None
    return str(renamed[0]) if renamed else "".join(dynamic.block.labels[:1])


def uses_of(declared: Declared) -> Iterator[Use]:
    return (use for placed in placed_arguments(declared) for use in placed.uses)


def _traversals(argument: Argument) -> dict[Traversal, int]:
    attribute = argument.attribute
    try:
        if attribute.name in REFERENCE_LISTS and isinstance(listed := attribute.static_expression, TupleOf):
            return dict.fromkeys(traversals(TupleOf(tuple(map(unquoted, listed.items)))), 0)
        found = traversals(attribute.expression)
        if argument.file.name.endswith(".json"):
            iterators = set(_json_iterators(attribute.name, attribute.expression))
            return {steps: line for steps, line in found.items() if steps[0] not in iterators}
        return found
    except (HclSyntaxError, LimitExceeded):
        return {}


def _json_iterators(name: object, expression: Expression) -> Iterator[object]:
    """In JSON, a dynamic block reads as an object."""
    if name == "iterator" and isinstance(expression, Literal):
        yield expression.value
    if not isinstance(expression, ObjectOf):
        yield from (found for part in children(expression) for found in _json_iterators(name, part))
        return
    for item in expression.items:
        key = item.key.value if isinstance(item.key, Literal) else None
        if name == "dynamic":
            yield key
        yield from _json_iterators(key, item.value)


def uses_by_target(module: Module, target: Name) -> list[tuple[Name, Use]]:
    """The references to a name, each with the declaration that holds it."""
    return [(name, use) for name, placed in naming(module, target) for use in placed.uses_by_target.get(target, ())]


@cached_on_owner
def naming(module: Module, target: Name) -> list[tuple[Name, NestedArgument]]:
    """The arguments that may refer to a name, since each has its bare words."""
    written = mentions(module, target.name, target.kind.rpartition(".")[2], in_json=False)
    return [*written, *_named_in_json(module).get(target, ())]


def mentions(module: Module, *words: str, in_json: bool = True) -> Iterator[tuple[Name, NestedArgument]]:
    """The arguments that may have all the words, rarest first. JSON can spell any word with escapes."""
    rarest, *others = words
    for file, spans in _spans(module).items():
        if file.name.endswith(".json"):
            yield from _written_in(file, spans) if in_json else ()
        elif lines := lines_with(file, rarest):
            for name, placed in _written_in(file, _spans_at(spans, lines)):
                attribute = placed.argument.attribute
                if spans_any(attribute, lines) and all(spans_any(attribute, lines_with(file, word)) for word in others):
                    yield name, placed


def _written_in(file: File, spans: Iterable[_Span]) -> Iterator[tuple[Name, NestedArgument]]:
    for _, _, name, declared in spans:
        is_whole = len(declared.layers) == 1
        yield from ((name, placed) for placed in placed_arguments(declared) if is_whole or placed.argument.file == file)


@cached_on_owner
def _named_in_json(module: Module) -> dict[Name | None, list[tuple[Name, NestedArgument]]]:
    found: dict[Name | None, list[tuple[Name, NestedArgument]]] = {}
    for file, spans in _spans(module).items():
        for name, placed in _written_in(file, spans) if file.name.endswith(".json") else ():
            for target in placed.uses_by_target:
                found.setdefault(target, []).append((name, placed))
    return found


def _spans_at(spans: Sequence[_Span], lines: Iterable[int]) -> Iterator[_Span]:
    """Those that have one of the lines. Declarations overlap only where they share a line."""
    position = 0
    for line in lines:
        position = bisect_left(spans, line, position, key=itemgetter(1))
        while position < len(spans) and spans[position][0] <= line:
            yield spans[position]
            position += 1


@cached_on_owner
def _spans(module: Module) -> dict[File, list[_Span]]:
    spans: dict[File, list[_Span]] = {}
    for name, declared in module.declarations.items():
        for file, written in declared.layers:
            spans.setdefault(file, []).append((written.line, written.end_line, name, declared))
    return {file: sorted(found, key=itemgetter(0, 1)) for file, found in spans.items()}


def is_input(holder: Name, placed: NestedArgument, module: Module) -> bool:
    """Whether the argument is one that a call gives to a variable of its module."""
    return holder.kind == MODULE and not placed.within and placed.name not in module.calls[holder.name].meta
