"""The values that pass from the outputs of one root to the roots that read them."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from bot.diff.estate import Estate
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.values import EvaluationError, Unknown, Value, fingerprint
from bot.limits import LimitExceeded
from bot.terraform.eval.inflow import known_part
from bot.terraform.eval.root import Root
from bot.terraform.eval.scope import ModuleScope
from bot.terraform.eval.states import State

_OUTPUT = Unknown("output", ())


class Flow:
    """An output that the change alters is unknown to its readers, until they are analysed for that very change."""

    def __init__(self, estates: tuple[Estate, Estate]) -> None:
        self._estates = estates
        self._values: dict[tuple[State | str, str], tuple[Value, Value]] = {}
        self._scopes: dict[Root, ModuleScope] = {}
        # The roots whose readers see each commit's own values.
        self.renewed: Collection[str] = ()

    def values(self, source: State | str, name: str) -> tuple[Value, Value]:
        """At the base and at the head."""
        if (source, name) not in self._values:
            old, new = (self._value(estate, source, name) for estate in self._estates)
            self._values[source, name] = old, new
        return self._values[source, name]

    def is_renewed(self, source: State | str) -> bool:
        producer = self._estates[1].producer(source) if self.renewed else None
        return producer is not None and producer.path in self.renewed

    def is_new(self, source: State | str, name: str) -> bool:
        producer = self._estates[0].producer(source)
        return not producer or (producer.top.is_complete and name not in producer.scope.module.outputs)

    def _value(self, estate: Estate, source: State | str, name: str) -> Value:
        with suppress(LimitExceeded, HclSyntaxError, EvaluationError):
            if root := estate.evaluating(source, name):
                if root not in self._scopes:
                    self._scopes[root] = _scope(root)
                return root.environment.budget.run(given_output, self._scopes[root], name)
        return None


class Side(Struct, frozen=True):
    """The Outputs of one of the two commits."""

    flow: Flow
    is_head: bool

    def value(self, source: State | str, name: str) -> Value:
        old, new = self.flow.values(source, name)
        if fingerprint(old) == fingerprint(new) or (old is None and self.flow.is_new(source, name)):
            return new
        return (new if self.is_head else old) if None not in (old, new) and self.flow.is_renewed(source) else None

    def version(self, source: State | str) -> str:
        return ("head" if self.is_head else "base") if self.flow.is_renewed(source) else ""

    @property
    def differ(self) -> bool:
        return bool(self.flow.renewed)


def given_output(scope: ModuleScope, name: str) -> Value:
    """As much of an output as the files give, or null if they give nothing."""
    value = known_part(scope.outputs[name], _OUTPUT)
    return None if value is _OUTPUT else value


def _scope(root: Root) -> ModuleScope:
    """A pipeline that sets one of the root's variables may as well override the default of another."""
    inputs, variables = root.inputs, root.scope.module.variables
    if all("default" in block.arguments or name in inputs.given for name, block in variables.items()):
        return root.scope
    return ModuleScope(root.top, replace(root.environment, inputs=replace(inputs, hidden=Unknown("unread", ()))))
