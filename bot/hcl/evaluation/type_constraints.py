"""Type constraints, as variables declare them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from bot.hcl import syntax
from bot.hcl.values import EvaluationError, Value
from bot.hcl.values.budget import active_budget
from bot.hcl.values.conversion import convert
from bot.hcl.values.types import ANY, BOOL, NUMBER, STRING, ListType, MapType, ObjectType, SetType, TupleType, Type

_Evaluate: TypeAlias = Callable[[syntax.Expression], Value]

_KEYWORDS: dict[str, Type] = {"string": STRING, "number": NUMBER, "bool": BOOL, "any": ANY}
_WHOLE_TYPE_SHORTHANDS: dict[str, Type] = {**_KEYWORDS, "list": ListType(ANY), "map": MapType(ANY)}


def parse_type(expression: syntax.Expression, constant: _Evaluate) -> Type:
    """`constant` evaluates the default of an optional attribute."""
    match expression:
        case syntax.Variable(name) | syntax.Literal(str(name)) if name in _WHOLE_TYPE_SHORTHANDS:
            return _WHOLE_TYPE_SHORTHANDS[name]
    return active_budget().run(_parse, expression, constant)


def _parse(expression: syntax.Expression, constant: _Evaluate) -> Type:
    match expression:
        case syntax.Variable(name) if name in _KEYWORDS:
            return _KEYWORDS[name]
        case syntax.Call("list", (element,)):
            return ListType(_parse(element, constant))
        case syntax.Call("set", (element,)):
            return SetType(_parse(element, constant))
        case syntax.Call("map", (element,)):
            return MapType(_parse(element, constant))
        case syntax.Call("tuple", (syntax.TupleOf(items),)):
            return TupleType(tuple(_parse(item, constant) for item in items))
        case syntax.Call("object", (syntax.ObjectOf(attributes),)):
            return _parse_object(attributes, constant)
    raise EvaluationError("this is not a valid type")


def _parse_object(items: tuple[syntax.ObjectItem, ...], constant: _Evaluate) -> ObjectType:
    attributes: dict[str, Type] = {}
    defaults: dict[str, Value] = {}
    for item in items:
        if not isinstance(item.key, syntax.Literal) or not isinstance(name := item.key.value, str):
            raise EvaluationError("the keys of an object type must be names")
        match item.value:
            case syntax.Call("optional", (inner,)):
                attributes[name], defaults[name] = _parse(inner, constant), None
            case syntax.Call("optional", (inner, default)):
                attributes[name] = _parse(inner, constant)
                defaults[name] = convert(constant(default), attributes[name])
            case required:
                attributes[name] = _parse(required, constant)
    return ObjectType(attributes, defaults)
