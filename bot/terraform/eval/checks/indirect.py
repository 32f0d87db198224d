"""The attributes that an argument reads of a resource which reaches it as a value, as in `each.value.arn`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from bot.caching import cached_on_owner
from bot.hcl.evaluation import Scope
from bot.hcl.syntax import GetAttr, HclSyntaxError, Variable
from bot.hcl.values import SetValue, Unknown, Value, parts_of
from bot.terraform.addresses import Address
from bot.terraform.config.declarations import Argument
from bot.terraform.config.guards import parts
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.symbols import DataSource, Managed
from bot.terraform.eval.uses import NestedArgument

# What lies within these may never be evaluated, or may fail without harm.
_GUARDS = ("try", "can", "conditional", "for", "for_items", "&&", "||")
_NAMESPACES = ("var", "local", "each", "count", "module", "data", "path", "terraform")
# The argument's own steps lie near the top of its value. Further down are those of what it refers to.
_MOST_PARTS = 64


@cached_on_owner
def names_taken(placed: NestedArgument) -> frozenset[str]:
    namespaces = {*_NAMESPACES, *placed.iterators}
    with suppress(HclSyntaxError):
        steps = (part for part, _ in parts(placed.argument.expression) if isinstance(part, GetAttr))
        return frozenset(
            step.name for step in steps if not (isinstance(step.target, Variable) and step.target.name in namespaces)
        )
    return frozenset()


def attributes_read(argument: Argument, scope: Scope, names: frozenset[str]) -> Iterator[tuple[Address, str]]:
    """One that has a type is in the provider's data, or is an optional attribute of a variable."""
    pending: list[Value] = [evaluate_or_unknown(argument, scope)]
    for value in islice(pending, _MOST_PARTS):
        match value:
            case Unknown(op="get", args=(Unknown(symbol=Managed(address) | DataSource(address)), str(name))):
                if name in names and not value.type:
                    yield address, name
            case Unknown(op=op) if op not in _GUARDS:
                pending += value.args
            case tuple() | dict() | SetValue():
                pending += parts_of(value)[:_MOST_PARTS]
