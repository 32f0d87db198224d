"""What Terraform and a provider refuse in one block, under one release."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import Enum
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from bot.hcl.syntax.traversals import Dynamic, Key, Traversal
from bot.hcl.values import EvaluationError, SetValue, Unknown, Value, fingerprint, is_known
from bot.hcl.values.conversion import convert
from bot.hcl.values.marks import MarkKind, marks_within, reveal
from bot.hcl.values.types import ListType, MapType, ObjectType, SetType, Type
from bot.providers.history import PROVIDER_BLOCK, Attribute

_Path = tuple[str, ...]


class Cause(Enum):
    """The values stand in findings' ids."""

    NO_TYPE = "type"
    NO_ARGUMENT = "argument"
    NO_BLOCK = "block"
    NO_ATTRIBUTE = "attribute"
    # It is written as a block and is an argument, or the other way round.
    IS_ARGUMENT = "is-argument"
    IS_BLOCK = "is-block"
    READ_ONLY = "read-only"
    MISSING = "missing"
    TOO_FEW = "few"
    TOO_MANY = "many"
    WRONG_TYPE = "value-type"
    # The objects in an argument's value lack an attribute, or have one of the wrong type.
    WRONG_OBJECT = "object"
    # A reference takes a step that the attribute's type does not have.
    WRONG_STEP = "step"
    EPHEMERAL = "ephemeral"
    # These are the provider's own rules.
    VALUE = "value"
    RESERVED = "reserved"
    CONFLICT = "conflict"
    COMPANION = "companion"
    NONE_OF = "none-of"
    # A table declares an attribute that no key uses, or the other way round.
    UNUSED_KEY = "unused-key"
    UNDECLARED_KEY = "undeclared-key"


UNKNOWN_NAMES = frozenset({Cause.NO_TYPE, Cause.NO_ARGUMENT, Cause.NO_BLOCK, Cause.NO_ATTRIBUTE})
_OF_NAMES = UNKNOWN_NAMES | {Cause.IS_ARGUMENT, Cause.IS_BLOCK, Cause.MISSING, Cause.TOO_FEW}


class Body(Struct, eq=False):
    """A block with the values that it has in one evaluation. Its mappings may compute their values on demand."""

    origin: Any
    arguments: Mapping[str, Value]
    blocks: Mapping[str, Blocks]
    # Set where it is written in JSON, in which a nested block looks like an argument.
    is_json: bool = False
    # False where it may set more than is seen.
    is_whole: bool = True

    def is_known(self, name: str) -> bool:
        if name in self.arguments:
            return is_known(reveal(self.arguments[name]))
        blocks = self.blocks[name]
        return blocks.is_counted and all(body.is_known(each) for body in blocks.bodies for each in body.names)

    @property
    def names(self) -> list[str]:
        return [*self.arguments, *self.blocks]


class Blocks(Struct):
    """The nested blocks of one type."""

    bodies: Sequence[Body]
    # Each of these stands for as many as a collection has that is not known.
    templates: Sequence[Body] = ()
    # Those up to the first template, at which Terraform stops for as long as it is unknown.
    validated: Sequence[Body] = ()

    @property
    def is_counted(self) -> bool:
        return not self.templates


class Refusal(Struct, frozen=True):
    cause: Cause
    # From the top of the type to the name at fault. For NONE_OF, to the block that has none.
    path: _Path = ()
    # The block that holds that name.
    body: Body | None = None
    # For a rule, the other names or the breach. For a type, why the value does not fit.
    detail: Any = None
    # The value at fault, which may be a secret.
    value: Value = None
    # Set within a dynamic block that may have no element.
    may_be_idle: bool = False

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for one refusal under two releases."""
        others = self.detail if self.cause in (Cause.CONFLICT, Cause.COMPANION) else None
        return self.cause, self.path, others, None if self.value is None else fingerprint(self.value)


class Check(Struct, frozen=True):
    """Checks one evaluation of one block."""

    kind: str
    top: Body
    # The block's own arguments and nested blocks whose values are to be looked at.
    names: Collection[str]
    # Whether an instance is planned. The older plugin SDK does not validate what is partly unknown until then.
    is_plan: bool

    def against_schema(self, schema: Attribute | None) -> Iterator[Refusal]:
        if schema is None:
            return iter([Refusal(Cause.NO_TYPE, (), self.top)])
        found = (refusal for visit in self._visits(schema, self.top, ()) for refusal in self._by_schema(visit))
        if self.is_plan:
            return found
        # Validation reads the names in a dynamic block whose collection is unknown, and none of its values.
        named = (each for each in found if not each.may_be_idle or each.cause in _OF_NAMES)
        return (replace(each, may_be_idle=False) for each in named)

    def against_rules(self, schema: Attribute | None) -> Iterator[Refusal]:
        visits = self._visits(schema, self.top, ()) if schema else ()
        return (refusal for visit in visits if visit.is_validated for refusal in self._by_rules(visit))

    def _visits(
        self, block: Attribute, body: Body, path: _Path, around: _Visit | None = None, is_template: bool = False
    ) -> Iterator[_Visit]:
        is_validated = not around or (
            around.is_validated and (self.is_plan or bool(around.path) or self.top.is_known(path[0]))
        )
        yield (
            visit := _Visit(block, body, path, around, is_validated, is_template or bool(around and around.is_template))
        )
        for name in body.names if path else self.names:
            if not (part := block.parts.get(name)) or not part.parts:
                continue
            if name in body.blocks and part.takes_blocks:
                blocks = body.blocks[name]
                for inner in (*blocks.bodies, *blocks.templates) if self.is_plan else blocks.validated:
                    yield from self._visits(part, inner, (*path, name), visit, inner in blocks.templates)
            elif name in body.arguments and not part.is_block:
                for element in _objects(_converted(body.arguments[name], part.type), part.facts.type):
                    yield from self._visits(part, Body(None, element, {}), (*path, name), visit)

    def _by_schema(self, visit: _Visit) -> Iterator[Refusal]:
        block, body = visit.block, visit.body
        # Converting an argument's value has already checked the objects in it.
        if body.origin is None:
            return
        for name in body.names if visit.path else self.names:
            if not (part := block.parts.get(name)):
                yield visit.refusal(Cause.NO_ARGUMENT if name in body.arguments else Cause.NO_BLOCK, name)
            elif name in body.blocks:
                yield from self._of_blocks(visit, name, part)
            elif part.takes_blocks and body.is_json:
                continue
            elif part.is_block:
                yield visit.refusal(Cause.IS_BLOCK, name)
            else:
                yield from self._of_argument(visit, name, part)
        # Terraform asks for a provider's missing settings, and the environment may give them.
        for name, part in block.parts.items() if body.is_whole else ():
            is_absent = part.facts.use == "required" and name not in body.arguments and name not in body.blocks
            if is_absent and (part.is_block or self.kind != PROVIDER_BLOCK):
                yield visit.refusal(Cause.TOO_FEW if part.is_block else Cause.MISSING, name)

    def _of_blocks(self, visit: _Visit, name: str, part: Attribute) -> Iterator[Refusal]:
        blocks, facts = visit.body.blocks[name], part.facts
        if not part.takes_blocks:
            yield visit.refusal(Cause.IS_ARGUMENT, name)
        elif facts.use == "output" and blocks.bodies and visit.is_validated:
            yield visit.refusal(Cause.READ_ONLY, name)
        elif blocks.is_counted and len(blocks.bodies) < facts.least:
            yield visit.refusal(Cause.TOO_FEW, name)
        elif blocks.is_counted and 0 < facts.most < len(blocks.bodies):
            yield visit.refusal(Cause.TOO_MANY, name)

    def _of_argument(self, visit: _Visit, name: str, part: Attribute) -> Iterator[Refusal]:
        value, facts = visit.body.arguments[name], part.facts
        plain = reveal(value)
        if plain is None:
            if facts.use == "required" and visit.is_validated and self.kind != PROVIDER_BLOCK:
                yield visit.refusal(Cause.MISSING, name)
            return
        if facts.use == "output" and visit.is_validated and not (self.is_plan and isinstance(plain, Unknown)):
            yield visit.refusal(Cause.READ_ONLY, name)
        elif error := _misfit(plain, part.type):
            shallow = _misfit(plain, _without_objects(part.type))
            yield visit.refusal(Cause.WRONG_TYPE if shallow else Cause.WRONG_OBJECT, name, shallow or error)
        elif self._is_kept(part) and any(mark.kind is MarkKind.EPHEMERAL for mark in marks_within([value])):
            yield visit.refusal(Cause.EPHEMERAL, name)

    def _is_kept(self, part: Attribute) -> bool:
        is_passing = self.kind == PROVIDER_BLOCK or self.kind.startswith("ephemeral.")
        return not is_passing and not _has_write_only(part)

    def _by_rules(self, visit: _Visit) -> Iterator[Refusal]:
        body = visit.body
        for group in visit.block.rules.needs if visit.block.rules else ():
            if all(visit.is_set(other) is False for other in group):
                yield Refusal(Cause.NONE_OF, visit.path, visit.written, group, may_be_idle=visit.is_template)
        for name in body.names:
            if not (part := visit.block.parts.get(name)) or not (rules := part.rules):
                continue
            if (rules.is_refused or rules.conflicts or rules.requires) and visit.is_set(".".join((*visit.path, name))):
                found = [(Cause.RESERVED, "")] if rules.is_refused else []
                found += [(Cause.CONFLICT, other) for other in rules.conflicts if visit.is_set(other)]
                found += [(Cause.COMPANION, other) for other in rules.requires if visit.is_set(other) is False]
                if self.is_plan or visit.path or body.is_known(name):
                    yield from (visit.refusal(cause, name, other) for cause, other in found)
            if name in body.arguments and (visit.path or name in self.names) and not part.parts:
                value = _converted(body.arguments[name], part.type)
                members = value if isinstance(value, tuple | SetValue) else (value,)
                for member in members if self.is_plan or is_known(value) else ():
                    if breach := rules.breach(member):
                        yield visit.refusal(Cause.VALUE, name, breach, member)


class _Visit(Struct, frozen=True):
    block: Attribute
    body: Body
    path: _Path
    around: _Visit | None
    # Whether the provider looks at it in this phase.
    is_validated: bool
    is_template: bool

    @property
    def written(self) -> Body:
        """The nearest that is a block in the files, and no object in a value."""
        return self.around.written if self.body.origin is None and self.around else self.body

    def refusal(self, cause: Cause, name: str, detail: object = None, value: Value = None) -> Refusal:
        return Refusal(cause, (*self.path, name), self.written, detail, value, self.is_template)

    def is_set(self, dotted: str) -> bool | None:
        """None where that is not known. The path starts at the top, and keeps to the blocks around this one."""
        path = tuple(dotted.split("."))
        if path[: len(self.path)] != self.path or path == self.path:
            return self.around.is_set(dotted) if self.around else None
        return _is_set(self.body, path[len(self.path) :])


def _is_set(body: Body, path: _Path) -> bool | None:
    name, rest = path[0], path[1:]
    if name in body.blocks:
        blocks = body.blocks[name]
        if not blocks.is_counted or (rest and len(blocks.bodies) > 1):
            return None
        return _is_set(blocks.bodies[0], rest) if rest and blocks.bodies else bool(blocks.bodies)
    if (value := reveal(body.arguments.get(name))) is None:
        return False if body.is_whole else None
    # Providers differ in whether an empty collection counts.
    is_empty = isinstance(value, tuple | SetValue | Mapping) and not value
    return None if rest or is_empty or isinstance(value, Unknown) else True


def _has_write_only(part: Attribute) -> bool:
    return part.facts.write_only or any(map(_has_write_only, part.parts.values()))


def _misfit(value: Value, wanted: Type) -> EvaluationError | None:
    try:
        convert(value, wanted)
    except EvaluationError as error:
        return error
    return None


def _converted(value: Value, wanted: Type) -> Value:
    """Null where it does not fit, which is a refusal of its own."""
    try:
        converted = convert(reveal(value), wanted)
        return dict(converted) if isinstance(converted, Mapping) else converted
    except EvaluationError:
        return None


def _without_objects(wanted: Type) -> Type:
    if isinstance(wanted, ObjectType):
        return ObjectType({})
    return (
        type(wanted)(_without_objects(wanted.element)) if isinstance(wanted, ListType | SetType | MapType) else wanted
    )


def _objects(value: Value, type: str) -> list[dict[str, Value]]:
    if type == "object":
        return [value] if isinstance(value, dict) else []
    members = value.values() if isinstance(value, dict) else value if isinstance(value, tuple | SetValue) else ()
    return [each for member in members for each in _objects(member, type.partition("/")[2])]


def read_refusals(schema: Attribute | None, steps: Traversal) -> Iterator[Refusal]:
    """For the steps that a reference takes from one instance. `detail` counts those up to the one at fault."""
    holder, path = schema, list[str]()
    type = schema.facts.type if schema else ""
    for count, step in enumerate(steps, 1):
        outer, _, inner = type.partition("/")
        name = step.value if isinstance(step, Key) else step
        if not holder or outer == "dynamic" or (step is Dynamic.SPLAT and outer not in ("list", "set")):
            return
        if outer == "object":
            if not isinstance(name, str):
                # An index into the resource itself is a fault of its own.
                if path and isinstance(name, int):
                    yield Refusal(Cause.WRONG_STEP, tuple(path), detail=count, value=outer)
                return
            path.append(name)
            if not (holder := holder.parts.get(name)):
                yield Refusal(Cause.NO_ATTRIBUTE, tuple(path), detail=count)
                return
            type = holder.facts.type
        elif outer == "map" or step is Dynamic.SPLAT or (outer == "list" and not isinstance(step, str)):
            type = inner
        else:
            yield Refusal(Cause.WRONG_STEP, tuple(path), detail=count, value=outer)
            return
