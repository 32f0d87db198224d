"""In a plan, an attribute that a block sets has the value of that argument."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from msgspec import Struct

from bot.hcl.evaluation.substitution import Substitution
from bot.hcl.values import FAILURE, Unknown, Value, is_known, parts_of
from bot.hcl.values.conversion import convert, has_open_kind, type_of
from bot.hcl.values.marks import MarkKind, Marks, idle, mark, marks_within, reveal, unmark
from bot.hcl.values.operators import CONVERTED_TEXT
from bot.hcl.values.terms import or_failure
from bot.hcl.values.types import ANY, Type, typed
from bot.terraform.addresses import Address
from bot.terraform.eval.certificates import DECIDING, VALIDATION_OPTIONS
from bot.terraform.eval.symbols import DataSource, Managed, attribute_read

# This attribute repeats the block's `input`.
ECHO = ("terraform_data", "output")
# By type and attribute, the arguments from which the evaluator works out an attribute that no block sets.
DERIVED_FROM = {ECHO: ("input",), VALIDATION_OPTIONS: DECIDING}


def is_plain_text(value: Value) -> bool:
    """A provider converts an argument to its attribute's type, which leaves only this as it is."""
    return isinstance(value, str) and bool(value) and not CONVERTED_TEXT.fullmatch(value)


class PlannedAttribute(Struct, frozen=True):
    """What every release that may be selected says of an attribute."""

    type: Type = ANY
    # It has the value of its argument.
    is_kept: bool = False
    # That holds only of a collection or a number that is not empty.
    is_loose: bool = False
    is_null_unless_set: bool = False

    def value(self, term: Unknown, argument: Value) -> Value:
        """`argument` is null where it is not set."""
        if argument is None and self.is_null_unless_set:
            return None
        # An unknown would not show what a conversion makes of it.
        is_seen = is_known(argument) or (self.type is ANY and not self.is_loose and not _is_ephemeral(argument))
        if self.is_kept and argument is not None and not is_plain_text(argument) and is_seen:
            value = or_failure(convert, argument, self.type)
            is_solid = value and not isinstance(value, str) and None not in parts_of(value)
            if value is not FAILURE and (is_solid or not self.is_loose):
                return value
        return as_planned(typed(term, self.type), argument)


def _is_ephemeral(value: Value) -> bool:
    return any(each.kind is MarkKind.EPHEMERAL for each in marks_within([value]))


def as_echoed(term: Unknown, given: Value) -> Value:
    """It may be unknown until the apply, and has the type of the input even then."""
    plain = reveal(given)
    if isinstance(plain, Unknown):
        return typed(term, plain.type)
    if type(plain) in (tuple, dict) and not plain:
        # No other value has that type.
        return given
    return typed(term, type_of(plain)) if is_known(plain) and not has_open_kind(plain) else term


def as_planned(term: Unknown, argument: Value) -> Value:
    """A collection stays a term, as the provider may add to it or change its kind, but its texts can be picked."""
    given, marks = unmark(argument)
    if isinstance(given, dict | tuple):
        term.element = partial(_part, term, given)
    return mark(given if is_plain_text(given) else term, _kept(marks))


def marks_read_from(argument: Value) -> Marks:
    """Those of an attribute that stays a term. Which of its parts is read is not known, so their marks are idle."""
    given, own = unmark(argument)
    return _kept(own | idle(marks_within([given])))


def _kept(marks: Marks) -> Marks:
    """A write-only argument takes an ephemeral value, and reads as null."""
    return frozenset(each for each in marks if each.kind is MarkKind.SENSITIVE)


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
