"""The symbols that stand for what providers give, and the types that terms evidently have."""

from __future__ import annotations

from msgspec import Struct

from bot.hcl.values import Unknown, Value
from bot.hcl.values.marks import mark, unmark
from bot.hcl.values.terms import map_leaves
from bot.hcl.values.traits import traits_of
from bot.hcl.values.types import ANY_LIST, ANY_MAP, STRING, Type, typed
from bot.terraform.addresses import Address, is_managed

TEXT_ATTRIBUTES = ("id", "arn")
POLICY_DOCUMENT = "data.aws_iam_policy_document"


class Managed(Struct, frozen=True):
    """The symbol of a resource instance, or of an instance of a module that could not be loaded."""

    address: Address


class DataSource(Struct, frozen=True):
    """Where a data source stands. It is no part of the term's identity, so a renamed one gives the same value."""

    address: Address


def attribute_read(term: Unknown) -> tuple[Address, str] | None:
    """The resource instance and its attribute, if the term is just that."""
    match term.op, term.args:
        case "get", (Unknown(symbol=Managed(address)), str(name)) if is_managed(address[-1].kind):
            return address, name
    return None


def once_applied(condition: Value) -> bool | None:
    """What a test comes to, if it only asks whether an attribute is set that every object has."""
    match condition:
        case Unknown(op="==", args=(Unknown(op="get", args=(Unknown() as owner, str(name))) as term, None | "")):
            is_read = attribute_read(term) or isinstance(owner.symbol, DataSource)
            return (
                False
                if is_read and (name in TEXT_ATTRIBUTES or (owner.op, name) == (POLICY_DOCUMENT, "json"))
                else None
            )
        case Unknown(op="!", args=(inner,)):
            return None if (holds := once_applied(inner)) is None else not holds
        case Unknown(op="&&" | "||" as op, args=parts):
            verdicts, decisive = {*map(once_applied, parts)}, op == "||"
            return decisive if decisive in verdicts else None if None in verdicts else not decisive
    return None


def with_evident_types(value: Value) -> Value:
    """It holds in a plan. During validation, a function of a value of any type may give any type."""

    def refined(term: Unknown) -> Value:
        inner, marks = unmark(term)
        return mark(with_evident_types(inner), marks) if marks else typed(term, term.type or _type(term))

    return map_leaves(value, refined)


def _type(term: Unknown) -> Type | None:
    if read := attribute_read(term):
        return STRING if read[1] in TEXT_ATTRIBUTES else None
    if term.op in ("for", "for_items"):
        return ANY_LIST if term.args[2] is None else ANY_MAP
    return traits_of(term.op).returns
