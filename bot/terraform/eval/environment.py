"""What all module instances of a root share in one phase."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from functools import cached_property, partial

from msgspec import Struct, field

from bot.hcl.evaluation.memo import Memo
from bot.hcl.evaluation.scope import Function, Phase
from bot.hcl.evaluation.substitution import terms_in
from bot.hcl.functions import FORMS, STANDARD, functions_for
from bot.hcl.functions.files import IsMissed
from bot.hcl.functions.lengths import with_known_lengths
from bot.hcl.messages import Message
from bot.hcl.values import EvaluationError, Unknown, Value
from bot.hcl.values.budget import Budget
from bot.terraform.config.declarations import Resource
from bot.terraform.config.files import join
from bot.terraform.config.inputs import Input, Inputs
from bot.terraform.config.language.schema import near_miss
from bot.terraform.config.module import Module
from bot.terraform.eval.configured import PlannedAttribute
from bot.terraform.eval.symbols import attribute_read
from bot.terraform.eval.workdir import WorkingDirectory

_REPLACED_FUNCTIONS = {"list": "tolist([…])", "map": "tomap({…})"}


class Environment(Struct, dict=True):
    workdir: WorkingDirectory
    # None where the callers are unknown, and with them every variable.
    inputs: Inputs | None
    workspace: str | None = None
    budget: Budget = field(default_factory=Budget)
    phase: Phase = Phase.APPLY
    # As `Scope.waits`.
    waits: Callable[[Value], bool] | None = None
    is_missed: IsMissed | None = None
    # Its inputs are less known than the root's own, so a path that it cannot compute says nothing.
    is_supposed: bool = False
    # The attributes of a block that its provider marks. Only the whole module tree tells which release that is.
    sensitive_attributes: Callable[[Module, Resource], Collection[str]] = lambda *_: ()
    planned_attribute: Callable[[Module, Resource, str], PlannedAttribute] = lambda *_: PlannedAttribute()
    # What is known of an attribute of a data source, which may hold the outputs of another root.
    remote_outputs: Callable[[Resource, Unknown], Value] = lambda _, term: term
    # Whether those outputs may have other values at the other commit.
    has_other_outputs: bool = False
    memo: Memo = field(default_factory=Memo)

    @cached_property
    def functions(self) -> Mapping[str, Function]:
        files = self.workdir.without_patterns() if self.is_supposed else self.workdir
        if self.phase is not Phase.APPLY:
            checked = functions_for(files, self.is_missed or (lambda *_: False), _CheckedFunctions)
            return _CheckedFunctions(self.memo.watching(checked))
        functions = functions_for(files)

        def abspath(*paths: Value) -> Value:
            if isinstance(self.cwd, str) and len(paths) == 1 and isinstance(paths[0], str):
                return join(self.cwd, paths[0])
            return functions["abspath"](*paths)

        return self.memo.watching(functions | {"abspath": abspath}) | _WHEN_APPLIED

    @property
    def cwd(self) -> Value:
        """The value of `path.cwd`. No fault may rest on where the repository is checked out."""
        is_in_place = self.phase is Phase.APPLY and self.inputs is not None and not self.workdir.is_copy
        return self.workdir.absolute if is_in_place else Unknown.of(Input("path.cwd"))


class _CheckedFunctions(dict[str, Function]):
    """The languages keep gaining functions, so only a name that is close to a known one is surely none."""

    def get(self, name: str, default: None = None) -> Function | None:  # type: ignore[override]
        if name in self or name in FORMS or "::" in name:
            return super().get(name)
        if name in _REPLACED_FUNCTIONS:
            return partial(_fail, Message("it was replaced by {}", _REPLACED_FUNCTIONS[name]), "Error in function call")
        meant = near_miss(name, dict.fromkeys([*self, *FORMS]))
        reason = Message("there is no such function, only {}", meant)
        return partial(_fail, reason, "Call to unknown function") if meant else None


def _nonsensitive(*values: Value) -> Value:
    """The argument that is later put in an attribute's place has its marks still, so this stays a term around it."""
    result = STANDARD["nonsensitive"](*values)
    if isinstance(result, Unknown) and any(map(attribute_read, terms_in(result))):
        return Unknown("nonsensitive", (result,)).twin(result.element, result.type)
    return result


_WHEN_APPLIED = {**with_known_lengths(STANDARD), "nonsensitive": _nonsensitive}


def _fail(reason: Message, title: str, *_: Value) -> Value:
    raise EvaluationError(reason, title)
