"""In a plan, an attribute that a block sets has the value of that argument."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from bot.hcl.evaluation.substitution import Substitution
from bot.hcl.values import Unknown, Value
from bot.hcl.values.marks import MarkKind, mark, unmark
from bot.hcl.values.operators import CONVERTED_TEXT
from bot.terraform.addresses import Address
from bot.terraform.eval.symbols import DataSource, Managed, attribute_read


def is_plain_text(value: Value) -> bool:
    """A provider converts an argument to its attribute's type, which leaves only this as it is."""
    return isinstance(value, str) and bool(value) and not CONVERTED_TEXT.fullmatch(value)


def as_planned(term: Unknown, argument: Value) -> Value:
    """A collection stays a term, as the provider may add to it or change its kind, but its texts can be picked."""
    given, marks = unmark(argument)
    if isinstance(given, dict | tuple):
        term.element = partial(_part, term, given)
    # A write-only argument takes an ephemeral value, and reads as null.
    kept = frozenset(each for each in marks if each.kind is MarkKind.SENSITIVE)
    return mark(given if is_plain_text(given) else term, kept)


def _part(whole: Unknown, given: dict[str, Value] | tuple[Value, ...], key: Value) -> Value:
    term = Unknown("get", (whole, key))
    if isinstance(given, dict):
        return as_planned(term, given.get(key)) if isinstance(key, str) else term
    return as_planned(term, given[key]) if type(key) is int and 0 <= key < len(given) else term


class ConfiguredArguments(Substitution):
    """Puts in the place of a resource's attribute what its argument is set to."""

    def __init__(self, configured: Callable[[Address, str], Value]) -> None:
        super().__init__()
        self._configured = configured

    def term(self, term: Unknown) -> Value:
        if read := attribute_read(term):
            # A provider may compute what is set to nothing.
            return term if (value := self._configured(*read)) in (None, "") else self(value)
        match term.op, term.args:
            case "get", (Unknown(symbol=DataSource(), args=(dict(arguments), *_)), str(name)):
                # A data source answers with the text that it was asked by.
                if is_plain_text(given := arguments.get(name)):
                    return given
        if isinstance(term.symbol, Managed | DataSource) or term.op == "instances":
            return term
        result, element = super().term(term), term.element
        if element and result is not term and isinstance(result, Unknown) and result.op == term.op:
            return result.twin(element, term.type)
        return result
