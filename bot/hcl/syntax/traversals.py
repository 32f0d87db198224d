"""What an expression refers to, found without evaluating it."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto
from typing import TypeAlias

from msgspec import Struct

from bot.hcl.syntax import (
    Binary,
    Call,
    Conditional,
    Expression,
    For,
    GetAttr,
    Index,
    Literal,
    ObjectOf,
    Splat,
    SplatItem,
    Template,
    TemplateJoin,
    TupleOf,
    Unary,
    Variable,
)


class Key(Struct, frozen=True):
    """An index step of a traversal: the `"a"` of `x["a"]`, as opposed to the name in `x.a`."""

    value: int | str


class Dynamic(Enum):
    """A step at which the static part of a traversal ends."""

    INDEX = auto()
    SPLAT = auto()


# A variable's name, and every step that is taken from it.
Traversal: TypeAlias = tuple[str | Key | Dynamic, ...]


def children(expression: Expression) -> Sequence[Expression]:
    match expression:
        case Literal() | Variable() | SplatItem():
            return ()
        case GetAttr(target):
            return (target,)
        case Template(parts) | TupleOf(parts) | Call(_, parts):
            return parts
        case ObjectOf(items):
            return [part for item in items for part in (item.key, item.value)]
        case Index(first, second) | Splat(first, second) | Binary(_, first, second):
            return (first, second)
        case Conditional(condition, if_true, if_false):
            return (condition, if_true, if_false)
        case For():
            optional = (expression.collection, expression.key, expression.value, expression.condition)
            return [part for part in optional if part is not None]
        case Unary(_, inner) | TemplateJoin(inner):
            return (inner,)


def traversals(expression: Expression) -> dict[Traversal, int]:
    """Each free variable with all its steps, in the order of the text, and the line on which it first stands."""
    found: dict[Traversal, int] = {}
    pending: list[tuple[Expression, frozenset[str]]] = [(expression, frozenset())]
    while pending:
        node, bound = pending.pop()
        if isinstance(node, Variable | GetAttr | Index | Splat):
            steps: list[str | Key | Dynamic] = []
            inner: list[Expression] = []
            root = _unwind(node, steps, inner)
            if not isinstance(root, Variable):
                inner.append(root)
            elif root.name not in bound:
                found.setdefault((root.name, *reversed(steps)), root.line)
            pending.extend((part, bound) for part in inner)
        elif isinstance(node, For):
            in_loop = bound | {node.value_name, node.key_name or node.value_name}
            pending.extend((part, in_loop) for part in reversed(children(node)[1:]))
            pending.append((node.collection, bound))
        elif isinstance(node, Call) and node.name == "convert":
            # The second argument is a type, whose words refer to nothing.
            pending.extend((part, bound) for part in node.arguments[:1])
        else:
            pending.extend((part, bound) for part in reversed(children(node)))
    return found


def traversal(expression: Expression) -> tuple[str | Key, ...] | None:
    """The steps of `a.b["c"]`, or None if anything in it has to be computed."""
    steps: list[str | Key] = []
    while not isinstance(expression, Variable):
        if isinstance(expression, GetAttr):
            steps.append(expression.name)
        elif isinstance(expression, Index) and (key := _static_key(expression)) is not None:
            steps.append(Key(key))
        else:
            return None
        expression = expression.target
    return (expression.name, *reversed(steps))


def unconditional(expression: Expression) -> set[Traversal]:
    """The traversals whose failure is the expression's: none in a branch, a loop's body, `try` or `can`."""
    found: set[Traversal] = set()
    pending = [expression]
    while pending:
        match node := pending.pop():
            case GetAttr() | Index() | Splat():
                steps: list[str | Key | Dynamic] = []
                if isinstance(root := _unwind(node, steps, []), Variable):
                    found.add((root.name, *reversed(steps)))
                else:
                    pending.append(root)
            case Conditional(first) | For(collection=first):
                pending.append(first)
            case Call(name) if name.removeprefix("core::") in ("try", "can"):
                pass
            case Binary("&&" | "||"):
                pass
            case _:
                pending.extend(children(node))
    return found


def calls(expression: Expression) -> set[str]:
    names = set()
    pending = [expression]
    while pending:
        node = pending.pop()
        if isinstance(node, Call):
            names.add(node.name)
        pending.extend(children(node))
    return names


def _unwind(node: Expression, steps: list[str | Key | Dynamic], computed: list[Expression]) -> Expression:
    """Returns what a chain of steps starts from, and collects its steps and computed keys, last first."""
    while isinstance(node, GetAttr | Index | Splat):
        if isinstance(node, GetAttr):
            steps.append(node.name)
        elif isinstance(node, Splat):
            _unwind(node.each, steps, computed)
            steps.append(Dynamic.SPLAT)
        elif (key := _static_key(node)) is not None:
            steps.append(Key(key))
        else:
            steps.append(Dynamic.INDEX)
            computed.append(node.key)
        node = node.target
    return node


def _static_key(index: Index) -> int | str | None:
    value = index.key.value if isinstance(index.key, Literal) else None
    return value if isinstance(value, int | str) and not isinstance(value, bool) else None
