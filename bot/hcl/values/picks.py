"""Reading from the instances of a block whose keys cannot be computed.

One instance stands for them all, and their term shows only the keys. What is read must still show which key it is
read by, and what that instance holds.
"""

from __future__ import annotations

from functools import partial

from bot.hcl.values import FAILURE, MARKED, Unknown, Value, terms
from bot.hcl.values.marks import mark, unmark
from bot.hcl.values.operators import index

# Its arguments are a part of the instance that stands for all, and the key.
PICK = "pick"


def picked(value: Value, key: Value) -> Value:
    """What is known of the instance is the same for every key."""
    return terms.map_leaves(value, partial(_picked_term, key), in_conditions=True)


def _picked_term(key: Value, term: Unknown) -> Value:
    if term is FAILURE:
        return term
    if term.op == MARKED:
        inner, marks = unmark(term)
        return mark(picked(inner, key), marks)
    result = Unknown(PICK, (term, key), lambda step: picked(index(term, step), key))
    result.symbol, result.type = term.symbol, term.type
    return result


def unpicked(value: Value) -> Value:
    while isinstance(value, Unknown) and value.op == PICK:
        value = value.args[0]
    return value
