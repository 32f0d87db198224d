"""What a change to a module's variables, outputs and conditions means for its release."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from bot.analyzers.changes.values import shown_value
from bot.analyzers.drafts.drafting import PART
from bot.analyzers.faults.interfaces import interface_breaks
from bot.findings import Place, code
from bot.forecasts.release import Bump, Reason
from bot.hcl.syntax import Binary, Call, Expression, Literal, TupleOf
from bot.hcl.syntax.traversals import traversals
from bot.hcl.values import EvaluationError
from bot.hcl.values.retyping import Retyping
from bot.hcl.values.types import ANY
from bot.redaction import MASK
from bot.terraform.config.declarations import Argument, Declaration, InputVariable
from bot.terraform.config.files import Site
from bot.terraform.config.module import Module

_CONDITIONS = ("precondition", "postcondition")
_EMPTY = '""'


class Interface:
    """One module at both commits."""

    def __init__(self, directory: str, old: Module, new: Module) -> None:
        self._directory, self._old, self._new = directory, old, new

    def reasons(self) -> Iterator[Reason]:
        old, new = self._old, self._new
        for text, (site, is_old) in interface_breaks(old, new):
            place = Place(site.path, site.line, "base" if is_old else "head")
            yield Reason(Bump.MAJOR, text.replace(PART, ""), self._directory, place)
        for name, variable in new.variables.items():
            if name in old.variables:
                # A type or a default that Terraform refuses is a finding.
                with suppress(EvaluationError):
                    yield from self._of_variable(code(name), old.variables[name], variable)
            elif "default" in variable.arguments:
                yield self._reason(Bump.MINOR, f"The variable {code(name)} is new and optional.", variable.site)
        for name, output in new.outputs.items():
            if name in old.outputs:
                yield from self._of_conditions(f"The output {code(name)}", old.outputs[name], output)
            else:
                yield self._reason(Bump.MINOR, f"The output {code(name)} is new.", output.site)
        for address, resource in new.resources.items():
            if address in old.resources:
                yield from self._of_conditions(code(address), old.resources[address], resource)

    def _reason(self, bump: Bump, text: str, site: Site, sure: bool = True) -> Reason:
        return Reason(bump, text, self._directory, Place(site.path, site.line), sure)

    def _of_variable(self, name: str, was: InputVariable, now: InputVariable) -> Iterator[Reason]:
        if was.block is now.block and len(was.layers) == len(now.layers) == 1:
            return
        yield from self._of_default(name, was, now)
        yield from self._of_validations(name, was, now)
        if was.is_nullable and not now.is_nullable:
            fate = "takes the default for" if "default" in now.arguments else "refuses"
            yield self._reason(Bump.MAJOR, f"The variable {name} now {fate} `null`.", now.arguments["nullable"].site)
        if Retyping(was.type, now.type).has_other_defaults:
            yield self._reason(Bump.MAJOR, f"An optional attribute of {name} has another default.", now.site)
        elif was.type in (None, ANY) and now.type not in (None, ANY):
            text = f"The variable {name} accepted any value, and now has a type."
            yield self._reason(Bump.MAJOR, text, now.arguments["type"].site, sure=False)
        elif was.type != now.type:
            yield self._reason(Bump.MINOR, f"The type of the variable {name} changes.", now.site)

    def _of_default(self, name: str, was: InputVariable, now: InputVariable) -> Iterator[Reason]:
        written = was.arguments.get("default"), now.arguments.get("default")
        if not written[1]:
            return
        if not written[0]:
            yield self._reason(Bump.MINOR, f"The variable {name} is now optional.", written[1].site)
            return
        before, after = was.valid_default, now.valid_default
        # Another default of an attribute is a reason of its own.
        if written[0].expression == written[1].expression or not now.has_other_default(was):
            return
        old, new = ("null" if side and side[0] is None else side and shown_value(side[0]) for side in (before, after))
        is_shown = old is not None and new is not None and MASK not in (old, new)
        values = f" from {code(old or _EMPTY)} to {code(new or _EMPTY)}" if is_shown else ""
        yield self._reason(Bump.MAJOR, f"The default of {name} changes{values}.", written[1].site)

    def _of_validations(self, name: str, was: InputVariable, now: InputVariable) -> Iterator[Reason]:
        before, after = _conditions(was, "validation"), _conditions(now, "validation")
        added = _not_implied(after, before)
        is_rewritten = bool(added and _not_implied(before, after)) and len(after) <= len(before)
        if is_rewritten:
            text = f"A validation of {name} changes, and may refuse values that it accepted."
            yield self._reason(Bump.MAJOR, text, added[0].site, sure=False)
        elif added:
            text = f"The variable {name} has a {'stricter' if len(after) <= len(before) else 'new'} validation."
            yield self._reason(Bump.MAJOR, text, added[0].site)
        elif _not_implied(before, after):
            yield self._reason(Bump.MINOR, f"The variable {name} accepts values that it refused.", now.site)

    def _of_conditions(self, name: str, was: Declaration, now: Declaration) -> Iterator[Reason]:
        for kind in _CONDITIONS if was.block is not now.block else ():
            for condition in _not_implied(_conditions(now, kind), _conditions(was, kind)):
                # One that guards a new variable is part of the feature, which no caller uses yet.
                names = {str(steps[1]) for steps in traversals(condition.expression) if steps[0] == "var" and steps[1:]}
                if names <= self._old.variables.keys():
                    yield self._reason(Bump.MAJOR, f"{name} has a new {kind}.", condition.site, sure=False)


def _conditions(block: Declaration, kind: str) -> list[Argument]:
    holders = (block, *block.blocks.get("lifecycle", ()))
    rules = (rule for holder in holders for rule in holder.blocks.get(kind, ()))
    return [rule.arguments["condition"] for rule in rules if "condition" in rule.arguments]


def _not_implied(conditions: list[Argument], by: list[Argument]) -> list[Argument]:
    return [each for each in conditions if not any(_implies(other.expression, each.expression) for other in by)]


def _implies(first: Expression, second: Expression) -> bool:
    """Whether the second condition surely holds where the first does. It knows the usual ways to loosen one."""
    match first, second:
        case _ if first == second:
            return True
        case Binary("||", left, right), _:
            return _implies(left, second) and _implies(right, second)
        case _, Binary("&&", left, right):
            return _implies(first, left) and _implies(first, right)
        case _, Binary("||", left, right) if _implies(first, left) or _implies(first, right):
            return True
        case Binary("&&", left, right), _:
            return _implies(left, second) or _implies(right, second)
        case Call("contains", (TupleOf(few), value)), Call("contains", (TupleOf(many), other)):
            return value == other and all(item in many for item in few)
        case Binary(sign, value, Literal(int(old))), Binary(same, other, Literal(int(new))):
            is_wider = new <= old if sign in (">", ">=") else sign in ("<", "<=") and new >= old
            return (sign, value) == (same, other) and is_wider
    return False
