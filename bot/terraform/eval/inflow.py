"""Gives a root the values of the outputs that it reads from other roots, as far as their files give them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Protocol

from bot.hcl.evaluation.substitution import Substitution
from bot.hcl.values import LazyObject, SetValue, Unknown, Value, is_known, symbols
from bot.terraform.config.declarations import Resource
from bot.terraform.config.inputs import InputValue
from bot.terraform.eval.remote_outputs import READERS, state_read
from bot.terraform.eval.root import Root
from bot.terraform.eval.states import State, placing
from bot.terraform.eval.symbols import Managed


class Outputs(Protocol):
    """The outputs of the other roots, at one commit. A source is a state, or the directory of a wrapped root."""

    def value(self, source: State | str, name: str) -> Value:
        """Null if nothing is known of it."""

    def version(self, source: State | str) -> str:
        """Empty unless the two commits are given different values from there."""

    @property
    def differ(self) -> bool:
        """Whether any source has a version."""


def connected(root: Root, outputs: Outputs) -> Root:
    """Nothing is looked up until an output is evaluated."""
    root.environment.remote_outputs = partial(_of_data_source, root, outputs)
    root.environment.has_other_outputs = outputs.differ
    if producers := root.description.producers:
        flowing, given = _Dependencies(outputs, producers), root.inputs.given
        for name in given.keys() & root.description.inputs.keys():
            given[name] = InputValue(partial(_applied, flowing, given[name].value), given[name].site)
    return root


def _applied(substitution: Substitution, value: Callable[[], Value]) -> Value:
    return substitution(value())


def _of_data_source(root: Root, outputs: Outputs, block: Resource, term: Unknown) -> Value:
    """`term` is an attribute of an instance of the block."""
    kind, (instance, attribute) = block.name.kind.removeprefix("data."), term.args
    # With depends_on, the data source may be read only during the apply.
    if attribute not in READERS.get(kind, ()) or "depends_on" in block.arguments or not isinstance(instance, Unknown):
        return term
    arguments = instance.args[0]
    state = state_read(root, kind, arguments) if isinstance(arguments, Mapping) else None
    term = _of_its_state(instance, attribute).twin(term.element, term.type)
    return _whole(outputs, state, term) if state else term


def _of_its_state(instance: Unknown, attribute: Value) -> Unknown:
    """The outputs are the same however the state is reached. What names a resource stays, as it may defer the read."""
    arguments, *rest = instance.args
    if isinstance(arguments, dict) and isinstance(config := arguments.get("config"), dict):
        waiting = {name: value for name, value in config.items() if any(map(_is_managed, symbols(value)))}
        kept = Unknown(
            instance.op, (arguments | {"config": placing(arguments.get("backend"), config) | waiting}, *rest)
        )
        kept.symbol, instance = instance.symbol, kept
    return Unknown("get", (instance, attribute))


def _is_managed(symbol: object) -> bool:
    return isinstance(symbol, Managed)


class _Dependencies(Substitution):
    """Puts the outputs in the place of a wrapper's `dependency.NAME.outputs`."""

    def __init__(self, outputs: Outputs, producers: frozenset[str]) -> None:
        super().__init__()
        self._outputs, self._producers = outputs, producers

    def term(self, term: Unknown) -> Value:
        match term.op, term.args:
            case "get", (Unknown(op="dependency", args=(str(unit),)), "outputs") if unit in self._producers:
                return _whole(self._outputs, unit, term)
            case "get", (
                Unknown(op="get", args=(Unknown(op="dependency", args=(str(unit),)), "outputs")) as whole,
                key,
            ):
                return _output(self._outputs, unit, whole, key) if unit in self._producers else term
        return super().term(term)


def _whole(outputs: Outputs, source: State | str, term: Unknown) -> Unknown:
    """The state may hold more than the files declare, so all its outputs together stay a term."""
    element = partial(_output, outputs, source, term)
    version = outputs.version(source)
    return Unknown("outputs", (term, version), element) if version else term.twin(element, term.type)


def _output(outputs: Outputs, source: State | str, whole: Unknown, name: Value) -> Value:
    term = Unknown("get", (whole, name))
    # A state keeps no output that is null.
    value = outputs.value(source, name) if isinstance(name, str) else None
    return term if value is None else known_part(value, term)


def known_part(value: Value, term: Unknown) -> Value:
    """The value, with a part of `term` for each part that is unknown or sensitive, and so only its own root's."""
    if isinstance(value, dict | LazyObject):
        entries = {key: known_part(value[key], Unknown("get", (term, key))) for key in value}
        return type(value)(entries) if isinstance(value, dict) else entries
    if isinstance(value, tuple):
        return type(value)(known_part(member, Unknown("get", (term, at))) for at, member in enumerate(value))
    if isinstance(value, SetValue) and is_known(value):
        return value
    return term if isinstance(value, Unknown | SetValue) else value
