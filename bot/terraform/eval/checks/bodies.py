"""A block as its provider is given it, with its dynamic blocks expanded."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from typing import Generic, TypeVar

from bot.hcl.evaluation import Scope
from bot.hcl.evaluation.scope import Phase
from bot.hcl.values import SCALAR_TYPES, SetValue, Unknown, Value
from bot.hcl.values.budget import spend
from bot.hcl.values.conversion import is_settled
from bot.hcl.values.marks import unmark
from bot.providers.checking import Blocks, Body
from bot.providers.json_text import sketch
from bot.terraform.config.declarations import Argument, Declaration
from bot.terraform.eval.arguments import evaluate_or_unknown, items_of
from bot.terraform.eval.symbols import with_evident_types
from bot.terraform.eval.uses import iterator_of

_T = TypeVar("_T")
# What these hold is not looked into: the escaping block, and dynamic blocks as JSON spells them.
_OPAQUE = frozenset({"_", "dynamic", "//"})
_UNSEEN = Unknown("invalid", ())


class _OnDemand(Mapping[str, _T], Generic[_T]):
    def __init__(self, names: Collection[str], compute: Callable[[str], _T]) -> None:
        self._names, self._compute = names, compute
        self._computed: dict[str, _T] = {}

    def __getitem__(self, name: str) -> _T:
        if name not in self._names:
            raise KeyError(name)
        if name not in self._computed:
            self._computed[name] = self._compute(name)
        return self._computed[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def body_of(block: Declaration, scope: Scope) -> Body:
    settings = [name for name in block.settings if name not in _OPAQUE]
    arguments = {name: block.arguments[name] for name in settings if name in block.arguments}
    nested = {name: block.blocks[name] for name in settings if name in block.blocks and name not in arguments}
    return Body(
        block,
        _OnDemand(arguments, lambda name: _given(arguments[name], scope)),
        _OnDemand(nested, lambda name: _expanded(nested[name], scope)),
        is_json=any(file.name.endswith(".json") for file, _ in block.layers),
        is_whole=len(settings) == len(block.settings),
    )


def _given(argument: Argument, scope: Scope) -> Value:
    value = evaluate_or_unknown(argument, scope)
    return with_evident_types(value) if scope.phase is Phase.PLAN else value


def outline(body: Body, names: Iterable[str]) -> Hashable:
    """All that a provider's judgement can hang on in some settings. To it, unknowns of one type and text are alike."""
    return tuple(
        _outline(body.arguments[name]) if name in body.arguments else _outline_of_blocks(body.blocks[name])
        for name in names
    )


def _outline_of_blocks(blocks: Blocks) -> Hashable:
    """The validated ones are among the others, and to outline them again would double the work at each level."""
    groups = (blocks.bodies, blocks.templates)
    return len(blocks.validated), *(tuple((each.origin, outline(each, each.names)) for each in one) for one in groups)


def has_read_only(body: Body, names: Collection[str]) -> bool:
    assert isinstance(body.arguments, _OnDemand) and isinstance(body.blocks, _OnDemand)
    return all(name in names for name in (*body.arguments._computed, *body.blocks._computed))


def _outline(value: Value) -> object:
    kind = type(value)
    if kind in SCALAR_TYPES:
        return kind, value
    spend(1)
    if isinstance(value, Unknown):
        inner, marks = unmark(value)
        if marks:
            return frozenset(each.kind for each in marks), _outline(inner)
        if value.op == "conditional":
            return tuple(map(_outline, value.args[1:]))
        return value.type and repr(value.type), sketch(value)
    if isinstance(value, dict):
        return kind, *value, *map(_outline, value.values())
    # To look into a lazy object would compute all of it.
    return (kind, *map(_outline, value)) if isinstance(value, tuple | SetValue) else object()


def _expanded(written: list[Declaration], scope: Scope) -> Blocks:
    bodies: list[Body] = []
    templates: list[Body] = []
    leading = 0
    for block in written:
        leading = leading if templates else len(bodies)
        if block.block.type != "dynamic":
            bodies.append(body_of(block, scope))
            continue
        if "for_each" not in block.arguments or "content" not in block.blocks:
            # That is a fault of its own.
            templates.append(Body(block, {}, {}, is_whole=False))
            continue
        content, iterator = block.blocks["content"][0], iterator_of(block)
        collection, _ = unmark(evaluate_or_unknown(block.arguments["for_each"], scope))
        if _is_countable(collection):
            elements = ({"key": key, "value": value} for key, value in items_of(collection))
            bodies += [body_of(content, scope.child({iterator: element})) for element in elements]
        else:
            templates.append(body_of(content, scope.child({iterator: {"key": _UNSEEN, "value": _UNSEEN}})))
    return Blocks(bodies, templates, [*bodies[:leading], templates[0]] if templates else bodies)


def _is_countable(collection: object) -> bool:
    """Members of a set that are not known may turn out to be one."""
    if isinstance(collection, SetValue):
        return is_settled(collection)
    return isinstance(collection, tuple | Mapping)
