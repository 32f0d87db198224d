"""Values as the state holds them and as the plan sees them, spelled so that the two can be compared.

An attribute that a block sets gives the value that it is set to. One that the provider computes stays a symbol, under
the address that its object has in the head, unless the plan leaves it unknown.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple, Protocol

from bot.diff.forecast import Forecast
from bot.diff.plan.actions import Pending
from bot.diff.plan.lifecycle import is_ignored
from bot.diff.plan.substitution import Substitution
from bot.hcl import operators, terms
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.values import EvaluationError, Unknown, Value, fingerprint, is_known
from bot.providers.answers import Answer, ArgumentPath
from bot.providers.catalogue import ID_ARGUMENTS
from bot.terraform.addresses import Address, SomeKey
from bot.terraform.config.inputs import Input
from bot.terraform.eval.expansion import key_value
from bot.terraform.eval.root import Instance, Root
from bot.terraform.eval.scope import Managed


class Facts(Protocol):
    """What the plan knows of the head's objects."""

    def predecessor(self, instance: Instance) -> Instance | None: ...

    def renews(self, instance: Instance) -> Answer: ...

    def leaves_unknown(self, instance: Instance, attribute: ArgumentPath) -> Answer: ...

    def defers(self, address: Address, arguments: Value) -> Answer: ...


class SomeInstance(NamedTuple):
    """The symbol of the key of an instance that stays, where the keys cannot be computed."""

    digest: bytes


class Renames:
    """How the head's names for things stand to the base's."""

    def __init__(self, forecast: Forecast) -> None:
        self.base, self.head = forecast.base, forecast.head
        self._pairs = [(outcome.instance, outcome.successor) for outcome in forecast.outcomes if outcome.successor]
        self._defaults: dict[str, tuple[Value, Value]] = {}

    @cached_property
    def addresses(self) -> dict[Address, Address]:
        return {old.address: new.address for old, new in self._pairs if old.address != new.address}

    @cached_property
    def keys(self) -> dict[Value, Value]:
        """An instance that stays keeps its key, though the collection that the key comes from changes."""
        found: dict[Value, Value] = {}
        for old, new in self._pairs:
            keys = old.address[-1].key, new.address[-1].key
            if isinstance(keys[0], SomeKey) and isinstance(keys[1], SomeKey):
                before, after = map(key_value, keys)
                if isinstance(before, Unknown) and isinstance(after, Unknown) and before.op == after.op == "key":
                    found[after] = found.setdefault(before, Unknown.of(SomeInstance(fingerprint(before))))
        return found

    def variable(self, term: Unknown) -> tuple[Value, Value]:
        """A variable of a published module at both commits, for a caller who changes nothing."""
        name = term.symbol.name if isinstance(term.symbol, Input) else ""
        if name not in self._defaults:
            old, new = (_default(root, name.removeprefix("var.")) for root in (self.base, self.head))
            values: tuple[Value, Value] = term, term
            if new and self.base.top.is_complete and name.removeprefix("var.") not in self.base.scope.module.variables:
                values = term, new[0]
            elif old and new and fingerprint(old) != fingerprint(new):
                is_set = Unknown.of(Input(f"whether {name} is set"))
                values = terms.conditional(is_set, term, old[0]), terms.conditional(is_set, term, new[0])
            self._defaults[name] = values
        return self._defaults[name]


class _View(Substitution):
    def __init__(self, root: Root, renames: Renames) -> None:
        super().__init__()
        self.root, self.renames = root, renames

    def arguments(self, instance: Instance) -> dict[str, Value]:
        seen = ((name, self(value)) for name, value in instance.arguments.items())
        return {name: value for name, value in seen if value is not None}

    def term(self, term: Unknown) -> Value:
        subject, path = traversed(term)
        if isinstance(subject.symbol, Managed):
            instance = self.root.instances.get(subject.symbol.address)
            if instance and not instance.is_module:
                return self.attribute(instance, path)
            return self.symbol(subject.symbol.address, path)
        if subject.op.startswith("data."):
            return self.lookup(subject, path)
        if term.op == "instances":
            # That the instances are listed does not read any of them.
            repetition, block = term.args
            return Unknown(term.op, (self(repetition), self._listed(block)))
        if term.op == "key" and term in self.renames.keys:
            return self.renames.keys[term]
        if term.op in ("unread", "decrypted") and isinstance(term.args[0], str):
            # Nothing is concluded from a file that could not be read, not even from its having changed.
            return Unknown(term.op, tuple(map(self, term.args[1:])))
        if isinstance(term.symbol, Input) and self.root.published and term.symbol.name.startswith("var."):
            return self.renames.variable(term)[self.root is self.renames.head]
        return super().term(term)

    def attribute(self, instance: Instance, path: ArgumentPath) -> Value:
        if path == ("id",):
            path = (ID_ARGUMENTS.get(instance.block.name.kind, "id"),)
        value = _written(instance, path)
        return self.symbol(instance.address, path) if value is None else self(value)

    def symbol(self, address: Address, path: ArgumentPath) -> Value:
        return _taken(Unknown.of(Managed(address)), path)

    def lookup(self, source: Unknown, path: ArgumentPath) -> Value:
        """What a data source waits for has no part in its value."""
        arguments, alias, *_ = source.args
        given = arguments.get(str(path[0])) if isinstance(arguments, dict) and len(path) == 1 else None
        return self(given) if isinstance(given, str) else _taken(Unknown(source.op, (self(arguments), alias)), path)

    def _listed(self, block: Value) -> Value:
        is_managed = isinstance(block, Unknown) and isinstance(block.symbol, Managed)
        return self.symbol(block.symbol.address, ()) if is_managed else block  # type: ignore[union-attr]


class Prior(_View):
    """A value of the base."""

    def symbol(self, address: Address, path: ArgumentPath) -> Value:
        return super().symbol(self.renames.addresses.get(address, address), path)


class Planned(_View):
    """A value of the head."""

    def __init__(self, prior: Prior, facts: Facts) -> None:
        super().__init__(prior.renames.head, prior.renames)
        self._prior, self._facts = prior, facts

    def attribute(self, instance: Instance, path: ArgumentPath) -> Value:
        old = self._facts.predecessor(instance)
        if old and path and is_ignored(instance.block, path) and not self._facts.renews(instance):
            return self._prior.attribute(old, path)
        if _written(instance, path) is None and (waits := self._facts.leaves_unknown(instance, path)):
            return Unknown.of(Pending(instance.address, path, waits is Answer.YES))
        return super().attribute(instance, path)

    def lookup(self, source: Unknown, path: ArgumentPath) -> Value:
        arguments = source.args[0]
        is_given = isinstance(arguments, dict) and path and path[0] in arguments
        address = source.symbol
        if isinstance(address, tuple) and not is_given and (waits := self._facts.defers(address, self(arguments))):
            return Unknown.of(Pending(address, path, waits is Answer.YES and bool(path)))
        return super().lookup(source, path)


def traversed(term: Unknown) -> tuple[Unknown, ArgumentPath]:
    """Takes `a.b[0].c` apart into `a` and the steps."""
    path: list[str | int] = []
    while term.op in ("get", "lookup") and len(term.args) > 1:
        holder, step = term.args[:2]
        is_plain = term.op == "get" or (isinstance(holder, Unknown) and isinstance(holder.symbol, Managed))
        if not is_plain or not isinstance(holder, Unknown) or not isinstance(step, str | int):
            break
        term = holder
        path.append(step)
    return term, tuple(reversed(path))


def _taken(value: Value, path: ArgumentPath) -> Value:
    for step in path:
        value = operators.index(value, step)
    return value


def _written(instance: Instance, path: ArgumentPath) -> Value:
    """What the block sets there. A whole nested block does not count, since the provider adds to it."""
    try:
        value = _taken(instance.arguments, path) if path else None
    except EvaluationError:
        return None
    is_block = path and path[0] in instance.block.blocks and isinstance(value, Mapping | tuple)
    return None if is_block and not (is_known(value) and isinstance(path[-1], str) and len(path) > 1) else value


def _default(root: Root, name: str) -> tuple[Value] | None:
    variable = root.scope.module.variables.get(name)
    try:
        return variable.default if variable else None
    except (EvaluationError, HclSyntaxError):
        return None
