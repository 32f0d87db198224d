"""A reference to another block's argument, such as `aws_s3_bucket.logs.bucket`, gives what that argument is set to."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from msgspec import Struct

from bot.diff.outcome import Pending
from bot.hcl.evaluation.substitution import Substitution
from bot.hcl.values import SCALAR_TYPES, EvaluationError, Fold, Unknown, Value, is_known, operators, terms
from bot.hcl.values.marks import conceal, mark, unmark
from bot.hcl.values.picks import PICK, picked
from bot.providers.answers import ArgumentPath
from bot.providers.catalogue import ID_ARGUMENTS, SYNONYMS
from bot.terraform.addresses import Address, is_concrete
from bot.terraform.eval.instances import Instance
from bot.terraform.eval.root import Root
from bot.terraform.eval.symbols import Managed

_STEPS = ("get", "lookup")
_HOLDERS = ("conditional", "merge")


class SomeInstance(Struct, frozen=True):
    """The symbol of the key of an instance that stays, where the keys cannot be computed."""

    digest: bytes


class _DiffersByKey(Fold[bool]):
    """Whether the instances that one stands for may each have another value."""

    def _at_once(self, value: Value) -> bool | None:
        if type(value) is not Unknown:
            return False if type(value) in SCALAR_TYPES else None
        if isinstance(value.symbol, Managed | Pending):
            return not is_concrete(value.symbol.address)
        return True if value.op == "key" or isinstance(value.symbol, SomeInstance) else None

    def _combine(self, value: Value, parts: list[bool]) -> bool:
        return any(parts)


class Resolver(Substitution):
    """Resolves the attributes of one root's resources and data sources. What a provider computes stays a symbol."""

    def __init__(self, root: Root) -> None:
        super().__init__()
        self.root = root
        self._differs_by_key = _DiffersByKey()

    def arguments(self, instance: Instance, names: Iterable[str]) -> dict[str, Value]:
        seen = ((name, self(instance.argument(name))) for name in names)
        return {name: value for name, value in seen if value is not None}

    def term(self, term: Unknown) -> Value:
        if term.op == PICK:
            part = self(term.args[0])
            return picked(part, self(term.args[1])) if self._differs_by_key(part) else part
        subject, path = traversed(term) if term.op in _STEPS else (term, ())
        if isinstance(subject.symbol, Managed):
            instance = self.root.instances.get(subject.symbol.address)
            if instance and not instance.is_module:
                return self.attribute(instance, path)
            return self.symbol(subject.symbol.address, path)
        if subject.op.startswith("data."):
            return self.lookup(subject, path)
        if path and subject.op in _HOLDERS and (taken := _taken_within(subject, path)) is not None:
            return self(taken[0])
        match term.op == "instances" and term.args:
            case repetition, Unknown(symbol=Managed(address)):
                # To list the instances is not to read any of them.
                return Unknown(term.op, (self(repetition), self.symbol(address, ())))
        return super().term(term)

    def attribute(self, instance: Instance, path: ArgumentPath) -> Value:
        path = repeated_by(instance.block.name.kind, path)
        value = configured(instance, path)
        return self.symbol(instance.address, path) if value is None else self(value)

    def symbol(self, address: Address, path: ArgumentPath) -> Value:
        return _taken(Unknown.of(Managed(address)), path)

    def provider(self, source: Unknown) -> Value:
        """What tells the provider of a data source from others."""
        return source.args[1]

    def lookup(self, source: Unknown, path: ArgumentPath) -> Value:
        """What a data source waits for has no part in its value."""
        arguments = source.args[0]
        path = repeated_by(source.op.removeprefix("data."), path)
        given = arguments.get(str(path[0])) if isinstance(arguments, dict) and len(path) == 1 else None
        if isinstance(given, str | Unknown):
            return self(given)
        asked = Unknown(source.op, (self(arguments), self.provider(source)))
        asked.symbol = source.symbol
        return _taken(asked, path)


def traversed(term: Unknown) -> tuple[Unknown, ArgumentPath]:
    """Takes `a.b[0].c` apart into `a` and the steps."""
    path: list[str | int] = []
    while term.op in _STEPS and len(term.args) > 1:
        holder, step = term.args[:2]
        if not isinstance(holder, Unknown) or not isinstance(step, str | int):
            break
        if term.op == "lookup" and (not isinstance(holder.symbol, Managed) or len(term.args) > 2):
            break
        term = holder
        path.append(step)
    return term, tuple(reversed(path))


def configured(instance: Instance, path: ArgumentPath) -> Value:
    """What the block sets there. A whole nested block does not count, since the provider adds to it."""
    try:
        value = _taken(instance.argument(str(path[0])), path[1:]) if path else None
    except EvaluationError:
        return None
    is_block = path and path[0] in instance.block.blocks and isinstance(value, Mapping | tuple)
    return None if is_block and not (is_known(value) and isinstance(path[-1], str) and len(path) > 1) else value


def repeated_by(kind: str, path: ArgumentPath) -> ArgumentPath:
    repeated = {"id": ID_ARGUMENTS.get(kind, "id"), **SYNONYMS.get(kind, {})}
    return (repeated.get(str(path[0]), path[0]),) if len(path) == 1 else path


def _taken_within(holder: Unknown, path: ArgumentPath) -> tuple[Value] | None:
    """Where a whole object is passed on, an update to it matters only in the attribute that is read."""
    if not any(isinstance(part, Unknown) and isinstance(part.symbol, Managed) for part in holder.args):
        return None
    match holder.op, holder.args:
        case "conditional", _:
            return (terms.on_branches(holder, lambda branch: _taken(branch, path)),)
        case "merge", parts if len(kept := [p for p in parts if not isinstance(p, dict) or path[0] in p]) == 1:
            return (terms.or_failure(_taken, kept[0], path),)
    return None


def _taken(value: Value, path: ArgumentPath) -> Value:
    for step in path:
        whole, marks = unmark(value)
        value = conceal(mark(operators.index(whole, step), marks))
    return value
