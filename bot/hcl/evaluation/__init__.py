"""Expressions to values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from bot.hcl import syntax
from bot.hcl.evaluation import loops
from bot.hcl.evaluation.rewrites import rewritten
from bot.hcl.evaluation.scope import Function, Phase, Scope
from bot.hcl.evaluation.type_constraints import parse_type
from bot.hcl.messages import Message
from bot.hcl.values import (
    FAILURE,
    MARKED,
    SCALAR_TYPES,
    EvaluationError,
    LazyObject,
    MapValue,
    SetValue,
    Unknown,
    Value,
    describe,
    is_known,
    operators,
    terms,
    to_text,
)
from bot.hcl.values.budget import Budget, active_budget
from bot.hcl.values.contents import showing_contents, showing_defaults
from bot.hcl.values.conversion import (
    are_of_other_families,
    convert,
    converted_to_match,
    has_untyped_part,
    is_settled,
    with_open_kind,
)
from bot.hcl.values.marks import NO_MARKS, Marks, conceal, idle, mark, reveal, unmark
from bot.hcl.values.narrowing import narrowed, narrowings_of
from bot.hcl.values.retyping import Parts, is_surely_read, parts_behind
from bot.hcl.values.types import STRING, MapType, ObjectType, Simple, describe_type, refuse_types, typed

__all__ = ["Budget", "Function", "Scope", "evaluate"]

_SPLAT_ITEM = syntax.Variable(loops.SPLAT_ITEM)
_NEVER_MARKED = (syntax.Literal, syntax.TupleOf, syntax.ObjectOf)

_ATTRIBUTE_TITLES = {type(None): "Attempt to get attribute from null value", MapValue: "Missing map element"}


def evaluate(expression: syntax.Expression, scope: Scope) -> Value:
    """Raises EvaluationError or LimitExceeded, besides whatever the scope's own callables raise."""
    if type(expression) is syntax.Literal:
        return expression.value
    value = scope.budget.run(_Evaluation().value, expression, scope)
    # Values share their parts, so a few steps can make one that nothing could go through.
    if isinstance(value, tuple | dict) and scope.budget.run(_size, value, scope.budget) > scope.budget.steps:
        scope.budget.refuse()
    return value


def _size(collection: tuple[Value, ...] | dict[str, Value], budget: Budget) -> int:
    parts = collection.values() if isinstance(collection, dict) else collection
    if SCALAR_TYPES.issuperset(map(type, parts)):
        return len(parts)
    if id(collection) not in budget.sizes:
        inner = sum([_size(part, budget) for part in parts if isinstance(part, tuple | dict)])
        budget.sizes[id(collection)] = collection, len(parts) + inner
    return budget.sizes[id(collection)][1]


class _Evaluation:
    __slots__ = ("marks", "risks")

    def __init__(self) -> None:
        # Within `try` or `can`: the operations so far that could fail for some value of an unknown.
        self.risks: list[Value] | None = None
        # By the id of a node that is being evaluated, the marks that were taken off its operands.
        self.marks: dict[int, Marks] = {}

    def value(self, expression: syntax.Expression, scope: Scope) -> Value:
        budget = scope.budget
        budget.remaining -= 1
        if budget.remaining < 0:
            budget.refuse()
        try:
            result = _HANDLERS[type(expression)](self, expression, scope)
            if result is FAILURE:
                raise _in_every_case(expression)
        except EvaluationError as error:
            error.trail.append(expression)
            self.marks.pop(id(expression), None)
            raise
        return mark(result, self.marks.pop(id(expression), NO_MARKS)) if self.marks else result

    def bare(self, node: syntax.Expression, operand: Value) -> Value:
        """Takes the marks off an operand, to be put on the node's result."""
        if type(operand) is not Unknown or operand.op != MARKED:
            return operand
        inner, marks = unmark(operand)
        self._add_marks(node, marks)
        return inner

    def _add_marks(self, node: syntax.Expression, marks: Marks) -> None:
        self.marks[id(node)] = self.marks.get(id(node), NO_MARKS) | marks

    def _pass_over(self, node: syntax.Expression, operand: syntax.Expression, scope: Scope) -> None:
        """An operand that has no part in the result still marks it."""
        if type(operand) not in _NEVER_MARKED:
            risks, self.risks = self.risks, None
            try:
                if marks := unmark(terms.or_failure(self.value, operand, scope))[1]:
                    self._add_marks(node, idle(marks))
            finally:
                self.risks = risks

    def later(self, expression: syntax.Expression, scope: Scope) -> Value:
        """Evaluates apart from any enclosing `try`, which may be over by now."""
        return evaluate(expression, scope)

    def may_fail(self, term: Value) -> None:
        if self.risks is not None:
            self.risks.append(term)

    def _outcome(self, result: Value, *operands: Value) -> Value:
        if self.risks is not None and any(isinstance(operand, Unknown) for operand in operands):
            self.risks.append(inner if isinstance(inner := unmark(result)[0], Unknown) else operands)
        return result

    def literal(self, node: syntax.Literal, scope: Scope) -> Value:
        return node.value

    def variable(self, node: syntax.Variable, scope: Scope) -> Value:
        if node.name not in scope.bindings:
            return scope.variables(node.name)
        bound = scope.bindings[node.name]
        return bound() if callable(bound) else bound

    def splat_item(self, node: syntax.SplatItem, scope: Scope) -> Value:
        return self.variable(_SPLAT_ITEM, scope)

    def attribute(self, node: syntax.GetAttr, scope: Scope) -> Value:
        start = node.target
        if type(start) is syntax.Variable and start.name not in scope.bindings:
            target = scope.variables(start.name)
        else:
            target = self.bare(node, self.value(start, scope))
        if type(target) is LazyObject and node.name in target.computed:
            return target.computed[node.name]
        if type(target) is LazyObject or isinstance(target, dict):
            if node.name in target:
                return target[node.name]
        elif isinstance(target, Unknown):
            try:
                return self._index(target, node.name)
            except EvaluationError:
                if not target.type:
                    raise
        kind = describe_type(target.type) if isinstance(target, Unknown) else describe(target)
        title = _ATTRIBUTE_TITLES.get(type(target), "Unsupported attribute")
        raise EvaluationError(Message(f"{kind} has no attribute {{}}", node.name), title, target, node.name)

    def index(self, node: syntax.Index, scope: Scope) -> Value:
        target, key = self.bare(node, self.value(node.target, scope)), self.value(node.key, scope)
        # Terraform drops the marks of a key that picks from an object.
        key = self.bare(node, key) if isinstance(target, tuple | MapValue) else unmark(key)[0]
        try:
            # A plan waits for the key, but no key will be found.
            if self.risks is not None and scope.phase is Phase.APPLY and isinstance(target, dict) and not target:
                raise EvaluationError("the key does not identify an element")
            member = self._index(target, key)
            is_open = type(key) is Unknown and type(target) is not Unknown and scope.phase is Phase.APPLY
            return showing_defaults(member, target) if is_open else member
        except EvaluationError as error:
            title = "Attempt to index null value" if target is None else "Invalid index"
            raise EvaluationError(error, title, target, key) from None

    def _index(self, target: Value, key: Value) -> Value:
        if self.risks is not None and isinstance(target, Unknown) and isinstance(target.element, Parts):
            result = target.element(key, is_caught=True)
            if not is_surely_read(result):
                self._outcome(inner.whole if (inner := parts_behind(result)) else result, target, key)
            return result
        result = operators.index(target, key)
        if self.risks is not None and isinstance(target, Unknown) and target.element:
            if not target.symbol:
                self.risks.append(Unknown("get", (terms.shape(target), key)))
                return result
            # An attribute whose very value is known is there to be read.
            if type(key) is str and type(unmark(result)[0]) is not Unknown:
                return result
        return self._outcome(result, target, key)

    def splat(self, node: syntax.Splat, scope: Scope) -> Value:
        return loops.splat(self, node, scope, self.bare(node, self.value(node.target, scope)))

    def loop(self, node: syntax.For, scope: Scope) -> Value:
        return loops.loop(self, node, scope, self.bare(node, self.value(node.collection, scope)))

    def tuple_of(self, node: syntax.TupleOf, scope: Scope) -> Value:
        return tuple(self._filled(node.prefilled, list, scope))

    def _filled(self, prefilled: syntax.Prefilled, copy: Callable[[Any], Any], scope: Scope) -> Any:
        members, computed, size = prefilled
        scope.budget.remaining -= size
        if computed:
            members = copy(members)
            for key, member in computed:
                members[key] = self.value(member, scope)
        return members

    def object_of(self, node: syntax.ObjectOf, scope: Scope) -> Value:
        if prefilled := node.prefilled:
            members: dict[str, Value] = self._filled(prefilled, dict, scope)
            return members
        keys = [self.bare(node, self.value(item.key, scope)) for item in node.items]
        values = [self.value(item.value, scope) for item in node.items]
        if Unknown in map(type, keys):
            return self._outcome(Unknown("object", (tuple(keys), tuple(values))), *keys)
        return dict(zip(map(to_text, keys), values, strict=True))

    def template(self, node: syntax.Template, scope: Scope) -> Value:
        parts = [
            part.value if type(part) is syntax.Literal else self.bare(node, self.value(part, scope))
            for part in node.parts
        ]
        try:
            result = _as_text(terms.template(parts), scope)
        except EvaluationError as error:
            raise error.titled("Invalid template interpolation value") from None
        return self._outcome(result, result)

    def template_join(self, node: syntax.TemplateJoin, scope: Scope) -> Value:
        parts = self.bare(node, self.value(node.loop, scope))
        parts = tuple(self.bare(node, part) for part in parts) if isinstance(parts, tuple) else parts
        result = terms.template(parts) if isinstance(parts, tuple) else Unknown("join", ("", parts))
        return self._outcome(result, result)

    def unary(self, node: syntax.Unary, scope: Scope) -> Value:
        operand = self.bare(node, self.value(node.operand, scope))
        return self._outcome((operators.logical_not if node.operator == "!" else operators.negative)(operand), operand)

    def binary(self, node: syntax.Binary, scope: Scope) -> Value:
        # `a + b + c + ...` nests to the left, and may be longer than the stack is deep.
        chain = [node]
        while type(first := chain[-1].left) is syntax.Binary:
            chain.append(first)
        left = self._attempt(first, scope, node)
        for link in reversed(chain):
            try:
                if link.operator in ("&&", "||"):
                    left = self._logical(link, left, scope, node)
                elif not isinstance(left, EvaluationError):
                    right = self.bare(node, self.value(link.right, scope))
                    result = operators.BINARY[link.operator](left, right)
                    left = result if link.operator in ("==", "!=") else self._outcome(result, left, right)
            except EvaluationError as error:
                left = error
        if isinstance(left, EvaluationError):
            raise left
        return left

    def _logical(
        self, node: syntax.Binary, given: Value | EvaluationError, scope: Scope, whole: syntax.Binary
    ) -> Value:
        """An operand that settles the result hides an error in the other one."""
        decisive = node.operator == "||"
        left = _logical_operand(node.operator, given)
        if left is decisive:
            self._pass_over(whole, node.right, scope)
            return decisive
        right = _logical_operand(node.operator, self._attempt(node.right, scope, whole))
        for operand, other in ((left, right), (right, left)):
            if isinstance(operand, EvaluationError) and other is not decisive and not isinstance(other, Unknown):
                raise operand
        first, second = (FAILURE if isinstance(operand, EvaluationError) else operand for operand in (left, right))
        return self._outcome(operators.logical(node.operator, first, second), first, second)

    def _attempt(self, operand: syntax.Expression, scope: Scope, node: syntax.Binary) -> Value | EvaluationError:
        try:
            return self.bare(node, self.value(operand, scope))
        except EvaluationError as error:
            return error

    def conditional(self, node: syntax.Conditional, scope: Scope) -> Value:
        condition = _condition(self.bare(node, self.value(node.condition, scope)))
        if isinstance(condition, Unknown):
            if_true = terms.or_failure(self.value, node.if_true, scope)
            if_false = terms.or_failure(self.value, node.if_false, scope)
            # The result is surely marked only if it is so whichever branch is taken.
            if {each.kind for each in unmark(if_true)[1]} == {each.kind for each in unmark(if_false)[1]}:
                if_true, if_false = self.bare(node, if_true), self.bare(node, if_false)
            elif scope.phase is Phase.PLAN:
                self._add_marks(node, idle(unmark(if_true)[1] | unmark(if_false)[1]))
            if_true, if_false = conceal(if_true), conceal(if_false)
            if if_true is not FAILURE and if_false is not FAILURE:
                if_true, if_false = _matched(if_true, if_false), _matched(if_false, if_true)
            return self._outcome(_showing_contents(terms.conditional(condition, if_true, if_false), scope), condition)
        chosen, rest = (node.if_true, node.if_false) if condition else (node.if_false, node.if_true)
        taken = self.bare(node, self.value(chosen, scope))
        self._pass_over(node, rest, scope)
        if type(rest) in (syntax.TupleOf, syntax.ObjectOf):
            if type(taken) is str:
                return _matched(taken, self._sample(rest, scope))
            if type(taken) is Unknown and are_of_other_families(taken, () if type(rest) is syntax.TupleOf else {}):
                raise _inconsistent()
        if scope.phase is not Phase.APPLY and rest != syntax.Literal(None):
            if type(taken) is Unknown and not terms.is_choice(taken):
                return Unknown("converted", (taken,), taken.element)
            if type(taken) in (tuple, SetValue) and _may_be_any_collection(self._sample(rest, scope)):
                return with_open_kind(taken)
        # The other branch matters only for its type, and no type changes these.
        if taken is None or type(taken) in (str, LazyObject) or (type(taken) is Unknown and not terms.is_choice(taken)):
            return taken
        other = self._sample(rest, scope)
        return taken if other is None or other is FAILURE else _matched(taken, other)

    def _sample(self, expression: syntax.Expression, scope: Scope) -> Value:
        """A value of the expression's type, which its form often shows even if a part of it fails."""
        scope.budget.spend(1)
        match expression:
            case syntax.Literal(value):
                return value
            case syntax.Template():
                return ""
            case syntax.Unary(operator) | syntax.Binary(operator):
                return 0 if operator in "+-*/%" else False
            case syntax.TupleOf(items):
                return tuple([self._sample(item, scope) for item in items])
            case syntax.ObjectOf(items) if all(type(item.key) is syntax.Literal for item in items):
                return {to_text(self.value(item.key, scope)): self._sample(item.value, scope) for item in items}
        return unmark(terms.or_failure(self.later, expression, scope))[0]

    def call(self, node: syntax.Call, scope: Scope) -> Value:
        name = node.name.removeprefix("core::")
        if name in ("try", "can") and not node.expand_last:
            if name == "can":
                return self._can(node.arguments, scope)
            return _showing_contents(self._try(node.arguments, scope), scope)
        if name == "convert" and len(node.arguments) == 2:
            return self._convert(node.arguments[0], node.arguments[1], scope)
        arguments = [self.value(argument, scope) for argument in node.arguments]
        if node.expand_last and arguments:
            return self._expand(name, arguments[:-1], self.bare(node, arguments[-1]), scope)
        return self._apply(name, arguments, scope)

    def _convert(self, subject: syntax.Expression, wanted: syntax.Expression, scope: Scope) -> Value:
        result = convert(self.value(subject, scope), parse_type(wanted, constant))
        if self.risks is not None and not is_known(result):
            self.risks.append(result)
        return result

    def _expand(self, name: str, arguments: list[Value], rest: Value, scope: Scope) -> Value:
        if isinstance(rest, Unknown) and terms.is_choice(rest):
            self.may_fail(rest)
            return terms.on_branches(rest, lambda branch: self._expand(name, arguments, branch, scope))
        refuse_types(rest, "a list to expand", Simple, MapType, ObjectType)
        if isinstance(rest, Unknown) or (isinstance(rest, SetValue) and not is_settled(rest)):
            term = Unknown(f"{name}...", (*arguments, rest))
            return self._outcome(term, term)
        if not isinstance(rest, tuple | SetValue):
            raise EvaluationError(f"{describe(rest)} cannot be expanded into arguments")
        scope.budget.spend(len(rest))
        return self._apply(name, [*arguments, *rest], scope)

    def _apply(self, name: str, arguments: list[Value], scope: Scope) -> Value:
        function = scope.functions.get(name)
        match name, arguments:
            case "lookup", [table, str(key), default] if parts := parts_behind(table):
                return mark(_showing_contents(parts.looked_up(key, default), scope), unmark(table)[1])
            case "lookup", [Unknown() as table, str(key), *rest] if not terms.is_choice(table):
                arguments = [narrowed(table, key), key, *rest]
        result = _as_text(function(*arguments), scope) if function else Unknown(name, tuple(arguments))
        if name in ("compact", "distinct") and _waits(result, scope):
            result = mark(Unknown("wholly", tuple(arguments)), unmark(result)[1])
        if type(result) is Unknown and result.op == name and scope.phase is Phase.APPLY:
            result = rewritten(result, may_be_caught=self.risks is not None)
        result = _showing_contents(result, scope)
        if self.risks is None:
            return result
        if isinstance(inner := unmark(result)[0], Unknown):
            self.risks.append(inner)
        elif terms.hangs_on_unknown(name, arguments) and terms.hangs_on_unknown(name, [*map(reveal, arguments)]):
            self.risks.append(tuple(arguments))
        return result

    def _guarded(self, expression: syntax.Expression, scope: Scope) -> tuple[Value | EvaluationError, list[Value]]:
        outer = self.risks
        risks: list[Value] = []
        self.risks = risks
        try:
            return self.value(expression, scope), risks
        except EvaluationError as error:
            return error, risks
        finally:
            self.risks = outer

    def _try(self, choices: Sequence[syntax.Expression], scope: Scope) -> Value:
        for position, choice in enumerate(choices[:-1]):
            result, risks = self._guarded(choice, scope)
            if isinstance(result, EvaluationError):
                continue
            if not risks:
                return _as_tried(result, scope)
            fallback = terms.or_failure(self._try, choices[position + 1 :], scope)
            if terms.identical(result, fallback):
                return result
            if fallback is not FAILURE and terms.fails_only_by_branch(result, risks):
                return terms.with_fallback(result, fallback)
            term = Unknown("try", (result, fallback, *_not_shown_by(result, risks)))
            if fallback is FAILURE:
                self.may_fail(term)
            return mark(term, idle(unmark(result)[1] | unmark(fallback)[1]))
        if not choices:
            raise EvaluationError("try takes at least one argument")
        try:
            return _as_tried(self.value(choices[-1], scope), scope)
        except EvaluationError as error:
            error.title = "Error in function call"
            raise

    def _can(self, arguments: Sequence[syntax.Expression], scope: Scope) -> Value:
        if len(arguments) != 1:
            raise EvaluationError("can takes one argument")
        result, risks = self._guarded(arguments[0], scope)
        if isinstance(result, EvaluationError):
            return False
        return Unknown("can", (result, *_not_shown_by(result, risks))) if risks else True


def _condition(value: Value) -> bool | Unknown:
    try:
        return operators.truth(value)
    except EvaluationError as error:
        raise error.titled("Null condition" if value is None else "Incorrect condition type") from None


def _as_tried(result: Value, scope: Scope) -> Value:
    """Terraform's `try` gives an unknown if any part of its result is one."""
    if isinstance(result, Unknown):
        return typed(result, None) if scope.phase is Phase.VALIDATE else result
    return Unknown("wholly", (result,)) if _waits(result, scope) else result


def _showing_contents(result: Value, scope: Scope) -> Value:
    """Only what the commits are compared by needs this."""
    return showing_contents(result) if type(result) is Unknown and scope.phase is Phase.APPLY else result


def _as_text(result: Value, scope: Scope) -> Value:
    """Of a string with an unknown part, Terraform knows only what comes before that part."""
    if type(result) is Unknown and result.op == "template" and _waits(result.args[0], scope):
        return Unknown("text", (result,))
    return result


def _waits(value: Value, scope: Scope) -> bool:
    return scope.waits is not None and not is_known(value) and scope.waits(value)


def _may_be_any_collection(value: Value) -> bool:
    is_untold = isinstance(value, Unknown) and not terms.is_choice(value)
    return value is None or is_untold or (isinstance(value, SetValue) and has_untyped_part(value))


def _matched(branch: Value, other: Value) -> Value:
    if are_of_other_families(branch, other):
        raise _inconsistent()
    try:
        return converted_to_match(branch, other)
    except EvaluationError:
        # A part whose type is untold can make Terraform settle for a type that fits both.
        if has_untyped_part(branch) or has_untyped_part(other):
            samples = _with_text_known(branch), _with_text_known(other)
            if any(map(has_untyped_part, samples)) or terms.or_failure(converted_to_match, *samples) is not FAILURE:
                return branch
        raise _inconsistent() from None


def _with_text_known(value: Value) -> Value:
    return terms.map_leaves(value, lambda leaf: "" if _is_text(leaf) else leaf)


def _is_text(value: Value) -> bool:
    return isinstance(value, Unknown) and (value.type is STRING or value.op in ("template", "text"))


def _inconsistent() -> EvaluationError:
    reason = "the results of a conditional have no type in common"
    return EvaluationError(reason, "Inconsistent conditional result types")


def _in_every_case(failed: syntax.Expression) -> EvaluationError:
    if isinstance(failed, syntax.GetAttr):
        reason = Message("no value that it can read has the attribute {}", failed.name)
        error = EvaluationError(reason, "Unsupported attribute")
    else:
        error = EvaluationError("it has no result for any value of what the files leave open")
    error.is_by_cases = True
    return error


def _logical_operand(symbol: str, operand: Value | EvaluationError) -> bool | Unknown | EvaluationError:
    if operand is None:
        return False if symbol == "&&" else EvaluationError("an operand of || must not be null", subject=None)
    return operand if isinstance(operand, EvaluationError) else operators.truth(operand)


def _not_shown_by(result: Value, risks: list[Value]) -> list[Value]:
    """The risks that are not parts of the result's own term."""
    remaining = {id(risk): risk for risk in risks}
    # A narrowed term fails where its original does.
    originals = {id(short): id(risk) for risk in risks if type(risk) is Unknown for short in narrowings_of(risk)}
    pending = [unmark(result)[0]]
    while pending:
        part = pending.pop()
        if remaining.pop(originals.get(id(part), id(part)), None) is not None and isinstance(part, Unknown):
            pending.extend(part.args)
    return [*remaining.values(), *filter(None, map(_key_in_loop, risks))]


def _key_in_loop(risk: Value) -> Value:
    """What a loop gives for a key may be the same for each, though the key decides whether it gives anything."""
    match risk:
        case Unknown(op="get", args=(Unknown(op="for", args=(current, _, key, *_)) as table, wanted)) if key == current:
            return Unknown("get", (terms.shape(table), wanted))
    return None


_HANDLERS: dict[type, Callable[[_Evaluation, Any, Scope], Value]] = {
    syntax.Literal: _Evaluation.literal,
    syntax.Variable: _Evaluation.variable,
    syntax.GetAttr: _Evaluation.attribute,
    syntax.Index: _Evaluation.index,
    syntax.SplatItem: _Evaluation.splat_item,
    syntax.Splat: _Evaluation.splat,
    syntax.Call: _Evaluation.call,
    syntax.Unary: _Evaluation.unary,
    syntax.Binary: _Evaluation.binary,
    syntax.Conditional: _Evaluation.conditional,
    syntax.TupleOf: _Evaluation.tuple_of,
    syntax.ObjectOf: _Evaluation.object_of,
    syntax.For: _Evaluation.loop,
    syntax.Template: _Evaluation.template,
    syntax.TemplateJoin: _Evaluation.template_join,
}


def constant(expression: syntax.Expression) -> Value:
    """A value that may refer to nothing."""
    return evaluate(expression, Scope(_no_variables, {}, active_budget()))


def _no_variables(name: str) -> Value:
    raise EvaluationError("a constant cannot refer to anything")
