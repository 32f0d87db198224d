"""Type constraints, as variables declare them."""

from __future__ import annotations

from typing import NoReturn

from bot.hcl import syntax
from bot.hcl.budget import active_budget
from bot.hcl.conversion import (
    ANY,
    BOOL,
    NUMBER,
    STRING,
    ListType,
    MapType,
    ObjectType,
    SetType,
    TupleType,
    Type,
    convert,
)
from bot.hcl.evaluate import Scope, evaluate
from bot.hcl.values import EvaluationError, Value

__all__ = ["ANY", "Type", "convert", "parse_type"]

_KEYWORDS: dict[str, Type] = {"string": STRING, "number": NUMBER, "bool": BOOL, "any": ANY}
_WHOLE_TYPE_SHORTHANDS: dict[str, Type] = {**_KEYWORDS, "list": ListType(ANY), "map": MapType(ANY)}


def parse_type(expression: syntax.Expression) -> Type:
    match expression:
        case syntax.Variable(name) | syntax.Literal(str(name)) if name in _WHOLE_TYPE_SHORTHANDS:
            return _WHOLE_TYPE_SHORTHANDS[name]
    return active_budget().run(_parse, expression)


def _parse(expression: syntax.Expression) -> Type:
    match expression:
        case syntax.Variable(name) if name in _KEYWORDS:
            return _KEYWORDS[name]
        case syntax.Call("list", (element,)):
            return ListType(_parse(element))
        case syntax.Call("set", (element,)):
            return SetType(_parse(element))
        case syntax.Call("map", (element,)):
            return MapType(_parse(element))
        case syntax.Call("tuple", (syntax.TupleOf(items),)):
            return TupleType(tuple(map(_parse, items)))
        case syntax.Call("object", (syntax.ObjectOf(attributes),)):
            return _parse_object(attributes)
    raise EvaluationError("this is not a valid type")


def _parse_object(items: tuple[syntax.ObjectItem, ...]) -> ObjectType:
    attributes: dict[str, Type] = {}
    defaults: dict[str, Value] = {}
    for item in items:
        if not isinstance(item.key, syntax.Literal) or not isinstance(name := item.key.value, str):
            raise EvaluationError("the keys of an object type must be names")
        match item.value:
            case syntax.Call("optional", (inner,)):
                attributes[name], defaults[name] = _parse(inner), None
            case syntax.Call("optional", (inner, default)):
                attributes[name] = _parse(inner)
                defaults[name] = convert(evaluate(default, Scope(_no_variable, {}, active_budget())), attributes[name])
            case required:
                attributes[name] = _parse(required)
    return ObjectType(attributes, defaults)


def _no_variable(name: str) -> NoReturn:
    raise EvaluationError(f'the default of an optional attribute cannot refer to "{name}"')
